#include "base/shared_library.h"

#include <dlfcn.h>

namespace shapewright {

SharedLibrary::SharedLibrary(std::span<const std::string> paths) {
  for (const std::string& path : paths) {
    handle_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) {
      path_ = path;
      problem_.clear();
      return;
    }
    problem_ += (problem_.empty() ? "" : "; ") + std::string(dlerror());
  }
}

void* SharedLibrary::address_of(const char* name) const {
  return handle_ == nullptr ? nullptr : dlsym(handle_, name);
}

}  // namespace shapewright
