#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ascend/kernel.h"
#include "shapewright/dtype.h"

namespace shapewright::ascend {

enum class PrecisionMode : std::uint8_t {
  kForceFp16,
  kForceFp32,
  kAllowFp32ToFp16,
  kMustKeepOriginDtype,
  kAllowMixPrecision,
  kAllowMixPrecisionBf16,
  kAllowFp32ToBf16,
};

/// Takes every value of ATC's --precision_mode; an empty name is the default. Throws UsageError.
PrecisionMode parse_precision_mode(std::string_view name);
std::string_view to_string(PrecisionMode mode);
bool needs_bfloat16(PrecisionMode mode);

/// Whether precision modes apply to the dtype: float16, bfloat16 and float32.
bool is_adjustable(DType dtype);

/// The dtypes in which the AI Core tries a node of an adjustable dtype, best first.
/// `after_lowered` says that the node's producer computes in 16 bits.
std::span<const DType> compute_dtypes(PrecisionMode mode, DType dtype, const Kernel& kernel,
                                      bool after_lowered);

}  // namespace shapewright::ascend
