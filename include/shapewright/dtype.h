#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace shapewright {

/// Element types, numbered as in ONNX.
enum class DType : std::uint8_t {
  kUnknown = 0,
  kFloat32 = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kString = 8,
  kBool = 9,
  kFloat16 = 10,
  kFloat64 = 11,
  kUint32 = 12,
  kUint64 = 13,
  kComplex64 = 14,
  kComplex128 = 15,
  kBfloat16 = 16,
  kFloat8E4M3Fn = 17,
  kFloat8E4M3Fnuz = 18,
  kFloat8E5M2 = 19,
  kFloat8E5M2Fnuz = 20,
  kUint4 = 21,
  kInt4 = 22,
  kFloat4E2M1Fn = 23,
  kFloat8E8M0Fnu = 24,
  kUint2 = 25,
  kInt2 = 26,
};

/// The NumPy or ml_dtypes name, "string" or "unknown".
std::string_view to_string(DType dtype);
std::optional<DType> parse_dtype(std::string_view name);
/// Bits in one element; 0 for strings and unknown types.
int bit_width(DType dtype);
bool is_integer(DType dtype);
bool is_float(DType dtype);

}  // namespace shapewright
