#include "opkit/shapes/node_call.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kernels/convert.h"
#include "program/instruction.h"

namespace shapewright::opkit {
namespace {

using Kind = Attribute::Kind;

// ONNX has no bools, and exporters write a whole float as an integer.
std::optional<AttrValue> convert(const Attribute& given, const AttrValue& type) {
  const auto as = [&]<class T>(const auto& list, const std::vector<T>*) {
    return AttrValue(std::vector<T>(list.begin(), list.end()));
  };
  const auto* reals = std::get_if<std::vector<double>>(&type);
  const auto* flags = std::get_if<std::vector<bool>>(&type);
  switch (given.kind) {
    case Kind::kInt:
      if (std::holds_alternative<bool>(type)) return given.integer != 0;
      if (std::holds_alternative<double>(type)) return static_cast<double>(given.integer);
      if (std::holds_alternative<std::int64_t>(type)) return given.integer;
      break;
    case Kind::kFloat:
      if (std::holds_alternative<double>(type)) return double{given.real};
      break;
    case Kind::kString:
      if (std::holds_alternative<std::string>(type)) return std::string(given.string);
      break;
    case Kind::kInts:
      if (std::holds_alternative<std::vector<std::int64_t>>(type)) return given.ints;
      if (reals != nullptr) return as(given.ints, reals);
      if (flags != nullptr) return as(given.ints, flags);
      break;
    case Kind::kFloats:
      if (reals != nullptr) return as(given.floats, reals);
      break;
    default:
      break;
  }
  return std::nullopt;
}

void read_attributes(OpContext& op, const Description& description, Call& call) {
  for (const Attr& attr : description.attrs) {
    const Attribute* given = op.attribute(attr.name);
    op.check(given != nullptr || !attr.required, "attribute {} is missing", attr.name);
    if (given == nullptr) continue;
    if (std::holds_alternative<std::vector<std::vector<std::int64_t>>>(attr.value))
      op.give_up(fmt::format("only the plug-in knows how {} becomes a list of lists", attr.name));
    std::optional<AttrValue> value = convert(*given, attr.value);
    op.check(value.has_value(), "attribute {} has the wrong type", attr.name);
    if (value) call.attrs.emplace_back(attr.name, *std::move(value));
  }
}

std::vector<std::size_t> ports_of(OpContext& op, const std::vector<CustomOp::Port>& ports,
                                  const std::vector<ValueId>& ids, std::string_view what) {
  const auto assigned = assign_ports(ports, ids.size());
  if (!assigned)
    op.give_up(fmt::format("only the plug-in knows which {} belong to the dynamic one", what));
  for (std::size_t i = 0; i < ids.size(); ++i) {
    op.check(ids[i] == kNoValue || (*assigned)[i] < ports.size(),
             "it has {} {}, but the operator declares {}", ids.size(), what, ports.size());
  }
  return *assigned;
}

void read_values(OpContext& op, std::size_t i, NodeCall::Input& input) {
  const Value& value = op.input(i);
  const Elements* elements = op.elements(i);
  if (value.constant != nullptr && value.constant->data &&
      (is_float(value.dtype) || elements == nullptr)) {
    input.bytes = *value.constant->data;
    return;
  }
  if (elements == nullptr || !is_readable(value.dtype)) return;
  if (!is_float(value.dtype)) {
    input.integers.emplace();
    for (const Expr element : *elements) input.integers->push_back(op.simplify(element));
  } else if (const auto bits = constant_dims(*elements)) {
    std::vector<double> reals;
    for (const std::int64_t real : *bits) reals.push_back(program::from_bits(real));
    input.bytes.emplace(reals.size() * static_cast<std::size_t>(bit_width(value.dtype) / 8), '\0');
    narrow(reals.data(), std::ssize(reals), value.dtype, input.bytes->data());
  }
}

void read_inputs(OpContext& op, const Description& description, const CustomOp& custom,
                 NodeCall& node) {
  const std::vector<std::size_t> ports = ports_of(op, custom.inputs, op.node().inputs, "inputs");
  for (std::size_t port = 0; port < custom.inputs.size(); ++port) {
    const auto i = static_cast<std::size_t>(std::ranges::find(ports, port) - ports.begin());
    op.check(custom.inputs[port].arity != Arity::kRequired || op.has(i), "input {} is missing",
             custom.inputs[port].name);
  }
  for (std::size_t i = 0; i < op.input_count(); ++i) {
    if (!op.has(i)) continue;
    op.check(op.input(i).kind == ValueKind::kTensor, "\"{}\" is not a tensor", op.input_name(i));
    if (op.dtype(i) == DType::kUnknown) op.give_up_on(i);
    node.call.inputs.push_back({.port = static_cast<int>(ports[i]), .dtype = op.dtype(i)});
    NodeCall::Input& input = node.inputs.emplace_back();
    if (!op.has_shape(i)) {
      node.unranked = i;
      input.shape = {-2};
      continue;
    }
    for (const Expr dim : op.shape(i)) input.shape.push_back(op.simplify(dim));
    if (!description.inputs[ports[i]].value_dependent) continue;
    read_values(op, i, input);
    if (!input.integers && !input.bytes) node.valueless = i;
  }
}

// The call has every declared output, wanted or not.
void read_outputs(OpContext& op, const CustomOp& custom, NodeCall& node) {
  const std::vector<std::size_t> ports = ports_of(op, custom.outputs, op.node().outputs, "outputs");
  node.outputs.resize(ports.size());
  for (std::size_t port = 0; port < custom.outputs.size(); ++port) {
    const std::size_t first = node.call.outputs.size();
    std::size_t next = first;
    for (std::size_t o = 0; o < ports.size(); ++o) {
      if (ports[o] == port) node.outputs[o] = next++;
    }
    node.call.outputs.resize(std::max(next, first + 1),
                             {.port = static_cast<int>(port), .shape = {-2}});
  }
}

}  // namespace

NodeCall read_node(OpContext& op, const Description& description, const CustomOp& custom) {
  NodeCall node{.call = {.type = description.type}};
  read_inputs(op, description, custom, node);
  read_outputs(op, custom, node);
  read_attributes(op, description, node.call);
  return node;
}

std::string key_of(const NodeCall& node) {
  std::string key;
  const auto add = [&](std::string_view part) { key += fmt::format("{}:{}", part.size(), part); };
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    const NodeCall::Input& input = node.inputs[i];
    const Operand& operand = node.call.inputs[i];
    add(fmt::format("{} {} {}", operand.port, to_string(operand.dtype), to_string(input.shape)));
    add(input.integers ? to_string(*input.integers) : "");
    add(input.bytes ? "=" + *input.bytes : "");
  }
  for (const Operand& output : node.call.outputs) add(std::to_string(output.port));
  for (const auto& [name, value] : node.call.attrs) {
    add(name);
    add(std::visit(
        []<class T>(const T& held) {
          if constexpr (std::is_same_v<T, std::vector<bool>>) {
            return fmt::format("{}", std::vector<int>(held.begin(), held.end()));
          } else {
            return fmt::format("{}", held);
          }
        },
        value));
  }
  return key;
}

}  // namespace shapewright::opkit
