#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/check.h"
#include "shapewright/dtype.h"
#include "shapewright/error.h"
#include "shapewright/infer.h"
#include "shapewright/model.h"
#include "shapewright/table.h"

// What the files of a deployment say: compiled models, graph dumps, logs and profiles.

namespace shapewright {

struct InspectOptions {
  /// The model that the file was made from, to trace findings to and to compare with.
  std::optional<Model> model;
  /// Sizes for `model`, or for the file if it is itself a source model. Without `input_shape` and
  /// `dims`, `model` takes the sizes of the file's inputs.
  InferOptions infer;
  /// As in CheckOptions. The first two default to what the file was built with.
  std::string soc;
  std::string precision_mode;
  std::string cann;
  /// How to read a profile. Its encoding is also that of a log or a dump.
  TableOptions table;
};

enum class InspectedKind : std::uint8_t {
  kOm,
  kAir,
  kGeDump,
  kMindSporeDump,
  kLog,
  kPrecheck,  ///< ATC's check_result.json.
  kProfile,
  kOnnx,
  kMindIr,
};

/// -1 is a dim that varies. Empty when the rank is not known.
using StoredShape = std::optional<std::vector<std::int64_t>>;

/// A tensor as it lies in memory and, in `origin_*`, as the source model means it. Whatever the
/// file does not record is empty.
struct StoredTensor {
  std::string name;
  DType dtype = DType::kUnknown;
  /// With gears, that of the largest.
  StoredShape shape;
  std::string format;
  DType origin_dtype = DType::kUnknown;
  StoredShape origin_shape;
  std::string origin_format;
  std::optional<std::int64_t> bytes;
  /// One for each dim, in a build for ranges of sizes.
  std::vector<Range> ranges;
  /// One for each gear.
  std::vector<StoredShape> gear_shapes;
  /// One for each dim, in a source model.
  std::vector<std::string> formulas;
};

struct InspectedOp {
  std::string name;
  std::string type;
  /// kUnknown also for the units that Engine has no name for; `library` then tells which.
  Engine engine = Engine::kUnknown;
  /// The file's own word for where the op runs, such as "aicpu_tf_kernel" or "HCCL".
  std::string library;
  /// Empty in the main graph.
  std::string subgraph;
  std::optional<std::int64_t> gear;
  /// The ops that the compiler made this one from.
  std::vector<std::string> fused;
  /// The nodes of InspectOptions::model that it stands for.
  std::vector<std::string> nodes;
  /// In a profile: how often it ran, and for how long in all.
  std::int64_t runs = 0;
  double time_us = 0;
};

/// A change of format or dtype that the compiler inserted. A profile does not tell who inserted a
/// Cast, and lists them all.
struct InsertedConversion {
  /// An index into InspectResult::ops.
  std::size_t op = 0;
  /// Each is named after the op at that end, where the file has edges.
  StoredTensor from;
  StoredTensor to;
};

/// How a file was built. Whatever it does not record is empty.
struct BuildInfo {
  std::string soc;
  std::string atc_version;
  std::string command;
  std::optional<std::int64_t> memory_bytes;
  std::optional<std::int64_t> weight_bytes;
  /// An .om of a dynamic model holds its static parts as further models.
  std::int64_t models = 0;
  std::int64_t subgraphs = 0;
  /// What a log or a precheck concludes.
  std::optional<bool> succeeded;
};

/// A coded message in a log. Equal ones are counted together.
struct LogMessage {
  std::string code;
  std::int64_t line = 0;
  std::int64_t count = 1;
  std::string op;
  std::string op_type;
  /// Quoted, as are the first few lines under it in `details`.
  std::string text;
  std::vector<std::string> details;
  /// Empty for a code that explain() does not know.
  std::string meaning;
  std::string hint;
};

struct EngineTime {
  Engine engine = Engine::kUnknown;
  /// The profile's task type, when `engine` is kUnknown.
  std::string library;
  std::int64_t runs = 0;
  double time_us = 0;
};

struct OutputComparison {
  /// In the model, or in the file for an output that the model lacks.
  std::string name;
  std::optional<std::size_t> model_index;
  std::optional<std::size_t> file_index;
  /// What the model defines, at the file's input sizes.
  StoredTensor expected;
  /// Of "missing", "extra", "order", "name", "shape", "format", "dtype" and "bytes".
  std::vector<std::string> differences;
};

struct PlacementMiss {
  std::string node;
  std::string op;
  Engine predicted = Engine::kUnknown;
  Confidence confidence = Confidence::kLow;
  Engine actual = Engine::kUnknown;
};

/// check()'s placement against the file's, over the nodes for which both name an engine.
struct PlacementScore {
  TargetInfo target;
  std::int64_t nodes = 0;
  std::int64_t compared = 0;
  std::vector<PlacementMiss> misses;
};

struct InspectResult {
  InspectedKind kind = InspectedKind::kOm;
  /// For a folder, the file in it that was read.
  std::string path;
  std::string name;
  BuildInfo build;
  std::vector<StoredTensor> inputs;
  std::vector<StoredTensor> outputs;
  /// Such as "--dynamic_batch_size"; empty without gears.
  std::string gear_flag;
  std::vector<std::vector<std::int64_t>> gears;
  /// In the file's order; in a profile, the slowest first. A log has only those that it names.
  std::vector<InspectedOp> ops;
  std::vector<InsertedConversion> conversions;
  std::vector<LogMessage> messages;
  /// In a profile, the slowest first.
  std::vector<EngineTime> engine_times;
  /// These two come with InspectOptions::model, as far as the file allows.
  std::vector<OutputComparison> output_comparison;
  std::optional<PlacementScore> placement_score;
  /// Errors first.
  std::vector<Diagnostic> diagnostics;
};

/// Recognises a file by its content; of a folder of dumps, reads the last stage. Weights are never
/// read. Throws FileError, which says if the file is encrypted, truncated or of another kind, and
/// UsageError.
InspectResult inspect(const std::string& path, const InspectOptions& options = {});

std::string_view to_string(InspectedKind kind);

/// What the `inspect` command prints, with and without `--json`. `verbose` lists every op.
std::string to_json(const InspectResult& result);
std::string to_text(const InspectResult& result, bool verbose = false);

}  // namespace shapewright
