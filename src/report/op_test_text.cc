#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "ascend/atc_command.h"
#include "base/text.h"
#include "report/figures.h"
#include "shapewright/op_test.h"
#include "tensor/view.h"

namespace shapewright {
namespace {

constexpr std::size_t kMostDiagnostics = 12;
constexpr std::size_t kMostPrintingCases = 3;

std::string case_text(const OpCase& test) {
  std::string text = test.soc + ", " + test.dtype;
  for (const auto& [name, shape] : test.inputs)
    text += fmt::format(", {} {}", name, bracketed(shape));
  for (const auto& [name, value] : test.attributes) text += fmt::format(", {}={}", name, value);
  return printable(text);
}

std::string lines_text(std::string_view text, std::string_view indent) {
  std::string shown;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    std::string spaced(line);
    std::ranges::replace(spaced, '\t', ' ');
    shown += fmt::format("{}{}\n", shown.empty() ? "" : indent, printable(spaced));
  }
  return shown.empty() ? "\n" : shown;
}

// As a compiler would write it, so that editors link to the line.
std::string diagnostic_text(const Diagnostic& diagnostic) {
  std::string place = diagnostic.node;
  std::error_code error;
  const std::string here = std::filesystem::current_path(error).string() + "/";
  if (!error && place.starts_with(here)) place.erase(0, here.size());
  std::string text = fmt::format("{}{}{}[{}]: {}", printable(place), place.empty() ? "" : ": ",
                                 to_string(diagnostic.severity), diagnostic.code,
                                 lines_text(diagnostic.message, "  "));
  return diagnostic.hint.empty() ? text : text + "  " + lines_text(diagnostic.hint, "  ");
}

std::string finding_text(const OpFinding& finding, bool shows_commands) {
  std::string text =
      fmt::format("  in {}{} {}\n", counted(finding.count, "case"),
                  finding.count == 1 ? ":" : ", such as", case_text(finding.example));
  if (!shows_commands) return text;
  text += "  rerun: " + printable(ascend::shell_line(finding.rerun)) + "\n";
  if (!finding.gdb.empty()) text += "  debug: " + printable(ascend::shell_line(finding.gdb)) + "\n";
  return text;
}

std::string timeline_text(const OpTimeline& timeline, bool verbose) {
  const auto time = [](double us) { return fmt::format("{:.{}f} us", us, us < 10 ? 2 : 1); };
  const auto bytes = [](auto count) { return short_bytes(static_cast<double>(count)); };
  std::string text = "Modelled timeline, not a measurement: " + case_text(timeline.of) + "\n";
  const auto row = [&](std::string_view name, const std::string& value) {
    text += fmt::format("  {:<22}{}\n", name, value);
  };
  row("time", fmt::format("{} on {}", time(timeline.total_us),
                          counted(std::ssize(timeline.core_us), "core")));
  row("pipes",
      fmt::format("copy in {}, vector {}, copy out {}, scalar {}", time(timeline.copy_in_us),
                  time(timeline.vector_us), time(timeline.copy_out_us), time(timeline.scalar_us)));
  row("vector utilisation",
      fmt::format("{}, with {} of bubbles", as_percent(timeline.vector_utilization),
                  time(timeline.bubbles_us)));
  row("copy/compute overlap", as_percent(timeline.overlap));
  row("buffer occupancy",
      fmt::format("{} allocated, {} touched", as_percent(timeline.buffer_occupancy),
                  as_percent(timeline.buffer_touched)));
  row("bandwidth use",
      fmt::format("{} of memory's, {} of the buffer's", as_percent(timeline.memory_bandwidth_use),
                  as_percent(timeline.buffer_bandwidth_use)));
  row("balance", fmt::format("the cores are within {}", as_percent(timeline.imbalance)));
  if (verbose) {
    row("memory", fmt::format("{} read, {} written, {} of workspace", bytes(timeline.bytes_read),
                              bytes(timeline.bytes_written), bytes(timeline.workspace_bytes)));
  }
  if (!timeline.guessed_calls.empty()) row("guessed costs", list_some(timeline.guessed_calls, 8));
  if (!timeline.trace.empty()) row("trace", printable(timeline.trace));
  return text;
}

std::string summary_text(const OpTestResult& result) {
  const std::string compiled = result.compiled == 0 ? "nothing" : counted(result.compiled, "file");
  if (result.cases.empty()) return "No case ran, as the operator did not build.\n";
  std::vector<std::string> socs;
  std::vector<std::string> dtypes;
  for (const OpCase& test : result.cases) {
    if (std::ranges::count(socs, test.soc) == 0) socs.push_back(test.soc);
    if (std::ranges::count(dtypes, test.dtype) == 0) dtypes.push_back(test.dtype);
  }
  std::string text = fmt::format("Emulated {} in {}; compiled {}\n", list_some(socs, 8),
                                 list_some(dtypes, 8), compiled);
  if (result.passed == 0 && result.compared == 0) {
    text += fmt::format("Values not compared: {} ran without a fault, {} failed", result.uncompared,
                        result.failed);
  } else {
    text += fmt::format("{} passed, {} failed", result.passed, result.failed);
    if (result.uncompared > 0) text += fmt::format(", {} not compared", result.uncompared);
  }
  if (result.refused > 0) text += fmt::format(", {} refused by the host code", result.refused);
  if (result.skipped > 0) text += fmt::format(", {} skipped", result.skipped);
  return text + "\n";
}

}  // namespace

std::string to_text(const OpTestResult& result, bool verbose) {
  std::string text;
  if (verbose && !result.cases.empty()) {
    for (const OpCase& test : result.cases)
      text += fmt::format("{:<10} {} on {}\n", to_string(test.status), printable(test.op),
                          case_text(test));
    text += "\n";
  }
  const std::size_t all = result.diagnostics.size();
  const std::size_t shown = verbose ? all : std::min(all, kMostDiagnostics);
  for (std::size_t k = 0; k < shown; ++k) {
    text += diagnostic_text(result.diagnostics[k]);
    const auto finding = std::ranges::find(result.findings, k, &OpFinding::diagnostic);
    if (finding != result.findings.end())
      text += finding_text(*finding, verbose || result.diagnostics[k].severity != Severity::kNote);
    text += "\n";
  }
  if (shown < all) text += fmt::format("and {} more, which --verbose lists\n\n", all - shown);
  // While something fails, that is what matters.
  if (result.timeline && (result.failed == 0 || verbose || !result.timeline->trace.empty()))
    text += timeline_text(*result.timeline, verbose) + "\n";
  return text + summary_text(result);
}

std::string printed_text(const OpTestResult& result, bool verbose) {
  std::string text;
  std::size_t count = 0;
  for (const bool failed : {true, false}) {
    for (const OpCase& test : result.cases) {
      if (test.printed.empty() || (test.status == OpCase::Status::kFailed) != failed) continue;
      if (++count <= kMostPrintingCases || verbose)
        text += fmt::format("Printed on {}:\n{}\n", case_text(test), lines_text(test.printed, ""));
    }
  }
  if (!verbose && count > kMostPrintingCases)
    text += fmt::format("{} more printed something, which --verbose shows\n\n",
                        count - kMostPrintingCases);
  return text;
}

std::string to_text(const OpNewResult& result, bool /*verbose*/) {
  std::string text;
  for (const Diagnostic& diagnostic : result.diagnostics)
    text += diagnostic_text(diagnostic) + "\n";
  text +=
      fmt::format("Wrote {}, which computes z = x + y, in {}:\n", result.op, quote(result.folder));
  for (const std::string& file : result.files) text += "  " + file + "\n";
  return text + "Next: shapewright op test " + printable(ascend::shell_word(result.folder)) + "\n";
}

}  // namespace shapewright
