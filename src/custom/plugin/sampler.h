#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "custom/plugin/evaluator.h"
#include "shapewright/tensor.h"
#include "symbolic/interval.h"

namespace shapewright::custom {

/// What InferShape says at one point.
struct Reply {
  bool accepted = false;
  std::vector<Sizes> shapes;
  /// From InferShapeRange, if some dim is -1.
  std::vector<Sizes> bounds;
  /// With a refusal.
  std::string log;

  friend bool operator==(const Reply&, const Reply&) = default;
};

using Samples = std::map<Point, Reply>;
using Sample = Samples::value_type;

/// The sizes that a node's inputs can have, in the symbols of a scope of their own.
struct Domain {
  std::vector<Expr> variables;
  std::vector<symbolic::Interval> ranges;
  std::vector<Shape> shapes;
  /// Numbers that the operator may compare sizes with: fixed dims and attributes.
  std::vector<std::int64_t> hints;
  /// Of any one input.
  std::int64_t most_elements = 0;
};

/// Chooses the points at which to ask, the same on every run, and keeps the replies.
///
/// An operator that needs equal dims refuses nearly every random point, so most points are small
/// changes to one that it has accepted.
class Sampler {
 public:
  Sampler(Domain domain, std::function<Reply(const Point&)> ask);

  /// Looks for an accepted point, and then all around it. Returns false if it finds none.
  bool explore();
  /// Asks at hundreds of new points, and on both sides of the steps and corners of `formulas`.
  void challenge(std::span<const Expr> formulas);

  const Domain& domain() const { return domain_; }
  const Samples& samples() const { return samples_; }
  /// In the order asked.
  const std::vector<const Sample*>& accepted() const { return accepted_; }
  /// An accepted point, through which each variable has been swept.
  const Point& base() const { return base_; }

 private:
  using Line = std::function<Point(std::int64_t)>;

  /// Null for a point outside the domain.
  const Reply* ask(const Point& point);
  bool is_inside(const Point& point);
  bool find_first();
  void choose_base();
  void sweep(const Point& through, std::size_t variable, std::int64_t dense);
  void try_small_grids();
  void find_edges(const Point& through, std::size_t variable);
  void probe_corners(Expr formula);
  void walk(std::size_t wanted);
  void change(Point& point);
  Line line(const Point& through, std::size_t variable) const;
  std::int64_t top_of(const Point& through, std::size_t variable);
  std::int64_t draw(std::size_t variable);
  std::int64_t snap(std::int64_t value, std::size_t variable) const;
  std::size_t pick(std::size_t count) { return random_() % count; }
  std::int64_t below(std::int64_t limit);

  Domain domain_;
  std::function<Reply(const Point&)> ask_;
  std::vector<std::vector<Evaluator>> shapes_;
  Samples samples_;
  std::vector<const Sample*> accepted_;
  /// The accepted values of each variable differ by multiples of this.
  std::vector<std::int64_t> strides_;
  Point base_;
  std::mt19937_64 random_;
};

}  // namespace shapewright::custom
