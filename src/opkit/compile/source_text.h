#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// What can be told about C++ source without a compiler. Every branch of an #if counts.

namespace shapewright::opkit {

/// With spaces in place of comments, so that offsets and lines stay.
std::string without_comments(std::string_view text);
/// Where `word` first stands as a whole identifier, from `from` on; or npos.
std::size_t find_word(std::string_view code, std::string_view word, std::size_t from = 0);
bool has_word(std::string_view code, std::string_view word);

/// A function that is marked `__global__`.
struct Entry {
  std::string name;
  /// Of the name.
  std::size_t offset = 0;
  int line = 1;
  std::string last_parameter;
  /// It is `extern "C"`, and so takes no template arguments even if the host has template keys.
  bool is_plain = false;
};

std::vector<Entry> entries_in(std::string_view code);

/// With spaces in place of each `kernel<<<blocks, ...>>>(arguments)`, which is not C++.
std::string without_launches(std::string_view text);

/// The name in each #include, which is empty where a macro gives it.
std::vector<std::string> includes_in(std::string_view code);

struct Included {
  /// The file, and all that it includes from its own folder or from the given ones.
  std::vector<std::string> files;
  /// All of them, without comments.
  std::string code;
  /// False if a macro names an include.
  bool complete = true;
};

Included included_by(const std::string& path, const std::vector<std::string>& include_dirs);

}  // namespace shapewright::opkit
