#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "shapewright/format.h"
#include "shapewright/tensor.h"

// What operators need to know of their arguments.

namespace shapewright {

/// Throws UsageError unless the dtype is whole bytes.
std::int64_t element_size(DType dtype);
/// Throws UsageError for a negative dim, and SizeOverflowError.
std::int64_t element_count(const Sizes& shape);
/// Of dense elements. Throws what the two above throw.
std::size_t byte_size(DType dtype, const Sizes& shape);
Sizes dense_strides(const Sizes& shape);
/// One for each axis, also where the view leaves them out.
Sizes strides_of(const TensorView& view);
bool is_dense(const TensorView& view);
/// Whether the format stores a tensor in its logical shape.
bool is_plain(Format format);
/// Whether the ranges of addresses meet, which interleaved views' do too.
bool may_overlap(const TensorView& a, const TensorView& b);

/// Throws UsageError, naming the view, unless its dims, strides and address make sense.
void check_view(const TensorView& view, std::string_view name);
/// Throws UsageError unless `out` has this dtype and shape, and repeats no element.
void check_out(const MutableTensorView& out, DType dtype, const Sizes& shape);

/// Empty unless the number is whole and the integer or bool dtype holds it.
std::optional<std::int64_t> as_integer(const Scalar& number, DType dtype);
double as_double(const Scalar& number);

/// "[2, 3]".
std::string bracketed(const Sizes& sizes);
/// "1.5 GB".
std::string short_bytes(double bytes);

}  // namespace shapewright
