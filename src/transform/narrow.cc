#include <algorithm>
#include <limits>
#include <utility>

#include "ops/nature.h"
#include "transform/simplify.h"

// Computes a node in a narrower dtype, between casts, so that the tensors around it stay as they
// are.

namespace shapewright::transform {
namespace {

constexpr std::size_t kAll = std::numeric_limits<std::size_t>::max();

void compute_in(Patch& p, Node node, std::size_t inputs, DType wide, DType narrow, Twins& twins) {
  for (std::size_t i = 0; i < std::min(inputs, node.inputs.size()); ++i) {
    ValueId& id = node.inputs[i];
    if (p.survey.dtype(id) != wide) continue;
    const auto twin = twins.find(id);
    id = twin != twins.end() ? twin->second : p.cast(p.term(id), narrow).id;
  }
  std::vector<Term> results(node.outputs.size());
  for (std::size_t o = 0; o < results.size(); ++o) {
    if (p.survey.dtype(node.outputs[o]) != wide || nature_of(node).has(trait::kGivesPositions))
      continue;
    results[o] = p.fresh(to_string(narrow), narrow);
    node.outputs[o] = results[o].id;
  }
  p.add(std::move(node));
  for (std::size_t o = 0; o < results.size(); ++o) {
    if (!results[o]) continue;
    p.give(o, p.cast(results[o], wide));
    twins[p.node.outputs[o]] = results[o].id;
  }
}

}  // namespace

void narrow_int64(Patch& p, Twins& twins) {
  const Nature nature = nature_of(p.node);
  if (!nature.has(trait::kAnyWidth)) return;
  const std::size_t inputs =
      std::min(nature.has(trait::kOneDataInput) ? 1 : kAll, p.node.inputs.size());
  std::vector<ValueId> wide(p.node.inputs.begin(), p.node.inputs.begin() + inputs);
  const auto is_other = [&](ValueId id) { return p.survey.dtype(id) != DType::kInt64; };
  if (std::ranges::all_of(wide, is_other)) return;
  wide.insert(wide.end(), p.node.outputs.begin(), p.node.outputs.end());
  std::erase_if(wide, is_other);
  // The lowest int32 is left out, as negating or dividing it can overflow.
  constexpr std::int64_t kMost = std::numeric_limits<std::int32_t>::max();
  for (const ValueId id : wide) {
    const symbolic::Interval bounds = p.survey.bounds(id);
    need(bounds.lo >= -kMost && bounds.hi <= kMost,
         "its values are not proven to fit int32; if they come from sizes, --range or --dims "
         "bounds them");
  }
  if (p.node.op == "Range") {
    const symbolic::Interval ends = hull(p.survey.bounds(p.in(0).id), p.survey.bounds(p.in(1).id));
    need(ends.hi - ends.lo <= kMost, "the distance between its ends may not fit int32");
  }
  compute_in(p, p.node, inputs, DType::kInt64, DType::kInt32, twins);
}

void narrow_float64(Patch& p, Twins& twins) {
  constexpr DType kWide = DType::kFloat64;
  const std::string_view op = p.node.op;
  const auto is_wide = [&](ValueId id) { return p.survey.dtype(id) == kWide; };
  if (std::ranges::none_of(p.node.inputs, is_wide) && std::ranges::none_of(p.node.outputs, is_wide))
    return;
  const bool holds_graphs =
      std::ranges::any_of(p.node.attributes, [](const Attribute& a) { return a.graph != nullptr; });
  if (!p.node.domain.empty() || holds_graphs || op == "Constant" || op == "BitCast" ||
      nature_of(p.node).has(trait::kContainer) ||
      p.survey.value(p.node.outputs[0]).kind != ValueKind::kTensor) {
    return;
  }
  need(p.opset >= 11, "the model could not be raised to opset 11");
  Node node = p.node;
  for (Attribute& attribute : node.attributes) {
    if (is_one_of(attribute.name, "to dtype output_datatype") &&
        attribute.integer == static_cast<std::int64_t>(kWide)) {
      attribute.integer = static_cast<std::int64_t>(DType::kFloat32);
    }
    if (!attribute.tensor || attribute.tensor->dtype != kWide) continue;
    need(attribute.tensor->data && attribute.tensor->count == 1, "its value cannot be read");
    attribute.tensor = p.real_tensor(DType::kFloat32, {1}, {attribute.tensor->real_at(0)});
    attribute.string = {};
  }
  p.is_exact = false;
  compute_in(p, std::move(node), kAll, kWide, DType::kFloat32, twins);
}

}  // namespace shapewright::transform
