#include "kernel/words.h"

#include <cctype>
#include <cstdio>
#include <vector>

namespace shapewright::emulator::kernel {
namespace {

constexpr std::size_t kNowhere = std::string::npos;

struct Excerpt {
  std::string text;
  /// Where the line itself ends. Compilers differ in which line of a long call they name.
  std::size_t line_end = 0;
};

Excerpt excerpt_at(Site site) {
  constexpr int kMargin = 3;
  Excerpt excerpt;
  std::FILE* file = std::fopen(site.file, "rb");
  if (file == nullptr) return excerpt;
  for (int line = 1, letter = 0; line <= site.line + kMargin;) {
    letter = std::getc(file);
    if (letter == EOF) break;
    if (line >= site.line - kMargin) excerpt.text += static_cast<char>(letter);
    if (line == site.line) excerpt.line_end = excerpt.text.size();
    if (letter == '\n') ++line;
  }
  std::fclose(file);
  return excerpt;
}

bool is_space(char letter) { return std::isspace(static_cast<unsigned char>(letter)) != 0; }

bool is_in_name(char letter) {
  return letter == '_' || std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

std::string name_before(const std::string& text, std::size_t end) {
  while (end > 0 && !is_in_name(text[end - 1])) --end;
  std::size_t begin = end;
  while (begin > 0 && is_in_name(text[begin - 1])) --begin;
  return text.substr(begin, end - begin);
}

}  // namespace

void Word::append_to(std::string& text) const {
  if (is_number_) {
    text += std::to_string(number_);
  } else {
    text += text_;
  }
}

std::string join(Words words) {
  std::string text;
  for (const Word& word : words) word.append_to(text);
  return text;
}

std::string name_of(Type type) {
  constexpr const char* kNames[] = {"float", "bfloat", "int", "uint", "an opaque type of "};
  return join({kNames[static_cast<int>(type.kind)], type.bytes * 8,
               type.kind == Kind::kOther ? " bits" : ""});
}

std::string place_of(Site site) {
  const std::string_view path = site.file;
  return join({path.substr(path.rfind('/') + 1), ":", site.line});
}

std::string place_of(const Call& call) { return join({call.name, " at ", place_of(call.site)}); }

std::string first_argument(const Call& call, int earlier) {
  const auto [text, line_end] = excerpt_at(call.site);
  std::vector<std::size_t> starts = {text.rfind(call.name, line_end)};
  while (starts[0] != kNowhere && starts[0] > 0) {
    const std::size_t before = text.rfind(call.name, starts[0] - 1);
    if (before == kNowhere || text.find('\n', before) < starts[0]) break;
    starts.insert(starts.begin(), before);
  }
  const std::size_t open = text.find('(', starts[earlier % starts.size()]);
  if (open == kNowhere) return "";
  std::string argument;
  for (std::size_t at = open + 1; at < text.size() && text[at] != ','; ++at) {
    if (!is_space(text[at])) argument += text[at];
  }
  return argument.starts_with("this->") ? argument.substr(6) : argument;
}

std::string object_of(const Call& call) {
  const auto [text, line_end] = excerpt_at(call.site);
  const std::size_t method = text.rfind(call.name, line_end);
  if (method == kNowhere) return "";
  const std::string name = name_before(text, method);
  return name == "template" ? name_before(text, text.rfind(name, method)) : name;
}

std::string variable_at(Site site) {
  const auto [text, line_end] = excerpt_at(site);
  if (line_end < 2) return "";
  const std::size_t mark = text.find_first_of("=({", text.rfind('\n', line_end - 2) + 1);
  return mark < line_end ? name_before(text, mark) : "";
}

}  // namespace shapewright::emulator::kernel
