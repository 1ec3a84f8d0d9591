// The entry points of `memory` that start from a Model or a file.

#include "shapewright/memory.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "deploy/memory/buffer_file.h"
#include "deploy/memory/gear_memory.h"
#include "report/model_access.h"
#include "shapewright/model.h"

namespace shapewright {
namespace {

// Options for inference over all sizes, with room for a size of 0 where one is asked for.
InferOptions without_dims(InferOptions options, std::vector<Dims> asked) {
  asked.push_back(std::exchange(options.dims, {}));
  options.on_rule = nullptr;
  for (const Dims& dims : asked) {
    for (const auto& [name, size] : dims) {
      if (size == 0) options.ranges.emplace(name, Range{0});
    }
  }
  return options;
}

// Formulas in all the symbols, unless they fail or say less at the sizes given than numbers do.
MemoryResult plan_at(const Model& model, const InferResult& inference, const InferOptions& sizes,
                     const MemoryOptions& options) {
  const InferOptions general_options = without_dims(sizes, options.gears);
  if (sizes.dims.empty() && general_options.ranges == sizes.ranges)
    return MemoryPlan(inference, options).estimate();

  MemoryResult general;
  if (const InferResult all = model.infer(general_options); !has_errors(all.diagnostics))
    general = MemoryPlan(all, options).estimate(sizes.dims);
  if (general.model && general.model->unsized.empty()) return general;

  MemoryResult narrow = MemoryPlan(inference, options).estimate();
  if (general.model &&
      (!narrow.model || narrow.model->unsized.size() >= general.model->unsized.size())) {
    return general;
  }
  if (narrow.model) {
    narrow.model->peak_formula.clear();
    narrow.model->peak_candidates.clear();
    narrow.diagnostics.push_back(
        {"no-formula", Severity::kNote, "",
         "the shapes are known at the sizes given, but no formula gives them at all sizes"});
  }
  return narrow;
}

MemoryResult plan_table(const std::string& path, const InferOptions& sizes,
                        const MemoryOptions& options) {
  std::vector<Diagnostic> notes;
  std::vector<Buffer> buffers = memory::read_buffers(path, options.table, notes);
  if (!sizes.input_shape.empty() || !sizes.ranges.empty() || !sizes.dims.empty() ||
      !options.soc.empty() || !options.precision_mode.empty() || !options.cann.empty() ||
      !options.gears.empty()) {
    throw UsageError(quote(path) + " is a list of buffers; sizes, gears and a SoC are for a model");
  }
  MemoryResult result = plan_memory(std::move(buffers), options.memory_budget);
  result.diagnostics.insert(result.diagnostics.end(), notes.begin(), notes.end());
  return result;
}

}  // namespace

MemoryResult plan_memory(const Model& model, const InferOptions& sizes,
                         const MemoryOptions& options) {
  deploy::Subject subject(
      module_of(model), sizes,
      {options.soc.empty() ? deploy::kAnyChip : options.soc, options.precision_mode, options.cann});
  const InferResult& inference = subject.inference();
  MemoryResult result;
  if (!has_errors(inference.diagnostics)) {
    result = plan_at(model, inference, sizes, options);
    memory::settle_gears(result, subject, options);
  }
  result.diagnostics.insert(result.diagnostics.begin(), inference.diagnostics.begin(),
                            inference.diagnostics.end());
  std::ranges::stable_sort(result.diagnostics, std::greater(), &Diagnostic::severity);
  return result;
}

MemoryResult plan_memory_file(const std::string& path, const InferOptions& sizes,
                              const MemoryOptions& options) {
  return memory::is_table(path, options.table) ? plan_table(path, sizes, options)
                                               : plan_memory(Model::load(path), sizes, options);
}

}  // namespace shapewright
