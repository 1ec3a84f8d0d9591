#include <fmt/format.h>
#include <fmt/ranges.h>

#include "inspect/diagnose/readings.h"
#include "tensor/view.h"

namespace shapewright::diagnosing {
namespace {

std::string reshape(const Sizes& shape) {
  return shape.empty() ? ".reshape(())" : fmt::format(".reshape({})", fmt::join(shape, ", "));
}

std::string transpose(const Sizes& order) {
  return fmt::format(".transpose({})", fmt::join(order, ", "));
}

std::string cut(const Sizes& from, const Sizes& to) {
  if (from == to) return "";
  std::vector<std::string> slices;
  for (std::size_t k = 0; k < to.size(); ++k)
    slices.push_back(from[k] == to[k] ? ":" : fmt::format(":{}", to[k]));
  while (slices.back() == ":") slices.pop_back();
  return fmt::format("[{}]", fmt::join(slices, ", "));
}

std::string unblock(const RestoreOptions& layout, const Sizes& stored) {
  Sizes padded = layout.shape;
  Sizes order;
  if (layout.format == Format::kNd) return "";
  if (layout.format == Format::kNhwc) return transpose({0, 3, 1, 2});
  if (layout.format == Format::kFractalNz) {
    const std::size_t outer = stored.size() - 4;
    if (padded.size() == 1) return fmt::format("[0, :, :, 0].reshape(-1)[:{}]", padded[0]);
    for (std::size_t k = 0; k < outer; ++k) order.push_back(static_cast<std::int64_t>(k));
    for (const std::size_t k : {1, 2, 0, 3}) order.push_back(static_cast<std::int64_t>(outer + k));
    padded[outer] = stored[outer + 1] * stored[outer + 2];
    padded[outer + 1] = stored[outer] * stored[outer + 3];
  } else {
    const bool has_depth = layout.format == Format::kNdc1hwc0;
    order = has_depth ? Sizes{0, 2, 5, 1, 3, 4} : Sizes{0, 1, 4, 2, 3};
    padded[1] = stored[has_depth ? 2 : 1] * stored.back();
  }
  return transpose(order) + reshape(padded) + cut(padded, layout.shape);
}

}  // namespace

void spell_conversion(Reading& reading, const ExpectedOutput& expected, const GotOutput& received) {
  const RestoreOptions& layout = reading.restore;
  const Sizes stored = *stored_shape(layout);
  const std::int64_t count = element_count(stored);
  // Where the dims do not describe the bytes, `y` can only be the raw buffer.
  const bool is_retyped = received.dtype == DType::kUnknown && layout.dtype != expected.dtype;
  const std::size_t claimed = byte_size(layout.dtype, *received.shape);
  const bool is_raw = is_retyped || element_count(*received.shape) < count ||
                      (received.bytes && static_cast<std::size_t>(*received.bytes) != claimed);
  std::string text = "y";
  if (is_raw) {
    text = fmt::format("np.frombuffer(y, \"{}\", {})", to_string(layout.dtype), count);
  } else if (element_count(*received.shape) > count) {
    text += fmt::format(".reshape(-1)[:{}]", count);
  }
  if (is_raw || *received.shape != stored) text += reshape(stored);
  text += unblock(layout, stored);
  if (layout.crop) text += cut(layout.shape, *layout.crop);
  if (layout.crop.value_or(layout.shape) != *expected.shape) text += reshape(*expected.shape);
  if (layout.dtype != expected.dtype)
    text += fmt::format(".astype(\"{}\")", to_string(expected.dtype));
  reading.numpy = std::move(text);
}

}  // namespace shapewright::diagnosing
