#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "kernels/copy/block_length.h"
#include "kernels/copy/copy_program.h"
#include "shapewright/copy.h"
#include "tensor/format.h"
#include "tensor/view.h"

namespace shapewright {
namespace {

using enum Format;

// Position i of a logical axis lies at `i / block * outer + i % block * inner`, in elements.
struct AxisPlace {
  std::int64_t outer = 0;
  std::int64_t block = 1;
  std::int64_t inner = 0;
};
using Layout = std::vector<AxisPlace>;

bool is_blocked(Format format) { return !is_plain(format) && format != kNhwc; }

// `s` has the strides of the storage shape. FRACTAL_NZ takes a vector as one column.
Layout layout_of(Format format, const Sizes& dims, const Sizes& s, std::int64_t c0) {
  switch (format) {
    case kNhwc:
      return {{s[0]}, {s[3]}, {s[1]}, {s[2]}};
    case kNc1hwc0:
      return {{s[0]}, {s[1], c0, s[4]}, {s[2]}, {s[3]}};
    case kNdc1hwc0:
      return {{s[0]}, {s[2], c0, s[5]}, {s[1]}, {s[3]}, {s[4]}};
    case kFractalZ:
      if (dims.size() == 2) return {{s[0], c0, s[3]}, {s[1], kFractalRows, s[2]}};
      return {{s[1], kFractalRows, s[2]},
              {s[0] * dims[2] * dims[3], c0, s[3]},
              {s[0] * dims[3]},
              {s[0]}};
    default:
      break;
  }
  const std::size_t plain = format == kFractalNz ? s.size() - 4 : s.size();
  Layout layout;
  for (std::size_t k = 0; k < plain; ++k) layout.push_back({s[k]});
  if (format == kFractalNz) {
    layout.push_back({s[plain + 1], kFractalRows, s[plain + 2]});
    layout.push_back({s[plain], c0, s[plain + 3]});
  }
  return layout;
}

Sizes stored_shape(Format format, const Sizes& dims, std::int64_t c0) {
  if (format == kFractalZ3d) throw UsageError("FRACTAL_Z_3D cannot be converted");
  if (c0 < 1) throw UsageError(fmt::format("C0 must be positive, not {}", c0));
  element_count(dims);
  if (std::optional<Sizes> stored = storage_shape(format, dims, c0)) return *std::move(stored);
  throw UsageError(fmt::format("{} does not take the logical shape {}, of rank {}",
                               to_string(format), bracketed(dims), dims.size()));
}

// A tensor in some format.
struct Side {
  Format format;
  Sizes stored;
  Sizes strides;

  Layout layout(const Sizes& dims) const {
    return layout_of(format, dims, strides, stored.empty() ? 1 : stored.back());
  }
};

struct Conversion {
  Sizes dims;
  Side from;
  Side to;
};

Sizes logical_shape(const TensorView& x, Format from, const FormatOptions& options) {
  if (options.shape) return *options.shape;
  if (is_blocked(from)) {
    throw UsageError(fmt::format(
        "{} does not tell how much of it is padding: give the logical shape", to_string(from)));
  }
  if (from != kNhwc) return x.shape;
  if (x.shape.size() != 4) throw UsageError("NHWC has four axes, unlike " + bracketed(x.shape));
  return {x.shape[0], x.shape[3], x.shape[1], x.shape[2]};
}

Conversion plan_conversion(const TensorView& x, Format from, Format to,
                           const FormatOptions& options) {
  check_view(x, "x");
  const Sizes dims = logical_shape(x, from, options);
  const std::int64_t c0 = options.c0.value_or(block_length(x.dtype));
  const bool has_own_c0 = is_blocked(from) && x.shape.size() > 1 && x.shape.back() > 0 &&
                          (is_blocked(to) || !options.c0);
  Side source{from, stored_shape(from, dims, has_own_c0 ? x.shape.back() : c0), strides_of(x)};
  if (is_blocked(from) && x.shape.size() == 1 && !options.c0) {
    const auto own = kernels::block_length_of(from, x.dtype, dims, byte_size(x.dtype, x.shape));
    // One that the chips do not use is not taken on the size's word.
    if (std::ranges::count(kernels::usual_block_lengths(x.dtype), own) > 0)
      source.stored = stored_shape(from, dims, own.value_or(c0));
  }
  if (x.shape.size() == 1 && x.shape[0] == element_count(source.stored)) {
    const std::int64_t step = source.strides[0];
    source.strides = dense_strides(source.stored);
    for (std::int64_t& stride : source.strides) stride *= step;
  } else if (x.shape != source.stored) {
    throw UsageError(fmt::format("x is {}, but the logical shape {} is {} in {}",
                                 bracketed(x.shape), bracketed(dims), bracketed(source.stored),
                                 to_string(from)));
  }
  return {dims, std::move(source), {to, stored_shape(to, dims, c0)}};
}

// Some whole blocks of an axis, or a part of one block.
struct Piece {
  std::int64_t first_block;
  std::int64_t blocks;
  std::int64_t first;
  std::int64_t count;
  bool is_padding;
};

// Plans a copy for each combination of the axes' pieces. At most one side is blocked.
class Converter {
 public:
  Converter(Sizes dims, std::int64_t size, Layout from, Layout to)
      : dims_(std::move(dims)), size_(size), from_(std::move(from)), to_(std::move(to)) {
    dims_.resize(std::max(from_.size(), to_.size()), 1);
    from_.resize(dims_.size());
    to_.resize(dims_.size());
  }

  kernels::CopyProgram plan() && {
    add_axis();
    return std::move(program_);
  }

 private:
  void add_axis() {
    const std::size_t k = pieces_.size();
    if (k == dims_.size()) return add_pieces();
    const std::int64_t whole = dims_[k] / block_of(k);
    const std::int64_t rest = dims_[k] % block_of(k);
    const std::int64_t padding = rest > 0 && to_[k].block > 1 ? to_[k].block - rest : 0;
    for (const Piece& piece :
         {Piece{0, whole, 0, block_of(k), false}, Piece{whole, 1, 0, rest, false},
          Piece{whole, 1, rest, padding, true}}) {
      if (piece.blocks == 0 || piece.count == 0) continue;
      pieces_.push_back(piece);
      add_axis();
      pieces_.pop_back();
    }
  }

  std::int64_t block_of(std::size_t k) const { return std::max(from_[k].block, to_[k].block); }

  // In bytes, in the blocks of whichever side has them.
  AxisPlace place_of(const Layout& layout, std::size_t k) const {
    const AxisPlace& place = layout[k];
    if (place.block > 1) return {place.outer * size_, place.block, place.inner * size_};
    return {place.outer * block_of(k) * size_, block_of(k), place.outer * size_};
  }

  void add_pieces() {
    const bool is_padding = std::ranges::any_of(pieces_, &Piece::is_padding);
    std::int64_t target = 0;
    std::int64_t source = 0;
    kernels::StridedCopy copy(size_);
    for (std::size_t k = 0; k < pieces_.size(); ++k) {
      const Piece& piece = pieces_[k];
      const AxisPlace written = place_of(to_, k);
      const AxisPlace read = is_padding ? AxisPlace() : place_of(from_, k);
      target += piece.first_block * written.outer + piece.first * written.inner;
      source += piece.first_block * read.outer;
      copy.add_axis(piece.blocks, written.outer, read.outer);
      copy.add_axis(piece.count, written.inner, read.inner);
    }
    program_.add(copy, target, source, is_padding);
  }

  Sizes dims_;
  std::int64_t size_;
  Layout from_;
  Layout to_;
  kernels::CopyProgram program_;
  std::vector<Piece> pieces_;
};

void convert(const TensorView& x, Conversion conversion, const MutableTensorView& out,
             const OnProgress& on_progress) {
  const Sizes& dims = conversion.dims;
  if (element_count(dims) == 0) return;
  conversion.to.strides = strides_of(out);
  const auto copy = [&](const Side& from, const Side& to, void* target, const void* source) {
    Converter(dims, element_size(x.dtype), from.layout(dims), to.layout(dims))
        .plan()
        .run(target, source, on_progress);
  };
  if (!is_blocked(conversion.from.format) || !is_blocked(conversion.to.format))
    return copy(conversion.from, conversion.to, out.data, x.data);
  const Tensor logical(x.dtype, dims);
  const Side between{kNd, dims, dense_strides(dims)};
  copy(conversion.from, between, logical.data(), x.data);
  copy(between, conversion.to, out.data, logical.data());
}

}  // namespace

bool kernels::places_alike(Format format, const Sizes& dims, std::int64_t c0,
                           std::int64_t other_c0) {
  if (!is_blocked(format) || element_count(dims) == 0) return true;
  const auto layout = [&](std::int64_t length) {
    return layout_of(format, dims, dense_strides(stored_shape(format, dims, length)), length);
  };
  const auto offset = [](const AxisPlace& place, std::int64_t i) {
    return i / place.block * place.outer + i % place.block * place.inner;
  };
  const Layout ours = layout(c0);
  const Layout theirs = layout(other_c0);
  // An element's place is the sum of its axes', and each of those repeats with the blocks.
  for (std::size_t k = 0; k < dims.size(); ++k) {
    for (std::int64_t i = 1; i < dims[k] && i <= ours[k].block * theirs[k].block; ++i) {
      if (offset(ours[k], i) != offset(theirs[k], i)) return false;
    }
  }
  return true;
}

kernels::CopyProgram kernels::CopyProgram::restore(DType dtype, Format format, const Sizes& dims,
                                                   const Sizes& stored, const Sizes& kept) {
  const Side from{format, stored, dense_strides(stored)};
  const Side to{kNd, kept, dense_strides(kept)};
  return Converter(kept, element_size(dtype), from.layout(dims), to.layout(kept)).plan();
}

Tensor convert_format(const TensorView& x, Format from, Format to, const FormatOptions& options) {
  Conversion conversion = plan_conversion(x, from, to, options);
  Tensor result(x.dtype, conversion.to.stored);
  convert(x, std::move(conversion), result, options.on_progress);
  return result;
}

void convert_format_into(const TensorView& x, Format from, Format to, const MutableTensorView& out,
                         const FormatOptions& options) {
  Conversion conversion = plan_conversion(x, from, to, options);
  check_out(out, x.dtype, conversion.to.stored);
  if (may_overlap(x, out)) throw UsageError("out must not overlap x");
  convert(x, std::move(conversion), out, options.on_progress);
}

}  // namespace shapewright
