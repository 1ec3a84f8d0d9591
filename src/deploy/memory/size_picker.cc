#include "deploy/memory/size_picker.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "analysis/analysis.h"
#include "symbolic/print.h"
#include "symbolic/scope.h"

namespace shapewright::memory {
namespace {

using program::kUndefined;

constexpr std::int64_t kFurthestTry = 512;
constexpr std::int64_t kLargestWish = std::int64_t{1} << 40;
constexpr int kMostAttempts = 18;
constexpr int kSamples = 32;
// Settling one symbol runs every rule, so more than this are first tried all at once.
constexpr std::size_t kMostSettled = 64;
// By Role.
constexpr std::array<std::int64_t, 3> kExample{1, 224, 128};
constexpr std::array<std::int64_t, 3> kSmallest{1, 32, 1};
constexpr std::array<std::uint32_t, 3> kDoublings{4, 5, 11};

std::int64_t within(const Range& range, std::int64_t wish) {
  return std::min(std::max(std::min(wish, range.max.value_or(wish)), range.min), kLargestWish);
}

}  // namespace

SizePicker::SizePicker(const InferResult& inference) {
  for (const SymbolInfo& symbol : inference.symbols) {
    if (symbol.kind != SymbolKind::kInput || symbol.value) continue;
    symbols_.push_back(symbol.name);
    ranges_.push_back(symbol.range);
    for (const LegalSizes& legal : inference.legal_sizes) {
      if (legal.range && legal.symbols == std::vector{symbol.name}) ranges_.back() = *legal.range;
    }
  }
  roles_.assign(symbols_.size(), Role::kLength);
  for (const TensorInfo& input : inference.inputs) {
    const Shape shape = input.shape.value_or(Shape());
    const auto is_channels = [](Expr dim) { return dim.constant().value_or(5) <= 4; };
    const bool is_image = (shape.size() == 3 && is_channels(shape[0])) ||
                          (shape.size() == 4 && shape[2].is_constant() == shape[3].is_constant());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const auto symbol = std::ranges::find(symbols_, to_string(shape[axis]));
      if (symbol == symbols_.end()) continue;
      Role& role = roles_[symbol - symbols_.begin()];
      if (axis == 0 && shape.size() > 1) role = Role::kBatch;
      if (axis > 0 && is_image) role = Role::kImage;
    }
  }

  std::vector<Expr> formulas;
  std::vector<Expr> differences;
  const auto add = [&](Condition condition, const std::string& node, bool is_assumption) {
    formulas.push_back(condition.value());
    rules_.push_back({node, symbolic::to_short_string(condition), is_assumption});
    const symbolic::Atom* test = symbolic::as_atom(condition.value());
    if (test != nullptr && !test->summary.has_one_symbol() &&
        (test->op == program::Opcode::kZero || test->op == program::Opcode::kNonNegative)) {
      differences.push_back(test->args[0]);
    }
  };
  for (const symbolic::Symbol& symbol : inference.analysis->scope->symbols()) {
    if (symbol.origin != symbolic::Origin::kInput) continue;
    add(ge(symbol.expr, symbol.range.lo), "", false);
    if (symbol.range.has_hi()) add(le(symbol.expr, symbol.range.hi), "", false);
  }
  for (const Constraint& constraint : inference.constraints) {
    if (symbolic::origin_of(constraint.expr.value()) == symbolic::Origin::kInput)
      add(constraint.expr, constraint.node, constraint.kind == ConstraintKind::kAssumption);
  }
  formulas.insert(formulas.end(), differences.begin(), differences.end());
  program_ = compile(formulas, inference);
}

symbolic::Compiled SizePicker::compile(std::span<const Expr> formulas,
                                       const InferResult& inference) const {
  return symbolic::compile(formulas, [&](std::int32_t index) {
    const std::string& name = inference.analysis->scope->symbol_at(index).name;
    return std::ranges::find(symbols_, name) - symbols_.begin();
  });
}

std::vector<std::int64_t> SizePicker::results_at(const Sizes& sizes) const {
  std::vector<std::int64_t> registers(program_.code.size());
  program::run(program_.code, sizes, registers);
  std::vector<std::int64_t> results;
  for (const std::uint32_t result : program_.results) results.push_back(registers[result]);
  return results;
}

const SizePicker::Rule* SizePicker::broken_by(const Sizes& sizes) const {
  const std::vector<std::int64_t> holds = results_at(sizes);
  for (std::size_t r = 0; r < rules_.size(); ++r) {
    if (holds[r] == 0) return &rules_[r];
  }
  return nullptr;
}

// Gives one more symbol a size that breaks no rule among those that have one.
bool SizePicker::settle(Sizes& sizes, std::size_t symbol, std::int64_t wish) const {
  const auto is_legal = [&](std::int64_t size) {
    sizes[symbol] = size;
    return broken_by(sizes) == nullptr;
  };
  wish = within(ranges_[symbol], wish);
  // A relation such as total >= past + seq is usually meant to hold exactly, however far that is.
  sizes[symbol] = wish;
  const std::vector<std::int64_t> here = results_at(sizes);
  sizes[symbol] = wish + 1;
  const std::vector<std::int64_t> next = results_at(sizes);
  std::vector<std::int64_t> tries{wish};
  for (std::size_t e = rules_.size(); e < here.size(); ++e) {
    const auto is_tame = [](std::int64_t n) { return n > -kLargestWish && n < kLargestWish; };
    if (!is_tame(here[e]) || !is_tame(next[e]) || next[e] == here[e]) continue;
    const std::int64_t slope = next[e] - here[e];
    tries.insert(slope == 1 ? tries.begin() : tries.end(),
                 wish - (slope > 0 ? div_down(here[e], slope) : div_up(here[e], slope)));
  }
  if (std::ranges::any_of(tries, is_legal)) return true;
  for (std::int64_t distance = 1; distance <= kFurthestTry; ++distance) {
    if (is_legal(wish + distance) || (wish >= distance && is_legal(wish - distance))) return true;
  }
  return false;
}

// A symbol that the others leave no size goes first the next time. If that does not help, smaller
// wishes usually do.
std::optional<Sizes> SizePicker::near(const Sizes& given, Sizes wishes) const {
  if (given.size() > kMostSettled) {
    Sizes sizes = given;
    for (std::size_t s = 0; s < sizes.size(); ++s) {
      if (sizes[s] == kUndefined) sizes[s] = within(ranges_[s], wishes[s]);
    }
    if (broken_by(sizes) == nullptr) return sizes;
  }
  std::vector<std::size_t> order(given.size());
  std::iota(order.begin(), order.end(), 0);
  for (int attempt = 1; attempt <= kMostAttempts; ++attempt) {
    Sizes sizes = given;
    const auto stuck = std::ranges::find_if(order, [&](std::size_t s) {
      return sizes[s] == kUndefined && !settle(sizes, s, wishes[s]);
    });
    if (stuck == order.end()) return sizes;
    std::rotate(order.begin(), stuck, stuck + 1);
    if (attempt % 3 != 0) continue;
    for (std::int64_t& wish : wishes) wish /= 4;
  }
  return std::nullopt;
}

std::optional<Sizes> SizePicker::complete(const Sizes& given) const {
  Sizes wishes;
  for (const Role role : roles_) wishes.push_back(kExample[static_cast<std::size_t>(role)]);
  return near(given, wishes);
}

std::vector<std::string> SizePicker::with_room(const Sizes& given, const Sizes& sizes) const {
  Sizes wishes = sizes;
  for (std::int64_t& wish : wishes) wish = 2 * std::min(wish, kLargestWish) + kFurthestTry;
  const Sizes larger = near(given, wishes).value_or(wishes);
  std::vector<std::string> names;
  for (std::size_t s = 0; s < sizes.size(); ++s) {
    if (given[s] == kUndefined && larger[s] > sizes[s]) names.push_back(symbols_[s]);
  }
  return names;
}

std::vector<Sizes> SizePicker::samples() const {
  const Sizes blank(symbols_.size(), kUndefined);
  std::vector<Sizes> samples;
  const auto add = [&](const std::optional<Sizes>& sizes) {
    if (sizes && std::ranges::find(samples, *sizes) == samples.end()) samples.push_back(*sizes);
  };
  add(complete(blank));
  add(near(blank, Sizes(blank.size(), 1)));
  std::mt19937 random;
  for (int n = 2; n < kSamples && !samples.empty(); ++n) {
    Sizes wishes;
    for (const Role role : roles_) {
      const auto r = static_cast<std::size_t>(role);
      const std::int64_t octave = kSmallest[r] << random() % kDoublings[r];
      wishes.push_back(octave + static_cast<std::int64_t>(random()) % octave);
    }
    // So many symbols are mostly one size under many names.
    for (std::size_t s = 0; wishes.size() > kMostSettled && s < wishes.size(); ++s)
      wishes[s] = wishes[std::ranges::find(roles_, roles_[s]) - roles_.begin()];
    add(near(blank, wishes));
  }
  return samples;
}

}  // namespace shapewright::memory
