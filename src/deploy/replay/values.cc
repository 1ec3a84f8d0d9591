#include "deploy/replay/values.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include <fmt/core.h>

#include "base/text.h"
#include "kernels/as_numbers.h"
#include "kernels/convert.h"
#include "program/plan_data.h"
#include "tensor/view.h"

namespace shapewright::replaying {
namespace {

// Values with which the plan's guards let a request be padded; empty if any will do.
std::optional<Range> guarded_range(const Plan& plan, std::uint32_t index, bool is_named_mask) {
  const PlanInput& input = plan.inputs()[index];
  std::optional<Range> range;
  for (const program::Guard& guard : data_of(plan).guards) {
    const auto example = guard.example.find(index);
    if (example == guard.example.end() || !(std::abs(example->second) <= INT32_MAX)) continue;
    if (is_plain_float(input.dtype) && !is_named_mask && !input.is_mask) continue;
    const auto value = static_cast<std::int64_t>(example->second);
    // Tokens that a mask is made from still vary.
    const bool varies = input.is_mask && !is_named_mask && is_integer(input.dtype) && value == 1;
    range = {value, varies ? value + 1 : value};
  }
  return range;
}

}  // namespace

InputValues::InputValues(Plan plan, Ranges ranges)
    : plan_(std::move(plan)), ranges_(std::move(ranges)) {
  for (const auto& [name, range] : ranges_) {
    const auto input = std::ranges::find(plan_.inputs(), name, &PlanInput::name);
    if (input == plan_.inputs().end())
      throw UsageError("--values: the model has no input " + quote(name));
    const auto fits = [&](std::int64_t end) {
      return is_plain_float(input->dtype) || as_integer(end, input->dtype);
    };
    if (!range.max || *range.max < range.min || !fits(range.min) || !fits(*range.max)) {
      throw UsageError(fmt::format("--values: {} needs a range with two ends that {} holds",
                                   quote(name), to_string(input->dtype)));
    }
  }
  for (const PlanInput& input : plan_.inputs()) {
    buffers_.push_back(generate(input, 1));
    inputs_.push_back({input.name, {nullptr, input.dtype}});
  }
}

std::span<const Input> InputValues::at(const std::vector<Sizes>& shapes) {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (const std::int64_t count = element_count(shapes[i]); count > buffers_[i].size())
      buffers_[i] = generate(plan_.inputs()[i], std::max(count, buffers_[i].size() * 3 / 2));
    inputs_[i].view.data = buffers_[i].data();
    inputs_[i].view.shape = shapes[i];
  }
  return inputs_;
}

// A longer buffer starts as a shorter one did.
Tensor InputValues::generate(const PlanInput& input, std::int64_t count) const {
  Tensor values(input.dtype, {count});
  const auto index = static_cast<std::uint32_t>(&input - plan_.inputs().data());
  std::mt19937_64 random(index);
  const bool is_mask = to_lower(input.name).find("mask") != std::string::npos;
  const std::optional<Range> given =
      ranges_.contains(input.name) ? ranges_.at(input.name) : guarded_range(plan_, index, is_mask);
  const Range range = given.value_or(Range{is_mask ? 1 : 0, 1});
  std::uniform_int_distribution<std::int64_t> whole(range.min, *range.max);
  std::uniform_real_distribution<double> real(-1, 1);
  const auto size = static_cast<std::size_t>(element_size(input.dtype));
  std::memset(values.data(), 0, byte_size(input.dtype, values.shape()));
  for (std::size_t k = 0; k < static_cast<std::size_t>(count); ++k) {
    char* element = values.data<char>() + k * size;
    if (is_plain_float(input.dtype)) {
      const bool is_whole = is_mask || given;
      const double number = is_whole ? static_cast<double>(whole(random)) : real(random);
      narrow(&number, 1, input.dtype, element);
    } else if (is_integer(input.dtype) || input.dtype == DType::kBool) {
      const std::int64_t number = whole(random);
      std::memcpy(element, &number, size);
    }
  }
  return values;
}

double difference_of(const TensorView& got, const TensorView& reference, double least_scale) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (got.shape != reference.shape || got.dtype != reference.dtype) return kInfinity;
  const std::vector<double> ours = numbers_of(got);
  const std::vector<double> theirs = numbers_of(reference);
  double largest = 0;
  double scale = 0;
  for (std::size_t k = 0; k < ours.size(); ++k) {
    if (is_plain_float(got.dtype) && std::isfinite(theirs[k]))
      scale = std::max(scale, std::abs(theirs[k]));
    if (ours[k] == theirs[k] || (std::isnan(ours[k]) && std::isnan(theirs[k]))) continue;
    const double gap = std::abs(ours[k] - theirs[k]);
    largest = std::isnan(gap) ? kInfinity : std::max(largest, gap);
  }
  return largest / (scale > 0 ? std::max(scale, least_scale) : 1);
}

}  // namespace shapewright::replaying
