#include "opkit/shapes/oracle.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "ascend/precision.h"
#include "opkit/sweep/ruling.h"

namespace shapewright::opkit {
namespace {

// ATC may cast floats to suit the kernel. Other dtypes that it lacks are the placement's to report,
// and should not cost the shapes. Returns the node's dtype for each that the call then has.
std::map<DType, DType> cast_to_a_combination(const Description& description, const NodeCall& node,
                                             Call& call) {
  const auto listed = [&](const Operand& input, std::size_t combination) {
    const std::vector<DType>& dtypes =
        description.inputs[static_cast<std::size_t>(input.port)].dtypes;
    return combination < dtypes.size() ? dtypes[combination] : input.dtype;
  };
  std::size_t combinations = 0;
  for (const Port& port : description.inputs)
    combinations = std::max(combinations, port.dtypes.size());
  std::optional<std::pair<std::size_t, std::size_t>> best;
  for (std::size_t k = 0; k < combinations; ++k) {
    std::size_t cost = 0;
    bool is_possible = true;
    for (std::size_t i = 0; i < call.inputs.size(); ++i) {
      const DType given = call.inputs[i].dtype;
      const DType taken = listed(call.inputs[i], k);
      if (taken == given) continue;
      const NodeCall::Input& input = node.inputs[i];
      cost +=
          ascend::is_adjustable(taken) && ascend::is_adjustable(given) ? 1 : call.inputs.size() + 1;
      is_possible = is_possible && taken != DType::kUnknown && !input.bytes &&
                    !(input.integers && !is_integer(taken));
    }
    if (is_possible && (!best || cost < best->first)) best = {cost, k};
  }
  std::map<DType, DType> uncast;
  if (!best) return uncast;
  for (Operand& input : call.inputs) {
    const DType taken = listed(input, best->second);
    uncast.emplace(taken, std::exchange(input.dtype, taken));
  }
  return uncast;
}

std::string bytes_of(const NodeCall::Input& input, DType dtype) {
  std::string bytes = input.bytes.value_or("");
  for (const Expr integer : input.integers.value_or(Elements())) {
    const auto bits = static_cast<std::uint64_t>(integer.constant().value_or(0));
    for (int bit = 0; bit < bit_width(dtype); bit += 8) bytes += static_cast<char>(bits >> bit);
  }
  return bytes;
}

Reply reply_to(BuiltOperator& built, const Description& description, const NodeCall& node) {
  Reply reply{.call = node.call};
  const std::map<DType, DType> uncast = cast_to_a_combination(description, node, reply.call);
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    for (const Expr dim : node.inputs[i].shape)
      reply.call.inputs[i].shape.push_back(dim.constant().value_or(-1));
  }
  Call call = reply.call;
  std::vector<std::string> data(node.inputs.size());
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    data[i] = bytes_of(node.inputs[i], call.inputs[i].dtype);
    if (node.inputs[i].integers || node.inputs[i].bytes) call.inputs[i].data = data[i].data();
  }
  try {
    reply.inferred =
        node.unranked ? built.infer(call) : test::infer_with_bounds(built, description, call);
  } catch (const UsageError& error) {
    reply.inferred.diagnostics = {{.code = "invalid-node", .message = error.what()}};
  }
  for (Operand& output : reply.inferred.outputs) {
    if (uncast.contains(output.dtype)) output.dtype = uncast.at(output.dtype);
  }
  for (const Diagnostic& found : reply.inferred.diagnostics) {
    if (found.severity != Severity::kError) continue;
    if (reply.log.empty()) {
      reply.log =
          found.node.empty() ? found.message : fmt::format("{} ({})", found.message, found.node);
    }
    // A negative dim counts as a refusal.
    if (!reply.inferred.refused && found.code != "bad-inference") reply.fault = found;
  }
  return reply;
}

}  // namespace

Oracle::Oracle(std::shared_ptr<BuiltOperator> built, const Description& description)
    : built_(std::move(built)), description_(&description) {}

const Reply& Oracle::ask(const NodeCall& node) {
  std::string key = key_of(node);
  const std::lock_guard lock(mutex_);
  if (const auto known = replies_.find(key); known != replies_.end()) return known->second;
  return replies_.emplace(std::move(key), reply_to(*built_, *description_, node)).first->second;
}

}  // namespace shapewright::opkit
