#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "shapewright/backend.h"

// Ascend devices, through ACL. It is written from ACL's documentation and tested against a stand-in
// library; it has never run on an NPU.

namespace shapewright {

struct AclOptions {
  int device = 0;
  /// The path of libascendcl.so. By default `SHAPEWRIGHT_ACL`, or else where CANN's set_env.sh
  /// points.
  std::string library;
  /// Limits the device memory held for inputs and outputs.
  std::optional<std::size_t> capacity;
};

/// Runs an .om file: one with gears, with fixed shapes, or with ranges for the dynamic tier. Throws
/// BackendError, with ACL's code and its meaning.
std::shared_ptr<Backend> acl_backend(const std::string& model, const AclOptions& options = {});

/// Device memory from aclrtMalloc, for a pool of your own. It ignores `capacity`: give that to the
/// pool. Throws BackendError.
std::shared_ptr<Allocator> acl_allocator(const AclOptions& options = {});

/// Undoes the aclInit that the functions above made, as CANN asks before exit. It does nothing if
/// they made none, or if yours came first. Do not call it from a static destructor; older releases
/// cannot use ACL again afterwards. Throws UsageError while a backend or an allocator from above
/// lives, and BackendError.
void acl_finalize();

}  // namespace shapewright
