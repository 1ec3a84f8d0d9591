#include "deploy/plan/planner.h"

#include <algorithm>
#include <filesystem>
#include <functional>

#include <fmt/core.h>

#include "analysis/analysis.h"
#include "analysis/cost.h"
#include "analysis/dim_name.h"
#include "analysis/flags.h"
#include "analysis/padding.h"
#include "ascend/gear_rules.h"
#include "base/dims_text.h"
#include "base/fingerprint.h"
#include "base/mapped_file.h"
#include "base/text.h"
#include "deploy/gears/build.h"
#include "deploy/gears/cropping.h"
#include "deploy/gears/geared_model.h"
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
  Planner(const InferResult& inference, const PlanOptions& options)
      : inference_(inference),
        options_(options),
        plan_(describe_interface(inference, options.infer)) {
    sizes_.on_rule = nullptr;
  }

  PlanResult run(const std::optional<GearResult>& chosen) && {
    if (chosen) {
      take_chosen(*chosen);
    } else if (!options_.gears.empty()) {
      take_listed();
    } else if (!options_.gear_options.current.empty()) {
      take_flags();
    } else if (plan_.symbols.empty()) {
      build_.dims.emplace_back();
    }
    if (!has_errors(diagnostics_)) check_legal();
    if (!has_errors(diagnostics_))
      gears::add_new(diagnostics_, ascend::ask_operators(inference_, sizes_, build_.dims));
    if (!has_errors(diagnostics_)) {
      add_gears(chosen);
      add_padding(chosen.has_value());
    }
    std::ranges::stable_sort(diagnostics_, std::greater(), &Diagnostic::severity);
    if (has_errors(diagnostics_)) return {std::nullopt, std::move(diagnostics_)};
    return {program::complete(std::move(plan_)), std::move(diagnostics_)};
  }

 private:
  void take_chosen(const GearResult& chosen) {
    build_ = gears::chosen_build(inference_, *options_.traffic, chosen);
    gears::add_new(diagnostics_, build_.diagnostics);
    if (build_.flags.empty()) build_.dims.clear();
  }

  // A dim may be called by its name in the model, as for --dims.
  static Dims by_symbol(const Dims& typed) {
    Dims gear;
    for (const auto& [name, size] : typed) {
      if (!gear.try_emplace(to_identifier(name), size).second)
        throw UsageError(fmt::format("--gears: {} is named twice", quote(to_identifier(name))));
    }
    return gear;
  }

  void take_listed() {
    std::vector<TrafficColumn> columns;
    for (const auto& [name, size] : by_symbol(options_.gears[0])) {
      if (!has(plan_.symbols, name) && !sizes_.dims.contains(name)) {
        throw UsageError(fmt::format("--gears: the model has no symbol {}{}", quote(name),
                                     suggest(name, plan_.symbols, "symbols")));
      }
      columns.push_back({name, name});
    }
    gears::GearedModel model(inference_, columns);
    gears::add_new(diagnostics_, model.binding().diagnostics);
    for (const Dims& typed : options_.gears) {
      const Dims gear = by_symbol(typed);
      if (!std::ranges::equal(gear, columns, {}, &Dims::value_type::first,
                              &TrafficColumn::symbol)) {
        throw UsageError(fmt::format("--gears: ({}) and ({}) must name the same symbols",
                                     dims_text(options_.gears[0]), dims_text(gear)));
      }
      Sizes sizes;
      for (const auto& [name, size] : gear) {
        if (size < 0 || (sizes_.dims.contains(name) && sizes_.dims[name] != size)) {
          throw UsageError(fmt::format("--gears: {}={} is {}", name, size,
                                       size < 0 ? "negative" : "not the size that --dims gives"));
        }
        sizes.push_back(size);
      }
      build_.dims.push_back(model.dims(sizes));
      if (std::ranges::count(build_.dims, build_.dims.back()) > 1)
        throw UsageError(fmt::format("--gears: {} is listed twice", dims_text(gear)));
    }
  }

  void take_flags() {
    const auto list = ascend::read_gear_flags(options_.gear_options.current, diagnostics_);
    if (!list) return;
    auto checked = ascend::check_gears(*list, inference_, sizes_, diagnostics_);
    if (!checked) return;
    build_.flags = ascend::atc_flags(checked->build);
    build_.dims = std::move(checked->dims);
  }

  Sizes sizes_of(const Dims& gear) const { return program::sizes_in_order(plan_.symbols, gear); }

  void check_legal() {
    ShapeProgram program = ProgramAccess::make(plan_.listing);
    for (const Dims& gear : build_.dims) {
      const ShapeProgram::Violation* violation = program.run(sizes_of(gear));
      if (violation == nullptr) continue;
      diagnostics_.push_back(
          {.code = "illegal-size",
           .node = violation->node,
           .message = fmt::format("the gear {} is not legal: {}", dims_text(gear),
                                  program::violation_text(*violation)),
           .hint = "`shapewright infer` with those --dims gives the nearest legal sizes"});
    }
  }

  void add_gears(const std::optional<GearResult>& chosen) {
    if (build_.dims.empty()) return;
    OperationCount operations(inference_);
    for (std::size_t g = 0; g < build_.dims.size(); ++g) {
      PlanGear& gear = plan_.gears.emplace_back();
      double elements = 1;
      for (const std::string& symbol : plan_.symbols)
        elements *= static_cast<double>(gear.dims[symbol] = build_.dims[g].at(symbol));
      // The elements decide for a model that only moves data.
      gear.cost = operations.at(sizes_of(gear.dims)).value_or(0) + elements;
      if (const GearScore* score = chosen ? &chosen->bands.at(g).score : nullptr)
        gear.cost =
            score->padded_cost / static_cast<double>(std::max<std::int64_t>(score->served, 1));
    }
    plan_.atc_flags = build_.flags;
    if (build_.flags.empty())
      plan_.atc_flags = ascend::atc_flags(ascend::build_for(inference_, build_.dims));
  }

  bool differs(const std::string& symbol) const {
    return std::ranges::any_of(plan_.gears, [&](const PlanGear& gear) {
      return gear.dims.at(symbol) != plan_.gears[0].dims.at(symbol);
    });
  }

  // Whether a request could be smaller than some gear.
  bool has_room(const std::string& symbol) const {
    std::int64_t least =
        std::ranges::find(inference_.symbols, symbol, &SymbolInfo::name)->range.min;
    for (const LegalSizes& legal : inference_.legal_sizes) {
      if (legal.range && legal.symbols == Names{symbol}) least = legal.range->min;
    }
    return differs(symbol) || plan_.gears[0].dims.at(symbol) > least;
  }

  // A symbol that no request can be below is fixed, which can only sharpen the verdicts.
  PaddingOptions question(const Names& pad) const {
    PaddingOptions asked{.infer = sizes_, .pad = pad, .fills = options_.fills};
    for (const std::string& symbol : plan_.symbols) {
      if (!has(pad, symbol) && !has_room(symbol))
        asked.infer.dims[symbol] = plan_.gears[0].dims.at(symbol);
    }
    return asked;
  }

  bool is_exact_with(Names pad, const std::string& symbol) const {
    pad.push_back(symbol);
    try {
      return is_exact(follow_padding(inference_.analysis->module, question(pad)).result);
    } catch (const UsageError&) {
      return false;  // They cannot grow by themselves.
    }
  }

  Names symbols_to_pad(bool is_from_traffic) const {
    if (!options_.pad.empty()) return options_.pad;
    const bool pads_all = plan_.gears.size() == 1 && !is_from_traffic;
    Names pad;
    for (const std::string& symbol : plan_.symbols) {
      if (has_room(symbol) && (pads_all || differs(symbol) || has(build_.padded, symbol)))
        pad.push_back(symbol);
    }
    for (const std::string& symbol : plan_.symbols) {
      if (!has(pad, symbol) && has_room(symbol) && is_exact_with(pad, symbol))
        pad.push_back(symbol);
    }
    return pad;
  }

  void add_padding(bool is_from_traffic) {
    if (plan_.gears.empty() && !(options_.pad.empty() && options_.fills.empty()))
      throw UsageError("--pad and --fill need gears to pad to");
    const Names pad = plan_.gears.empty() ? Names() : symbols_to_pad(is_from_traffic);
    if (pad.empty()) return;
    const PaddingOptions asked = question(pad);
    PaddingResult padding = check_padding(inference_.analysis->module, asked);
    for (const std::string& symbol : padding.pad) {
      if (has(plan_.symbols, symbol) && !asked.infer.dims.contains(symbol))
        plan_.padded.push_back(symbol);
    }
    const PaddingProof proof = follow_padding(inference_.analysis->module, asked);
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
    const gears::Cropping cropping = gears::find_cropping(
        inference_, pad, [&](const Names& some) { return question(some); },
        [&] { return padding; });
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

  const InferResult& inference_;
  const PlanOptions& options_;
  InferOptions sizes_ = options_.infer;
  program::PlanData plan_;
  gears::Build build_;
  std::vector<Diagnostic> diagnostics_ = inference_.diagnostics;
};

}  // namespace

PlanResult plan_for(const InferResult& inference, const PlanOptions& options,
                    const std::optional<GearResult>& chosen) {
  if (!options.gears.empty() && (options.traffic || !options.gear_options.current.empty()))
    throw UsageError("give the gears in one way: as a list, as traffic, or as ATC's flag");
  if (has_errors(inference.diagnostics)) return {std::nullopt, inference.diagnostics};
  return Planner(inference, options).run(chosen);
}

}  // namespace shapewright
