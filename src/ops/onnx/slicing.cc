// Operators that cut tensors, join them, or change their length along an axis.

#include "ops/onnx/slicing.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "ops/elements.h"
#include "ops/families.h"
#include "ops/index_pattern.h"
#include "ops/onnx/reshape.h"
#include "symbolic/algebra.h"

namespace shapewright {
namespace {

using Kind = Attribute::Kind;
using symbolic::Origin;

// Exporters write "to the end" as INT64_MAX, INT32_MAX or just a billion.
constexpr std::int64_t kSentinel = 1'000'000'000;
constexpr std::int64_t kBeyondAnyDim = std::int64_t{1} << 62;
constexpr std::int64_t kMaxColumns = 8;

std::vector<std::size_t> axes_or_first(OpContext& op, std::size_t input, std::size_t count,
                                       std::size_t rank) {
  std::vector<std::int64_t> first(count);
  std::iota(first.begin(), first.end(), 0);
  return op.axes(axes_of(op, input).value_or(first), rank);
}

// Whether a number is past every size that `dim` takes, or can be assumed to be.
bool is_beyond(OpContext& op, std::int64_t magnitude, Expr dim) {
  if (magnitude >= kBeyondAnyDim) return true;
  if (magnitude < kSentinel || dim.is_constant()) return false;
  if (symbolic::origin_of(dim) == Origin::kInput) op.assume(lt(dim, magnitude));
  return symbolic::origin_of(dim) == Origin::kInput;
}

// A start or end counted from the front. Sentinels are resolved before any arithmetic.
Expr position(OpContext& op, Expr index, Expr dim) {
  if (const std::optional<std::int64_t> number = index.constant()) {
    if (*number >= 0) return is_beyond(op, *number, dim) ? dim : index;
    return is_beyond(op, -(*number + 1), dim) ? -1 : index + dim;
  }
  if (const symbolic::Atom* choice = symbolic::as_atom(index, symbolic::Opcode::kSelect)) {
    return select(symbolic::as_condition(choice->args[0]), position(op, choice->args[1], dim),
                  position(op, choice->args[2], dim));
  }
  return op.proves(ge(index, 0)) ? index : op.simplify(select(lt(index, 0), index + dim, index));
}

struct Cut {
  Expr start;
  Expr length;
};

Cut cut_axis(OpContext& op, Expr dim, Expr start, Expr end, Expr step) {
  op.require(ne(step, 0), "its step is 0");
  const bool is_forward = op.proves(gt(step, 0));
  const Origin origin =
      std::max({symbolic::origin_of(start), symbolic::origin_of(end), symbolic::origin_of(step)});
  const auto is_raw = [&](Expr e) {
    return !symbolic::declared_range(e).has_lo() && !e.is_constant();
  };
  if (origin == Origin::kUnknown)
    return {op.unknown_dim(1), op.unknown_dim(start.is_known() ? 2 : 1)};
  if (origin == Origin::kData && (is_raw(start) || is_raw(end) || is_raw(step))) {
    return {op.data_dim("slice_start", dim), op.data_dim("slice_length", dim)};
  }
  // By the specification this slice would always be empty. ONNX Runtime reads the end as "as far as
  // it goes" in either direction, and only that reading is of use to a model.
  if ((end == INT64_MAX || end == INT32_MAX) && op.proves(lt(step, 0))) end = INT64_MIN;
  start = position(op, start, dim);
  end = position(op, end, dim);
  const auto along = [&](bool forward) {
    const Expr first = op.simplify(forward ? max(start, 0) : min(max(start, 0), dim - 1));
    const Expr span = op.simplify(forward ? op.simplify(min(end, dim)) - first
                                          : first - op.simplify(max(end, -1)));
    const std::int64_t number = step.constant().value_or(1);
    if (is_beyond(op, forward ? number : -(number + 1), dim))
      return Cut{first, min(max(span, 0), 1)};
    return Cut{first, max(ceil_div(span, forward ? step : -step), 0)};
  };
  if (is_forward || op.proves(lt(step, 0))) return along(is_forward);
  const Cut ahead = along(true);
  const Cut back = along(false);
  return {select(gt(step, 0), ahead.start, back.start),
          select(gt(step, 0), ahead.length, back.length)};
}

void slice(OpContext& op, const Elements& starts, const Elements& ends) {
  Shape shape = op.shape(0);
  if (has_unknown_axes(op, 3)) {
    for (Expr& dim : shape) dim = op.dim_from_contents(3, "slice_length", dim);
    return op.set_shape(0, std::move(shape));
  }
  const std::vector<std::size_t> axes = axes_or_first(op, 3, starts.size(), shape.size());
  const Elements steps = op.has(4) ? op.values(4) : Elements(starts.size(), 1);
  op.check(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "starts, ends, axes and steps differ in length");
  View view = View::identity(shape.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t axis = axes[i];
    const Expr step = op.simplify(steps[i]);
    const Cut cut =
        cut_axis(op, op.simplify(shape[axis]), op.simplify(starts[i]), op.simplify(ends[i]), step);
    shape[axis] = op.simplify(cut.length);
    view.origin[axis] = shape[axis] == 0 ? 0 : cut.start;
    view.walks[axis].step = op.proves(le(shape[axis], 1)) ? 0 : step;
  }
  op.set_shape(0, std::move(shape));
  view_contents(op, 0, view);
}

void infer_slice(OpContext& op) {
  op.shape(0);
  slice(op, op.values(1), op.values(2));
}

void infer_slice_by_attributes(OpContext& op) {
  const std::vector<std::int64_t>& starts = op.required_attribute("starts", Kind::kInts).ints;
  const std::vector<std::int64_t>& ends = op.required_attribute("ends", Kind::kInts).ints;
  slice(op, {starts.begin(), starts.end()}, {ends.begin(), ends.end()});
}

bool concat_elements(OpContext& op, std::size_t axis) {
  bool any_listed = false;
  bool all_listed = true;
  for (std::size_t i = 0; i < op.input_count(); ++i) {
    (op.has_elements(i) ? any_listed : all_listed) = op.has_elements(i);
  }
  const auto dims = any_listed ? listable_output(op, 0) : std::nullopt;
  // A shape with a few entries from the data is worth following for the sake of the others.
  const bool is_shape =
      dims && dims->size() == 1 && dims->at(0) <= kMaxRank && is_integer(op.dtype(0));
  if (!dims || !(all_listed || is_shape)) return false;
  const std::int64_t rows =
      std::accumulate(dims->begin(), dims->begin() + static_cast<std::ptrdiff_t>(axis),
                      std::int64_t{1}, std::multiplies());
  Elements elements;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < op.input_count(); ++i) {
      if (!op.has_elements(i) && !listable_dims(op.shape(i))) return false;
      const Elements& part = op.has_elements(i) ? *op.elements(i) : op.values(i);
      const std::int64_t width = std::ssize(part) / rows;
      elements.insert(elements.end(), part.begin() + row * width, part.begin() + (row + 1) * width);
    }
  }
  op.set_elements(0, std::move(elements));
  return true;
}

void concat_patterns(OpContext& op, std::size_t axis) {
  IndexPattern joined;
  bool has_columns =
      axis + 1 == op.shape(0).size() && std::cmp_less_equal(op.input_count(), kMaxColumns);
  for (std::size_t i = 0; i < op.input_count(); ++i) {
    const IndexPattern* part = pattern_of(op, i);
    // The extremes of an empty part occur nowhere.
    if (part == nullptr || !op.proves(ge(op.shape(i)[axis], 1))) return;
    const Extremes& own = part->extremes;
    joined.extremes = i == 0 ? own
                             : Extremes{op.simplify(min(joined.extremes.min, own.min)),
                                        op.simplify(max(joined.extremes.max, own.max))};
    has_columns = has_columns && op.shape(i)[axis] == 1;
    joined.columns.push_back(own);
  }
  if (!has_columns) joined.columns.clear();
  op.output(0).pattern = std::make_shared<const IndexPattern>(std::move(joined));
}

void infer_concat(OpContext& op) {
  std::size_t ranked = 0;
  while (ranked + 1 < op.input_count() && !op.has_shape(ranked)) ++ranked;
  const std::size_t rank = op.shape(ranked).size();
  const std::size_t axis = op.axis(op.int_attr("axis"), rank);
  std::vector<Shape> shapes;
  for (std::size_t i = 0; i < op.input_count(); ++i) shapes.push_back(op.shape(i, rank));
  op.set_shape(0, concat_shape(op, shapes, axis, [&](std::size_t i) { return op.input_name(i); }));
  if (!concat_elements(op, axis)) concat_patterns(op, axis);
}

Shape split_sizes(OpContext& op, Expr dim) {
  const auto parts = static_cast<std::int64_t>(op.output_count());
  const std::span<const std::int64_t> listed = op.ints_attr("split");
  Shape sizes = op.has(1) ? dims_in(op, 1) : Shape(listed.begin(), listed.end());
  if (!sizes.empty()) {
    op.check(std::ssize(sizes) == parts, "it has {} sizes for {} outputs", sizes.size(), parts);
    op.check(std::ranges::none_of(listed, [](std::int64_t n) { return n < 0; }),
             "a size is negative");
    const Expr total = std::accumulate(sizes.begin(), sizes.end(), Expr(0));
    op.require(eq(total, dim), "the sizes {} do not add up to {}", sizes, dim);
    return sizes;
  }
  if (op.opset() < 18 || op.attribute("num_outputs") == nullptr) {
    sizes.assign(op.output_count(), op.divide(dim, parts, "the length of the axis"));
    return sizes;
  }
  op.check(op.int_attr("num_outputs") == parts, "num_outputs is not its {} outputs", parts);
  sizes.assign(op.output_count(), ceil_div(dim, parts));
  sizes.back() = dim - sizes[0] * (parts - 1);
  op.require(ge(sizes.back(), 0), "{} cannot be cut into {} parts of {}", dim, parts, sizes[0]);
  return sizes;
}

void infer_split(OpContext& op) {
  Shape shape = op.shape(0);
  const std::size_t axis = op.axis(op.int_attr("axis", 0), shape.size());
  op.check(op.output_count() > 0, "it has no outputs");
  const Shape sizes = split_sizes(op, shape[axis]);
  View view = View::identity(shape.size());
  for (std::size_t o = 0; o < sizes.size(); ++o) {
    shape[axis] = sizes[o];
    op.set_shape(o, shape);
    view_contents(op, o, view);
    view.origin[axis] = view.origin[axis] + sizes[o];
  }
}

// Reflecting takes two positions. ONNX Runtime merges the innermost padded axis with those after
// it before it counts them, so there one position can do.
Expr least_to_reflect(OpContext& op, const Elements& pads, const std::vector<std::size_t>& axes,
                      std::size_t i) {
  Condition is_merged = ge(element_count(slice_of(op.shape(0), axes[i] + 1)), 2);
  for (std::size_t k = 0; k < axes.size(); ++k) {
    if (axes[k] > axes[i]) is_merged = is_merged && eq(pads[k], 0) && eq(pads[k + axes.size()], 0);
  }
  return select(is_merged, 1, 2);
}

void pad(OpContext& op, const Elements& pads) {
  Shape shape = op.has(3) ? op.shape(0) : op.shape(0, pads.size() / 2);
  if (has_unknown_axes(op, 3)) {
    for (Expr& dim : shape) dim = op.dim_from_contents(3, "padded_size", std::nullopt);
    return op.set_shape(0, std::move(shape));
  }
  const std::vector<std::size_t> axes = axes_or_first(op, 3, shape.size(), shape.size());
  op.check(pads.size() == 2 * axes.size(), "it has {} pads for {} axes", pads.size(), axes.size());
  const std::string_view mode = op.string_attr("mode", "constant");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Expr before = pads[i];
    const Expr after = pads[i + axes.size()];
    Expr& dim = shape[axes[i]];
    if (mode != "constant") {
      const Expr left = dim + min(before, 0) + min(after, 0);
      const Expr least = mode == "reflect" ? least_to_reflect(op, pads, axes, i) : 1;
      op.require((le(before, 0) && le(after, 0)) || ge(left, least),
                 "{} padding needs {} or more positions on axis {}, but has {}", mode, least,
                 axes[i], left);
    }
    op.require(ge(dim + before + after, 0),
               "pads {} and {} remove more than the {} positions of axis {}", before, after, dim,
               axes[i]);
    dim = dim + before + after;
  }
  op.set_shape(0, shape);

  // Exporters pad lists of pads.
  const std::int64_t before =
      shape.size() == 1 && axes.size() == 1 ? pads[0].constant().value_or(-1) : -1;
  if (before < 0 || mode != "constant" || !op.has_elements(0) || op.opset() < 11) return;
  const auto dims = listable_output(op, 0);
  if (!dims || before > dims->at(0) ||
      (op.has(2) && (!op.has_elements(2) || op.elements(2)->size() != 1)))
    return;
  // The bits of 0.0 are 0 too.
  const Expr fill = op.has(2) ? op.elements(2)->at(0) : 0;
  Elements elements = concat(Elements(static_cast<std::size_t>(before), fill), *op.elements(0));
  elements.resize(static_cast<std::size_t>(dims->at(0)), fill);
  op.set_elements(0, std::move(elements));
}

void infer_pad(OpContext& op) { pad(op, op.values(1)); }

void infer_pad_by_attributes(OpContext& op) {
  const std::vector<std::int64_t>& pads = op.required_attribute("pads", Kind::kInts).ints;
  pad(op, {pads.begin(), pads.end()});
}

void infer_center_crop_pad(OpContext& op) {
  Shape shape = op.shape(0);
  const Shape sizes = dims_in(op, 1);
  const std::vector<std::size_t> axes = axes_or_first(op, 2, shape.size(), shape.size());
  op.check(sizes.size() == axes.size(), "it has {} sizes for {} axes", sizes.size(), axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = sizes[i];
  op.set_shape(0, std::move(shape));
}

constexpr auto kRows = std::to_array<OpRow>({
    {"CenterCropPad", 18, "input_data:T shape -> output_data:T", infer_center_crop_pad},
    {"Concat", 4, "input:T more*:T -> concat_result:T", infer_concat},
    {"Pad", 2, "data:T -> output:T", infer_pad_by_attributes},
    {"Pad", 11, "data:T pads:int64 constant_value?:T -> output:T", infer_pad},
    {"Pad", 18, "data:T pads:int64 constant_value?:T axes? -> output:T", infer_pad},
    {"Slice", 1, "data:T -> output:T", infer_slice_by_attributes},
    {"Slice", 10, "data:T starts:I ends:I axes?:I steps?:I -> output:T", infer_slice},
    {"Split", 2, "input:T -> outputs*:T", infer_split},
    {"Split", 13, "input:T split?:int64 -> outputs*:T", infer_split},
});

}  // namespace

Shape concat_shape(OpContext& op, std::span<const Shape> shapes, std::size_t axis,
                   const std::function<std::string_view(std::size_t)>& name_of) {
  Shape result = shapes[0];
  for (std::size_t i = 1; i < shapes.size(); ++i) {
    for (std::size_t k = 0; k < result.size(); ++k) {
      const Expr dim = shapes[i][k];
      if (k == axis) {
        result[k] = result[k] + dim;
      } else if (dim != result[k]) {
        op.require(eq(result[k], dim), "axis {} is {} from \"{}\" but {} from \"{}\"", k, result[k],
                   name_of(0), dim, name_of(i));
        if (symbolic::is_simpler(dim, result[k])) result[k] = dim;
      }
    }
  }
  return result;
}

std::span<const OpRow> onnx_ops::slicing() { return kRows; }

}  // namespace shapewright
