#include "custom/plugin/question.h"

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "symbolic/algebra.h"

namespace shapewright::custom {
namespace {

constexpr std::int64_t kLargestSize = INT32_MAX;
constexpr std::size_t kMostHints = 12;

// What varies from sample to sample.
enum class Varying : std::uint8_t {
  kDims,   // each distinct dim, as a whole
  kAtoms,  // what the dims are sums and products of, which keeps n and 2 * n in step
};

// Unlike map_atoms() and substitute(), it builds nothing in the scope that `e` comes from.
Expr carry_over(Expr e, const std::function<Expr(const symbolic::Atom*)>& replace) {
  Expr sum = symbolic::offset_of(e);
  for (const symbolic::Term& term : symbolic::terms_of(e)) {
    Expr product = term.coefficient;
    for (const symbolic::Atom* atom : term.monomial->atoms) product = product * replace(atom);
    sum = sum + product;
  }
  return sum;
}

std::vector<std::int64_t> hints_of(const NodeCall& node) {
  std::vector<std::int64_t> hints;
  const auto add = [&](Expr size) {
    const std::int64_t hint = size.constant().value_or(0);
    if (hint > 1 && hint <= kLargestSize && hints.size() < kMostHints &&
        std::ranges::count(hints, hint) == 0)
      hints.push_back(hint);
  };
  for (const auto& [name, value] : node.call.attrs) {
    if (const auto* one = std::get_if<std::int64_t>(&value)) add(*one);
    if (const auto* list = std::get_if<Sizes>(&value)) std::ranges::for_each(*list, add);
  }
  for (const NodeCall::Input& input : node.inputs) std::ranges::for_each(input.shape, add);
  return hints;
}

Question question_for(const NodeCall& node, symbolic::Facts& facts, Varying varying) {
  Question question{.scope = std::make_shared<symbolic::Scope>(), .node = node};
  Domain& domain = question.domain;
  const auto variable_for = [&](Expr source, std::int64_t least) {
    const auto known = std::ranges::find(question.sources, source);
    if (known != question.sources.end())
      return domain.variables[static_cast<std::size_t>(known - question.sources.begin())];
    symbolic::Interval range = facts.range_of(source);
    range.lo = std::clamp(range.lo, least, kLargestSize << 8);
    range.hi = std::clamp(range.hi, range.lo, std::max(kLargestSize, 2 * range.lo));
    question.key += fmt::format("{}..{},", range.lo, range.hi);
    question.sources.push_back(source);
    domain.ranges.push_back(range);
    // Without its range, so that no constructor relies on where the samples end.
    return domain.variables.emplace_back(
        question.scope->symbol(fmt::format("v{}", domain.variables.size()), {}));
  };
  const auto translate = [&](std::vector<Expr>& formulas, std::int64_t least) {
    for (Expr& formula : formulas) {
      if (formula.is_constant()) continue;
      formula = varying == Varying::kDims ? variable_for(formula, least)
                                          : carry_over(formula, [&](const symbolic::Atom* atom) {
                                              return variable_for(atom->expr, -kLargestSize);
                                            });
    }
  };
  for (NodeCall::Input& input : question.node.inputs) {
    translate(input.shape, 0);
    domain.shapes.push_back(input.shape);
  }
  for (NodeCall::Input& input : question.node.inputs) {
    if (input.integers) translate(*input.integers, -kLargestSize);
  }
  domain.hints = hints_of(node);
  question.key += key_of(question.node);
  return question;
}

}  // namespace

std::vector<Question> questions_for(const NodeCall& node, symbolic::Facts& facts) {
  std::vector<Question> questions;
  for (const Varying varying : {Varying::kDims, Varying::kAtoms})
    questions.push_back(question_for(node, facts, varying));
  if (questions[0].key == questions[1].key) {
    questions.pop_back();
  } else if (questions[1].sources.size() < questions[0].sources.size()) {
    std::swap(questions[0], questions[1]);
  }
  return questions;
}

Expr restate(Expr formula, const std::vector<Expr>& sources) {
  std::unordered_map<const symbolic::Atom*, Expr> restated;
  const auto lookup = [&](const symbolic::Atom* atom) { return restated.at(atom); };
  for (const symbolic::Atom* atom : symbolic::atoms_in({&formula, 1})) {
    std::vector<Expr> args;
    for (const Expr arg : atom->args) args.push_back(carry_over(arg, lookup));
    restated[atom] = atom->op == symbolic::Opcode::kSymbol
                         ? sources[static_cast<std::size_t>(atom->summary.first_symbol)]
                         : symbolic::rebuild(atom->op, args);
  }
  return carry_over(formula, lookup);
}

}  // namespace shapewright::custom
