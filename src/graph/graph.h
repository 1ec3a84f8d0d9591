#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/constant.h"
#include "shapewright/dtype.h"

// The IR. Every string_view in it lives as long as its Module.

namespace shapewright {

/// Numbers every value of a module: those of subgraphs and function bodies too.
using ValueId = std::int32_t;
/// An optional input or output that was left out.
inline constexpr ValueId kNoValue = -1;

/// The sizes, both ends included, at which a model gives the right results.
struct ValidSizes {
  std::int64_t min = 0;
  std::optional<std::int64_t> max;
};

/// Such as "1..512" or "16..".
inline std::string to_string(const ValidSizes& valid) {
  return std::to_string(valid.min) + ".." + (valid.max ? std::to_string(*valid.max) : "");
}

/// A dim as the file declares it: a number, a name, or neither.
struct DeclaredDim {
  std::optional<std::int64_t> value;
  std::string_view name;
  /// On an input of a model that `fix` rewrote for a range of sizes.
  std::optional<ValidSizes> valid;
};

struct DeclaredType {
  enum class Wrapper : std::uint8_t { kSequence, kOptional, kOther };
  /// Outermost first, around the tensor that `dtype` and `dims` describe. kOther is a map or an
  /// opaque type.
  std::vector<Wrapper> wrappers;
  DType dtype = DType::kUnknown;
  std::optional<std::vector<DeclaredDim>> dims;
};

struct Declaration {
  ValueId value = kNoValue;
  DeclaredType type;
};

struct Graph;

struct Attribute {
  enum class Kind : std::uint8_t {
    kInt,
    kFloat,
    kString,
    kInts,
    kFloats,
    kStrings,
    kTensor,  // dense or sparse
    kGraph,
    kType,
    kOther,
  };
  std::string_view name;
  Kind kind = Kind::kOther;
  /// In a function body: the caller's attribute that this one stands for.
  std::string_view reference;
  std::int64_t integer = 0;
  float real = 0;
  std::string_view string;
  std::vector<std::int64_t> ints;
  std::vector<float> floats;
  std::vector<std::string_view> strings;
  std::shared_ptr<const Constant> tensor;
  std::shared_ptr<Graph> graph;
  std::shared_ptr<const DeclaredType> type;
};

struct Node {
  /// Numbers every node of a module from 0.
  std::int32_t id = 0;
  /// Never empty: an unnamed node is called `<op>_<n>`, as ATC calls it.
  std::string_view name;
  std::string_view op;
  /// Empty for ai.onnx, however the file spells it.
  std::string_view domain;
  std::string_view overload;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::vector<Attribute> attributes;

  const Attribute* attribute(std::string_view attribute_name) const;
};

struct Initializer {
  ValueId value = kNoValue;
  Constant constant;
};

struct Graph {
  /// Without the initializers that the file also lists as inputs.
  std::vector<Declaration> inputs;
  std::vector<Declaration> outputs;
  /// The file's `value_info`: claims to compare with, never to build on.
  std::vector<Declaration> claims;
  std::vector<Initializer> initializers;
  /// Each after the nodes it reads from, directly or through its subgraphs.
  std::vector<Node> nodes;
};

struct OpsetImport {
  std::string_view domain;  // empty for ai.onnx
  std::int64_t version = 0;
};

/// A model-local function. None calls itself, directly or through others.
struct Function {
  std::string_view name;
  std::string_view domain;
  std::string_view overload;
  std::vector<OpsetImport> opsets;
  std::vector<Attribute> defaults;
  Graph body;
};

/// A whole model file.
struct Module {
  /// As the user gave it; empty for a model read from memory.
  std::string path;
  /// The same file, whatever the working directory is by now.
  std::string absolute_path;
  std::int64_t ir_version = 0;
  /// One per entry in the file, repeats included.
  std::vector<OpsetImport> opsets;
  Graph graph;
  std::vector<Function> functions;
  /// Indexed by ValueId.
  std::vector<std::string_view> value_names;
  std::int32_t node_count = 0;
  bool has_external_data = false;

  /// The file's bytes.
  std::string_view bytes;
  /// Lets the system take back the mapped pages touched so far; they stay readable. Call it now and
  /// then while reading many constants. Never empty.
  std::function<void()> release_pages = [] {};
  /// Owns the mapping and the names.
  std::shared_ptr<const void> storage;

  std::string_view name_of(ValueId value) const {
    return value_names[static_cast<std::size_t>(value)];
  }
};

std::optional<std::int64_t> opset_version(std::span<const OpsetImport> opsets,
                                          std::string_view domain);

/// Visits the nodes of `graph` in order, each before those of its subgraphs.
void for_each_node(const Graph& graph, const std::function<void(const Node&)>& visit);

}  // namespace shapewright
