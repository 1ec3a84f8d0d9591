#include "opkit/sweep/dynamic_inference.h"

#include <algorithm>

#include <fmt/core.h>

#include "tensor/view.h"

namespace shapewright::opkit::test {
namespace {

constexpr std::int64_t kUnknownDim = -1;
constexpr std::int64_t kUnknownRank = -2;

// An input whose values the host side reads is a constant, and so is its shape.
bool may_vary(const Operand& input) { return input.data == nullptr; }

std::vector<Call> with_unknowns(const Call& call) {
  std::vector<Call> calls = {call, call};
  for (std::size_t k = 0; k < call.inputs.size(); ++k) {
    if (!may_vary(call.inputs[k])) continue;
    std::ranges::fill(calls[0].inputs[k].shape, kUnknownDim);
    calls[1].inputs[k].shape = {kUnknownRank};
    calls.emplace_back(call).inputs[k].shape = {kUnknownRank};
    for (std::size_t axis = 0; axis < call.inputs[k].shape.size(); ++axis)
      calls.emplace_back(call).inputs[k].shape[axis] = kUnknownDim;
  }
  return calls;
}

std::vector<Call> with_ranges(const Call& call) {
  std::vector<Call> calls(3, call);
  for (std::size_t k = 0; k < call.inputs.size(); ++k) {
    for (Call& each : calls) each.inputs[k].max_shape = call.inputs[k].shape;
    if (!may_vary(call.inputs[k])) continue;
    for (std::int64_t& dim : calls[1].inputs[k].shape) dim -= dim / 2;
    for (std::int64_t& dim : calls[1].inputs[k].max_shape) dim = checked_add(dim, dim);
    for (std::int64_t& dim : calls[2].inputs[k].shape) dim = std::min<std::int64_t>(dim, 1);
    std::ranges::fill(calls[2].inputs[k].max_shape, kUnknownDim);
  }
  return calls;
}

bool allows(const Operand& answer, bool is_range, const Sizes& shape) {
  if (answer.shape == Sizes{kUnknownRank}) return true;
  if (answer.shape.size() != shape.size()) return false;
  if (is_range && answer.max_shape.size() != shape.size()) return false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t least = answer.shape[axis];
    const std::int64_t most = is_range ? answer.max_shape[axis] : least;
    // The concrete answer is itself unknown where it depends on the data.
    if (shape[axis] < 0) continue;
    if (least > shape[axis] || (most != kUnknownDim && most < shape[axis])) return false;
  }
  return true;
}

std::string shown(const Operand& operand, bool is_range) {
  return bracketed(operand.shape) + (is_range ? " to " + bracketed(operand.max_shape) : "");
}

std::string inputs_text(const Description& op, const Call& call, bool is_range) {
  std::string text;
  for (const Operand& input : call.inputs) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", op.inputs[input.port].name,
                        shown(input, is_range));
  }
  return text;
}

}  // namespace

std::vector<Diagnostic> check_dynamic_inference(BuiltOperator& built, const Case& test,
                                                Severity wrong) {
  const Description& op = test.suite->op;
  if (!op.has_infer_shape) return {};
  const Arguments arguments = make_arguments(test, Data::kForHost);
  const Inferred concrete = built.infer(arguments.call);
  // The case passed with the caller's dtypes, and has been warned that a graph would not use them.
  if (!concrete.ok())
    return wrong == Severity::kError ? concrete.diagnostics : std::vector<Diagnostic>();

  std::vector<Diagnostic> found;
  for (const bool is_range : {false, true}) {
    if (is_range && !op.has_infer_range) break;
    const std::string function = is_range ? "InferShapeRange" : "InferShape";
    const std::string code = is_range ? "wrong-range" : "wrong-dynamic-shape";
    const std::string hint = is_range ? "a maximum of -1 means that there is no limit"
                                      : "-1 is an unknown dim and [-2] an unknown rank, as graphs "
                                        "with dynamic shapes have them: pass them on";
    for (const Call& call :
         is_range ? with_ranges(arguments.call) : with_unknowns(arguments.call)) {
      const Inferred answer = is_range ? built.infer_ranges(call) : built.infer(call);
      const std::string given = inputs_text(op, call, is_range);
      for (const Diagnostic& fault : answer.diagnostics) {
        if (fault.severity != Severity::kError) continue;
        if (!answer.refused && std::ranges::count(found, code, &Diagnostic::code) > 0) return found;
        found.push_back({answer.refused ? "dynamic-shape-refused" : code,
                         answer.refused ? Severity::kWarning : wrong, fault.node,
                         fmt::format("given {}: {}", given, fault.message), hint});
        if (!answer.refused) return found;
      }
      for (std::size_t k = 0; answer.ok() && k < answer.outputs.size(); ++k) {
        const Sizes& shape = concrete.outputs.at(k).shape;
        if (allows(answer.outputs[k], is_range, shape)) continue;
        found.push_back({code, wrong, "",
                         fmt::format("given {}, {} makes {} {}; but for {} it is {}", given,
                                     function, op.outputs[answer.outputs[k].port].name,
                                     shown(answer.outputs[k], is_range),
                                     inputs_text(op, arguments.call, false), bracketed(shape)),
                         hint});
      }
    }
  }
  return found;
}

}  // namespace shapewright::opkit::test
