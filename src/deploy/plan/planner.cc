#include "deploy/plan/planner.h"

#include <algorithm>
#include <filesystem>
#include <functional>

#include <fmt/core.h>

#include "analysis/analysis.h"
#include "analysis/cost.h"
#include "analysis/padding.h"
#include "ascend/gear_rules.h"
#include "base/fingerprint.h"
#include "base/mapped_file.h"
#include "base/text.h"
#include "deploy/gears/cropping.h"
#include "deploy/plan/interface.h"

namespace shapewright {
namespace {

using Names = std::vector<std::string>;

bool has(const Names& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
}

bool is_exact(const PaddingResult& padding) {
  return std::ranges::count(padding.outputs, PaddingVerdict::kExact, &OutputPadding::verdict) ==
         std::ssize(padding.outputs);
}

class Planner {
 public:
  Planner(deploy::Build& build, const PlanOptions& options)
      : build_(build), options_(options), plan_(describe_interface(inference_, options.infer)) {}

  PlanResult run() && {
    take_gearing();
    if (!has_errors(diagnostics_)) {
      add_gears();
      add_padding();
    }
    std::ranges::stable_sort(diagnostics_, std::greater(), &Diagnostic::severity);
    if (has_errors(diagnostics_)) return {std::nullopt, std::move(diagnostics_)};
    return {program::complete(std::move(plan_)), std::move(diagnostics_)};
  }

 private:
  // Without a chip, the gears may be for another backend. What ATC refuses then costs only the
  // flags.
  void take_gearing() {
    const bool has_chip = !options_.gear_options.soc.empty();
    std::vector<Diagnostic> found = gearing_.diagnostics;
    for (Diagnostic& each : found) {
      if (!has_chip && !options_.gears.empty() && gearing_.is_legal)
        each.severity = std::min(each.severity, Severity::kWarning);
    }
    gears::add_new(diagnostics_, found);
    if (!has_chip) return;
    plan_.soc = build_.subject().target().soc.name;
    plan_.precision_mode = to_string(build_.subject().target().mode);
  }

  Sizes sizes_of(const Dims& gear) const { return program::sizes_in_order(plan_.symbols, gear); }

  void add_gears() {
    const std::optional<GearResult>& chosen = build_.chosen();
    std::vector<Dims> dims = chosen && !gearing_.atc ? std::vector<Dims>() : gearing_.dims;
    if (gearing_.atc) plan_.atc_flags = ascend::atc_flags(*gearing_.atc);
    if (dims.empty() && plan_.symbols.empty()) {
      Dims& only = dims.emplace_back();
      for (const SymbolInfo& symbol : inference_.symbols) {
        if (symbol.value) only[symbol.name] = *symbol.value;
      }
      plan_.atc_flags = ascend::atc_flags(ascend::build_for(inference_, dims));
    }
    if (dims.empty()) return;
    OperationCount operations(inference_);
    for (std::size_t g = 0; g < dims.size(); ++g) {
      PlanGear& gear = plan_.gears.emplace_back();
      double elements = 1;
      for (const std::string& symbol : plan_.symbols)
        elements *= static_cast<double>(gear.dims[symbol] = dims[g].at(symbol));
      // The elements decide for a model that only moves data.
      gear.cost = operations.at(sizes_of(gear.dims)).value_or(0) + elements;
      if (const GearScore* score = chosen ? &chosen->bands.at(g).score : nullptr)
        gear.cost =
            score->padded_cost / static_cast<double>(std::max<std::int64_t>(score->served, 1));
    }
  }

  bool is_exact_with(Names pad, const std::string& symbol) const {
    pad.push_back(symbol);
    try {
      return is_exact(follow_padding(inference_.analysis->module, build_.question(pad)).result);
    } catch (const UsageError&) {
      return false;  // They cannot grow by themselves.
    }
  }

  Names symbols_to_pad() const {
    if (!options_.pad.empty()) return options_.pad;
    const bool pads_all = plan_.gears.size() == 1 && !build_.chosen();
    Names pad;
    for (const std::string& symbol : plan_.symbols) {
      if (build_.has_room(symbol) && (pads_all || has(gearing_.padded, symbol)))
        pad.push_back(symbol);
    }
    for (const std::string& symbol : plan_.symbols) {
      if (!has(pad, symbol) && build_.has_room(symbol) && is_exact_with(pad, symbol))
        pad.push_back(symbol);
    }
    return pad;
  }

  void add_padding() {
    if (plan_.gears.empty() && !(options_.pad.empty() && options_.fills.empty()))
      throw UsageError("--pad and --fill need gears to pad to");
    const Names pad = plan_.gears.empty() ? Names() : symbols_to_pad();
    if (pad.empty()) return;
    const PaddingOptions asked = build_.question(pad);
    const PaddingProof& proof = build_.padding(pad);
    PaddingResult padding = proof.result;
    for (const std::string& symbol : padding.pad) {
      if (has(plan_.symbols, symbol) && !asked.infer.dims.contains(symbol))
        plan_.padded.push_back(symbol);
    }
    add_guards(proof);
    for (const ExternalPlace& place : proof.weights) {
      const MappedFile file =
          MappedFile::open(std::filesystem::path(place.model_path).parent_path() / place.location);
      const std::string_view bytes = file.bytes().substr(place.offset, place.length);
      plan_.weights.push_back({place.location, place.offset, place.length,
                               fingerprint_of(bytes, [&] { file.release_pages(); })});
    }
    for (const auto& [a, b] : proof.ties) {
      if (!has(plan_.symbols, a) || !has(plan_.symbols, b)) {
        throw UsageError(
            fmt::format("{} and {} must be padded together, but --dims fixes one", a, b));
      }
      plan_.ties.emplace_back(a, b);
    }
    for (PlanInput& input : plan_.inputs) {
      if (padding.fills.contains(input.name)) input.fill = padding.fills[input.name];
    }
    for (std::size_t o = 0; o < plan_.outputs.size(); ++o) {
      gears::doubt_unless_croppable(inference_, o, plan_.padded, padding.outputs[o]);
      plan_.outputs[o].padding = padding.outputs[o];
    }
    plan_.assumptions = padding.assumptions;
    if (is_exact(padding)) {
      mark_masks(asked);
    } else {
      bar_what_moves(pad, padding);
      suggest_remedies(pad, padding);
    }
    gears::add_new(diagnostics_, gears::padding_warnings(padding));
    gears::add_new(diagnostics_, padding.diagnostics);
  }

  void add_guards(const PaddingProof& proof) {
    for (program::Guard guard : proof.guards) {
      for (program::Instruction& step : guard.code) {
        if (step.op != program::Opcode::kSymbol) continue;
        const std::string& symbol = proof.symbols.at(static_cast<std::size_t>(step.immediate));
        step.immediate = std::ranges::find(plan_.symbols, symbol) - plan_.symbols.begin();
      }
      const auto is_same = [&](const program::Guard& known) {
        return known.code == guard.code && known.steps == guard.steps && known.along == guard.along;
      };
      if (std::ranges::none_of(plan_.guards, is_same)) plan_.guards.push_back(std::move(guard));
    }
  }

  // allow_inexact accepts values that differ, and never other elements.
  void bar_what_moves(const Names& pad, PaddingResult& padding) {
    const gears::Cropping& cropping = build_.cropping(pad);
    add_guards(cropping.proof);
    if (!cropping.moved) return;
    for (const std::string& symbol : plan_.padded) {
      if (!has(cropping.proof.result.pad, symbol)) plan_.barred.push_back(symbol);
    }
    const std::string cause = cropping.cause();
    const std::string hint = cropping.hint();
    plan_.why_barred = fmt::format("{}; {}", cause, hint);
    padding.diagnostics.push_back(
        {.code = "cannot-crop",
         .severity = Severity::kWarning,
         .node = cropping.moved->node,
         .message = fmt::format("a Session will not pad {}, even with allow_inexact: {}",
                                list_some(plan_.barred, 4), cause),
         .hint = hint + ", or send only the gears' own sizes"});
  }

  // A mask is an input with whose other fill the padding would show.
  void mark_masks(const PaddingOptions& asked) {
    for (std::size_t i = 0; i < plan_.inputs.size(); ++i) {
      PlanInput& input = plan_.inputs[i];
      const auto reads_it = [&](const program::Guard& guard) {
        return guard.kind == program::Guard::Kind::kRow &&
               std::ranges::count(guard.inputs(), i) > 0;
      };
      if (!input.fill || std::ranges::none_of(plan_.guards, reads_it)) continue;
      PaddingOptions trial = asked;
      trial.fills[input.name] = *input.fill == 0 ? 1 : 0;
      input.is_mask = !is_exact(follow_padding(inference_.analysis->module, trial).result);
    }
  }

  void suggest_remedies(const Names& pad, PaddingResult& padding) {
    Names safe;
    for (const std::string& symbol : pad) {
      if (pad.size() > 1 && is_exact_with(safe, symbol)) safe.push_back(symbol);
    }
    if (!safe.empty()) {
      padding.diagnostics.push_back(
          {.code = "better-pad",
           .severity = Severity::kNote,
           .message = fmt::format("padding only {} is exact", list_some(safe, safe.size())),
           .hint = "name those in --pad; a request must then match a gear in the others"});
    }
    for (const Diagnostic& note : padding.diagnostics) {
      if (note.code.starts_with("better-")) plan_.remedies.push_back(note.message);
    }
  }

  deploy::Build& build_;
  const PlanOptions& options_;
  const InferResult& inference_ = build_.subject().inference();
  const gears::Gearing& gearing_ = build_.gearing();
  program::PlanData plan_;
  std::vector<Diagnostic> diagnostics_ = inference_.diagnostics;
};

}  // namespace

PlanResult plan_for(deploy::Build& build, const PlanOptions& options) {
  const InferResult& inference = build.subject().inference();
  if (has_errors(inference.diagnostics)) return {std::nullopt, inference.diagnostics};
  return Planner(build, options).run();
}

}  // namespace shapewright
