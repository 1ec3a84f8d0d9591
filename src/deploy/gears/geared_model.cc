#include "deploy/gears/geared_model.h"

#include <algorithm>

#include "analysis/analysis.h"
#include "analysis/legal_sizes.h"
#include "symbolic/algebra.h"

namespace shapewright::gears {
namespace {

using symbolic::SizeSet;

// A number less products of symbols, at least 0.
bool is_upper_limit(Expr condition) {
  const symbolic::Atom* atom = symbolic::as_atom(condition, symbolic::Opcode::kNonNegative);
  const auto is_symbol = [](const symbolic::Atom* a) { return a->op == symbolic::Opcode::kSymbol; };
  return atom != nullptr &&
         std::ranges::all_of(symbolic::terms_of(atom->args[0]), [&](const symbolic::Term& term) {
           return term.coefficient < 0 && std::ranges::all_of(term.monomial->atoms, is_symbol);
         });
}

}  // namespace

GearedModel::GearedModel(const InferResult& inference, std::span<const TrafficColumn> columns)
    : inference_(inference), binding_(bind(inference, columns)), operations_(inference) {
  for (const Binding::Column& column : binding_.columns) {
    legal_.push_back(SizeSet::of(column.symbol
                                     ? interval_of(inference.symbols[*column.symbol].range)
                                     : symbolic::Interval{*column.fixed, *column.fixed}));
  }
  std::vector<Expr> limits;
  std::vector<Expr> others;
  std::vector<Expr> on_requests;
  for (std::size_t symbol = 0; symbol < binding_.values.size(); ++symbol) {
    const Expr value = binding_.values[symbol];
    const Range& range = inference.symbols[symbol].range;
    add_condition(ge(value, std::max<std::int64_t>(range.min, value.is_constant() ? 0 : 1)), limits,
                  others);
    if (range.max) add_condition(le(value, *range.max), limits, others);
    on_requests.push_back(ge(value, range.min).value());
    if (range.max) on_requests.push_back(le(value, *range.max).value());
  }
  // Assumptions count too: beyond them, nothing says that the model runs.
  for (const Constraint& constraint : inference.constraints) {
    if (symbolic::origin_of(constraint.expr.value()) != symbolic::Origin::kInput) continue;
    try {
      on_requests.push_back(binding_.bound(constraint.expr.value()));
    } catch (const symbolic::DivisionByZero&) {
      on_requests.emplace_back(0);
    }
    add_condition(symbolic::as_condition(on_requests.back()), limits, others);
  }

  std::vector<Expr> formulas = binding_.values;
  for (const Tie& tie : binding_.ties) formulas.push_back(tie.value);
  first_limit_ = formulas.size();
  formulas.insert(formulas.end(), limits.begin(), limits.end());
  first_other_ = formulas.size();
  formulas.insert(formulas.end(), others.begin(), others.end());
  const auto place = [&](std::int32_t symbol) {
    return column_of(static_cast<std::size_t>(symbol));
  };
  program_ = symbolic::compile(formulas, place);
  registers_.resize(program_.code.size());
  request_program_ = symbolic::compile(on_requests, place);
  request_registers_.resize(request_program_.code.size());
}

void GearedModel::add_condition(Condition condition, std::vector<Expr>& limits,
                                std::vector<Expr>& others) {
  const Expr holds = condition.value();
  if (condition.is_true()) return;
  if (!holds.is_constant() && symbolic::summary_of(holds).has_one_symbol()) {
    const auto symbol = static_cast<std::size_t>(symbolic::summary_of(holds).first_symbol);
    SizeSet& sizes = legal_[static_cast<std::size_t>(column_of(symbol))];
    sizes = narrow(sizes, condition, kSolveBudget);
    if (sizes.exact_up_to == kInt64Max) return;
  }
  (condition.is_false() || is_upper_limit(holds) ? limits : others).push_back(holds);
}

std::int64_t GearedModel::column_of(std::size_t symbol) const {
  const std::vector<Binding::Column>& columns = binding_.columns;
  return std::ranges::find(columns, symbol, &Binding::Column::symbol) - columns.begin();
}

void GearedModel::evaluate_at(std::span<const std::int64_t> sizes) {
  program::run(program_.code, sizes, registers_);
}

bool GearedModel::takes(std::span<const std::int64_t> sizes) {
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const Binding::Column& column = binding_.columns[i];
    if (sizes[i] !=
        (column.symbol ? sizes[static_cast<std::size_t>(column_of(*column.symbol))] : column.fixed))
      return false;
  }
  program::run(request_program_.code, sizes, request_registers_);
  return std::ranges::all_of(request_program_.results,
                             [&](auto at) { return request_registers_[at] == 1; });
}

GearedModel::Fault GearedModel::fault(std::span<const std::int64_t> sizes) {
  evaluate_at(sizes);
  for (std::size_t i = first_limit_; i < program_.results.size(); ++i) {
    if (result(i) != 1) return i < first_other_ ? Fault::kTooLarge : Fault::kOther;
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const std::optional<std::size_t> symbol = binding_.columns[i].symbol;
    if (symbol && result(*symbol) != sizes[i]) return Fault::kOther;
  }
  return Fault::kNone;
}

void GearedModel::follow_ties(std::span<std::int64_t> sizes) {
  const auto raise_symbol = [&](std::size_t symbol, std::int64_t size) {
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (binding_.columns[i].symbol == symbol) sizes[i] = std::max(sizes[i], size);
    }
  };
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (const auto symbol = binding_.columns[i].symbol) raise_symbol(*symbol, sizes[i]);
  }
  evaluate_at(sizes);
  for (std::size_t i = 0; i < binding_.ties.size(); ++i) {
    raise_symbol(binding_.ties[i].symbol, result(binding_.values.size() + i));
  }
}

std::optional<double> GearedModel::operations(std::span<const std::int64_t> sizes) {
  evaluate_at(sizes);
  open_sizes_.clear();
  for (std::size_t symbol = 0; symbol < binding_.values.size(); ++symbol) {
    if (!inference_.symbols[symbol].value) open_sizes_.push_back(result(symbol));
  }
  return operations_.at(open_sizes_);
}

Dims GearedModel::dims(std::span<const std::int64_t> sizes) {
  evaluate_at(sizes);
  Dims dims;
  for (std::size_t symbol = 0; symbol < binding_.values.size(); ++symbol) {
    dims.emplace(inference_.symbols[symbol].name, result(symbol));
  }
  return dims;
}

}  // namespace shapewright::gears
