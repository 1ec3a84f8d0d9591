#include "deploy/plan/interface.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/analysis.h"
#include "analysis/compile.h"
#include "base/fingerprint.h"
#include "base/text.h"
#include "graph/constants.h"
#include "symbolic/algebra.h"

namespace shapewright {
namespace {

using program::SymbolSource;

void check_tensor(const TensorInfo& tensor, bool is_input) {
  const auto refuse = [&](std::string_view why) {
    throw UsageError(fmt::format("a Session cannot carry {} {}: {}", is_input ? "input" : "output",
                                 quote(tensor.name), why));
  };
  if (tensor.kind != ValueKind::kTensor) refuse("it is not a plain tensor");
  if (bit_width(tensor.dtype) < 8 && (is_input || tensor.dtype != DType::kUnknown))
    refuse(fmt::format("its dtype is {}", to_string(tensor.dtype)));
  if (is_input && !tensor.shape) refuse("its dims are not declared; give them with --input-shape");
}

std::vector<std::string> texts_of(const Shape& shape) {
  std::vector<std::string> texts;
  for (const Expr dim : shape) texts.push_back(to_string(dim));
  return texts;
}

class SourceFinder {
 public:
  SourceFinder(const InferResult& inference, std::span<const std::string> symbols)
      : inference_(inference), symbols_(symbols) {}

  std::vector<SymbolSource> run() && {
    add_sources(true);
    while (add_sources(false)) {
    }
    for (std::size_t s = 0; s < symbols_.size(); ++s) {
      if (has_source(s)) continue;
      throw UsageError(fmt::format(
          "the size of {} cannot be told from the inputs' shapes; fix it with --dims, or name the "
          "whole dim with --input-shape",
          symbols_[s]));
    }
    return std::move(sources_);
  }

 private:
  bool has_source(std::size_t symbol) const {
    return std::ranges::count(sources_, symbol, &SymbolSource::symbol) > 0;
  }

  std::size_t slot_of(std::int32_t index) const {
    const auto found =
        std::ranges::find(symbols_, inference_.analysis->scope->symbol_at(index).name);
    return static_cast<std::size_t>(found - symbols_.begin());
  }

  bool add_sources(bool only_plain) {
    const std::size_t before = sources_.size();
    for (std::size_t i = 0; i < inference_.inputs.size(); ++i) {
      const Shape& shape = *inference_.inputs[i].shape;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        std::vector<std::int32_t> open = symbolic::symbols_in(shape[axis]);
        std::erase_if(open, [&](std::int32_t index) { return has_source(slot_of(index)); });
        if (open.size() != 1) continue;
        const Expr symbol = inference_.analysis->scope->symbol_at(open[0]).expr;
        const Expr step = symbolic::substitute(shape[axis], symbol, symbol + 1) - shape[axis];
        if (shape[axis] == symbol) {
          sources_.push_back({slot_of(open[0]), i, axis});
        } else if (!only_plain && step.is_constant() && step != 0) {
          sources_.push_back({slot_of(open[0]), i, axis, *step.constant()});
        }
      }
    }
    return sources_.size() > before;
  }

  const InferResult& inference_;
  std::span<const std::string> symbols_;
  std::vector<SymbolSource> sources_;
};

}  // namespace

program::PlanData describe_interface(const InferResult& inference, const InferOptions& options) {
  const Module& module = *inference.analysis->module;
  program::PlanData plan{.fingerprint = fingerprint_of(module.bytes, module.release_pages),
                         .input_shape = options.input_shape,
                         .ranges = options.ranges,
                         .fixed = options.dims};
  for_each_constant(module, [&](const Constant& constant) {
    if (!constant.external || !constant.data || constant.count == 0) return;
    const ExternalPlace& place = *constant.external;
    plan.weights.push_back(
        {place.location, place.offset, place.length, fingerprint_of(*constant.data)});
  });
  std::vector<TensorInfo> tensors = inference.inputs;
  for (const TensorInfo& input : inference.inputs) {
    check_tensor(input, true);
    plan.inputs.push_back({input.name, input.dtype, texts_of(*input.shape)});
  }
  for (const TensorInfo& output : inference.outputs) {
    check_tensor(output, false);
    tensors.push_back(output);
    plan.outputs.push_back({output.name, output.dtype, {}, {output.name, PaddingVerdict::kExact}});
    if (output.shape) plan.outputs.back().shape = texts_of(*output.shape);
  }
  plan.listing = listing_of(inference, tensors);
  plan.symbols = plan.listing->symbols;
  plan.symbols.resize(plan.listing->input_symbol_count);
  plan.sources = SourceFinder(inference, plan.symbols).run();
  for (const LegalSizes& legal : inference.legal_sizes) plan.legal_sizes.push_back(legal.text);
  return plan;
}

}  // namespace shapewright
