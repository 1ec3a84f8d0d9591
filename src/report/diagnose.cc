#include "shapewright/diagnose.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "ascend/atc_command.h"
#include "base/text.h"
#include "report/views.h"
#include "shapewright/model.h"
#include "tensor/view.h"

namespace shapewright {
namespace {

using Json = nlohmann::ordered_json;

std::vector<std::string> restore_command(const RestoreOptions& options) {
  std::vector<std::string> words{"shapewright",
                                 "restore",
                                 "output.bin",
                                 fmt::format("--format={}", to_string(options.format)),
                                 fmt::format("--dtype={}", to_string(options.dtype)),
                                 options.shape.empty()
                                     ? "--shape=[]"
                                     : fmt::format("--shape={}", fmt::join(options.shape, ","))};
  if (options.c0) words.push_back(fmt::format("--c0={}", *options.c0));
  if (options.crop) words.push_back(fmt::format("--crop={}", fmt::join(*options.crop, ",")));
  words.emplace_back("--output=output.npy");
  return words;
}

Json figure(const std::optional<double>& number) {
  return number && std::isinf(*number) ? Json("inf") : or_null(number);
}

Json reading_json(const Reading& reading) {
  return {{"cause", to_string(reading.cause)},
          {"numpy", reading.numpy},
          {"restore", restore_command(reading.restore)},
          {"max_error", figure(reading.max_error)},
          {"cosine", figure(reading.cosine)}};
}

std::string reading_text(const Reading& reading, bool is_alone) {
  const std::string c0 =
      reading.restore.c0 ? fmt::format(" with C0 = {}", *reading.restore.c0) : "";
  std::string text =
      is_alone ? "" : fmt::format("  If it is {}{}:\n", to_string(reading.cause), c0);
  const std::string_view indent = is_alone ? "  " : "    ";
  if (reading.cosine) {
    text += fmt::format("{}largest error {:.3g}, cosine similarity {:.6f}\n", indent,
                        *reading.max_error, *reading.cosine);
  }
  if (reading.numpy == "y") return text + fmt::format("{}nothing to convert\n", indent);
  return text + fmt::format("{0}NumPy:  {1}\n{0}A file: {2}\n", indent, reading.numpy,
                            ascend::shell_line(restore_command(reading.restore)));
}

std::string evidence_text(const std::vector<std::string>& evidence) {
  std::string text;
  for (const std::string& line : evidence) text += "  - " + printable(line) + "\n";
  return text;
}

}  // namespace

std::vector<ExpectedOutput> expected_outputs(const Model& model, const InferOptions& sizes) {
  const InferResult result = model.infer(sizes);
  if (has_errors(result.diagnostics)) {
    throw UsageError(
        std::ranges::find(result.diagnostics, Severity::kError, &Diagnostic::severity)->message);
  }
  InferOptions open = sizes;
  open.dims.clear();
  const InferResult general = model.infer(open);
  std::vector<ExpectedOutput> outputs;
  for (std::size_t o = 0; o < result.outputs.size(); ++o) {
    const TensorInfo& tensor = result.outputs[o];
    if (!tensor.shape || !std::ranges::all_of(*tensor.shape, &Expr::is_constant)) {
      throw UsageError(
          fmt::format("output {} is {}; give every size with --dims, or the shapes with --expected",
                      quote(tensor.name),
                      tensor.shape ? printable(to_string(*tensor.shape)) : "of unknown rank"));
    }
    ExpectedOutput& output =
        outputs.emplace_back(ExpectedOutput{Sizes(), tensor.dtype, tensor.name});
    const std::optional<Shape>& formulas = general.outputs[o].shape;
    for (std::size_t k = 0; k < tensor.shape->size(); ++k) {
      output.shape->push_back(*(*tensor.shape)[k].constant());
      if (formulas && k < formulas->size() && (*formulas)[k].is_constant())
        output.fixed_axes.push_back(k);
    }
  }
  return outputs;
}

std::string to_json(const Diagnosis& diagnosis) {
  Json json = {{"schema", 1},
               {"cause", to_string(diagnosis.cause)},
               {"basis", "inferred"},
               {"evidence", diagnosis.evidence},
               {"outputs", Json::array()},
               {"diagnostics", Json::array()}};
  for (const OutputDiagnosis& output : diagnosis.outputs) {
    Json readings = Json::array();
    for (const Reading& reading : output.readings) readings.push_back(reading_json(reading));
    json["outputs"].push_back({{"name", output.name.empty() ? Json() : Json(output.name)},
                               {"expected", output.expected},
                               {"got", or_null(output.got)},
                               {"cause", to_string(output.cause)},
                               {"evidence", output.evidence},
                               {"readings", std::move(readings)}});
  }
  return dump(json);
}

std::string to_text(const Diagnosis& diagnosis, bool /*verbose*/) {
  std::string text =
      fmt::format("Cause: {} (inferred from what was given)\n", to_string(diagnosis.cause));
  text += evidence_text(diagnosis.evidence);
  for (std::size_t o = 0; o < diagnosis.outputs.size(); ++o) {
    const OutputDiagnosis& output = diagnosis.outputs[o];
    if (diagnosis.outputs.size() > 1) {
      text += fmt::format("Output {}, expected as {}: {}\n",
                          output.name.empty() ? std::to_string(o) : quote(output.name),
                          bracketed(output.expected), to_string(output.cause));
    }
    text += evidence_text(output.evidence);
    const bool is_settled = output.cause < OutputCause::kAmbiguous && output.readings.size() == 1;
    for (const Reading& reading : output.readings) text += reading_text(reading, is_settled);
  }
  return text;
}

std::string to_json(const Restored& restored) {
  Json json = {{"schema", 1},
               {"dtype", to_string(restored.tensor.dtype())},
               {"shape", restored.tensor.shape()},
               {"diagnostics", Json::array()}};
  for (const Diagnostic& diagnostic : restored.diagnostics)
    json["diagnostics"].push_back(json_of(diagnostic));
  return dump(json);
}

std::string to_text(const Restored& restored, bool /*verbose*/) {
  std::string text =
      fmt::format("{}{}\n", to_string(restored.tensor.dtype()), bracketed(restored.tensor.shape()));
  for (const Diagnostic& diagnostic : restored.diagnostics) text += to_text(diagnostic);
  return text;
}

}  // namespace shapewright
