// Operators that keep the elements in order and change only the shape.

#include "ops/onnx/reshape.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ops/elements.h"
#include "ops/families.h"
#include "ops/join.h"
#include "ops/padding/moves.h"
#include "symbolic/algebra.h"

namespace shapewright {
namespace {

using namespace padding;
using symbolic::Origin;

// Removes the dims that two products share, so that less is multiplied out.
Shape cancel(Shape& a, Shape& b) {
  Shape shared;
  std::erase_if(a, [&](Expr dim) {
    const auto twin = std::ranges::find(b, dim);
    if (twin == b.end()) return false;
    b.erase(twin);
    shared.push_back(dim);
    return true;
  });
  return shared;
}

// Entries whose sign only the data know: each may be a size, a 0 or the -1.
bool is_opaque(OpContext& op, Expr entry) {
  return symbolic::origin_of(entry) != Origin::kInput && !op.proves(ge(entry, 0));
}

// The dim that an entry other than -1 stands for.
Expr resolve_entry(OpContext& op, Expr entry, std::size_t axis, bool allows_zero) {
  op.assume(ge(entry, 0));
  if (allows_zero || op.proves(ge(entry, 1))) return entry;
  if (!op.has_shape(0)) return op.unknown_dim(0);
  const Shape& input = op.shape(0);
  if (axis < input.size()) return op.simplify(select(eq(entry, 0), input[axis], entry));
  op.require(ne(entry, 0), "a 0 at position {} copies a dim that {} does not have", axis, input);
  return entry;
}

void settle_count(OpContext& op, Shape& shape, std::optional<std::size_t> free_axis) {
  const Shape& target = op.values(1);
  Shape before = op.shape(0);
  for (Expr& dim : before) dim = op.simplify(dim);
  Shape after = shape;
  constexpr std::string_view kMessage = "cannot reshape {} to {}";
  if (free_axis) {
    after.erase(after.begin() + static_cast<std::ptrdiff_t>(*free_axis));
    for (const Expr dim : after) op.require(ne(dim, 0), kMessage, op.shape(0), target);
  }
  const Shape shared = cancel(before, after);
  const Expr have = element_count(before);
  const Expr want = element_count(after);
  if (free_axis) {
    op.require(eq(mod(have, want), 0), kMessage, op.shape(0), target);
    shape[*free_axis] = floor_div(have, want);
  } else if (have != want) {
    op.require(eq(have, want) || is_empty(shared), kMessage, op.shape(0), target);
  }
}

void infer_reshape(OpContext& op) {
  op.shape(1, 1);
  Shape shape = op.values(1);
  const bool allows_zero = op.flag("allowzero");
  std::optional<std::size_t> free_axis;
  std::vector<std::size_t> opaque;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    shape[k] = op.simplify(shape[k]);
    if (is_opaque(op, shape[k])) {
      opaque.push_back(k);
    } else if (op.proves(lt(shape[k], 0))) {
      op.require(eq(shape[k], -1) && !free_axis, "{} is not a shape", op.values(1));
      free_axis = k;
    } else {
      shape[k] = resolve_entry(op, shape[k], k, allows_zero);
    }
  }
  // Whatever a lone opaque entry is, the element count decides its dim.
  if (opaque.size() == 1 && !free_axis) {
    Shape others = shape;
    others[opaque[0]] = 1;
    if (op.proves(!is_empty(others))) free_axis = std::exchange(opaque, {})[0];
  }
  for (const std::size_t k : opaque) {
    const std::optional<Expr> count =
        op.has_shape(0) ? std::optional(element_count(op.shape(0))) : std::nullopt;
    const bool is_bounded = count && op.proves(ge(*count, 1));
    shape[k] = shape[k].is_known() ? op.data_dim("reshape_size", is_bounded ? count : std::nullopt)
                                   : op.unknown_dim(1);
  }
  if (op.has_shape(0)) {
    settle_count(op, shape, free_axis);
  } else if (free_axis) {
    shape[*free_axis] = op.unknown_dim(0);
  }
  op.set_shape(0, std::move(shape));
  if (op.has_shape(0)) reshape_contents(op);
}

void infer_flatten(OpContext& op) {
  const std::int64_t given = op.int_attr("axis", 1);
  if (!op.has_shape(0)) return op.set_shape(0, {op.unknown_dim(0), op.unknown_dim(0)});
  const Shape& shape = op.shape(0);
  const std::size_t axis = given == std::ssize(shape) ? shape.size() : op.axis(given, shape.size());
  op.set_shape(0, {element_count(slice_of(shape, 0, axis)), element_count(slice_of(shape, axis))});
  reshape_contents(op);
}

// Without axes, the rank depends on which dims are 1: one case for each possibility.
Value squeeze_all(OpContext& op, const Shape& shape, const Shape& kept, int splits_left) {
  Value result = op.output(0);
  if (shape.empty()) {
    result.shape = kept;
    return result;
  }
  const Condition is_one = op.facts().decide(eq(shape[0], 1));
  const Shape rest = slice_of(shape, 1);
  if (is_one.is_true()) return squeeze_all(op, rest, kept, splits_left);
  if (is_one.is_false()) return squeeze_all(op, rest, concat(kept, {shape[0]}), splits_left);
  if (splits_left == 0) op.give_up("the rank depends on which of many dims are 1");
  return join(op, is_one, squeeze_all(op, rest, kept, splits_left - 1),
              squeeze_all(op, rest, concat(kept, {shape[0]}), splits_left - 1));
}

// For axes that only the data know, which still fix the rank.
void set_unknown_dims(OpContext& op, std::int64_t sign) {
  const Shape& shape = op.shape(0);
  const std::int64_t rank = std::ssize(shape) + sign * std::ssize(op.values(1));
  op.check(rank >= 0, "it has more axes than {} has dims", shape);
  Expr largest = 1;
  for (const Expr dim : shape) largest = max(largest, dim);
  Shape dims(static_cast<std::size_t>(rank));
  for (Expr& dim : dims) dim = op.dim_from_contents(1, "moved_size", largest);
  op.set_shape(0, std::move(dims));
}

void infer_squeeze(OpContext& op) {
  const Shape& shape = op.shape(0);
  if (has_unknown_axes(op, 1)) return set_unknown_dims(op, -1);
  const std::vector<std::int64_t> given = axes_of(op, 1).value_or(std::vector<std::int64_t>());
  if (given.empty()) {
    op.output(0) = squeeze_all(op, shape, {}, 4);
  } else {
    std::vector<bool> is_dropped(shape.size());
    for (const std::int64_t axis : given) is_dropped[op.axis(axis, shape.size())] = true;
    Shape kept;
    for (std::size_t k = 0; k < shape.size(); ++k) {
      if (is_dropped[k]) {
        op.require(eq(shape[k], 1), "axis {} of {} is not 1", k, shape);
      } else {
        kept.push_back(shape[k]);
      }
    }
    op.set_shape(0, std::move(kept));
  }
  reshape_contents(op);
}

void infer_unsqueeze(OpContext& op) {
  const Shape& shape = op.shape(0);
  if (has_unknown_axes(op, 1)) return set_unknown_dims(op, 1);
  const std::optional<std::vector<std::int64_t>> given = axes_of(op, 1);
  op.check(given.has_value(), "it has no axes");
  if (!given) return;
  op.check(std::ssize(*given) <= kMaxRank, "it has {} axes", given->size());
  std::vector<std::size_t> axes = op.axes(*given, shape.size() + given->size());
  std::ranges::sort(axes);
  Shape result = shape;
  for (const std::size_t axis : axes)
    result.insert(result.begin() + static_cast<std::ptrdiff_t>(axis), 1);
  op.set_shape(0, std::move(result));
  reshape_contents(op);
}

void infer_identity(OpContext& op) { op.output(0) = op.input(0); }

void pad_reshape(Context& pad) {
  pad.as_sizes({1});
  pad.set(0, reshaped(pad, pad.input(0), pad.shape(0)));
}

void pad_identity(Context& pad) {
  pad.skip(0);
  pad.set(0, *state_of(pad.op.input(0)));
}

constexpr auto kReshapeRows = std::to_array<OpRow>({
    {"Flatten", 1, "input:T -> output:T", infer_flatten, pad_reshape, kViews},
    {"Identity", 1, "input:T -> output:T", infer_identity, pad_identity, kViews},
    {"Reshape", 5, "data:T shape:int64 -> reshaped:T", infer_reshape, pad_reshape, kViews},
    {"Squeeze", 1, "data:T -> squeezed:T", infer_squeeze, pad_reshape, kViews},
    {"Squeeze", 13, "data:T axes?:int64 -> squeezed:T", infer_squeeze, pad_reshape, kViews},
    {"Unsqueeze", 1, "data:T -> expanded:T", infer_unsqueeze, pad_reshape, kViews},
    {"Unsqueeze", 13, "data:T axes:int64 -> expanded:T", infer_unsqueeze, pad_reshape, kViews},
});

}  // namespace

Shape dims_in(OpContext& op, std::size_t input) {
  Shape dims = op.values(input);
  for (const Expr dim : dims) {
    op.require(ge(dim, 0), "\"{}\" holds a negative size: {}", op.input_name(input), dims);
  }
  return dims;
}

std::optional<std::vector<std::int64_t>> axes_of(OpContext& op, std::size_t input) {
  if (op.has(input)) return op.numbers(input);
  const Attribute* attribute = op.attribute("axes", Attribute::Kind::kInts);
  return attribute != nullptr ? std::optional(attribute->ints) : std::nullopt;
}

bool has_unknown_axes(OpContext& op, std::size_t input) {
  return op.has(input) && std::ranges::any_of(op.values(input), [&](Expr axis) {
           return !op.simplify(axis).is_constant();
         });
}

std::span<const OpRow> onnx_ops::reshape() { return kReshapeRows; }

}  // namespace shapewright
