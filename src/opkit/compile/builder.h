#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "opkit/compile/cache.h"
#include "opkit/compile/compiler.h"
#include "shapewright/progress.h"

namespace shapewright::opkit {

/// One run of the compiler, which makes one file.
struct Step {
  /// All but the output. Paths are absolute.
  Words arguments;
  /// Of the product's name.
  std::string suffix;
  /// It only links other products, whose names say what they hold.
  bool links = false;
  /// Anything else that the product depends on.
  std::string salt;
};

struct Product {
  /// Empty if the step failed.
  std::string path;
  /// What the compiler printed, even if that was on an earlier run.
  std::string log;

  bool ok() const { return !path.empty(); }
};

/// Runs steps, unless the cache has a product of the same compiler and arguments for which every
/// file that was read still has the same contents. Several threads may use it at once.
class Builder {
 public:
  explicit Builder(OnProgress on_progress);

  const Cache& cache() const { return cache_; }
  const Compiler& compiler() const { return compiler_; }
  int files_compiled() const { return files_compiled_; }

  /// On all cores, starting in the order given.
  std::vector<Product> make(std::span<const Step> steps);
  Product make(const Step& step) { return make(std::span(&step, 1))[0]; }

 private:
  struct Contents {
    std::string stamp;
    std::string digest;
  };

  std::string key_of(const Step& step) const;
  std::string digest_of(const std::string& path);
  std::optional<Product> look_up(const std::string& key);
  /// Empty if another thread or process is at it, unless we `wait`.
  std::optional<Product> make_once(const Step& step, const std::string& key, bool wait);
  Product run(const Step& step, const std::string& key);

  Compiler compiler_;
  Cache cache_;
  OnProgress on_progress_;
  std::atomic<int> files_compiled_ = 0;
  std::mutex mutex_;
  std::map<std::string, Contents> contents_;
};

}  // namespace shapewright::opkit
