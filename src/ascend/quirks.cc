#include "ascend/quirks.h"

#include <algorithm>
#include <string>
#include <utility>

#include "ascend/nearest_pixel.h"
#include "ascend/placement.h"
#include "base/text.h"
#include "symbolic/facts.h"
#include "transform/mends.h"

namespace shapewright::ascend {
namespace {

// A node under a row's test, which may leave facts for the row's words.
struct Suspect {
  const Node& node;
  const ModelView& model;
  Details facts;

  std::int64_t integer(std::string_view name) const { return int_attribute(node, name); }
  std::string_view text(std::string_view name, std::string_view fallback = {}) const {
    return string_attribute(node, name, fallback);
  }
};

struct Quirk {
  /// Separated by spaces.
  std::string_view ops;
  bool (*matches)(Suspect&);
  /// An error means that the parser refuses the node.
  Kind kind;
};

using Mend = void (*)(transform::Patch&);

constexpr Kind refused(std::string_view message, std::string_view hint, Mend mend = nullptr) {
  return {"unsupported-attribute", Severity::kError, message, hint, mend};
}

constexpr Kind ignored(std::string_view message, std::string_view hint, Mend mend) {
  return {"ignored-attribute", Severity::kWarning, message, hint, mend};
}

// False if the shapes are unknown.
template <class Test>
bool all_axes(const Suspect& n, Test test) {
  const std::optional<Shape>& in = n.model.input(n.node, 0).shape;
  const std::optional<Shape>& out = n.model.output(n.node, 0).shape;
  return in && out && std::ranges::equal(*in, *out, test);
}

bool is_multiple(Expr out, Expr in, std::int64_t factor) {
  try {
    return out == in * factor;
  } catch (const SizeOverflowError&) {
    return false;
  }
}

bool picks_other_pixels(Suspect& n) {
  constexpr std::int64_t kMostPixels = 65536;
  constexpr std::int64_t kMostFactor = 64;
  // Before opset 11 there is neither attribute, and the rounding is the kernel's own.
  if (n.text("mode", "nearest") != "nearest" || opset_version(n.model.module().opsets, "") < 11)
    return false;
  const std::string_view grid = n.text("coordinate_transformation_mode", "half_pixel");
  const std::string_view rounding = n.text("nearest_mode", "round_prefer_floor");
  if (always_picks_same_pixels(grid, rounding)) return false;
  n.facts = {printable(rounding), printable(grid)};
  const auto agrees = [&](Expr in, Expr out) {
    if (in == out) return picks_same_pixels(grid, rounding, 2, 2);
    const auto from = n.model.fixed(in);
    const auto to = n.model.fixed(out);
    if (from && to) {
      if (std::min(*from, *to) < 1) return true;
      return std::max(*from, *to) <= kMostPixels && picks_same_pixels(grid, rounding, *from, *to);
    }
    // Growing by a whole factor repeats one pattern, except when the corners are aligned.
    if (grid == "align_corners" || !in.is_known() || !out.is_known()) return false;
    for (std::int64_t factor = 2; factor <= kMostFactor; ++factor) {
      if (is_multiple(out, in, factor)) return picks_same_pixels(grid, rounding, 3, 3 * factor);
    }
    return false;
  };
  return grid == "tf_crop_and_resize" || !all_axes(n, agrees);
}

bool may_shrink_smoothly(Suspect& n) {
  if (n.text("mode", "nearest") == "nearest" || n.integer("antialias") == 0) return false;
  symbolic::Facts facts;
  return !all_axes(n, [&](Expr in, Expr out) {
    const Shape both = n.model.resolved({out, in});
    try {
      return facts.proves(ge(both[0], both[1]));
    } catch (const SizeOverflowError&) {
      return false;
    }
  });
}

bool lists_other_axes(Suspect& n) {
  const std::vector<std::int64_t>& axes = ints_attribute(n.node, "axes");
  const auto rank = static_cast<std::int64_t>(rank_of(n.model.input(n.node, 0)));
  if (axes.empty()) return false;
  std::int64_t expected = 0;
  return std::ssize(axes) != rank || std::ranges::any_of(axes, [&](std::int64_t axis) {
           return (axis < 0 ? axis + rank : axis) != expected++;
         });
}

bool keeps_aspect_ratio(Suspect& n) {
  const std::string_view policy = n.text("keep_aspect_ratio_policy", "stretch");
  n.facts = {printable(policy)};
  return policy != "stretch" && has_input(n.node, 3);
}

// The kernel truncates, as fmod=1 does. Both agree unless an operand is negative.
bool floors_a_negative(Suspect& n) {
  const auto is_natural = [&](ValueId id) { return n.model.values().is_never_negative(id); };
  return n.integer("fmod") == 0 && !std::ranges::all_of(n.node.inputs, is_natural);
}

// The parser takes the number of spatial dims from these, not from the weights.
bool is_bare_convolution(Suspect& n) {
  return std::ranges::none_of(n.node.attributes, [](const Attribute& a) {
    return is_one_of(a.name, "kernel_shape pads strides dilations");
  });
}

// SAME_LOWER becomes SAME_UPPER, which differs where an axis is padded by an odd amount.
bool pads_more_at_start(Suspect& n) {
  if (n.text("auto_pad") != "SAME_LOWER") return false;
  const std::vector<std::int64_t>& window = ints_attribute(n.node, "kernel_shape");
  const std::vector<std::int64_t>& strides = ints_attribute(n.node, "strides");
  const std::optional<Shape>& shape = n.model.input(n.node, 0).shape;
  for (std::size_t axis = 0; axis < window.size(); ++axis) {
    const std::int64_t stride = axis < strides.size() ? strides[axis] : 1;
    if (stride < 1 || window[axis] <= 1) continue;
    std::optional<std::int64_t> size;
    if (shape && axis + 2 < shape->size()) size = n.model.fixed((*shape)[axis + 2]);
    if (stride == 1) size = 1;
    if (!size) return true;
    const std::int64_t padding = window[axis] - (*size % stride == 0 ? stride : *size % stride);
    if (padding > 0 && padding % 2 != 0) return true;
  }
  return false;
}

bool reduces_no_axis(Suspect& n) {
  return n.integer("noop_with_empty_axes") != 0 &&
         (!has_input(n.node, 1) ||
          n.model.fixed_dims(n.model.input(n.node, 1)) == std::vector<std::int64_t>{0});
}

// `fix` applies the first mend that a node's rows name, and then looks again.
constexpr Quirk kQuirks[] = {
    {"ArgMax ArgMin", [](Suspect& n) { return n.integer("select_last_index") == 1; },
     refused("ATC's parser refuses {op} with select_last_index=1",
             "set it to 0 if ties do not matter, or reverse the axis",
             transform::search_backwards)},
    {"MaxPool",
     [](Suspect& n) { return n.node.outputs.size() > 1 && n.node.outputs[1] != kNoValue; },
     refused("ATC's parser refuses {op} with an Indices output",
             "export the pooling without its indices", transform::drop_pool_indices)},
    {"MaxPool", [](Suspect& n) { return n.integer("storage_order") == 1; },
     refused("ATC's parser refuses {op} with storage_order=1",
             "set it to 0; it only affects the Indices output", transform::drop_pool_indices)},
    {"GatherND", [](Suspect& n) { return n.integer("batch_dims") != 0; },
     refused("ATC's parser refuses {op} with batch_dims",
             "put the batch position into the indices, or use GatherElements")},
    {"ScatterND", [](Suspect& n) { return n.text("reduction") == "mul"; },
     refused("ATC's parser refuses {op} with reduction=mul",
             "gather the values, multiply, and scatter them back")},
    {"Transpose", [](Suspect& n) { return n.node.attribute("perm") == nullptr; },
     refused("ATC's parser refuses {op} with no perm",
             "spell out the default: the axes in reverse order", transform::write_out_perm)},
    {"DepthToSpace", [](Suspect& n) { return n.integer("blocksize") == 1; },
     refused("ATC's parser refuses {op} with blocksize=1", "remove the node: it changes nothing",
             transform::drop_unit_blocks)},
    {"Conv",
     [](Suspect& n) {
       return spatial_dims(n.node, n.model) == 3 && n.text("auto_pad").starts_with("SAME");
     },
     refused("ATC's parser refuses {op} with auto_pad=SAME in 3 spatial dims",
             "write the padding out in the pads attribute", transform::write_out_pads)},
    {"AveragePool Conv ConvTranspose GridSample LpPool MaxPool",
     [](Suspect& n) { return spatial_dims(n.node, n.model) > 3; },
     refused("ATC's parser refuses {op} with more than 3 spatial dims",
             "merge or loop over the extra dims")},

    {"Resize", picks_other_pixels,
     ignored("ATC ignores nearest_mode={0} (with {1}) on {op}, so it can pick other pixels",
             "use nearest_mode=floor with asymmetric, or round_prefer_ceil with half_pixel",
             transform::floor_nearest)},
    {"Resize", may_shrink_smoothly,
     ignored("ATC ignores antialias=1 on {op}, so shrinking does not smooth the image",
             "resize before the model, or compare the accuracy without antialias",
             transform::decompose_resize)},
    {"Resize", lists_other_axes,
     ignored("ATC ignores axes on {op}, so the scales or sizes go to the wrong axes",
             "give a scale or size for every axis, and remove the attribute",
             transform::list_all_axes)},
    {"Resize", keeps_aspect_ratio,
     ignored("ATC ignores keep_aspect_ratio_policy={0} on {op}, so the image is stretched to the "
             "sizes given",
             "compute the final sizes in the model, and remove the attribute",
             transform::list_all_axes)},
    {"Mod", floors_a_negative,
     ignored(
         "ATC ignores fmod=0 on {op}, so a negative operand gives a remainder of the other sign",
         "harmless if neither operand is ever negative; otherwise write ((a % b) + b) % b",
         transform::truncate_mod)},
    {"AveragePool MaxPool", pads_more_at_start,
     ignored(
         "ATC ignores auto_pad=SAME_LOWER on {op}, so an odd padding goes at the end instead of "
         "the start",
         "write the padding out in the pads attribute", transform::write_out_pads)},
    {"ReduceL1 ReduceL2 ReduceMax ReduceMean ReduceMin ReduceProd", reduces_no_axis,
     ignored(
         "ATC ignores noop_with_empty_axes=1 on {op}, so it may reduce every axis instead of none",
         "remove the reduction: it has no axes", transform::drop_idle_reduction)},
    {"Conv",
     is_bare_convolution,
     {"missing-attribute", Severity::kWarning,
      "ATC's parser may refuse a Conv that has none of kernel_shape, pads, strides and dilations",
      "set kernel_shape to the spatial dims of the weights", transform::write_out_kernel}},
};

std::vector<Finding> find_quirks(const Node& node, const ModelView& model, bool refusals) {
  std::vector<Finding> found;
  for (const Quirk& row : kQuirks) {
    if ((row.kind.severity == Severity::kError) != refusals || !is_one_of(node.op, row.ops))
      continue;
    Suspect suspect{node, model};
    if (row.matches(suspect)) found.push_back({&row.kind, &node, std::move(suspect.facts)});
  }
  return found;
}

}  // namespace

std::optional<Finding> find_refusal(const Node& node, const ModelView& model) {
  std::vector<Finding> found = find_quirks(node, model, true);
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

void check_quirks(const ModelView& model, const Sites& sites, Findings& findings) {
  for (const Site& site : sites.nodes) {
    if (site.parser == nullptr || site.custom != nullptr || site.is_inferred || !site.live)
      continue;
    for (Finding& found : find_quirks(*site.node, model, false)) findings.record(std::move(found));
  }
}

}  // namespace shapewright::ascend
