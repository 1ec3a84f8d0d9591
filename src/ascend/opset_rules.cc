#include "ascend/opset_rules.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace shapewright::ascend {
namespace {

constexpr std::string_view kExportAgain =
    "export again with opset_version={2}, or try onnx.version_converter.convert_version(model, "
    "{2})";
constexpr Kind kOldOpset{
    "old-opset", Severity::kWarning,
    "ATC documents opsets {0}; the model has {1}, which most parsers still take", kExportAgain};
constexpr Kind kRefusedOpset{
    "unsupported-opset", Severity::kError,
    "ATC takes opsets {0} and the model has {1}, so no operator finds its parser (E19010)",
    kExportAgain};
constexpr std::string_view kSeveralImports =
    "ATC takes one opset import and the model has {0}: {1} (E16005)";
constexpr Kind kOtherDomains{"unsupported-opset", Severity::kError, kSeveralImports,
                             "replace the operators of other domains, or clear the domain of your "
                             "custom ones; then keep only ai.onnx in model.opset_import"};
constexpr Kind kUnusedImports{
    "unsupported-opset", Severity::kError, kSeveralImports,
    "no node uses another domain: keep only one ai.onnx entry in model.opset_import"};

// The newest documented opset with a parser for the most of the model's operators.
std::int64_t best_opset(const Module& module) {
  std::set<const Parser*> parsers;
  for_each_node(module.graph, [&](const Node& node) {
    if (const Parser* parser = find_parser(node.op)) parsers.insert(parser);
  });
  const auto taken = [&](std::int64_t opset) {
    return std::ranges::count_if(parsers, [&](const Parser* p) { return p->takes(opset); });
  };
  std::int64_t best = kNewestOpset;
  for (std::int64_t opset = kNewestOpset; opset >= kOldestDocumentedOpset; --opset) {
    if (taken(opset) > taken(best)) best = opset;
  }
  return best;
}

void check_version(const Module& module, Findings& findings) {
  const std::optional<std::int64_t> opset = opset_version(module.opsets, "");
  if (!opset || (*opset >= kOldestDocumentedOpset && *opset <= kNewestOpset)) return;
  const bool is_old = *opset >= kOldestOpset && *opset < kOldestDocumentedOpset;
  findings.record({is_old ? &kOldOpset : &kRefusedOpset,
                   nullptr,
                   {fmt::format("{} to {}", kOldestDocumentedOpset, kNewestOpset),
                    std::to_string(*opset), std::to_string(best_opset(module))}});
}

void check_imports(const Module& module, Findings& findings) {
  if (module.opsets.size() < 2) return;
  std::vector<std::string> imports;
  for (const OpsetImport& opset : module.opsets) {
    imports.push_back(fmt::format(
        "{} {}", opset.domain.empty() ? "ai.onnx" : printable(opset.domain), opset.version));
  }
  bool uses_other_domain = false;
  for_each_node(module.graph, [&](const Node& node) { uses_other_domain |= !node.domain.empty(); });
  findings.record({uses_other_domain ? &kOtherDomains : &kUnusedImports,
                   nullptr,
                   {std::to_string(imports.size()), list_some(imports, 4)}});
}

}  // namespace

void check_opsets(const Module& module, Findings& findings) {
  check_version(module, findings);
  check_imports(module, findings);
}

void check_function_bodies(const ModelView& model, const Lowering& lowering, Findings& findings) {
  for (const Function& function : model.module().functions) {
    const bool called = std::ranges::any_of(function.body.nodes, [&](const Node& node) {
      return model.analysis().visit(node) != Visit::kSkipped;
    });
    if (!called) continue;
    for_each_node(function.body, [&](const Node& node) {
      if (node.op == "Constant" && node.domain.empty()) return;
      Lowered lowered = lowering.lower(node, function.opsets);
      if (lowered.refusal) findings.record(std::move(*lowered.refusal));
    });
  }
}

}  // namespace shapewright::ascend
