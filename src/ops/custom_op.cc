#include "ops/custom_op.h"

#include <algorithm>

#include "graph/source_op.h"

namespace shapewright {
namespace {

enum class Claim : std::uint8_t { kNone, kSameName, kOriginName, kOrigin };

Claim claim_on(const CustomOp& op, const Node& node, std::int64_t version) {
  if (node.domain.empty() && std::ranges::count(op.taken_names, node.op) > 0) return Claim::kNone;
  if (op.has_origin(node, version)) return Claim::kOrigin;
  if (std::ranges::count(op.origins, node.op, &CustomOp::Origin::name) > 0)
    return Claim::kOriginName;
  return op.type == node.op ? Claim::kSameName : Claim::kNone;
}

}  // namespace

bool CustomOp::has_origin(const Node& node, std::int64_t version) const {
  return std::ranges::any_of(origins, [&](const Origin& origin) {
    return origin.version.value_or(version) == version && origin.name == node.op &&
           origin.domain == node.domain;
  });
}

const CustomOp* find_custom_op(const CustomOps& ops, const Node& node, std::int64_t version) {
  if (ops.empty() || is_translated(node)) return nullptr;
  const CustomOp* best = nullptr;
  Claim strongest = Claim::kSameName;
  for (const std::shared_ptr<const CustomOp>& op : ops) {
    const Claim claim = claim_on(*op, node, version);
    if (claim < strongest) continue;
    strongest = claim;
    best = op.get();
  }
  return best;
}

std::optional<std::vector<std::size_t>> assign_ports(std::span<const CustomOp::Port> ports,
                                                     std::size_t count) {
  const auto variadic = std::ranges::find(ports, Arity::kVariadic, &CustomOp::Port::arity);
  const auto is_required = [](const CustomOp::Port& p) { return p.arity == Arity::kRequired; };
  if (variadic != ports.end() && !std::all_of(variadic + 1, ports.end(), is_required))
    return std::nullopt;
  std::vector<std::size_t> assigned;
  for (std::size_t port = 0; port < ports.size(); ++port) {
    const std::size_t others = ports.size() - 1;
    const std::size_t share =
        ports[port].arity == Arity::kVariadic ? std::max(count, others) - others : 1;
    assigned.insert(assigned.end(), share, port);
  }
  assigned.resize(count, ports.size());
  return assigned;
}

}  // namespace shapewright
