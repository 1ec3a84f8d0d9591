#include "tensor/dtype.h"

#include <array>

namespace shapewright {
namespace {

struct Traits {
  std::string_view name;
  int bits;
};

// Indexed by DType.
constexpr auto kTraits = std::to_array<Traits>({
    {"unknown", 0},
    {"float32", 32},
    {"uint8", 8},
    {"int8", 8},
    {"uint16", 16},
    {"int16", 16},
    {"int32", 32},
    {"int64", 64},
    {"string", 0},
    {"bool", 8},
    {"float16", 16},
    {"float64", 64},
    {"uint32", 32},
    {"uint64", 64},
    {"complex64", 64},
    {"complex128", 128},
    {"bfloat16", 16},
    {"float8_e4m3fn", 8},
    {"float8_e4m3fnuz", 8},
    {"float8_e5m2", 8},
    {"float8_e5m2fnuz", 8},
    {"uint4", 4},
    {"int4", 4},
    {"float4_e2m1fn", 4},
    {"float8_e8m0fnu", 8},
    {"uint2", 2},
    {"int2", 2},
});

const Traits& traits(DType dtype) {
  const auto index = static_cast<std::size_t>(dtype);
  return kTraits[index < kTraits.size() ? index : 0];
}

}  // namespace

std::string_view to_string(DType dtype) { return traits(dtype).name; }

std::optional<DType> parse_dtype(std::string_view name) {
  for (std::size_t i = 1; i < kTraits.size(); ++i) {
    if (kTraits[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

int bit_width(DType dtype) { return traits(dtype).bits; }

bool is_unsigned(DType dtype) { return to_string(dtype).starts_with("uint"); }

bool is_integer(DType dtype) { return to_string(dtype).starts_with("int") || is_unsigned(dtype); }

bool is_float(DType dtype) {
  return to_string(dtype).starts_with("float") || dtype == DType::kBfloat16;
}

DType dtype_from_onnx(std::int64_t number) {
  return number > 0 && number < std::ssize(kTraits) ? static_cast<DType>(number) : DType::kUnknown;
}

}  // namespace shapewright
