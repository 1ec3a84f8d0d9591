#include "tensor/view.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/checked.h"
#include "tensor/dtype.h"

namespace shapewright {
namespace {

// In bytes from `data`: the lowest element, and the end of the highest. The view is not empty.
std::pair<std::int64_t, std::int64_t> reach_of(const TensorView& view) {
  const std::int64_t size = element_size(view.dtype);
  if (view.strides.empty()) return {0, checked_mul(element_count(view.shape), size)};
  std::pair<std::int64_t, std::int64_t> reach{0, size};
  for (std::size_t k = 0; k < view.shape.size(); ++k) {
    const std::int64_t step = checked_mul(checked_mul(view.shape[k] - 1, view.strides[k]), size);
    std::int64_t& end = step < 0 ? reach.first : reach.second;
    end = checked_add(end, step);
  }
  return reach;
}

}  // namespace

std::int64_t element_size(DType dtype) {
  const int bits = bit_width(dtype);
  if (bits == 0 || bits % 8 != 0)
    throw UsageError(fmt::format("{} elements are not whole bytes", to_string(dtype)));
  return bits / 8;
}

std::int64_t element_count(const Sizes& shape) {
  const std::int64_t least = shape.empty() ? 1 : std::ranges::min(shape);
  if (least < 0) throw UsageError(fmt::format("the shape {} has a negative dim", bracketed(shape)));
  std::int64_t count = least == 0 ? 0 : 1;
  for (const std::int64_t dim : shape) count = checked_mul(count, dim);
  return count;
}

std::size_t byte_size(DType dtype, const Sizes& shape) {
  return static_cast<std::size_t>(checked_mul(element_count(shape), element_size(dtype)));
}

bool is_plain(Format format) {
  return format == Format::kNd || format == Format::kNchw || format == Format::kNcdhw;
}

Sizes dense_strides(const Sizes& shape) {
  Sizes strides(shape.size(), element_count(shape) == 0 ? 0 : 1);
  for (std::size_t k = shape.size(); k-- > 1;) strides[k - 1] = strides[k] * shape[k];
  return strides;
}

Sizes strides_of(const TensorView& view) {
  return view.strides.empty() ? dense_strides(view.shape) : view.strides;
}

bool is_dense(const TensorView& view) {
  if (element_count(view.shape) == 0) return true;
  std::int64_t dense = 1;
  for (std::size_t k = view.strides.size(); k-- > 0; dense *= view.shape[k]) {
    if (view.shape[k] != 1 && view.strides[k] != dense) return false;
  }
  return true;
}

bool may_overlap(const TensorView& a, const TensorView& b) {
  if (element_count(a.shape) == 0 || element_count(b.shape) == 0) return false;
  const auto gap = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(b.data) -
                                             reinterpret_cast<std::uintptr_t>(a.data));
  const auto [a_begin, a_end] = reach_of(a);
  const auto [b_begin, b_end] = reach_of(b);
  return checked_add(gap, b_begin) < a_end && a_begin < checked_add(gap, b_end);
}

void check_view(const TensorView& view, std::string_view name) {
  if (!view.strides.empty() && view.strides.size() != view.shape.size()) {
    throw UsageError(fmt::format("{} has the shape {} but the strides {}", name,
                                 bracketed(view.shape), bracketed(view.strides)));
  }
  const auto alignment =
      static_cast<std::uintptr_t>(element_size(view.dtype)) /
      (view.dtype == DType::kComplex64 || view.dtype == DType::kComplex128 ? 2 : 1);
  if (element_count(view.shape) == 0) return;
  if (view.data == nullptr) throw UsageError(fmt::format("{} has no data", name));
  if ((reinterpret_cast<std::uintptr_t>(view.data) & (alignment - 1)) != 0)
    throw UsageError(
        fmt::format("{} is not aligned to its {} elements", name, to_string(view.dtype)));
  reach_of(view);
}

void check_out(const MutableTensorView& out, DType dtype, const Sizes& shape) {
  if (out.dtype != dtype || out.shape != shape) {
    throw UsageError(fmt::format("out is {}{}, but the result is {}{}", to_string(out.dtype),
                                 bracketed(out.shape), to_string(dtype), bracketed(shape)));
  }
  check_view(out, "out");
  if (out.strides.empty() || element_count(shape) == 0) return;
  // No axis may step inside what those with shorter steps cover.
  for (std::size_t k = 0; k < shape.size(); ++k) {
    std::int64_t covered = 0;
    for (std::size_t other = 0; other < shape.size(); ++other) {
      if (other != k && std::abs(out.strides[other]) <= std::abs(out.strides[k]))
        covered += (shape[other] - 1) * std::abs(out.strides[other]);
    }
    if (shape[k] > 1 && std::abs(out.strides[k]) <= covered)
      throw UsageError("the strides of out, " + bracketed(out.strides) + ", overlap its elements");
  }
}

std::optional<std::int64_t> as_integer(const Scalar& number, DType dtype) {
  const double* real = std::get_if<double>(&number);
  if (real != nullptr && !(*real == std::floor(*real) && *real >= -0x1p63 && *real < 0x1p63))
    return std::nullopt;
  const auto whole = real != nullptr ? static_cast<std::int64_t>(*real) : std::get<0>(number);
  const bool is_signed = dtype != DType::kBool && !is_unsigned(dtype);
  const int bits = dtype == DType::kBool ? 1 : bit_width(dtype) - (is_signed ? 1 : 0);
  const std::int64_t beyond = whole >> std::min(bits, 63);
  return beyond == 0 || (is_signed && beyond == -1) ? std::optional(whole) : std::nullopt;
}

double as_double(const Scalar& number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

std::string bracketed(const Sizes& sizes) { return fmt::format("[{}]", fmt::join(sizes, ", ")); }

std::string short_bytes(double bytes) {
  constexpr std::array kUnits{"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < kUnits.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}", bytes, kUnits[unit]);
}

}  // namespace shapewright
