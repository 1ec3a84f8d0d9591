#include "shapewright/traffic.h"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "base/text.h"
#include "deploy/traffic/request_reader.h"
#include "deploy/traffic/shape_index.h"
#include "deploy/traffic/tally.h"

namespace shapewright {
namespace {

void add_shapes(Traffic& traffic, const ShapeIndex& index, const Tally& whole, Tally earlier) {
  traffic.requests = whole.requests;
  traffic.earlier_requests = earlier.requests;
  earlier.counts.resize(index.size());
  traffic.shapes.reserve(index.size());
  for (std::size_t i = 0; i < index.size(); ++i)
    traffic.shapes.push_back(
        {{index[i].begin(), index[i].end()}, whole.counts[i], earlier.counts[i]});
  std::ranges::sort(traffic.shapes, {}, &ShapeCount::sizes);
}

bool can_read_again(const std::string& path) {
  std::error_code ignored;
  return path != "-" && std::filesystem::is_regular_file(path, ignored);
}

Tally read_first_half(const std::string& path, TrafficOptions options, ShapeIndex& index,
                      const Tally& whole) {
  const std::int64_t half = whole.requests / 2;
  Tally tally;
  const OnProgress on_progress = std::move(options.on_progress);
  const auto report = [&] {
    if (on_progress) on_progress({"finding the middle", tally.requests, half});
  };
  options.on_progress = [&](const Progress&) { report(); };
  RequestReader reader(path, options);
  bool intact = reader.sizes().size() == index[0].size();
  while (intact) {
    const std::size_t shape = index.number(reader.sizes());
    tally.add(shape, std::min(reader.count(), half - tally.requests));
    intact = shape < whole.counts.size() && tally.counts[shape] <= whole.counts[shape];
    if (tally.requests == half) break;
    intact = intact && reader.next();
  }
  if (!intact) throw FileError(quote(path) + " changed while it was being read");
  report();
  return tally;
}

}  // namespace

Traffic read_traffic(const std::string& path, const TrafficOptions& options) {
  RequestReader reader(path, options);
  ShapeIndex index(reader.sizes().size());
  HalvedTally tally;
  do {
    tally.add(index.number(reader.sizes()), reader.count());
  } while (reader.next());

  Tally earlier = tally.first_half();
  if (earlier.requests != reader.requests() / 2 && can_read_again(path))
    earlier = read_first_half(path, options, index, tally.whole());

  Traffic traffic = {.source = reader.table().name(),
                     .columns = reader.choice().columns,
                     .diagnostics = reader.notes()};
  if (const auto count = reader.choice().count)
    traffic.count_column = reader.table().columns()[*count];
  add_shapes(traffic, index, tally.whole(), std::move(earlier));
  return traffic;
}

Traffic make_traffic(std::span<const std::string> symbols, std::span<const std::int64_t> sizes) {
  const std::size_t rank = symbols.size();
  if (sizes.empty()) throw UsageError("the traffic has no requests");
  if (rank == 0 || sizes.size() % rank != 0) {
    throw UsageError(
        fmt::format("{} sizes do not make one or more requests with {} each", sizes.size(), rank));
  }
  if (const std::int64_t least = std::ranges::min(sizes); least < 0)
    throw UsageError(fmt::format("the size {} is negative", least));
  Traffic traffic;
  for (const std::string& symbol : symbols) {
    if (symbol.empty() || std::ranges::count(symbols, symbol) > 1)
      throw UsageError("each size needs a name of its own, which " + quote(symbol) + " is not");
    traffic.columns.push_back({symbol, symbol});
  }
  ShapeIndex index(rank);
  Tally whole;
  Tally earlier;
  const std::size_t requests = sizes.size() / rank;
  for (std::size_t i = 0; i < requests; ++i) {
    if (i == requests / 2) earlier = whole;
    whole.add(index.number(sizes.subspan(i * rank, rank)), 1);
  }
  add_shapes(traffic, index, whole, std::move(earlier));
  return traffic;
}

}  // namespace shapewright
