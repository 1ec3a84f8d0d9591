#include "ops/op_context.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/interrupt.h"
#include "base/text.h"
#include "graph/source_op.h"
#include "symbolic/algebra.h"
#include "symbolic/print.h"
#include "tensor/dtype.h"

namespace shapewright {
namespace {

using Kind = Attribute::Kind;
using symbolic::Origin;

[[noreturn]] void stop(std::shared_ptr<const std::string> reason,
                       std::optional<Diagnostic> error = std::nullopt) {
  RuleStop signal;
  signal.reason = std::move(reason);
  signal.error = std::move(error);
  throw std::move(signal);
}

}  // namespace

std::string MessageArg::text() const {
  if (const Expr* e = std::get_if<Expr>(&value_)) return symbolic::to_short_string(*e);
  if (const Shape* const* shape = std::get_if<const Shape*>(&value_)) {
    return symbolic::to_short_string(**shape);
  }
  return printable(std::get<std::string_view>(value_));
}

OpContext::OpContext(RuleHost& host, const Node& node, std::string_view label, std::int64_t opset,
                     std::span<Value* const> inputs, std::span<Value> outputs)
    : host_(&host), node_(&node), label_(label), opset_(opset), inputs_(inputs), outputs_(outputs) {
  // Every visit to a node starts here.
  check_interrupt();
}

Value& OpContext::input(std::size_t i) {
  check(has(i), "input {} is missing", i);
  return *inputs_[i];
}

std::string_view OpContext::input_name(std::size_t i) const {
  return has(i) ? host_->value_name(node_->inputs[i]) : "";
}

const Shape& OpContext::shape(std::size_t i) {
  const Value& value = input(i);
  check(value.kind == ValueKind::kTensor, "\"{}\" is not a tensor", input_name(i));
  if (!value.shape) give_up_on(i);
  return *value.shape;
}

const Shape& OpContext::shape(std::size_t i, std::size_t rank) {
  Value& value = input(i);
  if (!value.shape && value.kind == ValueKind::kTensor) {
    // The engine hands over a copy of such an input, so this does not outlive the rule.
    Shape dims(rank);
    for (Expr& dim : dims) dim = unknown_dim(i);
    value.shape = std::move(dims);
  }
  const Shape& dims = shape(i);
  check(dims.size() == rank, "\"{}\" must have rank {}, but is {}", input_name(i), rank, dims);
  return dims;
}

const Shape& OpContext::shape_of_min_rank(std::size_t i, std::size_t rank) {
  const Shape& dims = shape(i);
  check(dims.size() >= rank, "\"{}\" must have rank {} or more, but is {}", input_name(i), rank,
        dims);
  return dims;
}

bool OpContext::has_elements(std::size_t i) const { return has(i) && is_listable(*inputs_[i]); }

const Elements* OpContext::elements(std::size_t i) {
  return has(i) ? list_elements(*inputs_[i]) : nullptr;
}

const Elements& OpContext::values(std::size_t i) {
  Value& value = input(i);
  check(!is_float(value.dtype) && value.dtype != DType::kString,
        "\"{}\" must hold integers, not {}", input_name(i), value.dtype);
  if (const Elements* known = list_elements(value, kMaxReadableElements)) return *known;
  const Expr length = element_count(shape(i));
  if (!length.is_known()) give_up_on(i);
  const std::int64_t count = length.constant().value_or(kInt64Max);
  if (count > kMaxFollowedElements) {
    give_up(fmt::format("{} has {} elements, which are not followed", quote(input_name(i)),
                        to_string(length)));
  }
  symbolic::Symbol symbol{.name = "data_value", .origin = Origin::kData, .range = {}};
  symbol.node = label_;
  if (value.dtype == DType::kBool) symbol.range = {0, 1};
  if (value.reason || !value.from_data) {
    symbol.origin = Origin::kUnknown;
    symbol.reason = value.reason ? *value.reason
                                 : fmt::format("the values of {} could not be worked out",
                                               quote(input_name(i)));
  }
  Elements fresh(static_cast<std::size_t>(count));
  for (Expr& element : fresh) element = host_->ledger().scope().add_symbol(symbol);
  value.elements = std::make_shared<const Elements>(std::move(fresh));
  return *value.elements;
}

Expr OpContext::scalar(std::size_t i) {
  if (!input(i).shape) shape(i, 0);
  const Elements& all = values(i);
  check(all.size() == 1, "\"{}\" must have one element, but has {}", input_name(i), all.size());
  return all[0];
}

Condition OpContext::condition(std::size_t i) {
  if (!has_elements(i) && !(has_shape(i) && constant_dims(shape(i)))) {
    // Whatever its shape is, it has one element.
    return ne(input(i).reason ? unknown_dim(i) : data_dim("flag", 1), 0);
  }
  return symbolic::as_condition(scalar(i));
}

std::vector<std::int64_t> OpContext::numbers(std::size_t i) {
  Elements all = values(i);
  for (Expr& element : all) element = simplify(element);
  std::optional<std::vector<std::int64_t>> result = constant_dims(all);
  if (!result) {
    if (input(i).reason) give_up_on(i);
    give_up(fmt::format("the values of {} are not fixed", quote(input_name(i))));
  }
  return *std::move(result);
}

const Attribute* OpContext::attribute(std::string_view name) const {
  const Attribute* found = node_->attribute(name);
  return found == nullptr || found->reference.empty() ? found : host_->resolve(*found);
}

const Attribute* OpContext::attribute(std::string_view name, Kind kind) {
  const Attribute* found = attribute(name);
  check(found == nullptr || found->kind == kind, "attribute {} has the wrong type", name);
  return found;
}

const Attribute& OpContext::required_attribute(std::string_view name, Kind kind) {
  const Attribute* found = attribute(name, kind);
  if (found == nullptr) fail("invalid-node", "attribute {} is missing", {name});
  return *found;
}

std::int64_t OpContext::int_attr(std::string_view name) {
  return required_attribute(name, Kind::kInt).integer;
}

std::int64_t OpContext::int_attr(std::string_view name, std::int64_t fallback) {
  const Attribute* found = attribute(name, Kind::kInt);
  return found != nullptr ? found->integer : fallback;
}

bool OpContext::flag(std::string_view name, bool fallback) {
  return int_attr(name, fallback ? 1 : 0) != 0;
}

float OpContext::float_attr(std::string_view name, float fallback) {
  const Attribute* found = attribute(name, Kind::kFloat);
  return found != nullptr ? found->real : fallback;
}

std::string_view OpContext::string_attr(std::string_view name, std::string_view fallback) {
  const Attribute* found = attribute(name, Kind::kString);
  return found != nullptr ? found->string : fallback;
}

std::span<const std::int64_t> OpContext::ints_attr(std::string_view name) {
  const Attribute* found = attribute(name, Kind::kInts);
  return found != nullptr ? found->ints : std::span<const std::int64_t>();
}

const Graph& OpContext::graph_attr(std::string_view name) {
  const std::shared_ptr<Graph>& graph = required_attribute(name, Kind::kGraph).graph;
  if (!graph) fail("invalid-node", "attribute {} is empty", {name});
  return *graph;
}

DType OpContext::dtype_attr(std::string_view name, DType fallback) {
  const std::int64_t number = int_attr(name, 0);
  return number == 0 ? fallback : dtype_from_onnx(number);
}

std::size_t OpContext::axis(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  check(axis >= -count && axis < count, "axis {} is out of range for rank {}", axis, rank);
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

std::vector<std::size_t> OpContext::axes(std::span<const std::int64_t> axes, std::size_t rank) {
  std::vector<std::size_t> result;
  for (const std::int64_t given : axes) {
    const std::size_t index = axis(given, rank);
    check(std::ranges::count(result, index) == 0, "axis {} is given twice", index);
    result.push_back(index);
  }
  return result;
}

bool OpContext::holds_from_now_on(Condition condition) {
  return condition.is_true() ||
         host_->ledger().record(condition, ConstraintKind::kRequirement, label_);
}

void OpContext::fail(std::string_view code, std::string_view message,
                     std::initializer_list<MessageArg> args) {
  std::string text;
  for (const MessageArg& arg : args) {
    const std::size_t slot = message.find("{}");
    if (slot == std::string_view::npos) break;
    text.append(message.substr(0, slot)).append(arg.text());
    message.remove_prefix(slot + 2);
  }
  const std::string where = fmt::format("{} {}", printable(source_op(*node_)), quote(label_));
  stop(std::make_shared<const std::string>(where + " fails"),
       Diagnostic{.code = std::string(code),
                  .node = std::string(label_),
                  .message = fmt::format("{}: {}{}", where, text, message)});
}

void OpContext::assume(Condition condition) {
  if (!condition.is_true() &&
      !host_->ledger().record(condition, ConstraintKind::kAssumption, label_)) {
    give_up("the sizes are too large for exact arithmetic");
  }
}

void OpContext::give_up(std::string_view why) {
  stop(std::make_shared<const std::string>(
      fmt::format("at {} {}, {}", printable(source_op(*node_)), quote(label_), why)));
}

void OpContext::give_up_on(std::size_t i) {
  if (input(i).reason) stop(input(i).reason);
  give_up(fmt::format("the shape of {} is unknown", quote(input_name(i))));
}

void OpContext::warn(std::string code, std::string message, std::string hint) {
  host_->ledger().report({std::move(code), Severity::kWarning, std::string(label_),
                          std::move(message), std::move(hint)});
}

Expr OpContext::same(Expr a, Expr b, std::string_view what) {
  require(eq(a, b), "{} must agree, but {} is not {}", what, a, b);
  return symbolic::is_simpler(b, a) ? b : a;
}

void OpContext::expect_shape(std::size_t i, const Shape& expected) {
  if (!has_shape(i)) return;
  const Shape& actual = shape(i, expected.size());
  for (std::size_t k = 0; k < actual.size(); ++k) {
    require(eq(actual[k], expected[k]), "\"{}\" must be {}, but is {}", input_name(i), expected,
            actual);
  }
}

Expr OpContext::divide(Expr a, Expr b, std::string_view what) {
  require(ge(b, 1), "{} cannot be divided by {}", what, b);
  require(eq(mod(a, b), 0), "{}, {}, is not a multiple of {}", what, a, b);
  return floor_div(a, b);
}

Shape OpContext::broadcast(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  for (std::size_t k = 1; k <= std::min(a.size(), b.size()); ++k) {
    Expr x = a[a.size() - k];
    Expr y = b[b.size() - k];
    if (x != y && x != 1 && y != 1) {
      x = simplify(x);
      y = simplify(y);
      // If one is already a broadcast of the other, that was required then.
      const Expr joint = symbolic::broadcast(x, y);
      if (x.is_constant() || y.is_constant() || (joint != x && joint != y)) {
        require(eq(x, y) || eq(x, 1) || eq(y, 1), "cannot broadcast {} with {}: {} against {}", a,
                b, x, y);
      }
    }
    result[result.size() - k] = symbolic::broadcast(x, y);
  }
  return result;
}

void OpContext::expect_broadcast_to(std::size_t i, const Shape& target) {
  if (!has_shape(i)) return;
  const Shape& given = shape(i);
  constexpr std::string_view kMessage = "\"{}\" is {}, which does not broadcast to {}";
  check(given.size() <= target.size(), kMessage, input_name(i), given, target);
  for (std::size_t k = 1; k <= given.size(); ++k) {
    const Expr dim = given[given.size() - k];
    require(eq(dim, target[target.size() - k]) || eq(dim, 1), kMessage, input_name(i), given,
            target);
  }
}

Expr OpContext::data_dim(std::string_view stem, std::optional<Expr> bound, std::int64_t least) {
  symbolic::Symbol symbol{.name = std::string(stem),
                          .origin = Origin::kData,
                          .range = {least, kInt64Max},
                          .node = std::string(label_)};
  if (bound) {
    symbol.bound = simplify(*bound);
    symbol.range.hi = std::max(least, symbolic::declared_range(*symbol.bound).hi);
    if (symbol.range.is_point()) return least;
  }
  return host_->ledger().scope().add_symbol(std::move(symbol));
}

Expr OpContext::unknown_dim(std::size_t i) {
  const std::shared_ptr<const std::string>& reason = input(i).reason;
  return host_->ledger().scope().add_symbol(
      {.name = "unknown",
       .origin = Origin::kUnknown,
       .range = {0, kInt64Max},
       .node = std::string(label_),
       .reason =
           reason ? *reason : fmt::format("{} could not be worked out", quote(input_name(i)))});
}

Expr OpContext::dim_from_contents(std::size_t i, std::string_view stem, std::optional<Expr> bound) {
  return input(i).from_data && !input(i).reason ? data_dim(stem, bound) : unknown_dim(i);
}

void OpContext::set_elements(std::size_t o, Elements elements) {
  output(o).elements = std::make_shared<const Elements>(std::move(elements));
}

void same_shape(OpContext& op) { op.set_shape(0, op.shape(0)); }

Condition is_empty(const Shape& shape) {
  Condition empty = false;
  for (const Expr dim : shape) {
    if (symbolic::declared_range(dim).lo <= 0) empty = empty || eq(dim, 0);
  }
  return empty;
}

Shape slice_of(const Shape& shape, std::size_t first, std::size_t last) {
  last = std::min(last, shape.size());
  return {shape.begin() + static_cast<std::ptrdiff_t>(std::min(first, last)),
          shape.begin() + static_cast<std::ptrdiff_t>(last)};
}

Shape concat(Shape front, const Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

}  // namespace shapewright
