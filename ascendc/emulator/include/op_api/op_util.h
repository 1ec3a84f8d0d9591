#pragma once

#include <cstdint>
#include <sstream>
#include <string>

namespace ops {

template <typename... Parts>
std::string ConcatString(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

/// Whether `axis`, which may count from the end, is one of a shape of this rank.
template <typename Rank, typename Axis>
bool IsDimValid(Rank rank, Axis axis) {
  return static_cast<int64_t>(axis) >= -static_cast<int64_t>(rank) &&
         static_cast<int64_t>(axis) < static_cast<int64_t>(rank);
}

template <typename Rank, typename Axis>
std::string GenInvalidDimMsg(const std::string& name, Rank rank, Axis axis) {
  return name + " is " + std::to_string(axis) + ", but the rank is " + std::to_string(rank);
}

}  // namespace ops
