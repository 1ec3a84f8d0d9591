#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "report/check.h"
#include "report/checklist.h"
#include "report/gears_views.h"
#include "report/memory_views.h"
#include "report/padding_views.h"
#include "report/views.h"
#include "shapewright/check.h"
#include "symbolic/print.h"
#include "target/atc_command.h"
#include "target/lite_command.h"

namespace shapewright {
namespace {

// What keeps the short view on one screen.
constexpr std::size_t kMostPerCode = 3;
constexpr std::size_t kMostOutputs = 4;
constexpr std::size_t kMostOps = 5;

constexpr auto kEngines = std::to_array<std::pair<Engine, std::string_view>>({
    {Engine::kAiCore, "AI Core"},
    {Engine::kAiCpu, "AI CPU"},
    {Engine::kHost, "host"},
    {Engine::kFolded, "folded"},
    {Engine::kUnsupported, "unsupported"},
    {Engine::kUnknown, "unknown"},
});

using Counts = std::map<std::string_view, std::size_t>;

// "Conv 53, Relu 49 and 2 more", the most frequent first.
std::string counts_text(const Counts& counts, std::size_t most) {
  std::vector<std::pair<std::string_view, std::size_t>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
  std::vector<std::string> items;
  for (const auto& [name, count] : sorted)
    items.push_back(fmt::format("{} {}", printable(name), count));
  return list_some(items, most);
}

std::string engines_text(const CheckResult& result) {
  std::string text;
  for (const auto& [engine, label] : kEngines) {
    Counts ops;
    std::size_t total = 0;
    for (const Placement& placement : result.placement) {
      if (placement.engine != engine) continue;
      ++ops[placement.op];
      ++total;
    }
    if (total > 0)
      text += fmt::format("  {:<11} {:>5}  {}\n", label, total, counts_text(ops, kMostOps));
  }
  return text;
}

std::string transdata_text(const CheckResult& result) {
  if (result.conversions.empty()) return "";
  Counts formats;
  for (const Conversion& conversion : result.conversions) ++formats[conversion.to];
  return fmt::format("  {:<11} {:>5}  per run, an estimate; to {}\n", "TransData",
                     result.conversions.size(), counts_text(formats, kMostOps));
}

std::string nodes_text(const CheckResult& result) {
  std::string text = "\nNodes\n";
  for (const Placement& p : result.placement) {
    text +=
        fmt::format("  {:<11} {:<6} {} {}: {}{}\n", to_string(p.engine), to_string(p.confidence),
                    printable(p.op), quote(p.node), printable(p.reason),
                    p.format.empty() ? "" : fmt::format(" [{}]", p.format));
  }
  return text;
}

std::string conversions_text(std::string_view heading, const std::vector<Conversion>& conversions) {
  if (conversions.empty()) return "";
  std::string text = fmt::format("\n{}\n", heading);
  for (const Conversion& c : conversions) {
    text += fmt::format("  {} {} -> {}{} for {}\n", quote(c.tensor), c.from, c.to,
                        c.shape ? " " + printable(symbolic::to_short_string(*c.shape)) : "",
                        c.node.empty() ? "the output" : quote(c.node));
  }
  return text;
}

std::string bytes_text(const AclOutput& output) {
  constexpr std::size_t kLongestFormula = 48;
  if (!output.bytes) return "size unknown";
  const std::string formula = printable(symbolic::to_short_string(*output.bytes));
  if (output.bytes->is_constant()) return formula + " bytes";
  if (output.max_bytes) return fmt::format("at most {} bytes", *output.max_bytes);
  return formula.size() <= kLongestFormula ? formula + " bytes" : "size varies";
}

std::string outputs_text(const CheckResult& result, bool verbose) {
  if (result.outputs.empty()) return "";
  const std::size_t count = result.outputs.size();
  const std::size_t shown = verbose || count <= kMostOutputs ? count : kMostOutputs - 1;
  std::string text = fmt::format("\nOutputs as ACL will report them{}\n",
                                 result.gear_dims.size() > 1 ? ", for the largest gear" : "");
  for (std::size_t i = 0; i < shown; ++i) {
    const AclOutput& output = result.outputs[i];
    text += fmt::format(
        "  {}  {} {} {}  {}\n", printable(output.acl_name), to_string(output.dtype), output.format,
        output.dims ? fmt::format("[{}]", fmt::join(*output.dims, ", ")) : "of unknown rank",
        bytes_text(output));
  }
  if (shown < count) text += fmt::format("  and {} more (--verbose lists them)\n", count - shown);
  return text;
}

std::string diagnostics_text(const CheckResult& result, bool verbose) {
  std::string text;
  Counts seen;
  Counts hidden;
  for (const Diagnostic& diagnostic : result.diagnostics) {
    if (!verbose && ++seen[diagnostic.code] > kMostPerCode) {
      ++hidden[diagnostic.code];
      continue;
    }
    text += to_text(diagnostic);
  }
  if (!hidden.empty()) {
    text += fmt::format("More with --verbose: {}\n", counts_text(hidden, hidden.size()));
  }
  return text.empty() ? text : '\n' + text;
}

std::string lite_text(const CheckResult& result) {
  const std::optional<LiteConversion> lite = lite_conversion(result);
  if (!lite) return "\nNo conversion until the errors above are fixed.\n";
  std::string text = "\nATC cannot read MindIR. Convert with MindSpore Lite:\n  " +
                     target::shell_line(lite->command) + "\nwhere the --configFile holds\n";
  for (const std::string_view line : split(trim(lite->config), '\n'))
    text += "  " + printable(line) + "\n";
  return text;
}

std::string command_text(const CheckResult& result) {
  if (is_mindir(result.inference)) return lite_text(result);
  if (!result.atc) {
    return has_errors(result.diagnostics) ? "\nNo atc command until the errors above are fixed.\n"
                                          : "\nNo atc command can describe these inputs.\n";
  }
  return fmt::format(
      "\n{} with\n  {}\n",
      needs_op_package(result) ? "Install the custom operator package, then convert" : "Convert",
      target::shell_line(*result.atc));
}

std::string build_text(const CheckResult& result) {
  const std::size_t gears = result.gear_dims.size();
  if (gears == 0) return "";
  return gears == 1 ? "  static kernels, at one fixed shape\n"
                    : fmt::format("  static kernels, in each of {} gears\n", gears);
}

std::string geared_parts_text(const CheckResult& result, bool verbose) {
  std::string text;
  for (const std::string& part : {result.gears ? gears_text(*result.gears, verbose) : "",
                                  result.padding ? padding_text(*result.padding, verbose) : "",
                                  result.memory ? memory_text(*result.memory) : ""}) {
    if (!part.empty()) text += '\n' + part;
  }
  return text;
}

}  // namespace

std::string to_text(const CheckResult& result, bool verbose) {
  const TargetInfo& target = result.target;
  std::string text = sizes_text(result.inference);
  text += fmt::format("\nPlacement on {} with {} (modelled from the tables of CANN {})\n",
                      printable(target.soc), target.precision_mode, printable(target.cann_version));
  if (is_mindir(result.inference))
    text += "  how MindSpore's operators map to CANN's is inferred\n";
  text += build_text(result) + engines_text(result) + transdata_text(result);
  if (verbose) {
    text += nodes_text(result);
    text += conversions_text("TransData on every run (an estimate)", result.conversions);
    text +=
        conversions_text("Weights that ATC converts once (an estimate)", result.weight_conversions);
  }
  return text + outputs_text(result, verbose) + geared_parts_text(result, verbose) +
         diagnostics_text(result, verbose) + checklist_text(result, verbose) + command_text(result);
}

}  // namespace shapewright
