#include "opkit/compile/compiler_output.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <optional>

#include <fmt/core.h>

#include "base/text.h"

namespace shapewright::opkit {
namespace {

constexpr std::string_view kOurs = "shapewright: ";
constexpr std::size_t kMostErrors = 10;

bool contains(std::string_view text, std::string_view part) { return text.find(part) != kNotFound; }

struct Located {
  std::string_view file;
  int line = 0;
  std::string_view rest;
};

// "FILE:LINE:COLUMN: rest", where the column may be missing.
std::optional<Located> locate(std::string_view text) {
  for (std::size_t colon = text.find(':'); colon != kNotFound; colon = text.find(':', colon + 1)) {
    const std::size_t end = text.find_first_not_of("0123456789", colon + 1);
    if (end == colon + 1 || end == kNotFound || (text[end] != ':' && text[end] != ',')) continue;
    const std::size_t rest = std::min(text.find_first_not_of("0123456789:, ", end), text.size());
    const auto line = parse_integer(text.substr(colon + 1, end - colon - 1));
    return Located{text.substr(0, colon), static_cast<int>(line.value_or(0)), text.substr(rest)};
  }
  return std::nullopt;
}

struct Message {
  bool is_error = false;
  std::string_view text;
  // Where it is, then how the compiler came there, innermost first.
  std::vector<Located> trail;
};

// GCC prints the way to a message before it, and only when that has changed. Clang prints it after.
std::vector<Message> messages_in(std::string_view log) {
  std::vector<Message> messages;
  std::vector<Located> instantiations;
  std::vector<Located> includes;
  std::size_t notes = 0;
  for (const std::string_view line : split(log, '\n')) {
    if (line.starts_with("In file included from ") || line.starts_with("from ")) {
      if (!line.starts_with("from ")) includes.clear();
      if (const auto at = locate(line.substr(line.find("from ") + 5))) includes.push_back(*at);
      continue;
    }
    const std::optional<Located> at = locate(line);
    if (!at || contains(at->file, ": ")) {
      if (contains(line, ": In ") || contains(line, ": At ")) instantiations.clear();
      continue;
    }
    const std::string_view kind = at->rest.substr(0, at->rest.find(": "));
    if (kind == "error" || kind == "fatal error" || kind == "warning") {
      Message message{kind != "warning", trim(at->rest.substr(kind.size() + 1)), {*at}};
      message.trail.insert(message.trail.end(), instantiations.begin(), instantiations.end());
      message.trail.insert(message.trail.end(), includes.begin(), includes.end());
      messages.push_back(message);
      notes = 0;
    } else if (kind != "note") {
      instantiations.push_back(*at);
    } else if (!messages.empty() &&
               (contains(at->rest, "in expansion of") || contains(at->rest, "requested here"))) {
      std::vector<Located>& trail = messages.back().trail;
      trail.insert(trail.begin() + static_cast<std::ptrdiff_t>(++notes), *at);
    }
  }
  return messages;
}

// What is in the first quotes from `from` on, less its namespace.
std::string_view quoted_name(std::string_view text, std::size_t from) {
  const std::size_t start = text.find('\'', from) + 1;
  const std::string_view name = text.substr(start, text.find('\'', start) - start);
  return name.substr(name.rfind(':') + 1);
}

// The name of what may be part of Ascend C but is not declared.
std::optional<std::string_view> undeclared_name(std::string_view text) {
  static constexpr auto kBeforeName = std::to_array<std::string_view>(
      {"no member named ", "undeclared identifier ", "no template named ", "no type named ",
       "unknown type name "});
  static constexpr auto kAfterName =
      std::to_array<std::string_view>({" is not a member of ", " was not declared in this scope",
                                       " has not been declared", " does not name a"});
  // Clang's suggestions name things that do exist.
  text = text.substr(0, text.find("; did you mean"));
  std::string_view name;
  for (const std::string_view sign : kBeforeName) {
    if (contains(text, sign)) name = quoted_name(text, text.find(sign));
  }
  for (const std::string_view sign : kAfterName) {
    if (contains(text, sign)) name = quoted_name(text, 0);
  }
  if (name.empty()) return std::nullopt;
  for (const std::string_view scope :
       {"AscendC", "gert::", "'ge'", "ge::", "Ops::", "platform_ascendc"}) {
    if (contains(text, scope)) return name;
  }
  // With no scope to go by: Ascend C spells its calls and types LikeThis, and variables are not.
  const bool is_scoped =
      contains(text, "member") || contains(text, " in namespace") || contains(text, " in '");
  const auto is_lower = [](unsigned char c) { return std::islower(c) != 0; };
  if (is_scoped || is_lower(name[0]) || name[0] == '_' || std::ranges::none_of(name, is_lower))
    return std::nullopt;
  return name;
}

std::string our_words(std::string_view text) {
  text = text.substr(text.rfind(kOurs) + kOurs.size());
  text = text.substr(0, text.rfind(" [-W"));
  if (text.ends_with('"') && std::ranges::count(text, '"') % 2 == 1) text.remove_suffix(1);
  return std::string(text);
}

std::optional<Diagnostic> explain(const Message& message) {
  const std::string_view text = message.text;
  if (!message.is_error) {
    if (contains(text, kOurs)) {
      return Diagnostic{
          .code = "not-on-device", .severity = Severity::kWarning, .message = our_words(text)};
    }
    if (!contains(text, "[-Wreturn-type]")) return std::nullopt;
    return Diagnostic{
        .code = "build-warning", .severity = Severity::kWarning, .message = std::string(text)};
  }
  if (contains(text, kOurs))
    return Diagnostic{.code = "unsupported-call", .message = our_words(text)};
  if (const std::optional<std::string_view> name = undeclared_name(text)) {
    return Diagnostic{.code = "unsupported-call",
                      .message = fmt::format("the emulator has no {}: {}", *name, text),
                      .hint = "if it is not a slip, write it with the calls in docs/emulator.md"};
  }
  Diagnostic error{.code = "build-error", .message = std::string(text)};
  if (contains(text, "No such file") || contains(text, "file not found")) {
    error.hint = "give its folder with --include-dir; the emulator has only some of CANN's headers";
  } else if (contains(text, "no matching") && contains(text, "shapewright_call")) {
    error.message = "the entry's template parameters do not fit the tiling keys";
    error.hint = "declare one key in ASCENDC_TPL_ARGS_DECL for each parameter, in order";
  }
  return error;
}

// A linker's errors, and the driver's, have no form to rely on.
Diagnostic unlocated_error(std::string_view log) {
  const std::vector<std::string_view> lines = split(log, '\n');
  for (const std::string_view sign : {"multiple definition", "undefined", "error"}) {
    for (const std::string_view line : lines) {
      if (contains(line, sign)) return {.code = "build-error", .message = std::string(line)};
    }
  }
  return {.code = "build-error", .message = fmt::format("the compiler failed: {}", lines[0])};
}

}  // namespace

std::vector<Diagnostic> diagnostics_of(const Product& product, const Cache& cache) {
  std::vector<Diagnostic> diagnostics;
  std::size_t errors = 0;
  for (const Message& message : messages_in(product.log)) {
    std::optional<Diagnostic> diagnostic = explain(message);
    if (!diagnostic) continue;
    const auto blamed = std::ranges::find_if(
        message.trail, [&](const Located& at) { return is_users_file(at.file, cache); });
    if (blamed != message.trail.end()) diagnostic->node = place(blamed->file, blamed->line);
    // Later errors on a line follow from its first.
    const auto repeats = [&](const Diagnostic& earlier) {
      return earlier.node == diagnostic->node && earlier.severity == diagnostic->severity;
    };
    if (std::ranges::any_of(diagnostics, repeats)) continue;
    if (message.is_error ? ++errors <= kMostErrors : !diagnostic->node.empty())
      diagnostics.push_back(*diagnostic);
  }
  if (!product.ok() && errors == 0) diagnostics.push_back(unlocated_error(product.log));
  return diagnostics;
}

bool is_users_file(std::string_view path, const Cache& cache) {
  static constexpr auto kSystem = std::to_array<std::string_view>(
      {"/usr/include/", "/include/c++/", "/lib/gcc/", "/lib/clang/", "/libsanitizer/"});
  return path.starts_with('/') && !path.starts_with(cache.path("")) &&
         std::ranges::none_of(kSystem,
                              [path](std::string_view part) { return contains(path, part); });
}

std::string place(std::string_view file, int line) {
  if (file.empty()) return "";
  const std::string path = std::filesystem::path(file).lexically_normal();
  return line > 0 ? fmt::format("{}:{}", path, line) : path;
}

void add_new(std::vector<Diagnostic>& into, const std::vector<Diagnostic>& more) {
  for (const Diagnostic& next : more) {
    const auto same = [&](const Diagnostic& other) {
      return other.code == next.code && other.node == next.node && other.message == next.message;
    };
    if (std::ranges::none_of(into, same)) into.push_back(next);
  }
}

}  // namespace shapewright::opkit
