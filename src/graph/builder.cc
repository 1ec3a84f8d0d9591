#include "graph/builder.h"

#include "graph/attributes.h"

namespace shapewright {
namespace {

template <class T>
void append_bytes(std::string& bytes, T value, std::size_t width = sizeof(T)) {
  bytes.append(reinterpret_cast<const char*>(&value), width);
}

}  // namespace

Node make_node(std::string_view op, std::vector<ValueId> inputs,
               std::span<const Setting> settings) {
  Node node{.op = op, .inputs = std::move(inputs)};
  for (const Setting& setting : settings) node.attributes.push_back(setting.attribute);
  return node;
}

void set(Node& node, Setting setting) {
  erase(node, setting.attribute.name);
  node.attributes.push_back(std::move(setting.attribute));
}

bool erase(Node& node, std::string_view names) {
  return std::erase_if(node.attributes,
                       [&](const Attribute& a) { return is_one_of(a.name, names); }) > 0;
}

DType result_dtype(std::string_view op, std::span<const DType> inputs, std::size_t output) {
  if (is_one_of(op, "Shape Size ArgMax ArgMin NonZero") || (op == "TopK" && output == 1))
    return DType::kInt64;
  if (is_one_of(op, "Equal Less LessOrEqual Greater GreaterOrEqual IsInf IsNaN"))
    return DType::kBool;
  const auto at = [&](std::size_t i) { return i < inputs.size() ? inputs[i] : DType::kUnknown; };
  if (op == "Where") return at(2) != DType::kUnknown ? at(2) : at(1);
  return at(op == "OneHot" ? 2 : 0);
}

std::string integer_bytes(DType dtype, std::span<const std::int64_t> values) {
  std::string bytes;
  for (const std::int64_t value : values)
    append_bytes(bytes, value, static_cast<std::size_t>(bit_width(dtype) / 8));
  return bytes;
}

std::string real_bytes(DType dtype, std::span<const double> values) {
  std::string bytes;
  for (const double value : values) {
    if (dtype == DType::kFloat64) {
      append_bytes(bytes, value);
    } else {
      append_bytes(bytes, static_cast<float>(value));
    }
  }
  return bytes;
}

}  // namespace shapewright
