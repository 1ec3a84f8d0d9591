#include <algorithm>
#include <functional>
#include <set>

#include <fmt/core.h>

#include "base/text.h"
#include "inspect/compare.h"
#include "inspect/terms.h"

namespace shapewright::inspection {
namespace {

// Says which nodes an op stands for, unless its name does.
std::string origin_text(std::string_view op, std::vector<std::string> nodes) {
  if (nodes.empty() || (nodes.size() == 1 && nodes[0] == op)) return "";
  for (std::string& node : nodes) node = quote(node);
  return fmt::format(" (from {} in the model)", list_some(nodes, 3));
}

void add_ai_cpu_ops(InspectResult& result) {
  double total = 0;
  for (const EngineTime& engine : result.engine_times) total += engine.time_us;
  std::set<std::string_view> seen;
  for (const InspectedOp& op : result.ops) {
    // Every gear has its own copy.
    const std::string_view name = total > 0 ? op.name : without_gear(op.name);
    if (op.engine != Engine::kAiCpu || !seen.insert(name).second) continue;
    const std::string time = total > 0 ? fmt::format(", for {:.1f} us, {:.1f}% of the time",
                                                     op.time_us, 100 * op.time_us / total)
                                       : "";
    result.diagnostics.push_back(
        {"ai-cpu", Severity::kWarning, op.nodes.empty() ? std::string(name) : op.nodes[0],
         fmt::format("{} {}{} runs on the AI CPU{}", printable(op.type), quote(name),
                     origin_text(name, op.nodes), time),
         is_inserted(op)
             ? "the compiler inserted it; look at the dtypes of the ops on either side"
             : "`shapewright check` gives the likely reason, and `shapewright fix` may avoid it"});
  }
}

void add_stored_outputs(InspectResult& result) {
  for (const StoredTensor& output : result.outputs) {
    if (output.format.empty() || !output.shape || !output.origin_shape ||
        output.format == output.origin_format || output.shape == output.origin_shape) {
      continue;
    }
    result.diagnostics.push_back(
        {"output-format", Severity::kWarning, "",
         fmt::format("output {} is stored as {}, and stands for {}", quote(output.name),
                     type_text(DType::kUnknown, output.format, output.shape),
                     type_text(DType::kUnknown, output.origin_format, output.origin_shape)),
         "`shapewright restore` converts its bytes"});
  }
}

void add_messages(const Tracer& tracer, InspectResult& result) {
  std::vector<Diagnostic> added;
  for (const LogMessage& message : result.messages) {
    const std::vector<std::string> nodes = tracer.nodes_of(message.op);
    std::string text = fmt::format("line {}: {}", message.line, printable(message.text));
    if (contains(message.text, "Inner Error") && !message.details.empty())
      text += ' ' + printable(message.details[0]);
    text += origin_text(message.op, nodes);
    if (message.count > 1) text += fmt::format(" ({} times)", message.count);
    std::string hint = message.meaning;
    if (!hint.empty() && !hint.ends_with('.')) hint += '.';
    hint += hint.empty() ? "shapewright does not know this code; see CANN's error code reference"
                         : ' ' + message.hint;
    added.push_back({message.code, message.code[0] == 'W' ? Severity::kWarning : Severity::kError,
                     nodes.empty() ? message.op : nodes[0], text, hint});
  }
  result.diagnostics.insert(result.diagnostics.begin(), added.begin(), added.end());
}

}  // namespace

void add_findings(const Tracer& tracer, InspectResult& result) {
  if (result.kind == InspectedKind::kLog) {
    add_messages(tracer, result);
  } else {
    add_ai_cpu_ops(result);
  }
  add_stored_outputs(result);
  std::ranges::stable_sort(result.diagnostics, std::greater(), &Diagnostic::severity);
}

}  // namespace shapewright::inspection
