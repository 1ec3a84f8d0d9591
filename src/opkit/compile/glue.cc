#include "opkit/compile/glue.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "opkit/compile/cache.h"

namespace shapewright::opkit {
namespace {

// Calls an entry with as many arguments as it takes. With one left out, the one before the last may
// be the workspace or the tiling data. It stands at the entry's line, so that errors do too.
constexpr std::string_view kCaller =
    "template <class... P, decltype(sizeof 0)... I> "
    "static void shapewright_spread(void (*entry)(P...), unsigned char* const* given, "
    "std::index_sequence<I...>) {{ "
    "entry((P)given[I == {ports} && sizeof...(P) == {ports} + 1 ? {last} : I]...); }} "
    "template <class... P> static void shapewright_call(void (*entry)(P...), "
    "unsigned char* const* given) {{ "
    "static_assert(sizeof...(P) >= {ports} && sizeof...(P) <= {ports} + 2, \"the entry must take "
    "the {ports} inputs and outputs of the definition, then the workspace and the tiling data\"); "
    "shapewright_spread(entry, given, std::index_sequence_for<P...>()); }} "
    "extern \"C\" __attribute__((visibility(\"default\"))) void {symbol}("
    "unsigned char* const* given) {{ shapewright_call(&::{entry}, given); }}\n";

// The name or number after `at`, past any brackets and comparison.
std::string_view word_after(std::string_view code, std::size_t at) {
  const std::size_t start = std::min(code.find_first_not_of(" \t(=!", at), code.size());
  return code.substr(start, code.find_first_of(" \t\r\n();,&|", start) - start);
}

// Of a number, or of a macro or constant that is defined as one.
std::optional<std::uint64_t> value_of(std::string_view word, std::string_view code) {
  const auto number = [](std::string_view digits) -> std::optional<std::uint64_t> {
    if (digits.empty() || digits[0] < '0' || digits[0] > '9') return std::nullopt;
    return std::strtoull(std::string(digits).c_str(), nullptr, 0);
  };
  if (word.empty() || number(word)) return number(word);
  return number(word_after(code, find_word(code, word) + word.size()));
}

bool tests_key_at_compile_time(std::string_view code) {
  if (has_word(code, "TILING_KEY_VAR")) return true;
  return std::ranges::any_of(split(code, '\n'), [](std::string_view line) {
    const bool is_condition = line.starts_with('#') &&
                              (has_word(line, "if") || has_word(line, "elif")) &&
                              !has_word(line, "define");
    return has_word(line, "TILING_KEY_IS") && (is_condition || has_word(line, "constexpr"));
  });
}

}  // namespace

KernelSource::KernelSource(Source source, const std::string& function,
                           const std::vector<std::string>& defines)
    : source_(std::move(source)),
      entry_{.name = function},
      included_(included_by(source_.path, source_.include_dirs)) {
  const std::optional<std::string> text = read_whole(source_.path);
  if (!text) throw FileError("cannot read " + quote(source_.path));
  text_ = without_launches(*text);
  if (text_.starts_with("\xEF\xBB\xBF")) text_.erase(0, 3);
  for (const std::string& define : defines) included_.code += define + "\n";
  needs_key_ = tests_key_at_compile_time(included_.code);

  const std::vector<Entry> entries = entries_in(without_comments(text_));
  if (const auto named = std::ranges::find(entries, function, &Entry::name);
      named != entries.end()) {
    entry_ = *named;
  } else if (!entries.empty() &&
             std::ranges::count(entries, entries[0].name, &Entry::name) == std::ssize(entries)) {
    entry_ = entries[0];
    warnings_.push_back({.code = "kernel-name",
                         .severity = Severity::kWarning,
                         .node = fmt::format("{}:{}", source_.path, entry_.line),
                         .message = fmt::format("the entry is called {}, but CANN looks for {}",
                                                entry_.name, function),
                         .hint = "rename it after the operator's type, in snake case"});
  }

  is_plain_ = !entries.empty() && std::ranges::all_of(entries, &Entry::is_plain);

  // A device has no C library, so a kernel may be called sqrt, div or select.
  if (entry_.offset == 0 || ::dlsym(RTLD_DEFAULT, entry_.name.c_str()) == nullptr) return;
  for (std::size_t left = entries.size(); left-- > 0;) {
    const Entry& entry = entries[left];
    if (entry.name == entry_.name) text_.insert(entry.offset + entry.name.size(), "_kernel");
  }
  entry_.name += "_kernel";
}

std::vector<std::uint64_t> KernelSource::compile_time_keys() const {
  if (!needs_key_) return {};
  const std::string_view code = included_.code;
  std::set<std::uint64_t> keys;
  for (const std::string_view test : {"TILING_KEY_IS", "TILING_KEY_VAR"}) {
    for (std::size_t at = find_word(code, test); at != kNotFound;
         at = find_word(code, test, at + 1)) {
      if (const auto key = value_of(word_after(code, at + test.size()), code)) keys.insert(*key);
    }
  }
  if (keys.empty()) return {0};
  return {keys.begin(), keys.end()};
}

bool KernelSource::can_see(std::string_view macro) const {
  // Pasting can spell any name.
  return !included_.complete || included_.code.find("##") != std::string::npos ||
         has_word(included_.code, macro);
}

std::string KernelSource::glue(const wire::Variant& variant) const {
  std::string text;
  for (const std::string_view line : split(variant.macros, '\n')) {
    const std::vector<std::string_view> words = split(line, ' ');
    // The emulator's own headers read the chip's macros, which start with underscores.
    if (words.size() < 2 || words[1].starts_with("__") || can_see(words[1]))
      text.append(line).append("\n");
  }
  if (variant.has_tiling_key && (variant.depends_on_key || needs_key_))
    text += fmt::format("#define TILING_KEY_VAR {}ULL\n", variant.tiling_key);
  text += "#include <utility>\n#include \"kernel_operator.h\"\n" + variant.tiling_structs;

  const std::string file = string_literal(source_.path);
  text += fmt::format("\n#line 1 {}\n{}\n\n#line {} {}\n", file, text_, entry_.line, file);
  const bool ends_with_tiling = to_lower(entry_.last_parameter).find("til") != std::string::npos;
  const std::string arguments = variant.template_arguments.empty() || is_plain_
                                    ? ""
                                    : fmt::format("<{}>", variant.template_arguments);
  return text + fmt::format(kCaller, fmt::arg("ports", variant.ports),
                            fmt::arg("last", variant.ports + (ends_with_tiling ? 1 : 0)),
                            fmt::arg("symbol", wire::kEntrySymbol),
                            fmt::arg("entry", entry_.name + arguments));
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') literal += '\\';
    literal += c == '\n' ? std::string("\\n") : std::string(1, c);
  }
  return literal + '"';
}

}  // namespace shapewright::opkit
