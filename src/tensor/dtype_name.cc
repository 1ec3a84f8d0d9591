#include "tensor/dtype_name.h"

#include <array>
#include <string>
#include <utility>

#include "base/text.h"

namespace shapewright {

std::optional<DType> parse_typed_dtype(std::string_view typed) {
  using enum DType;
  constexpr auto kOthers =
      std::to_array<std::pair<std::string_view, DType>>({{"float", kFloat32},
                                                         {"fp32", kFloat32},
                                                         {"fp16", kFloat16},
                                                         {"half", kFloat16},
                                                         {"bf16", kBfloat16},
                                                         {"double", kFloat64}});
  const std::string whole = to_lower(trim(to_half_width(typed)));
  std::string_view name = whole;
  for (const std::string_view prefix : {"acl_", "dt_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  for (const auto& [other, dtype] : kOthers) {
    if (other == name) return dtype;
  }
  if (const DType dtype = parse_dtype(name).value_or(kUnknown); dtype != kUnknown) return dtype;
  return std::nullopt;
}

}  // namespace shapewright
