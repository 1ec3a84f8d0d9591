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
#include "ops/padding/moves.h"
#include "ops/padding/pick.h"
#include "ops/padding/slide.h"
#include "symbolic/algebra.h"

namespace shapewright {
namespace {

using namespace padding;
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

// Cuts `shape` down to that of the slice.
View slice_view(OpContext& op, Shape& shape) {
  const auto given = [&](std::size_t input, std::string_view name) {
    if (op.has(input)) return op.values(input);
    const std::vector<std::int64_t>& numbers = op.required_attribute(name, Kind::kInts).ints;
    return Elements(numbers.begin(), numbers.end());
  };
  const Elements starts = given(1, "starts");
  const Elements ends = given(2, "ends");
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
  return view;
}

void infer_slice(OpContext& op) {
  Shape shape = op.shape(0);
  if (has_unknown_axes(op, 3)) {
    for (Expr& dim : shape) dim = op.dim_from_contents(3, "slice_length", dim);
    return op.set_shape(0, std::move(shape));
  }
  const View view = slice_view(op, shape);
  op.set_shape(0, std::move(shape));
  view_contents(op, 0, view);
}

void pad_slice(Context& pad) {
  Shape shape = pad.op.shape(0);
  const View view = slice_view(pad.op, shape);
  pad.as_sizes({1, 2, 3, 4});
  pad.set(0, viewed(pad, view, pad.shape(0)));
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

void pad_concat(Context& pad) {
  const Shape& shape = pad.shape(0);
  const std::size_t axis = pad.op.axis(pad.op.int_attr("axis"), shape.size());
  std::vector<const State*> parts;
  for (std::size_t i = 0; i < pad.op.input_count(); ++i) parts.push_back(&pad.input(i));
  State joined = concatenated(pad, parts, axis, shape);
  const auto is_column = [&](const State* part) { return part->shape()[axis] == 1; };
  if (axis + 1 == shape.size() && std::ranges::all_of(parts, is_column)) {
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const IndexPattern* pattern = pattern_of(pad.op, i);
      joined.columns.push_back(
          {pad.shared_input(i), pattern != nullptr ? pattern->ramp : std::nullopt});
    }
  }
  pad.set(0, std::move(joined));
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

void pad_split(Context& pad) {
  pad.input(0);
  pad.as_sizes({1});
  const Shape& whole = pad.op.shape(0);
  const std::size_t axis = pad.op.axis(pad.op.int_attr("axis", 0), whole.size());
  View view = View::identity(whole.size());
  for (std::size_t o = 0; o < pad.op.output_count(); ++o) {
    pad.attempt(o, [&] { return viewed(pad, view, pad.shape(o)); });
    view.origin[axis] = view.origin[axis] + pad.shape(o)[axis];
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

Elements pads_of(OpContext& op) {
  if (op.has(1)) return op.values(1);
  const std::vector<std::int64_t>& pads = op.required_attribute("pads", Kind::kInts).ints;
  return {pads.begin(), pads.end()};
}

void infer_pad(OpContext& op) {
  const Elements pads = pads_of(op);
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

Reach reach_of_pad(Context& pad, std::size_t axis, Expr before, Expr after, const Bounds& fill) {
  const std::string_view mode = pad.op.string_attr("mode", "constant");
  if (!pad.runs.is_same(before))
    displace("pads the start of an axis by an amount that depends on the padded size",
             pad.op.shape(0)[axis]);
  Reach reach{.axis = axis, .outputs_within = [=](Expr inputs) { return inputs + before; }};
  if (mode == "constant") {
    reach.is_like_the_end = [=](const Bounds& tail, const Bounds&) {
      return fill.is_point() && tail.is(fill.lo);
    };
    reach.keeps_zones = pad.runs.proves_in_both(ge(after, 0));
  } else if (!pad.runs.proves(le(before, 0))) {
    if (mode == "wrap" && !is_plain(pad.input(0).axes[axis]))
      displace("copies the end of a padded axis to its start", pad.op.shape(0)[axis]);
    const Expr copied = mode == "reflect" ? before + 1 : 1;
    reach.outputs_within = [=](Expr inputs) {
      return select(ge(inputs, copied), inputs + before, 0);
    };
  }
  return reach;
}

void pad_pad(Context& pad) {
  OpContext& op = pad.op;
  const State& x = pad.input(0);
  const Elements pads = pads_of(op);
  const std::vector<std::size_t> axes = axes_or_first(op, 3, x.axes.size(), x.axes.size());
  pad.as_sizes({1, 3});
  const Bounds fill = pad.parameter(2, op.float_attr("value", 0));
  std::vector<Reach> reaches;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Expr before = pads.at(i);
    const Expr after = pads.at(i + axes.size());
    if (before != 0 || after != 0)
      reaches.push_back(reach_of_pad(pad, axes[i], before, after, fill));
  }
  const bool adds_fill = !reaches.empty() && op.string_attr("mode", "constant") == "constant";
  pad.set(0, slide(pad, pad.shape(0), kept(x, x.axes.size()), reaches,
                   [&](const Bounds& read) { return adds_fill ? join(read, fill) : read; }));
}

void infer_center_crop_pad(OpContext& op) {
  Shape shape = op.shape(0);
  const Shape sizes = dims_in(op, 1);
  const std::vector<std::size_t> axes = axes_or_first(op, 2, shape.size(), shape.size());
  op.check(sizes.size() == axes.size(), "it has {} sizes for {} axes", sizes.size(), axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = sizes[i];
  op.set_shape(0, std::move(shape));
}

void pad_center_crop_pad(Context& pad) {
  const State& x = pad.input(0);
  Operand operand = kept(x, x.axes.size());
  for (const std::size_t axis : axes_or_first(pad.op, 2, x.axes.size(), x.axes.size())) {
    if (!pad.runs.is_same(size_of(x.axes[axis])))
      displace("takes the middle of a padded axis", size_of(x.axes[axis]), Cause::Kind::kStray);
    operand.roles[axis] = kWhole;
  }
  pad.as_sizes({1});
  pad.set(0, combine(pad, pad.shape(0), {operand}));
}

constexpr auto kSlicingRows = std::to_array<OpRow>({
    {"CenterCropPad", 18, "input_data:T shape -> output_data:T", infer_center_crop_pad,
     pad_center_crop_pad, kComputes},
    {"Concat", 4, "input:T more*:T -> concat_result:T", infer_concat, pad_concat,
     Nature(trait::kMoves | trait::kAnyWidth, cost_per_output, range_of_any)},
    {"Pad", 2, "data:T -> output:T", infer_pad, pad_pad, kComputes},
    {"Pad", 11, "data:T pads:int64 constant_value?:T -> output:T", infer_pad, pad_pad, kComputes},
    {"Pad", 18, "data:T pads:int64 constant_value?:T axes? -> output:T", infer_pad, pad_pad,
     kComputes},
    {"Slice", 1, "data:T -> output:T", infer_slice, pad_slice, kRearranges | trait::kAnyWidth},
    {"Slice", 10, "data:T starts:I ends:I axes?:I steps?:I -> output:T", infer_slice, pad_slice,
     kRearranges | trait::kAnyWidth},
    {"Split", 2, "input:T -> outputs*:T", infer_split, pad_split,
     moving(cost_per_input) | trait::kAnyWidth},
    {"Split", 13, "input:T split?:int64 -> outputs*:T", infer_split, pad_split,
     moving(cost_per_input) | trait::kAnyWidth},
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

std::span<const OpRow> onnx_ops::slicing() { return kSlicingRows; }

}  // namespace shapewright
