#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "shapewright/dtype.h"
#include "shapewright/error.h"
#include "shapewright/op_test.h"
#include "shapewright/progress.h"
#include "shapewright/tensor.h"

// An Ascend C operator's folder, compiled against the emulator and run in another process.
//
// Faults of the operator, crashes included, come back as diagnostics whose `node` is "FILE:LINE",
// or empty if no line is to blame. Faults of the caller or the machine are thrown.

namespace shapewright::opkit {

struct BuildOptions {
  std::vector<std::string> include_dirs;
  /// "NAME" or "NAME=VALUE".
  std::vector<std::string> defines;
  /// ASan and UBSan.
  bool sanitize = false;
  /// No optimisation.
  bool debug = false;
  /// The stage is "compiling", in files. Called on the thread that asked for the build.
  OnProgress on_progress;
};

/// A chip that the emulator knows.
struct Chip {
  std::string name;    ///< "Ascend910B3"
  std::string family;  ///< As for AddConfig: "ascend910b"
  int architecture = 0;
  int vector_cores = 0;
  std::int64_t ub_bytes = 0;
};

enum class Presence : std::uint8_t { kRequired, kOptional, kDynamic };

struct Port {
  std::string name;
  Presence presence = Presence::kRequired;
  /// Entry k of every port makes combination k. kUnknown for a type that we have no name for.
  std::vector<DType> dtypes;
  /// The host side reads this input's elements.
  bool value_dependent = false;
};

using AttrValue = std::variant<bool, std::int64_t, double, std::string, std::vector<bool>,
                               std::vector<std::int64_t>, std::vector<double>,
                               std::vector<std::vector<std::int64_t>>>;

struct Attr {
  std::string name;
  bool required = false;
  /// The default. Without one, the zero of the attribute's type.
  AttrValue value;
  bool has_default = false;
};

struct Description {
  std::string type;  ///< "BroadcastAdd"
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Attr> attrs;
  /// From AddConfig, emulated or not.
  std::vector<std::string> families;
  bool has_infer_shape = false;
  bool has_infer_dtype = false;
  bool has_infer_range = false;
  bool has_tiling = false;
  /// False if there are only IMPL_OP lines: then nothing is known of ports and attributes.
  bool has_definition = true;
};

/// One tensor of a call.
struct Operand {
  /// Its place among the declared inputs, or outputs. Operands are listed in this order: none for
  /// an optional port that is absent, and several for a dynamic one.
  int port = 0;
  DType dtype = DType::kUnknown;
  /// For inference, -1 is an unknown dim and {-2} an unknown rank.
  Sizes shape;
  /// Dense elements, not owned. Null when they are not known, and for outputs.
  const void* data = nullptr;
  /// For infer_ranges() alone: `shape` is the least and this is the most; -1 is no limit.
  Sizes max_shape;
};

struct Call {
  /// Description::type. May be empty if the folder has one operator.
  std::string type;
  std::vector<Operand> inputs;
  /// For tile() and run(), as a single-operator caller gives them. If empty, they are inferred.
  std::vector<Operand> outputs;
  /// By name. The others take their defaults. An integer will do for a float.
  std::vector<std::pair<std::string, AttrValue>> attrs;
  /// For tile() and run().
  std::string soc;
};

struct RunOptions {
  bool strict = false;
  /// Inputs may then have no data, and no outputs come back.
  bool timing_only = false;
  bool trace = false;
  double time_limit_seconds = 120;
};

/// What every answer holds.
struct Answer {
  std::vector<Diagnostic> diagnostics;
  /// The operator's own function returned a failure: `infer-failed` or `tiling-failed`.
  bool refused = false;
  /// A host function used all its time, now or when it was last given this call.
  bool host_hung = false;
  /// What the operator logged or printed, host side first.
  std::string printed;

  bool ok() const { return !has_errors(diagnostics); }
};

struct Inferred : Answer {
  /// Without the operator's InferDataType, a dtype is that of the matching combination, if any.
  std::vector<Operand> outputs;
};

struct Tiled : Answer {
  /// As given, or as inferred.
  std::vector<Operand> outputs;
  std::int64_t blocks = 0;
  std::uint64_t tiling_key = 0;
  /// As asked for, with the system's part.
  std::int64_t workspace_bytes = 0;
  std::string tiling_data;
};

struct Ran : Tiled {
  /// The kernel that the call needs is missing, or does not compile.
  bool lacks_kernel = false;
  /// The kernel ran to its end, perhaps with findings.
  bool finished = false;
  /// One for each of `outputs`, if it finished and was not run for timing only.
  std::vector<Tensor> tensors;
  std::optional<OpTimeline> timing;
  /// In Chrome's trace format.
  std::string trace;
};

/// Every call may be made from several threads at once; each then gets a process of its own.
/// A call that does not fit the description, or names a chip that is not emulated, throws
/// UsageError.
class BuiltOperator {
 public:
  /// Builds the host side. Throws FileError if `folder` holds no operator's sources, and Error if
  /// there is no compiler.
  explicit BuiltOperator(const std::string& folder, BuildOptions options = {});
  BuiltOperator(const BuiltOperator&) = delete;
  BuiltOperator& operator=(const BuiltOperator&) = delete;
  ~BuiltOperator();

  /// From building and loading the host side. After an error there are no operators.
  const std::vector<Diagnostic>& diagnostics() const;
  const std::vector<Description>& operators() const;
  const std::vector<Chip>& chips() const;

  /// Shapes and dtypes.
  Inferred infer(const Call& call);
  Inferred infer_ranges(const Call& call);
  Tiled tile(const Call& call);

  /// Builds, on all cores, the kernels that `calls` need, and returns the compiler's errors and
  /// warnings, each once. Only value-dependent inputs need data. Calls that cannot be tiled are
  /// passed over.
  std::vector<Diagnostic> build_kernels(std::span<const Call> calls);
  /// Builds the kernel if need be. Its errors, but not its warnings, are in the answer.
  Ran run(const Call& call, const RunOptions& options = {});

  /// Writes the case to `path`, or into the cache if that is empty, and returns the words of the
  /// command that runs it again: what follows `gdb --args`.
  std::vector<std::string> save_case(const Call& call, const RunOptions& options,
                                     const std::string& path = "");

  /// Whether a host function has used all its time on any call so far.
  bool host_has_hung() const;
  /// Source files compiled so far, the emulator's own included.
  int files_compiled() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace shapewright::opkit
