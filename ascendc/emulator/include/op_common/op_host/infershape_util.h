#pragma once

// Ready-made InferShape functions.

#include <vector>

#include "op_common/op_host/util/shape_util.h"

namespace shapewright::emulator::host {

ge::graphStatus reduce_shape(const gert::Shape& input, const std::vector<int64_t>& axes,
                             bool keeps_dims, gert::Shape& output);

}  // namespace shapewright::emulator::host

namespace Ops::Base {

/// Every output has the shape of the first input.
ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context);
/// The first output has the shape that the first `inputs` broadcast to.
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs);
/// The same for two inputs.
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context);
/// The second input has the axes, and the first attribute says whether to keep them.
ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context);

bool BroadcastShape(const gert::Shape* a, const gert::Shape* b, gert::Shape* output);
bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* output);

template <typename T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* input, const T* axes, int32_t count,
                                       gert::Shape* output) {
  return shapewright::emulator::host::reduce_shape(*input, {axes, axes + count}, true, *output);
}

template <typename T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* input, const T* axes, int32_t count,
                                          gert::Shape* output) {
  return shapewright::emulator::host::reduce_shape(*input, {axes, axes + count}, false, *output);
}

}  // namespace Ops::Base
