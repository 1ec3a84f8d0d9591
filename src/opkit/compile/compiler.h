#pragma once

#include <string>
#include <vector>

namespace shapewright::opkit {

using Words = std::vector<std::string>;

Words operator+(Words left, const Words& right);

struct Compiler {
  /// The program, and what $CXX puts after it.
  Words command;
  bool is_clang = false;
  /// Changes whenever the compiler's products might.
  std::string identity;
};

/// $CXX, which may be several words, or else the first of c++, g++ and clang++.
/// Throws Error.
Compiler find_compiler();

}  // namespace shapewright::opkit
