#include "kernels/pdist/packing.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <limits>

#include "base/checked.h"
#include "base/parallel.h"
#include "kernels/convert.h"
#include "kernels/copy/copy_kernel.h"
#include "shapewright/threads.h"
#include "tensor/view.h"

namespace shapewright::kernels {
namespace {

constexpr std::int64_t kTaskElements = 1 << 15;

// The input, by its bytes.
struct Source {
  const char* data;
  DType dtype;
  std::int64_t rows;
  std::int64_t size;
  Sizes strides;

  template <class T>
  void read(std::int64_t row, std::int64_t column, std::int64_t count, T* to) const {
    widen(data + (row * strides[0] + column * strides[1]) * size, dtype, strides[1], count, to);
  }
};

// Rows beyond the last are zeros.
template <class T>
void pack_panel(const Source& source, std::int64_t first_row, std::int64_t width,
                std::int64_t first_column, std::int64_t columns, T* panel) {
  if (width == 1) return source.read(first_row, first_column, columns, panel);
  constexpr std::int64_t kSize = sizeof(T);
  const CopyKernel transpose = copy_kernel(kSize);
  alignas(64) std::array<T, (8 << 10) / kSize> lines;
  const std::int64_t length = std::ssize(lines) / width;
  for (std::int64_t column = 0; column < columns; column += length) {
    const std::int64_t count = std::min(length, columns - column);
    for (std::int64_t r = 0; r < width; ++r) {
      if (first_row + r < source.rows) {
        source.read(first_row + r, first_column + column, count, lines.data() + r * length);
      } else {
        std::fill_n(lines.data() + r * length, count, T{0});
      }
    }
    transpose({reinterpret_cast<std::byte*>(panel + column * width),
               reinterpret_cast<const std::byte*>(lines.data()), count, width, width * kSize, kSize,
               kSize, length * kSize});
  }
}

template <class T>
bool are_finite(const T* values, std::int64_t count) {
  int others = 0;
  for (std::int64_t k = 0; k < count; ++k)
    others |= std::abs(values[k]) <= std::numeric_limits<T>::max() ? 0 : 1;
  return others == 0;
}

}  // namespace

template <class T>
PackedRows<T> pack_rows(const TensorView& x, std::int64_t first, std::int64_t width,
                        bool looks_for_nan, const std::function<void()>& on_tick) {
  constexpr DType kDtype = sizeof(T) == 4 ? DType::kFloat32 : DType::kFloat64;
  const Source source{static_cast<const char*>(x.data), x.dtype, x.shape[0], element_size(x.dtype),
                      strides_of(x)};
  const std::int64_t columns = x.shape[1];
  if (width == 1 && x.dtype == kDtype && source.strides[1] == 1)
    return {{static_cast<const T*>(x.data), 1, source.strides[0], 0, columns}};

  first = first / width * width;
  const std::int64_t panels = div_up(source.rows - first, width);
  const Tensor copy(kDtype, {panels, columns, width});
  const std::int64_t task_columns = std::clamp<std::int64_t>(columns, 1, kTaskElements / width);
  const std::int64_t task_panels = kTaskElements / width / task_columns;
  const std::int64_t across = div_up(columns, task_columns);
  std::atomic<bool> may_give_nan = !looks_for_nan;
  const auto pack = [&](std::int64_t task, int /*worker*/) {
    const std::int64_t column = task % across * task_columns;
    const std::int64_t begin = task / across * task_panels;
    for (std::int64_t panel = begin; panel < std::min(begin + task_panels, panels); ++panel) {
      T* packed = copy.data<T>() + (panel * columns + column) * width;
      const std::int64_t count = std::min(task_columns, columns - column);
      pack_panel(source, first + panel * width, width, column, count, packed);
      if (!may_give_nan && !are_finite(packed, count * width)) may_give_nan = true;
    }
  };
  parallel_for(across * div_up(panels, task_panels), num_threads(), pack,
               [&](std::int64_t) { on_tick(); });
  return {{copy.data<T>(), width, columns * width, first, columns, may_give_nan}, copy};
}

template PackedRows<float> pack_rows(const TensorView&, std::int64_t, std::int64_t, bool,
                                     const std::function<void()>&);
template PackedRows<double> pack_rows(const TensorView&, std::int64_t, std::int64_t, bool,
                                      const std::function<void()>&);

}  // namespace shapewright::kernels
