#pragma once

#include <cstdint>
#include <optional>

#include "ops/op_context.h"
#include "symbolic/real.h"

// Computing single elements as a runtime would, in the precision of their dtype.

namespace shapewright {

enum class Unary : std::uint8_t {
  kNeg,
  kAbs,
  kSign,
  kRelu,
  kNot,
  kFloor,
  kCeil,
  kRound,
  kSqrt,
  kReciprocal,
};

enum class Binary : std::uint8_t {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kMod,   // has the sign of the divisor
  kFmod,  // has the sign of the dividend
  kMin,
  kMax,
  kEqual,
  kLess,
  kGreater,
  kLessOrEqual,
  kGreaterOrEqual,
  kAnd,
  kOr,
  kXor,
};

/// Each gives nothing where the result cannot be followed exactly.
std::optional<Expr> compute(OpContext& op, Unary what, DType dtype, Expr a);
std::optional<Expr> compute(OpContext& op, Binary what, DType dtype, Expr a, Expr b);
std::optional<Expr> power(OpContext& op, DType dtype, Expr base, DType exponent_dtype,
                          Expr exponent);
std::optional<Expr> choose(DType dtype, Condition condition, Expr if_true, Expr if_false);
std::optional<Expr> convert(OpContext& op, DType from, DType to, Expr a);

/// A float rounded towards zero, with the assumptions that make it integer arithmetic.
Expr to_integer(OpContext& op, symbolic::Real a);
/// An integer as `dtype` holds it: wrapped around, or assumed to fit if the dtype is 32 bits wide.
std::optional<Expr> fit(OpContext& op, DType dtype, Expr a);

}  // namespace shapewright
