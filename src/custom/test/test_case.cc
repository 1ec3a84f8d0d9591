#include "custom/test/test_case.h"

#include <algorithm>

#include <fmt/core.h>

#include "custom/test/attributes.h"
#include "custom/test/targets.h"
#include "custom/test/values.h"
#include "tensor/view.h"

namespace shapewright::custom::test {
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

void check_inferred_dtypes(const Case& test, Inferred& inferred) {
  const Description& op = test.suite->op;
  const std::vector<Combination> all = combinations_of(op);
  for (const Operand& output : inferred.outputs) {
    const bool is_listed = std::ranges::any_of(all, [&](const Combination& each) {
      return each.inputs == test.target->dtypes.inputs && each.outputs[output.port] == output.dtype;
    });
    if (is_listed) continue;
    inferred.diagnostics.push_back(
        {"wrong-dtype", Severity::kWarning, "",
         fmt::format("InferDataType makes {} {}, which the operator does not list for these inputs",
                     op.outputs[output.port].name, to_string(output.dtype)),
         "in a graph, no kernel would match"});
  }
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
  if (suite.op.has_infer_shape && !is_for_tiling) result = built.infer(call);
  if (!result.ok()) return result;
  if (suite.op.has_infer_dtype) check_inferred_dtypes(test, result);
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

}  // namespace shapewright::custom::test
