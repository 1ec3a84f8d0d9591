#include "shapewright/emulator/soc.h"

#include <algorithm>
#include <cctype>

namespace shapewright::emulator {

const std::vector<Soc>& socs() {
  constexpr std::uint32_t kKiB = 1024;
  constexpr std::uint32_t kMiB = 1024 * kKiB;
  static const std::vector<Soc> all = {
      {"Ascend910B1", "ascend910b", 2201, 24, 48, 1850, 192 * kKiB, 16 * kMiB},
      {"Ascend910B2", "ascend910b", 2201, 24, 48, 1800, 192 * kKiB, 16 * kMiB},
      {"Ascend910B3", "ascend910b", 2201, 20, 40, 1800, 192 * kKiB, 16 * kMiB},
      {"Ascend910B4", "ascend910b", 2201, 20, 40, 1500, 192 * kKiB, 16 * kMiB},
      {"Ascend310P1", "ascend310p", 2002, 10, 10, 1060, 256 * kKiB, 2 * kMiB},
      {"Ascend310P3", "ascend310p", 2002, 8, 8, 1060, 256 * kKiB, 2 * kMiB},
  };
  return all;
}

const Soc* find_soc(std::string_view name) {
  const auto same = [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  };
  for (const Soc& soc : socs()) {
    if (std::ranges::equal(soc.name, name, same)) return &soc;
  }
  return nullptr;
}

}  // namespace shapewright::emulator
