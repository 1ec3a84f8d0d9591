#include "report/html/markup.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"

namespace shapewright::html {

Html Html::text(std::string_view text) {
  std::string markup;
  for (const char c : printable(text)) {
    switch (c) {
      case '&':
        markup += "&amp;";
        break;
      case '<':
        markup += "&lt;";
        break;
      case '>':
        markup += "&gt;";
        break;
      case '"':
        markup += "&quot;";
        break;
      default:
        markup += c;
    }
  }
  return Html(std::move(markup));
}

Html badge(std::string_view tone, std::string_view label) {
  return compose(R"(<span class="badge {}">{}</span>)", tone, label);
}

Html tile(std::string_view figure, std::string_view caption, std::string_view tone) {
  return compose(R"(<div class="tile {}"><b>{}</b><span>{}</span></div>)", tone, figure, caption);
}

Html table(const Html& head, const Html& rows) {
  return compose(
      "<div class=\"scroll\"><table><thead><tr>{}</tr></thead><tbody>\n{}</tbody></table></div>\n",
      head, rows);
}

Html copyable(std::string_view text) {
  Html words;
  for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    // A block of its own, or a line could break after the "--" of a flag.
    end = std::min(text.find(" --", start), text.find('\n', start));
    if (start > 0) words += text[start - 1] == ' ' ? compose(" ") : compose("\n");
    words += compose("<span>{}</span>", text.substr(start, end - start));
  }
  return compose(
      R"(<div class="copyable"><pre>{}</pre><button type="button" hidden>Copy</button></div>)",
      words);
}

std::string in_bytes(double bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, bytes == std::floor(bytes) || bytes >= 100 ? 0 : 1,
                     kUnits[unit]);
}

}  // namespace shapewright::html
