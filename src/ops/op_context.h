#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/graph.h"
#include "ops/ledger.h"
#include "ops/value.h"
#include "shapewright/expr.h"

namespace shapewright {

/// Ends a rule. Outputs that it has not set stay unknown.
struct RuleStop : std::exception {
  /// Set if the node is at fault; otherwise the rule merely cannot tell.
  std::optional<Diagnostic> error;
  std::shared_ptr<const std::string> reason;
};

/// What rules need from the pass that calls them.
class RuleHost {
 public:
  virtual ~RuleHost() = default;
  virtual Ledger& ledger() = 0;
  virtual std::string_view value_name(ValueId value) const = 0;
  /// Follows a function body's reference to the caller's attribute; null if that is not set.
  virtual const Attribute* resolve(const Attribute& attribute) const = 0;
  /// The outputs of a subgraph, given its inputs.
  virtual std::vector<Value> run_graph(const Graph& graph, std::vector<Value> inputs) = 0;
  /// False once so many nodes have been visited again that loops should no longer be unrolled.
  virtual bool can_unroll() const = 0;
};

/// Fills a "{}" in a message, which is formatted only if it is shown.
class MessageArg {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  MessageArg(Expr value) : value_(value) {}
  MessageArg(std::integral auto value) : value_(Expr(static_cast<std::int64_t>(value))) {}
  MessageArg(const Shape& shape) : value_(&shape) {}
  MessageArg(DType dtype) : value_(to_string(dtype)) {}
  MessageArg(std::string_view text) : value_(text) {}
  MessageArg(const std::string& text) : value_(text) {}
  MessageArg(const char* text) : value_(text) {}
  // NOLINTEND(google-explicit-constructor)

  std::string text() const;

 private:
  std::variant<Expr, const Shape*, std::string_view> value_;
};

/// One node, as its rule sees it. Before the rule runs, the inputs have been checked against the
/// operator's signature, and the outputs have the dtypes that it implies.
class OpContext {
 public:
  OpContext(RuleHost& host, const Node& node, std::string_view label, std::int64_t opset,
            std::span<Value* const> inputs, std::span<Value> outputs);

  const Node& node() const { return *node_; }
  /// The node's name, after those of the function calls that lead to it.
  std::string_view label() const { return label_; }
  /// The version at which the model imports this node's domain.
  std::int64_t opset() const { return opset_; }
  RuleHost& host() { return *host_; }
  symbolic::Facts& facts() { return host_->ledger().facts(); }
  bool proves(Condition condition) { return condition.is_true() || facts().proves(condition); }
  Expr simplify(Expr e) { return e.is_constant() ? e : facts().simplify(e); }

  // Inputs.

  std::size_t input_count() const { return inputs_.size(); }
  bool has(std::size_t i) const { return i < inputs_.size() && inputs_[i] != nullptr; }
  Value& input(std::size_t i);
  std::string_view input_name(std::size_t i) const;
  DType dtype(std::size_t i) { return input(i).dtype; }
  bool has_shape(std::size_t i) const { return has(i) && inputs_[i]->shape.has_value(); }
  /// Gives up if the rank is unknown.
  const Shape& shape(std::size_t i);
  /// Checks the rank. An input of unknown rank gets unknown dims, so prefer this to shape(i).
  const Shape& shape(std::size_t i, std::size_t rank);
  const Shape& shape_of_min_rank(std::size_t i, std::size_t rank);
  /// Whether elements(i) will give something, without the cost of decoding a constant.
  bool has_elements(std::size_t i) const;
  /// Null unless the contents are known.
  const Elements* elements(std::size_t i);
  /// The elements of a small integer or bool input, with a new symbol for each that is not known.
  const Elements& values(std::size_t i);
  /// The same for an input with one element.
  Expr scalar(std::size_t i);
  /// The truth of a bool input with one element.
  Condition condition(std::size_t i);
  /// Gives up unless every element is a known number.
  std::vector<std::int64_t> numbers(std::size_t i);

  // Attributes. Those without a default must be present.

  const Attribute* attribute(std::string_view name) const;
  const Attribute* attribute(std::string_view name, Attribute::Kind kind);
  const Attribute& required_attribute(std::string_view name, Attribute::Kind kind);
  std::int64_t int_attr(std::string_view name);
  std::int64_t int_attr(std::string_view name, std::int64_t fallback);
  bool flag(std::string_view name, bool fallback = false);
  float float_attr(std::string_view name, float fallback);
  std::string_view string_attr(std::string_view name, std::string_view fallback);
  /// Empty if absent.
  std::span<const std::int64_t> ints_attr(std::string_view name);
  const Graph& graph_attr(std::string_view name);
  /// An attribute that holds an ONNX dtype number; absent or 0 gives the fallback.
  DType dtype_attr(std::string_view name, DType fallback);
  /// From [-rank, rank) to [0, rank).
  std::size_t axis(std::int64_t axis, std::size_t rank);
  /// The same for several, which must differ.
  std::vector<std::size_t> axes(std::span<const std::int64_t> axes, std::size_t rank);

  // Conditions.

  /// The node fails at sizes where this does not hold. The message says what is wrong there.
  template <class... Args>
  void require(Condition condition, std::string_view message, const Args&... args) {
    if (!holds_from_now_on(condition)) fail("illegal-size", message, {MessageArg(args)...});
  }
  /// The node is malformed, at every size, unless this holds.
  template <class... Args>
  void check(bool holds, std::string_view message, const Args&... args) {
    if (!holds) fail("invalid-node", message, {MessageArg(args)...});
  }
  /// Limits the answer to sizes where this holds; gives up if there are none.
  void assume(Condition condition);
  [[noreturn]] void give_up(std::string_view why);
  /// Gives up for the reason that input `i` is unknown.
  [[noreturn]] void give_up_on(std::size_t i);
  void warn(std::string code, std::string message, std::string hint);

  /// Requires two dims to be equal, and gives the simpler. `what` names them: "the batch size".
  Expr same(Expr a, Expr b, std::string_view what);
  /// Requires input `i`, if it is there and its rank is known, to have this shape.
  void expect_shape(std::size_t i, const Shape& expected);
  /// Requires that `a` is a multiple of `b`, which must be positive, and gives the quotient.
  Expr divide(Expr a, Expr b, std::string_view what);
  /// NumPy's rule.
  Shape broadcast(const Shape& a, const Shape& b);
  /// Requires that input `i`, if it is there and its rank is known, broadcasts to `target` without
  /// changing it.
  void expect_broadcast_to(std::size_t i, const Shape& target);

  /// A new dim that the data decide. `stem` names it: "nonzero_count".
  Expr data_dim(std::string_view stem, std::optional<Expr> bound, std::int64_t least = 0);
  /// A new dim that is unknown because input `i` is.
  Expr unknown_dim(std::size_t i);
  /// A new dim that follows from the contents of input `i`: data-dependent if they come from the
  /// data, and otherwise unknown.
  Expr dim_from_contents(std::size_t i, std::string_view stem, std::optional<Expr> bound);

  // Outputs. Setting one that the node does not have does nothing.

  std::size_t output_count() const { return outputs_.size(); }
  bool wants(std::size_t o) const { return o < outputs_.size() && node_->outputs[o] != kNoValue; }
  Value& output(std::size_t o) { return o < outputs_.size() ? outputs_[o] : unused_; }
  void set_shape(std::size_t o, Shape shape) { output(o).shape = std::move(shape); }
  void set_dtype(std::size_t o, DType dtype) { output(o).dtype = dtype; }
  void set_elements(std::size_t o, Elements elements);

 private:
  bool holds_from_now_on(Condition condition);
  [[noreturn]] void fail(std::string_view code, std::string_view message,
                         std::initializer_list<MessageArg> args);

  RuleHost* host_;
  const Node* node_;
  std::string_view label_;
  std::int64_t opset_;
  std::span<Value* const> inputs_;
  std::span<Value> outputs_;
  Value unused_;
};

/// The rule of an operator whose first output has the shape of its first input.
void same_shape(OpContext& op);

/// Holds where a tensor of this shape has no elements.
Condition is_empty(const Shape& shape);
/// shape[first, last)
Shape slice_of(const Shape& shape, std::size_t first, std::size_t last = SIZE_MAX);
Shape concat(Shape front, const Shape& back);

}  // namespace shapewright
