#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/html/markup.h"

// Charts in SVG. Positions are percentages, so a chart fits any width while its text and dots keep
// their size, with no script.

namespace shapewright::html {

struct Tick {
  double value = 0;
  std::string label;
};

struct Axis {
  std::string title;
  double low = 0;
  /// Above `low`.
  double high = 1;
  /// Then `low` is positive.
  bool is_logarithmic = false;
  std::vector<Tick> ticks;

  /// From 0 at `low` to 100 at `high`.
  double percent(double value) const;
};

/// Axes with round ticks. All but the first start at 0 and reach a little beyond `most`.
Axis whole_axis(std::string title, double low, double high, bool is_logarithmic = false);
Axis count_axis(std::string title, double most);
Axis ratio_axis(std::string title, double most);
Axis byte_axis(std::string title, double most);

struct Point {
  double x = 0;
  double y = 0;
};

/// Coordinates are in the axes' units, `style` is a CSS class, and `tip` shows on hovering.
class Plot {
 public:
  Plot(Axis x, Axis y) : x_(std::move(x)), y_(std::move(y)) {}

  void bar(double left, double right, double height, std::string_view style, std::string_view tip);
  void line(Point from, Point to, std::string_view style);
  void curve(std::span<const Point> points, std::string_view style);
  /// `radius` is in pixels.
  void dot(Point at, double radius, std::string_view style, std::string_view tip);
  /// Above the point. To avoid earlier labels it moves up a line, or else is left out.
  void label(Point at, std::string_view text, std::string_view style);
  /// An entry of the legend.
  void key(std::string_view style, std::string_view meaning);

  Html figure(std::string_view caption, bool is_tall = false) const;

 private:
  Point place(Point point) const { return {x_.percent(point.x), 100 - y_.percent(point.y)}; }

  Axis x_;
  Axis y_;
  Html marks_;
  Html labels_;
  Html legend_;
  struct Label {
    Point at;
    double letters;
  };
  std::vector<Label> placed_;
};

}  // namespace shapewright::html
