#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// What the name of a column says that it holds.

namespace shapewright {

class Table;

enum class SizeRole : std::uint8_t { kNone, kBatch, kHeight, kWidth, kPast };

/// Of a column's or a symbol's name, such as "img_w". kNone unless it says just one.
SizeRole role_of_name(std::string_view name);

/// kWidth for "WxH" or "size (w, h)", and kHeight for "HxW". kNone unless it names both.
SizeRole first_side_in(std::string_view text);

/// Whether a column may differ between two timings of the same work, as "run" and "latency_std" do.
bool varies_between_runs(const std::string& name);

enum class CountName : std::uint8_t {
  kNo,  // "id", "output_tokens"
  kUnknown,
  kVague,     // "n", "total"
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
