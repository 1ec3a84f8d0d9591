#include "report/html/plot.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace shapewright::html {
namespace {

constexpr double kMostTicks = 7;
constexpr double kHeadroom = 1.08;

// 1, 2 or 5 times a power of ten.
double round_step(double span) {
  const double least = span / kMostTicks;
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

// Short enough for a narrow window: "2000", "50k", "1.5M".
std::string brief(double value) {
  constexpr std::array kSuffixes = {"", "k", "M", "G", "T", "P", "E"};
  std::size_t power = 0;
  const bool is_round = std::fmod(value, 100) == 0;
  for (; is_round && value >= (power == 0 ? 10'000 : 1000) && power + 1 < kSuffixes.size(); ++power)
    value /= 1000;
  return fmt::format("{:.15g}{}", value, kSuffixes[power]);
}

template <class Spell>
Axis with_ticks(Axis axis, double step, Spell spell) {
  const double first = std::ceil(axis.low / step);
  for (int i = 0; i <= 2 * kMostTicks && (first + i) * step <= axis.high; ++i) {
    const double value = std::abs((first + i) * step);  // never "-0"
    axis.ticks.push_back({value, spell(value)});
  }
  return axis;
}

}  // namespace

double Axis::percent(double value) const {
  value = std::clamp(value, low, high);
  if (high <= low) return 50;  // sizes too large for a double to tell apart
  return 100 * (is_logarithmic ? std::log(value / low) / std::log(high / low)
                               : (value - low) / (high - low));
}

Axis whole_axis(std::string title, double low, double high, bool is_logarithmic) {
  Axis axis = {std::move(title), low, high, is_logarithmic};
  if (!is_logarithmic) return with_ticks(axis, std::max(round_step(high - low), 1.0), brief);
  axis.title += " (log scale)";
  constexpr double kLeastGap = 11;
  const int decades = static_cast<int>(std::log10(high));
  const std::vector<double> factors = high / low > 500 ? std::vector{1.0} : std::vector{1., 2., 5.};
  for (int decade = 0; decade <= decades; ++decade) {
    for (const double factor : factors) {
      const double value = factor * std::pow(10, decade);
      const bool has_room =
          axis.ticks.empty() ||
          axis.percent(value) - axis.percent(axis.ticks.back().value) >= kLeastGap;
      if (value >= low && value <= high && has_room) axis.ticks.push_back({value, brief(value)});
    }
  }
  return axis;
}

Axis count_axis(std::string title, double most) {
  return whole_axis(std::move(title), 0, std::max(most, 1.0) * kHeadroom);
}

Axis ratio_axis(std::string title, double most) {
  const double high = std::max(most, 0.01) * kHeadroom;
  return with_ticks({std::move(title), 0, high}, round_step(high),
                    [](double value) { return fmt::format("{:.3g}%", 100 * value); });
}

Axis byte_axis(std::string title, double most) {
  const double high = std::max(most, 8.0) * kHeadroom;
  const double step = std::exp2(std::ceil(std::log2(high / kMostTicks)));
  return with_ticks({std::move(title), 0, high}, step, in_bytes);
}

void Plot::bar(double left, double right, double height, std::string_view style,
               std::string_view tip) {
  constexpr double kLeastHeight = 0.8;  // so that one request among millions still shows
  const double tall = std::max(y_.percent(height), kLeastHeight);
  marks_ +=
      compose(R"(<rect class="{}" x="{:.2f}%" y="{:.2f}%" width="{:.2f}%" height="{:.2f}%">)"
              "<title>{}</title></rect>\n",
              style, x_.percent(left), 100 - tall, x_.percent(right) - x_.percent(left), tall, tip);
}

void Plot::line(Point from, Point to, std::string_view style) {
  marks_ += compose(R"(<line class="{}" x1="{:.2f}%" y1="{:.2f}%" x2="{:.2f}%" y2="{:.2f}%"/>)",
                    style, place(from).x, place(from).y, place(to).x, place(to).y);
}

// A polyline takes no percentages, so it gets a stretched frame of its own.
void Plot::curve(std::span<const Point> points, std::string_view style) {
  Html pairs;
  for (const Point point : points)
    pairs += compose("{:.2f},{:.2f} ", place(point).x, place(point).y);
  marks_ += compose(R"(<svg viewBox="0 0 100 100" preserveAspectRatio="none">)"
                    R"(<polyline class="{}" points="{}"/></svg>)",
                    style, pairs);
}

void Plot::dot(Point at, double radius, std::string_view style, std::string_view tip) {
  marks_ += compose(R"(<circle class="{}" cx="{:.2f}%" cy="{:.2f}%" r="{:.1f}">)"
                    "<title>{}</title></circle>\n",
                    style, place(at).x, place(at).y, radius, tip);
}

void Plot::label(Point at, std::string_view text, std::string_view style) {
  // The percentages that a letter takes in a wide and in a narrow window, and that a line takes.
  constexpr double kWideLetter = 0.95;
  constexpr double kNarrowLetter = 2.6;
  constexpr double kLine = 5;
  Label label = {place(at), static_cast<double>(text.size())};
  const auto collides = [&](double letter) {
    return std::ranges::any_of(placed_, [&](const Label& other) {
      return std::abs(other.at.y - label.at.y) < kLine &&
             std::abs(other.at.x - label.at.x) < letter * (other.letters + label.letters + 1) / 2;
    });
  };
  const bool is_raised = collides(kWideLetter);
  if (is_raised) label.at.y -= kLine + 0.1;
  if (collides(kWideLetter)) return;
  labels_ += compose(R"(<text class="label {}{}" x="{:.2f}%" y="{:.2f}%" dy="{}">{}</text>)", style,
                     collides(kNarrowLetter) ? " wide" : "", label.at.x, place(at).y,
                     is_raised ? -22 : -9, text);
  placed_.push_back(label);
}

void Plot::key(std::string_view style, std::string_view meaning) {
  legend_ += compose(R"(<li><i class="{}"></i>{}</li>)", style, meaning);
}

Html Plot::figure(std::string_view caption, bool is_tall) const {
  Html frame;
  for (const Tick& tick : y_.ticks) {
    frame += compose(R"(<line class="grid" x2="100%" y1="{0:.2f}%" y2="{0:.2f}%"/>)"
                     R"(<text class="y" x="-8" y="{0:.2f}%" dy="4">{1}</text>)",
                     100 - y_.percent(tick.value), tick.label);
  }
  for (const Tick& tick : x_.ticks) {
    frame += compose(R"(<text x="{:.2f}%" y="100%" dy="18">{}</text>)", x_.percent(tick.value),
                     tick.label);
  }
  return compose(R"(<figure class="{0}"><figcaption>{1}</figcaption><p class="y-title">{2}</p>)"
                 R"(<div class="plot"><svg role="img" aria-label="{1}">{3})"
                 R"(<line class="axis" x2="100%" y1="100%" y2="100%"/>{4}{5}</svg></div>)"
                 R"(<p class="x-title">{6}</p><ul class="legend">{7}</ul></figure>)",
                 is_tall ? "tall" : "", caption, y_.title, frame, marks_, labels_, x_.title,
                 legend_);
}

}  // namespace shapewright::html
