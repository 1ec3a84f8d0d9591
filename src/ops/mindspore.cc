#include <array>
#include <string>
#include <utility>

#include "base/text.h"
#include "graph/source_op.h"
#include "ops/families.h"
#include "symbolic/scope.h"

namespace shapewright {
namespace {

// The stored shapes hold only for the input shapes that were stored with them.
void expect_stored_input(OpContext& op, std::size_t i, const DeclaredType& type) {
  if (!type.dims || !op.has_shape(i)) return;
  constexpr std::string_view kChanged = "the shape stored in the file is for other input shapes";
  const Shape& shape = op.shape(i);
  if (shape.size() != type.dims->size()) op.give_up(kChanged);
  for (std::size_t k = 0; k < shape.size(); ++k) {
    const std::optional<std::int64_t> stored = (*type.dims)[k].value;
    if (stored && shape[k].is_known() && !op.proves(eq(shape[k], *stored))) op.give_up(kChanged);
  }
}

Expr open_dim(OpContext& op) {
  return op.host().ledger().scope().add_symbol(
      {.name = "unknown",
       .origin = symbolic::Origin::kUnknown,
       .range = {0, INT64_MAX},
       .node = std::string(op.label()),
       .reason = "there is no shape rule for " + printable(source_op(op.node())) + " " +
                 quote(op.label()) + ", and the file stores no size"});
}

// Its attributes are the stored type of each input, and then of each output.
void infer_stored(OpContext& op) {
  std::vector<const DeclaredType*> types;
  for (const Attribute& attribute : op.node().attributes) {
    if (attribute.type) types.push_back(attribute.type.get());
  }
  const std::size_t inputs = op.input_count();
  op.check(types.size() == inputs + op.output_count(), "its stored shapes are incomplete");
  for (std::size_t o = 0; o < op.output_count(); ++o) {
    op.set_dtype(o, types[inputs + o]->dtype);
    op.output(o).from_data = true;  // it may be random
  }
  for (std::size_t i = 0; i < inputs; ++i) expect_stored_input(op, i, *types[i]);
  for (std::size_t o = 0; o < op.output_count(); ++o) {
    if (!types[inputs + o]->dims) continue;
    Shape shape;
    for (const DeclaredDim& dim : *types[inputs + o]->dims)
      shape.push_back(dim.value ? Expr(*dim.value) : open_dim(op));
    op.set_shape(o, std::move(shape));
  }
}

void infer_adaptive_pool(OpContext& op) {
  const std::span<const std::int64_t> sizes = op.ints_attr("sizes");
  const Shape& x = op.shape(0, sizes.size() + 2);
  op.set_shape(0, concat(slice_of(x, 0, 2), Shape(sizes.begin(), sizes.end())));
}

void infer_require(OpContext& op) {
  op.set_shape(0, {});
  if (op.has_elements(0)) op.require(op.condition(0), "the model raises an exception");
}

constexpr auto kRows = std::to_array<OpRow>({
    {"AdaptivePool", 1, "x:T -> y:T", infer_adaptive_pool, "bc~ -> bc~", kComputes},
    // The shape of its first input, and values that depend on all of them in some way.
    {"Opaque", 1, "x:T others* -> y:T", same_shape, kNoRoles, kComputes},
    {"Require", 1, "condition:bool -> holds:bool", infer_require, kNoRoles, kComputes},
    {kStoredOp, 1, "inputs* -> outputs*", infer_stored, kNoRoles, kComputes},
});

}  // namespace

std::span<const OpRow> mindspore_ops() { return kRows; }

}  // namespace shapewright
