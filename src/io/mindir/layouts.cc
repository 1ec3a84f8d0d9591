// Operators that move, cut or join elements.

#include <algorithm>
#include <array>
#include <utility>

#include "io/mindir/translations.h"

namespace shapewright::mindir {
namespace {

using Detail = std::string_view;

std::int64_t from_front(std::int64_t axis, const Item& x) {
  const std::int64_t rank = rank_of(x);
  expect(axis >= -rank && axis < rank);
  return axis < 0 ? axis + rank : axis;
}

Item plain(Builder& out, const Call& call, Detail op) {
  Item y = out.node(op, {call.at(0)});
  if (op != "NonZero") y.dims = call.at(0).dims;
  return op == "NonZero" ? out.helper("Transpose", {y}, {{"perm", Ints{1, 0}}}) : y;
}

Item reshape(Builder& out, const Call& call, Detail) {
  return out.node("Reshape", {call.at(0), out.vector(call.at(1, "shape"))}, {{"allowzero", 1}});
}

Item flatten(Builder& out, const Call& call, Detail) {
  const Item& x = call.at(0);
  if (call.op == "Flatten") return out.node("Flatten", {x});
  const Item shape = out.helper("Shape", {x});
  const auto dims = [&](std::int64_t first, std::int64_t last) {
    return out.helper("Slice", {shape, out.constant({first}), out.constant({last})});
  };
  const Items pieces{dims(0, from_front(call.integer(1, "", 0), x)), out.constant({-1}),
                     dims(from_front(call.integer(2, "", -1), x) + 1, rank_of(x))};
  return out.node("Reshape", {x, out.helper("Concat", pieces, {{"axis", 0}})});
}

Item unit_axes(Builder& out, const Call& call, Detail op) {
  const Ints axes = integers_of(call.at(1, "axis"));
  return out.node(op, {call.at(0), axes.empty() ? Item() : out.constant(axes)});
}

Item transpose(Builder& out, const Call& call, Detail) {
  Ints order = integers_of(call.at(1, "perm"));
  for (std::int64_t& axis : order) axis += axis < 0 ? std::ssize(order) : 0;
  return out.node("Transpose", {call.at(0)}, {{"perm", std::move(order)}});
}

Item transpose_pair(Builder& out, const Call& call, Detail) {
  return swap_axes(out, call.at(0), call.integer(1, "", 0), call.integer(2, "", -1), false);
}

Item join(Builder& out, const Call& call, Detail how) {
  const bool is_tuple = call.at(0).is_tuple();
  const std::int64_t axis = call.integer(is_tuple ? 1 : Call::kNamed, "axis", 0);
  Items pieces = is_tuple ? leaves_of(call.at(0)) : call.inputs;
  expect(!pieces.empty() && (is_tuple || !call.named("axis").is_none()));
  for (Item& piece : pieces) {
    piece = out.cast(piece, call.result().dtype);
    if (how == "stack") piece = out.unsqueeze(piece, {axis});
  }
  return out.node("Concat", pieces, {{"axis", axis}});
}

std::size_t result_count(const Call& call) {
  expect(!call.stored.items().empty());
  return call.stored.items().size();
}

Item split_evenly(Builder& out, const Call& call, Detail) {
  const bool is_chunk = call.op.starts_with("Chunk");
  const std::int64_t count = call.integer(is_chunk ? 1 : 2, "output_num", 1);
  expect(std::cmp_equal(count, result_count(call)));
  return Item::group(out.node_with_outputs(
      result_count(call), "Split", {call.at(0)},
      {{"axis", call.integer(is_chunk ? 2 : 1, "axis", 0)}, {"num_outputs", count}}));
}

Item split_by_size(Builder& out, const Call& call, Detail) {
  const std::size_t count = result_count(call);
  const std::int64_t axis = call.integer(2, "split_dim", 0);
  Item sizes = call.at(1, "size_splits");
  if (!sizes.is_tuple()) {
    const std::int64_t size = integer_of(sizes);
    Items each(count - 1, Item::of(size));
    each.push_back(
        out.helper("Sub", {out.dim(call.at(0), axis), Item::of(size * std::ssize(each))}));
    sizes = Item::group(std::move(each));
  }
  expect(std::ranges::none_of(sizes.items(), [](const Item& size) { return size.integer < 0; }));
  return Item::group(out.node_with_outputs(count, "Split", {call.at(0), sizes}, {{"axis", axis}}));
}

Item unstack(Builder& out, const Call& call, Detail) {
  const std::int64_t axis = call.integer(1, "axis", 0);
  const std::size_t count = result_count(call);
  Items pieces = out.node_with_outputs(count, "Split", {call.at(0), out.constant(Ints(count, 1))},
                                       {{"axis", axis}});
  for (Item& piece : pieces) piece = out.helper("Squeeze", {piece, out.constant({axis})});
  return Item::group(std::move(pieces));
}

// A subscript such as x[1:, None, ..., 0], sorted by what each entry does.
struct Subscript {
  Items starts;
  Items ends;
  Items steps;
  Ints axes;
  std::vector<std::pair<std::int64_t, Item>> picks;
  Ints new_axes;
};

Subscript read_subscript(Builder& out, const Call& call) {
  constexpr std::size_t kMaskBits = 30;
  const Items starts = out.elements(call.at(1));
  const Items ends = out.elements(call.at(2));
  const Items steps = out.elements(call.at(3));
  expect(ends.size() == starts.size() && steps.size() == starts.size() &&
         starts.size() <= kMaskBits);
  Subscript subscript;
  std::int64_t axis = 0;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const auto has = [&](std::size_t position, std::string_view mask, std::size_t entry) {
      return (call.integer(position, mask, 0) >> entry & 1) != 0;
    };
    if (has(6, "ellipsis_mask", i)) {
      axis = rank_of(call.at(0));
      for (std::size_t k = i + 1; k < starts.size(); ++k)
        axis -= has(7, "new_axis_mask", k) ? 0 : 1;
    } else if (has(7, "new_axis_mask", i)) {
      subscript.new_axes.push_back(axis + std::ssize(subscript.new_axes) -
                                   std::ssize(subscript.picks));
    } else if (has(8, "shrink_axis_mask", i)) {
      subscript.picks.emplace_back(axis++, starts[i]);
    } else {
      const bool from_edge = has(4, "begin_mask", i);
      const bool to_edge = has(5, "end_mask", i);
      expect(steps[i].is_whole() || !(from_edge || to_edge));
      const bool is_forward = steps[i].integer > 0;
      if (!from_edge || !to_edge || steps[i].integer != 1) {
        subscript.starts.push_back(from_edge ? Item::of(is_forward ? 0 : -1) : starts[i]);
        subscript.ends.push_back(to_edge ? Item::of(is_forward ? INT64_MAX : INT64_MIN) : ends[i]);
        subscript.steps.push_back(steps[i]);
        subscript.axes.push_back(axis);
      }
      ++axis;
    }
  }
  return subscript;
}

Item strided_slice(Builder& out, const Call& call, Detail) {
  Subscript subscript = read_subscript(out, call);
  Item y = call.at(0);
  bool is_helper = false;
  const auto apply = [&](std::string_view op, const Items& inputs,
                         const Attributes& attributes = {}) {
    y = out.node_with_outputs(1, op, inputs, attributes, is_helper)[0];
    is_helper = true;
  };
  if (!subscript.axes.empty()) {
    apply("Slice", {y, Item::group(subscript.starts), Item::group(subscript.ends),
                    out.constant(subscript.axes), Item::group(subscript.steps)});
  }
  std::ranges::reverse(subscript.picks);
  for (const auto& [axis, index] : subscript.picks) apply("Gather", {y, index}, {{"axis", axis}});
  if (!subscript.new_axes.empty()) apply("Unsqueeze", {y, out.constant(subscript.new_axes)});
  if (!is_helper) apply("Identity", {y});
  return y;
}

Item end_of(Builder& out, const Item& start, const Item& length) {
  if (length.is_whole() && length.integer == -1) return Item::of(INT64_MAX);
  if (start.is_whole() && length.is_whole()) {
    const std::int64_t end = integer_of(start) + integer_of(length);
    return Item::of(start.integer < 0 && end == 0 ? INT64_MAX : end);
  }
  expect(start.integer >= 0);
  return out.helper("Add", {out.cast(start, DType::kInt64), out.cast(length, DType::kInt64)});
}

// ONNX shortens a slice that runs past the end, where MindSpore refuses it.
void require_length(Builder& out, const Item& slice, std::int64_t axis, const Item& length) {
  if (length.is_whole() && length.integer == -1) return;
  out.helper("mindspore::Require",
             {out.helper("Equal", {out.dim(slice, axis), out.cast(length, DType::kInt64)})});
}

Item slice(Builder& out, const Call& call, Detail) {
  const Items starts = out.elements(call.at(1));
  const Items lengths = out.elements(call.at(2));
  expect(starts.size() == lengths.size());
  Items ends;
  for (std::size_t k = 0; k < starts.size(); ++k)
    ends.push_back(end_of(out, starts[k], lengths[k]));
  Item y = out.node("Slice", {call.at(0), Item::group(starts), Item::group(ends)});
  for (std::size_t k = 0; k < starts.size(); ++k)
    require_length(out, y, static_cast<std::int64_t>(k), lengths[k]);
  return y;
}

Item slice_axis(Builder& out, const Call& call, Detail by) {
  const std::int64_t axis = integer_of(call.at(1));
  const Item end = by == "length" ? end_of(out, call.at(2), call.at(3)) : call.at(3);
  Item y = out.node("Slice", {call.at(0), out.vector(call.at(2)), out.vector(end),
                              out.constant({axis}), out.constant({call.integer(4, "", 1)})});
  if (by == "length") require_length(out, y, axis, call.at(3));
  return y;
}

Item reverse(Builder& out, const Call& call, Detail) {
  const Ints axes = integers_of(call.at(1, "axis"));
  const Item back = out.constant(Ints(axes.size(), -1));
  return out.node("Slice", {call.at(0), back, out.constant(Ints(axes.size(), INT64_MIN)),
                            out.constant(axes), back});
}

Item gather(Builder& out, const Call& call, Detail) {
  expect(call.integer(3, "batch_dims", 0) == 0);
  return out.node("Gather", {call.at(0), call.at(1)}, {{"axis", call.integer(2, "axis", 0)}});
}

Item gather_along(Builder& out, const Call& call, Detail op) {
  return out.node(op, {call.at(0), call.at(2)}, {{"axis", integer_of(call.at(1))}});
}

Item by_coordinates(Builder& out, const Call& call, Detail op) {
  Items inputs{call.at(0), out.cast(call.at(1), DType::kInt64)};
  if (op == "ScatterND") inputs.push_back(call.at(2));
  return out.node(op, inputs);
}

Item embedding(Builder& out, const Call& call, Detail) {
  expect(call.at(3).is_none());  // max_norm rescales the rows
  return out.node("Gather", {call.at(1), call.at(0)});
}

Item one_hot(Builder& out, const Call& call, Detail) {
  const Item values = out.helper(
      "Concat", {out.unsqueeze(call.at(3), {0}), out.unsqueeze(call.at(2), {0})}, {{"axis", 0}});
  expect(call.at(1).integer >= 0);
  return out.node("OneHot", {call.at(0), call.at(1), values},
                  {{"axis", call.integer(4, "axis", -1)}});
}

Item broadcast(Builder& out, const Call& call, Detail) {
  if (call.op == "ExpandAs")
    return out.node("Expand", {call.at(0), out.helper("Shape", {call.at(1)})});
  Items sizes = out.elements(call.at(1, "shape"));
  for (Item& size : sizes) {
    if (size.is_whole() && size.integer == -1) size = Item::of(1);
  }
  return out.node("Expand", {call.at(0), Item::group(std::move(sizes))});
}

Item tile(Builder& out, const Call& call, Detail) {
  Items repeats = out.elements(call.at(1));
  const std::int64_t rank = rank_of(call.at(0));
  while (std::ssize(repeats) < rank) repeats.insert(repeats.begin(), Item::of(1));
  const Item x = out.unsqueeze(call.at(0), counting(0, std::ssize(repeats) - rank));
  return out.node("Tile", {x, Item::group(std::move(repeats))});
}

Item triangle(Builder& out, const Call& call, Detail half) {
  return out.node("Trilu", {call.at(0), Item::of(call.integer(1, "diagonal", 0))},
                  {{"upper", half == "upper" ? 1 : 0}});
}

// `Pad` and `MirrorPad` list both ends of every axis; the others start from the last axis.
Item pad(Builder& out, const Call& call, Detail mode) {
  if (mode.empty()) {
    constexpr auto kModes = std::to_array<Detail>({"constant", "reflect", "edge", "wrap"});
    mode =
        kModes.at(call.choice(Call::kNamed, "mode", {"constant", "reflect", "edge", "circular"}));
  }
  const Items pairs = out.elements(call.at(1, "paddings"));
  expect(pairs.size() % 2 == 0 && call.flag(Call::kNamed, "paddings_contiguous", true));
  const bool is_from_front = call.op == "Pad" || call.op == "MirrorPad";
  const std::size_t count = pairs.size() / 2;
  Items amounts(pairs.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) amounts[i % 2 * count + i / 2] = pairs[i];
  Ints axes = counting(0, static_cast<std::int64_t>(count));
  for (std::int64_t& axis : axes) axis = is_from_front ? axis : -1 - axis;
  const Item& x = call.at(0);
  const Item value = call.at(2).is_none() ? Item() : out.cast(call.at(2), x.dtype);
  return out.node("Pad", {x, Item::group(std::move(amounts)), value, out.constant(axes)},
                  {{"mode", mode}});
}

constexpr auto kLayoutsRows = std::to_array<Translation>({
    {"Identity identity TensorMove Contiguous Clone StopGradient", plain, "Identity"},
    {"Roll", plain, "mindspore::Opaque"},
    {"NonZero", plain, "NonZero"},
    {"Reshape View", reshape},
    {"Flatten FlattenExt", flatten},
    {"ExpandDims ExpandDimsView", unit_axes, "Unsqueeze"},
    {"Squeeze", unit_axes, "Squeeze"},
    {"Transpose TransposeView", transpose},
    {"TransposeExt TransposeExtView TExt", transpose_pair},
    {"Concat", join},
    {"Stack StackExt Pack", join, "stack"},
    {"Split Chunk ChunkView", split_evenly},
    {"SplitV SplitTensor SplitTensorView SplitWithSize SplitWithSizeView", split_by_size},
    {"Unstack UnstackExtView", unstack},
    {"StridedSlice", strided_slice},
    {"Slice", slice},
    {"SliceExt SliceExtView", slice_axis},
    {"Narrow NarrowView", slice_axis, "length"},
    {"ReverseV2", reverse},
    {"Gather GatherV2 SparseGatherV2", gather},
    {"GatherD", gather_along, "GatherElements"},
    {"IndexSelect SelectExt SelectExtView", gather_along, "Gather"},
    {"GatherNd", by_coordinates, "GatherND"},
    {"TensorScatterUpdate", by_coordinates, "ScatterND"},
    {"Embedding", embedding},
    {"OneHot OneHotExt", one_hot},
    {"BroadcastTo BroadcastToView DynamicBroadcastTo ExpandAs", broadcast},
    {"Tile Repeat", tile},
    {"Tril TrilExt", triangle},
    {"Triu", triangle, "upper"},
    {"Pad PadV3 MirrorPad ConstantPadND", pad},
    {"ReflectionPad1D ReflectionPad2D ReflectionPad3D", pad, "reflect"},
    {"ReplicationPad1D ReplicationPad2D ReplicationPad3D", pad, "edge"},
});

}  // namespace

Item swap_axes(Builder& out, const Item& x, std::int64_t a, std::int64_t b, bool is_helper) {
  Ints order = counting(0, rank_of(x));
  std::swap(order[static_cast<std::size_t>(from_front(a, x))],
            order[static_cast<std::size_t>(from_front(b, x))]);
  return out.node_with_outputs(1, "Transpose", {x}, {{"perm", std::move(order)}}, is_helper)[0];
}

std::span<const Translation> layout_translations() { return kLayoutsRows; }

}  // namespace shapewright::mindir
