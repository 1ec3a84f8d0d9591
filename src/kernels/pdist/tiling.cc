#include "kernels/pdist/tiling.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "base/machine.h"

namespace shapewright::kernels {
namespace {

constexpr std::int64_t kMostPartners = 2048;

// The columns, over all its pairs, that keep a task to some tens of milliseconds.
std::int64_t task_budget(double p) {
  const bool is_fast = std::isinf(p) || (p <= kLargestWholePower && p == std::floor(p));
  return std::int64_t{1} << (is_fast ? 29 : 25);
}

// The largest multiple of `step` within `limit`, but at least one.
std::int64_t steps_within(std::int64_t limit, std::int64_t step) {
  return std::max(limit / step, std::int64_t{1}) * step;
}

}  // namespace

PdistTiling choose_tiling(std::int64_t rows, std::int64_t columns, double p,
                          std::int64_t element_size, std::int64_t panel_width) {
  columns = std::max<std::int64_t>(columns, 1);
  const std::int64_t pairs = task_budget(p) / columns;
  // With few rows, most lanes of the panels would be idle, and the padding would outweigh the
  // input.
  if (rows < 4 * panel_width && columns >= 4 * panel_width) {
    const std::int64_t partners = std::clamp<std::int64_t>(pairs / 64, 1, 4 * panel_width);
    return {1, std::clamp<std::int64_t>(pairs / 4096 / partners, 1, kMostBlockRows), partners};
  }
  // A quarter of the cache holds a chunk of the partners' columns, and an eighth the totals.
  const std::int64_t room = level2_cache_size() / element_size;
  const std::int64_t cached = room / 4 / std::min(columns, kChunkColumns);
  const std::int64_t partners = steps_within(
      std::min({cached, kMostPartners, rows + panel_width - 1, pairs / (4 * kTileRows)}),
      panel_width);
  const std::int64_t most =
      std::min({room / 8 / partners, pairs / partners, kMostBlockRows, rows / 4});
  return {panel_width, steps_within(most, kTileRows), partners};
}

void take_strip(const PdistTiling& tiling, std::int64_t rows, RowRange& range,
                std::vector<PairBlock>& blocks) {
  const std::int64_t end = std::min(range.begin + tiling.rows, range.end);
  const std::int64_t first = (range.begin + 1) / tiling.width * tiling.width;
  for (std::int64_t j = first; j < rows; j += tiling.partners)
    blocks.push_back({range.begin, end, j, std::min(j + tiling.partners, rows)});
  range.begin = end;
}

}  // namespace shapewright::kernels
