#include <algorithm>

#include "host/notes.h"
#include "host/shapes.h"
#include "op_common/op_host/infershape_util.h"
#include "op_common/op_host/util/const_util.h"
#include "shapewright/emulator/host/log.h"

namespace shapewright::emulator::host {
namespace {

ge::graphStatus refuse_shapes(const std::string& reason) {
  log_error({}, "%s", reason.c_str());
  return ge::GRAPH_FAILED;
}

template <typename T>
bool read_as(const gert::Tensor& tensor, std::vector<int64_t>& values, Site site) {
  const size_t count = tensor.GetSize() / sizeof(T);
  values.clear();
  if (tensor.GetShapeSize(site) == 0) return true;
  const T* data = tensor.GetData<T>(site);
  if (data != nullptr) values.assign(data, data + count);
  return data != nullptr;
}

}  // namespace

bool read_integers(const gert::Tensor* tensor, std::vector<int64_t>& values, Site site) {
  const ge::DataType dtype = tensor != nullptr ? tensor->GetDataType() : ge::DT_UNDEFINED;
  if (dtype == ge::DT_INT32) return read_as<int32_t>(*tensor, values, site);
  if (dtype == ge::DT_UINT32) return read_as<uint32_t>(*tensor, values, site);
  return (dtype == ge::DT_INT64 || dtype == ge::DT_UINT64) &&
         read_as<int64_t>(*tensor, values, site);
}

ge::graphStatus reduce_shape(const gert::Shape& input, const std::vector<int64_t>& axes,
                             bool keeps_dims, gert::Shape& output) {
  const Sizes dims = dims_of(input);
  if (Ops::Base::IsUnknownRank(input)) {
    output = input;
    return ge::GRAPH_SUCCESS;
  }
  // A scalar has the axes 0 and -1.
  const int64_t rank = std::max<int64_t>(static_cast<int64_t>(dims.size()), 1);
  std::vector<bool> is_reduced(rank, axes.empty());
  for (const int64_t axis : axes) {
    if (axis < -rank || axis >= rank) {
      return refuse_shapes(to_text(dims) + " has no axis " + std::to_string(axis));
    }
    is_reduced[(axis + rank) % rank] = true;
  }
  output.SetScalar();
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (keeps_dims || !is_reduced[axis]) output.AppendDim(is_reduced[axis] ? 1 : dims[axis]);
  }
  return ge::GRAPH_SUCCESS;
}

}  // namespace shapewright::emulator::host

namespace Ops::Base {

namespace host = shapewright::emulator::host;

bool IsUnknownRank(const gert::Shape& shape) {
  return shape.GetDimNum() == 1 && shape[0] == ge::UNKNOWN_DIM_NUM;
}

void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }

bool IsUnknownShape(const gert::Shape& shape) {
  const std::vector<int64_t> dims = host::dims_of(shape);
  return std::count(dims.begin(), dims.end(), ge::UNKNOWN_DIM) > 0;
}

void SetUnknownShape(int64_t rank, gert::Shape& shape) {
  shape.SetDimNum(rank, {});
  for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) shape[axis] = ge::UNKNOWN_DIM;
}

const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
  static const gert::Shape one = {1};
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the signature is CANN's.
  return shape.IsScalar() ? one : shape;
}

std::string ToString(const gert::Shape& shape) { return host::to_text(host::dims_of(shape)); }
std::string ToString(ge::DataType dtype) { return ge::TypeUtils::DataTypeToSerialString(dtype); }
std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }

bool BroadcastShape(const gert::Shape* a, const gert::Shape* b, gert::Shape* output) {
  if (IsUnknownRank(*a) || IsUnknownRank(*b)) {
    SetUnknownRank(*output);
    return true;
  }
  std::vector<int64_t> longer = host::dims_of(*a);
  std::vector<int64_t> shorter = host::dims_of(*b);
  if (longer.size() < shorter.size()) longer.swap(shorter);
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& dim = longer[longer.size() - shorter.size() + i];
    const int64_t other = shorter[i];
    if (dim == 1 || (dim == ge::UNKNOWN_DIM && other != 1)) {
      dim = other;
    } else if (other != dim && other != 1 && other != ge::UNKNOWN_DIM) {
      host::refuse_shapes(ToString(*a) + " and " + ToString(*b) + " do not broadcast");
      return false;
    }
  }
  *output = host::shape_of(longer);
  return true;
}

bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* output) {
  gert::Shape common;
  for (const gert::Shape* shape : shapes) {
    if (!BroadcastShape(&common, shape, &common)) return false;
  }
  *output = common;
  return true;
}

ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) {
  const gert::Shape* input = context->GetInputShape(0);
  if (input == nullptr) return host::refuse_shapes("there is no input");
  for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) {
    *context->GetOutputShape(i) = *input;
  }
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs) {
  if (context->GetComputeNodeInputNum() < inputs || context->GetComputeNodeOutputNum() == 0) {
    return host::refuse_shapes("there are too few inputs or outputs");
  }
  std::vector<const gert::Shape*> shapes;
  for (size_t i = 0; i < inputs; ++i) shapes.push_back(context->GetInputShape(i));
  return BroadcastShape(shapes, context->GetOutputShape(0)) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) {
  return InferShape4Broadcast(context, 2);
}

ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context) {
  const gert::Shape* input = context->GetInputShape(0);
  gert::Shape* output = context->GetOutputShape(0);
  const bool* keeps_dims = context->GetAttrs()->GetBool(0, {});
  if (context->GetComputeNodeInputNum() < 2 || output == nullptr || keeps_dims == nullptr) {
    return host::refuse_shapes("a reduction needs data, axes, an output and a keep_dims attribute");
  }
  std::vector<int64_t> axes;
  if (host::read_integers(context->GetInputTensor(1), axes, {})) {
    return host::reduce_shape(*input, axes, *keeps_dims, *output);
  }
  if (*keeps_dims && !IsUnknownRank(*input)) {
    SetUnknownShape(static_cast<int64_t>(input->GetDimNum()), *output);
  } else {
    SetUnknownRank(*output);
  }
  return ge::GRAPH_SUCCESS;
}

}  // namespace Ops::Base
