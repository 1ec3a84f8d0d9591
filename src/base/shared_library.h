#pragma once

#include <span>
#include <string>

namespace shapewright {

/// A library that is loaded at run time. It is never unloaded, as it may have started threads.
class SharedLibrary {
 public:
  /// The first of `paths` that loads. If none does, `problem()` says why.
  explicit SharedLibrary(std::span<const std::string> paths);

  /// Empty if it is loaded.
  const std::string& problem() const { return problem_; }
  const std::string& path() const { return path_; }
  /// The same for every object that loaded the same library.
  const void* handle() const { return handle_; }
  /// Null if it has no such function.
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const char* name) const;

  void* handle_ = nullptr;
  std::string path_;
  std::string problem_;
};

}  // namespace shapewright
