#include <nlohmann/json.hpp>

#include "report/views.h"
#include "shapewright/op_test.h"

namespace shapewright {
namespace {

using Json = nlohmann::ordered_json;

Json case_json(const OpCase& test) {
  Json inputs = Json::object();
  for (const auto& [name, shape] : test.inputs) inputs[name] = shape;
  return {{"op", test.op},
          {"soc", test.soc},
          {"dtype", test.dtype},
          {"inputs", inputs},
          {"attributes", test.attributes}};
}

Json outcome_json(const OpCase& test) {
  Json json = case_json(test);
  json["status"] = to_string(test.status);
  if (!test.printed.empty()) json["printed"] = test.printed;
  return json;
}

Json finding_json(const OpFinding& finding) {
  return {{"diagnostic", finding.diagnostic},
          {"count", finding.count},
          {"example", case_json(finding.example)},
          {"rerun", finding.rerun},
          {"gdb", finding.gdb.empty() ? Json() : Json(finding.gdb)}};
}

Json timeline_json(const OpTimeline& timeline) {
  return {{"basis", "modelled"},
          {"of", case_json(timeline.of)},
          {"total_us", timeline.total_us},
          {"scalar_us", timeline.scalar_us},
          {"vector_us", timeline.vector_us},
          {"copy_in_us", timeline.copy_in_us},
          {"copy_out_us", timeline.copy_out_us},
          {"bubbles_us", timeline.bubbles_us},
          {"vector_utilization", timeline.vector_utilization},
          {"buffer_occupancy", timeline.buffer_occupancy},
          {"buffer_touched", timeline.buffer_touched},
          {"overlap", timeline.overlap},
          {"imbalance", timeline.imbalance},
          {"buffer_bandwidth_use", timeline.buffer_bandwidth_use},
          {"memory_bandwidth_use", timeline.memory_bandwidth_use},
          {"bytes_read", timeline.bytes_read},
          {"bytes_written", timeline.bytes_written},
          {"workspace_bytes", timeline.workspace_bytes},
          {"core_us", timeline.core_us},
          {"guessed_calls", timeline.guessed_calls},
          {"trace", or_null(timeline.trace)}};
}

Json diagnostics_json(const std::vector<Diagnostic>& diagnostics) {
  return array_of(diagnostics, [](const Diagnostic& each) { return json_of(each); });
}

}  // namespace

std::string_view to_string(OpCase::Status status) {
  if (status == OpCase::Status::kPassed) return "passed";
  if (status == OpCase::Status::kUncompared) return "uncompared";
  return status == OpCase::Status::kFailed ? "failed" : "refused";
}

std::string to_json(const OpTestResult& result) {
  return dump({{"schema", 1},
               {"passed", result.passed},
               {"failed", result.failed},
               {"uncompared", result.uncompared},
               {"refused", result.refused},
               {"skipped", result.skipped},
               {"compared", result.compared},
               {"compiled", result.compiled},
               {"diagnostics", diagnostics_json(result.diagnostics)},
               {"findings", array_of(result.findings, finding_json)},
               {"timeline", result.timeline ? timeline_json(*result.timeline) : Json()},
               {"cases", array_of(result.cases, outcome_json)}});
}

std::string to_json(const OpNewResult& result) {
  return dump({{"schema", 1},
               {"op", result.op},
               {"folder", result.folder},
               {"files", result.files},
               {"diagnostics", diagnostics_json(result.diagnostics)}});
}

}  // namespace shapewright
