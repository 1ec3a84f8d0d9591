#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/dtype.h"
#include "shapewright/error.h"
#include "shapewright/expr.h"
#include "shapewright/gears.h"
#include "shapewright/infer.h"
#include "shapewright/memory.h"
#include "shapewright/padding.h"
#include "shapewright/traffic.h"

// What ATC is expected to do with a model. All of it is modelled from CANN's operator tables and
// open sources; none of it comes from running ATC.

namespace shapewright {

struct CheckOptions {
  InferOptions infer;
  /// ATC's --soc_version, such as "Ascend310P3", in any letter case.
  std::string soc;
  /// ATC's --precision_mode. Empty means ATC's default, "force_fp16".
  std::string precision_mode;
  /// A CANN install whose operator tables to use instead of the built-in ones.
  std::string cann;
  /// With traffic, gears are chosen for it and the model is checked as a geared build. Without,
  /// `gear_options.current` may give the gears to check.
  std::optional<Traffic> traffic;
  /// Its `soc` is not used.
  GearOptions gear_options;
  /// What the inputs are padded with, where that is not 0.
  Fills fills;
};

struct TargetInfo {
  /// As ATC spells it.
  std::string soc;
  std::string precision_mode;
  /// The CANN release whose operator tables the result rests on.
  std::string cann_version;
  /// 0 when it is not known.
  int ai_cores = 0;
};

enum class Engine : std::uint8_t {
  kAiCore,
  kAiCpu,   ///< The device's general-purpose cores: right, but much slower.
  kHost,    ///< Size arithmetic and control flow, done by the host on every run.
  kFolded,  ///< Needs no kernel: computed or removed at conversion, or a view of its input.
  kUnsupported,
  kUnknown,
};

enum class Confidence : std::uint8_t {
  kLow,     ///< Rests on a rewrite or a dtype that no table confirms.
  kMedium,  ///< The tables allow it, but CANN decides node by node.
  kHigh,    ///< Follows from the tables.
};

/// Where one node is expected to run.
struct Placement {
  std::string node;
  std::string op;
  Engine engine = Engine::kUnknown;
  Confidence confidence = Confidence::kLow;
  /// The CANN operator that the node becomes; empty if there is none.
  std::string kernel;
  /// The storage format it is estimated to compute in; empty unless it runs on the device.
  std::string format;
  std::string reason;
  /// Of the node's outputs, in the symbols of CheckResult::inference. Empty for an unknown rank.
  std::vector<std::optional<Shape>> shapes;
};

/// A TransData that ATC is expected to insert. An estimate: fusion may remove or move it.
struct Conversion {
  std::string tensor;
  /// The first node that needs it; empty when a model output does.
  std::string node;
  /// Storage formats, such as "NCHW" and "NC1HWC0".
  std::string from;
  std::string to;
  /// The shape in the format `to`; empty when it is not known.
  std::optional<Shape> shape;
};

/// A model output as ACL is expected to describe it.
struct AclOutput {
  /// In the ONNX file.
  std::string name;
  /// "<node>:<port>:<name>". Fusion may change the node part.
  std::string acl_name;
  DType dtype = DType::kUnknown;
  std::string format;
  /// -1 for a dim that varies. Empty when the rank is unknown.
  std::optional<std::vector<std::int64_t>> shape;
  /// The size of the data, as a formula in the model's symbols.
  std::optional<Expr> bytes;
  /// A buffer size that is enough at every legal input size, if there is one.
  std::optional<std::int64_t> max_bytes;
};

struct CheckResult {
  InferResult inference;
  TargetInfo target;
  /// Those of `inference` and those about the target, errors first.
  std::vector<Diagnostic> diagnostics;
  /// Every node in the model's order, each before the nodes of its subgraphs.
  std::vector<Placement> placement;
  /// Done on every run.
  std::vector<Conversion> conversions;
  /// Of the weights of convolutions and matrix products, done once by ATC.
  std::vector<Conversion> weight_conversions;
  std::vector<AclOutput> acl_outputs;
  /// The words of the command, unquoted. Empty when no command would work.
  std::optional<std::vector<std::string>> atc;

  /// These two come with CheckOptions::traffic. The diagnostics of every part from here on are also
  /// in `diagnostics`.
  std::optional<Traffic> traffic;
  std::optional<GearResult> gears;
  /// The rest describe a geared build: the size of every input symbol in each gear, and the model
  /// at the largest. Placement, conversions and outputs are that gear's, with static kernels.
  std::vector<Dims> dims;
  std::optional<InferResult> largest_gear;
  /// For the symbols that the gears pad. Empty if they pad none.
  std::optional<PaddingResult> padding;
  std::optional<MemoryResult> memory;
  /// With Ascend C operators, whose shapes may have no formula: the shape of each output in each
  /// gear, with -1 for a dim that is not known.
  std::vector<std::vector<std::optional<std::vector<std::int64_t>>>> gear_shapes;
};

std::string_view to_string(Engine engine);
std::string_view to_string(Confidence confidence);

/// What the `check` command prints, with and without `--json`. `verbose` lists every node and
/// conversion.
std::string to_json(const CheckResult& result);
std::string to_text(const CheckResult& result, bool verbose = false);

}  // namespace shapewright
