#include "report/html/sections.h"

namespace shapewright::html {
namespace {

std::string_view tone_of(PaddingVerdict verdict) {
  if (verdict == PaddingVerdict::kExact) return "good";
  return verdict == PaddingVerdict::kLeaks ? "bad" : "warn";
}

Html output_row(const OutputPadding& output) {
  Html why = Html::text(output.reason);
  for (const Border& border : output.borders)
    why +=
        compose("<div>up to {} at the end of axis {} may change</div>", border.width, border.axis);
  return compose(R"(<tr><td class="code">{}</td><td>{}</td><td class="code">{}</td>)"
                 R"(<td class="prose">{}</td></tr>)"
                 "\n",
                 output.name, badge(tone_of(output.verdict), to_string(output.verdict)),
                 output.node, why);
}

}  // namespace

Section padding_section(const PaddingResult& padding) {
  Html symbols;
  for (const std::string& symbol : padding.pad)
    symbols += compose("{}<code>{}</code>", symbols.empty() ? "" : ", ", symbol);
  Html rows;
  for (const OutputPadding& output : padding.outputs) rows += output_row(output);
  Html relied;
  for (const auto& [input, value] : padding.fills)
    relied += compose("<li><code>{}</code> is padded with {}</li>", input, value);
  for (const std::string& assumption : padding.assumptions)
    relied += compose("<li>{}</li>", assumption);

  Html body = compose(
      "<p>Does padding {} up to a gear, and cropping the outputs, change them?</p>{}", symbols,
      table(compose("<th>Output</th><th>Verdict</th><th>At</th><th>Why</th>"), rows));
  if (!relied.empty()) body += compose(R"(<h3>This assumes</h3><ul class="short">{}</ul>)", relied);
  return {"padding", "Padding", "worked out from the graph; nothing was run", body};
}

}  // namespace shapewright::html
