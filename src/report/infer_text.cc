#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "report/views.h"
#include "symbolic/print.h"

namespace shapewright {
namespace {

using symbolic::to_short_string;

constexpr std::size_t kMaxAlignedWidth = 48;
constexpr std::size_t kMaxBriefLength = 160;
constexpr std::size_t kMaxAssumptions = 4;

using Rows = std::vector<std::pair<std::string, std::string>>;

// A heading, then two columns.
std::string block(std::string_view heading, const Rows& rows) {
  if (rows.empty()) return "";
  std::size_t width = 0;
  for (const auto& [left, right] : rows) {
    if (left.size() <= kMaxAlignedWidth) width = std::max(width, left.size());
  }
  std::string text = fmt::format("{}\n", heading);
  for (const auto& [left, right] : rows) {
    text += right.empty() ? fmt::format("  {}\n", left)
                          : fmt::format("  {:{}}  {}\n", left, width, right);
  }
  return text;
}

std::string brief(std::string text) {
  if (text.size() <= kMaxBriefLength) return text;
  return text.substr(0, text.rfind(' ', kMaxBriefLength)) + " ... (whole in --json)";
}

std::string type_text(const TensorInfo& tensor) {
  std::string text(to_string(tensor.dtype));
  if (tensor.kind != ValueKind::kTensor)
    return fmt::format("{} of {}", to_string(tensor.kind), text);
  text += tensor.shape ? to_short_string(*tensor.shape) : "[...]";
  return tensor.reason.empty() ? text : fmt::format("{}  (unknown: {})", text, tensor.reason);
}

// Tensors of one type share a line, so that a decoder's sixty cache tensors take one.
Rows grouped_rows(std::span<const TensorInfo> tensors) {
  constexpr std::size_t kMostListed = 3;
  std::vector<std::string> types;
  std::map<std::string, std::size_t> counts;
  for (const TensorInfo& tensor : tensors) ++counts[types.emplace_back(type_text(tensor))];
  Rows rows;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    std::size_t& count = counts[types[i]];
    std::string name = printable(tensors[i].name);
    if (count == 0) continue;
    if (count > kMostListed) name += fmt::format(" and {} more", std::exchange(count, 0) - 1);
    rows.emplace_back(std::move(name), types[i]);
  }
  return rows;
}

std::string nodes_text(std::span<const std::string> nodes) {
  std::vector<std::string> quoted;
  for (const std::string& node : std::views::reverse(nodes)) quoted.push_back(quote(node));
  return "from " + list_some(quoted, quoted.size() == 2 ? 2 : 1);
}

std::string range_text(const SymbolInfo& symbol) {
  if (!symbol.range.max) return fmt::format("{} >= {}", symbol.name, symbol.range.min);
  return fmt::format("{} <= {} <= {}", symbol.range.min, symbol.name, *symbol.range.max);
}

Rows legal_rows(const InferResult& result) {
  Rows rows;
  for (const LegalSizes& legal : result.legal_sizes)
    rows.emplace_back(brief(legal.text), nodes_text(legal.nodes));
  std::vector<std::string> ranges;
  for (const SymbolInfo& symbol : result.symbols) {
    if (symbol.kind == SymbolKind::kInput) ranges.push_back(range_text(symbol));
  }
  if (!ranges.empty()) {
    rows.emplace_back(
        fmt::format("{} {}", rows.empty() && result.legal_sizes_gap.empty() ? "any with" : "within",
                    list_some(ranges, 8)),
        "--range changes these; 0 needs NAME=0..");
  }
  std::vector<std::string> assumptions;
  for (const Constraint& constraint : result.constraints) {
    if (constraint.kind == ConstraintKind::kAssumption)
      assumptions.push_back(to_short_string(constraint.expr));
  }
  std::ranges::stable_sort(assumptions, {}, &std::string::size);
  if (!assumptions.empty()) {
    rows.emplace_back(brief("the formulas assume " + list_some(assumptions, kMaxAssumptions)), "");
  }
  if (!result.legal_sizes_gap.empty() && !has_errors(result.diagnostics))
    rows.emplace_back(printable(result.legal_sizes_gap), "");
  return rows;
}

std::string bound_text(const SymbolInfo& symbol) {
  if (!symbol.bound) return symbol.name + " (no bound)";
  const std::string bound = to_short_string(*symbol.bound);
  const bool prefers_number = symbol.range.max && bound.size() > kMaxAlignedWidth;
  return symbol.name + " <= " + (prefers_number ? std::to_string(*symbol.range.max) : brief(bound));
}

// The data-dependent and defined symbols that the shown tensors name.
Rows symbol_rows(const InferResult& result, std::span<const TensorInfo> shown) {
  std::vector<Expr> dims;
  for (const TensorInfo& tensor : shown) {
    for (const Expr dim : tensor.shape.value_or(Shape())) {
      if (!dim.is_constant()) dims.push_back(dim);
    }
  }
  std::map<std::string, bool, std::less<>> is_named;
  for (const symbolic::Atom* atom : symbolic::atoms_in(dims)) {
    if (atom->op == symbolic::Opcode::kCopy) is_named[symbolic::definition_name(atom)] = true;
    if (atom->op == symbolic::Opcode::kSymbol) is_named[to_string(atom->expr)] = true;
  }
  Rows rows;
  for (const SymbolInfo& symbol : result.symbols) {
    if (symbol.kind == SymbolKind::kInput || !is_named.contains(symbol.name)) continue;
    if (symbol.definition) {
      rows.emplace_back(symbol.name + " = " + brief(to_short_string(*symbol.definition)), "");
    } else {
      rows.emplace_back(bound_text(symbol), "depends on the data at " + quote(symbol.node));
    }
  }
  return rows;
}

std::string sizes_text(const InferResult& result, std::span<const TensorInfo> shown) {
  return block("Inputs", grouped_rows(result.inputs)) +
         block("Outputs", grouped_rows(result.outputs)) +
         block("Where", symbol_rows(result, shown)) + block("Legal sizes", legal_rows(result));
}

}  // namespace

std::string to_text(const Diagnostic& diagnostic) {
  std::string text = fmt::format("{}[{}]: {}\n", to_string(diagnostic.severity), diagnostic.code,
                                 printable(diagnostic.message));
  return diagnostic.hint.empty() ? text : fmt::format("{}  {}\n", text, printable(diagnostic.hint));
}

std::string sizes_text(const InferResult& result) { return sizes_text(result, result.outputs); }

std::string to_text(const InferResult& result, bool verbose) {
  Rows all;
  if (verbose) {
    for (const TensorInfo& tensor : result.tensors)
      all.emplace_back(printable(tensor.name), type_text(tensor));
  }
  const auto unknown =
      std::ranges::count_if(result.tensors, [](const TensorInfo& t) { return !t.reason.empty(); });
  std::string text =
      block("Tensors", all) + sizes_text(result, verbose ? result.tensors : result.outputs);
  text += fmt::format(
      "{} tensors, {}\n", result.tensors.size(),
      unknown == 0 ? "every shape known" : fmt::format("{} with an unknown shape", unknown));
  for (const Diagnostic& diagnostic : result.diagnostics) text += "\n" + to_text(diagnostic);
  return text;
}

std::string to_text(const RuleCall& call) {
  return printable(fmt::format("{} \"{}\": ({}) -> ({})", call.op, call.node,
                               fmt::join(call.inputs, ", "), fmt::join(call.outputs, ", "))) +
         "\n";
}

}  // namespace shapewright
