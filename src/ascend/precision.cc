#include "ascend/precision.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "shapewright/error.h"

namespace shapewright::ascend {
namespace {

struct Name {
  std::string_view text;
  PrecisionMode mode;
};

// Of two names for one mode, the one that older releases know comes first.
constexpr auto kNames = std::to_array<Name>({
    {"force_fp16", PrecisionMode::kForceFp16},
    {"force_fp32", PrecisionMode::kForceFp32},
    {"cube_fp16in_fp32out", PrecisionMode::kForceFp32},
    {"allow_fp32_to_fp16", PrecisionMode::kAllowFp32ToFp16},
    {"must_keep_origin_dtype", PrecisionMode::kMustKeepOriginDtype},
    {"allow_mix_precision", PrecisionMode::kAllowMixPrecision},
    {"allow_mix_precision_fp16", PrecisionMode::kAllowMixPrecision},
    {"allow_mix_precision_bf16", PrecisionMode::kAllowMixPrecisionBf16},
    {"allow_fp32_to_bf16", PrecisionMode::kAllowFp32ToBf16},
});

constexpr std::array kSingleOnly = {DType::kFloat32};
constexpr std::array kHalfFirst = {DType::kFloat16, DType::kFloat32};
constexpr std::array kSingleFirst = {DType::kFloat32, DType::kFloat16};
constexpr std::array kBrainFirst = {DType::kBfloat16, DType::kFloat32};
constexpr std::array kSingleThenBrain = {DType::kFloat32, DType::kBfloat16};
constexpr std::array kBrainThenAny = {DType::kBfloat16, DType::kFloat32, DType::kFloat16};
constexpr std::array kHalfThenAny = {DType::kFloat16, DType::kBfloat16, DType::kFloat32};

std::span<const DType> for_float32(PrecisionMode mode, const Kernel& kernel, bool after_lowered) {
  const bool mixed_lowers =
      kernel.mixing == Mixing::kLower || (kernel.mixing == Mixing::kFollow && after_lowered);
  switch (mode) {
    case PrecisionMode::kForceFp16:
      return kHalfFirst;
    case PrecisionMode::kForceFp32:
      if (kernel.mixing == Mixing::kKeep) return kSingleOnly;
      return kernel.heavy ? kHalfFirst : kSingleFirst;
    case PrecisionMode::kAllowFp32ToFp16:
      return kernel.heavy ? kHalfFirst : kSingleFirst;
    case PrecisionMode::kAllowMixPrecision:
      if (kernel.mixing == Mixing::kKeep) return kSingleOnly;
      return mixed_lowers ? kHalfFirst : kSingleFirst;
    case PrecisionMode::kAllowMixPrecisionBf16:
      if (kernel.mixing == Mixing::kKeep) return kSingleOnly;
      return mixed_lowers ? kBrainFirst : kSingleThenBrain;
    case PrecisionMode::kAllowFp32ToBf16:
      return kSingleThenBrain;
    case PrecisionMode::kMustKeepOriginDtype:
      break;
  }
  return kSingleOnly;
}

}  // namespace

PrecisionMode parse_precision_mode(std::string_view name) {
  const std::string key = to_lower(trim(name));
  if (key.empty()) return PrecisionMode::kForceFp16;
  std::vector<std::string> known;
  for (const Name& candidate : kNames) {
    if (candidate.text == key) return candidate.mode;
    known.emplace_back(candidate.text);
  }
  throw UsageError(fmt::format("unknown precision mode {}; ATC's --precision_mode takes {}",
                               quote(name), list_some(known, known.size())));
}

std::string_view to_string(PrecisionMode mode) {
  return std::ranges::find(kNames, mode, &Name::mode)->text;
}

bool needs_bfloat16(PrecisionMode mode) {
  return mode == PrecisionMode::kAllowMixPrecisionBf16 || mode == PrecisionMode::kAllowFp32ToBf16;
}

bool is_adjustable(DType dtype) {
  return dtype == DType::kFloat16 || dtype == DType::kBfloat16 || dtype == DType::kFloat32;
}

std::span<const DType> compute_dtypes(PrecisionMode mode, DType dtype, const Kernel& kernel,
                                      bool after_lowered) {
  if (dtype == DType::kFloat32) return for_float32(mode, kernel, after_lowered);
  if (mode == PrecisionMode::kForceFp32 && !kernel.heavy) {
    return dtype == DType::kFloat16 ? kSingleFirst : kSingleThenBrain;
  }
  if (dtype == DType::kFloat16) return kHalfFirst;
  if (mode == PrecisionMode::kForceFp16) return kHalfThenAny;
  if (mode == PrecisionMode::kMustKeepOriginDtype || needs_bfloat16(mode)) return kBrainFirst;
  return kBrainThenAny;
}

}  // namespace shapewright::ascend
