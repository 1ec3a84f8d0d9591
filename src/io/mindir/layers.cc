// Activations with parameters, matrix products, normalisations and recurrent layers.

#include <array>

#include "io/mindir/translations.h"

namespace shapewright::mindir {
namespace {

using Detail = std::string_view;

Item gelu(Builder& out, const Call& call, Detail) {
  const bool is_exact = call.op == "GeluExt" && call.choice(1, "", {"none", "tanh"}) == 0;
  return out.node("Gelu", {call.at(0)}, {{"approximate", is_exact ? "none" : "tanh"}});
}

Item fast_gelu(Builder& out, const Call& call, Detail) {
  return out.node("Swish", {call.at(0)}, {{"alpha", 1.702F}});
}

Item hard_sigmoid(Builder& out, const Call& call, Detail) {
  return out.node("HardSigmoid", {call.at(0)}, {{"alpha", 1.0F / 6}});
}

Item with_alpha(Builder& out, const Call& call, Detail op) {
  return out.node(op, {call.at(0)}, {{"alpha", call.real(1, "alpha", 1)}});
}

Item relu6(Builder& out, const Call& call, Detail) {
  const Item& x = call.at(0);
  return out.node("Clip", {x, out.cast(Item::of(0), x.dtype), out.cast(Item::of(6), x.dtype)});
}

Item along_channels(Builder& out, const Call& call, Detail op) {
  call.expect_channels_first(2);
  return out.node(op, {call.at(0), per_channel(out, call.at(0), call.at(1))});
}

Item softmax(Builder& out, const Call& call, Detail op) {
  return out.node(op, {out.cast(call.at(0), call.result().dtype)},
                  {{"axis", call.integer(1, "axis", -1)}});
}

// Exported in training mode, it drops elements at random.
Item dropout(Builder& out, const Call& call, Detail) {
  const bool keeps_all = call.op == "Dropout" && call.real(1, "keep_prob", 0) == 1;
  return out.node(keeps_all ? "Identity" : "mindspore::Opaque", {call.at(0)});
}

Item matmul(Builder& out, const Call& call, Detail) {
  Item a = out.cast(call.at(0), call.result().dtype);
  Item b = out.cast(call.at(1), call.result().dtype);
  const bool flips_a = call.flag(2, "transpose_a");
  const bool flips_b = call.flag(3, "transpose_b");
  if (call.op == "MatMul" && a.dims && b.dims && rank_of(a) == 2 && rank_of(b) == 2) {
    return out.node("Gemm", {a, b}, {{"transA", flips_a ? 1 : 0}, {"transB", flips_b ? 1 : 0}});
  }
  if (flips_a) a = swap_axes(out, a, -1, -2, true);
  if (flips_b) b = swap_axes(out, b, -1, -2, true);
  return out.node("MatMul", {a, b});
}

Item dense(Builder& out, const Call& call, Detail) {
  const DType dtype = call.result().dtype;
  Item weights = out.cast(call.at(1), dtype);
  if (rank_of(weights) > 1) weights = swap_axes(out, weights, -1, -2, true);
  const Item y = out.node("MatMul", {out.cast(call.at(0), dtype), weights});
  return call.at(2).is_none() ? y : out.helper("Add", {y, out.cast(call.at(2), dtype)});
}

Item einsum(Builder& out, const Call& call, Detail) {
  const bool is_ext = call.op.ends_with("Ext");
  const Item& equation = call.at(is_ext ? 0 : Call::kNamed, "equation");
  expect(equation.kind == Item::Kind::kText);
  return out.node("Einsum", leaves_of(call.at(is_ext ? 1 : 0)), {{"equation", equation.text}});
}

Item batch_norm(Builder& out, const Call& call, Detail) {
  const bool is_ext = call.op.ends_with("Ext");
  call.expect_channels_first(8);
  for (std::size_t i = 0; i < 5; ++i) expect(call.at(i).is_tensor());
  return out.node("BatchNormalization",
                  {call.at(0), call.at(1), call.at(2), call.at(3), call.at(4)},
                  {{"training_mode", call.integer(5, "is_training", 0)},
                   {"epsilon", call.real(is_ext ? 7 : 6, "epsilon", 1e-5F)}});
}

// None stands for a scale of 1 or a shift of 0.
Item parameter(Builder& out, const Call& call, std::size_t position, std::int64_t absent) {
  const Item& given = call.at(position);
  return out.cast(given.is_none() ? Item::of(absent) : given, call.at(0).dtype);
}

Item layer_norm(Builder& out, const Call& call, Detail) {
  const bool is_ext = call.op.ends_with("Ext");
  const std::int64_t axis =
      is_ext ? -std::ssize(out.elements(call.at(1))) : call.integer(3, "begin_norm_axis", 1);
  const std::size_t scale = is_ext ? 2 : 1;
  return out.node("LayerNormalization",
                  {call.at(0), parameter(out, call, scale, 1), parameter(out, call, scale + 1, 0)},
                  {{"axis", axis}, {"epsilon", call.real(is_ext ? 4 : 5, "epsilon", 1e-7F)}});
}

Item rms_norm(Builder& out, const Call& call, Detail) {
  return out.node("RMSNormalization", {call.at(0), parameter(out, call, 1, 1)},
                  {{"axis", -rank_of(call.at(1))}, {"epsilon", call.real(2, "epsilon", 1e-6F)}});
}

Item group_norm(Builder& out, const Call& call, Detail) {
  const auto each_channel = [&](std::size_t position, std::int64_t absent) {
    Item given = parameter(out, call, position, absent);
    if (!call.at(position).is_none()) return given;
    return out.helper("Expand", {given, out.vector(out.dim(call.at(0), 1))});
  };
  return out.node("GroupNormalization", {call.at(0), each_channel(2, 1), each_channel(3, 0)},
                  {{"num_groups", integer_of(call.at(1))}, {"epsilon", call.real(4, "", 1e-5F)}});
}

// x / sqrt(max(sum(x * x), epsilon))
Item l2_normalize(Builder& out, const Call& call, Detail) {
  const Item& x = call.at(0);
  const Item epsilon = out.cast(Item::of_real(call.real(2, "epsilon", 1e-4F)), x.dtype);
  const Item sum = out.helper("ReduceSumSquare", {x, out.vector(call.at(1, "axis"))});
  return out.node("Div", {x, out.helper("Sqrt", {out.helper("Max", {sum, epsilon})})});
}

// All weights lie in one flat tensor, in an order that depends on the device.
Item lstm(Builder& out, const Call& call, Detail) {
  expect(call.integer(Call::kNamed, "num_layers", 1) == 1 &&
         call.integer(Call::kNamed, "proj_size", 0) == 0);
  const std::int64_t hidden = integer_of(call.named("hidden_size"));
  const std::int64_t directions = call.flag(Call::kNamed, "bidirectional") ? 2 : 1;
  const auto weights = [&](const Ints& dims) {
    const Item zero = out.cast(Item::of(0), call.at(0).dtype);
    return out.helper("mindspore::Opaque",
                      {out.helper("Expand", {zero, out.constant(dims)}), call.at(3)});
  };
  Items results = out.node_with_outputs(
      3, "LSTM",
      {call.at(0), weights({directions, 4 * hidden, integer_of(call.named("input_size"))}),
       weights({directions, 4 * hidden, hidden}), weights({directions, 8 * hidden}), Item(),
       call.at(1), call.at(2)},
      {{"hidden_size", hidden}, {"direction", directions == 2 ? "bidirectional" : "forward"}});
  if (directions == 1) {
    results[0] = out.helper("Squeeze", {results[0], out.constant({1})});
  } else {
    const Item steps = out.helper("Transpose", {results[0]}, {{"perm", Ints{0, 2, 1, 3}}});
    results[0] = out.helper("Reshape", {steps, out.constant({0, 0, -1})});
  }
  return Item::group(results);
}

constexpr auto kLayersRows = std::to_array<Translation>({
    {"GeLU Gelu GeluExt", gelu},
    {"FastGeLU FastGelu", fast_gelu},
    {"HSigmoid", hard_sigmoid},
    {"Elu EluExt", with_alpha, "Elu"},
    {"CeLU", with_alpha, "Celu"},
    {"LeakyReLUExt", with_alpha, "LeakyRelu"},
    {"ReLU6", relu6},
    {"PReLU", along_channels, "PRelu"},
    {"BiasAdd", along_channels, "Add"},
    {"Softmax", softmax, "Softmax"},
    {"LogSoftmax LogSoftmaxExt", softmax, "LogSoftmax"},
    {"Dropout Dropout2D Dropout3D DropoutExt", dropout},
    {"MatMul BatchMatMul MatMulExt BatchMatMulExt Mm", matmul},
    {"Dense", dense},
    {"Einsum EinsumExt", einsum},
    {"BatchNorm BatchNormExt", batch_norm},
    {"LayerNorm LayerNormExt", layer_norm},
    {"RmsNorm", rms_norm},
    {"GroupNorm", group_norm},
    {"L2Normalize", l2_normalize},
    {"LSTM", lstm},
});

}  // namespace

Item per_channel(Builder& out, const Item& x, const Item& parameter) {
  return out.unsqueeze(out.cast(parameter, x.dtype), counting(1, rank_of(x) - 1));
}

std::span<const Translation> layer_translations() { return kLayersRows; }

}  // namespace shapewright::mindir
