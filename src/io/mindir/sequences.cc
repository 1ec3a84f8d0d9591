// Shapes, tuples and scalars: the Python that a dynamic export keeps in its graph.

#include <algorithm>
#include <array>
#include <utility>

#include "io/mindir/translations.h"

namespace shapewright::mindir {
namespace {

using Detail = std::string_view;

Item first(Builder&, const Call& call, Detail) { return call.at(0); }

Item make_tuple(Builder&, const Call& call, Detail) { return Item::group(call.inputs); }

Items items_of(const Item& tuple) {
  expect(tuple.is_tuple());
  return {tuple.items().begin(), tuple.items().end()};
}

Item get_item(Builder& out, const Call& call, Detail) {
  expect(call.at(0).is_tuple());
  const std::span<const Item> items = call.at(0).items();
  if (call.at(1).is_tensor() && !call.at(1).constant) {
    expect(std::ranges::all_of(items, [](const Item& item) {
      return item.is_whole() || (rank_of(item) == 0 && is_integer(item.dtype));
    }));
    return out.node("Gather", {call.at(0), call.at(1)});
  }
  const std::int64_t index = integer_of(call.at(1));
  expect(index >= -std::ssize(items) && index < std::ssize(items));
  return items[static_cast<std::size_t>(index < 0 ? index + std::ssize(items) : index)];
}

Item set_item(Builder&, const Call& call, Detail) {
  Items items = items_of(call.at(0));
  const std::int64_t index = integer_of(call.at(1));
  expect(index >= -std::ssize(items) && index < std::ssize(items));
  items[static_cast<std::size_t>(index < 0 ? index + std::ssize(items) : index)] = call.at(2);
  return Item::group(std::move(items));
}

Item concatenate(Builder&, const Call& call, Detail how) {
  Items items = items_of(call.at(0));
  for (const Item& item : how == "append" ? Items{call.at(1)} : items_of(call.at(1)))
    items.push_back(item);
  return Item::group(std::move(items));
}

Item slice_sequence(Builder&, const Call& call, Detail) {
  const Items items = items_of(call.at(0));
  const std::int64_t count = std::ssize(items);
  const auto position = [&](std::size_t argument, std::int64_t absent) {
    const Item& given = call.at(argument);
    expect(given.is_none() || given.is_whole());
    const std::int64_t index = given.is_none() ? absent : given.integer;
    return std::clamp<std::int64_t>(index < 0 ? index + count : index, 0, count);
  };
  const std::int64_t step = call.integer(3, "", 1);
  expect(step > 0);
  Items kept;
  for (std::int64_t i = position(1, 0); i < position(2, count); i += step)
    kept.push_back(items[static_cast<std::size_t>(i)]);
  return Item::group(std::move(kept));
}

Item length(Builder&, const Call& call, Detail) {
  return Item::of(call.op == "Rank" ? rank_of(call.at(0)) : std::ssize(items_of(call.at(0))));
}

Item measure(Builder& out, const Call& call, Detail op) { return out.node(op, {call.at(0)}); }

Item shape(Builder& out, const Call& call, Detail) {
  const std::int64_t rank = rank_of(call.at(0));
  Item whole = out.node("Shape", {call.at(0)});
  whole.dims = Ints{rank};
  if (call.stored.is_tensor()) return whole;
  Items sizes = out.elements(whole);
  for (Item& size : sizes) size.is_size = true;
  Item tuple = Item::group(std::move(sizes));
  tuple.value = whole.value;
  return tuple;
}

Item to_tensor(Builder& out, const Call& call, Detail) {
  const DType dtype = call.result().dtype;
  if (!call.at(0).is_tuple()) return out.cast(call.at(0), dtype);
  Items items = items_of(call.at(0));
  if (is_integer(dtype) && std::ranges::none_of(items, &Item::is_tuple))
    return out.vector(call.at(0));
  expect(!items.empty());
  for (Item& item : items) item = out.unsqueeze(out.cast(item, dtype), {0});
  return out.node("Concat", items, {{"axis", 0}});
}

Item to_tuple(Builder& out, const Call& call, Detail) {
  return Item::group(out.elements(call.at(0)));
}

Item to_scalar(Builder& out, const Call& call, Detail) {
  if (rank_of(call.at(0)) == 0) return call.at(0);
  return out.node("Reshape", {call.at(0), out.constant({})});
}

// A plain bool wherever the file settles it, so that only the branch taken is read.
Item equal(Builder& out, const Item& a, const Item& b) {
  if (a.is_number() && b.is_number()) return Item::of_bool(a.real == b.real);
  if ((a.is_size && b.real < 0) || (b.is_size && a.real < 0)) return Item::of_bool(false);
  if (a.is_tensor() && a.value != kNoValue && a.value == b.value) return Item::of_bool(true);
  expect(!is_float(a.dtype) && !is_float(b.dtype) && rank_of(a) == 0 && rank_of(b) == 0 &&
         a.kind != Item::Kind::kFloat && b.kind != Item::Kind::kFloat);
  return out.helper("Equal", {out.cast(a, DType::kInt64), out.cast(b, DType::kInt64)});
}

Item combine(Builder& out, Detail op, const Items& truths) {
  const bool decisive = op == "Or";
  Item result = Item::of_bool(!decisive);
  for (const Item& truth : truths) {
    if (truth.is_whole() && (truth.integer != 0) == decisive) return truth;
    if (!truth.is_whole()) result = result.is_whole() ? truth : out.helper(op, {result, truth});
  }
  return result;
}

Item contains(Builder& out, const Call& call, Detail) {
  Items truths = items_of(call.at(1));
  for (Item& item : truths) item = equal(out, call.at(0), item);
  return combine(out, "Or", truths);
}

Item tuples_equal(Builder& out, const Call& call, Detail) {
  Items truths = items_of(call.at(0));
  const Items others = items_of(call.at(1));
  if (truths.size() != others.size()) return Item::of_bool(false);
  for (std::size_t i = 0; i < truths.size(); ++i) truths[i] = equal(out, truths[i], others[i]);
  return combine(out, "And", truths);
}

Item is_same(Builder& out, const Call& call, Detail sense) {
  const Item& a = call.at(0);
  const Item& b = call.at(1);
  Item same = a.is_none() || b.is_none() ? Item::of_bool(a.kind == b.kind) : equal(out, a, b);
  if (sense != "not") return same;
  return same.is_whole() ? Item::of_bool(same.integer == 0) : out.helper("Not", {same});
}

// These ask about the shape at run time, when all of it is known.
Item never(Builder&, const Call&, Detail) { return Item::of_bool(false); }

constexpr auto kSequencesRows = std::to_array<Translation>({
    {"Load Depend Return ListToTuple TupleToList mutable", first},
    {"MakeTuple make_tuple MakeList make_list RealMakeTuple", make_tuple},
    {"TupleGetItem tuple_getitem ListGetItem list_getitem RealTupleGetItem", get_item},
    {"tuple_setitem list_setitem", set_item},
    {"SequenceAdd", concatenate},
    {"ListAppend", concatenate, "append"},
    {"SequenceSlice", slice_sequence},
    {"sequence_len Rank", length},
    {"Shape", shape},
    {"TensorShape DynamicShape", measure, "Shape"},
    {"Size", measure, "Size"},
    {"ScalarToTensor TupleToTensor ListToTensor", to_tensor},
    {"TensorToTuple TensorToList", to_tuple},
    {"TensorToScalar", to_scalar},
    {"InSequence", contains},
    {"tuple_equal list_equal", tuples_equal},
    {"is_", is_same},
    {"is_not", is_same, "not"},
    {"IsDimUnKnown IsShapeUnKnown IsElementUnknown", never},
});

}  // namespace

std::span<const Translation> sequence_translations() { return kSequencesRows; }

}  // namespace shapewright::mindir
