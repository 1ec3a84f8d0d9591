// Convolution, pooling and resampling.

#include <algorithm>
#include <array>
#include <utility>

#include "io/mindir/translations.h"

namespace shapewright::mindir {
namespace {

using Detail = std::string_view;

// In the order of MindSpore's own numbers.
enum class PadMode : std::uint8_t { kPad, kSame, kValid };

PadMode pad_mode(const Call& call, std::size_t position) {
  return static_cast<PadMode>(call.choice(position, "pad_mode", {"pad", "same", "valid"}));
}

std::size_t spatial_axes(const Item& x) {
  expect(rank_of(x) >= 3);
  return x.dims->size() - 2;
}

// One number stands for every axis, and a longer list starts with the batch and the channels.
Ints per_axis(const Item& item, std::size_t axes, std::int64_t absent) {
  Ints numbers = integers_of(item);
  if (numbers.size() <= 1) numbers.resize(axes, numbers.empty() ? absent : numbers[0]);
  expect(numbers.size() >= axes);
  numbers.erase(numbers.begin(), numbers.end() - static_cast<std::ptrdiff_t>(axes));
  return numbers;
}

Setting symmetric_pads(const Item& item, std::size_t axes) {
  Ints pads = per_axis(item, axes, 0);
  for (std::size_t k = 0; k < axes; ++k) pads.push_back(pads[k]);
  return {"pads", std::move(pads)};
}

// MindSpore lists both ends of each axis; ONNX, all starts and then all ends.
Ints explicit_pads(const Call& call, std::size_t axes) {
  const Item& given = call.named(call.named("pad").is_none() ? "pad_list" : "pad");
  const Ints pairs = per_axis(given, 2 * axes, 0);
  Ints pads(2 * axes);
  for (std::size_t i = 0; i < pairs.size(); ++i) pads[i % 2 * axes + i / 2] = pairs[i];
  return pads;
}

Setting padding(const Call& call, PadMode mode, std::size_t axes) {
  if (mode == PadMode::kPad) return {"pads", explicit_pads(call, axes)};
  return {"auto_pad", mode == PadMode::kSame ? "SAME_UPPER" : "VALID"};
}

const Item& either(const Call& call, std::string_view first, std::string_view second) {
  return call.named(call.named(first).is_none() ? second : first);
}

Attributes convolution_steps(const Call& call, std::size_t axes) {
  call.expect_channels_first(Call::kNamed);
  return {{"strides", per_axis(either(call, "strides", "stride"), axes, 1)},
          {"dilations", per_axis(either(call, "dilations", "dilation"), axes, 1)},
          {"group", call.integer(Call::kNamed, "group", 1)}};
}

Item convolution(Builder& out, const Call& call, Detail op) {
  const std::size_t axes = spatial_axes(call.at(1));
  Attributes attributes = convolution_steps(call, axes);
  attributes.push_back(padding(call, pad_mode(call, Call::kNamed), axes));
  if (op == "ConvTranspose") {
    expect(pad_mode(call, Call::kNamed) == PadMode::kPad);
    attributes.push_back({"output_padding", per_axis(call.named("output_padding"), axes, 0)});
  }
  return out.node(op, {call.at(0), out.cast(call.at(1), call.at(0).dtype)}, attributes);
}

// Its third input is the shape of the result, whose end is cropped or filled with zeros to fit.
Item sized_transposed_convolution(Builder& out, const Call& call, Detail) {
  const Item& x = call.at(0);
  const Item& weights = call.at(1);
  const Items sizes = out.elements(call.at(2));
  expect(rank_of(x) == 4 && rank_of(weights) == 4 && sizes.size() == 4);
  Attributes attributes = convolution_steps(call, 2);
  const PadMode mode = pad_mode(call, Call::kNamed);
  Ints pads = mode == PadMode::kPad ? explicit_pads(call, 2) : Ints(4);
  bool fits = true;
  for (std::size_t k = 0; k < 2; ++k) {
    const std::int64_t stride = attributes[0].attribute.ints[k];
    const std::int64_t taps = integer_of(Item::of(weights.dims->at(k + 2)));
    const std::int64_t span = (taps - 1) * attributes[1].attribute.ints[k] + 1;
    const std::int64_t length = integer_of(Item::of(x.dims->at(k + 2)));
    const bool is_fixed = length >= 0 && sizes[k + 2].is_whole();
    const std::int64_t excess =
        is_fixed ? (length - 1) * stride + span - integer_of(sizes[k + 2]) : span - stride;
    if (mode == PadMode::kSame) {
      pads[k] = std::max<std::int64_t>(excess, 0) / 2;
      pads[k + 2] = std::max<std::int64_t>(excess, 0) - pads[k];
    }
    fits = fits && is_fixed && excess == pads[k] + pads[k + 2];
  }
  attributes.push_back({"pads", pads});
  Item y = out.node("ConvTranspose", {x, out.cast(weights, x.dtype)}, attributes);
  if (fits) return y;
  const auto missing = [&](std::size_t axis) {
    return out.helper(
        "Sub", {out.cast(sizes[axis], DType::kInt64), out.dim(y, static_cast<std::int64_t>(axis))});
  };
  const Item amounts = Item::group({Item::of(0), Item::of(0), missing(2), missing(3)});
  return out.helper("Pad", {y, amounts, Item(), out.constant({2, 3})});
}

// The convolutions of `mint`: input, weights, bias, stride, padding, and the rest in three orders.
Item mint_convolution(Builder& out, const Call& call, Detail) {
  const std::size_t axes = spatial_axes(call.at(1));
  expect(rank_of(call.at(0)) == rank_of(call.at(1)));
  const bool is_general = call.op == "Convolution";
  const bool is_transposed = call.op == "ConvTranspose2D" || (is_general && call.flag(6, ""));
  const std::size_t dilation = is_transposed && !is_general ? 7 : 5;
  Attributes attributes{{"strides", per_axis(call.at(3), axes, 1)},
                        {"dilations", per_axis(call.at(dilation), axes, 1)},
                        {"group", call.integer(is_general ? 8 : 6, "", 1)},
                        call.op.ends_with("Padding") ? padding(call, pad_mode(call, 4), axes)
                                                     : symmetric_pads(call.at(4), axes)};
  if (is_transposed) {
    attributes.push_back({"output_padding", per_axis(call.at(is_general ? 7 : 5), axes, 0)});
  }
  Items inputs{call.at(0), call.at(1)};
  if (!call.at(2).is_none()) inputs.push_back(call.at(2));
  return out.node(is_transposed ? "ConvTranspose" : "Conv", inputs, attributes);
}

Item pool(Builder& out, const Call& call, Detail op) {
  call.expect_channels_first(4);
  expect(call.integer(Call::kNamed, "divisor_override", 0) == 0);
  const std::size_t axes = spatial_axes(call.at(0));
  const PadMode mode = pad_mode(call, 3);
  const bool counts_pads = mode == PadMode::kPad && call.flag(Call::kNamed, "count_include_pad");
  const bool rounds_up = mode == PadMode::kPad && call.integer(Call::kNamed, "ceil_mode", 0) == 1;
  const Item& kernel =
      call.named("ksize").is_none() ? call.at(1, "kernel_size") : call.named("ksize");
  return out.node(op, {call.at(0)},
                  {{"kernel_shape", per_axis(kernel, axes, 1)},
                   {"strides", per_axis(call.at(2, "strides"), axes, 1)},
                   padding(call, mode, axes),
                   {"ceil_mode", rounds_up ? 1 : 0},
                   {"count_include_pad", counts_pads ? 1 : 0}});
}

// With the same padding at both ends: input, kernel, strides, pads, and then what is the pool's
// own.
Item padded_pool(Builder& out, const Call& call, Detail op) {
  const std::size_t axes = spatial_axes(call.at(0));
  const Item& kernel =
      call.named("ksize").is_none() ? call.at(1, "kernel_size") : call.named("ksize");
  const Item& strides = call.at(2, "strides");
  const bool is_max = op == "MaxPool";
  expect(is_max || call.at(6).is_none());
  expect(axes == (call.op.find("3D") != Detail::npos ? 3U : call.op.ends_with("1D") ? 1U : 2U));
  return out.node(op, {call.at(0)},
                  {{"kernel_shape", per_axis(kernel, axes, 1)},
                   {"strides", per_axis(strides.is_none() ? kernel : strides, axes, 1)},
                   symmetric_pads(call.at(3, "pads"), axes),
                   {"ceil_mode", call.integer(is_max ? 5 : 4, "ceil_mode", 0)},
                   is_max ? Setting("dilations", per_axis(call.at(4, "dilation"), axes, 1))
                          : Setting("count_include_pad", call.integer(5, "", 1))});
}

Item adaptive_pool(Builder& out, const Call& call, Detail global) {
  const Item& given = call.at(1, "output_size");
  const std::size_t axes = spatial_axes(call.at(0));
  expect(axes == (call.op.find("3D") != Detail::npos ? 3U : call.op.ends_with("1D") ? 1U : 2U));
  expect(std::ranges::none_of(given.items(), &Item::is_none));
  const Ints sizes = per_axis(given, axes, 0);
  expect(std::ranges::min(sizes) >= 1);
  if (std::ranges::max(sizes) == 1) return out.node(global, {call.at(0)});
  return out.node("mindspore::AdaptivePool", {call.at(0)}, {{"sizes", sizes}});
}

Item resampled(Builder& out, const Item& x, const Item& scales, const Item& sizes, Detail mode,
               Detail grid) {
  expect(rank_of(x) >= 3);
  return out.node("Resize", {x, Item(), scales, sizes},
                  {{"mode", mode},
                   {"coordinate_transformation_mode", grid},
                   {"nearest_mode", grid == "asymmetric" ? "floor" : "round_prefer_ceil"},
                   {"axes", counting(2, rank_of(x))}});
}

Item resize(Builder& out, const Call& call, Detail mode) {
  call.expect_channels_first(Call::kNamed);
  Detail grid = call.flag(3, "half_pixel_centers") ? "half_pixel" : "asymmetric";
  if (call.flag(2, "align_corners")) grid = "align_corners";
  return resampled(out, call.at(0), Item(), out.vector(call.at(1, "size")), mode, grid);
}

Item resize_line(Builder& out, const Call& call, Detail mode) {
  const std::size_t grid = call.choice(2, "coordinate_transformation_mode",
                                       {"asymmetric", "align_corners", "half_pixel"});
  return resampled(out, call.at(0), Item(), out.vector(call.at(1)), mode,
                   std::to_array<Detail>({"asymmetric", "align_corners", "half_pixel"}).at(grid));
}

Item upsample(Builder& out, const Call& call, Detail mode) {
  Detail grid = mode == "nearest" ? "asymmetric" : "half_pixel";
  if (call.flag(3, "align_corners")) grid = "align_corners";
  if (const Item& sizes = call.at(1, "output_size"); !leaves_of(sizes).empty())
    return resampled(out, call.at(0), Item(), out.vector(sizes), mode, grid);
  Items scales;
  for (const Item& scale : out.elements(call.at(2, "scales")))
    scales.push_back(out.unsqueeze(out.cast(scale, DType::kFloat32), {0}));
  expect(!scales.empty());
  return resampled(out, call.at(0), out.helper("Concat", scales, {{"axis", 0}}), Item(), mode,
                   grid);
}

Item grid_sample(Builder& out, const Call& call, Detail) {
  const std::size_t mode = call.choice(2, "interpolation_mode", {"bilinear", "nearest"});
  const std::size_t edge = call.choice(3, "padding_mode", {"zeros", "border", "reflection"});
  return out.node(
      "GridSample", {call.at(0), call.at(1)},
      {{"mode", mode == 0 ? "linear" : "nearest"},
       {"padding_mode", std::to_array<Detail>({"zeros", "border", "reflection"}).at(edge)},
       {"align_corners", call.integer(4, "align_corners", 0)}});
}

Item move_blocks(Builder& out, const Call& call, Detail op) {
  Attributes attributes{{"blocksize", integer_of(call.at(1, "block_size"))}};
  if (call.op == "PixelShuffle") attributes.push_back({"mode", "CRD"});
  expect(rank_of(call.at(0)) == 4);
  return out.node(op, {call.at(0)}, attributes);
}

constexpr auto kWindowsRows = std::to_array<Translation>({
    {"Conv2D Conv3D", convolution, "Conv"},
    {"Conv3DTranspose", convolution, "ConvTranspose"},
    {"Conv2DTranspose Conv2DBackpropInput", sized_transposed_convolution},
    {"Convolution ConvTranspose2D Conv1DExt Conv2DExt Conv3DExt", mint_convolution},
    {"Conv1DPadding Conv2DPadding Conv3DPadding", mint_convolution},
    {"MaxPool MaxPool3D MaxPoolWithArgmax", pool, "MaxPool"},
    {"AvgPool AvgPool3D", pool, "AveragePool"},
    {"MaxPoolWithArgmaxV2 MaxPool3DWithArgmax MaxPoolWithMask MaxPoolWithIndices", padded_pool,
     "MaxPool"},
    {"AvgPool1D AvgPool2D AvgPool3DExt", padded_pool, "AveragePool"},
    {"AdaptiveAvgPool1D AdaptiveAvgPool2D AdaptiveAvgPool2DExt AdaptiveAvgPool3D "
     "AdaptiveAvgPool3DExt",
     adaptive_pool, "GlobalAveragePool"},
    {"AdaptiveMaxPool1D AdaptiveMaxPool2D", adaptive_pool, "GlobalMaxPool"},
    {"ResizeBilinear ResizeBilinearV2", resize, "linear"},
    {"ResizeNearestNeighbor ResizeNearestNeighborV2", resize, "nearest"},
    {"ResizeBicubic", resize, "cubic"},
    {"ResizeLinear1D", resize_line, "linear"},
    {"UpsampleNearest1D UpsampleNearest2D UpsampleNearest3D", upsample, "nearest"},
    {"UpsampleLinear1D UpsampleBilinear2D UpsampleTrilinear3D", upsample, "linear"},
    {"UpsampleBicubic2D", upsample, "cubic"},
    {"GridSampler2D GridSampler3D", grid_sample},
    {"DepthToSpace PixelShuffle", move_blocks, "DepthToSpace"},
    {"SpaceToDepth", move_blocks, "SpaceToDepth"},
});

}  // namespace

std::span<const Translation> window_translations() { return kWindowsRows; }

}  // namespace shapewright::mindir
