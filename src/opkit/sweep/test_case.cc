#include "opkit/sweep/test_case.h"

#include <algorithm>

#include <fmt/core.h>

#include "opkit/sweep/attributes.h"
#include "opkit/sweep/values.h"
#include "tensor/view.h"

namespace shapewright::opkit::test {
namespace {

Sizes squeezed(Sizes shape, const Squeeze& squeeze) {
  const auto is_one = [&](std::size_t axis) {
    const std::size_t bit = shape.size() - 1 - axis;
    return bit < 64 && (squeeze.ones >> bit & 1) != 0;
  };
  Sizes result;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!is_one(axis) || !squeeze.drops || !result.empty())
      result.push_back(is_one(axis) ? 1 : shape[axis]);
  }
  return result;
}

std::optional<Sizes> described_shape(const SuiteTensor& tensor, const Point& point) {
  if (tensor.sizes || !tensor.pattern) return tensor.sizes;
  return evaluate(*tensor.pattern, point.sizes);
}

bool is_concrete(const Sizes& shape) {
  return std::ranges::all_of(shape, [](std::int64_t dim) { return dim >= 0; });
}

// Where an output's size depends on the data, a caller allocates for the top of its range.
void take_upper_bounds(BuiltOperator& built, Call call, std::vector<Operand>& outputs) {
  for (Operand& input : call.inputs) input.max_shape = input.shape;
  const Inferred ranges = built.infer_ranges(call);
  for (std::size_t k = 0; ranges.ok() && k < std::min(outputs.size(), ranges.outputs.size()); ++k) {
    if (!is_concrete(outputs[k].shape)) outputs[k].shape = ranges.outputs[k].max_shape;
  }
}

// The emulator gives such an output an unknown rank, and warns unless it is optional.
bool is_left_unset(const Description& op, const Inferred& inferred, const Operand& output) {
  return output.shape == Sizes{-2} &&
         (op.outputs[output.port].presence == Presence::kOptional ||
          std::ranges::count(inferred.diagnostics, "bad-inference", &Diagnostic::code) > 0);
}

// A single-operator caller chooses the outputs' dtypes, so the kernel can still be run after an
// InferDataType that contradicts the OpDef.
Inferred infer_as_caller(BuiltOperator& built, const Case& test, Call call) {
  Inferred inferred = built.infer(call);
  if (inferred.ok() || !test.suite->op.has_infer_dtype ||
      std::ranges::count(inferred.diagnostics, "bad-inference", &Diagnostic::code) == 0)
    return inferred;
  for (const SuiteTensor& output : test.suite->outputs)
    call.outputs.push_back({output.port, test.target->dtypes.outputs[output.port], {-2}});
  return built.infer(call);
}

}  // namespace

std::optional<Case> at_point(Case base, Point point) {
  base.shapes.clear();
  for (const SuiteTensor& input : base.suite->inputs) {
    const std::optional<Sizes> shape = described_shape(input, point);
    if (!shape) return std::nullopt;
    const auto squeeze = point.squeezes.find(input.name);
    base.shapes.push_back(squeeze == point.squeezes.end() ? *shape
                                                          : squeezed(*shape, squeeze->second));
  }
  for (const SuiteTensor& output : base.suite->outputs) {
    if (output.pattern && !described_shape(output, point)) return std::nullopt;
  }
  base.point = std::move(point);
  return base;
}

OpCase describe(const Case& test) {
  OpCase shown{test.suite->op.type, test.target->chip.name, test.target->dtypes.name};
  for (std::size_t k = 0; k < test.shapes.size(); ++k) {
    const std::string& name = test.suite->inputs[k].name;
    if (shown.inputs.empty() || shown.inputs.back().first != name)
      shown.inputs.emplace_back(name, test.shapes[k]);
  }
  for (const auto& [name, value] : test.attributes) shown.attributes[name] = attribute_text(value);
  return shown;
}

bool has_empty_input(const Case& test) {
  return std::ranges::any_of(test.shapes,
                             [](const Sizes& shape) { return std::ranges::count(shape, 0) > 0; });
}

double extent_of(const Sizes& shape) {
  double extent = 1;
  for (const std::int64_t dim : shape)
    extent *= static_cast<double>(std::max<std::int64_t>(dim, 1));
  return extent;
}

Arguments make_arguments(const Case& test, Data data) {
  const Suite& suite = *test.suite;
  Arguments arguments{
      {.type = suite.op.type, .attrs = test.attributes, .soc = test.target->chip.name}};
  for (std::size_t k = 0; k < suite.inputs.size(); ++k) {
    const SuiteTensor& input = suite.inputs[k];
    Operand& operand = arguments.call.inputs.emplace_back(
        Operand{input.port, test.target->dtypes.inputs[input.port], test.shapes[k]});
    const bool is_spelled_out = input.elements || !input.values.empty();
    if (data != Data::kAll && !suite.op.inputs[input.port].value_dependent &&
        (data == Data::kForHost || !is_spelled_out))
      continue;
    const Random random({test.seed, static_cast<std::int64_t>(k)});
    arguments.tensors.push_back(input.elements
                                    ? *input.elements
                                    : make_values(input, operand.dtype, operand.shape, random));
    operand.data = arguments.tensors.back().data();
  }
  return arguments;
}

Inferred find_outputs(BuiltOperator& built, const Case& test, const Call& call) {
  const Suite& suite = *test.suite;
  // A single-operator call has no inference, so only tiling can refuse outputs that do not fit.
  const bool is_for_tiling =
      suite.sweep.refused && std::ranges::all_of(suite.outputs, [](const SuiteTensor& output) {
        return output.sizes || output.pattern;
      });
  Inferred result;
  if (suite.op.has_infer_shape && !is_for_tiling) result = infer_as_caller(built, test, call);
  if (!result.ok()) return result;
  std::vector<Operand> inferred = std::exchange(result.outputs, {});
  if (suite.op.has_infer_range && !std::ranges::all_of(inferred, is_concrete, &Operand::shape))
    take_upper_bounds(built, call, inferred);

  const auto fail = [&](const std::string& message, const char* hint) {
    result.diagnostics.push_back({"wrong-shape", Severity::kError, "", message, hint});
  };
  for (const SuiteTensor& output : suite.outputs) {
    std::optional<Sizes> shape = described_shape(output, test.point);
    const auto own = std::ranges::find(inferred, output.port, &Operand::port);
    if (own != inferred.end() && is_concrete(own->shape)) {
      if (shape && *shape != own->shape) {
        fail(fmt::format("InferShape makes {} {}, but the description has {}", output.name,
                         bracketed(own->shape), bracketed(*shape)),
             "");
      }
      shape = own->shape;
    } else if (own != inferred.end() && !shape && is_left_unset(suite.op, result, *own)) {
      result.diagnostics.push_back(
          {"assumed-shape", Severity::kNote, "",
           fmt::format("InferShape does not set {}, so it was given the first input's shape",
                       output.name),
           "if that is wrong, describe it under `outputs`"});
    } else if (own != inferred.end() && !shape) {
      fail(fmt::format("InferShape makes {} {}, though every input's shape is known", output.name,
                       bracketed(own->shape)),
           "if its size depends on the data, add InferShapeRange or describe its shape");
    }
    result.outputs.push_back({output.port, test.target->dtypes.outputs[output.port],
                              shape.value_or(test.shapes.empty() ? Sizes() : test.shapes[0])});
  }
  return result;
}

}  // namespace shapewright::opkit::test
