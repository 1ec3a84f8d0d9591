#include "io/mindir/call.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/text.h"

namespace shapewright::mindir {

void expect(bool holds) {
  if (!holds) throw Untranslatable();
}

std::int64_t rank_of(const Item& tensor) {
  if (tensor.is_number()) return 0;
  expect(tensor.dims.has_value());
  return std::ssize(*tensor.dims);
}

Ints integers_of(const Item& item) {
  constexpr std::int64_t kLargest = std::int64_t{1} << 30;
  constexpr std::int64_t kLongest = 4096;
  expect(item.is_none() || item.is_tuple() || item.is_whole() || item.is_tensor());
  Ints numbers;
  for (const Item& leaf : leaves_of(item)) {
    if (leaf.is_whole()) {
      numbers.push_back(leaf.integer);
      continue;
    }
    expect(leaf.constant && leaf.constant->data && !is_float(leaf.dtype) &&
           std::ssize(numbers) + leaf.constant->count <= kLongest);
    for (std::int64_t i = 0; i < leaf.constant->count; ++i)
      numbers.push_back(leaf.constant->integer_at(i));
  }
  for (const std::int64_t number : numbers) expect(number >= -kLargest && number <= kLargest);
  return numbers;
}

std::int64_t integer_of(const Item& item) {
  const Ints numbers = integers_of(item);
  expect(numbers.size() == 1);
  return numbers[0];
}

const Item& Call::at(std::size_t position, std::string_view name) const {
  static const Item kAbsent;
  if (position < inputs.size()) return inputs[position];
  const auto found = std::ranges::find(attributes, name, &NamedItem::name);
  return name.empty() || found == attributes.end() ? kAbsent : found->item;
}

std::int64_t Call::integer(std::size_t position, std::string_view name,
                           std::int64_t fallback) const {
  const Item& item = at(position, name);
  return item.is_none() ? fallback : integer_of(item);
}

bool Call::flag(std::size_t position, std::string_view name, bool fallback) const {
  return integer(position, name, fallback ? 1 : 0) != 0;
}

float Call::real(std::size_t position, std::string_view name, float fallback) const {
  const Item& item = at(position, name);
  expect(item.is_none() || item.is_number());
  return item.is_none() ? fallback : static_cast<float>(item.real);
}

std::size_t Call::choice(std::size_t position, std::string_view name,
                         std::initializer_list<std::string_view> names) const {
  const Item& item = at(position, name);
  const std::int64_t index = item.kind == Item::Kind::kText
                                 ? std::ranges::find(names, to_lower(item.text)) - names.begin()
                                 : integer(position, name, 0);
  expect(index >= 0 && std::cmp_less(index, names.size()));
  return static_cast<std::size_t>(index);
}

void Call::expect_channels_first(std::size_t position) const {
  for (const std::string_view name : {"format", "data_format"}) {
    if (at(position, name).text != "NCDHW") choice(position, name, {"nchw"});
  }
}

}  // namespace shapewright::mindir
