#include "ops/user_rule.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"

namespace shapewright {

struct InferContextAccess {
  static InferContext make(OpContext& op, const OpDef& definition) { return {op, definition}; }
};

namespace {

using Kind = Attribute::Kind;

// In the order of AttributeValue's alternatives.
constexpr std::array kKinds{Kind::kInt, Kind::kFloat, Kind::kString, Kind::kInts, Kind::kFloats};

void validate(const OpDef& op) {
  const auto expect = [&](bool holds, std::string_view problem) {
    if (!holds) throw UsageError(fmt::format("operator {} {}", quote(op.name), problem));
  };
  expect(!op.name.empty(), "has no name");
  expect(op.infer != nullptr, "has no shape rule");
  expect(!op.outputs.empty(), "has no outputs");
  for (const std::vector<Port>* ports : {&op.inputs, &op.outputs}) {
    for (const Port& port : *ports) {
      expect(port.arity != Arity::kVariadic || &port == &ports->back(),
             "has a variadic port that is not its last");
    }
  }
  for (const TypeDef& type : op.types) {
    expect(std::ranges::count(op.inputs, type.name, &Port::type) > 0,
           fmt::format("limits the type {}, which no input has", quote(type.name)));
  }
  for (const AttributeDef& attribute : op.attributes) {
    expect(std::ranges::count(op.attributes, attribute.name, &AttributeDef::name) == 1,
           fmt::format("has two attributes called {}", quote(attribute.name)));
  }
}

AttributeValue value_of(const Attribute& attribute) {
  switch (attribute.kind) {
    case Kind::kInt:
      return attribute.integer;
    case Kind::kFloat:
      return attribute.real;
    case Kind::kInts:
      return attribute.ints;
    case Kind::kFloats:
      return attribute.floats;
    default:
      return std::string(attribute.string);
  }
}

}  // namespace

std::function<void(OpContext&)> user_rule(OpDef definition) {
  validate(definition);
  return [definition = std::move(definition)](OpContext& op) {
    for (const Attribute& given : op.node().attributes) {
      op.check(std::ranges::count(definition.attributes, given.name, &AttributeDef::name) > 0,
               "it has no attribute called {}", given.name);
    }
    for (const AttributeDef& attribute : definition.attributes) {
      const Attribute* given = op.attribute(attribute.name, kKinds.at(attribute.value.index()));
      op.check(given != nullptr || !attribute.required, "attribute {} is missing", attribute.name);
    }
    InferContext context = InferContextAccess::make(op, definition);
    definition.infer(context);
    for (std::size_t o = 0; o < op.output_count(); ++o) {
      const std::optional<Shape>& shape = op.output(o).shape;
      if (!shape) continue;
      for (const Expr dim : *shape) op.require(ge(dim, 0), "output {} would be {}", o, *shape);
    }
  };
}

std::size_t InferContext::input_count() const { return op_->input_count(); }

std::size_t InferContext::output_count() const { return op_->output_count(); }

bool InferContext::has_input(std::size_t input) const { return op_->has(input); }

DType InferContext::dtype(std::size_t input) const { return op_->dtype(input); }

const Shape& InferContext::shape(std::size_t input) const { return op_->shape(input); }

const Shape& InferContext::shape(std::size_t input, std::size_t rank) const {
  return op_->shape(input, rank);
}

std::vector<Expr> InferContext::values(std::size_t input) const { return op_->values(input); }

void InferContext::require(Condition condition, std::string_view message) const {
  op_->require(condition, "{}", message);
}

Shape InferContext::broadcast(const Shape& a, const Shape& b) const { return op_->broadcast(a, b); }

Expr InferContext::data_dependent(Expr bound) const { return op_->data_dim("count", bound); }

void InferContext::set_shape(std::size_t output, Shape shape) const {
  op_->set_shape(output, std::move(shape));
}

void InferContext::set_dtype(std::size_t output, DType dtype) const {
  op_->set_dtype(output, dtype);
}

AttributeValue InferContext::attribute_like(std::string_view name,
                                            const AttributeValue& type) const {
  const auto declared = std::ranges::find(definition_->attributes, name, &AttributeDef::name);
  if (declared == definition_->attributes.end() || declared->value.index() != type.index()) {
    throw UsageError(fmt::format("operator {} declares no attribute {} of the type asked for",
                                 quote(definition_->name), quote(name)));
  }
  const Attribute* given = op_->attribute(name);
  return given != nullptr ? value_of(*given) : declared->value;
}

}  // namespace shapewright
