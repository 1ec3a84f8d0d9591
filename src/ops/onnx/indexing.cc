// Operators that read or write a tensor at the positions in another.

#include <algorithm>
#include <array>
#include <utility>

#include "ops/elements.h"
#include "ops/families.h"
#include "ops/index_pattern.h"
#include "ops/padding/contents.h"
#include "ops/padding/moves.h"
#include "ops/padding/pick.h"
#include "ops/padding/positions.h"
#include "symbolic/scope.h"

namespace shapewright {
namespace {

using namespace padding;
using Numbers = std::vector<std::int64_t>;

// Input 0 and the indices in input 1, when both are listed and the indices are numbers.
struct Listed {
  Elements data;
  Numbers dims;
  Numbers strides;
  Numbers indices;

  std::int64_t offset(std::size_t axis, std::int64_t index) const {
    return (index < 0 ? index + dims[axis] : index) * strides[axis];
  }
  Expr& at(std::int64_t flat) { return data.at(static_cast<std::size_t>(flat)); }
};

std::optional<Listed> listed(OpContext& op) {
  if (!op.has_elements(0) || !op.has_elements(1) || !listable_output(op, 0)) return std::nullopt;
  std::optional<Numbers> dims = constant_dims(op.shape(0));
  std::optional<Numbers> indices = constant_dims(op.values(1));
  if (!dims || !indices) return std::nullopt;
  return Listed{*op.elements(0), *dims, strides_of(*dims), *std::move(indices)};
}

void require_indices(OpContext& op, Expr dim) {
  op.check(op.dtype(1) == DType::kUnknown || is_integer(op.dtype(1)), "its indices are {}",
           op.dtype(1));
  if (pattern_of(op, 1) != nullptr) {
    require_indices_within(op, 1, -dim, dim);
  } else if (symbolic::origin_of(dim) == symbolic::Origin::kInput) {
    op.require(ge(dim, 1) || is_empty(op.shape(1)), "it indexes an empty axis of {}", op.shape(0));
  }
}

// A ramp gathered at positions that are a ramp, and all on one side of 0, is a ramp.
void gather_ramp(OpContext& op, std::size_t axis) {
  if (!may_have_pattern(op, 0)) return;
  const IndexPattern* indices = pattern_of(op, 1);
  if (indices == nullptr || !indices->ramp) return;
  const bool from_end = op.proves(lt(indices->extremes.max, 0));
  if (!from_end && !op.proves(ge(indices->extremes.min, 0))) return;
  View view = View::identity(op.shape(0).size());
  view.origin[axis] = indices->ramp->base + (from_end ? op.shape(0)[axis] : 0);
  auto at = view.walks.erase(view.walks.begin() + static_cast<std::ptrdiff_t>(axis));
  for (const Expr step : indices->ramp->steps) at = view.walks.insert(at, {axis, step}) + 1;
  view_contents(op, 0, view);
}

void infer_gather(OpContext& op) {
  const Shape& data = op.shape_of_min_rank(0, 1);
  const std::size_t axis = op.axis(op.int_attr("axis", 0), data.size());
  Shape shape = concat(concat(slice_of(data, 0, axis), op.shape(1)), slice_of(data, axis + 1));
  require_indices(op, data[axis]);
  op.set_shape(0, std::move(shape));
  std::optional<Listed> known = listed(op);
  if (!known) return gather_ramp(op, axis);
  const std::int64_t inner = known->strides[axis];
  Elements elements;
  for (std::int64_t row = 0; row < std::ssize(known->data); row += inner * known->dims[axis]) {
    for (const std::int64_t index : known->indices) {
      for (std::int64_t i = 0; i < inner; ++i) {
        elements.push_back(known->at(row + known->offset(axis, index) + i));
      }
    }
  }
  op.set_elements(0, std::move(elements));
}

// The checks that GatherElements and ScatterElements share; gives the axis.
std::size_t check_elementwise_indices(OpContext& op) {
  const std::size_t rank = op.shape(op.has_shape(0) ? 0 : 1).size();
  const Shape& data = op.shape(0, rank);
  const Shape& indices = op.shape(1, rank);
  const std::size_t axis = op.axis(op.int_attr("axis", 0), rank);
  for (std::size_t k = 0; k < rank; ++k) {
    if (k == axis) continue;
    op.require(le(indices[k], data[k]), "indices {} reach beyond data {} on axis {}", indices, data,
               k);
  }
  require_indices(op, data[axis]);
  return axis;
}

// For each index of GatherElements or ScatterElements, the flat position in the data.
Numbers elementwise_positions(OpContext& op, const Listed& known, std::size_t axis) {
  Ramp others{0, {known.strides.begin(), known.strides.end()}};
  others.steps[axis] = 0;
  Numbers positions =
      constant_dims(list_ramp(others, constant_dims(op.shape(1)).value_or(Numbers())))
          .value_or(Numbers());
  for (std::size_t i = 0; i < positions.size(); ++i)
    positions[i] += known.offset(axis, known.indices.at(i));
  return positions;
}

void gather_at(OpContext& op, Listed& known, const Numbers& positions) {
  Elements elements;
  for (const std::int64_t position : positions) elements.push_back(known.at(position));
  op.set_elements(0, std::move(elements));
}

void scatter_at(OpContext& op, Listed& known, const Numbers& positions) {
  if (!op.has_elements(2) || op.string_attr("reduction", "none") != "none") return;
  for (std::size_t i = 0; i < positions.size(); ++i) known.at(positions[i]) = op.elements(2)->at(i);
  op.set_elements(0, std::move(known.data));
}

void infer_gather_elements(OpContext& op) {
  const std::size_t axis = check_elementwise_indices(op);
  op.set_shape(0, op.shape(1));
  if (auto known = listed(op)) gather_at(op, *known, elementwise_positions(op, *known, axis));
}

void infer_scatter_elements(OpContext& op) {
  const std::size_t axis = check_elementwise_indices(op);
  op.expect_shape(2, op.shape(1));
  same_shape(op);
  if (auto known = listed(op)) scatter_at(op, *known, elementwise_positions(op, *known, axis));
}

// The shape of what the index tuples of GatherND or ScatterND pick out.
Shape picked_shape(OpContext& op, std::size_t batch_dims) {
  const Shape& data = op.shape_of_min_rank(0, batch_dims + 1);
  Shape outer = op.shape_of_min_rank(1, batch_dims + 1);
  const std::optional<std::int64_t> width = op.simplify(outer.back()).constant();
  if (!width) op.give_up("the rank depends on the last dim of its indices");
  outer.pop_back();
  const std::size_t depth = batch_dims + static_cast<std::size_t>(*width);
  op.check(depth <= data.size(), "its indices have {} columns for data {}", *width, data);
  for (std::size_t k = 0; k < batch_dims; ++k)
    outer[k] = op.same(outer[k], data[k], "the batch dims");

  const IndexPattern* pattern = pattern_of(op, 1);
  for (std::size_t k = batch_dims; pattern != nullptr && k < depth; ++k) {
    if (*width == 1 || std::cmp_equal(pattern->columns.size(), *width)) {
      const Extremes& column = *width == 1 ? pattern->extremes : pattern->columns[k - batch_dims];
      require_indices_within(op, 1, column, -data[k], data[k]);
    }
  }
  return concat(outer, slice_of(data, depth));
}

// The flat positions in the data of every element picked; nothing if an index was left unchecked.
std::optional<Numbers> tuple_positions(OpContext& op, const Listed& known) {
  const auto width = static_cast<std::size_t>(op.shape(1).back().constant().value_or(0));
  if (width == 0) return std::nullopt;
  Numbers positions;
  for (std::size_t tuple = 0; tuple < known.indices.size(); tuple += width) {
    std::int64_t start = 0;
    for (std::size_t k = 0; k < width; ++k) {
      const std::int64_t index = known.indices[tuple + k];
      if (index < -known.dims[k] || index >= known.dims[k]) return std::nullopt;
      start += known.offset(k, index);
    }
    for (std::int64_t i = 0; i < known.strides[width - 1]; ++i) positions.push_back(start + i);
  }
  return positions;
}

void infer_gather_nd(OpContext& op) {
  const std::int64_t batch_dims = op.int_attr("batch_dims", 0);
  op.check(batch_dims >= 0 && batch_dims < kMaxRank, "its batch_dims is {}", batch_dims);
  op.set_shape(0, picked_shape(op, static_cast<std::size_t>(batch_dims)));
  std::optional<Listed> known = batch_dims == 0 ? listed(op) : std::nullopt;
  if (!known) return;
  if (const auto positions = tuple_positions(op, *known)) gather_at(op, *known, *positions);
}

void infer_scatter_nd(OpContext& op) {
  same_shape(op);
  op.expect_shape(2, picked_shape(op, 0));
  std::optional<Listed> known = listed(op);
  if (!known) return;
  if (const auto positions = tuple_positions(op, *known)) scatter_at(op, *known, *positions);
}

// Embedding tables often keep a row of zeros for the padding.
bool is_zero_row(Constant table, const Bounds& index) {
  if (!table.data) table.data = table.bulk;
  if (!table.data || !is_float(table.dtype) || !index.is_point() || index.lo < 0 ||
      index.lo >= static_cast<double>(table.dims[0]))
    return false;
  const std::int64_t width = table.count / table.dims[0];
  const std::int64_t start = static_cast<std::int64_t>(index.lo) * width;
  for (std::int64_t i = start; i < start + width; ++i) {
    if (table.real_at(i) != 0) return false;
  }
  return true;
}

void pad_gather(Context& pad) {
  const Shape& shape = pad.shape(0);
  const State& data = pad.input(0);
  const std::size_t axis = pad.op.axis(pad.op.int_attr("axis", 0), data.axes.size());
  Operand operand{&data};
  for (std::size_t k = 0; k < data.axes.size(); ++k) {
    const std::size_t to = k < axis ? k : k + shape.size() - data.axes.size();
    operand.roles.push_back(k == axis ? kOwn : static_cast<int>(to));
  }
  const Index index = index_in(pad, 1, axis, axis, shape.size());
  State y = pick(pad, shape, operand, {index});
  if (const auto& table = pad.op.input(0).constant;
      table != nullptr && axis == 0 && index.operand) {
    // The output grows where the indices do, so the two have the same regions.
    const std::vector<Bounds>& rows = index.operand->state->bounds;
    for (std::size_t region = 1; region < rows.size() && rows.size() == y.bounds.size(); ++region) {
      if (is_zero_row(*table, rows[region])) y.bounds[region] = Bounds::of(0);
    }
  }
  pad.set(0, std::move(y));
}

// The indices may be shorter than the data on the other axes, so those are read by position.
void pad_gather_elements(Context& pad) {
  const Shape& shape = pad.shape(0);
  const std::size_t axis = pad.op.axis(pad.op.int_attr("axis", 0), shape.size());
  Operand data = kept(pad.input(0), shape.size());
  std::vector indices{index_in(pad, 1, axis, 0, shape.size())};
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (k != axis && pad.equal(pad.op.shape(0)[k], shape[k])) continue;
    data.roles[k] = kOwn;
    if (k == axis) continue;
    indices.push_back({k, Ramp{0, Shape(shape.size(), 0)}});
    indices.back().ramp->steps[k] = 1;
  }
  pad.set(0, pick(pad, shape, data, indices));
}

// One column of the tuples in input 1, whose other axes become the first of `rank`.
Index column_of(Context& pad, std::size_t column, std::size_t axis, std::size_t rank) {
  const State& tuples = pad.input(1);
  const std::size_t outer = tuples.axes.size() - 1;
  Column own{pad.shared_input(1)};
  if (!tuples.columns.empty()) {
    own = tuples.columns.at(column);
  } else if (const IndexPattern* pattern = pattern_of(pad.op, 1);
             pattern != nullptr && pattern->ramp) {
    own.ramp = pattern->ramp;
    own.ramp->base = own.ramp->base + own.ramp->steps.back() * static_cast<std::int64_t>(column);
  }
  Index index{.axis = axis, .from_data = pad.op.input(1).from_data};
  if (own.ramp) {
    index.ramp =
        Ramp{own.ramp->base, concat(slice_of(own.ramp->steps, 0, outer), Shape(rank - outer, 0))};
  } else {
    index.operand = kept_except(*own.state, outer);
    index.term = term::at(value_of(*own.state), outer,
                          term::number(tuples.columns.empty() ? static_cast<double>(column) : 0));
  }
  return index;
}

std::size_t tuple_width(Context& pad) {
  return static_cast<std::size_t>(pad.op.simplify(pad.op.shape(1).back()).constant().value_or(0));
}

void pad_gather_nd(Context& pad) {
  const Shape& shape = pad.shape(0);
  const State& data = pad.input(0);
  const auto batch_dims = static_cast<std::size_t>(pad.op.int_attr("batch_dims", 0));
  const std::size_t depth = batch_dims + tuple_width(pad);
  Operand operand{&data};
  std::vector<Index> indices;
  for (std::size_t k = 0; k < data.axes.size(); ++k) {
    const bool is_indexed = k >= batch_dims && k < depth;
    const std::size_t to = k < batch_dims ? k : k + shape.size() - data.axes.size();
    operand.roles.push_back(is_indexed ? kOwn : static_cast<int>(to));
    if (is_indexed) indices.push_back(column_of(pad, k - batch_dims, k, shape.size()));
  }
  pad.set(0, pick(pad, shape, operand, indices));
}

// Exporters write `x[:, a:b] = y` like this. An indexed axis is followed if the updates run along
// all of it in order; otherwise it must be no different in the two runs.
void pad_scatter_nd(Context& pad) {
  const Shape& shape = pad.shape(0);
  const State& data = pad.input(0);
  const State& updates = pad.input(2);
  const std::size_t outer = pad.op.shape(1).size() - 1;
  const std::size_t depth = tuple_width(pad);
  if (pad.op.string_attr("reduction", "none") != "none")
    give_up("has a reduction, which is not followed");
  Operand written{&updates, std::vector<int>(outer, kWhole)};
  for (std::size_t k = depth; k < shape.size(); ++k) written.roles.push_back(static_cast<int>(k));
  bool covers_all = pad.runs.proves(!is_empty(pad.op.shape(1)));
  for (std::size_t k = 0; k < depth; ++k) {
    const std::optional<Ramp> ramp = column_of(pad, k, k, outer).ramp;
    const std::optional<std::size_t> along = ramp ? counting_axis(*ramp) : std::nullopt;
    if (along && written.roles[*along] == kWhole && pad.equal(pad.op.shape(1)[*along], shape[k])) {
      written.roles[*along] = static_cast<int>(k);
    } else if (is_plain(data.axes[k]) &&
               (ramp ? pad.runs.is_same(*ramp) : pad.input(1).is_identical())) {
      covers_all = covers_all && shape[k] == 1;
    } else {
      give_up("writes to positions of a padded axis, which are not followed");
    }
  }
  const auto rule = [&](std::span<const Bounds> x) { return covers_all ? x[0] : join(x[0], x[1]); };
  State y =
      varying(combine(pad, shape, {written, kept(data, shape.size())}, rule, Fresh::kRepeated));
  if (covers_all) y.term = as_read(pad, updates.term, written, shape);
  pad.set(0, std::move(y));
}

void pad_scatter_elements(Context& pad) {
  const Shape& shape = pad.shape(0);
  const std::size_t axis = pad.op.axis(pad.op.int_attr("axis", 0), shape.size());
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (k == axis ? !is_plain(pad.input(0).axes[k]) || !is_plain(pad.input(1).axes[k])
                  : !pad.equal(shape[k], pad.op.shape(1)[k])) {
      give_up("writes to positions of a padded axis, which are not followed");
    }
  }
  std::vector<Operand> operands;
  for (std::size_t i = 0; i < 3; ++i) operands.push_back(kept_except(pad.input(i), axis, axis + 1));
  pad.set(0, combine(pad, shape, operands));
}

constexpr auto kIndexingRows = std::to_array<OpRow>({
    {"Gather", 1, "data:T indices -> output:T", infer_gather, pad_gather,
     kRearranges | trait::kTakesPositions | trait::kAnyWidth},
    {"GatherElements", 11, "data:T indices -> output:T", infer_gather_elements, pad_gather_elements,
     kRearranges | trait::kTakesPositions | trait::kAnyWidth},
    {"GatherND", 11, "data:T indices:int64 -> output:T", infer_gather_nd, pad_gather_nd,
     kRearranges | trait::kTakesPositions | trait::kAnyWidth},
    {"Scatter", 9, "data:T indices updates:T -> output:T", infer_scatter_elements,
     pad_scatter_elements, kComputes | trait::kTakesPositions},
    {"ScatterElements", 11, "data:T indices updates:T -> output:T", infer_scatter_elements,
     pad_scatter_elements, kComputes | trait::kTakesPositions},
    {"ScatterND", 11, "data:T indices:int64 updates:T -> output:T", infer_scatter_nd,
     pad_scatter_nd, kComputes | trait::kTakesPositions},
});

}  // namespace

std::span<const OpRow> onnx_ops::indexing() { return kIndexingRows; }

}  // namespace shapewright
