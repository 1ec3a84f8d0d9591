#include "deploy/replay/requests.h"

#include <algorithm>

#include <fmt/core.h>

#include "deploy/gears/geared_model.h"
#include "deploy/replay/probes.h"
#include "deploy/traffic/request_reader.h"
#include "program/plan_data.h"

namespace shapewright::replaying {
namespace {

// Each is kept, with its times.
constexpr std::int64_t kMostRequests = 10'000'000;

void read_file(const ReplayOptions& options, Requests& requests) {
  RequestReader reader(options.traffic, options.traffic_options);
  requests.columns = reader.choice().columns;
  const std::int64_t limit = options.limit.value_or(INT64_MAX);
  do {
    const std::int64_t count = std::min(reader.count(), limit - std::ssize(requests.sizes));
    if (count > kMostRequests - std::ssize(requests.sizes))
      throw UsageError(
          fmt::format("at most {} requests can be replayed; set --limit", kMostRequests));
    requests.sizes.insert(requests.sizes.end(), static_cast<std::size_t>(count),
                          Sizes(reader.sizes().begin(), reader.sizes().end()));
  } while (std::ssize(requests.sizes) < limit && reader.next());
  requests.diagnostics = reader.notes();
}

void take_probes(const Plan& plan, const std::vector<Dims>& probes, Requests& requests) {
  for (const std::string& symbol : plan.symbols()) requests.columns.push_back({symbol, symbol});
  for (const Dims& dims : probes)
    requests.sizes.push_back(program::sizes_in_order(plan.symbols(), dims));
}

}  // namespace

Requests read_requests(const InferResult& inference, const Plan& plan,
                       const ReplayOptions& options) {
  if (options.limit && *options.limit < 1) throw UsageError("--limit must be 1 or more");
  Requests requests;
  if (options.traffic.empty()) {
    take_probes(plan, probes_of(inference, plan), requests);
  } else {
    read_file(options, requests);
  }
  gears::GearedModel model(inference, requests.columns);
  const gears::Binding& binding = model.binding();
  for (const Diagnostic& diagnostic : binding.diagnostics) {
    if (diagnostic.severity != Severity::kNote) requests.diagnostics.push_back(diagnostic);
  }
  requests.gears.resize(plan.gears().size());
  for (std::size_t c = 0; c < requests.columns.size(); ++c) {
    const gears::Binding::Column& column = binding.columns[c];
    if (column.symbol) requests.columns[c].symbol = inference.symbols[*column.symbol].name;
    for (std::size_t g = 0; g < plan.gears().size(); ++g) {
      requests.gears[g].push_back(
          column.fixed ? *column.fixed : plan.gears()[g].dims.at(requests.columns[c].symbol));
    }
  }
  const auto fits = [](std::int64_t size, const gears::Binding::Column& column) {
    return column.fixed.value_or(size) == size;
  };
  for (const Sizes& sizes : requests.sizes) {
    const auto [entry, is_new] = requests.dims.try_emplace(sizes);
    if (!is_new || !std::ranges::equal(sizes, binding.columns, fits)) continue;
    const Dims all = model.dims(sizes);
    Dims& dims = entry->second.emplace();
    for (const std::string& symbol : plan.symbols()) dims[symbol] = all.at(symbol);
  }
  return requests;
}

}  // namespace shapewright::replaying
