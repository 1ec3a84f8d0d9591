#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

// What the library and the runner say to each other. Both are compiled with this file. They talk
// over a socket, so whatever an operator prints cannot disturb them.

namespace shapewright::wire {

/// The runner's descriptor for the socket.
constexpr int kSocket = 3;
/// A saved case is this, then a Request.
constexpr std::string_view kCaseMagic = "shapewright case 1\n";

/// A dying runner prints a line with the first and a cause, then one for each frame of its stack
/// with the second, an address in hexadecimal, a space and the file that the address is in.
constexpr std::string_view kDeathMark = "\n@shapewright-death ";
constexpr std::string_view kFrameMark = "\n@shapewright-frame ";
/// The causes other than signals.
constexpr std::string_view kCalledExit = "exit";
constexpr std::string_view kTimedOut = "time";
/// The processor time that one call of the host side may take.
constexpr double kHostSeconds = 5;

using Dims = std::vector<std::int64_t>;
using Value = std::variant<bool, std::int64_t, double, std::string, std::vector<bool>, Dims,
                           std::vector<double>, std::vector<Dims>>;

struct Tensor {
  std::string name;
  std::string dtype;
  Dims shape;
  Dims max_shape;
  bool has_data = false;
  std::string data;

  static auto fields(auto& s) {
    return std::tie(s.name, s.dtype, s.shape, s.max_shape, s.has_data, s.data);
  }
};

struct Attr {
  std::string name;
  Value value;
  /// In a description: `value` only shows the type.
  bool required = false;

  static auto fields(auto& s) { return std::tie(s.name, s.value, s.required); }
};

enum class Verb : std::uint8_t {
  kDescribe,
  kInfer,
  kInferRanges,
  kTile,
  /// Goes through a run as far as the kernel, to say which it would need, if any.
  kChooseKernel,
  kVariants,
  kLoadKernel,
  kRun,
};

struct Request {
  Verb verb = Verb::kDescribe;
  std::string host_library;
  std::string kernel_library;
  std::string op;
  std::string soc;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  std::vector<Attr> attrs;
  bool strict = false;
  bool timing_only = false;
  bool trace = false;
  double time_limit_seconds = 120;

  static auto fields(auto& s) {
    return std::tie(s.verb, s.host_library, s.kernel_library, s.op, s.soc, s.inputs, s.outputs,
                    s.attrs, s.strict, s.timing_only, s.trace, s.time_limit_seconds);
  }
};

struct Finding {
  std::string code;
  bool is_error = true;
  std::string file;
  int line = 0;
  std::string message;
  std::string hint;

  static auto fields(auto& s) {
    return std::tie(s.code, s.is_error, s.file, s.line, s.message, s.hint);
  }
};

struct Chip {
  std::string name;
  std::string family;
  int architecture = 0;
  int vector_cores = 0;
  std::int64_t ub_bytes = 0;

  static auto fields(auto& s) {
    return std::tie(s.name, s.family, s.architecture, s.vector_cores, s.ub_bytes);
  }
};

struct Port {
  std::string name;
  bool optional = false;
  bool dynamic = false;
  std::vector<std::string> dtypes;
  bool value_dependent = false;

  static auto fields(auto& s) {
    return std::tie(s.name, s.optional, s.dynamic, s.dtypes, s.value_dependent);
  }
};

struct Operator {
  std::string name;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Attr> attrs;
  std::vector<std::string> families;
  bool has_definition = false;
  bool has_infer_shape = false;
  bool has_infer_dtype = false;
  bool has_infer_range = false;
  bool has_tiling = false;

  static auto fields(auto& s) {
    return std::tie(s.name, s.inputs, s.outputs, s.attrs, s.families, s.has_definition,
                    s.has_infer_shape, s.has_infer_dtype, s.has_infer_range, s.has_tiling);
  }
};

/// One compilation of a kernel: shapewright::emulator::Variant, and where to find its entry.
struct Variant {
  std::string op;
  std::string family;
  std::vector<std::string> dtypes;
  bool has_tiling_key = false;
  std::uint64_t tiling_key = 0;
  /// Whatever the source says, as with template keys.
  bool depends_on_key = false;
  std::string template_arguments;
  std::string macros;
  std::string tiling_structs;
  std::string kernel_file;
  std::string kernel_function;
  /// Declared inputs and outputs.
  std::size_t ports = 0;

  static auto fields(auto& s) {
    return std::tie(s.op, s.family, s.dtypes, s.has_tiling_key, s.tiling_key, s.depends_on_key,
                    s.template_arguments, s.macros, s.tiling_structs, s.kernel_file,
                    s.kernel_function, s.ports);
  }
};

/// The members that the emulator's Timing and the library's OpTimeline share.
auto timing_fields(auto& s) {
  return std::tie(s.total_us, s.scalar_us, s.vector_us, s.copy_in_us, s.copy_out_us, s.bubbles_us,
                  s.vector_utilization, s.buffer_occupancy, s.buffer_touched, s.overlap,
                  s.imbalance, s.buffer_bandwidth_use, s.memory_bandwidth_use, s.bytes_read,
                  s.bytes_written, s.core_us, s.guessed_calls);
}

struct Reply {
  /// Why the request makes no sense, if it does not.
  std::string misuse;
  bool out_of_memory = false;
  /// The runner is not fit for another request.
  bool spent = false;
  std::vector<Finding> findings;
  std::vector<Chip> chips;
  std::vector<Operator> operators;
  std::vector<Variant> variants;
  std::vector<Tensor> outputs;
  std::int64_t blocks = 0;
  std::uint64_t tiling_key = 0;
  std::int64_t workspace_bytes = 0;
  std::string tiling_data;
  bool finished = false;
  std::string printed;
  /// Packed timing_fields(), or empty.
  std::string timing;
  std::string trace;

  static auto fields(auto& s) {
    return std::tie(s.misuse, s.out_of_memory, s.spent, s.findings, s.chips, s.operators,
                    s.variants, s.outputs, s.blocks, s.tiling_key, s.workspace_bytes, s.tiling_data,
                    s.finished, s.printed, s.timing, s.trace);
  }
};

/// The function that a kernel library exports.
constexpr const char* kEntrySymbol = "shapewright_kernel_entry";

}  // namespace shapewright::wire
