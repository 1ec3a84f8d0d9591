// Fourier transforms, and the windows and filter banks that go with them.

#include <array>

#include "ops/families.h"
#include "ops/padding/slide.h"

namespace shapewright {
namespace {

using namespace padding;

Expr unique_bins(Expr length) { return floor_div(length, 2) + 1; }

void expect_real_or_complex(OpContext& op, Expr parts) {
  op.require(eq(parts, 1) || eq(parts, 2), "the last dim must be 1 (real) or 2 (complex), not {}",
             parts);
}

void infer_dft(OpContext& op) {
  Shape y = op.shape_of_min_rank(0, 2);
  const bool is_onesided = op.flag("onesided");
  const bool gives_real = is_onesided && op.flag("inverse");
  expect_real_or_complex(op, y.back());
  if (is_onesided) {
    const Expr parts = gives_real ? 2 : 1;
    op.require(eq(y.back(), parts), "this one-sided transform needs a last dim of {}, not {}",
               parts, y.back());
  }
  y.back() = gives_real ? 1 : 2;

  Expr axis = op.opset() < 20 ? op.int_attr("axis", 1) : -2;
  if (op.has(2)) axis = op.simplify(op.scalar(2));
  const std::int64_t rank = std::ssize(y);
  axis = select(lt(axis, 0), axis + rank, axis);
  op.require(ge(axis, 0) && lt(axis, rank - 1), "axis {} is not a signal axis of {}", axis,
             op.shape(0));
  for (std::size_t k = 0; k + 1 < y.size(); ++k) {
    const Condition is_transformed = eq(axis, static_cast<std::int64_t>(k));
    if (is_transformed.is_false()) continue;
    const Expr length = op.has(1) ? op.scalar(1) : gives_real ? 2 * (y[k] - 1) : y[k];
    op.require(!is_transformed || ge(length, 1), "the transform's length is {}", length);
    y[k] = select(is_transformed, is_onesided && !gives_real ? unique_bins(length) : length, y[k]);
  }
  op.set_shape(0, std::move(y));
}

void infer_stft(OpContext& op) {
  // PyTorch exports real signals without the last axis, and runtimes accept that.
  const Shape& x = op.shape(0, op.has_shape(0) && op.shape(0).size() == 2 ? 2 : 3);
  if (x.size() == 3) expect_real_or_complex(op, x[2]);
  const Expr step = op.scalar(1);
  Expr frame = op.has(2) ? op.shape(2, 1)[0] : x[1];
  if (op.has(3)) {
    frame = op.has(2) ? op.same(frame, op.scalar(3), "the window's size and frame_length")
                      : op.scalar(3);
  }
  op.require(ge(step, 1), "frame_step must be positive, but is {}", step);
  op.require(ge(frame, 1), "a frame's length must be positive, but is {}", frame);
  op.require(le(frame, x[1]), "a frame of {} does not fit a signal of {}", frame, x[1]);
  op.set_shape(0, {x[0], floor_div(x[1] - frame, step) + 1,
                   op.flag("onesided", true) ? unique_bins(frame) : frame, 2});
}

Expr size_from(OpContext& op, std::size_t i) {
  const Expr size = op.scalar(i);
  op.require(ge(size, 0), "\"{}\" is a size, but is {}", op.input_name(i), size);
  return size;
}

void infer_window(OpContext& op) {
  op.set_dtype(0, op.dtype_attr("output_datatype", DType::kFloat32));
  op.set_shape(0, {size_from(op, 0)});
}

void infer_mel_weight_matrix(OpContext& op) {
  op.set_dtype(0, op.dtype_attr("output_datatype", DType::kFloat32));
  op.set_shape(0, {unique_bins(size_from(op, 1)), size_from(op, 0)});
}

void pad_dft(Context& pad) {
  OpContext& op = pad.op;
  const State& x = pad.input(0);
  const std::int64_t given = op.has(2)         ? op.numbers(2).at(0)
                             : op.opset() < 20 ? op.int_attr("axis", 1)
                                               : -2;
  Operand operand = kept_except(x, x.axes.size() - 1);
  operand.roles[op.axis(given, x.axes.size())] = kWhole;
  pad.set(0, combine(pad, pad.shape(0), {operand}));
}

void pad_stft(Context& pad) {
  const Shape& y = pad.shape(0);
  const Expr step = pad.op.scalar(1);
  if (!pad.op.has(2) && !pad.op.has(3)) return follow_letters(pad, "b~ -> b~");
  const Expr length = pad.op.has(2) ? pad.op.shape(2)[0] : pad.op.scalar(3);
  const Reach reach{1, [=](Expr inputs) { return floor_div(inputs - length, step) + 1; }};
  const State frames =
      slide(pad, slice_of(y, 0, 2), kept_except(pad.input(0), 2), {&reach, 1}, mixed);
  pad.set(0, combine(pad, y, {{&frames, {0, 1}}}));
}

constexpr auto kSignalRows = std::to_array<OpRow>({
    {"DFT", 17, "input:T dft_length? -> output:T", infer_dft, pad_dft, kComputes},
    {"DFT", 20, "input:T dft_length? axis?:int64 -> output:T", infer_dft, pad_dft, kComputes},
    {"STFT", 17, "signal:T frame_step:I window?:T frame_length?:I -> output:T", infer_stft,
     pad_stft, kComputes},
    {"BlackmanWindow", 17, "size -> output", infer_window, kNoRoles, kComputes},
    {"HammingWindow", 17, "size -> output", infer_window, kNoRoles, kComputes},
    {"HannWindow", 17, "size -> output", infer_window, kNoRoles, kComputes},
    {"MelWeightMatrix", 17,
     "num_mel_bins:I dft_length:I sample_rate:I lower_edge_hertz:F upper_edge_hertz:F -> output",
     infer_mel_weight_matrix, kNoRoles, kComputes},
});

}  // namespace

std::span<const OpRow> onnx_ops::signal() { return kSignalRows; }

}  // namespace shapewright
