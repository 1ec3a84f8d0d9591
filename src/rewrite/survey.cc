#include "rewrite/survey.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "analysis/analysis.h"
#include "analysis/control.h"
#include "analysis/inputs.h"
#include "analysis/value_ranges.h"
#include "ascend/ignored_attributes.h"

namespace shapewright::rewrite {

using ascend::index_of;

namespace {

InferResult infer_for(std::shared_ptr<const Module> module,
                      std::shared_ptr<const Registry> registry, Sizes sizes) {
  InferOptions options{.registry = std::move(registry)};
  if (sizes == Sizes::kAlsoEmpty) {
    symbolic::Scope scope;
    const Inputs inputs = declare_inputs(*module, {}, scope, Labels::kIgnored);
    for (const SymbolInfo& symbol : inputs.symbols) options.ranges[symbol.name] = {.min = 0};
    for (std::size_t i = 0; i < inputs.values.size(); ++i) {
      const Value& value = inputs.values[i];
      const std::optional<Shape>& shape = (value.maybe ? value.maybe->content : value).shape;
      const auto& declared = module->graph.inputs[i].type.dims;
      for (std::size_t k = 0; shape && declared && k < shape->size(); ++k) {
        if ((*declared)[k].valid) options.ranges.erase(to_string((*shape)[k]));
      }
    }
  }
  return infer(std::move(module), options, Labels::kIgnored);
}

}  // namespace

Survey::Survey(std::shared_ptr<const Module> module, std::shared_ptr<const Registry> registry,
               Sizes sizes, const ascend::Target& target)
    : registry_(std::move(registry)),
      sizes_(sizes),
      inference_(infer_for(std::move(module), registry_, sizes)),
      view_(inference_),
      lowering_(view_, target),
      site_of_(index_of(view_.module().node_count)),
      varies_(varies_by_turn(view_.analysis())),
      used_(varies_.size()),
      declared_(varies_.size()) {
  ascend::Findings refusals;
  sites_ = ascend::place_nodes(view_, target, lowering_, refusals);
  for (const ascend::Site& site : sites_.nodes) site_of_[index_of(site.node->id)] = &site;
  ascend::Findings ignored;
  ascend::check_ignored_attributes(view_, sites_, ignored);
  has_signed_mod_ = std::ranges::any_of(ignored.take(), [](const Diagnostic& found) {
    return found.message.find("fmod=0") != std::string::npos;
  });
  scan(view_.module().graph);
}

void Survey::scan(const Graph& graph) {
  for (const auto* list : {&graph.claims, &graph.inputs, &graph.outputs}) {
    for (const Declaration& d : *list) {
      if (d.type.wrappers.empty() && d.type.dtype != DType::kUnknown)
        declared_[index_of(d.value)] = &d.type;
    }
  }
  for (const Declaration& output : graph.outputs) used_[index_of(output.value)] = true;
  for (const Node& node : graph.nodes) {
    for (const ValueId id : node.inputs) {
      if (id != kNoValue) used_[index_of(id)] = true;
    }
    for (const Attribute& attribute : node.attributes) {
      if (attribute.graph) scan(*attribute.graph);
    }
  }
}

const Value& Survey::value(ValueId id) const {
  static const Value unknown;
  if (id == kNoValue || index_of(id) >= varies_.size() || varies_[index_of(id)]) return unknown;
  return view_.analysis().value(id);
}

DType Survey::dtype(ValueId id) const {
  if (id == kNoValue || index_of(id) >= varies_.size()) return DType::kUnknown;
  const DType inferred = view_.analysis().value(id).dtype;
  const DeclaredType* declared = declared_[index_of(id)];
  return inferred == DType::kUnknown && declared != nullptr ? declared->dtype : inferred;
}

std::optional<std::int64_t> Survey::rank(ValueId id) const {
  if (id == kNoValue || index_of(id) >= varies_.size()) return std::nullopt;
  if (const std::optional<Shape>& shape = view_.analysis().value(id).shape) return shape->size();
  const DeclaredType* declared = declared_[index_of(id)];
  if (declared == nullptr || !declared->dims) return std::nullopt;
  return declared->dims->size();
}

namespace {

std::optional<std::vector<std::int64_t>> elements_of(Value value) {
  if (value.cases || value.kind != ValueKind::kTensor) return std::nullopt;
  const Elements* elements = list_elements(value);
  return elements != nullptr ? constant_dims(*elements) : std::nullopt;
}

}  // namespace

std::optional<std::vector<std::int64_t>> Survey::integers(ValueId id) const {
  const Value& known = value(id);
  if (!is_integer(known.dtype) && known.dtype != DType::kBool) return std::nullopt;
  return elements_of(known);
}

std::optional<std::vector<double>> Survey::reals(ValueId id) const {
  const Value& known = value(id);
  const auto bits = is_float(known.dtype) ? elements_of(known) : std::nullopt;
  if (!bits) return std::nullopt;
  std::vector<double> numbers;
  for (const std::int64_t each : *bits) numbers.push_back(std::bit_cast<double>(each));
  return numbers;
}

symbolic::Interval Survey::bounds(ValueId id) const {
  if (!ranges_) {
    ranges_ = std::make_shared<ValueRanges>(
        sizes_ == Sizes::kAlsoEmpty
            ? inference_
            : infer_for(view_.analysis().module, registry_, Sizes::kAlsoEmpty));
  }
  return ranges_->interval(id);
}

const ascend::Choice& Survey::choice(std::int32_t node) const {
  static const ascend::Choice unknown;
  const bool is_placed = index_of(node) < site_of_.size() && site_of_[index_of(node)] != nullptr;
  return is_placed ? site_of_[index_of(node)]->choice : unknown;
}

// Check folds like findings into one, so each node is put to it alone. That hides from it the signs
// that it follows through the graph, hence `has_signed_mod_`.
std::vector<Diagnostic> Survey::attribute_findings(const Node& node) const {
  if (node.op == "Mod" && !has_signed_mod_) return {};
  ascend::Findings findings;
  ascend::check_ignored_attributes(view_, {.nodes = {*site_of_[index_of(node.id)]}}, findings);
  return findings.take();
}

}  // namespace shapewright::rewrite
