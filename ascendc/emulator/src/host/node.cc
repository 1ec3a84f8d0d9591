#include "host/node.h"

#include <algorithm>
#include <stdexcept>

#include "host/dtypes.h"
#include "host/shapes.h"

namespace shapewright::emulator::host {
namespace {

const Soc* soc_named(const std::string& name) {
  if (const Soc* soc = find_soc(name)) return soc;
  std::vector<std::string> names;
  for (const Soc& soc : socs()) names.emplace_back(soc.name);
  throw std::invalid_argument("the chip \"" + name +
                              "\" is not emulated; these are: " + join(names));
}

void check_tensor(const Tensor& tensor) {
  dtype_named(tensor.dtype);
  const Sizes& shape = tensor.shape;
  if (shape.size() > gert::Shape::kMaxDimNum || !is_valid(shape)) {
    throw std::invalid_argument("the shape " + to_text(shape) + " of " + tensor.name +
                                " is not valid: a shape is [-2], or up to 25 dims of -1 or more");
  }
  if (tensor.memory && byte_size(shape, tensor.dtype) != tensor.memory->size()) {
    throw std::invalid_argument(tensor.name + " has " + std::to_string(tensor.memory->size()) +
                                " bytes, which is not the size of " + tensor.dtype + " " +
                                to_text(shape));
  }
}

/// With no OpDef, the call itself says what the ports are.
void invent_ports(const std::vector<Tensor>& tensors, const std::string& stem,
                  std::vector<Port>& ports) {
  for (const Tensor& tensor : tensors) {
    if (ports.empty() || ports.back().name != tensor.name) {
      const std::string name =
          tensor.name.empty() ? stem + std::to_string(ports.size()) : tensor.name;
      ports.emplace_back().name = name;
    } else {
      ports.back().presence = Presence::kDynamic;
    }
  }
}

/// Gives each tensor the name of one of the ports.
std::vector<Tensor> with_names(std::vector<Tensor> tensors, const std::vector<Port>& ports,
                               const std::string& op, const std::string& side) {
  std::vector<std::string> names;
  for (const Port& port : ports) names.push_back(port.name);
  size_t next = 0;
  for (Tensor& tensor : tensors) {
    if (tensor.name.empty() && next < ports.size()) tensor.name = names[next];
    const size_t port = std::find(names.begin(), names.end(), tensor.name) - names.begin();
    if (port == ports.size()) {
      throw std::invalid_argument(
          op + " has no " + (tensor.name.empty() ? "further " + side : side + " " + tensor.name) +
          "; it has " + (names.empty() ? "none" : join(names)));
    }
    next = ports[port].presence == Presence::kDynamic ? port : port + 1;
    check_tensor(tensor);
  }
  return tensors;
}

void bind_side(Node& node, const std::vector<Tensor>& given, bool is_input) {
  const Operator& op = node.op.description;
  const std::vector<Port>& ports = is_input ? op.inputs : op.outputs;
  std::vector<Slot>& slots = is_input ? node.inputs : node.outputs;
  const std::string side = is_input ? "input" : "output";
  const std::vector<Tensor> tensors = with_names(given, ports, op.name, side);
  for (const Port& port : ports) {
    const size_t start = slots.size();
    const auto add = [&](const Tensor& tensor) {
      Slot& slot = slots.emplace_back();
      slot.port = node.places.size();
      slot.tensor = tensor;
    };
    for (size_t i = 0; i < tensors.size(); ++i) {
      if (tensors[i].name != port.name) continue;
      add(tensors[i]);
      slots.back().given_at = i;
    }
    if (!is_input && slots.size() == start) add({port.name, "", {ge::UNKNOWN_DIM_NUM}});
    const size_t count = slots.size() - start;
    if (count == 0 && port.presence == Presence::kRequired) {
      throw std::invalid_argument(op.name + " needs the input " + port.name);
    }
    if (count > 1 && port.presence != Presence::kDynamic) {
      throw std::invalid_argument("the " + side + " " + port.name + " of " + op.name +
                                  " is one tensor, not " + std::to_string(count));
    }
    node.places.emplace_back(start, count);
  }
}

}  // namespace

Node::Node(const Call& call)
    : soc(soc_named(call.soc)),
      op(make_prototype(call.op, soc)),
      findings(op.description.findings),
      platform(soc) {
  if (has_error(findings)) return;
  Operator& description = op.description;
  if (!description.has_definition) {
    invent_ports(call.inputs, "x", description.inputs);
    invent_ports(call.outputs.empty() ? std::vector<Tensor>(1) : call.outputs, "y",
                 description.outputs);
    op.ports.resize(description.inputs.size() + description.outputs.size());
  }
  bind_side(*this, call.inputs, true);
  bind_side(*this, call.outputs, false);
  attributes = store_attributes(description, call.attributes);
}

void Node::show_tensors(bool is_for_tiling) {
  for (std::vector<Slot>* slots : {&inputs, &outputs}) {
    for (Slot& slot : *slots) {
      const auto is_in = [&](const std::vector<int32_t>& ports) {
        return std::count(ports.begin(), ports.end(), static_cast<int32_t>(slot.port)) > 0;
      };
      const Tensor& tensor = slot.tensor;
      gert::Tensor& view = slot.view;
      view.name_ = tensor.name.c_str();
      view.dtype_ = dtype_named(tensor.dtype);
      if (combination != nullptr) {
        view.format_ =
            gert::StorageFormat(static_cast<ge::Format>(combination->formats[slot.port]));
      }
      view.shape_.MutableOriginShape() = view.shape_.MutableStorageShape() = shape_of(tensor.shape);
      view.data_ = tensor.memory ? tensor.memory->data() : nullptr;
      view.bytes_ = byte_size(tensor.shape, tensor.dtype).value_or(0);
      view.is_value_dependent_ = is_in(op.callbacks.value_inputs) ||
                                 (is_for_tiling && is_in(op.callbacks.tiling_value_inputs));
    }
  }
}

void Node::show_range(Slot& slot, const gert::Shape& least, const gert::Shape& most) {
  slot.least = slot.most = slot.view;
  slot.least.shape_.MutableOriginShape() = slot.least.shape_.MutableStorageShape() = least;
  slot.most.shape_.MutableOriginShape() = slot.most.shape_.MutableStorageShape() = most;
  slot.tensor_range = {&slot.least, &slot.most};
  slot.shape_range = {&slot.least.shape_.MutableShape(), &slot.most.shape_.MutableShape()};
}

}  // namespace shapewright::emulator::host
