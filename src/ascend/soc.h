#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace shapewright::ascend {

/// Whether ATC takes `1~8` and `-1` in --input_shape without a gear flag.
enum class RangeSupport : std::uint8_t { kYes, kNo, kUndocumented };

struct Soc {
  /// As --soc_version spells it.
  std::string name;
  /// Names the AI Core store: "310p" for ascend310p.
  std::string family;
  int ai_cores = 0;

  RangeSupport ranges() const;
  bool has_bfloat16() const;
  /// "Ascend910B" without a digit is a first-generation 910, which people mistake for the A2 parts.
  bool is_bare_910b() const { return name == "Ascend910B"; }
};

/// `name` with the "Ascend" that npu-smi leaves out, in lower case and without spaces.
std::string soc_key(std::string_view name);
std::optional<Soc> find_soc(std::string_view name);
/// Throws a UsageError that offers the right names.
[[noreturn]] void throw_unknown_soc(std::string_view name);

}  // namespace shapewright::ascend
