#include "graph/def_use.h"

#include <map>
#include <utility>

#include "graph/attributes.h"

namespace shapewright {
namespace {

bool bind_pattern(const DefUse& index, ValueId value, const Pattern& pattern,
                  std::map<ValueId*, ValueId>& bound) {
  if (value == kNoValue) return false;
  if (pattern.capture != nullptr)
    return bound.try_emplace(pattern.capture, value).first->second == value;
  if (pattern.ops.empty()) return true;
  const Node* node = index.producer(value);
  if (node == nullptr || !node->domain.empty() || !is_one_of(node->op, pattern.ops) ||
      node->outputs[0] != value || node->inputs.size() < pattern.inputs.size()) {
    return false;
  }
  for (std::size_t i = 0; i < pattern.inputs.size(); ++i) {
    if (!bind_pattern(index, node->inputs[i], pattern.inputs[i], bound)) return false;
  }
  return true;
}

}  // namespace

Pattern::Pattern(std::string_view names, std::vector<Pattern> operands)
    : ops(names), inputs(std::move(operands)) {}

DefUse::DefUse(const Module& module) : entries_(module.value_names.size()) { add(module.graph); }

void DefUse::add(const Graph& graph) {
  const auto use = [&](ValueId id) {
    if (id != kNoValue) ++entries_[static_cast<std::size_t>(id)].uses;
  };
  for (const Declaration& output : graph.outputs) use(output.value);
  for (const Node& node : graph.nodes) {
    for (const ValueId id : node.inputs) use(id);
    for (const ValueId id : node.outputs) {
      if (id != kNoValue) entries_[static_cast<std::size_t>(id)].producer = &node;
    }
    for (const Attribute& attribute : node.attributes) {
      if (attribute.graph) add(*attribute.graph);
    }
  }
}

DefUse::Entry DefUse::entry(ValueId value) const {
  const auto at = static_cast<std::size_t>(value);
  return at < entries_.size() ? entries_[at] : Entry();
}

const Node* DefUse::producer(ValueId value) const { return entry(value).producer; }

int DefUse::uses(ValueId value) const { return entry(value).uses; }

bool DefUse::matches(ValueId value, const Pattern& pattern) const {
  std::map<ValueId*, ValueId> bound;
  if (!bind_pattern(*this, value, pattern, bound)) return false;
  for (const auto& [variable, found] : bound) *variable = found;
  return true;
}

}  // namespace shapewright
