#include "opkit/compile/source_text.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "base/text.h"
#include "opkit/compile/cache.h"

namespace shapewright::opkit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSpaces = " \t\r\n";

bool in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

bool is_quote(char c) { return c == '"' || c == '\''; }

// Just past the literal that opens at `at`. A lone quote, as in 1'000, is no literal.
std::size_t literal_end(std::string_view text, std::size_t at) {
  for (std::size_t end = at + 1; end < text.size() && text[end] != '\n'; ++end) {
    if (text[end] == text[at]) return end + 1;
    if (text[end] == '\\') ++end;
  }
  return at + 1;
}

// Where the name that ends before `end` starts, with its scope and template arguments.
std::size_t name_start(std::string_view code, std::size_t end) {
  std::size_t at = code.find_last_not_of(kSpaces, end - 1) + 1;
  for (int depth = 0; at > 0 && (depth > 0 || code[at - 1] == '>'); --at)
    depth += static_cast<int>(code[at - 1] == '>') - static_cast<int>(code[at - 1] == '<');
  while (at > 0 && in_word(code[at - 1])) {
    --at;
    if (code.substr(0, at).ends_with("::")) at -= 2;
  }
  return at;
}

// Just past the bracket that closes the one at `open`; or npos.
std::size_t call_end(std::string_view code, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < code.size(); ++at) {
    depth += static_cast<int>(code[at] == '(') - static_cast<int>(code[at] == ')');
    if (depth == 0) return at == open ? kNotFound : at + 1;
  }
  return kNotFound;
}

}  // namespace

std::string without_comments(std::string_view text) {
  std::string code(text);
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view two = text.substr(at, 2);
    if (two == "//" || two == "/*") {
      const std::size_t close = text.find(two == "//" ? "\n" : "*/", at + 2);
      const std::size_t end = close == kNotFound ? text.size() : close + (two == "//" ? 0 : 2);
      for (; at < end; ++at) code[at] = text[at] == '\n' ? '\n' : ' ';
    } else {
      at = is_quote(text[at]) ? literal_end(text, at) : at + 1;
    }
  }
  return code;
}

std::size_t find_word(std::string_view code, std::string_view word, std::size_t from) {
  for (std::size_t at = code.find(word, from); at != kNotFound; at = code.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !in_word(code[at - 1])) && (end == code.size() || !in_word(code[end])))
      return at;
  }
  return kNotFound;
}

bool has_word(std::string_view code, std::string_view word) {
  return find_word(code, word) != kNotFound;
}

std::vector<Entry> entries_in(std::string_view code) {
  std::vector<Entry> entries;
  for (std::size_t at = find_word(code, "__global__"); at != kNotFound;
       at = find_word(code, "__global__", at + 1)) {
    const std::size_t type = find_word(code, "void", at);
    if (type == kNotFound || code.find_first_of(";{#", at) < type) continue;
    const std::size_t open = code.find('(', type);
    const std::size_t close = code.find(')', open);
    if (close == kNotFound) continue;
    const std::size_t end = code.find_last_not_of(kSpaces, open - 1) + 1;
    std::size_t start = end;
    while (start > type && in_word(code[start - 1])) --start;
    if (start == type || start == end) continue;
    const std::size_t last = code.find_last_of("(,", close) + 1;
    const std::size_t first = code.find_last_of(";}>", at) + 1;
    entries.push_back(
        {.name = std::string(code.substr(start, end - start)),
         .offset = start,
         .line = 1 + static_cast<int>(std::ranges::count(code.substr(0, start), '\n')),
         .last_parameter = std::string(trim(code.substr(last, close - last))),
         .is_plain = has_word(code.substr(first, at - first), "extern")});
  }
  return entries;
}

std::string without_launches(std::string_view text) {
  const std::string code = without_comments(text);
  std::string rest(text);
  for (std::size_t at = 1; at < code.size();
       at = is_quote(code[at]) ? literal_end(code, at) : at + 1) {
    if (code.compare(at, 3, "<<<") != 0) continue;
    const std::size_t close = code.find(">>>", at);
    if (close == kNotFound || code.find(';', at) < close) continue;
    const std::size_t end = call_end(code, code.find_first_not_of(kSpaces, close + 3));
    if (end == kNotFound) continue;
    for (std::size_t next = name_start(code, at); next < end; ++next) {
      // A backslash may continue a macro.
      if (text[next] != '\n' && text[next] != '\r' && text[next] != '\\') rest[next] = ' ';
    }
  }
  return rest;
}

std::vector<std::string> includes_in(std::string_view code) {
  std::vector<std::string> names;
  for (std::string_view line : split(code, '\n')) {
    if (!line.starts_with('#')) continue;
    line = trim(line.substr(1));
    if (!line.starts_with("include")) continue;
    line = trim(line.substr(std::string_view("include").size()));
    const bool is_plain = line.starts_with('"') || line.starts_with('<');
    names.emplace_back(is_plain ? line.substr(1, line.find_first_of("\">", 1) - 1) : "");
  }
  return names;
}

Included included_by(const std::string& path, const std::vector<std::string>& include_dirs) {
  Included included{.files = {path}};
  for (std::size_t next = 0; next < included.files.size(); ++next) {
    const std::string code = without_comments(read_whole(included.files[next]).value_or(""));
    included.code += code + "\n";
    std::vector<std::string> folders = {fs::path(included.files[next]).parent_path(),
                                        fs::path(path).parent_path()};
    folders.insert(folders.end(), include_dirs.begin(), include_dirs.end());
    for (const std::string& name : includes_in(code)) {
      if (name.empty()) {
        included.complete = false;
        continue;
      }
      for (const std::string& folder : folders) {
        std::error_code error;
        const std::string file = fs::canonical(fs::path(folder) / name, error);
        if (!error && std::ranges::count(included.files, file) == 0) included.files.push_back(file);
      }
    }
  }
  return included;
}

}  // namespace shapewright::opkit
