#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/gears.h"

// Reading and writing ATC's three gear flags.

namespace shapewright::ascend {

inline constexpr std::int64_t kMostGears = 100;
/// Stands in --input_shape for a dim that the gears set.
inline constexpr std::int64_t kGearedDim = -1;

enum class GearMode : std::uint8_t { kBatch, kImage, kDims };

/// One of the flags with its value.
struct GearList {
  GearMode mode = GearMode::kDims;
  /// For each gear: the batch, the height and width, or a size for each -1 in order.
  std::vector<std::vector<std::int64_t>> values;
};

struct InputDims {
  std::string name;
  std::vector<std::int64_t> dims;
};

/// All that ATC is told about shapes. With no gears, the inputs are fixed.
struct GearedBuild {
  std::vector<InputDims> inputs;
  GearList gears;
  /// The value of --input_format; empty for ATC's default.
  std::string format;
};

/// Such as "--dynamic_dims".
std::string_view flag_of(GearMode mode);
/// The error for a gear flag that ATC would refuse.
Diagnostic invalid_gears(std::string message, std::string hint = {});

/// Checks all that needs no model. Empty, with errors in `diagnostics`, if ATC would refuse it.
std::optional<GearList> read_gear_flags(const GearFlags& flags,
                                        std::vector<Diagnostic>& diagnostics);

/// The build with the most specific flag that fits. `inputs` have -1 wherever a gear may set the
/// size, and `shapes[gear][input]` are their dims in each gear. A dim that is the same in all gears
/// becomes fixed, except one side of an image.
GearedBuild build_for(std::vector<InputDims> inputs,
                      std::span<const std::vector<std::vector<std::int64_t>>> shapes);
/// The value of --input_format that goes with a build's inputs and flag.
std::string format_for(const GearedBuild& build);

/// --input_format, --input_shape and the gear flag, as far as each is needed.
std::vector<std::string> atc_flags(const GearedBuild& build);
/// The same as a file for MindSpore Lite's converter.
std::string lite_config(const GearedBuild& build);

}  // namespace shapewright::ascend
