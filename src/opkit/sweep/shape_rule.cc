#include "opkit/sweep/shape_rule.h"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "analysis/dim_name.h"
#include "analysis/flags.h"
#include "base/text.h"
#include "opkit/sweep/attributes.h"
#include "opkit/sweep/json_field.h"

namespace shapewright::opkit::test {
namespace {

ShapePattern read_matched(const JsonField& field) {
  ShapePattern pattern = read_pattern(field);
  if (std::ranges::count(pattern, true, &PatternItem::many) > 1)
    field.reject("only one name may have dots, or it is not clear which axes each has");
  return pattern;
}

ShapeRule::Input read_rule_input(const JsonField& field) {
  if (field.json().is_null()) return {.absent = true};
  if (!field.json().is_object()) return {.shape = read_matched(field)};
  field.allow({"shape", "values", "broadcast"});
  ShapeRule::Input input;
  if (const auto shape = field.find("shape")) input.shape = read_matched(*shape);
  if (const auto values = field.find("values")) input.values = read_matched(*values);
  const auto broadcast = field.find("broadcast");
  if (!broadcast || broadcast->json() == false) return input;
  input.broadcast = broadcast->json() == true ? Align::kRight : parse_align(broadcast->text());
  if (!input.shape || std::ranges::none_of(*input.shape, &PatternItem::many))
    broadcast->reject("the axes that broadcast are those of a name with dots, as in \"s...\"");
  return input;
}

std::vector<ShapeRule::Axis> read_rule_output(const JsonField& field) {
  std::vector<ShapeRule::Axis> axes;
  for (const std::string& text : split_axes(pattern_text(field))) {
    if (text == "?") {
      axes.push_back({DimKind::kOpen});
      continue;
    }
    const bool is_bound = text.starts_with("<=");
    const nlohmann::json formula = text.substr(is_bound ? 2 : 0);
    const ShapePattern pattern = read_pattern(JsonField(formula, "shapes"));
    if (pattern.size() != 1) field.reject(quote(text) + " is not a size, a name or a formula");
    axes.push_back({is_bound ? DimKind::kAtMost : DimKind::kExact, pattern[0]});
  }
  return axes;
}

ShapeRule::Comparison read_comparison(const JsonField& field) {
  const std::string text = to_half_width(field.text());
  for (const std::string_view sign : {"==", "!=", "<=", ">=", "<", ">"}) {
    const std::size_t at = text.find(sign);
    if (at == kNotFound) continue;
    const std::string_view left = trim(std::string_view(text).substr(0, at));
    const std::string_view right = trim(std::string_view(text).substr(at + sign.size()));
    if (names_in_formula(left) && names_in_formula(right))
      return {std::string(left), std::string(sign), std::string(right)};
  }
  field.reject("compare two formulas, as in \"n % 8 == 0\" or \"n <= 4096\"");
}

ShapeRule read_shape_rule(const JsonField& field) {
  field.allow({"op", "attributes", "inputs", "outputs", "requires", "sums"});
  ShapeRule rule;
  if (const auto op = field.find("op")) rule.op = op->text();
  if (const auto attributes = field.find("attributes")) {
    for (const auto& [name, values] : attributes->entries())
      rule.attributes[name] = values.json().dump();
  }
  if (const auto inputs = field.find("inputs")) {
    for (const auto& [name, input] : inputs->entries()) rule.inputs[name] = read_rule_input(input);
  }
  const auto outputs = field.find("outputs");
  if (!outputs) field.reject("give `outputs`, as in {\"y\": \"n,2*m\"}");
  for (const auto& [name, shape] : outputs->entries()) rule.outputs[name] = read_rule_output(shape);
  if (const auto requirements = field.find("requires")) {
    for (const JsonField& item : requirements->items())
      rule.requirements.push_back(read_comparison(item));
  }
  if (const auto sums = field.find("sums")) {
    for (const JsonField& item : sums->items()) rule.sums.push_back(item.text());
  }
  return rule;
}

template <class Item>
const Item& named_in(const std::vector<Item>& items, std::string Item::* name,
                     const std::string& wanted, const std::string& kind) {
  std::vector<std::string> known;
  for (const Item& item : items) {
    if (item.*name == wanted) return item;
    known.push_back(item.*name);
  }
  throw UsageError(
      fmt::format("there is no {} {}{}", kind, quote(wanted), suggest(wanted, known, kind + "s")));
}

void check_rule_names(const ShapeRule& rule, const Description& op) {
  // Whether each name that has a size stands for several axes.
  std::map<std::string, bool> given;
  for (const Attr& attr : op.attrs) {
    if (integers_in(attr.value)) given[attr.name] = std::holds_alternative<Sizes>(attr.value);
  }
  ShapePattern used;
  for (const auto& [name, input] : rule.inputs) {
    if (!named_in(op.inputs, &Port::name, name, "input").value_dependent && input.values)
      throw UsageError(
          fmt::format("InferShape gets no values of {}, which lacks ValueDepend", name));
    for (const auto& pattern : {input.shape, input.values}) {
      for (const PatternItem& item : pattern.value_or(ShapePattern())) {
        used.push_back(item);
        if (is_identifier(item.text) &&
            given.try_emplace(item.text, item.many).first->second != item.many)
          throw UsageError(quote(item.text) + " is both one size and several");
      }
    }
  }
  for (const auto& [name, axes] : rule.outputs) {
    named_in(op.outputs, &Port::name, name, "output");
    for (const ShapeRule::Axis& axis : axes) used.push_back(axis.item);
  }
  for (const ShapeRule::Comparison& each : rule.requirements)
    used.insert(used.end(), {{each.left}, {each.right}});
  for (const std::string& name : rule.sums) used.push_back({name});
  for (const PatternItem& name : names_in(used)) {
    if (given.contains(name.text)) continue;
    throw UsageError(fmt::format(
        "{} is neither an integer attribute nor alone on an axis of an input", quote(name.text)));
  }
  for (const auto& [name, values] : rule.attributes)
    attribute_values(named_in(op.attrs, &Attr::name, name, "attribute"), values);
}

}  // namespace

std::vector<ShapeRule> read_shape_rules(const JsonField& top, const std::string& path) {
  std::vector<ShapeRule> rules;
  const auto shapes = top.find("shapes");
  if (!shapes) return rules;
  const auto op = top.find("op");
  for (const JsonField& field : shapes->items()) {
    ShapeRule& rule = rules.emplace_back(read_shape_rule(field));
    if (op && rule.op.empty()) rule.op = op->text();
    rule.name = shapes->json().is_array()
                    ? fmt::format("shape rule {} of {}", rules.size(), quote(path))
                    : "the shape rule of " + quote(path);
  }
  return rules;
}

void bind_shape_rules(std::vector<ShapeRule>& rules, const std::vector<Description>& operators) {
  for (ShapeRule& rule : rules) {
    try {
      if (rule.op.empty() && std::ranges::count(operators, true, &Description::has_definition) != 1)
        throw UsageError("say with `op` which of the folder's operators it is for");
      if (rule.op.empty())
        rule.op = std::ranges::find_if(operators, &Description::has_definition)->type;
      check_rule_names(rule, named_in(operators, &Description::type, rule.op, "operator"));
    } catch (const UsageError& error) {
      throw FileError(rule.name + ": " + error.what());
    }
  }
}

}  // namespace shapewright::opkit::test
