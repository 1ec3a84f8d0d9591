#include <algorithm>
#include <limits>
#include <utility>

#include "transform/opsets.h"

// Every change to the standard operators from opset 6 to 11, applied.

namespace shapewright::transform {
namespace {

constexpr std::int64_t kOldestKnown = 6;

// Before opset 7, the second operand lines up with the first at `axis`, not at the end.
void align_operand(Patch& p, Node& node, std::int64_t axis) {
  const std::int64_t rank = p.rank(p.in(1));
  const std::int64_t full = p.rank(p.in(0));
  need(axis >= -full && axis <= full, "its axis is beyond its input's rank");
  Ints axes;
  for (std::int64_t i = rank; i < full - (axis < 0 ? axis + full : axis); ++i) axes.push_back(i);
  set_input(node, 1, p.unsqueeze(p.in(1), axes));
}

void raise_resize(Patch& p, Node& node) {
  Term scales = p.optional(1);
  if (const Attribute* listed = p.node.attribute("scales")) {
    scales = p.reals(DType::kFloat32, {std::ssize(listed->floats)},
                     {listed->floats.begin(), listed->floats.end()});
  }
  need(static_cast<bool>(scales), "it has no scales");
  const bool is_nearest = p.text("mode", "nearest") == "nearest";
  if (is_nearest && p.node.op == "Resize") {
    const auto known = p.survey.reals(scales.id);
    need(known && std::ranges::all_of(*known, [](double scale) { return scale >= 1; }),
         "opset 10 does not say which pixels a shrinking nearest Resize picks");
  }
  node.op = "Resize";
  node.attributes.clear();
  node.inputs = {p.in(0).id, p.reals(DType::kFloat32, {0}, {}).id, scales.id};
  set(node, {"mode", is_nearest ? "nearest" : "linear"});
  set(node, {"coordinate_transformation_mode", "asymmetric"});
  if (is_nearest) set(node, {"nearest_mode", "floor"});
}

// True if `node` was edited.
bool raise_from_6(Patch& p, Node& node) {
  const std::string_view op = node.op;
  if (is_one_of(op, "Add And Div Equal Greater Less Mul Or Pow Sub Xor")) {
    if (p.integer("broadcast") != 0 && node.attribute("axis") != nullptr)
      align_operand(p, node, p.integer("axis"));
    return erase(node, "axis broadcast");
  }
  if (op == "PRelu" && p.rank(p.in(1)) == 1 && p.rank(p.in(0)) > 2) {
    align_operand(p, node, 1);
    return true;
  }
  if (op == "Dropout") need(p.integer("is_test") != 0, "it is in training mode");
  need(op != "Upsample", "it is the experimental Upsample");
  return is_one_of(op, "BatchNormalization Dropout GRU Gemm LSTM RNN") &&
         erase(node, "is_test broadcast output_sequence");
}

bool raise_attributes(Patch& p, Node& node, std::int64_t from) {
  const std::string_view op = node.op;
  if (op == "Upsample" || op == "Resize") {
    raise_resize(p, node);
  } else if (op == "Clip") {
    constexpr float kMost = std::numeric_limits<float>::max();
    // The defaults are finite, but change no finite float32.
    if (node.attribute("min") != nullptr)
      set_input(node, 1, p.like(p.in(0), p.real("min", -kMost)));
    if (node.attribute("max") != nullptr) set_input(node, 2, p.like(p.in(0), p.real("max", kMost)));
    erase(node, "min max");
  } else if (op == "Pad") {
    set_input(node, 1, p.ints(p.list("pads")));
    if (p.real("value", 0) != 0) set_input(node, 2, p.like(p.in(0), p.real("value", 0)));
    erase(node, "pads value");
  } else if (op == "Slice" && from < 10) {
    set_input(node, 1, p.ints(p.list("starts")));
    set_input(node, 2, p.ints(p.list("ends")));
    if (!p.list("axes").empty()) set_input(node, 3, p.ints(p.list("axes")));
    erase(node, "starts ends axes");
  } else if (op == "TopK" && from < 10) {
    set_input(node, 1, p.ints({p.integer("k")}));
    erase(node, "k");
  } else if (op == "Scatter") {
    node.op = "ScatterElements";
  } else if (op == "BatchNormalization") {
    need(p.integer("spatial", 1) == 1, "spatial=0 went with opset 9");
    return erase(node, "spatial");
  } else {
    need(op != "Scan" || from >= 9, "Scan lost its batch axis in opset 9");
    need(op != "Dropout" || from >= 10 || !p.wants(1), "its mask became bool in opset 10");
    need(op != "OneHot" || p.survey.bounds(p.in(0).id).lo >= 0,
         "negative indices count from the end in opset 11");
    return false;
  }
  return true;
}

}  // namespace

void raise_node(Patch& p, std::int64_t from) {
  if (!p.node.domain.empty()) return;
  need(from >= kOldestKnown, "opsets before 6 are not known");
  Node node = p.node;
  const bool is_edited = from == kOldestKnown && raise_from_6(p, node);
  if (raise_attributes(p, node, from) || is_edited) p.add(std::move(node));
}

}  // namespace shapewright::transform
