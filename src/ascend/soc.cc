#include "ascend/soc.h"

#include <array>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "shapewright/error.h"

namespace shapewright::ascend {
namespace {

struct Row {
  std::string_view name;
  std::string_view family;
  int ai_cores;
};

constexpr auto kSocs = std::to_array<Row>({
    {"Ascend310", "310", 2},
    {"Ascend310P1", "310p", 10},
    {"Ascend310P3", "310p", 8},
    {"Ascend310P5", "310p", 8},
    {"Ascend310P7", "310p", 8},
    {"Ascend310B1", "310b", 1},
    {"Ascend310B2", "310b", 1},
    {"Ascend310B3", "310b", 1},
    {"Ascend310B4", "310b", 1},
    {"Ascend910B1", "910b", 24},
    {"Ascend910B2", "910b", 24},
    {"Ascend910B2C", "910b", 24},
    {"Ascend910B3", "910b", 20},
    {"Ascend910B4", "910b", 20},
    {"Ascend910B4-1", "910b", 20},
    {"Ascend910B", "910", 30},
});

std::string names_starting_with(std::string_view key) {
  std::vector<std::string> names;
  for (const Row& row : kSocs) {
    if (row.family != "910" && to_lower(row.name).starts_with(key)) names.emplace_back(row.name);
  }
  return list_some(names, names.size());
}

}  // namespace

RangeSupport Soc::ranges() const {
  if (family == "310b") return RangeSupport::kNo;
  return family == "310" ? RangeSupport::kUndocumented : RangeSupport::kYes;
}

bool Soc::has_bfloat16() const { return family != "310" && family != "310p" && family != "910"; }

std::string soc_key(std::string_view name) {
  std::string key = to_lower(trim(to_half_width(name)));
  std::erase(key, ' ');
  const bool starts_with_digit = !key.empty() && key[0] >= '0' && key[0] <= '9';
  return starts_with_digit ? "ascend" + key : key;
}

std::optional<Soc> find_soc(std::string_view name) {
  const std::string key = soc_key(name);
  for (const Row& row : kSocs) {
    if (to_lower(row.name) == key) {
      return Soc{std::string(row.name), std::string(row.family), row.ai_cores};
    }
  }
  return std::nullopt;
}

void throw_unknown_soc(std::string_view name) {
  const std::string key = soc_key(name);
  constexpr std::string_view kLookUp = "`npu-smi info` shows which you have";
  if (key.empty()) {
    throw UsageError(fmt::format("name a SoC: {} ({})", names_starting_with(""), kLookUp));
  }
  if (key == "ascend310p" || key == "ascend310b") {
    throw UsageError(fmt::format("{} is a family of SoCs, and ATC needs one of them: {} ({})",
                                 quote(name), names_starting_with(key), kLookUp));
  }
  throw UsageError(fmt::format(
      "unknown SoC {}; the built-in tables cover {} ({}). For any other, pass --cann with your "
      "install",
      quote(name), names_starting_with(""), kLookUp));
}

}  // namespace shapewright::ascend
