#include "runtime/guards.h"

#include <array>
#include <cmath>

#include <fmt/core.h>

#include "base/text.h"
#include "kernels/as_numbers.h"
#include "program/plan_data.h"
#include "tensor/view.h"

namespace shapewright::runtime {
namespace {

using program::Guard;

bool holds_by_sizes(const Guard& guard, std::span<const std::int64_t> registers) {
  const auto nothing = [](std::size_t, std::span<const std::int64_t>) { return std::nan(""); };
  return guard.inputs().empty() &&
         program::GuardChecker().holds(guard, registers, nothing).value_or(false);
}

double element_of(const Input& input, std::span<const std::int64_t> index) {
  constexpr std::array<std::size_t, 4> kFromNhwc{0, 2, 3, 1};
  const TensorView& view = input.view;
  std::int64_t offset = 0;
  for (std::size_t k = 0; k < index.size(); ++k) {
    const std::int64_t at = index[input.format == Format::kNhwc ? kFromNhwc.at(k) : k];
    if (at < 0 || at >= view.shape[k]) return std::nan("");
    offset = view.strides.empty() ? offset * view.shape[k] + at : offset + at * view.strides[k];
  }
  return number_at(static_cast<const std::byte*>(view.data) + offset * element_size(view.dtype),
                   view.dtype);
}

}  // namespace

std::vector<OpenGuard> open_guards(const Plan& plan, const Sizes& sizes, const Sizes& gear) {
  std::vector<OpenGuard> open;
  for (const Guard& guard : data_of(plan).guards) {
    if (guard.kind == Guard::Kind::kTie) continue;
    std::vector<std::int64_t> registers = guard.registers_at(sizes);
    const std::int64_t along = registers[guard.along];
    const bool is_padded =
        along == program::kUndefined || along != guard.registers_at(gear)[guard.along];
    if (is_padded && !holds_by_sizes(guard, registers))
      open.push_back({&guard, std::move(registers)});
  }
  return open;
}

const Guard* broken_tie(const Plan& plan, const Sizes& sizes) {
  for (const Guard& guard : data_of(plan).guards) {
    if (guard.kind == Guard::Kind::kTie && !holds_by_sizes(guard, guard.registers_at(sizes)))
      return &guard;
  }
  return nullptr;
}

bool passes(const OpenGuard& open, std::span<const Input* const> inputs,
            program::GuardChecker& checker) {
  const auto load = [&inputs](std::size_t input, std::span<const std::int64_t> index) {
    return element_of(*inputs[input], index);
  };
  return checker.holds(*open.guard, open.registers, load).value_or(false);
}

std::string complaint(const Plan& plan, const Guard& guard) {
  std::vector<std::string> names;
  for (const std::size_t input : guard.inputs()) names.push_back(quote(plan.inputs()[input].name));
  const std::string subject =
      names.empty() ? "this size"
                    : (names.size() == 1 ? "input " : "the mix of inputs ") + list_some(names, 4);
  const bool is_row = guard.kind == Guard::Kind::kRow;
  return fmt::format(
      "{} {}, so the request cannot be padded, which needs that {}; {}, {}", subject,
      is_row ? "masks a whole row" : "reaches outside the true size", printable(guard.text),
      is_row ? "keep one position of it, with the masked ones last"
             : "count from the start and stay inside that size",
      guard.kind == Guard::Kind::kIndex ? "or add a dynamic backend"
                                        : "add a dynamic backend, or set allow_inexact");
}

}  // namespace shapewright::runtime
