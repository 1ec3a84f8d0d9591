#include "deploy/replay/replay.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "base/dims_text.h"
#include "base/text.h"
#include "deploy/replay/probes.h"
#include "deploy/replay/requests.h"
#include "deploy/replay/values.h"
#include "deploy/traffic/latency.h"
#include "program/plan_data.h"
#include "runtime/route.h"

namespace shapewright::replaying {
namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

// The strategies take turns, so that a slow spell of the machine hits them all.
constexpr std::size_t kTurn = 32;
constexpr int kGearRuns = 7;
// How far above the largest request to look for a legal size.
constexpr int kMostSteps = 1024;

Plan with_gears(const Plan& plan, const std::vector<Dims>& gears) {
  program::PlanData data = data_of(plan);
  data.gears.clear();
  for (const Dims& dims : gears) data.gears.push_back({dims});
  return program::complete(std::move(data));
}

Plan unbarred(const Plan& plan) {
  program::PlanData data = data_of(plan);
  data.barred.clear();
  return program::complete(std::move(data));
}

double percentile(std::vector<double> times, std::int64_t percent) {
  const auto nth = times.begin() + (nearest_rank(std::ssize(times), percent) - 1);
  std::ranges::nth_element(times, nth);
  return *nth;
}

class Replay {
 public:
  Replay(const InferResult& inference, const Plan& plan, std::shared_ptr<Backend> backend,
         const ReplayOptions& options)
      : inference_(inference),
        plan_(plan),
        backend_(std::move(backend)),
        options_(options),
        requests_(read_requests(inference, plan, options)),
        values_(plan, options.values),
        program_(ProgramAccess::make(data_of(plan).listing)) {
    result_.basis = options.basis;
    result_.columns = requests_.columns;
    result_.diagnostics = requests_.diagnostics;
  }

  ReplayResult run() && {
    admit();
    if (!admitted_.empty()) {
      choose_strategies();
      time_gears();
      time_requests();
      if (options_.verify) verify();
    }
    result_.sizes = std::move(requests_.sizes);
    std::ranges::stable_sort(result_.diagnostics, std::greater(), &Diagnostic::severity);
    return std::move(result_);
  }

 private:
  struct Strategy {
    std::string name;
    Plan plan;
    std::shared_ptr<Backend> backend;
    std::shared_ptr<Backend> dynamic;
  };

  Session open(const Strategy& strategy, bool is_logged = false) const {
    SessionOptions options = options_.session;
    options.pool = BufferPool();
    options.dynamic = strategy.dynamic;
    if (!is_logged) options.on_log = nullptr;
    // The gears' own Session has already refused what is not allowed.
    options.allow_inexact = options.allow_inexact || strategy.name != "gears";
    if (strategy.backend != backend_) options = {.allow_inexact = true};
    return {strategy.plan, strategy.backend, std::move(options)};
  }

  const ShapeProgram::Violation* violation_at(const Dims& dims) {
    return program_.run(program::sizes_in_order(plan_.symbols(), dims));
  }

  // Of the inputs.
  std::vector<Sizes> shapes_at(const Dims& dims) {
    violation_at(dims);
    std::vector<Sizes> inputs;
    std::vector<std::optional<Sizes>> outputs;
    read_shapes(data_of(plan_), program_, inputs, outputs);
    return inputs;
  }

  // Why a request gets no gear and no dynamic backend; empty if it gets one.
  std::string refusal(runtime::Router& router, const Sizes& sizes) {
    const std::optional<Dims>& dims = requests_.dims.at(sizes);
    if (!dims) return "a size is not the one that the model fixes";
    if (const auto* violation = violation_at(*dims))
      return dims_text(*dims) + " is not legal: " + program::violation_text(*violation);
    const std::vector<Sizes>& shapes = shapes_[sizes] = shapes_at(*dims);
    std::vector<Input> inputs;
    std::vector<const Input*> ordered;
    for (std::size_t i = 0; i < shapes.size(); ++i)
      inputs.push_back({"", {nullptr, plan_.inputs()[i].dtype, shapes[i]}});
    for (const Input& input : inputs) ordered.push_back(&input);
    try {
      router.route(ordered, true);
    } catch (const UsageError& error) {
      return error.what();
    }
    return "";
  }

  void admit() {
    open(geared_);
    runtime::Router router(plan_, geared_.dynamic != nullptr);
    std::map<Sizes, std::string> refusals;
    for (const auto& entry : requests_.dims) refusals[entry.first] = refusal(router, entry.first);
    std::string first;
    for (std::size_t r = 0; r < requests_.sizes.size(); ++r) {
      const std::string& why = refusals.at(requests_.sizes[r]);
      if (why.empty()) admitted_.push_back(r);
      if (!why.empty() && result_.refused++ == 0) first = why;
    }
    if (result_.refused == 0) return;
    result_.diagnostics.push_back(
        {.code = "refused-requests",
         .severity = admitted_.empty() ? Severity::kError : Severity::kWarning,
         .message = fmt::format("{} of {} requests were left out; for the first, {}",
                                result_.refused, requests_.sizes.size(), first)});
  }

  // The top gear, or else the least legal size that holds every request.
  std::optional<Dims> largest_size() {
    Dims top;
    for (const std::size_t r : admitted_) {
      for (const auto& [symbol, size] : *requests_.dims.at(requests_.sizes[r]))
        top[symbol] = std::max(top[symbol], size);
    }
    const PlanGear* best = nullptr;
    for (const PlanGear& gear : plan_.gears()) {
      const bool holds = std::ranges::equal(top, gear.dims, std::less_equal());
      if (holds && (best == nullptr || gear.cost < best->cost)) best = &gear;
    }
    if (best != nullptr) return best->dims;
    for (int step = 0; step < kMostSteps; ++step) {
      if (violation_at(top) == nullptr) return top;
      for (const std::string& symbol : plan_.pad()) ++top[symbol];
    }
    return std::nullopt;
  }

  void add_pad_to_max() {
    std::string problem = "no legal size holds every request";
    if (const std::optional<Dims> top = largest_size()) {
      const Strategy strategy{"pad_to_max", with_gears(plan_, {*top}), backend_};
      runtime::Router router(strategy.plan, false);
      problem.clear();
      std::set<Sizes> routed;
      for (std::size_t k = 0; k < admitted_.size() && problem.empty(); ++k) {
        const Sizes& sizes = requests_.sizes[admitted_[k]];
        if (routed.insert(sizes).second) problem = refusal(router, sizes);
      }
      try {
        open(strategy);
      } catch (const BackendError& error) {
        problem = error.what();
      }
      if (problem.empty()) return strategies_.push_back(strategy);
    }
    result_.diagnostics.push_back({.code = "no-pad-to-max",
                                   .severity = Severity::kNote,
                                   .message = "pad-to-max was not run: " + problem});
  }

  void choose_strategies() {
    add_pad_to_max();
    if (!strategies_.empty()) baseline_ = strategies_[0];
    strategies_.push_back(geared_);
    if (!options_.reference) return;
    baseline_ = {"dynamic", with_gears(plan_, {}), options_.reference, options_.reference};
    if (options_.times_reference) strategies_.push_back(*baseline_);
  }

  std::span<const Input> inputs_of(std::size_t request) {
    return values_.at(shapes_.at(requests_.sizes[request]));
  }

  // This also warms the backends up.
  void time_gears() {
    const Session session = open(geared_);
    for (std::size_t g = 0; g < plan_.gears().size(); ++g) {
      report("warming up", g, plan_.gears().size());
      std::vector<double> times;
      for (int run = 0; run < kGearRuns; ++run) {
        const Response response = session.run(values_.at(plan_.gears()[g].inputs));
        times.push_back(Milliseconds(response.trace().backend).count());
      }
      result_.latencies.push_back({requests_.gears[g], percentile(times, 50)});
    }
    for (const Strategy& strategy : strategies_) open(strategy).run(inputs_of(admitted_[0]));
  }

  void time_requests() {
    std::vector<Session> sessions;
    for (const Strategy& strategy : strategies_) {
      sessions.push_back(open(strategy, strategy.name == geared_.name));
      ReplayStrategy& record = result_.strategies.emplace_back(ReplayStrategy{strategy.name});
      for (const PlanGear& gear : strategy.plan.gears()) record.dims.push_back(gear.dims);
    }
    std::vector<Response> responses(sessions.size());
    const auto start = Clock::now();
    for (std::size_t first = 0; first < admitted_.size(); first += kTurn) {
      for (std::size_t s = 0; s < sessions.size(); ++s) {
        for (std::size_t k = first; k < std::min(first + kTurn, admitted_.size()); ++k) {
          report("replaying", first, admitted_.size());
          const std::span<const Input> inputs = inputs_of(admitted_[k]);
          const auto before = Clock::now();
          sessions[s].run(inputs, responses[s]);
          result_.strategies[s].requests.push_back(
              {static_cast<std::int64_t>(admitted_[k]), before - start, responses[s].trace()});
        }
      }
    }
    report("replaying", admitted_.size(), admitted_.size());
    for (std::size_t s = 0; s < sessions.size(); ++s) {
      result_.strategies[s].statistics = sessions[s].statistics();
      summarise(result_.strategies[s]);
    }
  }

  static void summarise(ReplayStrategy& strategy) {
    std::vector<double> times;
    double total = 0;
    for (const ReplayedRequest& request : strategy.requests) {
      const RequestTrace& trace = request.trace;
      total += times.emplace_back(Milliseconds(trace.before + trace.backend + trace.after).count());
    }
    strategy.throughput = 1000 * static_cast<double>(times.size()) / total;
    strategy.p50_ms = percentile(times, 50);
    strategy.p99_ms = percentile(times, 99);
  }

  // Requests of one size have the same values, so each size is compared once.
  void verify() {
    if (!baseline_)
      throw UsageError("--verify has nothing to compare with: it needs a dynamic backend");
    result_.verified_against = baseline_->name;
    for (const PlanOutput& output : plan_.outputs()) result_.differences.push_back({output.name});
    // What a Session will not pad is padded here, to show what that would do.
    Strategy padded = geared_;
    padded.plan = unbarred(plan_);
    Strategy unpadded = *baseline_;
    unpadded.plan = unbarred(unpadded.plan);
    const Session geared = open(padded);
    const Session baseline = open(unpadded);
    std::map<Dims, std::optional<std::int64_t>> firsts;
    for (const std::size_t r : admitted_)
      firsts.try_emplace(*requests_.dims.at(requests_.sizes[r]), static_cast<std::int64_t>(r));
    runtime::Router router(unpadded.plan, false);
    for (const Dims& dims : probes_of(inference_, padded.plan)) {
      if (unpadded.dynamic || router.gear_for(dims)) firsts.try_emplace(dims);
    }
    std::vector<double> worst_in_log(result_.differences.size());
    std::size_t done = 0;
    for (const auto& [dims, r] : firsts) {
      const std::span<const Input> inputs = values_.at(shapes_at(dims));
      const Response got = geared.run(inputs);
      const Response wanted = baseline.run(inputs);
      for (std::size_t o = 0; o < result_.differences.size(); ++o) {
        OutputDifference& worst = result_.differences[o];
        // Noise may leave a detector's map near 0 throughout, where a leak shows only in
        // proportion.
        const double least_scale =
            plan_.outputs()[o].padding.verdict == PaddingVerdict::kExact ? 1 : 0;
        const double difference =
            difference_of(got.outputs()[o].view, wanted.outputs()[o].view, least_scale);
        if (difference > worst.difference) worst = {worst.name, difference, worst.request, dims};
        if (r && difference > worst_in_log[o]) {
          worst_in_log[o] = difference;
          worst.request = *r;
        }
      }
      report("verifying", ++done, firsts.size());
    }
    for (std::size_t o = 0; o < result_.differences.size(); ++o) blame(o);
    if (geared.statistics().padded > 0) return;
    result_.diagnostics.push_back(
        {.code = "nothing-padded",
         .severity = Severity::kWarning,
         .message = "no request was padded, so padding was not verified"});
  }

  void blame(std::size_t output) {
    const OutputDifference& worst = result_.differences[output];
    if (worst.difference <= options_.tolerance) return;
    const OutputPadding& padding = plan_.outputs()[output].padding;
    result_.diagnostics.push_back(
        {.code = "outputs-differ",
         .node = padding.node,
         .message = fmt::format("output {} differs by {:.3g} at {}, which is more than {:g}",
                                quote(worst.name), worst.difference, dims_text(worst.dims),
                                options_.tolerance),
         .hint =
             padding.verdict == PaddingVerdict::kExact
                 ? "check that --values suit the inputs, and that --tolerance suits the precision"
                 : padding.reason});
  }

  void report(std::string_view stage, std::size_t done, std::size_t total) const {
    if (!options_.traffic_options.on_progress) return;
    options_.traffic_options.on_progress(
        {stage, static_cast<std::int64_t>(done), static_cast<std::int64_t>(total)});
  }

  const InferResult& inference_;
  const Plan& plan_;
  std::shared_ptr<Backend> backend_;
  const ReplayOptions& options_;
  Requests requests_;
  InputValues values_;
  ShapeProgram program_;
  Strategy geared_{"gears", plan_, backend_, options_.session.dynamic};
  std::vector<Strategy> strategies_;
  std::optional<Strategy> baseline_;
  std::map<Sizes, std::vector<Sizes>> shapes_;
  std::vector<std::size_t> admitted_;
  ReplayResult result_;
};

}  // namespace

ReplayResult run(const InferResult& inference, const Plan& plan,
                 const std::shared_ptr<Backend>& backend, const ReplayOptions& options) {
  if (plan.gears().empty()) throw UsageError("the plan has no gears to replay");
  if (std::isnan(options.tolerance) || options.tolerance < 0)
    throw UsageError("--tolerance must be 0 or more");
  return Replay(inference, plan, backend, options).run();
}

}  // namespace shapewright::replaying
