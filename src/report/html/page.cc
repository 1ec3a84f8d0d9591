#include <algorithm>
#include <filesystem>

#include "analysis/analysis.h"
#include "report/figures.h"
#include "report/html/sections.h"
#include "shapewright/html.h"

namespace shapewright {
namespace html {
namespace {

constexpr const char* kStyle =
#include "embedded/page.css.inc"
    ;
constexpr const char* kScript =
#include "embedded/page.js.inc"
    ;

Html findings_tile(const CheckResult& result) {
  const auto count = [&](Severity severity) {
    return std::ranges::count(result.diagnostics, severity, &Diagnostic::severity);
  };
  const auto errors = count(Severity::kError);
  const auto warnings = count(Severity::kWarning);
  return tile(errors == 0 ? "No errors" : fmt::format("{} error{}", errors, errors == 1 ? "" : "s"),
              fmt::format("and {} warning{}", warnings, warnings == 1 ? "" : "s"),
              errors == 0 ? "good" : "bad");
}

Html engine_tile(const CheckResult& result) {
  const auto count = [&](Engine engine) {
    return std::ranges::count(result.placement, engine, &Placement::engine);
  };
  const auto kernels = std::ssize(result.placement) - count(Engine::kHost) - count(Engine::kFolded);
  return tile(fmt::format("{} of {}", with_commas(count(Engine::kAiCore)), with_commas(kernels)),
              "device nodes on the AI Core, modelled");
}

Html waste_tile(const GearResult& gears) {
  const std::size_t count = gears.gears.size();
  std::string caption = fmt::format("waste with {} gear{}", count, count == 1 ? "" : "s");
  if (gears.score.unserved > gears.unpadded)
    caption += fmt::format("; requests that fit none: {}",
                           with_commas(gears.score.unserved - gears.unpadded));
  return tile(as_percent(gears.score.waste()), caption);
}

Html padding_tile(const PaddingResult& padding) {
  const auto count = [&](PaddingVerdict verdict) {
    return std::ranges::count(padding.outputs, verdict, &OutputPadding::verdict);
  };
  const auto exact = count(PaddingVerdict::kExact);
  const std::string_view short_of_all = count(PaddingVerdict::kLeaks) > 0 ? "bad" : "warn";
  return tile(fmt::format("{} of {}", exact, padding.outputs.size()), "outputs exact when padded",
              exact == std::ssize(padding.outputs) ? "good" : short_of_all);
}

// The sections that apply, each with its headline figure if it has one.
std::vector<Section> sections_of(const CheckResult& result, Html& tiles) {
  tiles = findings_tile(result) + engine_tile(result);
  std::vector sections = {findings_section(result), command_section(result),
                          sizes_section(result.inference)};
  if (result.traffic && result.gears) {
    sections.push_back(gears_section(*result.traffic, *result.gears));
    if (!result.gears->gears.empty()) tiles += waste_tile(*result.gears);
  }
  if (result.padding && !result.padding->outputs.empty()) {
    sections.push_back(padding_section(*result.padding));
    tiles += padding_tile(*result.padding);
  }
  if (result.memory && result.memory->model) {
    sections.push_back(memory_section(*result.memory));
    tiles += tile(in_bytes(static_cast<double>(result.memory->arena)), "arena, an estimate");
  }
  sections.push_back(nodes_section(result));
  return sections;
}

Html page(const CheckResult& result) {
  Html tiles;
  Html links;
  Html main;
  for (const Section& section : sections_of(result, tiles)) {
    links += compose(R"(<a href="#{}">{}</a>)", section.id, section.title);
    main += compose("<section id=\"{}\"><h2>{} <small>{}</small></h2>\n{}</section>\n", section.id,
                    section.title, section.basis, section.body);
  }
  const auto& analysis = result.inference.analysis;
  const std::filesystem::path path = analysis ? analysis->module->path : "";
  return compose(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0} on {1}: shapewright check</title>
<style>
{3}</style>
<noscript><style>tr[hidden] {{ display: table-row; }} .filters {{ display: none; }}</style></noscript>
</head>
<body>
<header>
<h1>{0} <small>on {1} with {2}</small></h1>
<p class="muted">From <code>shapewright check</code>. Nothing here was measured on an NPU.</p>
<div class="tiles">{4}</div>
</header>
<nav>{5}</nav>
<main>
{6}</main>
<script>
{7}</script>
</body>
</html>
)",
                 path.empty() ? "A model" : path.filename().string(), result.target.soc,
                 result.target.precision_mode, Html::trusted(kStyle), tiles, links, main,
                 Html::trusted(kScript));
}

}  // namespace
}  // namespace html

std::string to_html(const CheckResult& result) { return html::page(result).markup(); }

std::string to_html(const Model& model, const CheckOptions& options, const CheckResult& result) {
  CheckResult shown = result;
  // `check` estimates memory only for gears, but the page has room for it in any case.
  if (!shown.memory && !has_errors(shown.diagnostics)) {
    shown.memory = plan_memory(
        model, options.infer,
        {.soc = options.soc, .precision_mode = options.precision_mode, .cann = options.cann});
  }
  return to_html(shown);
}

}  // namespace shapewright
