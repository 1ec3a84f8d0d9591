#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

// What the name of a column says that it holds.

namespace shapewright {

class Table;

enum class SizeRole : std::uint8_t { kNone, kBatch, kHeight, kWidth, kPast };

/// Of a column's or a symbol's name, such as "img_w". kNone unless it says just one.
SizeRole role_of_name(std::string_view name);

enum class CountName : std::uint8_t {
  kNo,
  kMaybe,     // "frequency" may also be in hertz
  kCount,     // of something
  kRequests,  // of requests
};
CountName count_in_name(std::string_view name);

/// The column of latencies among `candidates`. Unless it `is_needed`, its name has to say
/// "latency", and there may be none. Throws UsageError if the names leave doubt.
std::optional<std::size_t> find_latency_column(const Table& table,
                                               std::span<const std::size_t> candidates,
                                               bool is_needed);

}  // namespace shapewright
