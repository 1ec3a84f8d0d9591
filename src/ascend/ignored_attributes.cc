#include "ascend/ignored_attributes.h"

#include <algorithm>
#include <array>
#include <string>

#include <fmt/format.h>

#include "analysis/value_ranges.h"
#include "ascend/nearest_pixel.h"
#include "base/text.h"
#include "symbolic/facts.h"

namespace shapewright::ascend {
namespace {

constexpr std::int64_t kMostPixels = 65536;

template <std::size_t N>
bool is_one_of(std::string_view op, const std::array<std::string_view, N>& ops) {
  return std::ranges::find(ops, op) != ops.end();
}

constexpr auto kDropNoop = std::to_array<std::string_view>(
    {"ReduceL1", "ReduceL2", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd"});

class AttributeChecker {
 public:
  AttributeChecker(const ModelView& model, Findings& findings)
      : model_(model), findings_(findings), ranges_(model.inference()) {}

  void check(const Site& site) {
    const Node& node = *site.node;
    if (site.parser == nullptr || site.custom != nullptr || !site.live) return;
    if (node.op == "Resize") check_resize(node);
    if (node.op == "Mod") check_mod(node);
    if (node.op == "Conv") check_bare_convolution(node);
    if (node.op == "AveragePool" || node.op == "MaxPool") check_same_lower(node);
    if (is_one_of(node.op, kDropNoop)) check_noop(node);
  }

 private:
  void report(const Node& node, std::string_view attribute, std::string_view effect,
              std::string_view hint) {
    findings_.add(
        {.code = "ignored-attribute",
         .severity = Severity::kWarning,
         .node = std::string(node.name),
         .message = fmt::format("ATC ignores {} on {}, so {}", attribute, node.op, effect),
         .hint = std::string(hint)});
  }

  void check_resize(const Node& node) {
    const bool nearest = string_attribute(node, "mode", "nearest") == "nearest";
    if (nearest) check_nearest(node);
    if (!nearest && int_attribute(node, "antialias") != 0 && may_shrink(node)) {
      report(node, "antialias=1", "shrinking does not smooth the image",
             "resize before the model, or compare the accuracy without antialias");
    }
    if (!lists_all_axes_in_order(node)) {
      report(node, "axes", "the scales or sizes go to the wrong axes",
             "give a scale or size for every axis, and remove the attribute");
    }
    const std::string_view policy = string_attribute(node, "keep_aspect_ratio_policy", "stretch");
    if (policy != "stretch" && node.inputs.size() > 3 && node.inputs[3] != kNoValue) {
      report(node, "keep_aspect_ratio_policy=" + printable(policy),
             "the image is stretched to the sizes given",
             "compute the final sizes in the model, and remove the attribute");
    }
  }

  void check_nearest(const Node& node) {
    // Before opset 11 there is neither attribute, and the rounding is the kernel's own.
    if (opset_version(model_.module().opsets, "") < 11) return;
    const auto transform = string_attribute(node, "coordinate_transformation_mode", "half_pixel");
    const auto rounding = string_attribute(node, "nearest_mode", "round_prefer_floor");
    if (always_picks_same_pixels(transform, rounding)) return;
    const bool same = transform != "tf_crop_and_resize" && all_axes(node, [&](Expr in, Expr out) {
                        return axis_matches(transform, rounding, in, out);
                      });
    if (same) return;
    report(node,
           fmt::format("nearest_mode={} (with {})", printable(rounding), printable(transform)),
           "it can pick other pixels",
           "use nearest_mode=floor with asymmetric, or round_prefer_ceil with half_pixel");
  }

  bool axis_matches(std::string_view transform, std::string_view rounding, Expr in,
                    Expr out) const {
    if (in == out) return picks_same_pixels(transform, rounding, 2, 2);
    const auto from = model_.fixed(in);
    const auto to = model_.fixed(out);
    if (from && to) {
      if (std::min(*from, *to) < 1) return true;
      return std::max(*from, *to) <= kMostPixels &&
             picks_same_pixels(transform, rounding, *from, *to);
    }
    // Growing by a whole factor repeats one pattern, except when the corners are aligned.
    constexpr std::int64_t kMostFactor = 64;
    if (transform == "align_corners" || !in.is_known() || !out.is_known()) return false;
    for (std::int64_t factor = 2; factor <= kMostFactor; ++factor) {
      if (is_multiple(out, in, factor))
        return picks_same_pixels(transform, rounding, 3, 3 * factor);
    }
    return false;
  }

  static bool is_multiple(Expr out, Expr in, std::int64_t factor) {
    try {
      return out == in * factor;
    } catch (const SizeOverflowError&) {
      return false;
    }
  }

  // False if the shapes are unknown.
  template <class Test>
  bool all_axes(const Node& node, Test test) const {
    const std::optional<Shape>& in = model_.input(node, 0).shape;
    const std::optional<Shape>& out = model_.output(node, 0).shape;
    return in && out && std::ranges::equal(*in, *out, test);
  }

  bool proves_at_least(Expr a, Expr b) {
    const Shape both = model_.resolved({a, b});
    try {
      return facts_.proves(ge(both[0], both[1]));
    } catch (const SizeOverflowError&) {
      return false;
    }
  }

  bool may_shrink(const Node& node) {
    return !all_axes(node, [&](Expr in, Expr out) { return proves_at_least(out, in); });
  }

  bool lists_all_axes_in_order(const Node& node) const {
    const std::vector<std::int64_t>& axes = ints_attribute(node, "axes");
    const auto rank = static_cast<std::int64_t>(rank_of(model_.input(node, 0)));
    if (axes.empty()) return true;
    if (std::ssize(axes) != rank) return false;
    std::int64_t expected = 0;
    return std::ranges::all_of(
        axes, [&](std::int64_t axis) { return (axis < 0 ? axis + rank : axis) == expected++; });
  }

  // The kernel truncates, as fmod=1 does. Both agree unless an operand is negative.
  void check_mod(const Node& node) {
    const auto is_natural = [&](ValueId id) { return ranges_.is_never_negative(id); };
    if (int_attribute(node, "fmod") != 0 || std::ranges::all_of(node.inputs, is_natural)) return;
    report(node, "fmod=0", "a negative operand gives a remainder of the other sign",
           "harmless if neither operand is ever negative; otherwise write ((a % b) + b) % b");
  }

  // SAME_LOWER becomes SAME_UPPER, which differs where an axis is padded by an odd amount.
  void check_same_lower(const Node& node) {
    if (string_attribute(node, "auto_pad") != "SAME_LOWER") return;
    const std::vector<std::int64_t>& window = ints_attribute(node, "kernel_shape");
    const std::vector<std::int64_t>& strides = ints_attribute(node, "strides");
    const std::optional<Shape>& shape = model_.input(node, 0).shape;
    for (std::size_t axis = 0; axis < window.size(); ++axis) {
      const std::int64_t stride = axis < strides.size() ? strides[axis] : 1;
      if (stride < 1 || window[axis] <= 1) continue;
      std::optional<std::int64_t> size;
      if (shape && axis + 2 < shape->size()) size = model_.fixed((*shape)[axis + 2]);
      if (stride == 1) size = 1;
      if (size) {
        const std::int64_t padding = window[axis] - (*size % stride == 0 ? stride : *size % stride);
        if (padding <= 0 || padding % 2 == 0) continue;
      }
      report(node, "auto_pad=SAME_LOWER", "an odd padding goes at the end instead of the start",
             "write the padding out in the pads attribute");
      return;
    }
  }

  // The parser takes the number of spatial dims from these, not from the weights.
  void check_bare_convolution(const Node& node) {
    for (const std::string_view name : {"kernel_shape", "pads", "strides", "dilations"}) {
      if (node.attribute(name) != nullptr) return;
    }
    findings_.add({.code = "missing-attribute",
                   .severity = Severity::kWarning,
                   .node = std::string(node.name),
                   .message = "ATC's parser may refuse a Conv that has none of kernel_shape, pads, "
                              "strides and dilations",
                   .hint = "set kernel_shape to the spatial dims of the weights"});
  }

  void check_noop(const Node& node) {
    if (int_attribute(node, "noop_with_empty_axes") == 0) return;
    const bool has_input = node.inputs.size() > 1 && node.inputs[1] != kNoValue;
    if (has_input && model_.fixed_dims(model_.input(node, 1)) != std::vector<std::int64_t>{0})
      return;
    report(node, "noop_with_empty_axes=1", "it may reduce every axis instead of none",
           "remove the reduction: it has no axes");
  }

  const ModelView& model_;
  Findings& findings_;
  symbolic::Facts facts_;
  ValueRanges ranges_;
};

}  // namespace

void check_ignored_attributes(const ModelView& model, const Sites& sites, Findings& findings) {
  AttributeChecker checker(model, findings);
  for (const Site& site : sites.nodes) checker.check(site);
}

}  // namespace shapewright::ascend
