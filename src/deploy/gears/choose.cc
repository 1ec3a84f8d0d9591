#include "deploy/gears/choose.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/infer_at.h"
#include "ascend/gear_rules.h"
#include "deploy/gears/bands.h"
#include "deploy/gears/bare_flags.h"
#include "deploy/gears/baselines.h"
#include "deploy/gears/setup.h"
#include "symbolic/scope.h"

namespace shapewright {
namespace gears {
namespace {

// The curve runs to twice the gears asked for, and at least this far.
constexpr std::int64_t kShortestCurve = 16;
constexpr std::int64_t kStages = 4;

void append(std::vector<Diagnostic>& to, std::span<const Diagnostic> more) {
  to.insert(to.end(), more.begin(), more.end());
}

GearResult blank_result(const Traffic& traffic, const GearOptions& options) {
  GearResult result{.columns = traffic.columns,
                    .requests = traffic.requests,
                    .distinct_shapes = std::ssize(traffic.shapes),
                    .k = options.k,
                    .diagnostics = traffic.diagnostics,
                    .count_column = traffic.count_column};
  if (options.later) append(result.diagnostics, options.later->diagnostics);
  return result;
}

class Chooser {
 public:
  Chooser(const Traffic& traffic, const GearOptions& options, deploy::Subject* subject,
          GearedModel* model)
      : traffic_(traffic),
        options_(options),
        subject_(subject),
        model_(model),
        result_(blank_result(traffic, options)),
        space_(make_space(traffic, options, model, subject ? subject->chip() : MemoryOptions(),
                          result_.diagnostics)),
        workload_(traffic, space_) {}

  GearResult run(Tiers tiers, Gearing& gearing) && {
    result_.cost = space_.kind();
    if (space_.latencies()) result_.latency_column = space_.latencies()->time_column();
    report(1);
    fit();
    report(2);
    if (model_ == nullptr) {
      result_.atc_flags = flags_without_model(traffic_.columns, result_.gears);
    } else {
      tiers.has_gears = describe_build(gearing);
    }
    result_.bands = advise(workload_, space_, result_.gears, tiers, result_.diagnostics);
    result_.baselines = usual_choices(workload_, space_, options_.k);
    compare_current();
    report(3);
    forecast();
    if (gearing.atc) gearing.padded = padded_symbols();
    report(kStages);
    std::ranges::stable_sort(result_.diagnostics, std::greater(), &Diagnostic::severity);
    return std::move(result_);
  }

 private:
  void report(std::int64_t done) const {
    if (options_.on_progress) options_.on_progress({"choosing gears", done, kStages});
  }

  void add(std::string code, Severity severity, std::string message, std::string hint = {}) {
    result_.diagnostics.push_back(
        {std::move(code), severity, "", std::move(message), std::move(hint)});
  }

  void fit() {
    const auto k = static_cast<std::size_t>(options_.k);
    const std::int64_t curve = std::clamp(2 * options_.k, kShortestCurve, ascend::kMostGears);
    Found found = workload_.fit(
        {.count = k, .curve = static_cast<std::size_t>(curve), .on_tick = [&] { report(1); }});
    result_.gears = found.gears.at(k);
    result_.score = workload_.score(result_.gears);
    if (result_.gears.empty()) return;
    if (space_.is_exact()) {
      result_.optimal = found.is_optimal;
      if (found.lower_bound) result_.lower_bound = *found.lower_bound * space_.unit();
      if (found.is_optimal) result_.lower_bound = result_.score.padded_cost;
    }
    for (auto& [count, gears] : found.gears) {
      auto trial = try_gears(workload_, "best", static_cast<std::int64_t>(count), std::move(gears));
      if (trial) result_.curve.push_back(std::move(*trial));
    }
    if (result_.gears.size() == 1) {
      add("fixed-shape", Severity::kNote, "one size is chosen, and ATC needs at least 2 for gears",
          "convert at that fixed shape, with no gear flag");
    } else if (result_.gears.size() < k) {
      add("fewer-gears", Severity::kNote,
          fmt::format("{} gears are enough: more would save nothing", result_.gears.size()));
    }
  }

  // False if a data-dependent shape rules gears out.
  bool describe_build(Gearing& gearing) {
    const InferResult& inference = subject_->inference();
    append(result_.diagnostics, model_->binding().diagnostics);
    for (std::size_t i = 0; i < result_.columns.size(); ++i) {
      const std::optional<std::size_t> symbol = model_->binding().columns[i].symbol;
      result_.columns[i].symbol = symbol ? inference.symbols[*symbol].name : "";
    }
    for (const Gear& gear : result_.gears) result_.dims.push_back(model_->dims(gear));
    if (has_errors(result_.diagnostics)) return true;
    gearing = judge_gears(*subject_, result_.dims);
    append(result_.diagnostics, gearing.diagnostics);
    if (!gearing.atc)
      return std::ranges::count(gearing.diagnostics, "data-dependent-shape", &Diagnostic::code) ==
             0;
    result_.atc_flags = ascend::atc_flags(*gearing.atc);
    result_.lite_config = ascend::lite_config(*gearing.atc);
    return true;
  }

  std::vector<std::string> padded_symbols() const {
    const Binding& binding = model_->binding();
    std::set<std::size_t> padded;
    for (std::size_t i = 0; i < binding.columns.size(); ++i) {
      // Gears that differ are there to be padded to, even if each size in this log has its own.
      const auto pads = [&](const GearBand& band) {
        return band.gear &&
               (band.min[i] < (*band.gear)[i] || (*band.gear)[i] != result_.gears[0][i]);
      };
      const std::optional<std::size_t> symbol = binding.columns[i].symbol;
      if (symbol && std::ranges::any_of(result_.bands, pads)) padded.insert(*symbol);
    }
    // A mask of `past + seq` grows with the gear, even where the model would take a longer one.
    const auto is_padded = [&](std::int32_t symbol) {
      return padded.contains(static_cast<std::size_t>(symbol));
    };
    std::vector<std::string> names;
    for (std::size_t i = 0; i < binding.values.size(); ++i) {
      if (std::ranges::any_of(symbolic::symbols_in(binding.values[i]), is_padded))
        names.push_back(subject_->inference().symbols[i].name);
    }
    return names;
  }

  // The user's flags may be written for the sizes that were only assumed here, or leave them open.
  std::optional<ascend::ModelGears> check_current(const ascend::GearList& list) {
    const InferResult& inference = subject_->inference();
    std::vector<Diagnostic> errors;
    auto checked = ascend::check_gears(list, inference, subject_->sizes(), errors);
    Dims assumed;
    for (std::size_t i = 0; i < model_->binding().values.size(); ++i) {
      const std::optional<std::int64_t> size = model_->binding().values[i].constant();
      if (size && !inference.symbols[i].value) assumed[inference.symbols[i].name] = *size;
    }
    if (!checked && !assumed.empty() && errors[0].code == "invalid-gears") {
      InferOptions sizes = subject_->sizes();
      sizes.dims.merge(assumed);
      const InferResult narrowed = infer_at(inference, sizes, {});
      if (!has_errors(narrowed.diagnostics)) {
        errors.clear();
        checked = ascend::check_gears(list, narrowed, sizes, errors);
      }
    }
    if (checked) errors = subject_->errors_beyond_formulas(checked->dims);
    append(result_.diagnostics, errors);
    return has_errors(errors) ? std::nullopt : checked;
  }

  // Empty if they are invalid; without gears if they cannot be matched to the traffic.
  std::optional<std::vector<Gear>> current_gears() {
    const auto list = ascend::read_gear_flags(options_.current, result_.diagnostics);
    if (!list) return std::nullopt;
    if (model_ == nullptr) {
      return gears_without_model(traffic_.columns, varying_columns(traffic_),
                                 traffic_.shapes.back().sizes, *list)
          .value_or(std::vector<Gear>());
    }
    const std::optional<ascend::ModelGears> checked = check_current(*list);
    if (!checked) return std::nullopt;
    std::vector<Gear> gears;
    for (const Dims& dims : checked->dims) {
      Gear gear;
      for (const Binding::Column& column : model_->binding().columns) {
        gear.push_back(column.symbol ? dims.at(subject_->inference().symbols[*column.symbol].name)
                                     : *column.fixed);
      }
      if (std::ranges::count(gears, gear) == 0) gears.push_back(std::move(gear));
    }
    return gears;
  }

  void compare_current() {
    std::optional<std::vector<Gear>> gears = current_gears();
    if (!gears) return;
    const std::int64_t count = std::ssize(*gears);
    std::optional<GearTrial> trial = try_gears(workload_, "current", count, std::move(*gears));
    if (trial && count > 0) {
      result_.baselines.push_back(std::move(*trial));
    } else {
      add("unscored-gears", Severity::kWarning,
          count > 0 ? "the current gears are not compared: the cost of one is unknown or overflows"
                    : "the current gears are not compared: their values do not match the columns",
          count > 0 ? "" : "give --model, or one value for each column");
    }
  }

  void forecast() {
    const bool is_half = !options_.later;
    const bool has_order = traffic_.count_column.empty() && traffic_.earlier_requests > 0;
    if (result_.gears.empty() || (is_half && !has_order)) return;
    const auto k = static_cast<std::size_t>(options_.k);
    const auto quick_fit = [&](const Workload& part) {
      return part.fit({.count = k, .is_quick = true, .on_tick = [&] { report(3); }}).gears.at(k);
    };
    const Workload later = is_half ? Workload(traffic_, space_, Workload::Part::kLater)
                                   : Workload(*options_.later, space_);
    const std::optional<GearTrial> old = try_gears(
        later, "best", options_.k,
        is_half ? quick_fit(Workload(traffic_, space_, Workload::Part::kEarlier)) : result_.gears);
    const std::optional<GearTrial> fresh = try_gears(later, "best", options_.k, quick_fit(later));
    if (old && fresh) result_.later = {is_half, *old, *fresh};
  }

  const Traffic& traffic_;
  const GearOptions& options_;
  deploy::Subject* subject_;
  GearedModel* model_;
  GearResult result_;
  Space space_;
  Workload workload_;
};

bool has_ranges(const ascend::Soc& soc) { return soc.ranges() != ascend::RangeSupport::kNo; }

}  // namespace

GearResult choose_for(deploy::Subject& subject, const Traffic& traffic, const GearOptions& options,
                      Gearing& gearing) {
  check_options(traffic, options, true);
  if (has_errors(subject.inference().diagnostics)) {
    GearResult result = blank_result(traffic, options);
    result.diagnostics = subject.inference().diagnostics;
    result.score.unserved = traffic.requests;
    return result;
  }
  GearedModel model(subject.inference(), traffic.columns);
  return Chooser(traffic, options, &subject, &model)
      .run({has_ranges(subject.target().soc)}, gearing);
}

}  // namespace gears

GearResult choose_gears(const Traffic& traffic, const GearOptions& options) {
  gears::check_options(traffic, options, false);
  const std::optional<ascend::Soc> soc = ascend::find_soc(options.soc);
  if (!soc && !options.soc.empty()) ascend::throw_unknown_soc(options.soc);
  gears::Gearing unused;
  return gears::Chooser(traffic, options, nullptr, nullptr)
      .run({!soc || gears::has_ranges(*soc)}, unused);
}

std::string_view to_string(GearCost cost) {
  if (cost == GearCost::kElements) return "elements";
  return cost == GearCost::kOperations ? "operations" : "latency";
}

std::string_view to_string(Tier tier) {
  switch (tier) {
    case Tier::kFixed:
      return "fixed";
    case Tier::kGeared:
      return "geared";
    case Tier::kDynamic:
      return "dynamic";
    case Tier::kNone:
      break;
  }
  return "none";
}

}  // namespace shapewright
