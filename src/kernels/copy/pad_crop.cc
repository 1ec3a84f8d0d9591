#include <algorithm>

#include <fmt/core.h>

#include "kernels/copy/copy_program.h"
#include "shapewright/copy.h"
#include "tensor/view.h"

namespace shapewright {
namespace {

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

}  // namespace

void pad_into(const TensorView& x, const MutableTensorView& out, const Scalar& fill,
              const OnProgress& on_progress) {
  check_fits(x.shape, out.shape, true);
  check_both(x, out);
  kernels::CopyProgram::resize(x, out, fill).run(out.data, x.data, on_progress);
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
  kernels::CopyProgram::resize(x, out, 0).run(out.data, x.data, on_progress);
}

Tensor crop(const TensorView& x, const Sizes& shape, const OnProgress& on_progress) {
  check_fits(shape, x.shape, false);
  Tensor result(x.dtype, shape);
  crop_into(x, result, on_progress);
  return result;
}

}  // namespace shapewright
