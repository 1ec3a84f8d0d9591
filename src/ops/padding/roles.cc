#include "ops/padding/roles.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "ops/padding/contents.h"
#include "ops/padding/guards.h"
#include "symbolic/algebra.h"

namespace shapewright::padding {
namespace {

void require_whole(const Axis& axis) {
  if (std::ranges::any_of(axis, &Factor::grows))
    leak("computes across the whole of a padded axis, padding included");
  require_full(axis);
}

// Whether an operand's axis runs along the output's rather than being stretched over it.
bool runs_along(Context& pad, const Axis& axis, Expr dim) {
  const Expr size = size_of(axis);
  if (is_full(axis) && axis.size() == 1 && (axis[0].is_flat || size == 1)) return false;
  if (pad.equal(size, dim)) return true;
  if (is_plain(axis)) return false;
  const Condition is_as_long = eq(size, dim);
  const Condition is_as_long_padded = symbolic::as_condition(pad.runs.padded(is_as_long.value()));
  if (!pad.runs.is_followed(dim) || size == 1 || pad.runs.proves(!is_as_long) ||
      pad.runs.proves(!is_as_long_padded)) {
    require_full(axis);
    leak("broadcasts an axis that padding makes longer than 1");
  }
  if (!guard_tie(pad, size, dim)) give_up("broadcasts to a size that only a run can tell");
  return true;
}

void meet(Context& pad, Axis& axis, const Axis& other) {
  const auto is_as_long = [&](const Factor& a, const Factor& b) {
    return a.grows == b.grows && (axis.size() == 1 || pad.equal(a.size, b.size));
  };
  if (!std::ranges::equal(axis, other, is_as_long))
    displace("pairs positions that padding has moved apart", size_of(axis));
  for (std::size_t j = 0; j < axis.size(); ++j) {
    axis[j].is_flat = false;
    if (!other[j].is_full()) pad.runs.limit(axis[j], other[j].exact, other[j].cause);
  }
}

// A term with a letter for each of `rank` axes. Those of a `*` count from its end, as digits.
std::string spelled_out(std::string_view term, std::size_t rank) {
  const std::size_t wildcard = term.find_first_of("*~");
  const bool has_wildcard = wildcard != std::string_view::npos;
  if (has_wildcard ? rank + 1 < term.size() : rank != term.size())
    give_up("has ranks that are not followed");
  std::string letters(term);
  if (!has_wildcard) return letters;
  std::string middle(rank + 1 - term.size(), '_');
  for (std::size_t k = 0; term[wildcard] == '*' && k < middle.size(); ++k)
    middle[k] = static_cast<char>(0x80 + middle.size() - k);
  return letters.replace(wildcard, 1, middle);
}

// A normalisation without an epsilon divides a row of padding by 0.
bool lacks_epsilon(Context& pad) { return pad.op.float_attr("epsilon", 1) <= 0; }

}  // namespace

Zones Operand::zones_for(const Zones& output) const {
  Zones zones;
  for (const int role : roles)
    zones.push_back(role < 0 ? kAnywhere : output.at(static_cast<std::size_t>(role)));
  return zones;
}

Operand kept(const State& state, std::size_t rank) {
  if (rank < state.axes.size()) give_up("has ranks that are not followed");
  Operand operand{&state, std::vector<int>(state.axes.size())};
  std::iota(operand.roles.begin(), operand.roles.end(), static_cast<int>(rank - state.axes.size()));
  return operand;
}

Operand kept_except(const State& state, std::size_t first, std::size_t last) {
  Operand operand = kept(state, state.axes.size());
  for (std::size_t k = first; k < std::min(last, operand.roles.size()); ++k)
    operand.roles[k] = kWhole;
  return operand;
}

void require_full(const Axis& axis) {
  for (const Factor& factor : axis) {
    if (!factor.is_full())
      leak(fmt::format("reads positions that differ because {}", factor.cause->reason));
  }
}

const Factor& only_factor(const Axis& axis) {
  if (axis.size() > 1) {
    displace(
        fmt::format("works along an axis whose positions moved because {}", axis[1].merge->reason),
        size_of(axis));
  }
  return axis.at(0);
}

void require_same_numbers(const Axis& axis) {
  if (axis.size() == 1) return;
  displace(fmt::format("gives positions that moved because {}", axis[1].merge->reason),
           size_of(axis), Cause::Kind::kRenumbered);
}

std::vector<Axis> align(Context& pad, const Shape& shape, std::span<Operand> operands,
                        Fresh fresh) {
  std::vector<Axis> axes(shape.size());
  std::vector<bool> is_repeated(shape.size(), fresh == Fresh::kRepeated);
  for (Operand& operand : operands) {
    if (operand.roles.size() != operand.state->axes.size())
      give_up("has ranks that are not followed");
    for (std::size_t a = 0; a < operand.roles.size(); ++a) {
      const Axis& axis = operand.state->axes[a];
      int& role = operand.roles[a];
      if (role == kWhole) {
        require_whole(axis);
        if (fresh == Fresh::kComputed) pad.unread.clear();
      }
      if (role < 0) continue;
      const auto k = static_cast<std::size_t>(role);
      if (!runs_along(pad, axis, shape.at(k))) {
        // Only an axis that is certainly stretched makes the output the same along it.
        if (axis[0].is_flat || axis[0].size == 1)
          is_repeated[k] = true;
        else if (axes[k].empty())
          axes[k] = {pad.runs.factor(shape[k])};
        role = kOwn;
      } else if (axes[k].empty()) {
        axes[k] = axis;
      } else {
        meet(pad, axes[k], axis);
      }
    }
  }
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (!axes[k].empty()) continue;
    axes[k] = {pad.runs.factor(shape[k])};
    axes[k][0].is_flat = is_repeated[k];
    if (axes[k][0].grows && !is_repeated[k])
      displace("computes a length that padding changes", shape[k]);
  }
  return axes;
}

Bounds mix(std::span<const Bounds> operands) {
  return std::ranges::all_of(operands, &Bounds::is_finite) ? Bounds() : Bounds::anything();
}

Bounds any_of(std::span<const Bounds> operands) {
  return std::accumulate(operands.begin(), operands.end(), operands[0],
                         [](const Bounds& a, const Bounds& b) { return join(a, b); });
}

State combine(Context& pad, const Shape& shape, std::vector<Operand> operands,
              const BoundsRule& rule, Fresh fresh) {
  std::vector<Bounds> read(operands.size());
  return tabulate(align(pad, shape, operands, fresh), [&](const Zones& zones) {
    for (std::size_t i = 0; i < read.size(); ++i) read[i] = operands[i].at(zones);
    Bounds result = !are_valid(zones) && lacks_epsilon(pad) ? Bounds::anything() : rule(read);
    if (fresh == Fresh::kRepeated)
      result.by_position = std::ranges::any_of(read, &Bounds::by_position);
    return result;
  });
}

State repeated(Context& pad, const Shape& shape, const Operand& x) {
  State y = combine(pad, shape, {x}, any_of, Fresh::kRepeated);
  y.term = as_read(pad, x.state->term, x, shape);
  return y;
}

State varying(State state) {
  for (Axis& axis : state.axes) axis[0].is_flat = false;
  return state;
}

void follow_letters(Context& pad, std::string_view letters) {
  const std::size_t arrow = letters.find("->");
  const std::vector<std::string_view> inputs = split(letters.substr(0, arrow), ',');
  const std::vector<std::string_view> outputs = split(letters.substr(arrow + 2), ',');
  for (std::size_t o = 0; o < outputs.size(); ++o) {
    if (outputs[o].empty()) continue;
    pad.attempt(o, [&] {
      const std::string result = spelled_out(outputs[o], pad.shape(o).size());
      std::vector<Operand> operands;
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (!pad.op.has(i) || inputs[i].empty()) continue;
        Operand& operand = operands.emplace_back(Operand{&pad.input(i)});
        for (const char letter : spelled_out(inputs[i], operand.state->axes.size())) {
          const std::size_t k = letter == '_' ? std::string::npos : result.find(letter);
          operand.roles.push_back(k == std::string::npos ? kWhole : static_cast<int>(k));
        }
      }
      return varying(combine(pad, pad.shape(o), std::move(operands)));
    });
  }
  // Even if the first one was lost.
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (pad.op.has(i) && !inputs[i].empty()) pad.input(i);
  }
}

void by_chance(Context&) { doubt_values("draws random numbers"); }

}  // namespace shapewright::padding
