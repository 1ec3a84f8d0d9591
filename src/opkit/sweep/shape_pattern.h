#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/tensor.h"

// Shapes as a test description writes them: "batch...,n,2*m".

namespace shapewright::opkit::test {

class JsonField;

struct PatternItem {
  /// A number, a name or a formula.
  std::string text;
  /// A name for several axes.
  bool many = false;
};

using ShapePattern = std::vector<PatternItem>;
/// The axes that each name stands for: just one, unless it was written with dots.
using DimSizes = std::map<std::string, Sizes, std::less<>>;

/// At the commas that are not inside brackets, as that of max(a, b) is.
std::vector<std::string> split_axes(std::string_view typed);
/// Throws UsageError.
ShapePattern parse_pattern(std::string_view text);
/// From a string or a list of axes. These two throw UsageError, which says where.
std::string pattern_text(const JsonField& field);
ShapePattern read_pattern(const JsonField& field);
/// Its names, in order and with repeats.
std::vector<PatternItem> names_in(const ShapePattern& pattern);
/// `sizes` has all its names. Empty if a dim is negative, overflows or divides by zero.
std::optional<Sizes> evaluate(const ShapePattern& pattern, const DimSizes& sizes);
/// What `shape` says of the names that stand alone on their axes; nothing if the ranks differ.
DimSizes match(const ShapePattern& pattern, const Sizes& shape);

}  // namespace shapewright::opkit::test
