// If, and the optionals that it usually tests.

#include <array>
#include <utility>

#include "ops/declared.h"
#include "ops/families.h"
#include "ops/join.h"
#include "ops/padding/contents.h"
#include "ops/padding/loops.h"
#include "ops/padding/moves.h"
#include "symbolic/algebra.h"

namespace shapewright {
namespace {

using namespace padding;

void infer_if(OpContext& op) {
  const auto path = [&](std::string_view name) -> Path {
    const Graph& graph = op.graph_attr(name);
    op.check(graph.inputs.empty(), "its {} has inputs", name);
    return [&] { return op.host().run_graph(graph, {}); };
  };
  const Path if_true = path("then_branch");
  const Path if_false = path("else_branch");
  run_either(op, op.condition(0), if_true, if_false);
}

void pad_if(Context& pad) {
  OpContext& op = pad.op;
  require_same_flag(op.input(0), "may take another branch at the padded size");
  pad.skip(0);
  const Condition condition = op.facts().decide(op.condition(0));
  std::vector<std::vector<Value>> branches;
  for (const bool is_then : {true, false}) {
    const Condition given = is_then ? condition : !condition;
    if (given.is_false() || pad.runs.proves(!given)) continue;
    auto outputs =
        run_subgraph(pad, op.graph_attr(is_then ? "then_branch" : "else_branch"), {}, given);
    if (outputs) branches.push_back(*std::move(outputs));
  }
  for (std::size_t o = 0; o < op.output_count(); ++o) {
    pad.attempt(o, [&] {
      const State& first = *state_of(branches.at(0).at(o));
      const State& last = *state_of(branches.back().at(o));
      State state = either_item(pad, first, last);
      if (!state.lost && state.has_axes && (first.term || last.term)) {
        const DType dtype = op.output(o).dtype;
        const TermPtr test = term::size(branches.size() == 1 ? 1 : condition.value());
        state.term = term::choice(test ? test : term::between(0, 1), level_of(first, dtype),
                                  level_of(last, dtype));
      }
      const bool needs_no_shape = op.output(o).sequence || state.lost || state.is_identical();
      return needs_no_shape && !op.output(o).shape ? state : fitted(pad, state, pad.shape(o));
    });
  }
}

void infer_optional(OpContext& op) {
  Maybe maybe{.present = op.has(0)};
  if (op.has(0)) {
    maybe.content = op.input(0);
  } else if (const auto& type = op.required_attribute("type", Attribute::Kind::kType).type) {
    maybe.content = value_of_type(*type, [](std::size_t, const DeclaredDim& dim) {
      return Expr(std::max<std::int64_t>(dim.value.value_or(0), 0));
    });
  }
  op.output(0).kind = ValueKind::kOptional;
  op.set_dtype(0, maybe.content.dtype);
  op.output(0).maybe = std::make_shared<const Maybe>(std::move(maybe));
}

void infer_optional_has_element(OpContext& op) {
  op.set_shape(0, {});
  std::optional<bool> present = op.has(0);
  if (op.has(0) && op.input(0).maybe) {
    present = op.input(0).maybe->present;
  } else if (op.has(0) && op.input(0).reason) {
    present.reset();
  }
  if (present) op.set_elements(0, {*present ? 1 : 0});
}

void infer_optional_get_element(OpContext& op) {
  const std::shared_ptr<const Maybe>& maybe = op.input(0).maybe;
  op.require(!maybe || maybe->present != false, "\"{}\" is empty", op.input_name(0));
  op.output(0) = maybe ? maybe->content : op.input(0);
}

constexpr auto kBranchRows = std::to_array<OpRow>({
    {"If", 1, "cond:bool -> outputs*", infer_if, pad_if, kComputes},
    {"Optional", 15, "input? -> output", infer_optional, kNoRoles, kHolds},
    {"OptionalGetElement", 15, "input -> output", infer_optional_get_element, kNoRoles, kHolds},
    {"OptionalHasElement", 15, "input? -> output:bool", infer_optional_has_element, kNoRoles,
     kHolds},
});

}  // namespace

std::span<const OpRow> onnx_ops::branch() { return kBranchRows; }

}  // namespace shapewright
