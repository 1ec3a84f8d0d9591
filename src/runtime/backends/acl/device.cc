#include "runtime/backends/acl/device.h"

#include <mutex>
#include <optional>
#include <utility>

#include <fmt/core.h>

namespace shapewright {
namespace acl {
namespace {

int checked_number(int device) {
  if (device < 0) throw UsageError("a device's number cannot be negative");
  return device;
}

struct Process {
  std::mutex mutex;
  std::size_t users = 0;
  // Empty unless it was our aclInit that initialised ACL.
  std::optional<Api> initialised;
};

// Never destroyed, as a backend may be at exit.
Process& process() {
  static auto* const shared = new Process;
  return *shared;
}

}  // namespace

Device::Use::Use(const Api& api) {
  Process& all = process();
  const std::lock_guard lock(all.mutex);
  if (const aclError code = api.aclInit(nullptr); code == ACL_ERROR_REPEAT_INITIALIZE) {
    // Even that call was counted, and would keep the last release from finalising.
    if (api.finalize_reference != nullptr) api.finalize_reference(nullptr);
    api.forget_failure();
  } else {
    api.expect(api.aclInit.name, code);
    all.initialised = api;
  }
  ++all.users;
}

// ACL is not finalised here, nor the device reset: the application may have begun to use either.
Device::Use::~Use() {
  const std::lock_guard lock(process().mutex);
  --process().users;
}

Device::Scope::Scope(const Device& device) : device_(device), before_(device.current()) {
  if (before_ != device.context_)
    device.api_.call(device.api_.aclrtSetCurrentContext, device.context_);
}

Device::Scope::~Scope() { device_.switch_to(before_, device_.context_); }

Device::Device(const AclOptions& options, std::string subject)
    : api_(options.library, std::move(subject)), use_(api_) {
  const int number = checked_number(options.device);
  aclrtContext before = current();
  api_.call(api_.aclrtCreateContext, &context_, number);
  try {
    api_.call(api_.aclrtGetRunMode, &mode_);
  } catch (...) {
    release(api_.aclrtDestroyContext, context_);
    switch_to(before, context_);
    throw;
  }
  switch_to(before, context_);
}

Device::~Device() { release(api_.aclrtDestroyContext, context_); }

void* Device::allocate(std::size_t bytes) {
  const Scope scope(*this);
  void* data = nullptr;
  const aclError code = api_.aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  if (code == ACL_ERROR_RT_MEMORY_ALLOCATION || code == ACL_ERROR_BAD_ALLOC) {
    api_.forget_failure();
    return nullptr;
  }
  api_.expect(api_.aclrtMalloc.name, code);
  return data;
}

void Device::free(void* data, std::size_t /*bytes*/) noexcept { release(api_.aclrtFree, data); }

std::size_t Device::footprint(std::size_t bytes) const noexcept {
  return (bytes + 31) / 32 * 32 + 32;
}

// A process that runs on the device itself has no host memory.
void Device::upload(void* to, std::size_t room, const void* from, std::size_t bytes) const {
  if (bytes == 0) return;
  api_.call(api_.aclrtMemcpy, to, room, from, bytes,
            mode_ == ACL_HOST ? ACL_MEMCPY_HOST_TO_DEVICE : ACL_MEMCPY_DEVICE_TO_DEVICE);
}

void Device::download(void* to, const void* from, std::size_t bytes) const {
  if (bytes == 0) return;
  api_.call(api_.aclrtMemcpy, to, bytes, from, bytes,
            mode_ == ACL_HOST ? ACL_MEMCPY_DEVICE_TO_HOST : ACL_MEMCPY_DEVICE_TO_DEVICE);
}

aclrtContext Device::current() const noexcept {
  aclrtContext context = nullptr;
  if (api_.aclrtGetCurrentContext(&context) == ACL_SUCCESS) return context;
  api_.forget_failure();
  return nullptr;
}

void Device::switch_to(aclrtContext context, aclrtContext from) const noexcept {
  if (context == nullptr || context == from) return;
  if (api_.aclrtSetCurrentContext(context) != ACL_SUCCESS) api_.forget_failure();
}

}  // namespace acl

std::shared_ptr<Allocator> acl_allocator(const AclOptions& options) {
  return std::make_shared<acl::Device>(options, fmt::format("device {}", options.device));
}

void acl_finalize() {
  acl::Process& all = acl::process();
  const std::lock_guard lock(all.mutex);
  if (all.users > 0)
    throw UsageError("ACL cannot be finalised while a backend or an allocator uses it");
  const std::optional<acl::Api> api = std::exchange(all.initialised, std::nullopt);
  if (!api) return;
  const bool is_counted = api->finalize_reference != nullptr;
  const acl::aclError code = is_counted ? api->finalize_reference(nullptr) : api->aclFinalize();
  if (code == acl::ACL_ERROR_REPEAT_FINALIZE) return api->forget_failure();
  api->expect(is_counted ? "aclFinalizeReference" : api->aclFinalize.name, code);
}

}  // namespace shapewright
