#pragma once

#include <span>
#include <string_view>

#include "io/mindir/builder.h"
#include "io/mindir/call.h"

// How MindSpore's operators are said in ONNX's. A translation keeps values as well as shapes, since
// padding verdicts rest on them; where it cannot, it goes through "mindspore::Opaque".

namespace shapewright::mindir {

struct Translation {
  /// MindSpore's operators, separated by spaces.
  std::string_view ops;
  /// May give only the first results of a tuple, and in another dtype than the stored one.
  Item (*translate)(Builder& out, const Call& call, std::string_view detail) = nullptr;
  /// Tells apart the rows that share a function; mostly an ONNX operator.
  std::string_view detail;
};

std::span<const Translation> arithmetic_translations();
std::span<const Translation> generator_translations();
std::span<const Translation> layer_translations();
std::span<const Translation> layout_translations();
std::span<const Translation> sequence_translations();
std::span<const Translation> window_translations();

/// first, first + 1, ..., last - 1
inline Ints counting(std::int64_t first, std::int64_t last) {
  Ints numbers;
  for (; first < last; ++first) numbers.push_back(first);
  return numbers;
}

/// With two axes exchanged.
Item swap_axes(Builder& out, const Item& x, std::int64_t a, std::int64_t b, bool is_helper);
/// A parameter of rank 1, shaped to broadcast along axis 1 of `x`.
Item per_channel(Builder& out, const Item& x, const Item& parameter);

}  // namespace shapewright::mindir
