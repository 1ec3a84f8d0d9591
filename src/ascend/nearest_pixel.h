#pragma once

#include <cstdint>
#include <string_view>

namespace shapewright::ascend {

/// Whether ATC's kernel for a nearest Resize reads the pixels that ONNX prescribes along an axis
/// of `in` pixels resized to `out`. `transform` is the coordinate_transformation_mode, and
/// `rounding` the nearest_mode that the parser drops. Both sizes are in 1..65536.
bool picks_same_pixels(std::string_view transform, std::string_view rounding, std::int64_t in,
                       std::int64_t out);

/// Whether it does so at all sizes.
bool always_picks_same_pixels(std::string_view transform, std::string_view rounding);

}  // namespace shapewright::ascend
