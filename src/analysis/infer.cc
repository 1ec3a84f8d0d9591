#include <algorithm>
#include <iterator>
#include <set>
#include <span>
#include <unordered_set>
#include <utility>

#include "analysis/analysis.h"
#include "analysis/claims.h"
#include "analysis/gaps.h"
#include "analysis/infer_at.h"
#include "analysis/inputs.h"
#include "analysis/legal_sizes.h"
#include "analysis/pass.h"
#include "base/text.h"
#include "ops/iteration.h"
#include "symbolic/print.h"

namespace shapewright {
namespace {

using symbolic::Origin;

std::string why_unknown(const Value& value) {
  if (!value.shape) return value.reason && value.kind == ValueKind::kTensor ? *value.reason : "";
  for (const Expr dim : *value.shape) {
    if (dim.is_known()) continue;
    for (const std::int32_t index : symbolic::symbols_in(dim)) {
      const symbolic::Symbol& symbol = symbolic::sum_of(dim)->scope->symbol_at(index);
      if (symbol.origin == Origin::kUnknown) return symbol.reason;
    }
  }
  return "";
}

void list_tensors(const Analysis& analysis, InferResult& result) {
  const Graph& graph = analysis.module->graph;
  const auto info = [&](ValueId id) {
    const Value& value = analysis.value(id);
    return TensorInfo{std::string(analysis.module->name_of(id)), value.kind, value.dtype,
                      value.shape, why_unknown(value)};
  };
  for (const Declaration& input : graph.inputs) result.inputs.push_back(info(input.value));
  for (const Declaration& output : graph.outputs) result.outputs.push_back(info(output.value));
  result.tensors = result.inputs;
  result.tensors.reserve(analysis.values.size());
  for (const Initializer& initializer : graph.initializers)
    result.tensors.push_back(info(initializer.value));
  for (const Node& node : graph.nodes) {
    for (const ValueId output : node.outputs) {
      if (output != kNoValue) result.tensors.push_back(info(output));
    }
  }
}

// Adds the data-dependent and defined symbols that the result's formulas name.
void list_other_symbols(const symbolic::Scope& scope, symbolic::Facts& facts, InferResult& result) {
  std::unordered_set<const symbolic::Sum*> seen;
  std::vector<Expr> formulas;
  const auto add = [&](Expr e) {
    if (!e.is_constant() && e.is_known() && seen.insert(symbolic::sum_of(e)).second)
      formulas.push_back(e);
  };
  for (const TensorInfo& tensor : result.tensors) {
    if (tensor.shape) std::ranges::for_each(*tensor.shape, add);
  }
  for (const Constraint& constraint : result.constraints) add(constraint.expr.value());

  const auto is_of_inputs = [](const symbolic::Atom* atom) {
    return atom->summary.origin == Origin::kInput;
  };
  for (const symbolic::Atom* atom : symbolic::atoms_in(formulas, is_of_inputs)) {
    if (atom->op != symbolic::Opcode::kSymbol) continue;
    const symbolic::Symbol& symbol = scope.symbol_at(atom->summary.first_symbol);
    SymbolInfo info{.name = symbol.name,
                    .kind = SymbolKind::kData,
                    .range = {symbol.range.lo},
                    .node = symbol.node};
    if (symbol.range.has_hi()) info.range.max = symbol.range.hi;
    if (const std::optional<Expr> bound = upper_bound(symbol.expr))
      info.bound = facts.simplify(*bound);
    add(info.bound.value_or(0));
    result.symbols.push_back(std::move(info));
  }
  for (const symbolic::Atom* defined : symbolic::named_definitions(formulas)) {
    SymbolInfo info{.name = symbolic::definition_name(defined),
                    .kind = SymbolKind::kDefined,
                    .range = {defined->range.lo},
                    .definition = defined->args[0]};
    if (defined->range.has_hi()) info.range.max = defined->range.hi;
    result.symbols.push_back(std::move(info));
  }
}

// A node in a loop or a function is visited more than once.
void drop_repeats(std::vector<Diagnostic>& diagnostics) {
  std::set<std::pair<std::string, std::string>> seen;
  std::erase_if(diagnostics, [&](const Diagnostic& d) {
    return !seen.emplace(d.code, d.node.empty() ? d.message : d.node).second;
  });
}

bool explains_gap(const Diagnostic& d) {
  return d.severity == Severity::kError || d.code == kIncompleteSizes || d.code == "unknown-op" ||
         d.code == "stored-shape" || d.code == "unknown-input-shape" || d.code == "overflow" ||
         d.code == "internal-error" || d.code == "unfitted-requirement" ||
         d.code == "unfitted-shape";
}

void add_hints(const Inputs& inputs, std::vector<Diagnostic>& diagnostics) {
  for (Diagnostic& diagnostic : diagnostics) {
    if (!diagnostic.hint.empty() || diagnostic.severity != Severity::kError) continue;
    if (diagnostic.code == "invalid-node")
      diagnostic.hint = "the node breaks its operator's specification; export the model again";
    if (diagnostic.code != "illegal-size") continue;
    diagnostic.hint =
        inputs.has_sizes() || !inputs.stated_ranges.empty()
            ? "this fails with the sizes and ranges given; leave them out to see the legal sizes"
            : "this fails at every size that the nodes before it accept; check the model's fixed "
              "dims and constants";
  }
}

// The legal sizes rest on the pass over all sizes, and so on these findings of it.
bool bears_on_legal_sizes(const Diagnostic& d) {
  return d.code == "declared-shapes" || d.code == "unfitted-requirement" ||
         d.code == "wrong-shape-rule";
}

InferResult result_of(const Inputs& inputs, PassResult& pass, std::vector<LegalSizes> legal_sizes,
                      std::span<const Diagnostic> general) {
  InferResult result{.symbols = inputs.symbols,
                     .constraints = pass.findings.constraints,
                     .legal_sizes = std::move(legal_sizes),
                     .diagnostics = pass.findings.diagnostics,
                     .analysis = pass.analysis};
  list_tensors(*pass.analysis, result);
  list_other_symbols(*pass.analysis->scope, pass.findings.facts, result);
  std::ranges::copy_if(general, std::back_inserter(result.diagnostics), bears_on_legal_sizes);
  drop_repeats(result.diagnostics);
  return result;
}

void add_doubts(const Inputs& inputs, PassResult& pass, InferResult& result) {
  std::vector<Diagnostic>& diagnostics = result.diagnostics;
  diagnostics.insert(diagnostics.end(), inputs.diagnostics.begin(), inputs.diagnostics.end());
  check_ranges(inputs, result.legal_sizes, diagnostics);
  check_coverage(*pass.analysis, diagnostics);
  if (result.legal_sizes_gap.empty() || std::ranges::any_of(diagnostics, explains_gap)) return;
  if (std::optional<Diagnostic> here = find_gap(pass)) diagnostics.push_back(*std::move(here));
}

}  // namespace

InferResult infer(std::shared_ptr<const Module> module, const InferOptions& options,
                  Labels labels) {
  const Registry registry = options.registry ? *options.registry : Registry();
  const auto scope = std::make_shared<symbolic::Scope>();
  const Inputs inputs = declare_inputs(*module, options, *scope, labels);

  // Concrete sizes get a pass of their own, so that they rest on no assumption and a failing node
  // can show its numbers. The legal sizes always come from the pass over all sizes.
  PassResult pass = run_pass(module, scope, inputs.bound_values(), registry, options.on_rule);
  std::optional<PassResult> unbound;
  if (inputs.has_sizes())
    unbound = run_pass(std::move(module), scope, inputs.values, registry, nullptr);
  PassResult& general = unbound ? *unbound : pass;

  InferResult result =
      result_of(inputs, pass, solve_legal_sizes(inputs, general.findings.constraints),
                unbound ? std::span(general.findings.diagnostics) : std::span<Diagnostic>());
  std::vector<Diagnostic>& diagnostics = result.diagnostics;
  if (unbound) explain_illegal_sizes(inputs, general.findings.constraints, diagnostics);
  if (const std::optional<Diagnostic> gap = find_gap(general))
    result.legal_sizes_gap = gap->message;
  add_doubts(inputs, pass, result);
  check_claims(*general.analysis, general.findings.facts, diagnostics);
  add_hints(inputs, diagnostics);
  std::ranges::stable_sort(diagnostics, std::greater(), &Diagnostic::severity);
  return result;
}

InferResult infer_at(const InferResult& general, InferOptions options, const Dims& sizes) {
  options.on_rule = nullptr;
  options.dims.insert(sizes.begin(), sizes.end());
  const std::shared_ptr<const Module>& module = general.analysis->module;
  const auto scope = std::make_shared<symbolic::Scope>();
  const Inputs inputs = declare_inputs(*module, options, *scope);
  PassResult pass = run_pass(module, scope, inputs.bound_values(),
                             options.registry ? *options.registry : Registry(), nullptr);
  // The nearest legal sizes take formulas in this scope.
  if (has_errors(pass.findings.diagnostics)) return infer(module, options);

  InferResult result = result_of(inputs, pass, general.legal_sizes, general.diagnostics);
  result.legal_sizes_gap = general.legal_sizes_gap;
  add_doubts(inputs, pass, result);
  std::ranges::copy_if(general.diagnostics, std::back_inserter(result.diagnostics),
                       [](const Diagnostic& d) { return d.code == "stale-value-info"; });
  std::ranges::stable_sort(result.diagnostics, std::greater(), &Diagnostic::severity);
  return result;
}

const TensorInfo& InferResult::tensor(std::string_view name) const {
  const auto found = std::ranges::find(tensors, name, &TensorInfo::name);
  if (found == tensors.end()) throw UsageError("no tensor is called " + quote(name));
  return *found;
}

}  // namespace shapewright
