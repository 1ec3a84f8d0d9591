#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <fmt/core.h>

namespace shapewright::html {

/// Markup. Text gets into it only by being escaped, so a name from a file cannot become a tag.
class Html {
 public:
  Html() = default;
  /// Safe between tags and in an attribute in double quotes.
  static Html text(std::string_view text);
  /// For our own markup alone.
  static Html trusted(std::string markup) { return Html(std::move(markup)); }

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  friend Html operator+(Html first, const Html& second) { return std::move(first += second); }

  const std::string& markup() const { return markup_; }
  bool empty() const { return markup_.empty(); }

 private:
  explicit Html(std::string markup) : markup_(std::move(markup)) {}

  std::string markup_;
};

/// A string that is known when compiling, and so cannot come from a file.
struct Pattern {
  consteval Pattern(const char* literal) : text(literal) {}
  const char* text;
};

template <class T>
auto argument(const T& value) {
  if constexpr (std::is_same_v<T, Html>) {
    return std::string_view(value.markup());
  } else if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else {
    return Html::text(value).markup();
  }
}

/// As fmt::format, but strings are escaped unless they are Html.
template <class... Args>
Html compose(Pattern pattern, const Args&... args) {
  return Html::trusted(fmt::format(fmt::runtime(pattern.text), argument(args)...));
}

/// A titled part of the page, which the navigation links to. `basis` says what its figures rest on.
struct Section {
  std::string_view id;
  std::string_view title;
  std::string basis;
  Html body;
};

/// `tone` is "good", "warn", "bad" or "plain".
Html badge(std::string_view tone, std::string_view label);
/// A headline figure.
Html tile(std::string_view figure, std::string_view caption, std::string_view tone = "plain");
/// `head` holds the <th> cells and `rows` the <tr> rows.
Html table(const Html& head, const Html& rows);
/// One line to paste elsewhere, with a button that copies it.
Html copyable(std::string_view text);
/// "1.5 MiB".
std::string in_bytes(double bytes);

}  // namespace shapewright::html
