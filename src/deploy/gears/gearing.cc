#include "deploy/gears/gearing.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "analysis/dim_name.h"
#include "analysis/flags.h"
#include "ascend/gear_rules.h"
#include "ascend/verdict.h"
#include "base/dims_text.h"
#include "base/text.h"
#include "deploy/gears/geared_model.h"
#include "program/plan_data.h"

namespace shapewright::gears {
namespace {

// A dim may be called by its name in the model, as for --dims.
Dims by_symbol(const Dims& typed) {
  Dims gear;
  for (const auto& [name, size] : typed) {
    if (!gear.try_emplace(to_identifier(name), size).second)
      throw UsageError(fmt::format("--gears: {} is named twice", quote(to_identifier(name))));
  }
  return gear;
}

std::vector<Diagnostic> illegal_gears(const InferResult& inference, std::span<const Dims> gears) {
  std::vector<Diagnostic> errors;
  ShapeProgram program = compile(inference);
  for (const Dims& gear : gears) {
    const Sizes sizes =
        program::sizes_in_order(program.symbols().first(program.input_symbol_count()), gear);
    const ShapeProgram::Violation* violation = program.run(sizes);
    if (violation == nullptr) continue;
    errors.push_back(
        {.code = "illegal-size",
         .node = violation->node,
         .message = fmt::format("the gear {} is not legal: {}", dims_text(gear),
                                program::violation_text(*violation)),
         .hint = "`shapewright infer` with those --dims gives the nearest legal sizes"});
  }
  return errors;
}

// The formulas allow every gear. `typed` is how the user's own flags spell them.
Gearing judge_legal(deploy::Subject& subject, std::vector<Dims> dims,
                    std::optional<ascend::GearedBuild> typed) {
  Gearing gearing{.dims = std::move(dims)};
  const std::vector<Dims>& gears = gearing.dims;
  std::vector<Diagnostic>& found = gearing.diagnostics = subject.errors_beyond_formulas(gears);
  gearing.is_legal = found.empty();
  if (!gearing.is_legal || gears.empty()) return gearing;
  const Dims& largest = gears[ascend::largest_gear(subject.inference(), gears)];
  for (const auto& entry : largest) {
    const auto differs = [&](const Dims& gear) { return gear.at(entry.first) != entry.second; };
    if (std::ranges::any_of(gears, differs)) gearing.padded.push_back(entry.first);
  }
  found = ascend::obstacles_to_gears(subject.at(largest), subject.target());
  const auto has_a_0 = [](const Dims& gear) {
    return std::ranges::count(gear, 0, &Dims::value_type::second) > 0;
  };
  if (const auto empty = std::ranges::find_if(gears, has_a_0); empty != gears.end())
    add_new(found, ascend::obstacles_to_gears(subject.at(*empty), subject.target()));
  if (std::ssize(gears) > ascend::kMostGears) {
    found.push_back({.code = "invalid-gears",
                     .message = fmt::format("ATC takes at most {} gears, not {}",
                                            ascend::kMostGears, gears.size()),
                     .hint = "let `shapewright gears` choose fewer"});
  }
  gearing.is_legal = std::ranges::count(found, "illegal-size", &Diagnostic::code) == 0;
  if (ascend::rule_out_gears(found, gears.size())) return gearing;
  gearing.atc = typed ? *std::move(typed) : ascend::build_for(subject.inference(), gears);
  ascend::check_build(*gearing.atc, found);
  return gearing;
}

}  // namespace

Gearing judge_gears(deploy::Subject& subject, std::vector<Dims> dims) {
  std::vector<Diagnostic> errors = illegal_gears(subject.inference(), dims);
  if (errors.empty()) return judge_legal(subject, std::move(dims), std::nullopt);
  return {.dims = std::move(dims), .diagnostics = std::move(errors), .is_legal = false};
}

Gearing judge_flags(deploy::Subject& subject, const GearFlags& flags) {
  std::vector<Diagnostic> found;
  std::optional<ascend::ModelGears> gears;
  const std::optional<ascend::GearList> list = ascend::read_gear_flags(flags, found);
  if (list && !has_errors(subject.inference().diagnostics))
    gears = ascend::check_gears(*list, subject.inference(), subject.sizes(), found);
  if (!gears) return {.diagnostics = std::move(found), .is_legal = false};
  Gearing gearing = judge_legal(subject, std::move(gears->dims), std::move(gears->build));
  add_new(gearing.diagnostics, found);
  return gearing;
}

Gearing judge_list(deploy::Subject& subject, std::span<const Dims> listed) {
  const Dims& fixed = subject.sizes().dims;
  std::vector<std::string> symbols;
  for (const SymbolInfo& symbol : subject.inference().symbols) {
    if (symbol.kind == SymbolKind::kInput && !symbol.value) symbols.push_back(symbol.name);
  }
  std::vector<TrafficColumn> columns;
  for (const auto& [name, size] : by_symbol(listed[0])) {
    if (std::ranges::count(symbols, name) == 0 && !fixed.contains(name)) {
      throw UsageError(fmt::format("--gears: the model has no symbol {}{}", quote(name),
                                   suggest(name, symbols, "symbols")));
    }
    columns.push_back({name, name});
  }
  GearedModel model(subject.inference(), columns);
  std::vector<Dims> dims;
  for (const Dims& typed : listed) {
    const Dims gear = by_symbol(typed);
    if (!std::ranges::equal(gear, columns, {}, &Dims::value_type::first, &TrafficColumn::symbol)) {
      throw UsageError(fmt::format("--gears: ({}) and ({}) must name the same symbols",
                                   dims_text(listed[0]), dims_text(gear)));
    }
    Sizes sizes;
    for (const auto& [name, size] : gear) {
      if (size < 0 || (fixed.contains(name) && fixed.at(name) != size)) {
        throw UsageError(fmt::format("--gears: {}={} is {}", name, size,
                                     size < 0 ? "negative" : "not the size that --dims gives"));
      }
      sizes.push_back(size);
    }
    dims.push_back(model.dims(sizes));
    if (std::ranges::count(dims, dims.back()) > 1)
      throw UsageError(fmt::format("--gears: {} is listed twice", dims_text(gear)));
  }
  Gearing gearing = judge_gears(subject, std::move(dims));
  add_new(gearing.diagnostics, model.binding().diagnostics);
  return gearing;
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
