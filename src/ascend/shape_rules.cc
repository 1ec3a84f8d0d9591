#include "ascend/shape_rules.h"

#include <algorithm>
#include <string>
#include <unordered_set>

#include <fmt/format.h>

#include "base/text.h"
#include "graph/source_op.h"

namespace shapewright::ascend {
namespace {

bool has_zero_dim(const ModelView& model, const std::optional<Shape>& shape) {
  return shape && std::ranges::any_of(*shape, [&](Expr dim) { return model.fixed(dim) == 0; });
}

void check_ranges(const ModelView& model, const Soc& soc, Findings& findings) {
  if (soc.ranges() == RangeSupport::kYes) return;
  std::vector<std::string> dims;
  std::unordered_set<std::string> seen;
  for (const TensorInfo& input : model.inference().inputs) {
    for (const Expr dim : input.shape.value_or(Shape())) {
      if (model.fixed(dim)) continue;
      if (std::string text = printable(to_string(dim)); seen.insert(text).second) {
        dims.push_back(std::move(text));
      }
    }
  }
  if (dims.empty()) return;
  const bool refused = soc.ranges() == RangeSupport::kNo;
  findings.add({.code = "unsupported-range",
                .severity = refused ? Severity::kError : Severity::kWarning,
                .message = fmt::format(
                    "{} {} range shapes, and these input sizes vary: {}", soc.name,
                    refused ? "does not take" : "is not documented to take", list_some(dims, 6)),
                .hint = "fix them with --dims, or convert with gears (ATC's --dynamic_dims)"});
}

void check_empty_inputs(const ModelView& model, Findings& findings) {
  std::vector<std::string> names;
  for (const TensorInfo& input : model.inference().inputs) {
    if (has_zero_dim(model, input.shape)) names.push_back(quote(input.name));
  }
  if (names.empty()) return;
  // ATC tests the sizes in --input_shape only when none of them is a range.
  findings.add({.code = "zero-dim",
                .severity = model.has_varying_input() ? Severity::kWarning : Severity::kError,
                .message = fmt::format("ATC needs fixed input sizes above 0 (E10011), but an axis "
                                       "is empty in {}",
                                       list_some(names, 3)),
                .hint = "give the size a range from 0 (--range NAME=0..), or export a model "
                        "without the empty inputs"});
}

void check_empty_tensors(const ModelView& model, const Sites& sites, Findings& findings) {
  for (const Site& site : sites.nodes) {
    const Engine engine = site.choice.engine;
    if (engine != Engine::kAiCore && engine != Engine::kAiCpu) continue;
    for (const ValueId id : site.node->outputs) {
      if (id == kNoValue || !has_zero_dim(model, model.analysis().value(id).shape)) continue;
      findings.add({.code = "zero-dim",
                    .severity = Severity::kWarning,
                    .node = std::string(site.node->name),
                    .message = fmt::format("{} is always empty, and ATC documents that only "
                                           "constants may have a dim of 0",
                                           quote(model.module().name_of(id))),
                    .hint = "remove the nodes that make the empty tensor, or use other sizes"},
                   "inside");
    }
  }
}

void check_data_dependence(const ModelView& model, const Sites& sites, Findings& findings) {
  std::unordered_set<std::string_view> makers;
  for (const SymbolInfo& symbol : model.inference().symbols) {
    if (symbol.kind == SymbolKind::kData) makers.insert(symbol.node);
  }
  if (makers.empty()) return;
  for (const Site& site : sites.nodes) {
    const Node& node = *site.node;
    if (site.choice.engine == Engine::kFolded || !makers.contains(node.name)) continue;
    findings.add({.code = "data-dependent-shape",
                  .severity = Severity::kWarning,
                  .node = std::string(node.name),
                  .message = fmt::format("the size that {} gives depends on the data, so the model "
                                         "stays dynamic at fixed input sizes and cannot use gears",
                                         printable(source_op(node))),
                  .hint = "cut the model before this node and do the rest in your application, or "
                          "pad the result to a fixed size"},
                 "any");
  }
}

}  // namespace

void check_shapes(const ModelView& model, const Soc& soc, const Sites& sites, Findings& findings) {
  check_ranges(model, soc, findings);
  check_empty_inputs(model, findings);
  check_empty_tensors(model, sites, findings);
  check_data_dependence(model, sites, findings);
}

}  // namespace shapewright::ascend
