#include "runtime/backends/acl/description.h"

#include <algorithm>
#include <span>
#include <utility>

namespace shapewright::acl {
namespace {

constexpr std::pair<aclDataType, DType> kDTypes[] = {
    {ACL_FLOAT, DType::kFloat32},
    {ACL_FLOAT16, DType::kFloat16},
    {ACL_INT8, DType::kInt8},
    {ACL_INT32, DType::kInt32},
    {ACL_UINT8, DType::kUint8},
    {ACL_INT16, DType::kInt16},
    {ACL_UINT16, DType::kUint16},
    {ACL_UINT32, DType::kUint32},
    {ACL_INT64, DType::kInt64},
    {ACL_UINT64, DType::kUint64},
    {ACL_DOUBLE, DType::kFloat64},
    {ACL_BOOL, DType::kBool},
    {ACL_COMPLEX64, DType::kComplex64},
    {ACL_COMPLEX128, DType::kComplex128},
    {ACL_BF16, DType::kBfloat16},
    {ACL_FLOAT8_E5M2, DType::kFloat8E5M2},
    {ACL_FLOAT8_E4M3FN, DType::kFloat8E4M3Fn},
};

template <class T, std::size_t Length>
std::span<const T> filled(const Api& api, const T (&array)[Length], std::size_t count) {
  if (count > Length) api.fail("it gave more dims or gears than its own structures hold");
  return {array, count};
}

Sizes to_sizes(const Api& api, const aclmdlIODims& dims) {
  const std::span<const std::int64_t> sizes = filled(api, dims.dims, dims.dimCount);
  return {sizes.begin(), sizes.end()};
}

template <class Function>
Sizes read_dims(const Api& api, const Entry<Function>& entry, aclmdlDesc* desc, std::size_t index) {
  aclmdlIODims dims{};
  api.call(entry, desc, index, &dims);
  return to_sizes(api, dims);
}

// An output can be without a name, and is then matched by its place.
std::string name_or_empty(const char* name) { return name == nullptr ? "" : name; }

void read_gears(const Api& api, aclmdlDesc* desc, Description& model) {
  const auto add = [&](Sizing sizing, Sizes values) {
    model.sizing = sizing;
    model.gears.push_back({std::move(values)});
  };
  std::size_t count = 0;
  api.call(api.aclmdlGetInputDynamicGearCount, desc, kReservedIndex, &count);
  if (count > 0) {
    std::vector<aclmdlIODims> rows(count);
    api.call(api.aclmdlGetInputDynamicDims, desc, kReservedIndex, rows.data(), count);
    for (const aclmdlIODims& row : rows) add(Sizing::kDims, to_sizes(api, row));
    return;
  }
  aclmdlBatch batches{};
  api.call(api.aclmdlGetDynamicBatch, desc, &batches);
  for (const std::uint64_t batch : filled(api, batches.batch, batches.batchCount))
    add(Sizing::kBatch, {static_cast<std::int64_t>(batch)});
  if (!model.gears.empty()) return;
  aclmdlHW images{};
  api.call(api.aclmdlGetDynamicHW, desc, kReservedIndex, &images);
  for (const auto& [height, width] : filled(api, images.hw, images.hwCount))
    add(Sizing::kImage, {static_cast<std::int64_t>(height), static_cast<std::int64_t>(width)});
}

bool varies(const Port& port) {
  return std::ranges::any_of(port.dims, [](std::int64_t size) { return size < 0; });
}

// A shape that varies inside the graph alone still puts a model on ACL's dynamic executor, which
// tells an output's dims only after a run.
bool varies_inside(const Api& api, aclmdlDesc* desc) {
  aclmdlIODims dims{};
  const aclError code = api.aclmdlGetCurOutputDims(desc, std::size_t{0}, &dims);
  if (code != ACL_SUCCESS) api.forget_failure();
  return code == ACL_ERROR_API_NOT_SUPPORT;
}

}  // namespace

Description describe(const Api& api, aclmdlDesc* desc) {
  Description model;
  read_gears(api, desc, model);
  if (!model.gears.empty()) {
    std::size_t index = 0;
    api.call(api.aclmdlGetInputIndexByName, desc, ACL_DYNAMIC_TENSOR_NAME, &index);
    model.gear_input = index;
    model.gear_input_bytes = api.aclmdlGetInputSizeByIndex(desc, index);
  }
  for (std::size_t i = 0, count = api.aclmdlGetNumInputs(desc); i < count; ++i) {
    if (i == model.gear_input) continue;
    model.inputs.push_back({name_or_empty(api.aclmdlGetInputNameByIndex(desc, i)),
                            api.aclmdlGetInputDataType(desc, i), api.aclmdlGetInputFormat(desc, i),
                            read_dims(api, api.aclmdlGetInputDims, desc, i),
                            api.aclmdlGetInputSizeByIndex(desc, i)});
  }
  for (std::size_t o = 0, count = api.aclmdlGetNumOutputs(desc); o < count; ++o) {
    model.outputs.push_back({name_or_empty(api.aclmdlGetOutputNameByIndex(desc, o)),
                             api.aclmdlGetOutputDataType(desc, o),
                             api.aclmdlGetOutputFormat(desc, o),
                             read_dims(api, api.aclmdlGetOutputDims, desc, o),
                             api.aclmdlGetOutputSizeByIndex(desc, o)});
  }
  if (!model.gears.empty()) return model;
  // Fixed inputs can still give an output whose shape depends on the data.
  if (std::ranges::any_of(model.inputs, varies) || std::ranges::any_of(model.outputs, varies) ||
      varies_inside(api, desc)) {
    model.sizing = Sizing::kRange;
  } else {
    model.gears.emplace_back();
  }
  return model;
}

std::vector<Sizes> current_output_dims(const Api& api, aclmdlDesc* desc) {
  std::vector<Sizes> outputs(api.aclmdlGetNumOutputs(desc));
  for (std::size_t o = 0; o < outputs.size(); ++o)
    outputs[o] = read_dims(api, api.aclmdlGetCurOutputDims, desc, o);
  return outputs;
}

DType to_dtype(aclDataType dtype) {
  for (const auto& [theirs, ours] : kDTypes) {
    if (theirs == dtype) return ours;
  }
  return DType::kUnknown;
}

std::optional<Format> to_format(aclFormat format) {
  switch (format) {
    case ACL_FORMAT_NC1HWC0:
      return Format::kNc1hwc0;
    case ACL_FORMAT_NDC1HWC0:
      return Format::kNdc1hwc0;
    case ACL_FORMAT_FRACTAL_Z:
      return Format::kFractalZ;
    case ACL_FORMAT_FRACTAL_NZ:
      return Format::kFractalNz;
    case ACL_FORMAT_UNDEFINED:
    case ACL_FORMAT_NCHW:
    case ACL_FORMAT_NHWC:
    case ACL_FORMAT_ND:
    case ACL_FORMAT_HWCN:
    case ACL_FORMAT_NDHWC:
    case ACL_FORMAT_NCDHW:
    case ACL_FORMAT_NC:
    case ACL_FORMAT_NCL:
      return Format::kNd;
  }
  return std::nullopt;
}

}  // namespace shapewright::acl
