#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace shapewright::emulator {

/// A chip that the emulator knows. The figures are quoted from CANN's platform files.
struct Soc {
  std::string_view name;    ///< "Ascend910B3"
  std::string_view family;  ///< As for AddConfig: "ascend910b"
  int architecture = 0;     ///< __NPU_ARCH__; a tenth of it is __CCE_AICORE__.
  int cube_cores = 0;
  /// The cores that run a vector kernel. On a 310P they are the cube cores.
  int vector_cores = 0;
  int megahertz = 0;
  std::uint32_t ub_bytes = 0;
  /// The part of a workspace that CANN keeps for itself.
  std::uint32_t system_workspace_bytes = 0;
};

const std::vector<Soc>& socs();
/// In any letter case. Null for a chip that is not emulated.
const Soc* find_soc(std::string_view name);

}  // namespace shapewright::emulator
