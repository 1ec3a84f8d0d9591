#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ascend/atc_command.h"
#include "ascend/lite_command.h"
#include "base/text.h"
#include "report/check.h"
#include "report/checklist.h"
#include "report/gears_views.h"
#include "report/memory_views.h"
#include "report/padding_views.h"
#include "report/tally.h"
#include "report/views.h"
#include "shapewright/check.h"
#include "symbolic/print.h"

namespace shapewright {
namespace {

// What keeps the short view on one screen.
constexpr std::size_t kMostCheckFindings = 3;
constexpr std::size_t kMostOutputs = 4;
constexpr std::size_t kMostOps = 5;

std::string engines_text(const CheckResult& result) {
  std::string text;
  for (const auto& [engine, label] : kEngineLabels) {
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

std::string placement_text(const CheckResult& result) {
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

std::string output_size_text(const AclOutput& output) {
  constexpr std::size_t kLongestFormula = 48;
  if (!output.bytes) return "size unknown";
  const std::string formula = printable(symbolic::to_short_string(*output.bytes));
  if (output.bytes->is_constant()) return formula + " bytes";
  if (output.max_bytes) return fmt::format("at most {} bytes", *output.max_bytes);
  return formula.size() <= kLongestFormula ? formula + " bytes" : "size varies";
}

std::string outputs_text(const CheckResult& result, bool verbose) {
  if (result.acl_outputs.empty()) return "";
  const std::size_t count = result.acl_outputs.size();
  const std::size_t shown = verbose || count <= kMostOutputs ? count : kMostOutputs - 1;
  std::string text = fmt::format("\nOutputs as ACL will report them{}\n",
                                 result.dims.size() > 1 ? ", for the largest gear" : "");
  for (std::size_t i = 0; i < shown; ++i) {
    const AclOutput& output = result.acl_outputs[i];
    text += fmt::format(
        "  {}  {} {} {}  {}\n", printable(output.acl_name), to_string(output.dtype), output.format,
        output.shape ? fmt::format("[{}]", fmt::join(*output.shape, ", ")) : "of unknown rank",
        output_size_text(output));
  }
  if (shown < count) text += fmt::format("  and {} more (--verbose lists them)\n", count - shown);
  return text;
}

std::string lite_text(const CheckResult& result) {
  const std::optional<LiteConversion> lite = lite_conversion(result);
  if (!lite) return "\nNo conversion until the errors above are fixed.\n";
  std::string text = "\nATC cannot read MindIR. Convert with MindSpore Lite:\n  " +
                     ascend::shell_line(lite->command) + "\nwhere the --configFile holds\n";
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
      ascend::shell_line(*result.atc));
}

std::string build_text(const CheckResult& result) {
  const std::size_t gears = result.dims.size();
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
    text += placement_text(result);
    text += conversions_text("TransData on every run (an estimate)", result.conversions);
    text +=
        conversions_text("Weights that ATC converts once (an estimate)", result.weight_conversions);
  }
  return text + outputs_text(result, verbose) + geared_parts_text(result, verbose) +
         some_diagnostics_text(result.diagnostics, verbose, kMostCheckFindings) +
         checklist_text(result, verbose) + command_text(result);
}

}  // namespace shapewright
