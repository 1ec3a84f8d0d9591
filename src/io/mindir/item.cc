#include "io/mindir/item.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "graph/invalid_model.h"

namespace shapewright::mindir {

Item Item::group(std::vector<Item> items, Kind group_kind) {
  constexpr std::int64_t kDeepest = 32;
  constexpr std::int64_t kMostDescendants = 100'000;
  Item result{.kind = group_kind};
  for (const Item& item : items) {
    result.depth = std::max(result.depth, item.depth + 1);
    result.descendants += item.descendants + 1;
  }
  if (result.depth > kDeepest || result.descendants > kMostDescendants) {
    throw InvalidModel("a tuple nests too deeply or is too large");
  }
  result.children = std::make_shared<const Items>(std::move(items));
  return result;
}

Items leaves_of(const Item& item) {
  if (item.is_number() || item.is_tensor()) return {item};
  Items leaves;
  if (!item.is_tuple()) return leaves;
  for (const Item& child : item.items()) {
    std::ranges::move(leaves_of(child), std::back_inserter(leaves));
  }
  return leaves;
}

}  // namespace shapewright::mindir
