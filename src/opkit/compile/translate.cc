#include "opkit/compile/translate.h"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "opkit/compile/wire.h"

namespace shapewright::opkit {
namespace {

DType dtype_of(const std::string& name) { return parse_dtype(name).value_or(DType::kUnknown); }

std::vector<Port> ports_of(const std::vector<wire::Port>& sent) {
  std::vector<Port> ports;
  for (const wire::Port& port : sent) {
    Port& made =
        ports.emplace_back(Port{.name = port.name, .value_dependent = port.value_dependent});
    if (port.optional) made.presence = Presence::kOptional;
    if (port.dynamic) made.presence = Presence::kDynamic;
    for (const std::string& dtype : port.dtypes) made.dtypes.push_back(dtype_of(dtype));
  }
  return ports;
}

// Empty if a dim or the dtype is not known.
std::optional<std::size_t> bytes_in(DType dtype, const Sizes& shape) {
  if (bit_width(dtype) < 8 || std::ranges::any_of(shape, [](std::int64_t dim) { return dim < 0; }))
    return std::nullopt;
  if (std::ranges::count(shape, 0) > 0) return 0;
  std::int64_t bytes = bit_width(dtype) / 8;
  for (const std::int64_t dim : shape) {
    if (__builtin_mul_overflow(bytes, dim, &bytes)) return std::nullopt;
  }
  return static_cast<std::size_t>(bytes);
}

wire::Tensor tensor_of(const Operand& operand, const wire::Operator& op,
                       const std::vector<wire::Port>& ports) {
  wire::Tensor tensor{.shape = operand.shape, .max_shape = operand.max_shape};
  if (operand.dtype != DType::kUnknown) tensor.dtype = to_string(operand.dtype);
  if (!op.has_definition) return tensor;
  if (operand.port < 0 || operand.port >= std::ssize(ports)) {
    throw UsageError(fmt::format("{} has {} {}, so none numbered {}", op.name, ports.size(),
                                 &ports == &op.inputs ? "inputs" : "outputs", operand.port));
  }
  tensor.name = ports[static_cast<std::size_t>(operand.port)].name;
  return tensor;
}

}  // namespace

Description description_of(const wire::Operator& op) {
  Description description{.type = op.name,
                          .inputs = ports_of(op.inputs),
                          .outputs = ports_of(op.outputs),
                          .families = op.families,
                          .has_infer_shape = op.has_infer_shape,
                          .has_infer_dtype = op.has_infer_dtype,
                          .has_infer_range = op.has_infer_range,
                          .has_tiling = op.has_tiling,
                          .has_definition = op.has_definition};
  for (const wire::Attr& attr : op.attrs)
    description.attrs.push_back({attr.name, attr.required, attr.value, !attr.required});
  return description;
}

wire::Request request_for(wire::Verb verb, const wire::Operator& op, const Call& call,
                          const RunOptions& options) {
  if (!(options.time_limit_seconds > 0)) throw UsageError("the time limit must be above 0");
  wire::Request request{.verb = verb,
                        .op = op.name,
                        .soc = call.soc,
                        .strict = options.strict,
                        .timing_only = options.timing_only,
                        .trace = options.trace,
                        .time_limit_seconds = options.time_limit_seconds};
  for (const Operand& input : call.inputs) {
    wire::Tensor& tensor = request.inputs.emplace_back(tensor_of(input, op, op.inputs));
    const bool is_read = verb == wire::Verb::kRun || !op.has_definition ||
                         op.inputs[static_cast<std::size_t>(input.port)].value_dependent;
    const std::optional<std::size_t> bytes = bytes_in(input.dtype, input.shape);
    tensor.has_data = is_read && bytes && (input.data != nullptr || *bytes == 0);
    if (tensor.has_data && *bytes > 0)
      tensor.data.assign(static_cast<const char*>(input.data), *bytes);
  }
  for (const Operand& output : call.outputs)
    request.outputs.push_back(tensor_of(output, op, op.outputs));
  for (const auto& [name, value] : call.attrs) request.attrs.push_back({name, value});
  return request;
}

std::vector<Operand> outputs_of(const wire::Reply& reply, const wire::Operator& op) {
  std::vector<Operand> outputs;
  for (const wire::Tensor& tensor : reply.outputs) {
    const auto named = std::ranges::find(op.outputs, tensor.name, &wire::Port::name);
    const auto port = named == op.outputs.end() ? std::ssize(outputs) : named - op.outputs.begin();
    outputs.push_back({.port = static_cast<int>(port),
                       .dtype = dtype_of(tensor.dtype),
                       .shape = tensor.shape,
                       .max_shape = tensor.max_shape});
  }
  return outputs;
}

std::vector<Tensor> tensors_of(const wire::Reply& reply) {
  std::vector<Tensor> tensors;
  for (const wire::Tensor& sent : reply.outputs) {
    if (bytes_in(dtype_of(sent.dtype), sent.shape) != sent.data.size()) return {};
    const Tensor& tensor = tensors.emplace_back(dtype_of(sent.dtype), sent.shape);
    if (!sent.data.empty()) std::memcpy(tensor.data(), sent.data.data(), sent.data.size());
  }
  return tensors;
}

std::optional<OpTimeline> timing_of(const wire::Reply& reply) {
  if (reply.timing.empty()) return std::nullopt;
  OpTimeline timing;
  wire::Reader(reply.timing).get_all(wire::timing_fields(timing));
  return timing;
}

}  // namespace shapewright::opkit
