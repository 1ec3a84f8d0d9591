#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

#include "report/figures.h"
#include "report/html/plot.h"
#include "report/html/sections.h"

namespace shapewright::html {
namespace {

double real(std::int64_t number) { return static_cast<double>(number); }

// The requests along one column.
struct Marginal {
  std::size_t column = 0;
  std::map<std::int64_t, std::int64_t> counts;
};

Axis size_axis(const Marginal& marginal, const GearResult& gears) {
  constexpr double kLongTail = 10;
  double low = real(marginal.counts.begin()->first);
  double high = real(marginal.counts.rbegin()->first);
  for (const Gear& gear : gears.gears) high = std::max(high, real(gear[marginal.column]));
  std::int64_t below = 0;
  const auto median = std::ranges::find_if(marginal.counts, [&](const auto& entry) {
    return (below += entry.second) > gears.requests / 2;
  });
  const std::string title = column_name(gears.columns[marginal.column]);
  if (low > 0 && high > 100 && high > kLongTail * real(median->first))
    return whole_axis(title, low / 1.15, high * 1.15, true);
  const double margin = std::max((high - low) * 0.04, 0.6);
  return whole_axis(title, std::max(low - margin, -0.6), high + margin);
}

// The requests close to one spot of a chart.
struct Bin {
  std::vector<std::int64_t> min;
  std::vector<std::int64_t> max;
  std::vector<double> sums;
  std::int64_t count = 0;

  void add(const std::vector<std::int64_t>& sizes, std::int64_t more) {
    if (count == 0) min = max = sizes;
    sums.resize(sizes.size());
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      min[i] = std::min(min[i], sizes[i]);
      max[i] = std::max(max[i], sizes[i]);
      sums[i] += real(sizes[i]) * real(more);
    }
    count += more;
  }

  double mean(std::size_t i) const { return sums[i] / real(count); }

  std::string tip() const {
    return fmt::format("{}{}: {} request{}", sizes_as_text(min),
                       min == max ? "" : " to " + sizes_as_text(max), with_commas(count),
                       count == 1 ? "" : "s");
  }
};

template <class Bins>
double fullest(const Bins& bins) {
  std::int64_t most = 0;
  for (const auto& [place, bin] : bins) most = std::max(most, bin.count);
  return real(most);
}

Html histogram(const Marginal& marginal, const GearResult& gears) {
  constexpr double kBins = 90;
  const Axis x = size_axis(marginal, gears);
  // On a linear axis every bin holds as many whole numbers, or the bars would be uneven.
  const double width =
      x.is_logarithmic ? std::log(x.high / x.low) / kBins : std::ceil((x.high - x.low) / kBins);
  const auto bin_of = [&](double size) {
    return std::ceil((x.is_logarithmic ? std::log(size) : size) / width);
  };
  const auto end_of = [&](double bin) {
    return x.is_logarithmic ? std::exp(bin * width) : bin * width + 0.5;
  };
  std::map<double, Bin> bins;
  for (const auto& [size, count] : marginal.counts) bins[bin_of(real(size))].add({size}, count);
  // Largest first: where labels crowd the later ones are left out, and the top gear matters most.
  std::set<std::int64_t, std::greater<>> sizes;
  for (const Gear& gear : gears.gears) sizes.insert(gear[marginal.column]);

  const Axis y = count_axis("requests", fullest(bins));
  Plot plot(x, y);
  const auto is_above = [&](const Bin& bin) {
    return !sizes.empty() && bin.min[0] > *sizes.begin();
  };
  for (const auto& [place, bin] : bins) {
    plot.bar(end_of(place - 1), end_of(place), real(bin.count), is_above(bin) ? "lost" : "data",
             bin.tip());
  }
  for (const std::int64_t size : sizes) {
    plot.line({real(size), 0}, {real(size), y.high}, "gear");
    plot.label({real(size), y.high}, std::to_string(size), "gear");
  }
  plot.key("data", "requests");
  if (!sizes.empty()) plot.key("gear", "gears: a request is padded to one on its right");
  if (is_above(bins.rbegin()->second)) plot.key("lost", "above the top gear");
  return plot.figure("Requests by " + column_name(gears.columns[marginal.column]));
}

Html scatter(const Marginal& up, const Marginal& across, const Traffic& traffic,
             const GearResult& gears) {
  constexpr double kBinPercent = 2;
  constexpr double kLargestRadius = 13;
  constexpr double kLeastRadius = 1.5;
  const Axis x = size_axis(across, gears);
  const Axis y = size_axis(up, gears);
  std::map<std::pair<int, int>, Bin> bins;
  for (const ShapeCount& shape : traffic.shapes) {
    const std::vector sizes = {shape.sizes[up.column], shape.sizes[across.column]};
    const std::pair place(static_cast<int>(y.percent(real(sizes[0])) / kBinPercent),
                          static_cast<int>(x.percent(real(sizes[1])) / kBinPercent));
    bins[place].add(sizes, shape.count);
  }
  Plot plot(x, y);
  const auto corner_of = [&](const Gear& gear) {
    return Point{real(gear[across.column]), real(gear[up.column])};
  };
  for (const Gear& gear : gears.gears) {
    const Point corner = corner_of(gear);
    plot.line({x.low, corner.y}, corner, "gear faint");
    plot.line({corner.x, y.low}, corner, "gear faint");
  }
  const double most = fullest(bins);
  for (const auto& [place, bin] : bins) {
    const double radius =
        std::max(kLargestRadius * std::sqrt(real(bin.count) / most), kLeastRadius);
    plot.dot({bin.mean(1), bin.mean(0)}, radius, "data", bin.tip());
  }
  for (const Gear& gear : gears.gears) {
    plot.dot(corner_of(gear), 4.5, "gear", "gear " + sizes_as_text(gear));
    plot.label(corner_of(gear), fmt::format("{}x{}", gear[up.column], gear[across.column]), "gear");
  }
  plot.key("data", "requests: the larger the dot, the more");
  if (!gears.gears.empty()) plot.key("gear", "gears: each holds what is below it and to its left");
  return plot.figure(fmt::format("Requests by {} and {}", column_name(gears.columns[up.column]),
                                 column_name(gears.columns[across.column])),
                     true);
}

}  // namespace

std::string column_name(const TrafficColumn& column) {
  return column.symbol.empty() ? column.column : column.symbol;
}

Html traffic_charts(const Traffic& traffic, const GearResult& gears) {
  std::vector<Marginal> varying(gears.columns.size());
  for (std::size_t i = 0; i < varying.size(); ++i) {
    varying[i].column = i;
    for (const ShapeCount& shape : traffic.shapes) varying[i].counts[shape.sizes[i]] += shape.count;
  }
  if (varying.empty()) return {};
  std::ranges::stable_sort(varying, std::greater(), [](const auto& m) { return m.counts.size(); });
  while (varying.size() > 1 && varying.back().counts.size() == 1) varying.pop_back();
  if (varying.size() == 1) return histogram(varying[0], gears);

  // The two that vary most, in the traffic's order: height runs up and width across.
  const bool in_order = varying[0].column < varying[1].column;
  Html charts = scatter(varying[in_order ? 0 : 1], varying[in_order ? 1 : 0], traffic, gears);
  for (std::size_t i = 2; i < varying.size(); ++i) charts += histogram(varying[i], gears);
  return charts;
}

}  // namespace shapewright::html
