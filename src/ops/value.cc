#include "ops/value.h"

#include <utility>

#include <fmt/core.h>

#include "symbolic/print.h"
#include "symbolic/real.h"

namespace shapewright {
namespace {

constexpr std::size_t kMaxDescribedElements = 8;

std::string describe_elements(const Value& value) {
  std::string text;
  for (const Expr element : *value.elements) {
    const std::optional<double> real =
        is_float(value.dtype) ? symbolic::Real{element}.constant() : std::nullopt;
    text += text.empty() ? "" : ", ";
    text += real ? fmt::format("{:g}", *real) : symbolic::to_short_string(element);
  }
  return " = {" + text + "}";
}

}  // namespace

Value Value::tensor(DType dtype, Shape shape) {
  return {.dtype = dtype, .shape = std::move(shape)};
}

Value Value::unknown(DType dtype, std::string reason) {
  return {.dtype = dtype, .reason = std::make_shared<const std::string>(std::move(reason))};
}

Value Value::of(const Constant& constant) {
  return {.dtype = constant.dtype,
          .shape = Shape(constant.dims.begin(), constant.dims.end()),
          .constant = &constant};
}

bool is_listable(const Value& value, std::int64_t most) {
  const Constant* constant = value.constant;
  return value.elements || (constant != nullptr && (constant->count == 0 || constant->data) &&
                            constant->count <= most);
}

const Elements* list_elements(Value& value, std::int64_t most) {
  if (value.elements || !is_listable(value, most)) return value.elements.get();
  const Constant& constant = *value.constant;
  const bool is_real = is_float(constant.dtype);
  Elements elements;
  elements.reserve(static_cast<std::size_t>(constant.count));
  for (std::int64_t i = 0; i < constant.count; ++i) {
    elements.push_back(is_real ? symbolic::Real::of(constant.real_at(i)).bits
                               : Expr(constant.integer_at(i)));
  }
  value.elements = std::make_shared<const Elements>(std::move(elements));
  return value.elements.get();
}

std::optional<std::vector<std::int64_t>> constant_dims(const Shape& shape) {
  std::vector<std::int64_t> dims;
  dims.reserve(shape.size());
  for (const Expr dim : shape) {
    const std::optional<std::int64_t> number = dim.constant();
    if (!number) return std::nullopt;
    dims.push_back(*number);
  }
  return dims;
}

std::string describe(const Value& value) {
  if (value.sequence) {
    return fmt::format("sequence of {} {}", symbolic::to_short_string(value.sequence->length),
                       to_string(value.dtype));
  }
  if (value.maybe) return "optional " + describe(value.maybe->content);
  if (value.cases) {
    return fmt::format("({} if {} else {})", describe(value.cases->if_true),
                       symbolic::to_short_string(value.cases->condition),
                       describe(value.cases->if_false));
  }
  std::string text(to_string(value.dtype));
  text += value.shape ? symbolic::to_short_string(*value.shape) : "[...]";
  if (value.elements && value.elements->size() <= kMaxDescribedElements) {
    text += describe_elements(value);
  }
  return text;
}

}  // namespace shapewright
