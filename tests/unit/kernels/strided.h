#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "shapewright/tensor.h"

// Arrays in any layout, read element by element.

namespace shapewright {

inline void each_index(const Sizes& shape, const std::function<void(const Sizes&)>& visit) {
  if (std::ranges::count(shape, 0) > 0) return;
  for (Sizes index(shape.size());;) {
    visit(index);
    std::size_t k = shape.size();
    for (; k > 0 && ++index[k - 1] == shape[k - 1]; --k) index[k - 1] = 0;
    if (k == 0) return;
  }
}

inline const char* address_of(const TensorView& view, const Sizes& index) {
  std::int64_t offset = 0;
  for (std::size_t k = 0; k < index.size(); ++k)
    offset = view.strides.empty() ? offset * view.shape[k] + index[k]
                                  : offset + index[k] * view.strides[k];
  return static_cast<const char*>(view.data) + offset * bit_width(view.dtype) / 8;
}

inline std::string bytes_at(const TensorView& view, const Sizes& index) {
  return {address_of(view, index), static_cast<std::size_t>(bit_width(view.dtype) / 8)};
}

/// Random bytes, one element past an aligned address. Unless it is dense, its axes lie in a random
/// order, and some run backwards or have gaps.
struct RandomArray {
  RandomArray(DType dtype, Sizes shape, bool is_dense, std::mt19937& random)
      : view{nullptr, dtype, std::move(shape)} {
    std::vector<std::size_t> order(view.shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (!is_dense && random() % 2 == 0) std::ranges::shuffle(order, random);
    view.strides.resize(order.size());
    std::int64_t count = 1;
    std::int64_t first = 1;
    for (const std::size_t k : order) {
      view.strides[k] = count * (!is_dense && random() % 5 == 0 ? 2 : 1);
      count = view.strides[k] * std::max<std::int64_t>(view.shape[k], 1);
      if (is_dense || random() % 5 != 0) continue;
      first += count - view.strides[k];
      view.strides[k] *= -1;
    }
    const std::int64_t size = bit_width(dtype) / 8;
    words.resize(static_cast<std::size_t>((count + 2) * size / 4 + 1));
    std::ranges::generate(words, std::ref(random));
    view.data = reinterpret_cast<char*>(words.data()) + first * size;
  }
  RandomArray(const RandomArray&) = delete;
  RandomArray& operator=(const RandomArray&) = delete;

  /// Its memory, gaps included, with every element zeroed.
  std::vector<std::uint32_t> surroundings() const {
    std::vector<std::uint32_t> copy = words;
    each_index(view.shape, [&](const Sizes& index) {
      const auto offset = address_of(view, index) - reinterpret_cast<const char*>(words.data());
      std::fill_n(reinterpret_cast<char*>(copy.data()) + offset, bit_width(view.dtype) / 8, 0);
    });
    return copy;
  }

  std::vector<std::uint32_t> words;
  MutableTensorView view;
};

}  // namespace shapewright
