// Version 1 holds its assumptions and reasons only as sentences, whose words are fixed by now.

#include "program/plan_migration.h"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "base/text.h"

namespace shapewright::program {
namespace {

bool says(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) {
    return text.find(phrase) != std::string_view::npos;
  });
}

bool mentions(std::string_view formula, std::string_view symbol) {
  const auto is_word = [&](std::size_t at) {
    if (at >= formula.size()) return false;
    const auto letter = static_cast<unsigned char>(formula[at]);
    return std::isalnum(letter) != 0 || letter == '_' || letter >= 0x80;
  };
  for (std::size_t at = 0; at < formula.size(); ++at) {
    if (formula.substr(at).starts_with(symbol) && !is_word(at - 1) && !is_word(at + symbol.size()))
      return true;
  }
  return false;
}

// Every line of a mask along this axis has an element that is clearly not the fill.
Guard open_lines(const PlanData& plan, std::uint32_t input, std::uint32_t axis) {
  using enum GuardStep::Op;
  const PlanInput& mask = plan.inputs[input];
  const auto size_of = [&](std::uint32_t k) {
    return plan.listing->dims[plan.listing->tensors[input].first + k].reg;
  };
  Guard guard{
      .kind = Guard::Kind::kRow,
      .text = fmt::format("each line of {} along axis {} keeps a position that is not masked",
                          quote(mask.name), axis),
      .code = plan.listing->code,
      .along = size_of(axis),
      .example = {{input, *mask.fill == 0 ? 1 : 0}}};
  const auto add = [&](GuardStep step) {
    guard.steps.push_back(std::move(step));
    return static_cast<std::uint32_t>(guard.steps.size() - 1);
  };
  std::vector<std::uint32_t> positions;
  for (std::uint32_t k = 0; k < mask.shape.size(); ++k) positions.push_back(add({kPosition, k}));
  const std::uint32_t element = add({kLoad, input, {}, positions});
  const std::uint32_t fill = add({kNumber, 0, {*mask.fill, *mask.fill}});
  const bool opens_above = *mask.fill <= 0;
  std::uint32_t test =
      add({kSub, 0, {}, {opens_above ? element : fill, opens_above ? fill : element}});
  test = add({kGreatest, axis, {1, 1}, {add({kSize, size_of(axis)}), test}});
  for (std::uint32_t k = 0; k < mask.shape.size(); ++k) {
    if (k != axis) test = add({kLeast, k, {1, 1}, {add({kSize, size_of(k)}), test}});
  }
  return guard;
}

// The file does not say along which axis a mask is read, so every padded one is guarded but a
// batch.
bool is_batch(const PlanData& plan, const PlanInput& mask, std::size_t axis) {
  const auto is_padded = [&](const std::string& dim) {
    return std::ranges::count(plan.padded, dim) > 0;
  };
  return says(to_lower(mask.shape[axis]), {"batch"}) &&
         std::ranges::count_if(mask.shape, is_padded) > 1;
}

bool is_checked(const PlanData& plan, const std::string& assumption) {
  if (says(assumption, {"lengths that are compared", "reads are not negative"})) return false;
  return !says(assumption, {" == "}) || std::ranges::any_of(plan.ties, [&](const auto& tie) {
    return assumption == tie_text(tie.first, tie.second);
  });
}

// A dim that is a formula may be several axes in one, or have something appended.
bool may_move(const PlanOutput& output, const std::string& symbol) {
  if (output.padding.verdict == PaddingVerdict::kExact) return false;
  if (!output.shape ||
      says(output.padding.reason, {"from the end", "from its end", "appends to", "merges a padded",
                                   "cuts a padded", "pads the start", "cannot be cropped"})) {
    return true;
  }
  return output.padding.verdict != PaddingVerdict::kBorder &&
         std::ranges::any_of(*output.shape, [&](const std::string& dim) {
           return dim != symbol && mentions(dim, symbol);
         });
}

}  // namespace

void migrate_from_version_1(PlanData& plan) {
  for (std::uint32_t i = 0; i < plan.inputs.size(); ++i) {
    const PlanInput& mask = plan.inputs[i];
    for (std::uint32_t k = 0; mask.is_mask && mask.fill && k < mask.shape.size(); ++k) {
      const auto grows = [&](const std::string& symbol) { return mentions(mask.shape[k], symbol); };
      if (std::ranges::any_of(plan.padded, grows) && !is_batch(plan, mask, k))
        plan.guards.push_back(open_lines(plan, i, k));
    }
  }
  const auto bar = [&](const std::string& symbol, const std::string& why) {
    if (std::ranges::count(plan.barred, symbol) == 0) plan.barred.push_back(symbol);
    plan.why_barred = fmt::format("a plan of version 1 {}; make the plan again", why);
  };
  for (const std::string& symbol : plan.padded) {
    for (const PlanOutput& output : plan.outputs) {
      if (may_move(output, symbol))
        bar(symbol, "does not say whether a crop restores output " + quote(output.name));
    }
    for (const std::string& assumption : plan.assumptions) {
      if (!is_checked(plan, assumption)) bar(symbol, "has no check that " + assumption);
    }
  }
}

}  // namespace shapewright::program
