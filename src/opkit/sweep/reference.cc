#include "opkit/sweep/reference.h"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "analysis/flags.h"
#include "base/text.h"
#include "opkit/sweep/attributes.h"
#include "opkit/sweep/python_reference.h"
#include "opkit/sweep/values.h"
#include "shapewright/broadcast_add.h"
#include "shapewright/pdist.h"

namespace shapewright::opkit::test {
namespace {

using Settings = std::map<std::string, std::string>;

// The attributes and the fixed arguments, as text.
Settings settings_of(const ReferenceSpec& reference, const Call& call,
                     const std::vector<std::string>& known) {
  Settings settings;
  for (const auto& [name, value] : call.attrs) {
    const double* real = std::get_if<double>(&value);
    // The operator gets a float, and so must the reference.
    settings[name] = real != nullptr ? fmt::format("{}", double{static_cast<float>(*real)})
                                     : attribute_text(value);
  }
  for (const auto& [name, text] : reference.arguments) {
    if (std::ranges::count(known, name) == 0)
      throw UsageError("it has no argument " + quote(name) + suggest(name, known, "arguments"));
    const nlohmann::json value = nlohmann::json::parse(text);
    settings[name] = value.is_string() ? value.get<std::string>() : text;
  }
  return settings;
}

double number_of(const Settings& settings, const std::string& name, double otherwise) {
  if (!settings.contains(name)) return otherwise;
  if (const std::optional<double> number = parse_number(settings.at(name))) return *number;
  throw UsageError(name + " must be a number");
}

// Operators often take a number for one of a few words.
std::string word_of(const Settings& settings, const std::string& name,
                    const std::vector<std::string>& words) {
  if (!settings.contains(name)) return words[0];
  const std::int64_t number = parse_integer(settings.at(name)).value_or(-1);
  return number >= 0 && number < std::ssize(words) ? words[number] : settings.at(name);
}

bool needs_function(const Suite& suite) {
  return std::ranges::any_of(suite.outputs,
                             [](const SuiteTensor& output) { return !output.elements; });
}

TensorView view_of(const Operand& operand) { return {operand.data, operand.dtype, operand.shape}; }

Tensor run_cpu_kernel(const ReferenceSpec& reference, const Call& call) {
  const bool is_pdist = reference.function == "shapewright.pdist";
  if (call.inputs.size() != (is_pdist ? 1 : 2) || call.outputs.size() != 1)
    throw UsageError(is_pdist ? "it has one input and one output"
                              : "it has two inputs and one output");
  if (is_pdist) {
    const Settings settings =
        settings_of(reference, call, {"p", "normalization", "scale", "epsilon"});
    PdistOptions options;
    options.p = number_of(settings, "p", options.p);
    options.scale = number_of(settings, "scale", options.scale);
    options.epsilon = number_of(settings, "epsilon", options.epsilon);
    options.normalization =
        parse_normalization(word_of(settings, "normalization", {"none", "softmax", "layer_norm"}));
    if (call.outputs[0].dtype == DType::kFloat32) options.dtype = DType::kFloat32;
    return pdist(view_of(call.inputs[0]), options);
  }
  const Settings settings = settings_of(reference, call, {"alpha", "beta", "align"});
  return broadcast_add(
      view_of(call.inputs[0]), view_of(call.inputs[1]),
      {.alpha = number_of(settings, "alpha", 1),
       .beta = number_of(settings, "beta", 1),
       .align = parse_align(word_of(settings, "align", {"right", "left", "center"}))});
}

}  // namespace

References::References(const std::vector<Suite>& suites, const std::string& python) {
  for (const Suite& suite : suites) {
    if (suite.sweep.reference.file.empty() || suite.sweep.refused || !needs_function(suite))
      continue;
    if (!python_) python_ = std::make_unique<PythonReference>(python);
    python_->load(suite.sweep.reference);
  }
}

References::~References() = default;

Expected References::expected(const Suite& suite, const Call& call, double seconds) const {
  const ReferenceSpec& reference = suite.sweep.reference;
  Expected result;
  if (needs_function(suite) && !reference.file.empty()) {
    result = python_->call(reference, suite.op, call, seconds);
  } else if (needs_function(suite) && !reference.function.empty()) {
    try {
      result.outputs.emplace_back(run_cpu_kernel(reference, call));
    } catch (const UsageError& error) {
      result.failure = {"reference-failed", Severity::kError, "",
                        fmt::format("{} refused the case: {}", reference.function, error.what()),
                        "the operator took it; limit the description, or refuse it in tiling"};
    }
  }
  result.outputs.resize(call.outputs.size());
  for (std::size_t k = 0; k < call.outputs.size(); ++k) {
    std::optional<Tensor>& output = result.outputs[k];
    if (suite.outputs[k].elements) output = suite.outputs[k].elements;
    if (output) output = convert_values(*output, call.outputs[k].dtype);
  }
  return result;
}

}  // namespace shapewright::opkit::test
