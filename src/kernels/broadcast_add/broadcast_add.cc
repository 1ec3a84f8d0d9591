#include "shapewright/broadcast_add.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include <fmt/core.h>

#include "base/text.h"
#include "kernels/broadcast_add/tiled_sum.h"
#include "shapewright/copy.h"
#include "tensor/view.h"

namespace shapewright {
namespace {

// A view whose axes are lined up with the result's.
class Aligned {
 public:
  Aligned(const TensorView& view, std::size_t rank, Align align)
      : view_(&view), first_(internal::leading_axes(align, view.shape.size(), rank)) {}

  std::int64_t size(std::size_t k) const {
    return k - first_ < view_->shape.size() ? view_->shape[k - first_] : 1;
  }
  // 0 along an axis that is stretched. The view is not empty.
  std::int64_t stride(std::size_t k) const {
    if (size(k) == 1) return 0;
    if (!view_->strides.empty()) return view_->strides[k - first_];
    const auto next = view_->shape.begin() + static_cast<std::ptrdiff_t>(k - first_) + 1;
    return std::accumulate(next, view_->shape.end(), std::int64_t{1}, std::multiplies());
  }

 private:
  const TensorView* view_;
  std::size_t first_;
};

kernels::Coefficient coefficient(const Scalar& number, std::string_view name, DType dtype) {
  if (dtype != DType::kInt32 && dtype != DType::kInt64) return {.real = as_double(number)};
  const std::optional<std::int64_t> whole = as_integer(number, dtype);
  if (whole) return {as_double(number), *whole};
  throw UsageError(fmt::format("{0} tensors need an integer {1} that {0} holds, not {2}",
                               to_string(dtype), name, as_double(number)));
}

// Checks the arguments too.
Sizes result_shape(const TensorView& x, const TensorView& y, const BroadcastAddOptions& options) {
  if (x.dtype != y.dtype) {
    throw UsageError(fmt::format("x is {} but y is {}: convert one of them", to_string(x.dtype),
                                 to_string(y.dtype)));
  }
  if (kernels::add_kernel(x.dtype, true) == nullptr) {
    throw UsageError(fmt::format(
        "broadcast_add takes float16, bfloat16, float32, float64, int32 or int64, not {}",
        to_string(x.dtype)));
  }
  check_view(x, "x");
  check_view(y, "y");
  coefficient(options.alpha, "alpha", x.dtype);
  coefficient(options.beta, "beta", x.dtype);
  Sizes shape(std::max(x.shape.size(), y.shape.size()));
  const Aligned left(x, shape.size(), options.align);
  const Aligned right(y, shape.size(), options.align);
  for (std::size_t k = 0; k < shape.size(); ++k) {
    shape[k] = left.size(k) == 1 ? right.size(k) : left.size(k);
    if (right.size(k) == 1 || right.size(k) == shape[k]) continue;
    throw UsageError(
        fmt::format("{} and {} do not broadcast: axis {} of the result would be {} and {}",
                    bracketed(x.shape), bracketed(y.shape), k, left.size(k), right.size(k)));
  }
  return shape;
}

// Whether writing `out` could change an element of `input` before it is read.
bool is_endangered(const TensorView& input, const TensorView& out, Align align) {
  if (!may_overlap(input, out)) return false;
  const Aligned read(input, out.shape.size(), align);
  const Aligned written(out, out.shape.size(), align);
  for (std::size_t k = 0; k < out.shape.size(); ++k) {
    if (read.stride(k) != written.stride(k)) return true;
  }
  return input.data != out.data;
}

void add(const TensorView& x, const TensorView& y, const TensorView& layout, void* out,
         const BroadcastAddOptions& options) {
  kernels::SumJob job;
  job.out = out;
  job.x = x.data;
  job.y = y.data;
  const std::int64_t size = job.element_size = element_size(x.dtype);
  job.alpha = coefficient(options.alpha, "alpha", x.dtype);
  job.beta = coefficient(options.beta, "beta", x.dtype);
  job.kernel = kernels::add_kernel(x.dtype, job.alpha.real == 1 && job.beta.real == 1);
  const std::size_t rank = layout.shape.size();
  const auto step = [&](const TensorView& view, std::size_t k) {
    return Aligned(view, rank, options.align).stride(k) * size;
  };
  for (std::size_t k = 0; k < rank; ++k)
    job.loops.add(layout.shape[k], {step(layout, k), step(x, k), step(y, k)});
  kernels::run_sum(job, options.on_progress);
}

}  // namespace

TensorView broadcast_add_result(const TensorView& x, const TensorView& y,
                                const BroadcastAddOptions& options) {
  TensorView result{nullptr, x.dtype, result_shape(x, y, options)};
  const Sizes& shape = result.shape;
  // The first input that has every element leads.
  const std::int64_t count = element_count(shape);
  const TensorView& leader = element_count(x.shape) == count ? x : y;
  if (element_count(leader.shape) != count || is_dense(leader)) return result;
  const Aligned led(leader, shape.size(), options.align);
  std::vector<std::size_t> order;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (shape[k] > 1 && led.stride(k) == 0) return result;
    order.push_back(k);
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t k) { return std::abs(led.stride(k)); });
  result.strides.resize(shape.size());
  std::int64_t stride = 1;
  for (const std::size_t k : order) result.strides[k] = std::exchange(stride, stride * shape[k]);
  return result;
}

Tensor broadcast_add(const TensorView& x, const TensorView& y, const BroadcastAddOptions& options) {
  Tensor result(x.dtype, result_shape(x, y, options));
  if (result.size() > 0) add(x, y, result, result.data(), options);
  return result;
}

void broadcast_add_into(const TensorView& x, const TensorView& y, const MutableTensorView& out,
                        const BroadcastAddOptions& options) {
  check_out(out, x.dtype, result_shape(x, y, options));
  if (element_count(out.shape) == 0) return;
  const TensorView layout = out;
  if (is_endangered(x, layout, options.align))
    return broadcast_add_into(crop(x, x.shape, options.on_progress), y, out, options);
  if (is_endangered(y, layout, options.align))
    return broadcast_add_into(x, crop(y, y.shape, options.on_progress), out, options);
  add(x, y, layout, out.data, options);
}

Align parse_align(std::string_view name) {
  if (name == "right") return Align::kRight;
  if (name == "left") return Align::kLeft;
  if (name == "center" || name == "centre") return Align::kCenter;
  throw UsageError("align is right, left or center, not " + quote(name));
}

}  // namespace shapewright
