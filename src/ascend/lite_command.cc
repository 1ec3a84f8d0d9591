#include "ascend/lite_command.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>
#include <utility>

#include "analysis/analysis.h"
#include "ascend/atc_command.h"
#include "ascend/gear_rules.h"
#include "ascend/model_view.h"
#include "graph/source_op.h"

namespace shapewright {
namespace {

constexpr std::string_view kContext = "[ascend_context]\n";

// Lite's names for ATC's modes. force_fp16 is the default of both.
constexpr auto kPrecisionModes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"force_fp32", "enforce_fp32"},
    {"allow_fp32_to_fp16", "preferred_fp32"},
    {"must_keep_origin_dtype", "enforce_origin"},
    {"allow_mix_precision", "preferred_optimal"},
});

// Without gears: the sizes that are fixed, and -1 for the others.
std::string plain_config(const InferResult& inference) {
  const ascend::ModelView model(inference);
  std::string shapes;
  for (const TensorInfo& input : inference.inputs) {
    shapes += (shapes.empty() ? "" : ";") + input.name + ":";
    for (std::size_t k = 0; k < input.shape->size(); ++k)
      shapes += (k == 0 ? "" : ",") + std::to_string(model.fixed((*input.shape)[k]).value_or(-1));
  }
  return "[acl_build_options]\ninput_format=\"ND\"\ninput_shape=\"" + shapes + "\"\n";
}

void add_precision(std::string& config, std::string_view mode) {
  if (mode == "force_fp16") return;
  const auto* known =
      std::ranges::find(kPrecisionModes, mode, &decltype(kPrecisionModes)::value_type::first);
  if (known == kPrecisionModes.end()) {
    config += "# Lite's name for the precision mode " + std::string(mode) + " is not known.\n";
    return;
  }
  if (!config.starts_with(kContext)) config += kContext;
  config += "precision_mode=" + std::string(known->second) + "\n";
}

}  // namespace

std::optional<LiteConversion> lite_conversion(const CheckResult& result) {
  const InferResult& inference = result.inference;
  if (!inference.analysis || !is_from_mindspore(*inference.analysis->module) ||
      has_errors(result.diagnostics)) {
    return std::nullopt;
  }
  const auto is_describable = [](const TensorInfo& input) {
    return input.shape && ascend::is_expressible(input.name) &&
           input.name.find_first_of("\"\n\r") == std::string::npos;
  };
  if (!std::ranges::all_of(inference.inputs, is_describable)) return std::nullopt;

  const std::string& given = inference.analysis->module->path;
  const std::string path = given.empty() ? "model.mindir" : given;
  const std::string stem = std::filesystem::path(path).stem().string() + "_lite";
  LiteConversion lite{
      .command = {"converter_lite", "--fmk=MINDIR", "--modelFile=" + path, "--outputFile=" + stem,
                  "--saveType=MINDIR", "--optimize=ascend_oriented",
                  "--configFile=" + stem + ".ini"},
      .config = result.dims.size() > 1
                    ? ascend::lite_config(ascend::build_for(inference, result.dims))
                    : plain_config(result.largest_gear ? *result.largest_gear : inference)};
  add_precision(lite.config, result.target.precision_mode);
  return lite;
}

}  // namespace shapewright
