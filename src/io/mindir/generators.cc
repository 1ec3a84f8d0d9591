// Operators that make a tensor from sizes and a few numbers.

#include <array>
#include <utility>

#include "io/mindir/translations.h"

namespace shapewright::mindir {
namespace {

using Detail = std::string_view;

Item fill(Builder& out, const Call& call, Detail with) {
  const Item value = with.empty() ? call.at(1) : Item::of(with == "1" ? 1 : 0);
  const bool is_like = call.op.find("Like") != Detail::npos;
  const Item shape = is_like ? out.helper("Shape", {call.at(0)}) : out.vector(call.at(0));
  return out.node("Expand", {out.cast(value, call.result().dtype), shape});
}

Item range(Builder& out, const Call& call, Detail) {
  const auto limit = [&](std::size_t i) { return out.cast(call.at(i), call.result().dtype); };
  for (std::size_t i = 0; i < 3; ++i)
    expect(is_float(call.result().dtype) || !is_float(out.cast(call.at(i), DType::kUnknown).dtype));
  return out.node("Range", {limit(0), limit(1), limit(2)});
}

Item identity_matrix(Builder& out, const Call& call, Detail) {
  const Item zero = out.cast(Item::of(0), call.result().dtype);
  return out.node("EyeLike", {out.helper("Expand", {zero, Item::group({call.at(0), call.at(1)})})});
}

// start + i * (stop - start) / max(count - 1, 1)
Item evenly_spaced(Builder& out, const Call& call, Detail) {
  expect(is_float(call.result().dtype) && rank_of(call.at(0)) == 0 && rank_of(call.at(2)) == 0);
  const auto real = [&](const Item& item) { return out.cast(item, call.result().dtype); };
  const Item one = Item::of(1);
  const Item count = out.cast(call.at(2), DType::kInt64);
  const Item gaps = out.helper("Max", {out.helper("Sub", {count, one}), one});
  const Item span = out.helper("Sub", {real(call.at(1)), real(call.at(0))});
  const Item places = real(out.helper("Range", {Item::of(0), count, one}));
  const Item offsets = out.helper("Mul", {places, out.helper("Div", {span, real(gaps)})});
  return out.node("Add", {offsets, real(call.at(0))});
}

Item grid(Builder& out, const Call& call, Detail) {
  constexpr std::size_t kMostAxes = 8;
  Items lines = leaves_of(call.at(0));
  expect(lines.size() >= 2 && lines.size() <= kMostAxes);
  const bool swaps = call.choice(1, "indexing", {"ij", "xy"}) == 1;
  if (swaps) std::swap(lines[0], lines[1]);
  Items sizes;
  for (const Item& line : lines) sizes.push_back(out.dim(line, 0));
  const Item shape = out.vector(Item::group(sizes));
  for (std::size_t k = 0; k < lines.size(); ++k) {
    const Ints later = counting(1, static_cast<std::int64_t>(lines.size() - k));
    lines[k] = out.node("Expand", {out.unsqueeze(lines[k], later), shape});
  }
  if (swaps) std::swap(lines[0], lines[1]);
  return Item::group(std::move(lines));
}

constexpr auto kGeneratorsRows = std::to_array<Translation>({
    {"Zeros ZerosLike ZerosLikeExt", fill, "0"},
    {"Ones OnesLike OnesLikeExt", fill, "1"},
    {"FillV2 FillScalar FillTensor FullLike", fill},
    {"Range Arange", range},
    {"Eye", identity_matrix},
    {"LinSpace LinSpaceExt", evenly_spaced},
    {"Meshgrid", grid},
});

}  // namespace

std::span<const Translation> generator_translations() { return kGeneratorsRows; }

}  // namespace shapewright::mindir
