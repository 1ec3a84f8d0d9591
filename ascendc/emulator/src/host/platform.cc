#include "tiling/platform/platform_ascendc.h"

namespace {

// Quoted from CANN's platform files.
constexpr uint64_t kPlatformKiB = 1024;
constexpr uint64_t kPlatformMiB = 1024 * kPlatformKiB;
constexpr uint64_t kPlatformGiB = 1024 * kPlatformMiB;

bool is_910b(const shapewright::emulator::Soc& soc) { return soc.family == "ascend910b"; }

}  // namespace

namespace fe {

uint32_t PlatFormInfos::GetCoreNum() const { return soc_->vector_cores; }

uint32_t PlatFormInfos::GetCoreNumByType(const std::string& type) const {
  return type == "VectorCore" ? soc_->vector_cores : soc_->cube_cores;
}

void PlatFormInfos::GetLocalMemSize(LocalMemType type, uint64_t& bytes) const {
  const bool is_new = is_910b(*soc_);
  const uint64_t halves = soc_->name == "Ascend910B4" ? 1 : 2;
  bytes = 0;
  if (type == LocalMemType::L0_A || type == LocalMemType::L0_B) bytes = 64 * kPlatformKiB;
  if (type == LocalMemType::L0_C) bytes = (is_new ? 128 : 256) * kPlatformKiB;
  if (type == LocalMemType::L1) bytes = (is_new ? 512 : 1024) * kPlatformKiB;
  if (type == LocalMemType::L2) bytes = (is_new ? 96 * halves : 16) * kPlatformMiB;
  if (type == LocalMemType::UB) bytes = soc_->ub_bytes;
  if (type == LocalMemType::HBM) bytes = is_new ? 32 * halves * kPlatformGiB : 24'000'000'000;
}

}  // namespace fe

namespace platform_ascendc {

void PlatformAscendC::GetCoreMemSize(const CoreMemType& type, uint64_t& bytes) const {
  platform_->GetLocalMemSize(type, bytes);
  if (is_910b(platform_->soc()) && (type == CoreMemType::UB || type == CoreMemType::L1)) {
    bytes -= 256;
  }
  if (type == CoreMemType::UB) bytes -= reserved_bytes_;
}

void PlatformAscendC::GetCoreMemBw(const CoreMemType& type, uint64_t& bytes) const {
  const bool is_new = is_910b(platform_->soc());
  bytes = 0;
  if (type == CoreMemType::L2) bytes = is_new ? 110 : 114;
  if (type == CoreMemType::HBM) bytes = is_new ? 32 : 17;
}

void PlatformAscendC::ReserveLocalMemory(ReservedSize size) {
  reserved_bytes_ = 8 * kPlatformKiB << static_cast<int>(size);
}

SocVersion PlatformAscendC::GetSocVersion() const {
  return is_910b(platform_->soc()) ? SocVersion::ASCEND910B : SocVersion::ASCEND310P;
}

}  // namespace platform_ascendc
