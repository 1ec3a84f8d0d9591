#include "report/checklist.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "analysis/analysis.h"
#include "base/checked.h"
#include "base/dims_text.h"
#include "base/text.h"
#include "deploy/gears/binding.h"
#include "report/check.h"
#include "report/figures.h"
#include "report/views.h"
#include "symbolic/algebra.h"
#include "tensor/view.h"

namespace shapewright {
namespace {

using Json = nlohmann::ordered_json;

struct Item {
  const char* name;
  /// "ok", "warning", "error", or "on_device" for what only a run can settle.
  const char* status;
  std::string detail;
};

// The first gear, or else every symbol at its least legal size.
std::optional<Dims> smoke_size(const CheckResult& result) {
  const InferResult& inference = result.inference;
  if (!result.dims.empty()) return result.dims[0];
  if (has_errors(inference.diagnostics)) return std::nullopt;
  Dims dims;
  try {
    const gears::Binding binding = gears::bind(inference, {});
    for (std::size_t s = 0; s < binding.values.size(); ++s)
      dims[inference.symbols[s].name] = binding.values[s].constant().value_or(0);
  } catch (const Error&) {
    return std::nullopt;
  }
  symbolic::Substitution at_those([&](std::int32_t index) -> std::optional<Expr> {
    const auto size = dims.find(inference.analysis->scope->symbol_at(index).name);
    return size == dims.end() ? std::nullopt : std::optional<Expr>(size->second);
  });
  const auto is_broken = [&](const Constraint& c) { return at_those(c.expr.value()) == 0; };
  return std::ranges::any_of(inference.constraints, is_broken) ? std::nullopt : std::optional(dims);
}

// -1 for a dim that the sizes do not settle.
std::optional<Sizes> shape_at(const CheckResult& result, const TensorInfo& output,
                              const Dims& dims) {
  const auto gear = std::ranges::find(result.dims, dims) - result.dims.begin();
  if (gear < std::ssize(result.gear_shapes))
    return result.gear_shapes[gear][&output - result.inference.outputs.data()];
  if (!output.shape) return std::nullopt;
  Sizes sizes;
  for (const Expr dim : *output.shape) sizes.push_back(evaluate(dim, dims).value_or(-1));
  return sizes;
}

std::optional<std::int64_t> bytes_of(DType dtype, const std::optional<Sizes>& shape) {
  std::int64_t bits = bit_width(dtype);
  if (!shape || bits == 0) return std::nullopt;
  for (const std::int64_t dim : *shape) {
    if (dim < 0 || __builtin_mul_overflow(bits, dim, &bits)) return std::nullopt;
  }
  return div_up(bits, 8);
}

Json outputs_json(const CheckResult& result, const Dims& dims) {
  Json outputs = Json::array();
  for (const TensorInfo& output : result.inference.outputs) {
    const std::optional<Sizes> shape = shape_at(result, output, dims);
    outputs.push_back({{"name", output.name},
                       {"shape", or_null(shape)},
                       {"bytes", or_null(bytes_of(output.dtype, shape))}});
  }
  return {{"dims", dims}, {"outputs", std::move(outputs)}};
}

std::string outputs_text(const CheckResult& result, const Dims& dims, std::size_t most) {
  std::vector<std::string> parts;
  for (const TensorInfo& output : result.inference.outputs) {
    const std::optional<Sizes> shape = shape_at(result, output, dims);
    parts.push_back(printable(output.name) + (shape ? bracketed(*shape) : "[?]"));
  }
  return (dims.empty() ? "" : "at " + dims_text(dims) + ": ") + list_some(parts, most);
}

std::int64_t nodes_on(const CheckResult& result, Engine engine) {
  return std::ranges::count(result.placement, engine, &Placement::engine);
}

Item support(const CheckResult& result) {
  const auto is_refusal = [](const Diagnostic& d) {
    return d.severity == Severity::kError && d.code.starts_with("unsupported-") &&
           d.code != "unsupported-range";
  };
  if (const auto found = std::ranges::find_if(result.diagnostics, is_refusal);
      found != result.diagnostics.end())
    return {"operator_support", "error", found->code + "; try `shapewright fix`"};
  if (const std::int64_t unknown = nodes_on(result, Engine::kUnknown); unknown > 0)
    return {"operator_support", "warning", "no kernel is known for " + counted(unknown, "node")};
  if (std::ranges::count(result.diagnostics, "missing-plugin", &Diagnostic::code) > 0)
    return {"operator_support", "warning",
            "a custom operator needs an ONNX plug-in, and its package installed"};
  if (needs_op_package(result))
    return {"operator_support", "on_device",
            "every node has an engine, once the custom operator package is installed"};
  return {"operator_support", "ok", "every node has an engine"};
}

Item identity(const CheckResult& result, const std::optional<Dims>& dims) {
  if (!dims)
    return {"output_identity", "warning", "no small legal size was found; give one with --dims"};
  return {"output_identity", "on_device", "expect " + outputs_text(result, *dims, 2)};
}

Item gear_outputs(const CheckResult& result) {
  if (result.dims.size() < 2) return {"gear_outputs", "ok", "there are no gears"};
  const auto varies = [&](const TensorInfo& output) {
    return std::ranges::any_of(result.dims, [&](const Dims& gear) {
      return shape_at(result, output, gear) != shape_at(result, output, result.dims[0]);
    });
  };
  const auto count = std::ranges::count_if(result.inference.outputs, varies);
  const auto is_unknown = [&](const TensorInfo& output) {
    return std::ranges::count(shape_at(result, output, result.dims[0]).value_or(Sizes{-1}), -1) > 0;
  };
  if (count == 0 && std::ranges::any_of(result.inference.outputs, is_unknown))
    return {"gear_outputs", "on_device",
            "an output's shape is not known: use aclmdlGetCurOutputDims"};
  if (count == 0) return {"gear_outputs", "ok", "every gear has the same output shapes"};
  return {"gear_outputs", "on_device",
          fmt::format("the gear changes {}: use aclmdlGetCurOutputDims",
                      counted(count, "output shape"))};
}

Item multiple_outputs(const CheckResult& result) {
  const std::vector<TensorInfo>& outputs = result.inference.outputs;
  if (outputs.size() < 2) return {"multiple_outputs", "ok", "there is only one"};
  for (auto a = outputs.begin(); a != outputs.end(); ++a) {
    const auto is_twin = [&](const TensorInfo& b) {
      return a->shape && b.shape == a->shape && b.dtype == a->dtype;
    };
    if (const auto b = std::find_if(a + 1, outputs.end(), is_twin); b != outputs.end()) {
      return {"multiple_outputs", "on_device",
              fmt::format("{} buffers; only the names tell {} from {}", outputs.size(),
                          quote(a->name), quote(b->name))};
    }
  }
  return {"multiple_outputs", "on_device",
          fmt::format("{} buffers, in the model's order", outputs.size())};
}

Item fallback(const CheckResult& result) {
  const std::int64_t slow = nodes_on(result, Engine::kAiCpu);
  if (const std::int64_t unknown = nodes_on(result, Engine::kUnknown); slow == 0 && unknown > 0) {
    return {"fallback", "on_device",
            counted(unknown, "node") + " of unknown engine; see `shapewright inspect`"};
  }
  if (slow == 0) return {"fallback", "ok", "no node is expected on the AI CPU"};
  return {"fallback", "warning",
          counted(slow, "node") + " on the AI CPU; confirm with `shapewright inspect`"};
}

Item correctness(const CheckResult& result) {
  std::vector<std::string> risks;
  for (const char* code : {"ignored-attribute", "fp16-overflow", "unread-constant", "external-data",
                           "padding-leaks", "padding-border", "padding-unknown"}) {
    if (std::ranges::count(result.diagnostics, code, &Diagnostic::code) > 0)
      risks.emplace_back(code);
  }
  if (!risks.empty())
    return {"correctness", "warning", "results may change: " + list_some(risks, risks.size())};
  if (is_mindir(result.inference))
    return {"correctness", "on_device", "before timing it, compare its outputs with MindSpore's"};
  return {"correctness", "on_device",
          "before timing it, run `shapewright replay --om FILE --verify`"};
}

std::array<Item, 6> items_of(const CheckResult& result, const std::optional<Dims>& smoke) {
  return {support(result),          identity(result, smoke), gear_outputs(result),
          multiple_outputs(result), fallback(result),        correctness(result)};
}

}  // namespace

void add_checklist(Json& object, const CheckResult& result) {
  const std::optional<Dims> smoke = smoke_size(result);
  object["checklist"] = Json::array();
  for (const Item& item : items_of(result, smoke))
    object["checklist"].push_back(
        {{"name", item.name}, {"status", item.status}, {"detail", item.detail}});
  object["smoke_test"] = smoke ? outputs_json(result, *smoke) : Json();
  object["gear_outputs"] = Json::array();
  for (const Dims& gear : result.dims) object["gear_outputs"].push_back(outputs_json(result, gear));
}

std::string checklist_text(const CheckResult& result, bool verbose) {
  if (has_errors(result.inference.diagnostics)) return "";
  const auto spaced = [](std::string words) {
    std::ranges::replace(words, '_', ' ');
    return words;
  };
  std::string text = "\nBefore you deploy\n";
  for (const Item& item : items_of(result, smoke_size(result)))
    text +=
        fmt::format("  {:<16}  {:<9}  {}\n", spaced(item.name), spaced(item.status), item.detail);
  if (!verbose || result.dims.empty()) return text;
  text += "\nOutputs of each gear\n";
  for (const Dims& gear : result.dims) text += "  " + outputs_text(result, gear, SIZE_MAX) + "\n";
  return text;
}

}  // namespace shapewright
