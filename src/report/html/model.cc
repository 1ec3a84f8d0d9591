// The sections on the model itself.

#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>

#include "analysis/analysis.h"
#include "ascend/atc_command.h"
#include "ascend/lite_command.h"
#include "base/text.h"
#include "report/figures.h"
#include "report/html/sections.h"
#include "symbolic/print.h"

namespace shapewright::html {
namespace {

using symbolic::to_short_string;

struct EngineStyle {
  Engine engine;
  std::string_view label;
  std::string_view tone;
};

constexpr auto kEngines = std::to_array<EngineStyle>({
    {Engine::kAiCore, "AI Core", "good"},
    {Engine::kAiCpu, "AI CPU", "warn"},
    {Engine::kHost, "host", "plain"},
    {Engine::kFolded, "folded", "plain"},
    {Engine::kUnsupported, "unsupported", "bad"},
    {Engine::kUnknown, "unknown", "warn"},
});

Html finding(const Diagnostic& diagnostic) {
  constexpr std::array kTones = {"plain", "warn", "bad"};
  return compose(
      R"(<li>{}<div>{} <code class="muted whole">[{}]</code><div class="muted">{}</div></div></li>)"
      "\n",
      badge(kTones[static_cast<std::size_t>(diagnostic.severity)], to_string(diagnostic.severity)),
      diagnostic.message, diagnostic.code, diagnostic.hint);
}

std::string type_text(ValueKind kind, DType dtype, const std::optional<Shape>& shape) {
  constexpr std::size_t kLongest = 400;
  if (kind != ValueKind::kTensor) return fmt::format("{} of {}", to_string(kind), to_string(dtype));
  std::string dims = shape ? to_short_string(*shape) : "[...]";
  if (dims.size() > kLongest) dims = dims.substr(0, dims.rfind(' ', kLongest)) + " ...";
  return fmt::format("{}{}", to_string(dtype), dims);
}

// Tensors of one type share a row, so that a decoder's sixty cache tensors take one.
Html tensor_rows(std::string_view role, std::span<const TensorInfo> tensors) {
  std::vector<std::string> types;
  std::map<std::string, std::vector<std::string>> names;
  for (const TensorInfo& tensor : tensors) {
    std::string type = type_text(tensor.kind, tensor.dtype, tensor.shape);
    if (!tensor.reason.empty()) type += fmt::format(" (unknown: {})", tensor.reason);
    if (!names.contains(type)) types.push_back(type);
    names[type].push_back(tensor.name);
  }
  Html rows;
  for (const std::string& type : types) {
    rows += compose(R"(<tr><td class="muted">{}</td><td class="code">{}</td>)"
                    R"(<td class="code prose">{}</td></tr>)",
                    role, list_some(names[type], 3), type);
  }
  return rows;
}

Html symbol_rule(const SymbolInfo& symbol) {
  if (symbol.definition)
    return compose("<code>{} = {}</code>", symbol.name, to_short_string(*symbol.definition));
  if (symbol.kind == SymbolKind::kData) {
    return compose(R"(<code>{}{}</code> <span class="muted">depends on the data at "{}"</span>)",
                   symbol.name, symbol.bound ? " <= " + to_short_string(*symbol.bound) : "",
                   symbol.node);
  }
  if (symbol.value) return compose("<code>{} = {}</code>", symbol.name, *symbol.value);
  if (!symbol.range.max) return compose("<code>{} &gt;= {}</code>", symbol.name, symbol.range.min);
  return compose("<code>{} &lt;= {} &lt;= {}</code>", symbol.range.min, symbol.name,
                 *symbol.range.max);
}

Html legal_rules(const InferResult& result) {
  Html items;
  for (const LegalSizes& legal : result.legal_sizes) {
    std::vector<std::string> nodes;
    for (const std::string& node : legal.nodes) nodes.push_back('"' + node + '"');
    items += compose(R"(<li><code>{}</code> <span class="muted">from {}</span></li>)", legal.text,
                     list_some(nodes, 2));
  }
  for (const SymbolInfo& symbol : result.symbols)
    items += compose("<li>{}</li>", symbol_rule(symbol));
  for (const Constraint& constraint : result.constraints) {
    if (constraint.kind != ConstraintKind::kAssumption) continue;
    items +=
        compose(R"(<li><code>{}</code> <span class="muted">the formulas assume it</span></li>)",
                to_short_string(constraint.expr));
  }
  if (!result.legal_sizes_gap.empty()) items += compose("<li>{}</li>", result.legal_sizes_gap);
  return items.empty() ? items : compose(R"(<h3>Legal sizes</h3><ul class="short">{}</ul>)", items);
}

// In the order of CheckResult::placement.
std::vector<Html> output_shapes(const Analysis& analysis) {
  std::vector<Html> cells;
  for_each_node(analysis.module->graph, [&](const Node& node) {
    Html& cell = cells.emplace_back();
    for (const ValueId id : node.outputs) {
      if (id == kNoValue) continue;
      const Value& value = analysis.value(id);
      cell += compose(R"(<div title="{}">{}</div>)", analysis.module->name_of(id),
                      type_text(value.kind, value.dtype, value.shape));
    }
  });
  return cells;
}

Html node_row(const Placement& placement, const Html& shapes, bool is_hidden) {
  const EngineStyle& style = *std::ranges::find(kEngines, placement.engine, &EngineStyle::engine);
  // The spaces between cells keep a search from matching across them.
  return compose(
      R"(<tr data-engine="{}"{}><td class="code">{}</td> <td>{}</td> <td class="code">{}</td> )"
      R"(<td>{} <div class="muted">{}</div></td> <td class="muted">{} confidence: {}</td></tr>)"
      "\n",
      to_string(placement.engine), is_hidden ? " hidden" : "", placement.node, placement.op, shapes,
      badge(style.tone, style.label), placement.format, to_string(placement.confidence),
      placement.reason);
}

}  // namespace

Section findings_section(const CheckResult& result) {
  constexpr int kMostPerCode = 3;
  std::map<std::string_view, int> seen;
  Html shown;
  Html folded;
  int more = 0;
  for (const Diagnostic& diagnostic : result.diagnostics) {
    const bool repeats = ++seen[diagnostic.code] > kMostPerCode;
    (repeats ? folded : shown) += finding(diagnostic);
    more += repeats ? 1 : 0;
  }
  Html body =
      shown.empty() ? compose("<p>None.</p>") : compose(R"(<ul class="findings">{}</ul>)", shown);
  if (more > 0) {
    body += compose(
        R"(<details><summary>{} more of these kinds</summary><ul class="findings">{}</ul></details>)",
        more, folded);
  }
  return {"findings", "Findings", "", body};
}

Section command_section(const CheckResult& result) {
  if (const std::optional<LiteConversion> lite = lite_conversion(result)) {
    return {"convert", "Convert", "with MindSpore Lite and this config file; it has not been run",
            compose("{}{}", copyable(ascend::shell_line(lite->command)), copyable(lite->config))};
  }
  if (!result.atc) {
    return {"convert", "Convert", "",
            compose("<p>No atc command {}.</p>", has_errors(result.diagnostics)
                                                     ? "until the errors above are fixed"
                                                     : "can describe these inputs")};
  }
  std::vector<std::string> words;
  for (const std::string& word : *result.atc) words.push_back(ascend::shell_word(word));
  return {"convert", "Convert", "this command has not been run",
          copyable(fmt::format("{}", fmt::join(words, " ")))};
}

Section sizes_section(const InferResult& result) {
  const Html rows = tensor_rows("input", result.inputs) + tensor_rows("output", result.outputs);
  return {"sizes", "Sizes", "",
          table(compose("<th></th><th>Tensor</th><th>Type and shape</th>"), rows) +
              legal_rules(result)};
}

Section nodes_section(const CheckResult& result) {
  // Hidden rows cost the browser no layout, which keeps a large model quick.
  constexpr std::size_t kFirstRows = 200;
  std::vector<Html> shapes;
  if (result.inference.analysis) shapes = output_shapes(*result.inference.analysis);
  shapes.resize(result.placement.size());
  Html rows;
  for (std::size_t i = 0; i < shapes.size(); ++i)
    rows += node_row(result.placement[i], shapes[i], i >= kFirstRows);
  Html engines;
  for (const EngineStyle& style : kEngines) {
    const auto count = std::ranges::count(result.placement, style.engine, &Placement::engine);
    if (count == 0) continue;
    engines += compose(
        R"(<button type="button" data-engine="{}" aria-pressed="false">{} <b>{}</b></button>)",
        to_string(style.engine), style.label, with_commas(count));
  }
  return {
      "nodes", "Nodes",
      fmt::format("modelled from the tables of CANN {}", result.target.cann_version),
      compose(
          R"(<div class="filters"><input id="search" type="search" aria-label="Search the nodes" )"
          R"(placeholder="Search names, operators and shapes">{}</div>{})"
          R"(<p class="muted"><span id="matches" role="status"></span> )"
          R"(<button id="more" type="button" data-rows="{}" hidden>Show more</button></p>)",
          engines,
          table(
              compose("<th>Node</th><th>Operator</th><th>Outputs</th><th>Engine</th><th>Why</th>"),
              rows),
          kFirstRows)};
}

}  // namespace shapewright::html
