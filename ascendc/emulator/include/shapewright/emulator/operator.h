#pragma once

// Runs the host side of the Ascend C operators that are linked into or loaded by this process.
// A fault in an operator is a Finding. A malformed Call throws std::invalid_argument.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "shapewright/emulator/launch.h"

namespace shapewright::emulator {

/// For inference, -1 is an unknown dim and {-2} an unknown rank.
using Sizes = std::vector<std::int64_t>;

/// Dtypes go by name: "float16", "float32", "float64", "bfloat16", "int32", "bool" and so on.
/// The size of an element, or 0 for a dtype that is not emulated.
std::size_t dtype_bytes(std::string_view dtype);

struct Tensor {
  std::string name;   ///< Of the input or output.
  std::string dtype;  ///< Empty if not known.
  Sizes shape;
  /// Inference and tiling need it only for an input whose values they read.
  std::shared_ptr<GlobalMemory> memory = nullptr;

  template <typename T>
  std::vector<T> values() const {
    std::vector<T> all(memory ? memory->size() / sizeof(T) : 0);
    if (!all.empty()) std::memcpy(all.data(), memory->data(), all.size() * sizeof(T));
    return all;
  }
};

/// Copies `data`, which must be as long as the shape and dtype say.
Tensor make_tensor(std::string name, std::string dtype, Sizes shape, const void* data,
                   std::size_t bytes);

template <typename T>
Tensor make_tensor(const std::string& name, const std::string& dtype, const Sizes& shape,
                   const std::vector<T>& values) {
  return make_tensor(name, dtype, shape, values.data(), values.size() * sizeof(T));
}

/// Converted to the declared type where nothing is lost, as from 2 to 2.0.
using AttributeValue =
    std::variant<bool, std::int64_t, double, std::string, std::vector<bool>,
                 std::vector<std::int64_t>, std::vector<double>, std::vector<Sizes>>;

enum class Presence : std::uint8_t { kRequired, kOptional, kDynamic };

struct Port {
  std::string name;
  Presence presence = Presence::kRequired;
  /// Entry k of every port's two lists makes combination k. Follow and DataTypeList are expanded.
  std::vector<std::string> dtypes;
  std::vector<std::string> formats;  ///< "ND", "NCHW", ...
  /// Inference or tiling reads this input's values.
  bool value_dependent = false;
};

struct Attribute {
  std::string name;
  /// As in msopgen's JSON: "int", "float", "bool", "string", "list_int", "list_list_int", ...
  std::string type;
  /// Empty if the attribute is required.
  std::optional<AttributeValue> default_value;
};

struct Operator {
  std::string name;
  /// False if there are only IMPL_OP lines: then nothing is known of ports and attributes.
  bool has_definition = false;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Attribute> attributes;
  std::vector<std::string> families;  ///< From AddConfig: "ascend910b", ...
  std::string kernel_file;            ///< Without ".cpp".
  std::string kernel_function;
  bool has_infer_shape = false;
  bool has_infer_dtype = false;
  bool has_infer_range = false;
  bool has_tiling = false;
  /// What is wrong with the definition.
  std::vector<Finding> findings;
};

/// The names of the registered operators, sorted.
std::vector<std::string> operators();
/// An AddConfig can replace ports and the kernel's name, so the answer can depend on the chip.
Operator describe(std::string_view op, const Soc* soc = nullptr);

/// One use of an operator.
struct Call {
  std::string op;
  /// Leave out an optional input that is absent, and repeat the name for a dynamic one. Tensors
  /// with no name take the declared inputs in order.
  std::vector<Tensor> inputs;
  std::map<std::string, AttributeValue> attributes = {};
  /// Outputs that the caller supplies, as with aclnn; the others are inferred. The dtype may be
  /// empty. One with memory is updated in place. A dynamic output is one tensor unless given here.
  std::vector<Tensor> outputs = {};
  std::string soc = "Ascend910B3";
  RunOptions options = {};
};

struct Inference {
  /// They mean nothing if a finding is an error. A shape that nothing gives is {-2}.
  std::vector<Tensor> outputs;
  std::vector<Finding> findings;
};

/// Runs InferDataType and InferShape. Where they differ from Call::outputs, that wins, with a
/// warning.
Inference infer(const Call& call);

struct ShapeRange {
  Sizes min;
  Sizes max;  ///< -1 is no limit.
};

struct RangeInference {
  std::vector<ShapeRange> outputs;
  std::vector<Finding> findings;
};

/// Runs InferShapeRange, which the operator must have, with a range for each of Call::inputs.
RangeInference infer_ranges(const Call& call, const std::vector<ShapeRange>& inputs);

/// One compilation of a kernel.
struct Variant {
  std::string op;
  std::string family;
  /// Of each declared input, then of each output.
  std::vector<std::string> dtypes;
  /// Only with template keys, or a tiling struct for this key. Others compare it at run time.
  std::optional<std::uint64_t> tiling_key;
  /// "half, 1, true", for the entry's angle brackets. Empty without template keys.
  std::string template_arguments;
  /// #define lines for __CCE_AICORE__, __NPU_ARCH__, DTYPE_X, ORIG_DTYPE_X and FORMAT_X.
  std::string macros;
  /// For tiling data in the macro style: the plain structs, and the alias EmulatedTilingData.
  std::string tiling_structs;
};

/// Every variant that a call on this chip can need.
std::vector<Variant> variants(std::string_view op, const Soc& soc);

struct Tiling {
  std::uint32_t blocks = 0;
  std::uint64_t key = 0;
  /// As asked for, so with the part that CANN keeps.
  std::size_t workspace_bytes = 0;
  std::vector<std::uint8_t> data;
  Variant variant;
  /// With known shapes, and no new memory.
  std::vector<Tensor> outputs;
  std::vector<Finding> findings;
};

/// Infers the outputs, then runs TilingParse and Tiling.
Tiling tile(const Call& call);

/// Gets one pointer for each declared input and output (null for an absent one), then the
/// workspace and the tiling data.
using KernelEntry = std::function<void(std::uint8_t* const* arguments)>;
/// Returns an empty function if there is no such kernel. What it throws passes through run().
using KernelFinder = std::function<KernelEntry(const Variant&)>;

/// Matched by op, family, dtypes and tiling_key. Empty dtypes, or no key, match any.
void register_kernel(const Variant& variant, KernelEntry entry);

struct Result {
  std::vector<Tensor> outputs;
  Tiling tiling;
  /// Has the host side's findings too. After an error there, the kernel is not run.
  Report report;
};

/// Tiles, allocates the outputs and the workspace, and runs the kernel: a registered one, unless
/// there is a `finder`. As with aclnn, nothing is tiled or run if every output is empty.
Result run(const Call& call, const KernelFinder& finder = {});

}  // namespace shapewright::emulator
