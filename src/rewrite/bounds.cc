#include "rewrite/bounds.h"

#include <algorithm>

#include "rewrite/patch.h"
#include "symbolic/scope.h"
#include "tensor/dtype.h"

namespace shapewright::rewrite {
namespace {

using ascend::index_of;
using symbolic::declared_range;
using symbolic::Interval;

Interval range_of(DType dtype) {
  if (dtype == DType::kBool) return {0, 1};
  const int bits = bit_width(dtype);
  if (!is_integer(dtype) || bits == 64) return {};
  const std::int64_t count = std::int64_t{1} << bits;
  return is_unsigned(dtype) ? Interval{0, count - 1} : Interval{-count / 2, count / 2 - 1};
}

Interval negated(Interval a) { return a * Interval{-1, -1}; }

class Bounder {
 public:
  explicit Bounder(const Survey& survey)
      : survey_(survey), bounds_(survey.module().value_names.size()) {}

  std::vector<Interval> run() && {
    visit(survey_.module().graph);
    return std::move(bounds_);
  }

 private:
  void visit(const Graph& graph) {
    for (const Declaration& input : graph.inputs) settle(input.value, {});
    for (const Initializer& initializer : graph.initializers) settle(initializer.value, {});
    for (const Node& node : graph.nodes) {
      for (const Attribute& attribute : node.attributes) {
        if (attribute.graph) visit(*attribute.graph);
      }
      for (std::size_t o = 0; o < node.outputs.size(); ++o) {
        const ValueId id = node.outputs[o];
        if (id == kNoValue) continue;
        const bool follows = node.domain.empty() && is_integer(survey_.dtype(id));
        settle(id, follows ? computed(node, o) : Interval());
      }
    }
  }

  void settle(ValueId id, Interval computed) {
    const DType dtype = survey_.dtype(id);
    Interval& bound = bounds_[index_of(id)] = range_of(dtype);
    if (!is_integer(dtype) || dtype == DType::kUint64) return;
    // Beyond its dtype's range a result wraps.
    if (hull(bound, computed) == bound) bound = computed;
    if (const Interval known = inferred(survey_.value(id)); known.lo <= known.hi)
      bound = intersect(bound, known);
  }

  Interval inferred(const Value& value) {
    Interval all{kInt64Max, kInt64Min};
    const auto take = [&](Interval one) {
      all = {std::min(all.lo, one.lo), std::max(all.hi, one.hi)};
    };
    if (value.cases) return {};
    if (value.constant != nullptr && value.constant->data) {
      if (++constants_read_ % 100 == 0) survey_.module().release_pages();
      for (std::int64_t i = 0; i < value.constant->count; ++i)
        take({value.constant->integer_at(i), value.constant->integer_at(i)});
    } else if (value.elements) {
      for (const Expr element : *value.elements) take(declared_range(element));
    } else if (value.pattern) {
      const Extremes& extremes = value.pattern->extremes;
      take({declared_range(extremes.min).lo, declared_range(extremes.max).hi});
    }
    return all;
  }

  Interval at(const Node& node, std::size_t i) const {
    const bool has = i < node.inputs.size() && node.inputs[i] != kNoValue;
    return has ? bounds_[index_of(node.inputs[i])] : Interval();
  }

  Interval positions(const Node& node) const {
    const Value& input = survey_.value(node.inputs.empty() ? kNoValue : node.inputs[0]);
    if (!input.shape) return {0, kInt64Max};
    Interval all{0, 0};
    for (const Expr dim : *input.shape) all.hi = std::max(all.hi, declared_range(dim).hi);
    return all;
  }

  Interval computed(const Node& node, std::size_t output) const {
    const std::string_view op = node.op;
    const Interval a = at(node, 0);
    const Interval b = at(node, 1);
    if (is_one_of(op, "Shape ArgMax ArgMin NonZero") || (op == "TopK" && output == 1))
      return positions(node);
    if (op == "Size") return {0, kInt64Max};
    if (is_one_of(op,
                  "Cast CastLike Compress Expand Flatten Gather GatherElements GatherND Identity "
                  "Reshape Slice Split Squeeze Tile TopK Transpose Unsqueeze")) {
      return a;
    }
    if (is_one_of(op, "Add Sub Mul")) {
      const Interval result = op == "Mul" ? a * b : a + (op == "Add" ? b : negated(b));
      // No size comes near the end of int64, but a hash does, and wraps.
      const bool may_wrap =
          (!result.has_lo() || !result.has_hi()) &&
          (survey_.value(node.outputs[0]).from_data || !survey_.value(node.outputs[0]).shape);
      return may_wrap ? Interval() : result;
    }
    if (op == "Neg") return negated(a);
    if (op == "Abs") return {0, hull(a, negated(a)).hi};
    if (op == "Relu") return {0, std::max<std::int64_t>(a.hi, 0)};
    if (op == "Sign") return {-1, 1};
    if (op == "Div") return hull(a, b.lo >= 0 ? Interval{0, 0} : negated(a));
    if (op == "Mod") {
      const bool is_floored = ascend::int_attribute(node, "fmod") == 0;
      return b.lo >= 0 && (is_floored || a.lo >= 0) ? Interval{0, b.hi} : hull(b, negated(b));
    }
    if (op == "Range") return hull(a, b);
    if (op == "Where") return hull(b, at(node, 2));
    if (op == "Clip")
      return lesser(greater(a, bound_or(node, 1, kInt64Min)), bound_or(node, 2, kInt64Max));
    if (op == "ConstantOfShape") {
      const Attribute* value = node.attribute("value");
      if (value == nullptr || !value->tensor || !value->tensor->data) return {};
      const Constant& fill = *value->tensor;
      if (fill.count != 1 || !is_integer(fill.dtype)) return {};
      return {fill.integer_at(0), fill.integer_at(0)};
    }
    if (!is_one_of(op, "Concat Min Max")) return {};
    Interval all = a;
    for (std::size_t i = 1; i < node.inputs.size(); ++i) {
      if (op == "Concat") all = hull(all, at(node, i));
      if (op == "Min") all = lesser(all, at(node, i));
      if (op == "Max") all = greater(all, at(node, i));
    }
    return all;
  }

  Interval bound_or(const Node& node, std::size_t i, std::int64_t absent) const {
    const bool has = i < node.inputs.size() && node.inputs[i] != kNoValue;
    return has ? at(node, i) : Interval{absent, absent};
  }

  static Interval lesser(Interval a, Interval b) {
    return {std::min(a.lo, b.lo), std::min(a.hi, b.hi)};
  }
  static Interval greater(Interval a, Interval b) {
    return {std::max(a.lo, b.lo), std::max(a.hi, b.hi)};
  }

  const Survey& survey_;
  std::vector<Interval> bounds_;
  std::int64_t constants_read_ = 0;
};

}  // namespace

std::vector<Interval> bound_integers(const Survey& survey) { return Bounder(survey).run(); }

}  // namespace shapewright::rewrite
