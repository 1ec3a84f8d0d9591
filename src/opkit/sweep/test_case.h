#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "opkit/compile/built_operator.h"
#include "opkit/sweep/suite.h"
#include "shapewright/op_test.h"

namespace shapewright::opkit::test {

/// How an input that broadcasts differs from its pattern.
struct Squeeze {
  /// Bit k makes the k-th axis from the end 1.
  std::uint64_t ones = 0;
  /// Leading axes that were made 1 are dropped.
  bool drops = false;

  friend bool operator==(const Squeeze&, const Squeeze&) = default;
};

/// One choice for all that a suite sweeps of the shapes.
struct Point {
  DimSizes sizes;
  /// By the input's name.
  std::map<std::string, Squeeze> squeezes;

  friend bool operator==(const Point&, const Point&) = default;
};

/// One call of the operator. It refers to its suite.
struct Case {
  const Suite* suite = nullptr;
  const Target* target = nullptr;
  Attributes attributes;
  Point point;
  std::int64_t seed = 0;
  /// One for each of the suite's inputs.
  std::vector<Sizes> shapes;
};

/// `base` at another point. Empty if a shape has no meaning there.
std::optional<Case> at_point(Case base, Point point);
OpCase describe(const Case& test);
bool has_empty_input(const Case& test);
/// The product of the dims that are not 0, which cannot overflow.
double extent_of(const Sizes& shape);

enum class Data : std::uint8_t {
  kForHost,    ///< Only for the inputs whose values the host side reads.
  kForTiming,  ///< Also where the description spells out the values.
  kAll,
};

/// A call without outputs, and the elements that it points to.
struct Arguments {
  Call call;
  std::vector<Tensor> tensors;
};

/// The same case always gets the same values.
Arguments make_arguments(const Case& test, Data data);

/// The outputs that a caller would pass: InferShape's, or else the description's, or else the first
/// input's shape. It is an error if the first two disagree.
Inferred find_outputs(BuiltOperator& built, const Case& test, const Call& call);

}  // namespace shapewright::opkit::test
