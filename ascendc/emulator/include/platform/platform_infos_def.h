#pragma once

#include <cstdint>
#include <string>

#include "shapewright/emulator/soc.h"

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
 public:
  explicit PlatFormInfos(const shapewright::emulator::Soc* soc = nullptr) : soc_(soc) {}

  uint32_t GetCoreNum() const;
  /// "AiCore" or "VectorCore".
  uint32_t GetCoreNumByType(const std::string& type) const;
  /// The whole of it, unlike PlatformAscendC::GetCoreMemSize.
  void GetLocalMemSize(LocalMemType type, uint64_t& bytes) const;

  const shapewright::emulator::Soc& soc() const { return *soc_; }

 private:
  const shapewright::emulator::Soc* soc_;
};

}  // namespace fe
