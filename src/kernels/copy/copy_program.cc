#include "kernels/copy/copy_program.h"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "kernels/convert.h"
#include "tensor/view.h"

namespace shapewright::kernels {
namespace {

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

}  // namespace

CopyProgram CopyProgram::resize(const TensorView& from, const TensorView& to, const Scalar& fill) {
  CopyProgram program;
  const std::int64_t size = element_size(from.dtype);
  const Sizes to_strides = strides_of(to);
  const Sizes from_strides = strides_of(from);
  const auto add_box = [&](const Sizes& box, std::int64_t offset, bool fills) {
    StridedCopy copy(size);
    for (std::size_t k = 0; k < box.size(); ++k)
      copy.add_axis(box[k], to_strides[k] * size, fills ? 0 : from_strides[k] * size);
    program.add(copy, offset * size, 0, fills);
  };
  Sizes shared = to.shape;
  for (std::size_t k = 0; k < shared.size(); ++k) shared[k] = std::min(shared[k], from.shape[k]);
  if (shared != to.shape || fill != Scalar(0)) program.fill_ = element_of(fill, from.dtype);
  add_box(shared, 0, false);
  // The tail of each axis, where no axis before it is in its own.
  Sizes box = to.shape;
  for (std::size_t k = 0; k < box.size(); ++k) {
    box[k] -= shared[k];
    add_box(box, shared[k] * to_strides[k], true);
    box[k] = shared[k];
  }
  return program;
}

void CopyProgram::add(StridedCopy& copy, std::int64_t to_offset, std::int64_t from_offset,
                      bool fills) {
  if (copy.is_empty()) return;
  copy.plan();
  steps_.push_back({copy.tiling(), to_offset, from_offset, fills});
}

template <class... Progress>
void CopyProgram::run_steps(void* to, const void* from, const Progress&... on_progress) const {
  for (const Step& step : steps_) {
    const void* source = fill_.data();
    if (!step.fills) source = static_cast<const std::byte*>(from) + step.from_offset;
    StridedCopy(step.tiling)
        .run(static_cast<std::byte*>(to) + step.to_offset, source, on_progress...);
  }
}

void CopyProgram::run(void* to, const void* from) const { run_steps(to, from); }

void CopyProgram::run(void* to, const void* from, const OnProgress& on_progress) const {
  run_steps(to, from, on_progress);
}

}  // namespace shapewright::kernels
