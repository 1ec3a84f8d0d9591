#include "deploy/gears/setup.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ascend/gear_flags.h"
#include "base/checked.h"
#include "base/text.h"
#include "deploy/memory/buffers.h"
#include "deploy/memory/schedule.h"

namespace shapewright::gears {
namespace {

void check_traffic(const Traffic& traffic) {
  std::int64_t requests = 0;
  for (const ShapeCount& shape : traffic.shapes) {
    const bool is_sound = shape.sizes.size() == traffic.columns.size() && !shape.sizes.empty() &&
                          std::ranges::min(shape.sizes) >= 0 && shape.count > 0 &&
                          shape.earlier >= 0 && shape.earlier <= shape.count;
    if (!is_sound) throw UsageError("a shape of the traffic has the wrong rank, size or count");
    requests = checked_add(requests, shape.count);
  }
  if (requests == 0) throw UsageError("the traffic has no requests");
}

void check_per_column(std::string_view flag, const Sizes& values, std::size_t columns) {
  if (values.size() > 1 && values.size() != columns) {
    throw UsageError(fmt::format("{} has {} numbers; give one, or one for each of the {} columns",
                                 flag, values.size(), columns));
  }
  if (!values.empty() && std::ranges::min(values) < 1) {
    throw UsageError(fmt::format("{} takes sizes from 1 up", flag));
  }
}

Sizes per_column(const Sizes& values, std::int64_t none, const Traffic& traffic,
                 const GearedModel* model) {
  if (values.size() == traffic.columns.size()) return values;
  Sizes sizes(traffic.columns.size(), values.empty() ? none : values[0]);
  const std::vector<bool> varies = varying_columns(traffic);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const bool is_fixed = model != nullptr && model->binding().columns[i].fixed;
    if (is_fixed || (!varies[i] && dim_of_shape(traffic.columns[i]))) sizes[i] = none;
  }
  return sizes;
}

// Not so for a model that rescales its input: the cheapest gear would be one that shrinks it most.
bool grows_with_size(GearedModel& model, const Traffic& traffic) {
  Sizes top(traffic.columns.size());
  for (const ShapeCount& shape : traffic.shapes) {
    if (model.takes(shape.sizes))
      std::ranges::transform(top, shape.sizes, top.begin(), std::ranges::max);
  }
  if (std::ranges::max(top) == 0) return true;
  const std::optional<double> most = model.operations(top);
  return most && std::ranges::none_of(traffic.shapes, [&](const ShapeCount& shape) {
           return model.operations(shape.sizes) > most &&
                  model.fault(shape.sizes) == GearedModel::Fault::kNone;
         });
}

GearCost cost_for(const Traffic& traffic, const GearOptions& options, GearedModel* model,
                  std::vector<Diagnostic>& diagnostics) {
  if (!options.latencies.empty()) return GearCost::kLatency;
  if (model == nullptr || options.cost == GearCost::kElements) return GearCost::kElements;
  const OperationCount& count = model->operation_count();
  const bool is_flat = parse_integer(count.formula()).has_value();
  if (!options.cost && (is_flat || !grows_with_size(*model, traffic))) {
    diagnostics.push_back({.code = "uncounted-operations",
                           .severity = Severity::kNote,
                           .message = "the operations that could be counted do not grow with the "
                                      "sizes, so the cost is elements"});
    return GearCost::kElements;
  }
  if (const std::span<const UncountedNode> nodes = count.uncounted(); !nodes.empty()) {
    diagnostics.push_back(
        {.code = "uncounted-operations",
         .severity = Severity::kNote,
         .node = nodes[0].node,
         .message = fmt::format("the operation count leaves out {} node{}, such as {} {}: {}",
                                nodes.size(), nodes.size() == 1 ? "" : "s", printable(nodes[0].op),
                                quote(nodes[0].node), nodes[0].reason),
         .hint = "if they matter, give measured times with --latencies"});
  }
  return GearCost::kOperations;
}

Dims fixed_sizes(const GearedModel* model) {
  Dims fixed;
  for (std::size_t i = 0; model != nullptr && i < model->binding().values.size(); ++i) {
    if (const std::optional<std::int64_t> size = model->binding().values[i].constant())
      fixed[model->inference().symbols[i].name] = *size;
  }
  return fixed;
}

}  // namespace

std::vector<bool> varying_columns(const Traffic& traffic) {
  std::vector<bool> varies(traffic.columns.size());
  for (const ShapeCount& shape : traffic.shapes) {
    for (std::size_t i = 0; i < varies.size(); ++i) {
      if (shape.sizes[i] != traffic.shapes[0].sizes[i]) varies[i] = true;
    }
  }
  return varies;
}

void check_options(const Traffic& traffic, const GearOptions& options, bool has_model) {
  check_traffic(traffic);
  if (options.k < 1 || options.k > ascend::kMostGears) {
    throw UsageError(fmt::format("-k is {}, but ATC takes 2 to {} gears, or 1 fixed shape",
                                 options.k, ascend::kMostGears));
  }
  check_per_column("--multiple-of", options.multiple_of, traffic.columns.size());
  check_per_column("--max-size", options.max_size, traffic.columns.size());
  if (options.cost && (options.cost == GearCost::kLatency) == options.latencies.empty()) {
    throw UsageError("--latencies goes with --cost latency, and with no other");
  }
  if (!options.latency.empty() && options.latencies.empty())
    throw UsageError("--latency names a column of --latencies");
  if (!has_model && options.cost == GearCost::kOperations) {
    throw UsageError("--cost operations needs --model");
  }
  if (!has_model && options.memory_budget) throw UsageError("--memory-budget needs --model");
  if (options.memory_budget && *options.memory_budget <= 0) {
    throw UsageError("--memory-budget must be above 0");
  }
  if (!options.later) return;
  check_traffic(*options.later);
  if (options.later->columns.size() != traffic.columns.size()) {
    throw UsageError(fmt::format("the later traffic has {} sizes to a request, and the earlier {}",
                                 options.later->columns.size(), traffic.columns.size()));
  }
}

Space make_space(const Traffic& traffic, const GearOptions& options, GearedModel* model,
                 const MemoryOptions& memory, std::vector<Diagnostic>& diagnostics) {
  SpaceParts parts{.cost = cost_for(traffic, options, model, diagnostics),
                   .multiple_of = per_column(options.multiple_of, 1, traffic, model),
                   .max_size = per_column(options.max_size, kInt64Max, traffic, model),
                   .model = model};
  if (parts.cost == GearCost::kLatency) {
    const Latencies& table = parts.latencies.emplace(options, traffic.columns, fixed_sizes(model));
    diagnostics.insert(diagnostics.end(), table.diagnostics().begin(), table.diagnostics().end());
    diagnostics.push_back(
        {.code = "latency-table",
         .severity = Severity::kNote,
         .message = fmt::format(
             "the times are in column {} and the sizes in {}. {} sizes are measured; {}",
             quote(table.time_column()),
             quote(fmt::to_string(fmt::join(table.size_columns(), ","))), table.rows().size(),
             table.line() ? "times between them are interpolated linearly, and "
                            "no gear lies beyond the last"
                          : "only these can be gears")});
  }
  if (options.memory_budget) {
    parts.memory.emplace(model->inference(), memory);
    parts.budget = *options.memory_budget;
    const ascend::Target target = ascend::load_target(
        {.soc = memory.soc, .precision_mode = memory.precision_mode, .cann = memory.cann});
    const std::vector<std::string> unsized = memory::schedule(model->inference(), target).unsized;
    if (!unsized.empty()) diagnostics.push_back(memory::unchecked_budget(unsized));
  }
  return Space(std::move(parts));
}

}  // namespace shapewright::gears
