#include "deploy/gears/cropping.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "analysis/analysis.h"
#include "base/text.h"
#include "symbolic/scope.h"

namespace shapewright::gears {

std::string Cropping::cause() const {
  return fmt::format("a crop of output {} would give other elements, as {}", quote(moved->name),
                     moved->reason);
}

std::string Cropping::hint() const {
  if (moved->node.empty()) return "`shapewright infer` says why its shape is not known";
  return fmt::format("end the model before node {} with `shapewright fix --cut-at`",
                     quote(moved->node));
}

Cropping find_cropping(
    const InferResult& inference, const std::vector<std::string>& pad,
    const std::function<PaddingOptions(const std::vector<std::string>&)>& question,
    const std::function<PaddingResult()>& verdicts) {
  std::optional<PaddingResult> values;
  const auto first_moved = [&](PaddingResult layout) -> std::optional<OutputPadding> {
    for (std::size_t o = 0; o < layout.outputs.size(); ++o) {
      doubt_unless_croppable(inference, o, layout.pad, layout.outputs[o]);
      if (layout.outputs[o].verdict == PaddingVerdict::kExact) continue;
      if (!values) values = verdicts();
      doubt_unless_croppable(inference, o, values->pad, values->outputs[o]);
      if (values->outputs[o].verdict != PaddingVerdict::kExact) return layout.outputs[o];
    }
    return std::nullopt;
  };
  Cropping cropping{follow_layout(inference.analysis->module, question(pad))};
  cropping.moved = first_moved(cropping.proof.result);
  if (cropping.moved) cropping.proof = {};
  std::vector<std::string> safe;
  for (std::size_t s = 0; cropping.moved && pad.size() > 1 && s < pad.size(); ++s) {
    safe.push_back(pad[s]);
    try {
      PaddingProof trial = follow_layout(inference.analysis->module, question(safe));
      if (first_moved(trial.result))
        safe.pop_back();
      else
        cropping.proof = std::move(trial);
    } catch (const UsageError&) {
      safe.pop_back();  // They cannot grow by themselves.
    }
  }
  return cropping;
}

void doubt_unless_croppable(const InferResult& inference, std::size_t output,
                            const std::vector<std::string>& padded, OutputPadding& padding) {
  const auto is_padded = [&](std::int32_t index) {
    return std::ranges::count(padded, inference.analysis->scope->symbol_at(index).name) > 0;
  };
  const auto can_crop = [&](Expr dim) {
    return dim.is_known() && (symbolic::origin_of(dim) == symbolic::Origin::kInput ||
                              std::ranges::none_of(symbolic::symbols_in(dim), is_padded));
  };
  const std::optional<Shape>& shape = inference.outputs[output].shape;
  if (padding.verdict > PaddingVerdict::kBorder) return;
  if (shape && std::ranges::all_of(*shape, can_crop)) return;
  padding = {padding.name, PaddingVerdict::kUnknown, "",
             "its true shape is not known before the run, so it cannot be cropped"};
}

}  // namespace shapewright::gears
