#include "report/check_geared.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "analysis/analysis.h"
#include "analysis/padding.h"
#include "base/text.h"
#include "plan/gears/binding.h"
#include "plan/gears/choose.h"
#include "symbolic/scope.h"
#include "target/atc_command.h"
#include "target/gear_rules.h"
#include "target/verdict.h"

namespace shapewright {
namespace {

/// The gears to check. Without flags, there are none that work.
struct Build {
  std::vector<std::string> flags;
  std::vector<Dims> dims;
  std::vector<std::string> padded;
  std::vector<Diagnostic> diagnostics;
};

MemoryOptions memory_options(const CheckOptions& options, std::vector<Dims> gears = {}) {
  return {options.soc, options.precision_mode, options.cann, std::move(gears)};
}

Diagnostic padded_to_fixed_size(const TrafficColumn& column, std::int64_t size) {
  return {.code = "padding-unknown",
          .severity = Severity::kWarning,
          .message = fmt::format("requests with {} below {} are padded to that fixed size, which "
                                 "is not known to preserve the outputs",
                                 quote(column.column), size),
          .hint =
              "for a verdict, leave that size open: take it out of --dims, or name it in "
              "--input-shape"};
}

Build chosen_build(const InferResult& inference, const Traffic& traffic, const GearResult& gears) {
  Build build{.flags = gears.atc_flags, .dims = gears.dims, .diagnostics = gears.diagnostics};
  if (build.flags.empty()) return build;
  const gears::Binding binding = gears::bind(inference, traffic.columns);
  std::set<std::size_t> padded;
  for (std::size_t i = 0; i < binding.columns.size(); ++i) {
    // Gears that differ are there to be padded to, even if each size in this log has its own.
    const auto pads = [&](const GearBand& band) {
      return band.gear && (band.min[i] < (*band.gear)[i] || (*band.gear)[i] != gears.gears[0][i]);
    };
    if (std::ranges::none_of(gears.bands, pads)) continue;
    if (const std::optional<std::size_t> symbol = binding.columns[i].symbol) {
      padded.insert(*symbol);
    } else {
      build.diagnostics.push_back(padded_to_fixed_size(traffic.columns[i], gears.gears[0][i]));
    }
  }
  // A mask of `past + seq` grows with the gear, even where the model would take a longer one.
  const auto is_padded = [&](std::int32_t symbol) {
    return padded.contains(static_cast<std::size_t>(symbol));
  };
  for (std::size_t i = 0; i < binding.values.size(); ++i) {
    if (std::ranges::any_of(symbolic::symbols_in(binding.values[i]), is_padded))
      build.padded.push_back(inference.symbols[i].name);
  }
  return build;
}

Build given_build(const InferResult& inference, const CheckOptions& options,
                  const target::Target& target) {
  Build build;
  const auto list = target::read_gear_flags(options.gears.current, build.diagnostics);
  if (!list || has_errors(inference.diagnostics)) return build;
  auto gears = target::check_gears(*list, inference, options.infer, build.diagnostics);
  if (!gears) return build;
  const Dims& largest = gears->dims[target::largest_gear(inference, gears->dims)];
  build.diagnostics =
      target::obstacles_to_gears(target::infer_at(inference, options.infer, largest), target);
  if (target::rule_out_gears(build.diagnostics, gears->dims.size())) return build;
  target::check_build(gears->build, build.diagnostics);
  for (const auto& entry : largest) {
    const auto differs = [&](const Dims& gear) { return gear.at(entry.first) != entry.second; };
    if (std::ranges::any_of(gears->dims, differs)) build.padded.push_back(entry.first);
  }
  build.flags = target::atc_flags(gears->build);
  build.dims = std::move(gears->dims);
  return build;
}

// One warning for each kind of verdict, as a decoder has dozens of outputs that fare alike.
std::vector<Diagnostic> padding_warnings(const PaddingResult& padding) {
  std::vector<Diagnostic> warnings;
  for (const PaddingVerdict verdict :
       {PaddingVerdict::kLeaks, PaddingVerdict::kBorder, PaddingVerdict::kUnknown}) {
    const auto first = std::ranges::find(padding.outputs, verdict, &OutputPadding::verdict);
    if (first == padding.outputs.end()) continue;
    std::vector<std::string> names;
    for (const OutputPadding& output : padding.outputs) {
      if (output.verdict == verdict) names.push_back(quote(output.name));
    }
    const bool is_unknown = verdict == PaddingVerdict::kUnknown;
    const bool is_border = verdict == PaddingVerdict::kBorder;
    warnings.push_back(
        {.code = fmt::format("padding-{}", to_string(verdict)),
         .severity = Severity::kWarning,
         .node = first->node,
         .message =
             fmt::format("padding {} to a gear {} {}{}: {}", list_some(padding.pad, 4),
                         is_unknown ? "is not known to preserve" : "may change",
                         is_border ? "the border of " : "", list_some(names, 2), first->reason),
         .hint = is_border
                     ? "discard that border, or accept the difference there"
                     : "compare padded and unpadded results on real inputs before you deploy"});
  }
  return warnings;
}

// Several parts look at the same model, and so may find the same thing.
void add_new(std::vector<Diagnostic>& all, std::span<const Diagnostic> more) {
  for (const Diagnostic& diagnostic : more) {
    const auto same = [&](const Diagnostic& d) {
      return d.code == diagnostic.code && d.message == diagnostic.message;
    };
    if (std::ranges::none_of(all, same)) all.push_back(diagnostic);
  }
}

CheckResult check_build(InferResult inference, const Build& build, const CheckOptions& options,
                        const target::Target& target) {
  CheckResult result =
      target::judge_geared(std::move(inference), options.infer, build.dims, target);
  if (result.atc) target::use_gears(*result.atc, build.flags);
  if (!build.padded.empty()) {
    PaddingOptions padding{.infer = options.infer, .pad = build.padded, .fills = options.fills};
    padding.infer.on_rule = nullptr;
    result.padding = check_padding(result.inference.analysis->module, padding);
    add_new(result.diagnostics, padding_warnings(*result.padding));
    add_new(result.diagnostics, result.padding->diagnostics);
  }
  result.memory = MemoryPlan(result.inference, memory_options(options, build.dims)).estimate();
  add_new(result.diagnostics, result.memory->diagnostics);
  return result;
}

}  // namespace

CheckResult check_geared(InferResult inference, const CheckOptions& options,
                         const target::Target& target) {
  std::optional<GearResult> gears;
  if (options.traffic) {
    gears = gears::choose_for({inference, options.infer, target, memory_options(options)},
                              *options.traffic, options.gears);
  }
  const Build build = gears ? chosen_build(inference, *options.traffic, *gears)
                            : given_build(inference, options, target);
  CheckResult result = build.flags.empty()
                           ? target::judge(std::move(inference), target)
                           : check_build(std::move(inference), build, options, target);
  // Faulty gears are the thing to fix; that the chip takes no ranges is then beside the point.
  if (has_errors(build.diagnostics)) {
    std::erase_if(result.diagnostics,
                  [](const Diagnostic& d) { return d.code == "unsupported-range"; });
  }
  add_new(result.diagnostics, build.diagnostics);
  std::ranges::stable_sort(result.diagnostics, std::greater(), &Diagnostic::severity);
  if (has_errors(result.diagnostics)) result.atc.reset();
  result.traffic = options.traffic;
  result.gears = std::move(gears);
  return result;
}

}  // namespace shapewright
