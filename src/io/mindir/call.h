#pragma once

#include <cstdint>
#include <exception>
#include <span>
#include <string_view>

#include "io/mindir/item.h"
#include "io/mindir/parser.h"

namespace shapewright::mindir {

/// This use of an operator has no translation, so its stored shape must do.
struct Untranslatable : std::exception {};

/// Throws Untranslatable unless it holds.
void expect(bool holds);

/// These throw Untranslatable unless the file fixes the answer. The integers are small enough to
/// multiply; a lone number counts as a list of one, and None as an empty one.
std::int64_t rank_of(const Item& tensor);
std::int64_t integer_of(const Item& item);
Ints integers_of(const Item& item);

/// One use of a MindSpore operator. What older releases keep in attributes, newer ones pass as
/// further inputs, so an argument is asked for by both position and name.
struct Call {
  /// The position of an argument that is only ever an attribute.
  static constexpr std::size_t kNamed = SIZE_MAX;

  std::string_view op;
  /// Without monads.
  Items inputs;
  std::span<const NamedItem> attributes;
  Item stored;

  /// None if it is absent.
  const Item& at(std::size_t position, std::string_view name = {}) const;
  const Item& named(std::string_view name) const { return at(kNamed, name); }
  std::int64_t integer(std::size_t position, std::string_view name, std::int64_t fallback) const;
  bool flag(std::size_t position, std::string_view name, bool fallback = false) const;
  float real(std::size_t position, std::string_view name, float fallback) const;
  /// Which of `names` an argument is, in any letter case or by its number; 0 if it is absent.
  std::size_t choice(std::size_t position, std::string_view name,
                     std::initializer_list<std::string_view> names) const;
  /// Throws Untranslatable for a channels-last format.
  void expect_channels_first(std::size_t position) const;

  /// The stored type of the first result.
  const Item& result() const { return stored.items().empty() ? stored : stored.items()[0]; }
};

}  // namespace shapewright::mindir
