#include "ascend/shape_rules.h"

#include <algorithm>
#include <string>
#include <unordered_set>

#include "base/text.h"

namespace shapewright::ascend {
namespace {

constexpr std::string_view kFixSizes =
    "fix them with --dims, or convert with gears (ATC's --dynamic_dims)";
constexpr Kind kRefusedRange{"unsupported-range", Severity::kError,
                             "{0} does not take range shapes, and these input sizes vary: {1}",
                             kFixSizes};
constexpr Kind kUndocumentedRange{
    "unsupported-range", Severity::kWarning,
    "{0} is not documented to take range shapes, and these input sizes vary: {1}", kFixSizes};
constexpr Kind kEmptyInput{
    "zero-dim", Severity::kError,
    "ATC needs fixed input sizes above 0 (E10011), but an axis is empty in {0}",
    "give the size a range from 0 (--range NAME=0..), or export a model without the empty inputs"};
// ATC tests the sizes in --input_shape only when none of them is a range.
constexpr Kind kEmptyInputAmongRanges{kEmptyInput.code, Severity::kWarning, kEmptyInput.message,
                                      kEmptyInput.hint};
constexpr Kind kEmptyTensor{
    .code = "zero-dim",
    .severity = Severity::kWarning,
    .message = "{0} is always empty, and ATC documents that only constants may have a dim of 0",
    .hint = "remove the nodes that make the empty tensor, or use other sizes",
    .is_shown_once = true};
constexpr Kind kDataDependent{
    .code = "data-dependent-shape",
    .severity = Severity::kWarning,
    .message =
        "the size that {op} gives depends on the data, so the model stays dynamic at fixed "
        "input sizes and cannot use gears",
    .hint =
        "cut the model before this node and do the rest in your application, or pad the result "
        "to a fixed size",
    .is_shown_once = true};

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
  findings.record({soc.ranges() == RangeSupport::kNo ? &kRefusedRange : &kUndocumentedRange,
                   nullptr,
                   {soc.name, list_some(dims, 6)}});
}

void check_empty_inputs(const ModelView& model, Findings& findings) {
  std::vector<std::string> names;
  for (const TensorInfo& input : model.inference().inputs) {
    if (has_zero_dim(model, input.shape)) names.push_back(quote(input.name));
  }
  if (names.empty()) return;
  findings.record({model.has_varying_input() ? &kEmptyInputAmongRanges : &kEmptyInput,
                   nullptr,
                   {list_some(names, 3)}});
}

void check_empty_tensors(const ModelView& model, const Sites& sites, Findings& findings) {
  for (const Site& site : sites.nodes) {
    const Engine engine = site.choice.engine;
    if (engine != Engine::kAiCore && engine != Engine::kAiCpu) continue;
    for (const ValueId id : site.node->outputs) {
      if (id == kNoValue || !has_zero_dim(model, model.analysis().value(id).shape)) continue;
      findings.record({&kEmptyTensor, site.node, {quote(model.module().name_of(id))}});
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
    findings.record({&kDataDependent, &node});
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
