// check_result.json: ATC's verdict on whether it has a parser for each node.

#include <fmt/core.h>

#include "base/text.h"
#include "inspect/readers.h"
#include "inspect/terms.h"
#include "io/ge/text_fields.h"

namespace shapewright::inspection {
namespace {

std::string cause_of(ge_ir::TextFields fields) {
  std::string message;
  while (fields.next()) {
    if (fields.name() == "message") message = fields.string();
  }
  return message;
}

void read_op(ge_ir::TextFields fields, InspectResult& result) {
  InspectedOp op;
  bool failed = false;
  std::string causes;
  while (fields.next()) {
    const std::string_view field = fields.name();
    if (field == "name") op.name = fields.string();
    if (field == "type") op.type = fields.string();
    if (field == "result") failed = contains(to_lower(fields.string()), "fail");
    if (field == "cause" && fields.is_message()) causes += ' ' + cause_of(fields.message());
  }
  if (failed) {
    // The other causes are about a node's name or parameters.
    const bool lacks_parser = causes.empty() || contains(causes, "not support");
    op.engine = Engine::kUnsupported;
    result.diagnostics.push_back(
        {lacks_parser ? "unsupported-op" : "precheck-failed", Severity::kError, op.name,
         fmt::format("ATC refused {} {}{}", printable(op.type), quote(op.name),
                     causes.empty() ? "" : ':' + printable(causes)),
         lacks_parser ? "`shapewright check` tells whether the opset or the op is at fault, and "
                        "`shapewright fix` rewrites what it can"
                      : "correct the node in the source model"});
  }
  // "ai.onnx::13::Relu"
  if (const std::size_t at = op.type.rfind("::"); at != std::string::npos) op.type.erase(0, at + 2);
  result.ops.push_back(std::move(op));
}

}  // namespace

bool is_precheck(std::string_view head) {
  return trim(head).starts_with('{') && contains(head, "\"op\"") &&
         (contains(head, "\"fail\"") || contains(head, "\"result\""));
}

InspectResult read_precheck(ge_ir::Source& source) {
  InspectResult result{.kind = InspectedKind::kPrecheck};
  ge_ir::TextCursor cursor(source.text(), &source);
  ge_ir::Allowance allowance(source);
  try {
    for (ge_ir::TextFields fields = ge_ir::TextFields(cursor).message(); fields.next();) {
      const std::string_view field = fields.name();
      if (field == "name") result.name = fields.string();
      if (field == "result")
        result.build.succeeded = contains(to_lower(fields.string()), "success");
      if (field != "op" || !fields.is_message()) continue;
      allowance.spend(sizeof(InspectedOp));
      read_op(fields.message(), result);
    }
  } catch (const ge_ir::SyntaxError& error) {
    refuse(source, error, "ATC's check_result.json");
  }
  return result;
}

}  // namespace shapewright::inspection
