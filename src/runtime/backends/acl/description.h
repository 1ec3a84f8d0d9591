#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/backends/acl/api.h"
#include "shapewright/format.h"
#include "shapewright/tensor.h"

namespace shapewright::acl {

/// An input or an output of an .om file.
struct Port {
  std::string name;
  aclDataType dtype = ACL_DT_UNDEFINED;
  aclFormat format = ACL_FORMAT_UNDEFINED;
  /// -1 where it varies, but a geared model's outputs have the largest gear's.
  Sizes dims;
  /// The most that it can take; 0 if that has no bound.
  std::size_t bytes = 0;

  bool has_rank() const { return dims != Sizes{-2}; }
};

/// How a run is told its sizes.
enum class Sizing : std::uint8_t { kFixed, kBatch, kImage, kDims, kRange };

struct Gear {
  /// What its setter takes: nothing for fixed shapes, a batch, a height and a width, or the dims of
  /// the inputs in --input_shape, joined.
  Sizes values;
  /// The dims of each output.
  std::vector<Sizes> outputs;
};

/// What ACL tells of a loaded model.
struct Description {
  Sizing sizing = Sizing::kFixed;
  /// Without the gear input.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  /// One for fixed shapes, and none for ranges.
  std::vector<Gear> gears;
  /// The hidden input's place among ACL's inputs, if the model has gears.
  std::optional<std::size_t> gear_input;
  std::size_t gear_input_bytes = 0;
};

/// Leaves the gears' outputs empty: ACL tells them only for the gear that is set.
Description describe(const Api& api, aclmdlDesc* desc);
/// The dims of the outputs in the gear that was set last.
std::vector<Sizes> current_output_dims(const Api& api, aclmdlDesc* desc);

/// kUnknown for one that a Session cannot carry.
DType to_dtype(aclDataType dtype);
/// kNd for every label that only names the axes, and empty for a format that cannot be restored.
std::optional<Format> to_format(aclFormat format);

}  // namespace shapewright::acl
