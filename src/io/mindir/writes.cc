#include "io/mindir/writes.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "io/mindir/results.h"

namespace shapewright::mindir {
namespace {

constexpr auto kReadNoValues = std::to_array<std::string_view>(
    {"Depend", "Load", "MakeTuple", "TupleGetItem", "Shape", "TensorShape"});
constexpr auto kOtherViews = std::to_array<std::string_view>(
    {"Reshape", "Squeeze", "FlattenExt", "ExpandAs", "TExt", "Contiguous"});

}  // namespace

void Writes::note(const Call& call, const Item& result, bool is_in_branch) {
  if (std::ranges::count(kReadNoValues, call.op) > 0) return;
  for (const Item& input : call.inputs) note_read(input);
  const Item& target = call.at(0);
  const Items results = leaves_of(result);
  if (call.op.ends_with("View") || std::ranges::count(kOtherViews, call.op) > 0) {
    viewed_.insert(target.value);
    for (const Item& view : results) viewed_.insert(view.value);
  }
  if (call.named("side_effect_mem").is_none()) return;
  if (!has_translation(call.op)) {
    is_unsound_ = true;
  } else if (call.op.starts_with("Inplace")) {
    is_unsound_ = is_unsound_ || target.value == kNoValue || viewed_.contains(target.value);
    if (target.value != kNoValue) overwritten_.insert(target.value);
  } else {
    return;
  }
  has_write_in_branch_ = has_write_in_branch_ || is_in_branch;
  if (!is_in_branch && !results.empty()) written_.push_back(results[0]);
}

void Writes::note_read(const Item& item) {
  if (overwritten_.empty()) return;
  for (const Item& leaf : leaves_of(item))
    is_unsound_ = is_unsound_ || overwritten_.contains(leaf.value);
}

void Writes::note_branch(const Item& result) {
  if (!std::exchange(has_write_in_branch_, false)) return;
  for (const Item& leaf : leaves_of(result)) written_.push_back(leaf);
}

}  // namespace shapewright::mindir
