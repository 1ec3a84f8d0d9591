#include <cstring>

#include <fmt/core.h>

#include "diagnose/readings.h"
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
  const std::size_t usual = needed();
  std::vector<Diagnostic> notes;
  for (const std::int64_t c0 : {16, 8, 4}) {
    if (options.c0 || needed() <= bytes.size()) break;
    chosen.c0 = c0;
    if (needed() != bytes.size()) chosen.c0.reset();
  }
  if (needed() > bytes.size()) {
    throw UsageError(
        fmt::format("{}{} in {} takes {} bytes, but there are only {}; `shapewright diagnose "
                    "--bytes` may say why",
                    to_string(options.dtype), bracketed(options.shape), to_string(options.format),
                    usual, bytes.size()));
  }
  if (chosen.c0 != options.c0) {
    notes.push_back({"assumed-c0", Severity::kWarning, "",
                     fmt::format("the size fits C0 = {}, which was used", *chosen.c0)});
  }
  if (needed() < bytes.size() && !diagnosing::is_rounded_size(bytes.size(), needed())) {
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
