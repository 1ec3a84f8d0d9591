#include "ascend/acl_outputs.h"

#include <string>
#include <unordered_map>

#include <fmt/format.h>

#include "base/checked.h"

namespace shapewright::ascend {
namespace {

// "<node>:<port>" for each output that a node makes.
std::unordered_map<ValueId, std::string> output_ports(const Graph& graph) {
  std::unordered_map<ValueId, std::string> ports;
  for (const Declaration& output : graph.outputs) ports.emplace(output.value, "");
  for (const Node& node : graph.nodes) {
    for (std::size_t port = 0; port < node.outputs.size(); ++port) {
      const auto found = ports.find(node.outputs[port]);
      if (found != ports.end()) found->second = fmt::format("{}:{}", node.name, port);
    }
  }
  return ports;
}

Expr bytes_of(Expr elements, DType dtype) {
  const int bits = bit_width(dtype);
  return bits >= 8 ? elements * (bits / 8) : ceil_div(elements, 8 / bits);
}

std::optional<std::int64_t> most_elements(const ModelView& model, const Shape& shape) {
  std::int64_t count = 1;
  for (const Expr dim : shape) {
    const std::optional<Expr> bound = upper_bound(dim);
    if (!bound) return std::nullopt;
    const std::optional<std::int64_t> most = model.range_of(*bound).max;
    if (!most) return std::nullopt;
    count = checked_mul(count, *most);
  }
  return count;
}

void add_sizes(const ModelView& model, const Shape& shape, AclOutput& output) {
  output.shape.emplace();
  for (const Expr dim : shape) output.shape->push_back(dim.constant().value_or(-1));
  if (bit_width(output.dtype) == 0) return;
  try {
    const Expr bytes = bytes_of(element_count(shape), output.dtype);
    if (!bytes.is_known()) return;
    output.bytes = bytes;
    if (const std::optional<std::int64_t> most = most_elements(model, shape)) {
      output.max_bytes = bytes_of(*most, output.dtype).constant();
    }
  } catch (const SizeOverflowError&) {
    output.max_bytes.reset();
  }
}

}  // namespace

std::vector<AclOutput> describe_outputs(const ModelView& model, const Layout& layout) {
  const Graph& graph = model.module().graph;
  const std::unordered_map<ValueId, std::string> ports = output_ports(graph);
  std::vector<AclOutput> outputs;
  for (const Declaration& declared : graph.outputs) {
    const Value& value = model.analysis().value(declared.value);
    const std::string name(model.module().name_of(declared.value));
    const std::string& port = ports.at(declared.value);
    AclOutput output{.name = name,
                     .acl_name = fmt::format("{}:{}", port.empty() ? name + ":0" : port, name),
                     .dtype = value.dtype,
                     .format = std::string(to_string(layout.origin[index_of(declared.value)]))};
    if (value.kind == ValueKind::kTensor && value.shape) {
      add_sizes(model, model.resolved(*value.shape), output);
    }
    outputs.push_back(std::move(output));
  }
  return outputs;
}

}  // namespace shapewright::ascend
