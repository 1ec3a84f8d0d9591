#include "opkit/sweep/ruling.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "analysis/dim_name.h"
#include "base/text.h"
#include "opkit/sweep/attributes.h"
#include "symbolic/algebra.h"
#include "symbolic/print.h"
#include "tensor/view.h"

namespace shapewright::opkit::test {
namespace {

Shape aligned(Shape shape, std::size_t rank, Align align) {
  const std::size_t missing = rank - shape.size();
  if (align == Align::kRight) shape.insert(shape.begin(), missing, 1);
  if (align == Align::kCenter) shape.insert(shape.begin(), (missing + 1) / 2, 1);
  shape.resize(rank, 1);
  return shape;
}

Condition compared(Expr a, std::string_view sign, Expr b) {
  if (sign == "==") return eq(a, b);
  if (sign == "!=") return ne(a, b);
  if (sign == "<=") return le(a, b);
  if (sign == ">=") return ge(a, b);
  return sign == "<" ? lt(a, b) : gt(a, b);
}

class RuleMatcher {
 public:
  RuleMatcher(const ShapeRule& rule, const Description& op) : rule_(rule), op_(op) {}

  std::optional<Ruling> run(const Call& call, const std::vector<RuledInput>& inputs) && {
    if (rule_.op != op_.type || !take_attributes(call)) return std::nullopt;
    // What does not broadcast comes first, as the others must then yield to it.
    for (const bool broadcasts : {false, true}) {
      for (std::size_t k = 0; k < inputs.size(); ++k) {
        const std::string& name = op_.inputs[call.inputs[k].port].name;
        const auto input = rule_.inputs.find(name);
        if (input == rule_.inputs.end() || input->second.broadcast.has_value() != broadcasts)
          continue;
        if (!take_input(name, input->second, inputs[k])) return std::nullopt;
      }
    }
    for (const Pending& axis : pending_) agree(axis.input, axis.formula, {axis.size});
    for (const auto& [left, sign, right] : rule_.requirements) {
      const Expr first = value_of(left);
      require(compared(first, sign, value_of(right)), fmt::format("{} {} {}", left, sign, right));
    }
    for (int port = 0; port < std::ssize(op_.outputs); ++port) {
      const auto axes = rule_.outputs.find(op_.outputs[port].name);
      if (axes != rule_.outputs.end()) ruling_.outputs[port] = dims_of(axes->second);
    }
    return lacks_name_ ? std::nullopt : std::optional(std::move(ruling_));
  }

 private:
  // An input's axis that is a formula, which has to wait for all the names.
  struct Pending {
    std::string input;
    PatternItem formula;
    Expr size;
  };

  bool take_attributes(const Call& call) {
    return std::ranges::all_of(op_.attrs, [&](const Attr& attr) {
      const auto given =
          std::ranges::find(call.attrs, attr.name, &decltype(call.attrs)::value_type::first);
      const AttrValue& value = given == call.attrs.end() ? attr.value : given->second;
      if (const std::optional<Sizes> sizes = integers_in(value))
        names_[attr.name] = Shape(sizes->begin(), sizes->end());
      const auto listed = rule_.attributes.find(attr.name);
      return listed == rule_.attributes.end() ||
             std::ranges::count(attribute_values(attr, listed->second), attribute_text(value),
                                attribute_text) > 0;
    });
  }

  bool take_input(const std::string& name, const ShapeRule::Input& input, const RuledInput& given) {
    if (input.absent || (input.values && !given.integers)) return false;
    if (input.shape && !take(name, *input.shape, given.shape, input.broadcast)) return false;
    return !input.values || !given.integers ||
           take("the values of " + name, *input.values, *given.integers, std::nullopt);
  }

  bool take(const std::string& input, const ShapePattern& pattern, const Shape& shape,
            std::optional<Align> broadcast) {
    const bool has_dots = std::ranges::any_of(pattern, &PatternItem::many);
    const auto spare = std::ssize(shape) - std::ssize(pattern) + (has_dots ? 1 : 0);
    if (spare < 0 || (!has_dots && spare > 0)) return false;
    auto next = shape.begin();
    for (const PatternItem& item : pattern) {
      const Shape axes(next, next + (item.many ? spare : 1));
      next += std::ssize(axes);
      if (!is_identifier(item.text)) {
        pending_.push_back({input, item, axes[0]});
      } else if (names_.try_emplace(item.text, axes).second) {
        if (broadcast) yielding_.insert(item.text);
      } else if (broadcast && item.many) {
        broadcast_with(input, item.text, axes, *broadcast);
      } else if (!item.many && std::ranges::count(rule_.sums, item.text) > 0) {
        names_[item.text][0] = names_[item.text][0] + axes[0];
      } else {
        agree(input, item, axes);
      }
    }
    return true;
  }

  void agree(const std::string& input, const PatternItem& item, const Shape& axes) {
    const Shape wanted = axes_of(item);
    const std::string text =
        fmt::format("{} for {} in {}, not {}", symbolic::to_short_string(wanted), item.text, input,
                    symbolic::to_short_string(axes));
    require(axes.size() == wanted.size(), text);
    for (std::size_t k = 0; k < std::min(axes.size(), wanted.size()); ++k)
      require(eq(axes[k], wanted[k]), text);
  }

  void broadcast_with(const std::string& input, const std::string& name, Shape axes, Align align) {
    Shape& whole = names_[name];
    const bool yields = yielding_.contains(name);
    const std::string text =
        fmt::format("{} in {} to broadcast {} {}", symbolic::to_short_string(axes), input,
                    yields ? "with" : "to", symbolic::to_short_string(whole));
    require(yields || axes.size() <= whole.size(), text);
    const std::size_t rank = std::max(whole.size(), axes.size());
    whole = aligned(whole, rank, align);
    axes = aligned(axes, rank, align);
    for (std::size_t k = 0; k < rank; ++k) {
      const Condition fits =
          eq(axes[k], whole[k]) || eq(axes[k], 1) || (yields ? eq(whole[k], 1) : false);
      require(fits, text);
      if (yields && !fits.is_false()) whole[k] = symbolic::broadcast(whole[k], axes[k]);
    }
  }

  std::vector<Ruling::Dim> dims_of(const std::vector<ShapeRule::Axis>& axes) {
    std::vector<Ruling::Dim> dims;
    for (const auto& [kind, item] : axes) {
      for (const Expr size : kind == DimKind::kOpen ? Shape{0} : axes_of(item)) {
        require(ge(size, 0), item.text + " >= 0");
        dims.push_back({kind, size});
      }
    }
    return dims;
  }

  // A name has no size if it is only in an optional input that the call leaves out.
  Shape axes_named(std::string_view name) {
    const auto found = names_.find(name);
    lacks_name_ |= found == names_.end();
    return found == names_.end() ? Shape() : found->second;
  }

  Shape axes_of(const PatternItem& item) {
    return item.many ? axes_named(item.text) : Shape{value_of(item.text)};
  }

  Expr value_of(const std::string& formula) {
    const std::optional<Expr> value = parse_formula(
        formula, [&](std::string_view name) { return element_count(axes_named(name)); });
    require(value.has_value(), formula + " to have a value in 64 bits");
    return value.value_or(0);
  }

  void require(Condition holds, const std::string& text) {
    if (!holds.is_true()) ruling_.requirements.push_back({holds, text});
  }

  const ShapeRule& rule_;
  const Description& op_;
  Ruling ruling_{.rule = &rule_};
  std::map<std::string, Shape, std::less<>> names_;
  // The names that only inputs which broadcast have.
  std::set<std::string> yielding_;
  std::vector<Pending> pending_;
  bool lacks_name_ = false;
};

bool is_as_ruled(const std::vector<Ruling::Dim>& dims, const Operand& output) {
  if (output.shape.size() != dims.size() || output.shape == Sizes{-2}) return false;
  for (std::size_t k = 0; k < dims.size(); ++k) {
    if (dims[k].kind == DimKind::kExact && dims[k].size != output.shape[k]) return false;
    if (dims[k].kind != DimKind::kAtMost) continue;
    const std::int64_t most = output.max_shape.empty() ? -1 : output.max_shape[k];
    if (output.shape[k] != -1 || most < 0 || !le(most, dims[k].size).is_true()) return false;
  }
  return true;
}

std::string ruled_text(const std::vector<Ruling::Dim>& dims) {
  std::vector<std::string> texts;
  for (const auto& [kind, size] : dims) {
    texts.push_back(
        kind == DimKind::kOpen ? "?" : (kind == DimKind::kAtMost ? "<=" : "") + to_string(size));
  }
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

}  // namespace

const Ruling::Requirement* Ruling::broken() const {
  const auto found = std::ranges::find_if(
      requirements, [](const Requirement& each) { return each.holds.is_false(); });
  return found == requirements.end() ? nullptr : &*found;
}

std::optional<Ruling> apply_rules(const std::vector<ShapeRule>& rules, const Description& op,
                                  const Call& call, const std::vector<RuledInput>& inputs) {
  for (const ShapeRule& rule : rules) {
    if (std::optional<Ruling> ruling = RuleMatcher(rule, op).run(call, inputs)) return ruling;
  }
  return std::nullopt;
}

Inferred infer_with_bounds(BuiltOperator& built, const Description& op, Call call) {
  Inferred inferred = built.infer(call);
  bool is_open = false;
  for (Operand& output : inferred.outputs) {
    output.max_shape.clear();
    is_open |= std::ranges::count(output.shape, -1) > 0;
  }
  if (!inferred.ok() || !is_open || !op.has_infer_range) return inferred;
  for (Operand& input : call.inputs) input.max_shape = input.shape;
  const Inferred ranges = built.infer_ranges(call);
  for (std::size_t k = 0; k < std::min(inferred.outputs.size(), ranges.outputs.size()); ++k) {
    if (ranges.ok() && ranges.outputs[k].max_shape.size() == inferred.outputs[k].shape.size())
      inferred.outputs[k].max_shape = ranges.outputs[k].max_shape;
  }
  return inferred;
}

std::string operands_text(const Description& op, const Call& call) {
  std::vector<std::string> texts;
  for (const Operand& input : call.inputs)
    texts.push_back(op.inputs[input.port].name + " " + bracketed(input.shape));
  return list_some(texts, 6);
}

Diagnostic wrong_rule(const Ruling& ruling, const Description& op, const Call& call,
                      const std::string& what) {
  return {"wrong-shape-rule", Severity::kError, "",
          fmt::format("for {}, {} {}", operands_text(op, call), ruling.rule->name, what),
          "mend InferShape or the rule, whichever is wrong; \"?\" is a dim that has no formula"};
}

std::optional<Diagnostic> contradiction(const Ruling& ruling, const Description& op,
                                        const Call& call, const Inferred& inferred) {
  if (ruling.broken() != nullptr) return std::nullopt;
  if (inferred.refused) {
    Diagnostic error = wrong_rule(ruling, op, call, "allows what InferShape refuses");
    error.hint = "say what the operator needs under the rule's `requires`, as in \"n % 8 == 0\"";
    return error;
  }
  for (const Operand& output : inferred.outputs) {
    const Port& port = op.outputs[output.port];
    const auto dims = ruling.outputs.find(output.port);
    if (dims == ruling.outputs.end() || is_as_ruled(dims->second, output) ||
        (port.presence == Presence::kOptional && output.shape == Sizes{-2}))
      continue;
    return wrong_rule(
        ruling, op, call,
        fmt::format("makes {} {}, but InferShape makes it {}{}", port.name,
                    ruled_text(dims->second), bracketed(output.shape),
                    output.max_shape.empty() ? "" : " up to " + bracketed(output.max_shape)));
  }
  return std::nullopt;
}

}  // namespace shapewright::opkit::test
