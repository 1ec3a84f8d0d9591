#include "tensor/format.h"

#include <algorithm>
#include <numeric>
#include <string>

#include "base/text.h"

namespace shapewright {

std::string_view to_string(Format format) {
  switch (format) {
    case Format::kNchw:
      return "NCHW";
    case Format::kNhwc:
      return "NHWC";
    case Format::kNc1hwc0:
      return "NC1HWC0";
    case Format::kFractalZ:
      return "FRACTAL_Z";
    case Format::kFractalNz:
      return "FRACTAL_NZ";
    case Format::kNcdhw:
      return "NCDHW";
    case Format::kNdc1hwc0:
      return "NDC1HWC0";
    case Format::kFractalZ3d:
      return "FRACTAL_Z_3D";
    case Format::kNd:
      break;
  }
  return "ND";
}

Format parse_format(std::string_view name) {
  std::string word = to_lower(trim(name));
  for (const std::string_view prefix : {"acl_", "format_"}) {
    if (word.starts_with(prefix)) word.erase(0, prefix.size());
  }
  if (word == "nz") return Format::kFractalNz;
  if (word == "5hd") return Format::kNc1hwc0;
  std::vector<std::string> names;
  using enum Format;
  for (const Format format :
       {kNd, kNchw, kNhwc, kNcdhw, kNc1hwc0, kNdc1hwc0, kFractalNz, kFractalZ, kFractalZ3d}) {
    if (word == to_lower(names.emplace_back(to_string(format))) ||
        word == std::to_string(static_cast<int>(format)))
      return format;
  }
  throw UsageError("unknown format " + quote(name) + "; the formats are " +
                   list_some(names, names.size()));
}

std::int64_t block_length(DType dtype) {
  return is_integer(dtype) && bit_width(dtype) <= 8 ? 256 / bit_width(dtype) : 16;
}

std::optional<std::vector<std::int64_t>> grouped_filter_shape(
    const std::array<std::int64_t, 4>& filter, std::int64_t groups, std::int64_t c0) {
  const auto [n, in, height, width] = filter;
  if (std::min({n, in, height, width, groups}) < 1 || n % groups != 0) return std::nullopt;
  const std::int64_t out = n / groups;
  // As many groups as it takes to fill whole fractals in both directions.
  const std::int64_t merged =
      std::min(std::lcm(c0 / std::gcd(in, c0), kFractalRows / std::gcd(out, kFractalRows)), groups);
  const std::int64_t per_pixel =
      checked_mul(div_up(groups, merged), div_up(checked_mul(merged, in), c0));
  return std::vector<std::int64_t>{checked_mul(per_pixel, checked_mul(height, width)),
                                   div_up(merged * out, kFractalRows), kFractalRows, c0};
}

}  // namespace shapewright
