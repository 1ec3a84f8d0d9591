#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ascend/kernel.h"
#include "ascend/soc.h"

namespace shapewright::ascend {

/// The files of a CANN install. Every call throws FileError for a file that makes no sense.
class Install {
 public:
  /// `directory` is the install, a directory a little above it, or one inside its opp/.
  explicit Install(const std::string& directory);

  /// Such as "8.1.RC1"; "unknown" if the install does not say.
  std::string version() const;
  /// From the SoC's platform file, if there is one.
  std::optional<Soc> soc(std::string_view name) const;
  /// The SoC families that have an AI Core store.
  std::vector<std::string> families() const;
  /// CANN's own stores. Those that the install lacks are empty.
  Stores stores(std::string_view family) const;
  /// Puts the operators under opp/vendors before those in `stores`.
  void add_custom_operators(std::string_view family, Stores& stores) const;

  const std::filesystem::path& opp() const { return opp_; }

 private:
  std::filesystem::path opp_;
};

}  // namespace shapewright::ascend
