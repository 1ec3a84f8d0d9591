#include "deploy/memory/timeline.h"

#include <algorithm>
#include <iterator>
#include <unordered_set>
#include <utility>

namespace shapewright::memory {

void TimelineBuilder::step(std::string_view node, std::string_view op) {
  steps_.push_back({std::string(node), std::string(op)});
}

std::size_t TimelineBuilder::add(std::string id, std::optional<Expr> size,
                                 BufferContents contents) {
  const std::int64_t now = std::max<std::int64_t>(std::ssize(steps_) - 1, 0);
  entries_.push_back({.slot = {std::move(id), now, now + 1, size.value_or(0), std::move(contents)},
                      .is_sized = size.has_value(),
                      .depth = captured_.size(),
                      .owner = entries_.size()});
  return entries_.size() - 1;
}

void TimelineBuilder::read(std::size_t index) {
  Entry& entry = entries_[index];
  entry.slot.upper = std::ssize(steps_);
  if (entry.depth < captured_.size()) captured_[entry.depth].push_back(index);
}

bool TimelineBuilder::pin(std::size_t index) {
  return !std::exchange(entries_[index].is_pinned, true);
}

void TimelineBuilder::allow_in_place(std::size_t result, std::size_t operand) {
  entries_[result].may_overwrite.push_back(operand);
}

void TimelineBuilder::enter() { captured_.emplace_back(); }

void TimelineBuilder::leave() {
  for (const std::size_t index : captured_.back()) entries_[index].slot.upper = std::ssize(steps_);
  captured_.pop_back();
}

void TimelineBuilder::merge_in_place(std::size_t index) {
  Entry& result = entries_[index];
  for (const std::size_t operand : result.may_overwrite) {
    Entry& owner = entries_[entries_[operand].owner];
    if (owner.is_pinned || !owner.is_sized || !result.is_sized ||
        owner.slot.upper != result.slot.lower + 1 || owner.slot.size != result.slot.size) {
      continue;
    }
    result.owner = owner.owner;
    owner.slot.upper = result.slot.upper;
    owner.is_pinned = result.is_pinned;
    // A model output gives its name to the buffer.
    if (result.is_pinned) owner.slot.id = result.slot.id;
    std::ranges::move(result.slot.contents.tensors,
                      std::back_inserter(owner.slot.contents.tensors));
    return;
  }
}

Timeline TimelineBuilder::finish() && {
  if (steps_.empty()) steps_.emplace_back();
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    if (entries_[index].is_pinned) entries_[index].slot.upper = std::ssize(steps_);
    merge_in_place(index);
  }
  Timeline timeline{.steps = std::move(steps_)};
  std::unordered_set<std::string> ids;
  std::unordered_set<std::string> unsized;
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    Slot& slot = entries_[index].slot;
    if (entries_[index].owner != index) continue;
    if (!entries_[index].is_sized) {
      if (unsized.insert(slot.contents.tensors[0]).second)
        timeline.unsized.push_back(slot.contents.tensors[0]);
      continue;
    }
    // Subgraphs may use one name for different tensors.
    while (!ids.insert(slot.id).second) slot.id += "#" + std::to_string(timeline.slots.size());
    timeline.slots.push_back(std::move(slot));
  }
  return timeline;
}

}  // namespace shapewright::memory
