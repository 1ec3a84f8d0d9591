#pragma once

#include <cstddef>
#include <string>

#include "runtime/backends/acl/api.h"
#include "shapewright/acl.h"

namespace shapewright::acl {

/// A context of our own on one device, and that device's memory.
class Device final : public Allocator {
 public:
  /// Makes the device's context the thread's while it lives, and then puts back the one before.
  /// A thread that had none keeps ours, as ACL cannot take a context away.
  class Scope {
   public:
    explicit Scope(const Device& device);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const Device& device_;
    aclrtContext before_;
  };

  /// `subject` is what messages say ACL failed on.
  Device(const AclOptions& options, std::string subject);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() override;

  const Api& api() const { return api_; }

  void* allocate(std::size_t bytes) override;
  void free(void* data, std::size_t bytes) noexcept override;
  std::size_t footprint(std::size_t bytes) const noexcept override;

  /// Both need a Scope.
  void upload(void* to, std::size_t room, const void* from, std::size_t bytes) const;
  void download(void* to, const void* from, std::size_t bytes) const;

  /// Calls a function that gives something back to ACL, in the device's context. A failure is
  /// dropped, as nobody could act on it.
  template <class Function, class Handle>
  void release(const Entry<Function>& entry, Handle handle) const noexcept {
    aclrtContext before = current();
    switch_to(context_, before);
    if (entry(handle) != ACL_SUCCESS) api_.forget_failure();
    switch_to(before, context_);
  }

 private:
  /// Initialises ACL if nobody has, and holds off acl_finalize() while it lives.
  class Use {
   public:
    explicit Use(const Api& api);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();
  };

  /// Null if the thread has none.
  aclrtContext current() const noexcept;
  void switch_to(aclrtContext context, aclrtContext from) const noexcept;

  Api api_;
  Use use_;
  aclrtContext context_ = nullptr;
  aclrtRunMode mode_ = ACL_HOST;
};

}  // namespace shapewright::acl
