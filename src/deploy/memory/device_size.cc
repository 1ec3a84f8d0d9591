#include "deploy/memory/device_size.h"

#include <utility>

#include "analysis/analysis.h"

namespace shapewright::memory {
namespace {

constexpr std::int64_t kGranule = 32;
constexpr std::int64_t kFloat32CubeBlock = 8;

}  // namespace

std::optional<Expr> DeviceSizes::of(const Value& value, const Form& form) {
  if (value.maybe) {
    return value.maybe->present == false ? std::optional(Expr(0)) : of(value.maybe->content, form);
  }
  if (value.sequence) return of_sequence(*value.sequence, form);
  if (value.shape) return of_tensor(*value.shape, form);
  if (!value.cases) return std::nullopt;
  const std::optional<Expr> a = of(value.cases->if_true, form);
  const std::optional<Expr> b = of(value.cases->if_false, form);
  return a && b ? upper_bound(select(value.cases->condition, *a, *b)) : std::nullopt;
}

std::optional<Expr> DeviceSizes::of_tensor(Shape dims, const Form& form) {
  const int bits = bit_width(form.dtype);
  if (bits == 0) return std::nullopt;
  for (Expr& dim : dims) {
    const std::optional<Expr> bound = bound_of(dim);
    if (!bound) return std::nullopt;
    dim = *bound;
  }
  // ATC runs a 1-D convolution or pooling as a 2-D one.
  if (dims.size() == 3 && form.format != Format::kFractalNz) dims.insert(dims.begin() + 2, 1);
  const bool is_narrow = form.is_cube && form.dtype == DType::kFloat32;
  const Expr elements = element_count(
      storage_shape(form.format, dims, is_narrow ? kFloat32CubeBlock : block_length(form.dtype))
          .value_or(dims));
  return (ceil_div(elements, kGranule * 8 / bits) + 1) * kGranule;
}

std::optional<Expr> DeviceSizes::of_sequence(const Sequence& sequence, const Form& form) {
  if (sequence.items) {
    Expr total = 0;
    for (const Value& item : *sequence.items) {
      const std::optional<Expr> size = of(item, form);
      if (!size) return std::nullopt;
      total = total + *size;
    }
    return total;
  }
  const std::optional<Expr> length = bound_of(sequence.length);
  if (!sequence.item_dims || !length) return std::nullopt;
  Shape dims;
  for (std::optional<Expr> dim : *sequence.item_dims) {
    if (sequence.split_total && dims.size() == sequence.split_axis) dim = sequence.split_total;
    if (!dim) return std::nullopt;
    dims.push_back(*dim);
  }
  const std::optional<Expr> size = of_tensor(std::move(dims), form);
  if (!size) return std::nullopt;
  // Pieces of one tensor take its bytes, and each may be rounded up.
  return sequence.split_total ? *size + *length * (2 * kGranule) : *size * *length;
}

std::optional<Expr> DeviceSizes::bound_of(Expr dim) {
  const auto [entry, is_new] = bounds_.try_emplace(dim);
  if (is_new) entry->second = upper_bound(dim);
  return entry->second;
}

}  // namespace shapewright::memory
