#include <algorithm>
#include <array>
#include <cstring>

#include <fmt/core.h>

#include "kernels/convert.h"
#include "kernels/copy/strided_copy.h"
#include "shapewright/copy.h"
#include "tensor/view.h"

namespace shapewright {
namespace {

// Room for the widest dtype, complex128.
using Element = std::array<std::int64_t, 2>;

Element element_of(const Scalar& number, DType dtype) {
  using enum DType;
  Element element{};
  const double real = as_double(number);
  if (is_integer(dtype) || dtype == kBool) {
    const std::optional<std::int64_t> whole = as_integer(number, dtype);
    if (!whole) throw UsageError(fmt::format("{} cannot hold the fill {}", to_string(dtype), real));
    element[0] = *whole;  // Its low bytes come first.
  } else if (dtype == kFloat16 || dtype == kBfloat16) {
    std::uint16_t bits = 0;
    narrow(&real, 1, dtype, &bits);
    element[0] = bits;
  } else if (dtype == kFloat32 || dtype == kComplex64) {
    const auto single = static_cast<float>(real);
    std::memcpy(element.data(), &single, sizeof single);
  } else if (dtype == kFloat64 || dtype == kComplex128) {
    std::memcpy(element.data(), &real, sizeof real);
  } else if (real != 0 || dtype == kFloat8E8M0Fnu) {
    throw UsageError(fmt::format("{} cannot be filled with {}", to_string(dtype), real));
  }
  return element;
}

void check_fits(const Sizes& small, const Sizes& large, bool is_padding) {
  element_count(small);
  if (std::ranges::equal(small, large, std::less_equal())) return;
  throw UsageError(fmt::format("{} cannot be {} to {}", bracketed(is_padding ? small : large),
                               is_padding ? "padded" : "cropped",
                               bracketed(is_padding ? large : small)));
}

void check_both(const TensorView& x, const MutableTensorView& out) {
  check_view(x, "x");
  check_out(out, x.dtype, out.shape);
  if (may_overlap(x, out)) throw UsageError("out must not overlap x");
}

void copy_box(const Sizes& box, std::int64_t size, void* to, const Sizes& to_strides,
              const void* from, const Sizes& from_strides, const OnProgress& on_progress) {
  kernels::StridedCopy copy(size);
  for (std::size_t k = 0; k < box.size(); ++k)
    copy.add_axis(box[k], to_strides[k] * size, from_strides[k] * size);
  copy.plan();
  copy.run(to, from, on_progress);
}

}  // namespace

void pad_into(const TensorView& x, const MutableTensorView& out, const Scalar& fill,
              const OnProgress& on_progress) {
  check_fits(x.shape, out.shape, true);
  check_both(x, out);
  const Element element = element_of(fill, x.dtype);
  const std::int64_t size = element_size(x.dtype);
  const Sizes strides = strides_of(out);
  copy_box(x.shape, size, out.data, strides, x.data, strides_of(x), on_progress);
  // The tail of each axis, where no axis before it is in its own.
  Sizes box = out.shape;
  for (std::size_t k = 0; k < box.size(); ++k) {
    box[k] -= x.shape[k];
    if (element_count(box) > 0) {
      copy_box(box, size, static_cast<std::byte*>(out.data) + x.shape[k] * strides[k] * size,
               strides, element.data(), Sizes(box.size()), on_progress);
    }
    box[k] = x.shape[k];
  }
}

Tensor pad(const TensorView& x, const Sizes& shape, const Scalar& fill,
           const OnProgress& on_progress) {
  check_fits(x.shape, shape, true);
  Tensor result(x.dtype, shape);
  pad_into(x, result, fill, on_progress);
  return result;
}

void crop_into(const TensorView& x, const MutableTensorView& out, const OnProgress& on_progress) {
  check_fits(out.shape, x.shape, false);
  check_both(x, out);
  copy_box(out.shape, element_size(x.dtype), out.data, strides_of(out), x.data, strides_of(x),
           on_progress);
}

Tensor crop(const TensorView& x, const Sizes& shape, const OnProgress& on_progress) {
  check_fits(shape, x.shape, false);
  Tensor result(x.dtype, shape);
  crop_into(x, result, on_progress);
  return result;
}

}  // namespace shapewright
