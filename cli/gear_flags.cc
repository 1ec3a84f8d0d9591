#include "gear_flags.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/byte_count.h"
#include "base/text.h"
#include "deploy/gears/typed.h"

namespace shapewright::cli {
namespace {

std::vector<std::int64_t> parse_sizes(std::string_view flag, const std::string& typed) {
  std::vector<std::int64_t> sizes;
  if (typed.empty()) return sizes;
  std::string text = to_half_width(typed);
  std::ranges::replace(text, 'x', ',');
  for (const std::string_view word : split(text, ',')) {
    const std::optional<std::int64_t> size = parse_integer(word);
    if (!size) {
      throw UsageError(fmt::format("{} takes a whole number, or one for each column, not {}", flag,
                                   quote(typed)));
    }
    sizes.push_back(*size);
  }
  return sizes;
}

std::optional<std::string> only(std::string_view flag, const std::vector<std::string>& values) {
  if (values.size() > 1) throw UsageError(fmt::format("{} is given more than once", flag));
  return values.empty() ? std::nullopt : std::optional(values[0]);
}

}  // namespace

void GearingFlags::declare(Flags& flags) {
  traffic_.declare(flags);
  flags.number("-k", k_, "K", "The most gears, from 1 to 100; the default is 8");
  flags.text("--multiple-of", multiple_of_, "N,...",
             "Gears are multiples of this: one number, or one for each column");
  flags.text("--max-size", max_size_, "N,...", "No gear is larger; larger requests are counted");
  flags.text("--cost", cost_, "COST",
             "What to minimise: elements, operations (the default with a model) or latency");
  flags.text("--latencies", latencies_, "FILE", "Measured times by size, to use as the cost");
  flags.text("--latency", latency_, "COLUMN",
             "The column of times in --latencies, if it has several");
  flags.text("--memory-budget", memory_budget_, "BYTES",
             "The most that a gear's estimated arena may take, such as 2GB");
  flags.text("--later", later_, "FILE", "Later traffic to score the gears on");
  flags.list("--dynamic_batch_size,--dynamic-batch-size", batch_size_, "1,2,4",
             "Your present gears, to validate and compare");
  flags.list("--dynamic_image_size,--dynamic-image-size", image_size_, "H,W;H,W", "Likewise");
  flags.list("--dynamic_dims,--dynamic-dims", dims_, "A,B;A,B", "Likewise");
}

bool GearingFlags::needs_traffic() const { return traffic_.given() || chooses_gears(); }

bool GearingFlags::chooses_gears() const {
  return k_ || !(multiple_of_ + max_size_ + cost_ + latencies_ + latency_ + memory_budget_ + later_)
                    .empty();
}

GearOptions GearingFlags::options() const {
  GearOptions options{
      .multiple_of = parse_sizes("--multiple-of", multiple_of_),
      .max_size = parse_sizes("--max-size", max_size_),
      .latencies = latencies_,
      .current = {only("--dynamic_batch_size", batch_size_),
                  only("--dynamic_image_size", image_size_), only("--dynamic_dims", dims_)},
      .latency = latency_,
      .table = traffic_.table()};
  if (!cost_.empty()) options.cost = parse_gear_cost(cost_);
  options.k = k_.value_or(options.k);
  if (!memory_budget_.empty())
    options.memory_budget = parse_bytes("--memory-budget", memory_budget_);
  if (!later_.empty()) options.later = read(later_);
  options.on_progress = traffic_.progress();
  return options;
}

Traffic GearingFlags::read(const std::string& path) const {
  return read_traffic(path, traffic_.options());
}

}  // namespace shapewright::cli
