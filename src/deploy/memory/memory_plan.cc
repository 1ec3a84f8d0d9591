#include <algorithm>
#include <mutex>
#include <utility>

#include <fmt/format.h>

#include "analysis/analysis.h"
#include "base/dims_text.h"
#include "base/text.h"
#include "deploy/memory/arena.h"
#include "deploy/memory/buffers.h"
#include "deploy/memory/peak.h"
#include "deploy/memory/schedule.h"
#include "deploy/memory/size_picker.h"
#include "deploy/memory/stacking.h"
#include "deploy/memory/stacking_search.h"
#include "deploy/memory/validate.h"
#include "deploy/subject.h"
#include "shapewright/memory.h"
#include "symbolic/print.h"

namespace shapewright {
namespace {

using memory::Block;
using memory::Sizes;
using program::kUndefined;

// Shared by all the layouts of one estimate.
constexpr std::int64_t kSearchSteps = 400'000'000;

const InferResult& checked(const InferResult& inference) {
  if (!inference.analysis) throw UsageError("the result is empty");
  if (has_errors(inference.diagnostics)) throw UsageError("a model with errors has no memory plan");
  return inference;  // NOLINT(bugprone-return-const-ref-from-parameter): it is used at once.
}

std::vector<std::int64_t> results_of(const symbolic::Compiled& program, const Sizes& sizes) {
  std::vector<std::int64_t> registers(program.code.size());
  program::run(program.code, sizes, registers);
  std::vector<std::int64_t> results;
  results.reserve(program.results.size());
  for (const std::uint32_t result : program.results) {
    if (registers[result] == kUndefined) throw_overflow();
    results.push_back(std::max<std::int64_t>(registers[result], 0));
  }
  return results;
}

}  // namespace

struct MemoryPlan::State {
  State(const InferResult& inference, const MemoryOptions& given);

  Sizes sizes_of(const Dims& dims) const;
  Sizes all_sizes_of(const Dims& dims) const;
  Dims dims_of(const Sizes& sizes) const;
  std::optional<Sizes> legal_sizes_of(const Dims& dims, std::vector<Diagnostic>& diagnostics) const;
  std::vector<Block> blocks_at(const Sizes& sizes) const;
  const memory::Stacking& stacking() const;
  MemoryResult plan(const Sizes& sizes, std::int64_t steps) const;
  void describe(MemoryResult& result) const;

  MemoryOptions options;
  memory::SizePicker picker;
  Dims fixed;
  // Its formulas live only as long as the inference; `slot_sizes` stands for them.
  memory::Timeline timeline;
  symbolic::Compiled slot_sizes;
  std::vector<PeakCandidate> candidates;
  symbolic::Compiled candidate_sizes;
  std::vector<Sizes> samples;

  mutable std::once_flag stacking_chosen;
  mutable memory::Stacking chosen_stacking;
};

MemoryPlan::State::State(const InferResult& inference, const MemoryOptions& given)
    : options(given), picker(inference), samples(picker.samples()) {
  const ascend::Target target =
      ascend::load_target({.soc = given.soc.empty() ? deploy::kAnyChip : given.soc,
                           .precision_mode = given.precision_mode,
                           .cann = given.cann});
  options.soc = target.soc.name;
  options.precision_mode = to_string(target.mode);
  for (const SymbolInfo& symbol : inference.symbols) {
    if (symbol.value) fixed[symbol.name] = *symbol.value;
  }
  timeline = memory::schedule(inference, target);

  std::vector<Expr> formulas;
  for (const memory::LiveBytes& live :
       undominated(crests_of(timeline), inference, picker, samples)) {
    candidates.push_back({live.step, to_string(live.bytes)});
    formulas.push_back(live.bytes);
  }
  candidate_sizes = picker.compile(formulas, inference);
  // A formula that leans on the names of defined symbols would be of no use alone.
  if (!symbolic::named_definitions(formulas).empty()) candidates.clear();

  formulas.clear();
  for (memory::Slot& slot : timeline.slots) formulas.push_back(std::exchange(slot.size, 0));
  slot_sizes = picker.compile(formulas, inference);
}

Sizes MemoryPlan::State::sizes_of(const Dims& dims) const {
  const std::vector<std::string>& symbols = picker.symbols();
  Sizes sizes(symbols.size(), kUndefined);
  for (const auto& [name, size] : dims) {
    if (size < 0) throw UsageError(fmt::format("{} is {}, which is no size", quote(name), size));
    if (const auto found = std::ranges::find(symbols, name); found != symbols.end()) {
      sizes[found - symbols.begin()] = size;
    } else if (!fixed.contains(name)) {
      throw UsageError(fmt::format("the model has no symbol {}; it has {}", quote(name),
                                   symbols.empty() ? "none" : list_some(symbols, 12)));
    } else if (fixed.at(name) != size) {
      throw UsageError(fmt::format("{} is fixed at {}, not {}", quote(name), fixed.at(name), size));
    }
  }
  return sizes;
}

Sizes MemoryPlan::State::all_sizes_of(const Dims& dims) const {
  Sizes sizes = sizes_of(dims);
  if (const auto missing = std::ranges::find(sizes, kUndefined); missing != sizes.end())
    throw UsageError(quote(picker.symbols()[missing - sizes.begin()]) + " has no size");
  return sizes;
}

Dims MemoryPlan::State::dims_of(const Sizes& sizes) const {
  Dims dims = fixed;
  for (std::size_t s = 0; s < sizes.size(); ++s) dims[picker.symbols()[s]] = sizes[s];
  return dims;
}

std::optional<Sizes> MemoryPlan::State::legal_sizes_of(const Dims& dims,
                                                       std::vector<Diagnostic>& diagnostics) const {
  const Sizes given = sizes_of(dims);
  if (const memory::SizePicker::Rule* rule = picker.broken_by(given)) {
    diagnostics.push_back(
        {rule->is_assumption ? "broken-assumption" : "illegal-size", Severity::kError, rule->node,
         fmt::format("{} breaks {}{}", dims_text(dims), printable(rule->condition),
                     rule->node.empty() ? "" : " at " + quote(rule->node)),
         rule->is_assumption ? "the formulas do not hold there; plan it alone, with --dims"
                             : "`infer` shows the legal sizes"});
    return std::nullopt;
  }
  std::optional<Sizes> sizes = picker.complete(given);
  if (!sizes) {
    diagnostics.push_back({"illegal-size", Severity::kError, "",
                           dims.empty() ? "found no legal sizes to take as an example"
                                        : "found no legal sizes to go with " + dims_text(dims),
                           "give every symbol a size with --dims"});
  }
  return sizes;
}

std::vector<Block> MemoryPlan::State::blocks_at(const Sizes& sizes) const {
  const std::vector<std::int64_t> bytes = results_of(slot_sizes, sizes);
  std::vector<Block> blocks;
  blocks.reserve(bytes.size());
  std::int64_t total = 0;
  for (std::size_t s = 0; s < bytes.size(); ++s) {
    // With this checked, no offset can wrap.
    total = checked_add(total, bytes[s]);
    blocks.push_back({timeline.slots[s].lower, timeline.slots[s].upper, bytes[s]});
  }
  return blocks;
}

const memory::Stacking& MemoryPlan::State::stacking() const {
  std::call_once(stacking_chosen, [&] {
    std::vector<std::vector<Block>> sampled;
    for (const Sizes& sizes : samples) {
      try {
        sampled.push_back(blocks_at(sizes));
      } catch (const SizeOverflowError&) {
        continue;
      }
    }
    // Any sizes give a valid stacking.
    if (sampled.empty()) {
      std::vector<Block>& units = sampled.emplace_back();
      for (const memory::Slot& slot : timeline.slots) units.push_back({slot.lower, slot.upper, 1});
    }
    chosen_stacking = memory::choose_stacking(sampled);
  });
  return chosen_stacking;
}

// The layout for these sizes: the one for every size, unless packing finds a lower one.
MemoryResult MemoryPlan::State::plan(const Sizes& sizes, std::int64_t steps) const {
  const std::vector<Block> blocks = blocks_at(sizes);
  const memory::Arena packed = memory::pack(blocks, {.steps = steps});
  const memory::Offsets stacked = stacking().offsets(blocks);
  const std::int64_t stacked_height = height_of(blocks, stacked);

  MemoryResult result{
      .peak_live = packed.peak_live,
      .model = ModelMemory{.dims = dims_of(sizes), .any_size_arena = stacked_height}};
  for (std::size_t b = 0; b < blocks.size(); ++b) {
    result.buffers.push_back({.id = timeline.slots[b].id,
                              .lower = blocks[b].lower,
                              .upper = blocks[b].upper,
                              .size = blocks[b].size,
                              .offset = stacked[b]});
  }
  memory::validate(result.buffers, stacked_height);
  if (packed.height < stacked_height) {
    for (std::size_t b = 0; b < blocks.size(); ++b) result.buffers[b].offset = packed.offsets[b];
    memory::validate(result.buffers, packed.height);
  }
  result.arena = std::min(packed.height, stacked_height);
  result.optimal = result.arena == packed.bound;
  return result;
}

void MemoryPlan::State::describe(MemoryResult& result) const {
  ModelMemory& model = *result.model;
  model.soc = options.soc;
  model.precision_mode = options.precision_mode;
  model.weight_bytes = timeline.weights;
  model.below = stacking().below();
  for (const memory::Slot& slot : timeline.slots) model.contents.push_back(slot.contents);

  model.steps = timeline.steps;
  for (const Buffer& buffer : result.buffers) {
    model.steps[buffer.lower].live += buffer.size;
    if (buffer.upper < std::ssize(model.steps)) model.steps[buffer.upper].live -= buffer.size;
  }
  for (std::size_t s = 1; s < model.steps.size(); ++s)
    model.steps[s].live += model.steps[s - 1].live;

  model.peak_candidates = candidates;
  std::ranges::stable_sort(model.peak_candidates, std::greater(),
                           [&](const PeakCandidate& c) { return model.steps[c.step].live; });
  std::vector<std::string_view> formulas;
  for (const PeakCandidate& candidate : candidates) formulas.push_back(candidate.formula);
  model.peak_formula = fmt::format("{}", fmt::join(formulas, ", "));
  if (formulas.size() > 1) model.peak_formula = "max(" + model.peak_formula + ")";

  model.unsized = timeline.unsized;
  if (model.unsized.empty()) return;
  std::vector<std::string> names;
  for (const std::string& name : model.unsized) names.push_back(quote(name));
  result.diagnostics.push_back(
      {"unknown-size", Severity::kWarning, "",
       "the figures are too low: they leave out tensors of unknown size, " + list_some(names, 3),
       "`infer --verbose` says why a shape is unknown or has no bound"});
}

MemoryPlan::MemoryPlan(const InferResult& inference, const MemoryOptions& options)
    : state_(std::make_shared<const State>(checked(inference), options)) {}

std::int64_t MemoryPlan::peak_live(const Dims& dims) const {
  return std::ranges::max(results_of(state_->candidate_sizes, state_->all_sizes_of(dims)));
}

std::int64_t MemoryPlan::any_size_arena(const Dims& dims) const {
  const std::vector<Block> blocks = state_->blocks_at(state_->all_sizes_of(dims));
  return height_of(blocks, state_->stacking().offsets(blocks));
}

MemoryResult MemoryPlan::estimate(const Dims& dims) const {
  const State& state = *state_;
  std::vector<Dims> asked = state.options.gears;
  if (asked.empty()) asked.emplace_back();
  std::vector<Diagnostic> errors;
  std::vector<Sizes> all_sizes;
  for (Dims& gear : asked) {
    for (const auto& [name, size] : dims) {
      if (gear.emplace(name, size).first->second != size)
        throw UsageError(quote(name) + " has a size of its own and another in a gear");
    }
    all_sizes.push_back(state.legal_sizes_of(gear, errors).value_or(Sizes()));
  }
  if (!errors.empty()) return {.diagnostics = std::move(errors)};

  MemoryResult result;
  std::vector<GearMemory> gears;
  std::size_t largest = 0;
  for (std::size_t g = 0; g < asked.size(); ++g) {
    MemoryResult planned = state.plan(all_sizes[g], kSearchSteps / std::ssize(asked));
    gears.push_back(
        {planned.model->dims, planned.peak_live, planned.arena, planned.model->any_size_arena});
    if (g > 0 && planned.arena < result.arena) continue;
    result = std::move(planned);
    largest = g;
  }
  state.describe(result);
  if (!state.options.gears.empty()) result.model->gears = std::move(gears);
  for (const std::string& symbol : state.picker.symbols()) {
    if (!asked[largest].contains(symbol)) result.model->example_symbols.push_back(symbol);
  }
  memory::check_budget(result, result.optimal ? result.arena : result.peak_live,
                       state.options.memory_budget);
  // That an example size fits says nothing of the sizes that will be used.
  for (std::size_t g = 0; g < asked.size(); ++g) {
    if (!state.options.memory_budget || has_errors(result.diagnostics)) break;
    const std::vector<std::string> open =
        state.picker.with_room(state.sizes_of(asked[g]), all_sizes[g]);
    if (open.empty()) continue;
    result.diagnostics.insert(
        result.diagnostics.begin(),
        {"unchecked-budget", Severity::kError, "",
         "the arena may be over the budget: it was planned for an example size of " +
             list_some(open, 6),
         "give the largest sizes that you need with --dims"});
  }
  return result;
}

}  // namespace shapewright
