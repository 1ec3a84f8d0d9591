#include "runtime/backends/acl/device.h"

#include <fmt/core.h>

namespace shapewright {
namespace acl {
namespace {

int checked_number(int device) {
  if (device < 0) throw UsageError("a device's number cannot be negative");
  return device;
}

// ACL is never finalised, nor the device reset: the application may have begun to use either since.
void initialise(const Api& api) {
  const aclError code = api.aclInit(nullptr);
  if (code != ACL_ERROR_REPEAT_INITIALIZE) return api.expect(api.aclInit.name, code);
  // Even that call was counted, and would keep the application's last release from finalising.
  if (api.finalize_reference != nullptr) api.finalize_reference(nullptr);
  api.forget_failure();
}

}  // namespace

Device::Scope::Scope(const Device& device) : device_(device), before_(device.current()) {
  if (before_ != device.context_)
    device.api_.call(device.api_.aclrtSetCurrentContext, device.context_);
}

Device::Scope::~Scope() { device_.switch_to(before_, device_.context_); }

Device::Device(const AclOptions& options, std::string subject)
    : api_(options.library, std::move(subject)) {
  const int number = checked_number(options.device);
  initialise(api_);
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

}  // namespace shapewright
