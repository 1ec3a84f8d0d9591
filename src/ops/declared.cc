#include "ops/declared.h"

#include <utility>

#include "ops/join.h"

namespace shapewright {

Value value_of_type(const DeclaredType& type, const DimReader& read_dim,
                    const std::function<Expr()>& length) {
  using Wrapper = DeclaredType::Wrapper;
  std::span<const Wrapper> wrappers = type.wrappers;
  const bool is_optional = !wrappers.empty() && wrappers[0] == Wrapper::kOptional;
  if (is_optional) wrappers = wrappers.subspan(1);

  Value value = Value::unknown(type.dtype, "the model declares no shape for an input");
  if (wrappers.size() == 1 && wrappers[0] == Wrapper::kSequence) {
    Sequence sequence{.length = length()};
    if (type.dims) {
      auto& dims = sequence.item_dims.emplace();
      for (const DeclaredDim& dim : *type.dims) {
        dims.push_back(dim.value >= 0 ? std::optional<Expr>(dim.value) : std::nullopt);
      }
    }
    value = sequence_value(type.dtype, std::move(sequence));
  } else if (!wrappers.empty()) {
    value = Value::unknown(DType::kUnknown, "maps and nested sequences are not followed");
  } else if (type.dims) {
    Shape shape;
    for (const DeclaredDim& dim : *type.dims) shape.push_back(read_dim(shape.size(), dim));
    value = Value::tensor(type.dtype, std::move(shape));
  }
  value.from_data = true;
  if (!is_optional) return value;
  return {.kind = ValueKind::kOptional,
          .dtype = type.dtype,
          .from_data = true,
          .maybe = std::make_shared<const Maybe>(std::nullopt, std::move(value))};
}

}  // namespace shapewright
