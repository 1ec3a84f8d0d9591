#include "analysis/inputs.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "analysis/dim_name.h"
#include "analysis/flags.h"
#include "analysis/labels.h"
#include "base/text.h"
#include "ops/declared.h"
#include "symbolic/algebra.h"

namespace shapewright {
namespace {

/// Turns declared dims and flags into formulas, as text, over uniquely named symbols.
class Namer {
 public:
  Namer(const Module& module, std::vector<ShapeFlag> flags, std::set<std::string> believed)
      : module_(module), flags_(std::move(flags)), believed_(std::move(believed)) {
    for (const Declaration& input : module.graph.inputs) {
      for (const DeclaredDim& dim : input.type.dims.value_or(std::vector<DeclaredDim>())) {
        if (is_identifier(dim.name)) taken_.emplace(dim.name);
      }
    }
    plain_ = taken_;
    for (const ShapeFlag& flag : flags_) {
      for (const DimFlag& dim : flag.dims) reserve_names_in(dim.name);
    }
    for (const Declaration& input : module.graph.inputs) note_flags(input);
  }

  /// The formula for each dim; empty if the rank is unknown.
  std::optional<std::vector<std::string>> dims_of(const Declaration& input) {
    const ShapeFlag* flag = flag_for(input);
    if (flag == nullptr && !input.type.dims) return std::nullopt;
    std::vector<std::string> dims(flag != nullptr ? flag->dims.size() : input.type.dims->size());
    for (std::size_t k = 0; k < dims.size(); ++k) {
      const DeclaredDim declared = input.type.dims ? (*input.type.dims)[k] : DeclaredDim();
      dims[k] =
          flag != nullptr ? flagged(input, k, declared, flag->dims[k]) : own(input, k, declared);
    }
    return dims;
  }

  /// What a name in the model's own formulas is called now.
  std::string_view renamed(std::string_view name) const {
    const auto found = aliases_.find(name);
    return found == aliases_.end() ? name : found->second;
  }

  Dims sizes;
  Ranges ranges;
  std::map<std::string, std::string> labels;
  std::vector<Diagnostic> diagnostics;

 private:
  void reserve_names_in(std::string_view formula) {
    for (const std::string& name : names_in_formula(formula).value_or(std::vector<std::string>())) {
      taken_.insert(name);
    }
  }

  const ShapeFlag* flag_for(const Declaration& input) const {
    const auto found = std::ranges::find(flags_, module_.name_of(input.value), &ShapeFlag::input);
    return found == flags_.end() ? nullptr : &*found;
  }

  void note_flags(const Declaration& input) {
    const ShapeFlag* flag = flag_for(input);
    if (flag != nullptr && !input.type.wrappers.empty()) {
      throw UsageError(fmt::format("--input-shape: {} is not a tensor", quote(flag->input)));
    }
    if (!input.type.dims) return;
    const std::vector<DeclaredDim>& declared = *input.type.dims;
    for (const DeclaredDim& dim : declared) {
      if (is_formula(dim.name)) reserve_names_in(dim.name);
    }
    if (flag == nullptr) return;
    if (flag->dims.size() != declared.size()) {
      throw UsageError(fmt::format("--input-shape gives {} {} dims, but it has {}",
                                   quote(flag->input), flag->dims.size(), declared.size()));
    }
    for (std::size_t k = 0; k < declared.size(); ++k) {
      if (is_placeholder(declared[k].name) || flag->dims[k].size) continue;
      kept_dynamic_.emplace(declared[k].name);
      if (!flag->dims[k].name.empty()) aliases_.emplace(declared[k].name, flag->dims[k].name);
    }
  }

  // "past + seq" is a formula, but "batch-size" is a name unless "batch" and "size" are dims.
  bool is_formula(std::string_view text) const {
    const auto names = is_identifier(text) ? std::nullopt : names_in_formula(text);
    if (!names) return false;
    return text.find('-') == std::string_view::npos ||
           text.find_first_of(" +*/%(") != std::string_view::npos ||
           std::ranges::all_of(*names,
                               [&](const std::string& name) { return plain_.contains(name); });
  }

  std::string unique(const std::string& stem) {
    std::string name = stem;
    for (int n = 2; !taken_.insert(name).second; ++n) name = fmt::format("{}_{}", stem, n);
    return name;
  }

  std::string fresh(const Declaration& input, std::size_t axis) {
    return unique(to_identifier(fmt::format("{}_dim{}", module_.name_of(input.value), axis)));
  }

  std::string with_aliases(std::string_view formula) const {
    if (aliases_.empty()) return std::string(formula);
    symbolic::Scope scratch;
    std::map<std::string, Expr, std::less<>> symbols;
    const std::function<Expr(std::string_view)> lookup = [&](std::string_view name) {
      const auto [entry, is_new] = symbols.try_emplace(std::string(name));
      if (is_new) entry->second = scratch.symbol(entry->first);
      return entry->second;
    };
    const auto through_alias = [&](std::string_view name) {
      return parse_formula(renamed(name), lookup).value_or(0);
    };
    return to_string(parse_formula(formula, through_alias).value_or(0));
  }

  std::string labelled(const Declaration& input, std::size_t axis, const std::string& formula) {
    if (believed_.contains(formula) || parse_integer(formula)) return formula;
    const auto [entry, is_new] = labels.try_emplace(formula);
    if (is_new) entry->second = fresh(input, axis);
    return entry->second;
  }

  // A dim as the model declares it.
  std::string own(const Declaration& input, std::size_t axis, const DeclaredDim& dim) {
    if (dim.value >= 0) return std::to_string(dim.value.value_or(0));
    if (is_placeholder(dim.name)) return fresh(input, axis);
    if (is_identifier(dim.name) || aliases_.contains(dim.name))
      return std::string(renamed(dim.name));
    if (is_formula(dim.name)) return labelled(input, axis, with_aliases(dim.name));
    const auto [entry, is_new] = cleaned_.try_emplace(dim.name);
    if (is_new) entry->second = unique(to_identifier(dim.name));
    return entry->second;
  }

  std::string flagged(const Declaration& input, std::size_t axis, const DeclaredDim& dim,
                      const DimFlag& flag) {
    const bool is_fixed = dim.value >= 0;
    if (is_fixed && flag.size != dim.value) {
      diagnostics.push_back(
          {"input-shape-override", Severity::kWarning, "",
           fmt::format("--input-shape changes axis {} of {}, which the model fixes at {}", axis,
                       quote(module_.name_of(input.value)), dim.value.value_or(0)),
           "exporters often bake a fixed size into constants; export the axis as dynamic"});
    }
    if (!flag.name.empty()) return flag.name;
    if (is_fixed && flag.size) return std::to_string(*flag.size);
    std::string name = is_fixed ? fresh(input, axis) : own(input, axis, dim);
    if (flag.size) {
      // The size goes to the model's symbol, so that an illegal one gets its nearest legal sizes.
      const auto earlier = sizes.find(name);
      const bool conflicts = earlier != sizes.end() && earlier->second != *flag.size;
      if (!is_identifier(name)) return std::to_string(*flag.size);
      if (conflicts || kept_dynamic_.contains(dim.name)) name = fresh(input, axis);
      sizes[name] = *flag.size;
    } else if (flag.range) {
      const auto earlier = ranges.find(name);
      if (!is_identifier(name) || (earlier != ranges.end() && earlier->second != *flag.range)) {
        name = fresh(input, axis);
      }
      ranges[name] = *flag.range;
    }
    return name;
  }

  const Module& module_;
  std::vector<ShapeFlag> flags_;
  std::set<std::string> believed_;
  std::set<std::string, std::less<>> taken_;
  /// The identifiers that name a whole dim in the model.
  std::set<std::string, std::less<>> plain_;
  /// The model's names for dims that some flag leaves dynamic.
  std::set<std::string, std::less<>> kept_dynamic_;
  std::map<std::string, std::string, std::less<>> aliases_;
  std::map<std::string_view, std::string> cleaned_;
};

using DimTexts = std::vector<std::optional<std::vector<std::string>>>;

// Names that stand alone come before those that appear only in formulas.
std::vector<std::string> symbol_names(const DimTexts& texts) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const bool alone : {true, false}) {
    for (const std::optional<std::vector<std::string>>& dims : texts) {
      for (const std::string& text : dims.value_or(std::vector<std::string>())) {
        if (is_identifier(text) != alone || parse_integer(text)) continue;
        for (const std::string& name :
             alone ? std::vector{text}
                   : names_in_formula(text).value_or(std::vector<std::string>())) {
          if (seen.insert(name).second) names.push_back(name);
        }
      }
    }
  }
  return names;
}

// Adds the user's entries to `into`, under the names that their symbols have.
template <class Map>
void merge(std::string_view flag, const Map& given, const Namer& namer,
           std::span<const std::string> names, Map& into) {
  for (const auto& [key, value] : given) {
    const std::string name =
        std::ranges::count(names, key) > 0 ? key : to_identifier(namer.renamed(key));
    if (std::ranges::count(names, name) == 0) {
      throw UsageError(fmt::format("{}: the model has no symbol {}{}", flag, quote(key),
                                   suggest(key, names, "symbols")));
    }
    if (into.try_emplace(name, value).first->second != value) {
      throw UsageError(fmt::format("{} and --input-shape disagree about {}", flag, quote(name)));
    }
  }
}

// Narrows the ranges to those that the model records. A range that is open at the top ends where
// the model's does.
void keep_to_valid_sizes(const Module& module, const DimTexts& texts, Namer& namer) {
  const Ranges asked = namer.ranges;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const auto& dims = module.graph.inputs[i].type.dims;
    const auto& names = texts[i];
    for (std::size_t axis = 0; dims && names && axis < dims->size(); ++axis) {
      const std::optional<ValidSizes>& valid = (*dims)[axis].valid;
      const std::string& name = (*names)[axis];
      if (!valid || (valid->min == 0 && !valid->max) || !is_identifier(name)) continue;
      const auto require = [&](std::int64_t size) {
        if (size >= valid->min && size <= valid->max.value_or(size)) return;
        throw UsageError(fmt::format(
            "{}={} is beyond this model: it was written for {}={}, and its results may be wrong "
            "elsewhere; run `fix` or `infer -o` on the original with a wider --range",
            name, size, name, to_string(*valid)));
      };
      if (const auto size = namer.sizes.find(name); size != namer.sizes.end())
        require(size->second);
      if (const auto range = asked.find(name); range != asked.end()) {
        require(range->second.max.value_or(range->second.min));
        require(range->second.min);
      }
      Range& range = namer.ranges.try_emplace(name, Range{.min = 0}).first->second;
      range.min = std::max(range.min, valid->min);
      if (valid->max) range.max = std::min(range.max.value_or(kInt64Max), *valid->max);
    }
  }
}

// Axes that the model records under one name must stay one size. `size_of` reads a dim's text.
void keep_ties(const Module& module, const DimTexts& texts,
               const std::function<Expr(const std::string&)>& size_of) {
  std::map<std::string_view, Expr> named;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const Declaration& input = module.graph.inputs[i];
    const auto& dims = input.type.dims;
    const auto& given = texts[i];
    for (std::size_t axis = 0; dims && given && axis < dims->size(); ++axis) {
      const DeclaredDim& dim = (*dims)[axis];
      if (!dim.valid || is_placeholder(dim.name)) continue;
      const Expr size = size_of((*given)[axis]);
      const Expr tied = named.try_emplace(dim.name, size).first->second;
      if (size == tied) continue;
      throw UsageError(fmt::format(
          "--input-shape gives {} the sizes {} and, in {}, {}, but this model was written for one, "
          "and its "
          "results may be wrong elsewhere; run `fix` on the original with an --input-shape that "
          "names the dims apart",
          quote(dim.name), to_string(tied), quote(module.name_of(input.value)), to_string(size)));
    }
  }
}

SymbolInfo symbol_info(const std::string& name, const Ranges& ranges, const Dims& sizes) {
  SymbolInfo symbol{.name = name};
  const auto range = ranges.find(name);
  const auto size = sizes.find(name);
  if (range != ranges.end()) symbol.range = range->second;
  if (size != sizes.end()) symbol.value = size->second;
  if (range == ranges.end() && symbol.value == 0) symbol.range.min = 0;
  const std::int64_t most = symbol.range.max.value_or(kInt64Max);
  if (symbol.range.min < 0 || most < symbol.range.min) {
    throw UsageError(fmt::format("the range of {} is empty or negative", quote(name)));
  }
  if (symbol.value && (*symbol.value < symbol.range.min || *symbol.value > most)) {
    throw UsageError(fmt::format("{}={} is outside its range, {}..{}", name, *symbol.value,
                                 symbol.range.min, symbol.range.max ? std::to_string(most) : ""));
  }
  return symbol;
}

Inputs declare_with(const Module& module, const InferOptions& options,
                    std::set<std::string> believed, symbolic::Scope& scope) {
  const std::vector<Declaration>& declared = module.graph.inputs;
  std::vector<std::string> input_names;
  input_names.reserve(declared.size());
  for (const Declaration& input : declared) input_names.emplace_back(module.name_of(input.value));
  Namer namer(module, parse_input_shape(options.input_shape, input_names), std::move(believed));
  DimTexts texts;
  for (const Declaration& input : declared) {
    const bool has_dims =
        std::ranges::count(input.type.wrappers, DeclaredType::Wrapper::kOptional) ==
        std::ssize(input.type.wrappers);
    texts.push_back(has_dims ? namer.dims_of(input) : std::nullopt);
  }
  const std::vector<std::string> names = symbol_names(texts);
  merge("--dims", options.dims, namer, names, namer.sizes);
  merge("--range", options.ranges, namer, names, namer.ranges);

  Inputs inputs{.stated_ranges = namer.ranges,
                .labels = std::move(namer.labels),
                .diagnostics = std::move(namer.diagnostics)};
  keep_to_valid_sizes(module, texts, namer);
  std::unordered_map<std::string_view, Expr> symbols;
  for (const std::string& name : names) {
    const Range range =
        inputs.symbols.emplace_back(symbol_info(name, namer.ranges, namer.sizes)).range;
    symbols[name] = scope.symbol(name, {range.min, range.max.value_or(kInt64Max)});
  }
  const std::function<Expr(std::string_view)> lookup = [&](std::string_view name) {
    return symbols.at(name);
  };
  const auto sized = [&](std::string_view name) {
    const auto size = namer.sizes.find(std::string(name));
    return size == namer.sizes.end() ? lookup(name) : Expr(size->second);
  };
  if (!options.input_shape.empty()) {
    keep_ties(module, texts, [&](const std::string& text) {
      return is_identifier(text) ? sized(text) : parse_formula(text, sized).value_or(0);
    });
  }
  for (std::size_t i = 0; i < declared.size(); ++i) {
    DeclaredType type = declared[i].type;
    const std::vector<std::string> dims = texts[i].value_or(std::vector<std::string>());
    if (texts[i]) type.dims.emplace(dims.size());
    const auto read_dim = [&](std::size_t axis, const DeclaredDim&) {
      return is_identifier(dims[axis]) ? lookup(dims[axis])
                                       : parse_formula(dims[axis], lookup).value_or(0);
    };
    const auto length = [&] {
      return scope.add_symbol({.name = to_identifier(input_names[i] + "_length"),
                               .origin = symbolic::Origin::kData,
                               .range = {0, kInt64Max},
                               .node = input_names[i]});
    };
    Value& value = inputs.values.emplace_back(value_of_type(type, read_dim, length));
    if (value.reason && type.wrappers.empty()) {
      value.reason = std::make_shared<const std::string>(
          fmt::format("input {} has no declared shape", quote(input_names[i])));
      inputs.diagnostics.push_back({"unknown-input-shape", Severity::kWarning, "", *value.reason,
                                    "give it one with --input-shape"});
    }
  }
  return inputs;
}

bool may_have_labels(const Module& module) {
  const auto is_spelled_out = [](const DeclaredDim& dim) {
    return !is_identifier(dim.name) && !is_placeholder(dim.name);
  };
  return std::ranges::any_of(module.graph.inputs, [&](const Declaration& input) {
    return input.type.dims && std::ranges::any_of(*input.type.dims, is_spelled_out);
  });
}

}  // namespace

bool Inputs::has_sizes() const {
  return std::ranges::any_of(symbols, [](const SymbolInfo& s) { return s.value.has_value(); });
}

std::vector<Value> Inputs::bound_values() const {
  return values_with([&](std::int32_t index) -> std::optional<Expr> {
    return symbols.at(static_cast<std::size_t>(index)).value;
  });
}

std::vector<Value> Inputs::values_with(
    const std::function<std::optional<Expr>(std::int32_t)>& size_of) const {
  const auto bind = [&](Expr e) { return symbolic::substitute(e, size_of); };
  const auto bound = [&](Value value) {
    for (std::size_t k = 0; value.shape && k < value.shape->size(); ++k)
      (*value.shape)[k] = bind((*value.shape)[k]);
    return value;
  };
  std::vector<Value> result;
  for (const Value& value : values) {
    result.push_back(bound(value));
    if (value.maybe)
      result.back().maybe =
          std::make_shared<const Maybe>(value.maybe->present, bound(value.maybe->content));
  }
  return result;
}

Inputs declare_inputs(const Module& module, const InferOptions& options, symbolic::Scope& scope,
                      Labels labels) {
  std::set<std::string> believed;
  if (labels == Labels::kConfirmed && may_have_labels(module)) {
    // Without the sizes and ranges, so that the model has the same symbols whatever they are.
    const auto trial = std::make_shared<symbolic::Scope>();
    const Inputs free = declare_with(module, {.input_shape = options.input_shape}, {}, *trial);
    // The pass does not outlive this call, so it need not own the module.
    const std::shared_ptr<const Module> borrowed(std::shared_ptr<void>(), &module);
    if (!free.labels.empty()) {
      believed = confirmed_labels(borrowed, trial, free,
                                  options.registry ? *options.registry : Registry());
    }
  }
  return declare_with(module, options, std::move(believed), scope);
}

}  // namespace shapewright
