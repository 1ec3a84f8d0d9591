// ONNX Runtime's text generation loops. Their subgraphs follow a calling convention of the
// runtime's own and do not affect the outputs' shapes, so they are not visited.

#include <array>

#include "ops/families.h"

namespace shapewright {
namespace {

Expr positive_scalar(OpContext& op, std::size_t i) {
  const Expr value = op.scalar(i);
  op.require(ge(value, 1), "\"{}\" must be positive, but is {}", op.input_name(i), value);
  return value;
}

// Input 1 is the length of the finished sequences. A decoder-only model's prompt is part of them.
Expr finished_length(OpContext& op) {
  const Expr length = positive_scalar(op, 1);
  if (op.int_attr("model_type", 0) == 0) {
    const Expr prompt = op.shape(0, 2)[1];
    op.require(lt(prompt, length), "a prompt of {} leaves no room within {}", prompt, length);
  }
  return length;
}

[[noreturn]] void leave_other_outputs(OpContext& op) {
  op.give_up("the shapes of the scores depend on the decoder");
}

void infer_greedy_search(OpContext& op) {
  op.set_shape(0, {op.shape_of_min_rank(0, 2)[0], finished_length(op)});
  if (op.output_count() > 1) leave_other_outputs(op);
}

void infer_beam_search(OpContext& op) {
  const Expr batch = op.shape_of_min_rank(0, 2)[0];
  const Expr returned = positive_scalar(op, 4);
  op.set_shape(0, {batch, returned, finished_length(op)});
  op.set_shape(1, {batch, returned});
  op.set_dtype(1, op.has(5) ? op.dtype(5) : DType::kFloat32);
  if (op.output_count() > 2) leave_other_outputs(op);
}

// The path through an M by N matrix of costs takes max(M, N) to M + N - 1 steps.
void infer_dynamic_time_warping(OpContext& op) {
  const Shape& costs = op.shape_of_min_rank(0, 2);
  op.set_shape(0, {2, op.data_dim("path_length", costs[costs.size() - 2] + costs.back())});
}

constexpr std::string_view kBeamSearch =
    "input_ids max_length:int32 min_length?:int32 num_beams:int32 num_return_sequences:int32"
    " options* -> sequences:int32 scores*";

constexpr auto kGenerationRows = std::to_array<OpRow>({
    {"GreedySearch", 1, "input_ids:int32 max_length:int32 options* -> sequences:int32",
     infer_greedy_search, kNoRoles, kComputes},
    {"Sampling", 1, "input_ids:int32 max_length:int32 options* -> sequences:int32 logits?:float32",
     infer_greedy_search, kNoRoles, kComputes | trait::kRandom},
    {"BeamSearch", 1, kBeamSearch, infer_beam_search, kNoRoles, kComputes},
    {"WhisperBeamSearch", 1, kBeamSearch, infer_beam_search, kNoRoles, kComputes},
    {"DynamicTimeWarping", 1, "input:float32 -> output:int32", infer_dynamic_time_warping, kNoRoles,
     kComputes},
});

}  // namespace

std::span<const OpRow> microsoft_ops::generation() { return kGenerationRows; }

}  // namespace shapewright
