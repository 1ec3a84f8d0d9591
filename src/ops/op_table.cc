#include "ops/op_table.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "ops/custom_op.h"

namespace shapewright {
namespace {

constexpr std::size_t kMaxTypeVariables = 16;

Port parse_port(std::string_view text) {
  const std::size_t colon = text.find(':');
  Port port{.name = std::string(text.substr(0, colon))};
  if (colon != std::string_view::npos) port.type = text.substr(colon + 1);
  if (port.name.ends_with('?')) port.arity = Arity::kOptional;
  if (port.name.ends_with('*')) port.arity = Arity::kVariadic;
  if (port.arity != Arity::kRequired) port.name.pop_back();
  return port;
}

const OpEntry::Slot* slot_at(std::span<const OpEntry::Slot> slots, std::size_t index) {
  if (index < slots.size()) return &slots[index];
  return !slots.empty() && slots.back().arity == Arity::kVariadic ? &slots.back() : nullptr;
}

}  // namespace

void OpEntry::apply(OpContext& op) const {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    op.check(inputs[i].arity != Arity::kRequired || op.has(i), "input {} is missing",
             inputs[i].name);
  }
  std::array<DType, kMaxTypeVariables> bound{};
  for (std::size_t i = 0; i < op.input_count(); ++i) {
    if (!op.has(i)) continue;
    const Slot* slot = slot_at(inputs, i);
    op.check(slot != nullptr, "it has {} inputs, but takes at most {} at opset {}",
             op.input_count(), inputs.size(), op.opset());
    const DType dtype = op.dtype(i);
    if (slot == nullptr || dtype == DType::kUnknown) continue;
    DType expected = slot->fixed;
    if (slot->variable >= 0) {
      const auto variable = static_cast<std::size_t>(slot->variable);
      if (!allowed[variable].empty()) {
        op.check(std::ranges::count(allowed[variable], dtype) > 0, "input {} does not take {}",
                 slot->name, dtype);
      }
      expected = std::exchange(bound.at(variable), dtype);
    }
    if (expected != DType::kUnknown && expected != dtype) {
      op.check(false, "\"{}\" is {}, but must be {}", op.input_name(i), dtype, expected);
    }
  }
  for (std::size_t o = 0; o < op.output_count(); ++o) {
    const Slot* slot = slot_at(outputs, o);
    op.check(slot != nullptr || !op.wants(o), "it has {} outputs, but gives at most {}",
             op.output_count(), outputs.size());
    if (slot == nullptr) continue;
    op.set_dtype(
        o, slot->variable < 0 ? slot->fixed : bound.at(static_cast<std::size_t>(slot->variable)));
  }
  infer(op);
}

void OpTable::add(std::string_view domain, std::span<const OpRow> rows) {
  for (const OpRow& row : rows) {
    OpDef op{.name = std::string(row.name), .domain = std::string(domain), .since = row.since};
    std::vector<Port>* ports = &op.inputs;
    for (const std::string_view word : split(row.signature, ' ')) {
      if (word == "->") {
        ports = &op.outputs;
      } else if (!word.empty()) {
        ports->push_back(parse_port(word));
      }
    }
    add(op, row.infer, row.nature, row.roles);
  }
}

void OpTable::add(const OpDef& op, std::function<void(OpContext&)> rule,
                  std::optional<Nature> nature, AxisRoles roles) {
  OpEntry entry{.domain = op.domain == "ai.onnx" ? "" : op.domain,
                .name = op.name,
                .since = op.since,
                .infer = std::move(rule),
                .roles = roles,
                .nature = nature};
  std::vector<std::string_view> variables;
  const auto slots_of = [&](const std::vector<Port>& ports) {
    std::vector<OpEntry::Slot> slots;
    for (const Port& port : ports) {
      OpEntry::Slot& slot = slots.emplace_back(OpEntry::Slot{port.name, port.arity});
      slot.fixed = parse_dtype(port.type).value_or(DType::kUnknown);
      if (port.type.empty() || slot.fixed != DType::kUnknown) continue;
      slot.variable = static_cast<int>(std::ranges::find(variables, port.type) - variables.begin());
      if (slot.variable == std::ssize(variables)) variables.emplace_back(port.type);
    }
    return slots;
  };
  entry.inputs = slots_of(op.inputs);
  entry.outputs = slots_of(op.outputs);
  if (variables.size() > kMaxTypeVariables) {
    throw UsageError(fmt::format("{} has more than {} type variables", op.name, kMaxTypeVariables));
  }
  for (const std::string_view variable : variables) {
    const auto type = std::ranges::find(op.types, variable, &TypeDef::name);
    entry.allowed.push_back(type == op.types.end() ? std::vector<DType>() : type->allowed);
  }
  std::vector<OpEntry>& versions = by_name_[op.name];
  std::erase_if(versions, [&](const OpEntry& other) {
    return other.domain == entry.domain && other.since == entry.since;
  });
  versions.push_back(std::move(entry));
}

std::span<const OpEntry> OpTable::named(std::string_view name) const {
  const auto versions = by_name_.find(name);
  if (versions == by_name_.end()) return {};
  return versions->second;
}

const OpEntry* OpTable::find(std::string_view domain, std::string_view name,
                             std::int64_t version) const {
  const OpEntry* best = nullptr;
  for (const OpEntry& entry : named(name)) {
    if (entry.domain != domain || entry.since > version) continue;
    if (best == nullptr || entry.since > best->since) best = &entry;
  }
  return best;
}

const OpEntry* OpTable::find(const Node& node, std::int64_t version) const {
  const CustomOp* custom = find_custom_op(custom_ops_, node, version);
  return custom != nullptr ? &custom_entries_.at(custom) : find(node.domain, node.op, version);
}

void OpTable::add_custom(Registry& registry, std::shared_ptr<const CustomOp> op,
                         std::function<void(OpContext&)> rule) {
  auto table = std::make_shared<OpTable>(*registry.table_);
  const OpEntry::Slot any{.arity = Arity::kVariadic};
  table->custom_entries_[op.get()] = {
      .name = op->type, .inputs = {any}, .outputs = {any}, .infer = std::move(rule)};
  table->custom_ops_.push_back(std::move(op));
  registry.table_ = std::move(table);
}

}  // namespace shapewright
