#pragma once

#include <cstdint>

#include "platform/platform_infos_def.h"

enum class NpuArch : uint32_t {
  DAV_1001 = 1001,
  DAV_2002 = 2002,
  DAV_2201 = 2201,
  DAV_3002 = 3002,
  DAV_3510 = 3510,
  DAV_5102 = 5102,
  DAV_RESV = 0xFFFF,
};

namespace platform_ascendc {

using CoreMemType = fe::LocalMemType;

enum class SocVersion {
  ASCEND910,
  ASCEND910B,
  ASCEND310P,
  ASCEND310B,
  ASCEND950,
  ASCEND910_95 = ASCEND950,
  ASCEND910_93,
  ASCEND910_55,
  KIRINX90,
  KIRIN9030,
  RESERVED_VERSION = 99999,
};

enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

class PlatformAscendC {
 public:
  explicit PlatformAscendC(fe::PlatFormInfos* platform) : platform_(platform) {}

  uint32_t GetCoreNum() const { return platform_->GetCoreNum(); }
  uint32_t GetCoreNumAiv() const { return platform_->GetCoreNum(); }
  uint32_t GetCoreNumAic() const { return platform_->GetCoreNumByType("AiCore"); }
  /// On a 910B, UB and L1 are 256 bytes less than the chip has.
  void GetCoreMemSize(const CoreMemType& type, uint64_t& bytes) const;
  /// Bytes in a cycle, for L2 and HBM.
  void GetCoreMemBw(const CoreMemType& type, uint64_t& bytes) const;
  /// Later answers for UB are less by this much.
  void ReserveLocalMemory(ReservedSize size);
  SocVersion GetSocVersion() const;
  NpuArch GetCurNpuArch() const { return static_cast<NpuArch>(platform_->soc().architecture); }
  uint32_t GetLibApiWorkSpaceSize() const { return platform_->soc().system_workspace_bytes; }

 private:
  fe::PlatFormInfos* platform_;
  uint32_t reserved_bytes_ = 0;
};

}  // namespace platform_ascendc
