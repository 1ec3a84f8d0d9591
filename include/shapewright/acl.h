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

/// Device memory from aclrtMalloc, for a pool of your own. Throws BackendError.
std::shared_ptr<Allocator> acl_allocator(const AclOptions& options = {});

}  // namespace shapewright
