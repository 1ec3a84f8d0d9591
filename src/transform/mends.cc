#include "transform/mends.h"

#include <algorithm>
#include <utility>

#include "transform/patch.h"

namespace shapewright::transform {
namespace {

// ONNX Runtime computes fmod=1 through float64, which loses the low bits of a hash.
bool fits_float64(const Patch& p, Term x) {
  constexpr std::int64_t kMost = std::int64_t{1} << 53;
  const symbolic::Interval bounds = p.survey.bounds(x.id);
  return bounds.lo >= -kMost && bounds.hi <= kMost;
}

Ints kernel_of(Patch& p) {
  Ints kernel = p.list("kernel_shape");
  if (!kernel.empty()) return kernel;
  for (std::int64_t axis = 2; axis < p.rank(p.in(1)); ++axis) {
    const std::optional<std::int64_t> side = p.size(p.in(1), axis);
    need(side.has_value(), "the shape of its weights is not fixed");
    kernel.push_back(*side);
  }
  return kernel;
}

}  // namespace

// With fmod=0, the remainder has the sign of the divisor.
void truncate_mod(Patch& p) {
  Term a = p.in(0);
  Term b = p.in(1);
  const DType dtype = p.dtype(a);
  need(is_integer(dtype), "fmod=0 is defined only for integers");
  Node node = p.node;
  set(node, {"fmod", 1});
  const bool is_positive = p.survey.bounds(b.id).lo >= 0;
  const bool is_small = fits_float64(p, a) && fits_float64(p, b);
  const bool is_natural = is_positive && p.survey.bounds(a.id).lo >= 0;
  if (is_natural && is_small) {
    p.detail = "fmod=1, as no operand is negative";
    p.add(std::move(node));
    return;
  }
  if (bit_width(dtype) < 32) {
    a = p.cast(a, DType::kInt32);
    b = p.cast(b, DType::kInt32);
  }
  node.inputs = {a.id, b.id};
  Term r = is_small ? p.add_inner(std::move(node)) : a - a / b * b;
  r.dtype = a.dtype;
  p.detail = is_small ? "fmod=1" : "a - a / b * b";
  if (is_natural) {
    p.give(0, r);
    return;
  }
  const Term zero = p.like(r, 0);
  Term is_off = p.op("Less", {r, zero});
  if (!is_positive) {
    is_off = p.op("Or", {p.op("And", {is_off, p.op("Greater", {b, zero})}),
                         p.op("And", {p.op("Greater", {r, zero}), p.op("Less", {b, zero})})});
  }
  p.give(0, p.cast(p.op("Where", {is_off, r + b, r}), dtype));
  p.detail += ", and a correction of the sign";
}

void write_out_pads(Patch& p) {
  const Ints kernel = kernel_of(p);
  const auto at = [&](std::string_view name, std::size_t i) {
    return i < p.list(name).size() ? std::max<std::int64_t>(p.list(name)[i], 1) : 1;
  };
  Ints pads(2 * kernel.size());
  for (std::size_t i = 0; i < kernel.size(); ++i) {
    need(p.node.op == "Conv" || kernel[i] == 1 || at("dilations", i) == 1,
         "runtimes disagree on how auto_pad pads a dilated window");
    const std::int64_t stride = at("strides", i);
    const auto size = stride == 1 ? 1 : p.size(p.in(0), static_cast<std::int64_t>(i) + 2);
    need(size > 0, "its padding depends on a size that varies; --dims fixes it");
    const std::int64_t span = checked_mul(kernel[i] - 1, at("dilations", i));
    const std::int64_t total = std::max<std::int64_t>(span - (*size - 1) % stride, 0);
    pads[i] = p.text("auto_pad") == "SAME_LOWER" ? total - total / 2 : total / 2;
    pads[i + kernel.size()] = total - pads[i];
  }
  Node node = p.node;
  erase(node, "auto_pad ceil_mode");
  set(node, {"pads", pads});
  p.add(std::move(node));
  p.detail = "pads in place of auto_pad";
}

void search_backwards(Patch& p) {
  const Term x = p.in(0);
  const std::int64_t axis = p.integer("axis");
  Node node = p.node;
  erase(node, "select_last_index");
  set_input(node, 0, p.slice(x, axis, -1, kInt64Min, -1));
  const Term found = p.add_inner(std::move(node));
  p.give(0, p.squeeze(p.size_term(x, axis), {0}) + -1 - found);
  p.detail = "the first index along the reversed axis";
}

void drop_pool_indices(Patch& p) {
  need(!p.wants(1), "its indices are used");
  Node node = p.node;
  node.outputs.resize(1);
  erase(node, "storage_order");
  p.add(std::move(node));
  p.detail = "without its unused indices";
}

void write_out_perm(Patch& p) {
  Ints perm;
  for (std::int64_t axis = p.rank(p.in(0)); axis-- > 0;) perm.push_back(axis);
  p.give(0, perm.size() < 2 ? p.in(0) : p.transpose(p.in(0), perm));
  p.detail = "perm written out";
}

void drop_unit_blocks(Patch& p) {
  p.give(0, p.in(0));
  p.detail = "blocksize=1 changes nothing";
}

void write_out_kernel(Patch& p) {
  Node node = p.node;
  set(node, {"kernel_shape", kernel_of(p)});
  p.add(std::move(node));
  p.detail = "kernel_shape written out";
}

void drop_idle_reduction(Patch& p) {
  p.give(0, is_one_of(p.node.op, "ReduceL1 ReduceL2") ? p.op("Abs", {p.in(0)}) : p.in(0));
  p.detail = "it reduces no axis";
}

}  // namespace shapewright::transform
