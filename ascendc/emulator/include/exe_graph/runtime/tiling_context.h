#pragma once

#include <type_traits>

#include "exe_graph/runtime/extended_kernel_context.h"
#include "platform/platform_infos_def.h"

namespace gert {

class TilingData {
  using Site = shapewright::emulator::host::Site;

 public:
  TilingData() = default;
  TilingData(void* data, size_t capacity) : data_(data), capacity_(capacity) {}

  void* GetData() { return data_; }
  const void* GetData() const { return data_; }
  size_t GetCapacity() const { return capacity_; }
  size_t GetDataSize() const { return size_; }
  void SetDataSize(size_t bytes, Site site = Site::here());

  template <typename T>
  ge::graphStatus Append(const T& value, Site site = Site::here()) {
    return Append(&value, 1, site);
  }
  template <typename T>
  ge::graphStatus Append(const T* values, size_t count, Site site = Site::here()) {
    static_assert(std::is_standard_layout_v<T>, "shapewright: tiling data is copied as bytes");
    return append(values, count * sizeof(T), site);
  }

 private:
  ge::graphStatus append(const void* data, size_t bytes, Site site);

  void* data_ = nullptr;
  size_t capacity_ = 0;
  size_t size_ = 0;
};

class TilingParseContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  fe::PlatFormInfos* GetPlatformInfo() const;
  const char* GetCompiledJson() const { return "{}"; }
  template <typename T>
  T* GetCompiledInfo() {
    return static_cast<T*>(compile_info());
  }

 private:
  void* compile_info() const;
};

class TilingContext : public ExtendedKernelContext {
  using Site = shapewright::emulator::host::Site;

 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  const StorageShape* GetInputShape(size_t index) const;
  SHAPEWRIGHT_BY_PORT(InputShape)
  const Tensor* GetInputTensor(size_t index) const { return input(index); }
  SHAPEWRIGHT_BY_PORT(InputTensor)
  const StorageShape* GetOutputShape(size_t index) const;

  fe::PlatFormInfos* GetPlatformInfo() const;
  /// What TilingParse filled in. Null without one.
  const void* GetCompileInfo() const;
  template <typename T>
  const T* GetCompileInfo() const {
    return static_cast<const T*>(GetCompileInfo());
  }
  int32_t GetDeterministic() const { return 0; }

  ge::graphStatus SetBlockDim(uint32_t blocks, Site site = Site::here());
  uint32_t GetBlockDim() const;
  ge::graphStatus SetSimdNumBlocks(uint32_t blocks, Site site = Site::here()) {
    return SetBlockDim(blocks, site);
  }
  uint32_t GetSimdNumBlocks() const { return GetBlockDim(); }
  ge::graphStatus SetTilingKey(uint64_t key, Site site = Site::here());
  uint64_t GetTilingKey() const;
  ge::graphStatus SetNeedAtomic(bool is_needed);
  bool NeedAtomic() const;
  /// Changes nothing here, since no other kernel competes for the cores.
  ge::graphStatus SetScheduleMode(uint32_t mode);
  uint32_t GetScheduleMode() const;

  size_t* GetWorkspaceSizes(size_t count, Site site = Site::here());
  size_t GetWorkspaceNum() const;

  TilingData* GetRawTilingData();
  /// Also sets the size of the data.
  template <typename T>
  T* GetTilingData(Site site = Site::here()) {
    return static_cast<T*>(tiling_data(sizeof(T), site));
  }

 private:
  void* tiling_data(size_t bytes, Site site);
};

}  // namespace gert
