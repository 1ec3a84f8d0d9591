#include "ascend/custom_placement.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"

namespace shapewright::ascend {
namespace {

constexpr Kind kNeedsPackage{"needs-op-package", Severity::kNote,
                             "ATC knows {0} only once its operator package is installed",
                             "build {1} in a CANN operator project, and install the package where "
                             "atc runs and where the model runs"};
constexpr Kind kComputedOpset{
    "computed-opset", Severity::kWarning,
    "the ONNX plug-in of {0} computes its opsets, so it is not known whether it lists {2}",
    "see that its loop reaches that opset, or spell the name out in OriginOpType"};
constexpr Kind kNoPlugin{
    "missing-plugin", Severity::kWarning,
    "{1} has no ONNX plug-in for {0} under framework/, and without one ATC refuses it (E19010)",
    "add one whose OriginOpType lists {2}; `shapewright op new` writes an example"};
constexpr Kind kNotInPlugin{
    "missing-plugin", Severity::kWarning,
    "the ONNX plug-in of {0} does not list {2}, so ATC refuses it (E19010)",
    "add that name to its OriginOpType, or change the node's domain or opset"};

const Kernel& plain_kernel() {
  static const Kernel kKernel{.dynamic = true, .plain = true};
  return kKernel;
}

// A tensor of the node, at its port.
struct Use {
  const CustomOp::Port* port = nullptr;
  DType dtype = DType::kUnknown;
};

// Inputs first. Empty if the node does not fit the ports, or an input's dtype is unknown.
std::optional<std::vector<Use>> uses_of(const CustomOp& op, const Node& node,
                                        const ModelView& model) {
  std::vector<Use> uses;
  const auto add = [&](const std::vector<CustomOp::Port>& ports, const std::vector<ValueId>& ids) {
    const auto assigned = assign_ports(ports, ids.size());
    if (!assigned) return false;
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (ids[i] == kNoValue) continue;
      if ((*assigned)[i] == ports.size()) return false;
      const DType dtype = model.analysis().value(ids[i]).dtype;
      if (dtype == DType::kUnknown && &ports == &op.inputs) return false;
      const CustomOp::Port& port = ports[(*assigned)[i]];
      if (dtype != DType::kUnknown && !port.dtypes.empty()) uses.push_back({&port, dtype});
    }
    return true;
  };
  if (!add(op.inputs, node.inputs) || !add(op.outputs, node.outputs)) return std::nullopt;
  return uses;
}

DType dtype_in(const Use& use, std::size_t combination) {
  return use.port->dtypes[std::min(combination, use.port->dtypes.size() - 1)];
}

std::size_t combination_count(std::span<const Use> uses) {
  std::size_t count = 1;
  for (const Use& use : uses) count = std::max(count, use.port->dtypes.size());
  return count;
}

// The dtype in which some combination computes the first float, or else the first tensor.
std::optional<DType> computed_dtype(std::span<const Use> uses, PrecisionMode mode,
                                    bool after_lowered) {
  if (uses.empty()) return DType::kUnknown;
  const auto first_float = std::ranges::find_if(uses, is_adjustable, &Use::dtype);
  const Use& data = first_float != uses.end() ? *first_float : uses[0];
  const auto choices = [&](const Use& use) {
    return is_adjustable(use.dtype) ? compute_dtypes(mode, use.dtype, plain_kernel(), after_lowered)
                                    : std::span(&use.dtype, 1);
  };
  for (const DType dtype : choices(data)) {
    for (std::size_t k = 0; k < combination_count(uses); ++k) {
      const auto can_be_cast = [&](const Use& use) {
        return std::ranges::count(choices(use), dtype_in(use, k)) > 0;
      };
      if (dtype_in(data, k) == dtype && std::ranges::all_of(uses, can_be_cast)) return dtype;
    }
  }
  return std::nullopt;
}

// "float16" if all agree, and otherwise "(float16, int32)".
std::string dtypes_text(std::span<const Use> uses, std::optional<std::size_t> combination) {
  std::vector<std::string> names;
  for (const Use& use : uses)
    names.emplace_back(to_string(combination ? dtype_in(use, *combination) : use.dtype));
  if (std::ranges::count(names, names[0]) == std::ssize(names)) return names[0];
  return "(" + list_some(names, 8) + ")";
}

std::string combinations_text(std::span<const Use> uses) {
  std::vector<std::string> listed;
  for (std::size_t k = 0; k < combination_count(uses); ++k) {
    std::string text = dtypes_text(uses, k);
    if (std::ranges::count(listed, text) == 0) listed.push_back(std::move(text));
  }
  return list_some(listed, 6);
}

}  // namespace

Choice choose_custom(const CustomOp& op, const Node& node, const ModelView& model, const Soc& soc,
                     PrecisionMode mode, bool after_lowered) {
  Choice choice{
      .engine = Engine::kUnsupported, .confidence = Confidence::kHigh, .kernel_name = op.type};
  const std::string family = "ascend" + soc.family;
  if (std::ranges::count(op.families, family) == 0) {
    choice.miss = Miss::kNoKernel;
    choice.reason =
        fmt::format("{} has no AddConfig for {}{}", op.type, family,
                    op.families.empty() ? "" : ", only for " + list_some(op.families, 6));
    choice.advice = fmt::format(
        "add AddConfig(\"{}\") to its definition, and try the kernel with `shapewright op test`",
        family);
    return choice;
  }
  const std::optional<std::vector<Use>> uses = uses_of(op, node, model);
  if (!uses) {
    return {.kernel_name = op.type,
            .reason = fmt::format("which dtypes reach the inputs of {} is not known", op.type)};
  }
  if (const std::optional<DType> dtype = computed_dtype(*uses, mode, after_lowered)) {
    choice.engine = Engine::kAiCore;
    // Its tiling may still refuse the shapes.
    choice.confidence = Confidence::kMedium;
    choice.kernel = &plain_kernel();
    choice.computes_in = *dtype;
    choice.reason = fmt::format("runs as the custom operator {}", op.type);
    if (*dtype != DType::kUnknown) choice.reason += fmt::format(" in {}", to_string(*dtype));
    const auto data = std::ranges::find_if(*uses, is_adjustable, &Use::dtype);
    if (data != uses->end() && data->dtype != *dtype)
      choice.reason += fmt::format(", from {}", to_string(data->dtype));
    return choice;
  }
  choice.reason = fmt::format("{} takes {}, not {}", op.type, combinations_text(*uses),
                              dtypes_text(*uses, std::nullopt));
  if (computed_dtype(*uses, PrecisionMode::kForceFp16, false)) {
    choice.miss = Miss::kPrecision;
    choice.reason += fmt::format(", and {} forbids float16", to_string(mode));
    choice.advice = "--precision-mode allow_fp32_to_fp16 lowers only the nodes that need it";
  } else {
    choice.miss = Miss::kDType;
    choice.advice = "cast the node's inputs, or add the dtypes to the operator";
  }
  return choice;
}

bool check_package(const CustomOp& op, const Node& node, const ModelView& model,
                   Findings& findings) {
  findings.record({&kNeedsPackage, nullptr, {op.type, quote(op.folder)}});
  const std::int64_t version = opset_version(model.module().opsets, node.domain).value_or(1);
  const auto is_listed = [&](const CustomOp::Origin& origin) {
    return origin.version == version && origin.name == node.op && origin.domain == node.domain;
  };
  if (std::ranges::any_of(op.origins, is_listed)) return true;
  const std::string origin = quote(
      fmt::format("{}::{}::{}", node.domain.empty() ? "ai.onnx" : node.domain, version, node.op));
  const Kind* kind = op.origins.empty() ? &kNoPlugin : &kNotInPlugin;
  if (op.has_origin(node, version)) kind = &kComputedOpset;
  findings.record({kind, &node, {op.type, quote(op.folder), origin}});
  return false;
}

}  // namespace shapewright::ascend
