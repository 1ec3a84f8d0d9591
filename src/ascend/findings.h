#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "shapewright/error.h"

namespace shapewright::ascend {

/// Collects diagnostics, and folds those that differ only in their node into one.
class Findings {
 public:
  /// With a `kind`, all diagnostics of that kind and code fold into the first, whatever they say.
  void add(Diagnostic diagnostic, std::string_view kind = {});
  /// In the order first seen. Each message ends with its first node and a count of the others.
  std::vector<Diagnostic> take();

 private:
  struct Group {
    Diagnostic first;
    std::string last_node;
    std::size_t others = 0;
  };
  std::vector<Group> groups_;
  std::unordered_map<std::string, std::size_t> index_;
};

}  // namespace shapewright::ascend
