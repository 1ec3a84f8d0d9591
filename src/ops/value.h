#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/constant.h"
#include "shapewright/dtype.h"
#include "shapewright/expr.h"
#include "shapewright/infer.h"

namespace shapewright {

/// The elements of tensors up to this size are followed through the graph.
inline constexpr std::int64_t kMaxFollowedElements = 1024;
/// A larger rank is taken for a damaged model.
inline constexpr std::int64_t kMaxRank = 64;

/// A tensor's elements in row-major order: integers as they are, bools as 0 or 1, and floats as
/// symbolic::Real::bits.
using Elements = std::vector<Expr>;

/// The smallest and largest element. Both occur in the tensor unless it is empty, so a requirement
/// on them is no false alarm.
struct Extremes {
  Expr min;
  Expr max;
};

/// An integer tensor whose element at (i, j, ...) is base + steps[0]*i + steps[1]*j + ...
struct Ramp {
  Expr base;
  std::vector<Expr> steps;
};

/// What is known of an integer tensor that is too large, or too dynamic, to list.
struct IndexPattern {
  Extremes extremes;
  std::optional<Ramp> ramp;
  /// The extremes at each position of the last axis, for GatherND and ScatterND; may be empty.
  std::vector<Extremes> columns;
};

struct Sequence;
struct Maybe;
struct Cases;
namespace padding {
struct State;
}

/// All that inference knows of one value of the graph.
struct Value {
  ValueKind kind = ValueKind::kTensor;
  /// Of the tensor, or of the tensors inside a sequence or optional.
  DType dtype = DType::kUnknown;
  /// Empty when the rank is unknown.
  std::optional<Shape> shape;
  /// Why the rank or the contents are unknown.
  std::shared_ptr<const std::string> reason;
  /// Its contents depend on those of a graph input, or on chance.
  bool from_data = false;
  /// A function's parameter that the caller left out.
  bool is_absent = false;

  /// Set for initializers and Constant nodes, and passed on by Identity.
  const Constant* constant = nullptr;
  /// Only with a constant shape. Those of `constant` are decoded when first asked for.
  std::shared_ptr<const Elements> elements;
  std::shared_ptr<const IndexPattern> pattern;

  std::shared_ptr<const Sequence> sequence;
  std::shared_ptr<const Maybe> maybe;
  /// Set when the rank, or the number of `elements`, depends on the sizes.
  std::shared_ptr<const Cases> cases;

  /// Only in a pass that follows padding: how the value differs when the inputs are padded.
  std::shared_ptr<const padding::State> padding;

  static Value tensor(DType dtype, Shape shape);
  static Value of(const Constant& constant);
  static Value unknown(DType dtype, std::string reason);
};

struct Sequence {
  Expr length;
  /// Every item, when the length is a small number.
  std::optional<std::vector<Value>> items;
  /// Otherwise, the shape that the items share. A dim without a value differs between items.
  std::optional<std::vector<std::optional<Expr>>> item_dims;
  /// `item_dims` is empty because no item has been seen, not because their rank is unknown.
  bool is_blank = false;
  /// The sum of the items' dims along `split_axis`, if they were cut from one tensor.
  std::optional<Expr> split_total;
  std::size_t split_axis = 0;
  /// With `split_total`: the length of every item but the last.
  std::optional<Expr> split_chunk;
};

struct Maybe {
  /// Empty when only a run can tell.
  std::optional<bool> present;
  Value content;
};

struct Cases {
  Condition condition;
  Value if_true;
  Value if_false;
};

/// Whether the value's elements are listed, or are those of a constant with at most `most`.
bool is_listable(const Value& value, std::int64_t most = kMaxFollowedElements);
/// Lists the elements of such a constant, and gives the value's elements; null if it has none.
const Elements* list_elements(Value& value, std::int64_t most = kMaxFollowedElements);

/// The dims as numbers, if they all are.
std::optional<std::vector<std::int64_t>> constant_dims(const Shape& shape);

/// Such as "float32[batch, 3]" or "int64[2] = {batch, 3}".
std::string describe(const Value& value);

}  // namespace shapewright
