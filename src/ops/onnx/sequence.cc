#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "ops/elements.h"
#include "ops/families.h"
#include "ops/index_pattern.h"
#include "ops/iteration.h"
#include "ops/join.h"
#include "ops/onnx/reshape.h"
#include "ops/onnx/slicing.h"
#include "ops/padding/loops.h"
#include "ops/padding/moves.h"
#include "symbolic/scope.h"

namespace shapewright {
namespace {

using namespace padding;

// Longer sequences keep only what their items share.
constexpr std::int64_t kMaxListedItems = 256;
constexpr std::int64_t kMaxChosenItems = 8;

const Sequence& sequence_in(OpContext& op, std::size_t input) {
  const Value& value = op.input(input);
  op.check(value.sequence || !value.shape, "\"{}\" is not a sequence", op.input_name(input));
  if (!value.sequence) op.give_up_on(input);
  return *value.sequence;
}

void set_sequence(OpContext& op, std::size_t output, Sequence sequence) {
  if (sequence.items && std::ssize(*sequence.items) > kMaxListedItems)
    sequence = summarise(op, sequence);
  op.output(output).kind = ValueKind::kSequence;
  op.output(output).sequence = std::make_shared<const Sequence>(std::move(sequence));
}

// Any one item of the sequence in an input.
Value some_item(OpContext& op, std::size_t input) {
  const Sequence summary = summarise(op, sequence_in(op, input));
  Value item = summary.item_dims
                   ? Value::tensor(op.dtype(input), {})
                   : Value::unknown(op.dtype(input), "the items of a sequence have no common rank");
  item.from_data = true;
  if (!summary.item_dims || !item.shape) return item;
  for (const std::optional<Expr>& dim : *summary.item_dims) {
    item.shape->push_back(dim ? *dim : op.data_dim("item_size", summary.split_total));
  }
  return item;
}

// The position in an input, counted from the front; `fallback` if there is none.
Expr position_in(OpContext& op, std::size_t input, Expr length, Expr fallback, std::int64_t spare) {
  const Expr position = op.has(input) ? op.scalar(input) : fallback;
  op.require(ge(position, -length) && lt(position, length + spare),
             "position {} is out of bounds for a sequence of {}", position, length);
  return op.simplify(select(lt(position, 0), position + length, position));
}

void infer_empty(OpContext& op) {
  op.set_dtype(0, op.dtype_attr("dtype", DType::kFloat32));
  set_sequence(op, 0, sequence_of({}));
}

void infer_construct(OpContext& op) {
  std::vector<Value> items;
  for (std::size_t i = 0; i < op.input_count(); ++i) items.push_back(op.input(i));
  set_sequence(op, 0, sequence_of(std::move(items)));
}

void infer_insert(OpContext& op) {
  Sequence sequence = sequence_in(op, 0);
  const auto at = position_in(op, 2, sequence.length, sequence.length, 1).constant();
  if (sequence.items && at) {
    op.elements(1);
    sequence.items->insert(sequence.items->begin() + *at, op.input(1));
    sequence.split_total.reset();
  } else {
    sequence = summarise(op, sequence);
    share_items(op, sequence, sequence_of({op.input(1)}));
  }
  sequence.length = sequence.length + 1;
  set_sequence(op, 0, std::move(sequence));
}

void infer_erase(OpContext& op) {
  Sequence sequence = sequence_in(op, 0);
  const auto at = position_in(op, 1, sequence.length, -1, 0).constant();
  if (sequence.items && at) {
    sequence.items->erase(sequence.items->begin() + *at);
  } else {
    sequence = summarise(op, sequence);
  }
  sequence.split_total.reset();
  sequence.length = sequence.length - 1;
  set_sequence(op, 0, std::move(sequence));
}

void infer_at(OpContext& op) {
  const Sequence& sequence = sequence_in(op, 0);
  const Expr position = position_in(op, 1, sequence.length, 0, 0);
  if (const auto at = position.constant(); at && sequence.items) {
    op.output(0) = sequence.items->at(static_cast<std::size_t>(*at));
    return;
  }
  if (sequence.items && std::ssize(*sequence.items) <= kMaxChosenItems &&
      symbolic::origin_of(position) == symbolic::Origin::kInput) {
    // The sizes decide the position, so each item is one case.
    Value chosen = sequence.items->at(0);
    for (std::size_t k = 1; k < sequence.items->size(); ++k) {
      chosen = join(op, eq(position, static_cast<std::int64_t>(k)), (*sequence.items)[k], chosen);
    }
    op.output(0) = std::move(chosen);
    return;
  }
  op.output(0) = some_item(op, 0);
  std::optional<Shape>& shape = op.output(0).shape;
  if (sequence.split_total && sequence.split_chunk && shape) {
    const Expr chunk = *sequence.split_chunk;
    (*shape)[sequence.split_axis] = min(chunk, *sequence.split_total - chunk * position);
  }
}

void infer_length(OpContext& op) {
  op.set_shape(0, {});
  op.set_elements(0, {sequence_in(op, 0).length});
}

void split_by_sizes(OpContext& op, std::size_t axis, const Shape& sizes, bool keeps_axis) {
  Shape shape = op.shape(0);
  View view = View::identity(shape.size());
  if (!keeps_axis) {
    shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
    view.walks.erase(view.walks.begin() + static_cast<std::ptrdiff_t>(axis));
  }
  // Each item passes through output 0, where view_contents() puts its elements.
  const Value blank = op.output(0);
  std::vector<Value> items;
  for (const Expr size : sizes) {
    if (keeps_axis) shape[axis] = size;
    op.set_shape(0, shape);
    view_contents(op, 0, view);
    items.push_back(std::exchange(op.output(0), blank));
    view.origin[axis] = view.origin[axis] + size;
  }
  set_sequence(op, 0, sequence_of(std::move(items)));
}

void infer_split_to_sequence(OpContext& op) {
  const Shape& shape = op.shape(0);
  const std::size_t axis = op.axis(op.int_attr("axis", 0), shape.size());
  const Expr dim = op.simplify(shape[axis]);
  Sequence sequence{.split_total = dim, .split_axis = axis};
  auto& item_dims = sequence.item_dims.emplace(shape.begin(), shape.end());
  item_dims[axis].reset();
  if (op.has(1) && !op.shape(1).empty()) {
    sequence.length = op.shape(1, 1)[0];
    if (!listable_dims(op.shape(1))) {
      const IndexPattern* pattern = pattern_of(op, 1);
      if (pattern != nullptr && pattern->extremes.min == pattern->extremes.max) {
        const Expr each = pattern->extremes.min;
        op.require(eq(each * sequence.length, dim), "{} parts of {} do not add up to {}",
                   sequence.length, each, dim);
        item_dims[axis] = each;
      }
      return set_sequence(op, 0, std::move(sequence));
    }
    const Shape sizes = dims_in(op, 1);
    op.require(eq(std::accumulate(sizes.begin(), sizes.end(), Expr(0)), dim),
               "the sizes {} do not add up to {}", sizes, dim);
    return split_by_sizes(op, axis, sizes, true);
  }
  const bool keeps_axis = op.has(1) || op.flag("keepdims", true);
  const Expr chunk = op.has(1) ? op.scalar(1) : 1;
  op.require(ge(chunk, 1), "it cannot cut chunks of {}", chunk);
  sequence.length = op.simplify(ceil_div(dim, chunk));
  if (const auto count = sequence.length.constant(); count && *count <= kMaxListedItems) {
    Shape sizes(static_cast<std::size_t>(*count), chunk);
    if (!sizes.empty()) sizes.back() = dim - chunk * (*count - 1);
    return split_by_sizes(op, axis, sizes, keeps_axis);
  }
  sequence.split_chunk = chunk;
  if (op.proves(eq(mod(dim, chunk), 0))) item_dims[axis] = chunk;
  if (!keeps_axis) {
    item_dims.erase(item_dims.begin() + static_cast<std::ptrdiff_t>(axis));
    sequence.split_total.reset();
  }
  set_sequence(op, 0, std::move(sequence));
}

void concat_listed(OpContext& op, const std::vector<Value>& items, bool is_new_axis) {
  std::vector<Shape> shapes;
  std::size_t axis = 0;
  bool is_listed = true;
  Elements elements;
  for (const Value& item : items) {
    if (!item.shape) op.give_up("an item of its sequence has an unknown shape");
    Shape& shape = shapes.emplace_back(*item.shape);
    axis = op.axis(op.int_attr("axis"), shape.size() + (is_new_axis ? 1 : 0));
    if (is_new_axis) shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
    op.check(shape.size() == shapes[0].size(), "its items {} and {} differ in rank", shapes[0],
             shape);
    is_listed = is_listed && item.elements;
    if (is_listed) elements = concat(std::move(elements), *item.elements);
  }
  op.set_shape(0, concat_shape(op, shapes, axis, [&](std::size_t) { return op.input_name(0); }));
  if (is_listed && axis == 0 && listable_output(op, 0)) op.set_elements(0, std::move(elements));
}

void infer_concat_from_sequence(OpContext& op) {
  const Sequence& sequence = sequence_in(op, 0);
  const bool is_new_axis = op.flag("new_axis");
  op.require(ge(sequence.length, 1), "its sequence is empty");
  if (sequence.items) return concat_listed(op, *sequence.items, is_new_axis);
  std::optional<Shape> shape = some_item(op, 0).shape;
  if (!shape || !sequence.item_dims) op.give_up("the items of its sequence have no common rank");
  const std::size_t axis = op.axis(op.int_attr("axis"), shape->size() + (is_new_axis ? 1 : 0));
  if (sequence.split_total && sequence.split_chunk &&
      (is_new_axis || axis != sequence.split_axis)) {
    const Expr total = *sequence.split_total;
    const Expr chunk = *sequence.split_chunk;
    op.require(le(total, chunk) || eq(mod(total, chunk), 0), "chunks of {} from {} differ in size",
               chunk, total);
    (*shape)[sequence.split_axis] = min(total, chunk);
  }
  if (is_new_axis) {
    shape->insert(shape->begin() + static_cast<std::ptrdiff_t>(axis), sequence.length);
  } else if (sequence.split_total && sequence.split_axis == axis) {
    (*shape)[axis] = *sequence.split_total;
  } else {
    const std::optional<Expr>& each = (*sequence.item_dims)[axis];
    (*shape)[axis] = each ? *each * sequence.length : op.data_dim("concat_length", std::nullopt);
  }
  op.set_shape(0, *std::move(shape));
}

void infer_map(OpContext& op) {
  const Graph& body = op.graph_attr("body");
  op.check(body.inputs.size() == op.input_count() && body.outputs.size() == op.output_count(),
           "its body's inputs and outputs are not its own");
  Expr length = sequence_in(op, 0).length;
  bool is_listed = op.host().can_unroll();
  for (std::size_t i = 0; i < op.input_count(); ++i) {
    if (const std::shared_ptr<const Sequence>& sequence = op.input(i).sequence) {
      length = op.same(length, sequence->length, "the lengths of its sequences");
      is_listed = is_listed && sequence->items && !sequence->items->empty();
    }
  }
  std::vector<std::vector<Value>> results(op.output_count());
  const auto run = [&](std::size_t at) {
    std::vector<Value> inputs;
    for (std::size_t i = 0; i < op.input_count(); ++i) {
      const std::shared_ptr<const Sequence>& sequence = op.input(i).sequence;
      if (sequence && is_listed && sequence->items) {
        inputs.push_back(sequence->items->at(at));
      } else {
        inputs.push_back(sequence ? some_item(op, i) : op.input(i));
      }
    }
    std::vector<Value> outputs = op.host().run_graph(body, std::move(inputs));
    for (std::size_t o = 0; o < results.size(); ++o) results[o].push_back(std::move(outputs[o]));
  };
  const LocalSymbols locals(op);
  if (is_listed) {
    for (std::size_t at = 0; std::cmp_less(at, length.constant().value_or(0)); ++at) run(at);
  } else {
    Branch branch = op.host().ledger().explore(ge(length, 1), [&] { run(0); });
    std::erase_if(branch.constraints,
                  [&](const Constraint& c) { return locals.occur_in(c.expr.value()); });
    op.host().ledger().adopt(branch, ge(length, 1));
  }
  for (std::size_t o = 0; o < results.size(); ++o) {
    op.set_dtype(o, results[o].at(0).dtype);
    Sequence sequence = sequence_of(std::move(results[o]));
    if (!is_listed) sequence = locals.forget(summarise(op, sequence));
    sequence.length = length;
    set_sequence(op, o, std::move(sequence));
  }
}

void pad_empty(Context& pad) { pad.set(0, no_items()); }

void pad_construct(Context& pad) {
  State items = no_items();
  for (std::size_t i = 0; i < pad.op.input_count(); ++i)
    items = either_item(pad, items, pad.input(i));
  pad.set(0, std::move(items));
}

void pad_insert(Context& pad) { pad.set(0, either_item(pad, pad.input(0), pad.input(1))); }

void pad_erase(Context& pad) { pad.set(0, pad.input(0)); }

void pad_at(Context& pad) { pad.set(0, fitted(pad, pad.input(0), pad.shape(0))); }

// Padding never changes the length of a sequence that is followed.
void pad_length(Context& pad) {
  pad.input(0);
  pad.set(0, identical(pad.op.output(0), {0}));
}

void pad_split_to_sequence(Context& pad) {
  State items = either(pad, pad.input(0), pad.input(0));
  const std::size_t axis = pad.op.axis(pad.op.int_attr("axis", 0), items.axes.size());
  if (!is_plain(items.axes[axis]))
    give_up("cuts a padded axis into a sequence, which is not followed");
  if (!pad.op.has(1) && !pad.op.flag("keepdims", true))
    items.axes.erase(items.axes.begin() + static_cast<std::ptrdiff_t>(axis));
  pad.set(0, std::move(items));
}

void pad_concat_from_sequence(Context& pad) {
  const Shape& shape = pad.shape(0);
  const std::size_t axis = pad.op.axis(pad.op.int_attr("axis"), shape.size());
  State items = pad.input(0);
  if (items.has_axes && pad.op.flag("new_axis") && axis <= items.axes.size())
    items.axes.insert(items.axes.begin() + static_cast<std::ptrdiff_t>(axis), Axis{{1, 1}});
  if (items.has_axes && !is_plain(items.axes.at(axis)))
    give_up("joins a sequence along a padded axis, which is not followed");
  pad.set(0, fitted(pad, std::move(items), shape));
}

constexpr auto kSequenceRows = std::to_array<OpRow>({
    {"ConcatFromSequence", 11, "input_sequence:T -> concat_result:T", infer_concat_from_sequence,
     pad_concat_from_sequence, kComputes | trait::kContainer},
    {"SequenceAt", 11, "input_sequence:T position -> tensor:T", infer_at, pad_at, kHolds},
    {"SequenceConstruct", 11, "input:T more*:T -> output_sequence:T", infer_construct,
     pad_construct, kHolds},
    {"SequenceEmpty", 11, "-> output", infer_empty, pad_empty, kHolds},
    {"SequenceErase", 11, "input_sequence:T position? -> output_sequence:T", infer_erase, pad_erase,
     kHolds},
    {"SequenceInsert", 11, "input_sequence:T tensor:T position? -> output_sequence:T", infer_insert,
     pad_insert, kHolds},
    {"SequenceLength", 11, "input_sequence -> length:int64", infer_length, pad_length, kHolds},
    {"SequenceMap", 17, "input_sequence additional_inputs* -> out_sequence*", infer_map, kNoRoles,
     kComputes | trait::kContainer},
    {"SplitToSequence", 11, "input:T split? -> output_sequence:T", infer_split_to_sequence,
     pad_split_to_sequence, kReduces | trait::kContainer},
});

}  // namespace

std::span<const OpRow> onnx_ops::sequence() { return kSequenceRows; }

}  // namespace shapewright
