#include "deploy/gears/build.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/text.h"
#include "deploy/gears/binding.h"
#include "symbolic/scope.h"

namespace shapewright::gears {

Build chosen_build(const InferResult& inference, const Traffic& traffic, const GearResult& gears) {
  Build build{.flags = gears.atc_flags, .dims = gears.dims, .diagnostics = gears.diagnostics};
  if (build.flags.empty()) return build;
  const Binding binding = gears::bind(inference, traffic.columns);
  std::set<std::size_t> padded;
  for (std::size_t i = 0; i < binding.columns.size(); ++i) {
    // Gears that differ are there to be padded to, even if each size in this log has its own.
    const auto pads = [&](const GearBand& band) {
      return band.gear && (band.min[i] < (*band.gear)[i] || (*band.gear)[i] != gears.gears[0][i]);
    };
    const std::optional<std::size_t> symbol = binding.columns[i].symbol;
    if (symbol && std::ranges::any_of(gears.bands, pads)) padded.insert(*symbol);
  }
  // A mask of `past + seq` grows with the gear, even where the model would take a longer one.
  const auto is_padded = [&](std::int32_t symbol) {
    return padded.contains(static_cast<std::size_t>(symbol));
  };
  for (std::size_t i = 0; i < binding.values.size(); ++i) {
    if (std::ranges::any_of(symbolic::symbols_in(binding.values[i]), is_padded))
      build.padded.push_back(inference.symbols[i].name);
  }
  return build;
}

std::vector<Diagnostic> padding_warnings(const PaddingResult& padding) {
  std::vector<Diagnostic> warnings;
  for (const PaddingVerdict verdict :
       {PaddingVerdict::kLeaks, PaddingVerdict::kBorder, PaddingVerdict::kUnknown}) {
    const auto first = std::ranges::find(padding.outputs, verdict, &OutputPadding::verdict);
    if (first == padding.outputs.end()) continue;
    std::vector<std::string> names;
    for (const OutputPadding& output : padding.outputs) {
      if (output.verdict == verdict) names.push_back(quote(output.name));
    }
    const bool is_unknown = verdict == PaddingVerdict::kUnknown;
    const bool is_border = verdict == PaddingVerdict::kBorder;
    warnings.push_back(
        {.code = fmt::format("padding-{}", to_string(verdict)),
         .severity = Severity::kWarning,
         .node = first->node,
         .message =
             fmt::format("padding {} to a gear {} {}{}: {}", list_some(padding.pad, 4),
                         is_unknown ? "is not known to preserve" : "may change",
                         is_border ? "the border of " : "", list_some(names, 2), first->reason),
         .hint = is_border
                     ? "discard that border, or accept the difference there"
                     : "compare padded and unpadded results on real inputs before you deploy"});
  }
  return warnings;
}

void add_new(std::vector<Diagnostic>& all, std::span<const Diagnostic> more) {
  for (const Diagnostic& diagnostic : more) {
    const auto same = [&](const Diagnostic& d) {
      return d.code == diagnostic.code && d.message == diagnostic.message;
    };
    if (std::ranges::none_of(all, same)) all.push_back(diagnostic);
  }
}

}  // namespace shapewright::gears
