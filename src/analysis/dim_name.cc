#include "analysis/dim_name.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "symbolic/algebra.h"

namespace shapewright {
namespace {

constexpr std::size_t kMaxFormulaLength = 512;

constexpr auto kKeywords = std::to_array<std::string_view>(
    {"False", "None",     "True",  "and",    "as",   "assert", "async",  "await",    "break",
     "class", "continue", "def",   "del",    "elif", "else",   "except", "finally",  "for",
     "from",  "global",   "if",    "import", "in",   "is",     "lambda", "nonlocal", "not",
     "or",    "pass",     "raise", "return", "try",  "while",  "with",   "yield"});

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
         static_cast<unsigned char>(c) >= 0x80;
}

/// Reads sums, products, `//`, `%`, min, max, floor and ceiling, as SymPy and Python print them.
class FormulaParser {
 public:
  FormulaParser(std::string_view text, const std::function<Expr(std::string_view)>& lookup)
      : rest_(trim(text)), lookup_(lookup) {}

  Expr parse() {
    const Fraction value = sum();
    if (!rest_.empty()) reject();
    return floor_of(value);
  }

 private:
  // `/` is exact until something rounds it.
  struct Fraction {
    Expr top;
    Expr bottom = 1;
  };

  static Expr floor_of(const Fraction& x) { return floor_div(x.top, x.bottom); }

  [[noreturn]] static void reject() { throw UsageError("not a formula"); }

  bool take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_ = trim(rest_.substr(token.size()));
    return true;
  }

  Fraction sum() {
    Fraction x = product();
    for (bool adds = take("+"); adds || take("-"); adds = take("+")) {
      const Fraction y = product();
      x = {x.top * y.bottom + y.top * x.bottom * (adds ? 1 : -1), x.bottom * y.bottom};
    }
    return x;
  }

  Fraction product() {
    for (Fraction x = factor();;) {
      if (take("//")) {
        const Fraction y = factor();
        x = {floor_div(x.top * y.bottom, x.bottom * y.top)};
      } else if (take("%")) {
        x = {mod(floor_of(x), floor_of(factor()))};
      } else if (take("*")) {
        const Fraction y = factor();
        x = {x.top * y.top, x.bottom * y.bottom};
      } else if (take("/")) {
        const Fraction y = factor();
        if (!y.top.is_constant() || y.top == 0) reject();
        x = {x.top * y.bottom, x.bottom * y.top};
      } else {
        return x;
      }
    }
  }

  Fraction factor() {
    if (take("-")) {
      const Fraction x = factor();
      return {-x.top, x.bottom};
    }
    if (take("(")) return closed(sum());
    const std::string_view word = rest_.substr(
        0, static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_word) - rest_.begin()));
    take(word);
    if (const std::optional<std::int64_t> number = parse_integer(word)) return {*number};
    if (!is_identifier(word)) reject();
    return take("(") ? closed({call(to_lower(word))}) : Fraction{lookup_(word)};
  }

  Expr call(std::string_view function) {
    const Fraction first = sum();
    if (function == "ceil" || function == "ceiling") return ceil_div(first.top, first.bottom);
    Expr result = floor_of(first);
    if (function == "floor") return result;
    if (function != "min" && function != "max") reject();
    while (take(","))
      result = function == "min" ? min(result, floor_of(sum())) : max(result, floor_of(sum()));
    return result;
  }

  Fraction closed(const Fraction& inner) {
    if (!take(")")) reject();
    return inner;
  }

  std::string_view rest_;
  const std::function<Expr(std::string_view)>& lookup_;
};

}  // namespace

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_word) &&
         std::ranges::count(kKeywords, text) == 0 && printable(text) == text &&
         to_half_width(text) == text;
}

std::string to_identifier(std::string_view text) {
  if (is_identifier(text)) return std::string(text);
  std::string name;
  for (const char c : printable(to_half_width(text))) {
    if (is_word(c) || (!name.empty() && name.back() != '_')) name += is_word(c) ? c : '_';
  }
  while (name.ends_with('_')) name.pop_back();
  if (name.empty() || is_digit(name[0])) name.insert(0, "d");
  return is_identifier(name) ? name : name + "_";
}

bool is_placeholder(std::string_view text) {
  const std::string lower = to_lower(trim(to_half_width(text)));
  return std::ranges::none_of(lower, is_word) || lower == "none" || lower == "null" ||
         lower == "n/a" || parse_integer(lower).value_or(0) < 0;
}

std::optional<Expr> parse_formula(std::string_view text,
                                  const std::function<Expr(std::string_view name)>& lookup) {
  if (text.size() > kMaxFormulaLength) return std::nullopt;
  try {
    return FormulaParser(text, lookup).parse();
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<std::vector<std::string>> names_in_formula(std::string_view text) {
  symbolic::Scope scratch;
  std::vector<std::string> names;
  const auto lookup = [&](std::string_view name) {
    const auto index = std::ranges::find(names, name) - names.begin();
    if (index == std::ssize(names)) scratch.symbol(names.emplace_back(name));
    return scratch.symbol_at(static_cast<std::int32_t>(index)).expr;
  };
  return parse_formula(text, lookup) ? std::optional(names) : std::nullopt;
}

}  // namespace shapewright
