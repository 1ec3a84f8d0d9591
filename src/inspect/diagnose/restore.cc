#include <algorithm>
#include <cstring>
#include <functional>

#include <fmt/core.h>

#include "inspect/diagnose/readings.h"
#include "kernels/copy/block_length.h"
#include "shapewright/copy.h"
#include "tensor/format.h"
#include "tensor/view.h"

namespace shapewright {
namespace diagnosing {

std::optional<Sizes> stored_shape(const RestoreOptions& options) {
  return storage_shape(options.format, options.shape,
                       options.c0.value_or(block_length(options.dtype)));
}

}  // namespace diagnosing

namespace {

// The last of the dims that came, if they are storage dims: the tensor's own, or a larger gear's.
std::optional<std::int64_t> block_length_in(const RestoreOptions& options) {
  const Sizes& got = options.got;
  if (got.size() < 4 || got == options.shape || got.back() < 1) return std::nullopt;
  const std::optional<Sizes> stored = storage_shape(options.format, options.shape, got.back());
  // FRACTAL_Z keeps a filter's rank, so a larger one's logical dims could pass for its storage
  // dims.
  const bool fits = stored && (got.size() == options.shape.size()
                                   ? got == *stored
                                   : std::ranges::equal(got, *stored, std::greater_equal()));
  return fits ? std::optional(got.back()) : std::nullopt;
}

}  // namespace

Restored restore(std::string_view bytes, const RestoreOptions& options) {
  RestoreOptions chosen = options;
  element_count(options.shape);
  if (options.c0.value_or(1) < 1) throw UsageError("C0 must be positive");
  if (!diagnosing::stored_shape(chosen)) {
    throw UsageError(fmt::format("{} does not take the logical shape {}, of rank {}",
                                 to_string(options.format), bracketed(options.shape),
                                 options.shape.size()));
  }
  const auto needed = [&] { return byte_size(chosen.dtype, *diagnosing::stored_shape(chosen)); };
  std::vector<Diagnostic> notes;
  if (!chosen.c0) chosen.c0 = block_length_in(options);
  const bool is_told = chosen.c0.has_value();
  if (!is_told)
    chosen.c0 =
        kernels::block_length_of(options.format, options.dtype, options.shape, bytes.size());
  if (needed() > bytes.size()) {
    throw UsageError(
        fmt::format("{}{} in {} takes {} bytes, but there are only {}; `shapewright diagnose "
                    "--bytes` may say why",
                    to_string(options.dtype), bracketed(options.shape), to_string(options.format),
                    needed(), bytes.size()));
  }
  if (!is_told && chosen.c0 != block_length(options.dtype)) {
    notes.push_back({"assumed-c0", Severity::kWarning, "",
                     fmt::format("the size fits C0 = {}, which was used", *chosen.c0)});
  }
  if (needed() < bytes.size() && !kernels::is_rounded_size(bytes.size(), needed())) {
    notes.push_back(
        {"unused-bytes", Severity::kWarning, "",
         fmt::format("only the first {} of {} bytes were used", needed(), bytes.size()),
         "that is right for a largest-gear buffer; otherwise check the dtype and format"});
  }
  const void* start = std::to_address(bytes.begin());
  TensorView stored{start, chosen.dtype, *diagnosing::stored_shape(chosen)};
  std::optional<Tensor> aligned;
  if (reinterpret_cast<std::uintptr_t>(stored.data) % 8 != 0 && needed() > 0)
    stored.data =
        std::memcpy(aligned.emplace(stored.dtype, stored.shape).data(), stored.data, needed());
  const Tensor whole =
      convert_format(stored, chosen.format, Format::kNd, {chosen.shape, chosen.c0});
  return {options.crop ? crop(whole, *options.crop) : whole, std::move(notes)};
}

}  // namespace shapewright
