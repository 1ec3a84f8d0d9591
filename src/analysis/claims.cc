#include "analysis/claims.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include <fmt/format.h>

#include "analysis/dim_name.h"
#include "base/text.h"
#include "graph/source_op.h"
#include "ops/custom_op.h"
#include "symbolic/print.h"

namespace shapewright {
namespace {

constexpr std::size_t kMaxReportedClaims = 3;
constexpr std::int64_t kOldestOpset = 7;
constexpr std::int64_t kNewestOpset = 27;

std::string claim_text(const DeclaredType& type) {
  std::vector<std::string> dims;
  for (const DeclaredDim& dim : type.dims.value_or(std::vector<DeclaredDim>())) {
    dims.push_back(dim.value ? std::to_string(*dim.value)
                             : printable(dim.name.empty() ? "?" : dim.name));
  }
  return fmt::format("{}[{}]", to_string(type.dtype),
                     type.dims ? fmt::to_string(fmt::join(dims, ", ")) : "...");
}

class ClaimChecker {
 public:
  ClaimChecker(const Analysis& analysis, symbolic::Facts& facts) : facts_(facts) {
    for (const symbolic::Symbol& symbol : analysis.scope->symbols()) {
      if (symbol.origin == symbolic::Origin::kInput) symbols_.emplace(symbol.name, symbol.expr);
    }
  }

  bool contradicts(const DeclaredType& claim, const Value& value) {
    if (!claim.wrappers.empty() || value.kind != ValueKind::kTensor) return false;
    if (claim.dtype != value.dtype && claim.dtype != DType::kUnknown &&
        value.dtype != DType::kUnknown)
      return true;
    if (!claim.dims || !value.shape) return false;
    return !std::ranges::equal(*claim.dims, *value.shape, [&](const DeclaredDim& stated, Expr dim) {
      return may_hold(stated, dim);
    });
  }

 private:
  // A name that is not an input's says nothing, as exporters make them up.
  bool may_hold(const DeclaredDim& stated, Expr dim) {
    if (symbolic::origin_of(dim) != symbolic::Origin::kInput) return true;
    const auto symbol = symbols_.find(stated.name);
    const bool is_number = stated.value >= 0;
    if (!is_number && symbol == symbols_.end()) return true;
    const Expr claimed = is_number ? Expr(stated.value.value_or(0)) : symbol->second;
    try {
      const Condition differs = facts_.decide(ne(dim, claimed));
      if (differs.value().is_constant()) return differs.is_false();
      // A fixed size for a dim that is free to vary is wrong at some size.
      const bool is_free = is_number && symbolic::summary_of(differs.value()).depth == 1;
      return !is_free && !facts_.find_example(differs);
    } catch (const SizeOverflowError&) {
      return false;
    }
  }

  symbolic::Facts& facts_;
  std::unordered_map<std::string_view, Expr> symbols_;
};

void report_stored_shapes(const Analysis& analysis, std::vector<Diagnostic>& diagnostics) {
  std::map<std::string_view, std::vector<const Node*>> by_op;
  for_each_node(analysis.module->graph, [&](const Node& node) {
    if (uses_stored_shape(node) && analysis.visit(node) != Visit::kSkipped)
      by_op[source_op(node)].push_back(&node);
  });
  for (const auto& [op, nodes] : by_op) {
    diagnostics.push_back(
        {"stored-shape", Severity::kWarning, std::string(nodes[0]->name),
         fmt::format("there is no shape rule for this use of {} ({} node{}), so it falls back on "
                     "the shape stored in the file",
                     printable(op), nodes.size(), nodes.size() == 1 ? "" : "s"),
         "dims that the file leaves open stay unknown; a static export stores them all"});
  }
}

}  // namespace

void check_claims(const Analysis& analysis, symbolic::Facts& facts,
                  std::vector<Diagnostic>& diagnostics) {
  const Module& module = *analysis.module;
  ClaimChecker checker(analysis, facts);
  std::size_t count = 0;
  for (const std::vector<Declaration>* claims : {&module.graph.outputs, &module.graph.claims}) {
    for (const Declaration& claim : *claims) {
      const Value& value = analysis.value(claim.value);
      if (!checker.contradicts(claim.type, value) || ++count > kMaxReportedClaims) continue;
      const auto makes_it = [&](const Node& node) {
        return std::ranges::count(node.outputs, claim.value) > 0;
      };
      const auto node = std::ranges::find_if(module.graph.nodes, makes_it);
      const bool is_mindir = node != module.graph.nodes.end() && is_translated(*node);
      diagnostics.push_back(
          {"stale-value-info", Severity::kWarning,
           node == module.graph.nodes.end() ? "" : std::string(node->name),
           fmt::format("the model says that {} is {}, but it is {}",
                       quote(module.name_of(claim.value)), claim_text(claim.type),
                       describe({.dtype = value.dtype, .shape = value.shape})),
           is_mindir ? "the stored shape was not used; it holds for the input shapes that the "
                       "model was exported with"
                     : "the stated shape was not used; `shapewright infer -o` writes the "
                       "model with correct ones"});
    }
  }
  if (count > kMaxReportedClaims) {
    diagnostics.back().message +=
        fmt::format("; {} more stated shapes are wrong", count - kMaxReportedClaims);
  }
}

void check_coverage(const Analysis& analysis, std::vector<Diagnostic>& diagnostics) {
  const Module& module = *analysis.module;
  report_stored_shapes(analysis, diagnostics);
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const Node*>> missing;
  std::set<std::string_view> used_folders;
  const auto note = [&](const Node& node) {
    if (const CustomOp* custom = find_custom_op(
            analysis.custom_ops, node, opset_version(module.opsets, node.domain).value_or(1)))
      used_folders.insert(custom->folder);
    if (analysis.visit(node) == Visit::kNoRule) missing[{node.domain, node.op}].push_back(&node);
  };
  for_each_node(module.graph, note);
  for (const Function& function : module.functions) for_each_node(function.body, note);

  const std::int64_t opset = opset_version(module.opsets, "").value_or(kOldestOpset);
  for (const auto& [key, nodes] : missing) {
    const auto [domain, op] = key;
    const std::string name = domain.empty() ? fmt::format("{} at opset {}", op, opset)
                                            : fmt::format("{}::{}", domain, op);
    diagnostics.push_back({"unknown-op", Severity::kWarning, std::string(nodes[0]->name),
                           fmt::format("there is no shape rule for {} ({} node{}), so the shapes "
                                       "that depend on it are unknown",
                                       printable(name), nodes.size(), nodes.size() == 1 ? "" : "s"),
                           domain.empty() && opset < kOldestOpset
                               ? fmt::format("convert the model to opset {} or later", kOldestOpset)
                               : "for an Ascend C operator, pass its folder with --ops; C++ and "
                                 "Python also take rules of your own"});
  }
  for (const std::shared_ptr<const CustomOp>& custom : analysis.custom_ops) {
    if (!used_folders.insert(custom->folder).second) continue;
    diagnostics.push_back(
        {"unused-ops", Severity::kNote, "",
         fmt::format("no node stands for an operator in {}, such as {}", quote(custom->folder),
                     custom->type),
         custom->taken_names.empty()
             ? "a node must have the operator's name, or one in its ONNX plug-in's OriginOpType"
             : fmt::format("ATC's own parser takes {}, unless an ONNX plug-in lists it for ai.onnx",
                           printable(custom->taken_names[0]))});
  }
  if (opset > kNewestOpset) {
    diagnostics.push_back({"newer-opset", Severity::kWarning, "",
                           fmt::format("opset {} is newer than the shape rules, which assume that "
                                       "no operator has changed since {}",
                                       opset, kNewestOpset),
                           fmt::format("export at opset {} or earlier", kNewestOpset)});
  }
}

}  // namespace shapewright
