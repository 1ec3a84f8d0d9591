#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "ops/value.h"
#include "symbolic/scope.h"
#include "tensor/format.h"

namespace shapewright::memory {

/// How a tensor is held on the device.
struct Form {
  /// kNd for every format without blocks.
  Format format = Format::kNd;
  DType dtype = DType::kUnknown;
  /// For float32 in and out of the cube unit, whose blocks are half as long.
  bool is_cube = false;
};

/// The bytes that values take, as formulas in the input symbols.
class DeviceSizes {
 public:
  /// With data-dependent dims at their bounds, and rounded as aclrtMalloc rounds: up to a multiple
  /// of 32, plus 32. Empty if that is not known.
  std::optional<Expr> of(const Value& value, const Form& form);

 private:
  std::optional<Expr> of_tensor(Shape dims, const Form& form);
  std::optional<Expr> of_sequence(const Sequence& sequence, const Form& form);
  std::optional<Expr> bound_of(Expr dim);

  std::unordered_map<Expr, std::optional<Expr>, symbolic::ExprHash> bounds_;
};

}  // namespace shapewright::memory
