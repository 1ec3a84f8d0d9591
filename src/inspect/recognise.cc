#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "base/encoding.h"
#include "base/words.h"
#include "inspect/readers.h"
#include "inspect/terms.h"
#include "io/file_kind.h"
#include "io/ge/reader.h"
#include "io/mindir/reader.h"

namespace shapewright::inspection {
namespace {

constexpr std::size_t kHeadBytes = std::size_t{1} << 16U;

InspectResult describe(const ge_ir::Source& source, const ge_ir::Model& model, InspectedKind kind) {
  if (model.graphs.empty()) source.fail("is truncated or damaged: the model in it has no graph");
  return describe_graph(model, kind);
}

InspectResult unwrap_mindir(ge_ir::Source& source) {
  const std::optional<std::string_view> om = ge_ir::find_wrapped_om(source);
  if (!om) return {.kind = InspectedKind::kMindIr};
  if (!ge_ir::is_om(*om)) {
    source.fail(
        "is a MindSpore Lite model for Ascend, but its ACL_om_data holds no .om; a large "
        "one keeps it in the _variables folder");
  }
  InspectResult result = describe(source, ge_ir::read_om(source, *om), InspectedKind::kOm);
  result.diagnostics.push_back({"wrapped-om", Severity::kNote, "",
                                "this is the .om inside a MindSpore Lite .mindir file", ""});
  return result;
}

std::optional<InspectResult> read_binary(ge_ir::Source& source) {
  const std::string_view bytes = source.bytes();
  if (bytes.empty()) source.fail("is empty");
  if (ge_ir::is_om(bytes))
    return describe(source, ge_ir::read_om(source, bytes), InspectedKind::kOm);
  if (bytes.starts_with("PK\x03\x04")) {
    source.fail(
        "is a ZIP archive. If it is an OM2 model (atc --mode=7), shapewright cannot read "
        "that format: build an .om with --mode=0. If not, unpack it");
  }
  if (is_encrypted_mindir(bytes))
    source.fail("is an encrypted MindIR model; export it again without enc_key");
  if (ge_ir::is_model_def(bytes))
    return describe(source, ge_ir::read_model_def(source, bytes, "an .air model"),
                    InspectedKind::kAir);
  if (is_mindir(bytes)) return unwrap_mindir(source);
  // ONNX starts with a small ir_version, and then one of its other fields.
  if (bytes.size() > 2 && bytes[0] == '\x08' && bytes[1] > 0 && bytes[1] < 64 &&
      contains("\x12\x1a\x22\x28\x32\x3a\x42\x72", bytes.substr(2, 1))) {
    return InspectResult{.kind = InspectedKind::kOnnx};
  }
  return std::nullopt;
}

std::optional<InspectResult> read_text(ge_ir::Source& source, const TableOptions& table) {
  const std::string_view head = source.text().substr(0, kHeadBytes);
  if (!is_plain_text(head)) return std::nullopt;
  if (ge_ir::is_onnx_dump(head))
    return describe(source, ge_ir::read_onnx_dump(source), InspectedKind::kGeDump);
  if (ge_ir::is_proto_dump(head))
    return describe(source, ge_ir::read_proto_dump(source), InspectedKind::kGeDump);
  if (is_mindspore_dump(head)) return read_mindspore_dump(source);
  if (is_precheck(head)) return read_precheck(source);
  if (!is_profile(head)) return read_log(source);
  if (std::error_code ignored; !std::filesystem::is_regular_file(source.path(), ignored))
    source.fail("holds a profile, which cannot be read from a pipe; give its file");
  return read_profile(source.path(), table);
}

// Bytes that are not UTF-8 do no harm where they are not reported.
void check_encoding(ge_ir::Source& source, const InspectResult& result) {
  std::vector<std::string_view> texts = {result.name};
  for (const InspectedOp& op : result.ops) texts.insert(texts.end(), {op.name, op.type});
  for (const StoredTensor& input : result.inputs) texts.push_back(input.name);
  for (const StoredTensor& output : result.outputs) texts.push_back(output.name);
  for (const LogMessage& message : result.messages) {
    texts.push_back(message.text);
    texts.insert(texts.end(), message.details.begin(), message.details.end());
  }
  const auto broken = std::ranges::find_if_not(texts, is_utf8);
  // A dump may also spell such a name with escapes, which no encoding changes.
  if (broken != texts.end() && !is_utf8(source.text()))
    source.fail("holds " + excerpt(*broken) + encoding_advice(*broken));
}

[[noreturn]] void refuse_unknown(const ge_ir::Source& source) {
  std::string_view what = describe_mistaken_file(source.bytes()).value_or("");
  if (is_git_lfs_pointer(source.bytes())) source.fail(fmt::format("is {}", what));
  // The rest of the description is advice to someone who wanted ONNX.
  what = what.substr(0, what.find(", not a"));
  source.fail(fmt::format(
      "is of an unknown kind{}; inspect reads .om, .air, ONNX and MindIR models, GE and MindSpore "
      "graph dumps, ATC logs, check_result.json, and op_summary or kernel_details tables. Text "
      "that is not UTF-8 needs a flag such as --encoding utf-16",
      what.empty() ? "" : fmt::format(" ({})", what)));
}

}  // namespace

InspectResult read_file(ge_ir::Source& source, const TableOptions& table) {
  std::optional<InspectResult> result = read_binary(source);
  if (!result) {
    result = read_text(source, table);
    if (result) check_encoding(source, *result);
  }
  if (!result) refuse_unknown(source);
  result->path = source.path();
  return std::move(*result);
}

}  // namespace shapewright::inspection
