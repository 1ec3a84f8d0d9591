#include "analysis/padding.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "analysis/analysis.h"
#include "analysis/flags.h"
#include "analysis/padded_sizes.h"
#include "analysis/pass.h"
#include "base/text.h"
#include "io/largest_element.h"
#include "ops/padding/context.h"
#include "ops/padding/guards.h"
#include "symbolic/scope.h"

namespace shapewright {
namespace {

using padding::Cause;
using padding::Factor;
using padding::Runs;
using padding::State;

constexpr std::int64_t kWidestBorder = std::int64_t{1} << 24;
constexpr std::size_t kMostFillTrials = 8;

State input_state(Runs& runs, const Value& input, std::string_view name, double fill) {
  if (!input.shape) {
    return padding::lost(std::make_shared<const Cause>(
        Cause::Kind::kUnknown, "",
        fmt::format("reads input {}, whose dims are not declared and may be padded", quote(name))));
  }
  std::vector<padding::Axis> axes;
  for (const Expr dim : *input.shape) axes.push_back({runs.factor(dim)});
  return padding::tabulate(std::move(axes), [&](const padding::Zones& zones) {
    return stored_as(padding::are_valid(zones) ? Bounds() : Bounds::of(fill), input.dtype);
  });
}

// Flags arrive with their full-width punctuation turned into ASCII, which a name's may not be.
Fills by_input(const Module& module, const Fills& typed) {
  std::vector<std::string> names;
  for (const Declaration& input : module.graph.inputs)
    names.emplace_back(module.name_of(input.value));
  Fills fills;
  for (const auto& [name, fill] : typed) {
    if (std::ranges::count(names, name) > 0) {
      fills[name] = fill;
    } else if (const auto input = std::ranges::find(names, name, to_half_width);
               input != names.end()) {
      fills.try_emplace(*input, fill);
    } else {
      throw UsageError(fmt::format("--fill: the model has no input {}{}", quote(name),
                                   suggest(name, names, "inputs")));
    }
  }
  return fills;
}

// Gives each input its state, and notes what the padded ones are filled with.
void fill_inputs(const Module& module, const Fills& given, PaddedSizes& sizes,
                 PaddingResult& result) {
  for (std::size_t i = 0; i < module.graph.inputs.size(); ++i) {
    const std::string name(module.name_of(module.graph.inputs[i].value));
    Value& input = sizes.inputs[i];
    const double fill = given.contains(name) ? given.find(name)->second : 0;
    if (!is_float(input.dtype) && !stored_as(Bounds::of(fill), input.dtype).is(fill)) {
      throw UsageError(fmt::format("--fill: {} is {}, which cannot hold {}", quote(name),
                                   to_string(input.dtype), fill));
    }
    State state;
    try {
      state = input_state(*sizes.runs, input, name, fill);
    } catch (const padding::Stop& stop) {
      throw UsageError(fmt::format("--pad: input {} {}", quote(name), stop.cause->reason));
    }
    std::optional<double>& padded_with = sizes.runs->fills.emplace_back();
    if (!state.lost && !state.is_identical()) padded_with = result.fills[name] = fill;
    if (!state.lost && is_readable(input.dtype))
      state.term = padding::term::input(i, state.axes.size());
    input.padding = std::make_shared<const State>(std::move(state));
  }
}

// The most positions that are ever wrong, if there is a most.
std::optional<std::int64_t> width_of(Runs& runs, const Factor& factor) {
  const auto is_enough = [&](std::int64_t width) {
    return runs.proves(le(factor.size - factor.exact, width)) ||
           runs.proves(le(factor.size - max(factor.exact, 0), width));
  };
  std::int64_t enough = 1;
  for (; !is_enough(enough); enough *= 2) {
    if (enough >= kWidestBorder) return std::nullopt;
  }
  for (std::int64_t too_few = -1; enough - too_few > 1;) {
    const std::int64_t middle = too_few + (enough - too_few) / 2;
    (is_enough(middle) ? enough : too_few) = middle;
  }
  return enough;
}

OutputPadding verdict_of(Runs& runs, std::string name, const State& state) {
  OutputPadding output{.name = std::move(name), .verdict = PaddingVerdict::kExact};
  const auto blame = [&](PaddingVerdict verdict, const Cause& cause, std::string_view sequel = "") {
    return OutputPadding{output.name, verdict, cause.node, cause.reason + std::string(sequel)};
  };
  if (const padding::CausePtr& cause = runs.failure ? runs.failure : state.lost) {
    const bool is_unknown = cause->kind == Cause::Kind::kUnknown;
    OutputPadding lost =
        blame(is_unknown ? PaddingVerdict::kUnknown : PaddingVerdict::kLeaks, *cause);
    if (lost.node.empty()) lost.reason = "it " + lost.reason;
    return lost;
  }
  for (std::size_t k = 0; k < state.axes.size(); ++k) {
    const padding::Axis& axis = state.axes[k];
    if (axis.size() > 1) {
      return blame(PaddingVerdict::kLeaks, *axis[1].merge,
                   fmt::format(", so cropping the end of axis {} does not remove the padding", k));
    }
    const std::optional<std::int64_t> width = axis[0].is_full() ? 0 : width_of(runs, axis[0]);
    if (width == 0) continue;
    if (!width || runs.proves(le(axis[0].size, *width))) {
      return blame(PaddingVerdict::kLeaks, *axis[0].cause,
                   fmt::format(", and that may reach all of axis {}", k));
    }
    if (output.borders.empty()) output = blame(PaddingVerdict::kBorder, *axis[0].cause);
    output.borders.push_back({k, *width});
  }
  return output;
}

OutputPadding layout_of(std::string name, const State& state) {
  padding::CausePtr cause = state.stray;
  if (state.lost && state.lost->kind != Cause::Kind::kSize) cause = state.lost;
  for (const padding::Axis& axis : state.axes) {
    if (axis.size() > 1) cause = axis[1].merge;
    if (!axis[0].is_full()) cause = axis[0].cause;
  }
  if (!cause) return {std::move(name), PaddingVerdict::kExact};
  return {std::move(name), PaddingVerdict::kLeaks, cause->node,
          (cause->node.empty() ? "it " : "") + cause->reason};
}

void take_guards(const PaddedSizes& sizes, PaddingProof& proof) {
  Runs& runs = *sizes.runs;
  std::vector<std::string>& checked = proof.result.checked = sizes.assumed_ties;
  for (auto& [guard, stricter] : runs.guards) {
    if (runs.spared != Runs::Spared::kAll && !stricter.empty()) {
      const bool spares_last = runs.spared == Runs::Spared::kLast;
      program::Guard& other = stricter[spares_last ? 0 : 1];
      guard.code = std::move(other.code);
      guard.along = other.along;
      guard.steps = std::move(other.steps);
      if (spares_last)
        guard.text += " and all after it";
      else
        guard.text.resize(guard.text.size() - padding::kUnlessMasked.size());
    }
    if (std::ranges::count(checked, guard.text) == 0) checked.push_back(guard.text);
    proof.guards.push_back(std::move(guard));
  }
  proof.result.assumptions = runs.assumptions();
  proof.result.assumptions.insert(proof.result.assumptions.end(), checked.begin(), checked.end());
}

enum class Subject : std::uint8_t { kValues, kValuesWithoutLengths, kLayout };

PaddingProof follow(const std::shared_ptr<const Module>& module, const PaddingOptions& options,
                    Subject subject) {
  PaddedSizes sizes = padded_sizes(module, options);
  sizes.runs->reads_lengths = subject == Subject::kValues;
  sizes.runs->follows_layout = subject == Subject::kLayout;
  PaddingProof proof{.result = {.pad = sizes.names}, .ties = sizes.aliases};
  for (const symbolic::Symbol& symbol : sizes.scope->symbols())
    proof.symbols.push_back(symbol.name);
  std::map<const Constant*, bool> holds_mask;
  sizes.runs->holds_mask = [&](const Constant& weights) {
    const auto [known, is_new] = holds_mask.try_emplace(&weights);
    if (!is_new) return known->second;
    const std::optional<double> largest = largest_element(*module, weights);
    if (largest && weights.external) proof.weights.push_back(*weights.external);
    return known->second = std::abs(largest.value_or(0)) >= kDeepEnough;
  };
  fill_inputs(*module, by_input(*module, options.fills), sizes, proof.result);
  const Registry registry = options.infer.registry ? *options.infer.registry : Registry();
  const PassResult pass =
      run_pass(module, sizes.scope, sizes.inputs, registry, nullptr, sizes.runs.get());
  bool is_relied_on = subject == Subject::kLayout;
  for (const Declaration& output : module->graph.outputs) {
    Value value = pass.analysis->value(output.value);
    const std::string name(module->name_of(output.value));
    const State& state = *padding::state_of(value);
    proof.result.outputs.push_back(subject == Subject::kLayout
                                       ? layout_of(name, state)
                                       : verdict_of(*sizes.runs, name, state));
    is_relied_on = is_relied_on || proof.result.outputs.back().verdict <= PaddingVerdict::kBorder;
  }
  if (is_relied_on) take_guards(sizes, proof);
  return proof;
}

std::ptrdiff_t exact_count(const PaddingResult& result) {
  return std::ranges::count(result.outputs, PaddingVerdict::kExact, &OutputPadding::verdict);
}

// A mask may mark the padding with 1 or with -inf rather than with 0.
void suggest_fill(const std::shared_ptr<const Module>& module, const PaddingOptions& options,
                  const InferResult& inference, PaddingResult& result) {
  const std::ptrdiff_t exact = exact_count(result);
  if (exact == std::ssize(result.outputs) || result.fills.size() > kMostFillTrials) return;
  const Fills given = by_input(*module, options.fills);
  for (const auto& [name, fill] : result.fills) {
    for (const double other : {1.0, -kInfinity}) {
      if (given.contains(name) || (other != 1 && !is_float(inference.tensor(name).dtype))) continue;
      PaddingOptions trial = options;
      trial.fills[name] = other;
      const std::ptrdiff_t better = exact_count(follow_padding(module, trial).result);
      if (better <= exact) continue;
      result.diagnostics.push_back(
          {"better-fill", Severity::kNote, "",
           fmt::format("with {} padded by {} rather than {}, {} of {} outputs are exact",
                       quote(name), other, fill, better, result.outputs.size()),
           fmt::format("pad it so, and pass --fill {}={}", printable(name), other)});
      return;
    }
  }
}

}  // namespace

PaddingProof follow_padding(const std::shared_ptr<const Module>& module,
                            const PaddingOptions& options) {
  PaddingProof proof = follow(module, options, Subject::kValues);
  if (std::ranges::count(proof.guards, program::Guard::Kind::kLength, &program::Guard::kind) == 0)
    return proof;
  // A request is not held to its lengths if the verdicts do without them.
  PaddingProof without = follow(module, options, Subject::kValuesWithoutLengths);
  const auto is_as_good = [](const OutputPadding& a, const OutputPadding& b) {
    return a.verdict == PaddingVerdict::kExact || b.verdict > PaddingVerdict::kBorder;
  };
  return std::ranges::equal(without.result.outputs, proof.result.outputs, is_as_good) ? without
                                                                                      : proof;
}

PaddingProof follow_layout(const std::shared_ptr<const Module>& module,
                           const PaddingOptions& options) {
  PaddingProof proof = follow(module, options, Subject::kLayout);
  std::erase_if(proof.guards, [](const program::Guard& guard) {
    return guard.kind > program::Guard::Kind::kIndex;
  });
  return proof;
}

PaddingProof check_padding(const InferResult& inference, const PaddingOptions& options) {
  const std::shared_ptr<const Module>& module = inference.analysis->module;
  PaddingProof proof = follow_padding(module, options);
  PaddingResult& result = proof.result;
  std::vector<Diagnostic> diagnostics = inference.diagnostics;
  if (!options.to.empty() && !has_errors(diagnostics)) {
    InferOptions padded = options.infer;
    for (const std::string& name : result.pad) padded.dims.erase(name);
    for (const auto& [name, size] : options.to) padded.dims[name] = size;
    for (Diagnostic& diagnostic : infer(module, padded).diagnostics) {
      if (diagnostic.severity == Severity::kError) diagnostics.push_back(std::move(diagnostic));
    }
  }
  if (const auto error = std::ranges::find(diagnostics, Severity::kError, &Diagnostic::severity);
      error != diagnostics.end()) {
    for (OutputPadding& output : result.outputs)
      output = {output.name, PaddingVerdict::kUnknown, error->node, "the model has errors"};
    result.assumptions.clear();
    result.checked.clear();
  } else {
    suggest_fill(module, options, inference, result);
  }
  result.diagnostics.insert(result.diagnostics.begin(), diagnostics.begin(), diagnostics.end());
  return proof;
}

}  // namespace shapewright
