#include "transform/survey.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "analysis/control.h"
#include "analysis/inputs.h"
#include "analysis/value_ranges.h"

namespace shapewright::transform {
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
               Sizes sizes)
    : registry_(std::move(registry)),
      sizes_(sizes),
      inference_(infer_for(std::move(module), registry_, sizes)),
      def_use_(this->module()),
      varies_(varies_by_turn(*inference_.analysis)),
      declared_(varies_.size()) {
  scan(this->module().graph);
}

void Survey::scan(const Graph& graph) {
  for (const auto* list : {&graph.claims, &graph.inputs, &graph.outputs}) {
    for (const Declaration& d : *list) {
      if (d.type.wrappers.empty() && d.type.dtype != DType::kUnknown)
        declared_[index_of(d.value)] = &d.type;
    }
  }
  for (const Node& node : graph.nodes) {
    for (const Attribute& attribute : node.attributes) {
      if (attribute.graph) scan(*attribute.graph);
    }
  }
}

const Value& Survey::value(ValueId id) const {
  static const Value unknown;
  if (id == kNoValue || index_of(id) >= varies_.size() || varies_[index_of(id)]) return unknown;
  return inference_.analysis->value(id);
}

DType Survey::dtype(ValueId id) const {
  if (id == kNoValue || index_of(id) >= varies_.size()) return DType::kUnknown;
  const DType inferred = inference_.analysis->value(id).dtype;
  const DeclaredType* declared = declared_[index_of(id)];
  return inferred == DType::kUnknown && declared != nullptr ? declared->dtype : inferred;
}

std::optional<std::int64_t> Survey::rank(ValueId id) const {
  if (id == kNoValue || index_of(id) >= varies_.size()) return std::nullopt;
  if (const std::optional<Shape>& shape = inference_.analysis->value(id).shape)
    return shape->size();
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
            : infer_for(inference_.analysis->module, registry_, Sizes::kAlsoEmpty));
  }
  return ranges_->interval(id);
}

}  // namespace shapewright::transform
