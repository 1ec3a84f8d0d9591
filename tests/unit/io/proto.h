#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"

// Spells ONNX files byte by byte, sharing no code or field numbers with the reader. Each function
// gives a field of the message that usually holds it; fields are joined with +.

namespace shapewright::test {

using Names = std::vector<std::string>;
using Ints = std::vector<std::int64_t>;

inline constexpr int kFloat = 1;
inline constexpr int kInt64 = 7;

std::string varint(std::int64_t value);
std::string number(int tag, std::int64_t value);
std::string nested(int tag, std::string_view bytes);
std::string fixed32(int tag, float value);
std::string packed(int tag, const Ints& values);
std::string unpacked(int tag, const Ints& values);

template <class T>
std::string raw(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// The contents of a TypeProto. A dim is digits, a name, or empty.
std::string tensor_type(int dtype, const Names& dims);
/// The contents of a TensorProto.
std::string tensor(const std::string& name, int dtype, const Ints& dims, const std::string& data);
/// The fields of a TensorProto that point to another file.
std::string external(const std::string& location, std::int64_t offset, std::int64_t length);

// Fields of a NodeProto.
std::string named(const std::string& name);
std::string attribute(const std::string& name, int type, const std::string& value);
std::string subgraph(const std::string& graph);

// Fields of a GraphProto.
std::string node(const std::string& op, const Names& inputs, const Names& outputs,
                 const std::string& more = "", int tag = 1);
std::string input(const std::string& name, const std::string& type = "");
std::string output(const std::string& name, const std::string& type = "");
std::string value_info(const std::string& name, const std::string& type = "");
std::string initializer(const std::string& name, int dtype, const Ints& dims,
                        const std::string& data);

/// A node of a function's body, from "a" to "b".
std::string call(const std::string& op, const std::string& more = "");
/// A ModelProto's function from "a" to "b".
std::string function(const std::string& name, const std::string& body);
std::string opset(const std::string& domain, std::int64_t version);
std::string model(const std::string& graph);

/// A small model with some of everything that the reader takes.
std::string model_of_all_features();

/// The message with which these bytes are refused, or "accepted".
std::string refusal(const std::string& bytes);
Names names_of(const Module& module, const std::vector<ValueId>& values);
Names node_names(const Graph& graph);

}  // namespace shapewright::test
