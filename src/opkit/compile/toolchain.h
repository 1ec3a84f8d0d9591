#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "opkit/compile/builder.h"
#include "opkit/compile/built_operator.h"

namespace shapewright::opkit {

/// How much of the emulator to compile.
enum class Sides : std::uint8_t { kHost, kBoth };

/// The emulator, unpacked in the cache, and the flags with which it and operators are compiled.
class Toolchain {
 public:
  explicit Toolchain(const BuildOptions& options);

  Builder& builder() { return builder_; }
  const Builder& builder() const { return builder_; }

  /// An object file.
  Step host_step(const std::string& source, const Words& include_dirs) const;
  /// A library, from object files.
  Step link_step(const Words& objects) const;
  /// A library, from the glue that stands in for `source`.
  Step kernel_step(const std::string& glue, const std::string& source,
                   const Words& include_dirs) const;

  struct Made {
    /// The runner, or the shared library.
    std::string emulator;
    std::vector<Product> products;
  };
  /// Makes the runner and `steps` together, so that no core waits. Throws Error if the compiler
  /// cannot build the emulator.
  Made make_with_runner(Sides sides, std::vector<Step> steps);
  /// The emulator with no runner, as a shared library that calls itself `soname`.
  std::string shared_emulator(const std::string& soname);

 private:
  Words common_flags() const;
  Words operator_flags(const Words& include_dirs) const;
  Words sanitizer_flags() const;
  Step emulator_step(const Words& names) const;
  Made make_with_emulator(Sides sides, bool with_runner, std::vector<Step> steps,
                          const Words& link_flags, const std::string& suffix);

  BuildOptions options_;
  Builder builder_;
  std::string root_;
};

}  // namespace shapewright::opkit
