#include "graph/attributes.h"

#include <algorithm>

namespace shapewright {
namespace {

template <class T>
const T& attribute_or(const Node& node, std::string_view name, T Attribute::* field,
                      const T* fallback) {
  const Attribute* attribute = node.attribute(name);
  return attribute != nullptr && attribute->reference.empty() ? attribute->*field : *fallback;
}

}  // namespace

std::int64_t int_attribute(const Node& node, std::string_view name, std::int64_t fallback) {
  return attribute_or(node, name, &Attribute::integer, &fallback);
}

float real_attribute(const Node& node, std::string_view name, float fallback) {
  return attribute_or(node, name, &Attribute::real, &fallback);
}

std::string_view string_attribute(const Node& node, std::string_view name,
                                  std::string_view fallback) {
  return attribute_or(node, name, &Attribute::string, &fallback);
}

const std::vector<std::int64_t>& ints_attribute(const Node& node, std::string_view name) {
  static const std::vector<std::int64_t> none;
  return attribute_or(node, name, &Attribute::ints, &none);
}

bool is_one_of(std::string_view word, std::string_view words) {
  for (std::size_t start = 0; start < words.size();) {
    const std::size_t end = std::min(words.find(' ', start), words.size());
    if (words.substr(start, end - start) == word) return true;
    start = end + 1;
  }
  return false;
}

}  // namespace shapewright
