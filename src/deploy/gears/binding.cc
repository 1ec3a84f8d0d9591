#include "deploy/gears/binding.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/analysis.h"
#include "analysis/dim_name.h"
#include "analysis/flags.h"
#include "base/text.h"
#include "deploy/traffic/names.h"
#include "symbolic/algebra.h"

namespace shapewright::gears {
namespace {

using symbolic::Opcode;

// Grey, RGB or RGBA.
constexpr std::int64_t kMostChannels = 4;

std::optional<std::size_t> as_symbol(Expr expr) {
  const symbolic::Atom* atom = symbolic::as_atom(expr, Opcode::kSymbol);
  if (atom == nullptr) return std::nullopt;
  return static_cast<std::size_t>(atom->summary.first_symbol);
}

bool only_grows(Expr expr) {
  return std::ranges::all_of(symbolic::terms_of(expr),
                             [](const symbolic::Term& term) { return term.coefficient > 0; });
}

// Solves `difference == 0` for each symbol that stands alone in it. `seq + past <= 256` is a limit
// and no tie: its symbols are all on one side.
void add_ties(Expr difference, std::vector<Tie>& ties) {
  if (only_grows(difference) || only_grows(-difference)) return;
  for (const symbolic::Term& term : symbolic::terms_of(difference)) {
    const symbolic::Atom* atom = term.atom();
    if (atom == nullptr || atom->op != Opcode::kSymbol || std::abs(term.coefficient) != 1) continue;
    const Expr value = atom->expr - difference * term.coefficient;
    const std::int32_t symbol = atom->summary.first_symbol;
    const symbolic::Summary& span = symbolic::summary_of(value);
    if (span.first_symbol <= symbol && symbol <= span.last_symbol &&
        std::ranges::count(symbolic::symbols_in(value), symbol) > 0)
      continue;
    ties.push_back({static_cast<std::size_t>(symbol), value});
  }
}

// `broadcast(a, b) == past + seq` ties both a and b to the sum.
void add_ties_through_broadcasts(Expr difference, std::vector<Tie>& ties) {
  add_ties(difference, ties);
  for (const symbolic::Term& term : symbolic::terms_of(difference)) {
    const symbolic::Atom* atom = term.atom();
    if (atom == nullptr || (atom->op != Opcode::kBroadcast && atom->op != Opcode::kMin)) continue;
    for (const Expr operand : atom->args)
      add_ties(difference + (operand - atom->expr) * term.coefficient, ties);
  }
}

// A relation among alternatives counts, as in `mask >= past + seq or mask == 1`: the other way out
// is broadcasting, which nobody means.
void find_ties(Expr condition, std::vector<Tie>& equal, std::vector<Tie>& at_least) {
  const symbolic::Atom* atom = symbolic::as_atom(condition);
  if (atom == nullptr || atom->summary.origin != symbolic::Origin::kInput) return;
  if (atom->op == Opcode::kZero) add_ties_through_broadcasts(atom->args[0], equal);
  if (atom->op == Opcode::kNonNegative) add_ties_through_broadcasts(atom->args[0], at_least);
  if (atom->op != Opcode::kAnd && atom->op != Opcode::kOr) return;
  for (const Expr operand : atom->args) find_ties(operand, equal, at_least);
}

class Binder {
 public:
  Binder(const InferResult& inference, std::span<const TrafficColumn> columns)
      : inference_(inference), columns_(columns) {
    for (const SymbolInfo& symbol : inference.symbols) {
      if (symbol.kind != SymbolKind::kInput) continue;
      names_.push_back(symbol.name);
      values_.emplace_back(symbol.value);
    }
    std::vector<Tie> at_least;
    for (const Constraint& constraint : inference.constraints) {
      if (constraint.kind != ConstraintKind::kRequirement) continue;
      find_ties(constraint.expr.value(), ties_, at_least);
    }
    ties_.insert(ties_.end(), at_least.begin(), at_least.end());
    binding_.columns.resize(columns.size());
    is_follower_.resize(names_.size());
    for (const Tie& tie : ties_) {
      const symbolic::Summary& others = symbolic::summary_of(tie.value);
      if (only_grows(tie.value) &&
          (!others.has_one_symbol() || std::cmp_less(others.first_symbol, tie.symbol)))
        is_follower_[tie.symbol] = true;
    }
  }

  Binding run() && {
    match_names();
    match_shape();
    match_roles();
    match_the_last();
    for (const Tie& tie : ties_) {
      if (is_column(tie.symbol) && only_grows(tie.value)) binding_.ties.push_back(tie);
    }
    while (derive_one() || assume_one()) {
    }
    for (const std::optional<Expr>& value : values_) binding_.values.push_back(*value);
    std::erase_if(binding_.ties, [&](Tie& tie) {
      tie.value = binding_.bound(tie.value);
      return tie.value == symbol_expr(tie.symbol);
    });
    return std::move(binding_);
  }

 private:
  Expr symbol_expr(std::size_t symbol) const {
    return inference_.analysis->scope->symbol_at(static_cast<std::int32_t>(symbol)).expr;
  }

  bool is_column(std::size_t symbol) const {
    return std::ranges::count(binding_.columns, symbol, &Binding::Column::symbol) > 0;
  }

  std::vector<std::size_t> unmatched() const {
    std::vector<std::size_t> columns;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (!binding_.columns[i].symbol && !binding_.columns[i].fixed) columns.push_back(i);
    }
    return columns;
  }

  void note(Severity severity, std::string message, std::string hint) {
    binding_.diagnostics.push_back(
        {"assumed-size", severity, "", std::move(message), std::move(hint)});
  }

  void match(std::size_t column, std::size_t symbol) {
    if (const std::optional<std::int64_t> size = inference_.symbols[symbol].value) {
      binding_.columns[column].fixed = size;
      return;
    }
    binding_.columns[column].symbol = symbol;
    values_[symbol] = symbol_expr(symbol);
  }

  void match_names() {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::string& name = columns_[i].symbol;
      auto found = std::ranges::find(names_, name);
      if (found == names_.end())
        found = std::ranges::find(names_, to_lower(to_identifier(name)), to_lower);
      if (found != names_.end()) {
        match(i, static_cast<std::size_t>(found - names_.begin()));
      } else if (to_lower(name) != to_lower(columns_[i].column) &&
                 role_of_name(name) == SizeRole::kNone) {
        refuse(i);
      }
    }
  }

  [[noreturn]] void refuse(std::size_t column) const {
    if (names_.empty()) {
      throw UsageError(
          "the model's input sizes are all fixed, so it has no use for gears; "
          "--input-shape can open some");
    }
    const TrafficColumn& entry = columns_[column];
    throw UsageError(fmt::format("--columns: the model has no symbol {}{} (write SYMBOL={})",
                                 quote(entry.symbol), suggest(entry.symbol, names_, "symbols"),
                                 printable(entry.column)));
  }

  // The distinct shapes that vary among the inputs of this rank, after `skipped` leading dims.
  std::vector<Shape> input_shapes(std::size_t rank, std::size_t skipped) const {
    std::vector<Shape> shapes;
    for (const TensorInfo& input : inference_.inputs) {
      if (!input.shape || input.shape->size() != rank + skipped) continue;
      const Shape shape(input.shape->begin() + static_cast<std::ptrdiff_t>(skipped),
                        input.shape->end());
      const bool varies = !std::ranges::all_of(shape, &Expr::is_constant);
      if (varies && std::ranges::count(shapes, shape) == 0) shapes.push_back(shape);
    }
    return shapes;
  }

  // Whole shapes are those of an input, with or else without its batch axis.
  void match_shape() {
    const std::vector<std::size_t> columns = unmatched();
    if (columns.size() < 2) return;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (dim_of_shape(columns_[columns[i]]) != i) return;
    }
    std::vector<Shape> shapes = input_shapes(columns.size(), 0);
    if (shapes.empty()) shapes = input_shapes(columns.size(), 1);
    if (shapes.empty()) return;
    const auto is_plain = [](Expr dim) { return dim.is_constant() || as_symbol(dim); };
    if (shapes.size() > 1 || !std::ranges::all_of(shapes[0], is_plain)) {
      throw UsageError(fmt::format(
          "it is not clear which of the model's sizes the traffic's shapes give; name them with "
          "--columns SYMBOL={}, from {}",
          printable(columns_[columns.back()].column), list_some(names_, names_.size())));
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Expr dim = shapes[0][i];
      binding_.columns[columns[i]].fixed = dim.constant();
      if (!dim.is_constant()) match(columns[i], *as_symbol(dim));
    }
  }

  // It is only ever the first of an input's dims, and not that of a lone vector.
  bool is_batch(std::size_t symbol) const {
    bool leads = false;
    for (const TensorInfo& input : inference_.inputs) {
      for (std::size_t axis = 0; input.shape && axis < input.shape->size(); ++axis) {
        if ((*input.shape)[axis] != symbol_expr(symbol)) continue;
        if (axis > 0) return false;
        leads = leads || input.shape->size() > 1;
      }
    }
    return leads;
  }

  bool is_first_dim(std::size_t symbol) const {
    return std::ranges::any_of(inference_.inputs, [&](const TensorInfo& input) {
      return input.shape && !input.shape->empty() && (*input.shape)[0] == symbol_expr(symbol);
    });
  }

  // Whether a tie gives it from symbols that come earlier, or as a sum of several.
  bool is_follower(std::size_t symbol) const { return is_follower_[symbol]; }

  // By its name, or else by its axis in an image: NCHW and NHWC have a fixed number of channels.
  SizeRole role_of_symbol(std::size_t symbol) const {
    if (const SizeRole named = role_of_name(names_[symbol]); named != SizeRole::kNone) return named;
    if (is_batch(symbol)) return SizeRole::kBatch;
    for (const TensorInfo& input : inference_.inputs) {
      if (!input.shape || input.shape->size() != 4) continue;
      const Shape& shape = *input.shape;
      const auto is_channels = [](Expr dim) {
        return dim.constant().value_or(kMostChannels + 1) <= kMostChannels;
      };
      if (is_channels(shape[1]) == is_channels(shape[3])) continue;
      const std::size_t height = is_channels(shape[1]) ? 2 : 1;
      if (shape[height] == shape[height + 1]) continue;
      if (shape[height] == symbol_expr(symbol)) return SizeRole::kHeight;
      if (shape[height + 1] == symbol_expr(symbol)) return SizeRole::kWidth;
    }
    return SizeRole::kNone;
  }

  std::vector<std::size_t> open_symbols(bool with_followers = false) const {
    std::vector<std::size_t> open;
    for (std::size_t symbol = 0; symbol < names_.size(); ++symbol) {
      if (!values_[symbol] && (with_followers || !is_follower(symbol))) open.push_back(symbol);
    }
    return open;
  }

  void pair(std::size_t column, std::size_t symbol) {
    match(column, symbol);
    pairs_.push_back(fmt::format("{}={}", names_[symbol], printable(columns_[column].column)));
  }

  // "img_w" is the one width that the model has.
  void match_roles() {
    for (const SizeRole role :
         {SizeRole::kBatch, SizeRole::kHeight, SizeRole::kWidth, SizeRole::kPast}) {
      std::vector<std::size_t> columns = unmatched();
      std::vector<std::size_t> symbols =
          open_symbols(role == SizeRole::kHeight || role == SizeRole::kWidth);
      std::erase_if(columns,
                    [&](std::size_t i) { return role_of_name(columns_[i].symbol) != role; });
      std::erase_if(symbols, [&](std::size_t symbol) { return role_of_symbol(symbol) != role; });
      if (columns.size() == 1 && symbols.size() == 1) pair(columns[0], symbols[0]);
    }
  }

  // One column and one symbol leave no choice. With more, their order would be a guess.
  void match_the_last() {
    const std::vector<std::size_t> columns = unmatched();
    std::vector<std::size_t> open = open_symbols();
    if (open.size() > columns.size())
      std::erase_if(open, [&](std::size_t symbol) { return is_batch(symbol); });
    if (!columns.empty() && open.size() != columns.size()) refuse(columns[0]);
    if (columns.size() > 1) {
      std::vector<std::string> example;
      for (std::size_t i = 0; i < columns.size(); ++i)
        example.push_back(names_[open[i]] + '=' + printable(columns_[columns[i]].column));
      throw UsageError(
          fmt::format("the names do not say which column is which of the model's sizes; say it, as "
                      "in --columns {}",
                      fmt::join(example, ",")));
    }
    if (columns.size() == 1) {
      const SizeRole said = role_of_name(columns_[columns[0]].symbol);
      const SizeRole role = role_of_symbol(open[0]);
      // Had they agreed, they would have been matched by now.
      if (said != SizeRole::kNone && role != SizeRole::kNone) refuse(columns[0]);
      if (said == SizeRole::kBatch && !is_first_dim(open[0])) refuse(columns[0]);
      pair(columns[0], open[0]);
    }
    if (pairs_.empty()) return;
    note(Severity::kNote, fmt::format("the columns are taken as {}", fmt::join(pairs_, ",")),
         "--columns SYMBOL=COLUMN says otherwise");
  }

  // Whether all its symbols have values. What many ties share is gone through once.
  bool is_known(Expr e) {
    const auto has_value = [&](std::int32_t symbol) {
      return values_[static_cast<std::size_t>(symbol)].has_value();
    };
    const symbolic::Summary& span = symbolic::summary_of(e);
    if (!has_value(span.first_symbol) || !has_value(span.last_symbol)) return false;
    const std::vector<const symbolic::Atom*> atoms = symbolic::atoms_in(
        {&e, 1}, [&](const symbolic::Atom* atom) { return known_.contains(atom); });
    for (const symbolic::Atom* atom : atoms) {
      if (atom->op == Opcode::kSymbol && !has_value(atom->summary.first_symbol)) return false;
    }
    known_.insert(atoms.begin(), atoms.end());
    return true;
  }

  bool derive_one() {
    for (const Tie& tie : ties_) {
      if (values_[tie.symbol] || !is_known(tie.value)) continue;
      const Expr value = value_of_(tie.value);
      const std::string tied = fmt::format("{} = {}", names_[tie.symbol], to_string(tie.value));
      if (!only_grows(value)) {
        throw UsageError(fmt::format(
            "{} would shrink as a gear grows, so a larger gear would not hold a smaller request; "
            "give {} a column in place of the sum",
            tied, names_[tie.symbol]));
      }
      values_[tie.symbol] = value;
      binding_.diagnostics.push_back({.code = "tied-size",
                                      .severity = Severity::kNote,
                                      .message = fmt::format("{} in every gear", tied)});
      return true;
    }
    return false;
  }

  bool assume_one() {
    std::optional<std::size_t> chosen;
    for (std::size_t symbol = 0; symbol < names_.size(); ++symbol) {
      if (!values_[symbol] && (!chosen || (is_follower(*chosen) && !is_follower(symbol)))) {
        chosen = symbol;
      }
    }
    if (!chosen) return false;
    const std::string& name = names_[*chosen];
    Range range = inference_.symbols[*chosen].range;
    for (const LegalSizes& legal : inference_.legal_sizes) {
      if (legal.range && legal.symbols == std::vector{name}) range = *legal.range;
    }
    // ATC takes no empty input.
    const std::int64_t size = range.max == 0 ? 0 : std::max<std::int64_t>(range.min, 1);
    values_[*chosen] = size;
    if (range.max == range.min) return true;
    const bool is_obvious = is_batch(*chosen) && size == 1;
    note(is_obvious ? Severity::kNote : Severity::kWarning,
         fmt::format("the traffic does not give {}, so every gear has {}={}{}", name, name, size,
                     is_obvious ? "" : ", the least that runs"),
         fmt::format("set it with --dims {}=N, or give it a column", name));
    return true;
  }

  const InferResult& inference_;
  std::span<const TrafficColumn> columns_;
  std::vector<std::string> names_;
  std::vector<std::optional<Expr>> values_;
  std::unordered_set<const symbolic::Atom*> known_;
  // Only for formulas that are known.
  symbolic::Substitution value_of_{
      [this](std::int32_t symbol) { return values_[static_cast<std::size_t>(symbol)]; }};
  std::vector<bool> is_follower_;
  std::vector<Tie> ties_;
  std::vector<std::string> pairs_;  // those that were not matched by name
  Binding binding_;
};

}  // namespace

Expr Binding::bound(Expr expr) const {
  return symbolic::substitute(expr, [&](std::int32_t symbol) -> std::optional<Expr> {
    if (symbol >= std::ssize(values)) return std::nullopt;
    return values[static_cast<std::size_t>(symbol)];
  });
}

Binding bind(const InferResult& inference, std::span<const TrafficColumn> columns) {
  return Binder(inference, columns).run();
}

std::optional<std::size_t> dim_of_shape(const TrafficColumn& column) {
  const std::string_view name = column.symbol;
  if (name != column.column) return std::nullopt;
  // "shape[2]" counts from 0. A file of bare shapes has positions for names, from 1.
  std::int64_t dim = parse_integer(name).value_or(0) - 1;
  if (const std::size_t open = name.rfind('['); open != std::string_view::npos) {
    dim = parse_integer(name.substr(open + 1, name.size() - open - 2)).value_or(-1);
  }
  return dim >= 0 ? std::optional(static_cast<std::size_t>(dim)) : std::nullopt;
}

}  // namespace shapewright::gears
