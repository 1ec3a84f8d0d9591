#include "kernels/copy/block_length.h"

#include <fmt/core.h>

#include "tensor/format.h"
#include "tensor/view.h"

namespace shapewright::kernels {

std::vector<std::int64_t> usual_block_lengths(DType dtype) {
  const std::int64_t commonest = block_length(dtype);
  const std::int64_t in_32_bytes = bit_width(dtype) > 0 ? 256 / bit_width(dtype) : commonest;
  if (in_32_bytes == commonest) return {commonest};
  return {commonest, in_32_bytes};
}

std::optional<std::int64_t> block_length_of(Format format, DType dtype, const Sizes& dims,
                                            std::size_t bytes) {
  const auto settle = [&](std::vector<std::int64_t> lengths,
                          const auto& fits) -> std::optional<std::int64_t> {
    std::erase_if(lengths, [&](std::int64_t c0) {
      const std::optional<Sizes> stored = storage_shape(format, dims, c0);
      return !stored || !fits(byte_size(dtype, *stored));
    });
    if (lengths.empty()) return std::nullopt;
    for (const std::int64_t other : lengths) {
      if (other == lengths[0] || places_alike(format, dims, lengths[0], other)) continue;
      throw UsageError(fmt::format(
          "{0} bytes hold {1}{2} in {3} with C0 = {4} and with C0 = {5}, which give different "
          "values; give C0, the last of the dims that the device reports, as in --c0 {5} or "
          "c0={5}{6}",
          bytes, to_string(dtype), bracketed(dims), to_string(format), lengths[0], other,
          dtype == DType::kFloat32 ? " (float32 has 8 on the 310B and 910B)" : ""));
    }
    return lengths[0];
  };
  const auto is_exact = [&](std::size_t needed) { return needed == bytes; };
  const auto is_whole = [&](std::size_t needed) {
    return needed == bytes || is_rounded_size(bytes, needed);
  };
  // As in the largest gear's buffer.
  const auto is_within = [&](std::size_t needed) { return needed <= bytes; };
  if (const auto c0 = settle(usual_block_lengths(dtype), is_whole)) return c0;
  if (const auto c0 = settle(usual_block_lengths(dtype), is_within)) return c0;
  return settle({16, 8, 4}, is_exact);
}

}  // namespace shapewright::kernels
