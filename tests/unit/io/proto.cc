#include "io/proto.h"

#include "io/onnx/reader.h"
#include "shapewright/error.h"

namespace shapewright::test {
namespace {

std::string declaration(int tag, const std::string& name, const std::string& type) {
  return nested(tag, nested(1, name) + (type.empty() ? "" : nested(2, type)));
}

}  // namespace

std::string varint(std::int64_t value) {
  std::string bytes;
  auto rest = static_cast<std::uint64_t>(value);
  for (; rest >= 128; rest /= 128) bytes += static_cast<char>(rest % 128 + 128);
  return bytes + static_cast<char>(rest);
}

std::string number(int tag, std::int64_t value) { return varint(tag * 8) + varint(value); }

std::string nested(int tag, std::string_view bytes) {
  return (varint(tag * 8 + 2) + varint(std::ssize(bytes))).append(bytes);
}

std::string fixed32(int tag, float value) { return varint(tag * 8 + 5) + raw<float>({value}); }

std::string packed(int tag, const Ints& values) {
  std::string bytes;
  for (const std::int64_t value : values) bytes += varint(value);
  return nested(tag, bytes);
}

std::string unpacked(int tag, const Ints& values) {
  std::string bytes;
  for (const std::int64_t value : values) bytes += number(tag, value);
  return bytes;
}

std::string tensor_type(int dtype, const Names& dims) {
  std::string shape;
  for (const std::string& dim : dims) {
    if (dim.empty()) {
      shape += nested(1, "");
    } else {
      shape += nested(1, dim[0] <= '9' ? number(1, std::stoll(dim)) : nested(2, dim));
    }
  }
  return nested(1, number(1, dtype) + nested(2, shape));
}

std::string tensor(const std::string& name, int dtype, const Ints& dims, const std::string& data) {
  return unpacked(1, dims) + number(2, dtype) + data + nested(8, name);
}

std::string external(const std::string& location, std::int64_t offset, std::int64_t length) {
  const auto entry = [](const char* key, const std::string& value) {
    return nested(13, nested(1, key) + nested(2, value));
  };
  return entry("location", location) + entry("offset", std::to_string(offset)) +
         entry("length", std::to_string(length)) + number(14, 1);
}

std::string named(const std::string& name) { return nested(3, name); }

std::string attribute(const std::string& name, int type, const std::string& value) {
  return nested(5, nested(1, name) + value + (type == 0 ? "" : number(20, type)));
}

std::string subgraph(const std::string& graph) { return attribute("body", 5, nested(6, graph)); }

std::string node(const std::string& op, const Names& inputs, const Names& outputs,
                 const std::string& more, int tag) {
  std::string bytes;
  for (const std::string& name : inputs) bytes += nested(1, name);
  for (const std::string& name : outputs) bytes += nested(2, name);
  return nested(tag, bytes + nested(4, op) + more);
}

std::string input(const std::string& name, const std::string& type) {
  return declaration(11, name, type);
}

std::string output(const std::string& name, const std::string& type) {
  return declaration(12, name, type);
}

std::string value_info(const std::string& name, const std::string& type) {
  return declaration(13, name, type);
}

std::string initializer(const std::string& name, int dtype, const Ints& dims,
                        const std::string& data) {
  return nested(5, tensor(name, dtype, dims, data));
}

std::string call(const std::string& op, const std::string& more) {
  return node(op, {"a"}, {"b"}, more, 7);
}

std::string function(const std::string& name, const std::string& body) {
  return nested(25, nested(1, name) + nested(4, "a") + nested(5, "b") + body);
}

std::string opset(const std::string& domain, std::int64_t version) {
  return nested(8, nested(1, domain) + number(2, version));
}

std::string model(const std::string& graph) {
  return number(1, 10) + nested(7, graph) + opset("", 17);
}

std::string model_of_all_features() {
  const std::string type = tensor_type(kFloat, {"n", "3", ""});
  const std::string constant = tensor("", 10, {2}, packed(5, {0x3C00, 0xC000}));
  const std::string branch = node("Add", {"x", "c"}, {"t"}) + output("t", type);
  std::string graph = node("If", {"s"}, {"y"}, subgraph(branch));
  graph += node("Constant", {}, {"c"}, attribute("value", 4, nested(5, constant)));
  graph += node("F", {"x", ""}, {"z"}, attribute("axes", 7, unpacked(8, {1, -1})));
  graph += initializer("s", kInt64, {2}, packed(7, {5, -6}));
  graph += initializer("w", kFloat, {2}, nested(9, raw<float>({1, 2})));
  graph += initializer("v", kFloat, {2}, fixed32(4, 1) + fixed32(4, 2));
  graph += initializer("e", kInt64, {1}, external("weights", 0, 8));
  graph += input("x", type) + output("y", type) + value_info("z", nested(4, nested(1, type)));
  return model(graph) + function("F", call("Elu", attribute("alpha", 1, nested(21, "k"))));
}

std::string refusal(const std::string& bytes) {
  try {
    read_onnx_bytes(bytes);
  } catch (const FileError& error) {
    return error.what();
  }
  return "accepted";
}

Names names_of(const Module& module, const std::vector<ValueId>& values) {
  Names names;
  for (const ValueId value : values) {
    names.emplace_back(value == kNoValue ? "-" : module.name_of(value));
  }
  return names;
}

Names node_names(const Graph& graph) {
  Names names;
  for_each_node(graph, [&](const Node& visited) { names.emplace_back(visited.name); });
  return names;
}

}  // namespace shapewright::test
