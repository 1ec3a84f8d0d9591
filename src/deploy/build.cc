#include "deploy/build.h"

#include <algorithm>
#include <functional>
#include <utility>

#include <fmt/core.h>

#include "analysis/analysis.h"
#include "ascend/atc_command.h"
#include "ascend/verdict.h"
#include "ascend/weights.h"
#include "deploy/gears/choose.h"
#include "deploy/gears/geared_model.h"
#include "deploy/memory/gear_memory.h"
#include "shapewright/tensor.h"

namespace shapewright::deploy {
namespace {

using gears::add_new;

std::vector<std::optional<Sizes>> output_sizes(const InferResult& at_gear) {
  std::vector<std::optional<Sizes>> shapes;
  for (const TensorInfo& output : at_gear.outputs) {
    std::optional<Sizes>& sizes = shapes.emplace_back();
    if (!output.shape) continue;
    sizes.emplace();
    for (const Expr dim : *output.shape) sizes->push_back(dim.constant().value_or(-1));
  }
  return shapes;
}

}  // namespace

Build::Build(std::shared_ptr<const Module> module, const CheckOptions& options,
             std::span<const Dims> listed)
    : options_(options),
      subject_(std::move(module), options.infer,
               {options.soc, options.precision_mode, options.cann}) {
  if (!listed.empty()) {
    if (!has_errors(subject_.inference().diagnostics))
      gearing_ = gears::judge_list(subject_, listed);
  } else if (options.traffic) {
    chosen_ = gears::choose_for(subject_, *options.traffic, options.gear_options, gearing_);
    if (gearing_.atc && !gearing_.padded.empty()) count_unpadded();
    gearing_.diagnostics = chosen_->diagnostics;
  } else if (!options.gear_options.current.empty()) {
    gearing_ = gears::judge_flags(subject_, options.gear_options.current);
  }
}

// The requests that some gear holds, but only by padding what no crop restores.
void Build::count_unpadded() {
  const gears::Cropping& crops = cropping(gearing_.padded);
  if (!crops.moved) return;
  GearResult& chosen = *chosen_;
  const auto holds = [&](const Sizes& gear, const Sizes& request, bool by_session) {
    for (std::size_t i = 0; i < request.size(); ++i) {
      const bool may_pad =
          !by_session || std::ranges::count(crops.proof.result.pad, chosen.columns[i].symbol) > 0;
      if (may_pad ? request[i] > gear[i] : request[i] != gear[i]) return false;
    }
    return true;
  };
  gears::GearedModel model(subject_.inference(), options_.traffic->columns);
  for (const ShapeCount& shape : options_.traffic->shapes) {
    const auto has_gear = [&](bool by_session) {
      return std::ranges::any_of(
          chosen.gears, [&](const Sizes& gear) { return holds(gear, shape.sizes, by_session); });
    };
    if (has_gear(false) && !has_gear(true) && model.takes(shape.sizes))
      chosen.unpadded += shape.count;
  }
  if (chosen.unpadded == 0) return;
  chosen.score.served -= chosen.unpadded;
  chosen.score.unserved += chosen.unpadded;
  chosen.diagnostics.push_back(
      {.code = "unserved-requests",
       .severity = Severity::kWarning,
       .message = fmt::format("{} of {} requests fit a gear, but a Session will not pad them: {}",
                              chosen.unpadded, chosen.requests, crops.cause()),
       .hint =
           crops.hint() + "; the totals hold if you pad them yourself and use the outputs whole"});
  std::ranges::stable_sort(chosen.diagnostics, std::greater(), &Diagnostic::severity);
}

bool Build::has_room(const std::string& symbol) const {
  const InferResult& inference = subject_.inference();
  std::int64_t least = std::ranges::find(inference.symbols, symbol, &SymbolInfo::name)->range.min;
  for (const LegalSizes& legal : inference.legal_sizes) {
    if (legal.range && legal.symbols == std::vector{symbol}) least = legal.range->min;
  }
  return std::ranges::any_of(gearing_.dims,
                             [&](const Dims& gear) { return gear.at(symbol) > least; });
}

// A symbol that no request can be below is fixed, which can only sharpen the verdicts.
PaddingOptions Build::question(const std::vector<std::string>& pad) const {
  PaddingOptions asked{.infer = subject_.sizes(), .pad = pad, .fills = options_.fills};
  for (const SymbolInfo& symbol : subject_.inference().symbols) {
    if (symbol.kind == SymbolKind::kInput && !symbol.value &&
        std::ranges::count(pad, symbol.name) == 0 && !has_room(symbol.name)) {
      asked.infer.dims[symbol.name] = gearing_.dims[0].at(symbol.name);
    }
  }
  return asked;
}

const PaddingProof& Build::padding(const std::vector<std::string>& pad) {
  auto known = paddings_.find(pad);
  if (known == paddings_.end())
    known = paddings_.emplace(pad, check_padding(subject_.inference(), question(pad))).first;
  return known->second;
}

const gears::Cropping& Build::cropping(const std::vector<std::string>& pad) {
  if (const auto known = croppings_.find(pad); known != croppings_.end()) return known->second;
  return croppings_[pad] = gears::find_cropping(
             subject_.inference(), pad,
             [&](const std::vector<std::string>& some) { return question(some); },
             [&] { return padding(pad).result; });
}

CheckResult Build::geared_verdict() {
  const InferResult& inference = subject_.inference();
  const auto at = [&](const Dims& gear) { return subject_.at(gear); };
  CheckResult result = ascend::judge_geared(inference, at, gearing_.dims, subject_.target());
  if (result.atc) ascend::use_gears(*result.atc, ascend::atc_flags(*gearing_.atc));
  if (!gearing_.padded.empty()) {
    result.padding = padding(gearing_.padded).result;
    add_new(result.diagnostics, gears::padding_warnings(*result.padding));
    add_new(result.diagnostics, result.padding->diagnostics);
  }
  MemoryOptions geared = subject_.chip();
  geared.gears = gearing_.dims;
  result.memory = MemoryPlan(inference, geared).estimate();
  memory::settle_gears(*result.memory, subject_, geared);
  add_new(result.diagnostics, result.memory->diagnostics);
  for (std::size_t g = 0; !inference.analysis->custom_ops.empty() && g < gearing_.dims.size(); ++g)
    result.gear_shapes.push_back(output_sizes(at(gearing_.dims[g])));
  return result;
}

CheckResult Build::verdict() {
  const InferResult& inference = subject_.inference();
  CheckResult result =
      gearing_.atc ? geared_verdict() : ascend::judge(inference, subject_.target());
  // Faulty gears are the thing to fix; that the chip takes no ranges is then beside the point.
  if (has_errors(gearing_.diagnostics)) {
    std::erase_if(result.diagnostics,
                  [](const Diagnostic& d) { return d.code == "unsupported-range"; });
  }
  add_new(result.diagnostics, gearing_.diagnostics);
  if (std::optional<Diagnostic> absent = ascend::absent_weights(*inference.analysis->module))
    result.diagnostics.push_back(*std::move(absent));
  std::ranges::stable_sort(result.diagnostics, std::greater(), &Diagnostic::severity);
  if (has_errors(result.diagnostics)) result.atc.reset();
  result.traffic = options_.traffic;
  result.gears = chosen_;
  return result;
}

}  // namespace shapewright::deploy
