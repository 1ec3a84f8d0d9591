#include "io/onnx/value_info_writer.h"

#include <algorithm>
#include <initializer_list>
#include <vector>

#include <protozero/pbf_writer.hpp>

#include "io/onnx/wire.h"

namespace shapewright::onnx {
namespace {

using Dim = std::variant<std::monostate, std::int64_t, std::string>;

// The nested message with this tag. Protobuf merges repeats, which is what joining them does.
std::string child(std::string_view message, Tag tag) {
  std::string joined;
  for (Fields field(message); field.next();) {
    if (field.tag() == tag) joined += field.bytes();
  }
  return joined;
}

std::string without(std::string_view message, std::initializer_list<Tag> tags) {
  std::string rest;
  for (Fields field(message); field.next();) {
    if (std::ranges::find(tags, field.tag()) == tags.end()) rest += field.encoded();
  }
  return rest;
}

bool has_any(std::string_view message, std::initializer_list<Tag> tags) {
  return without(message, tags).size() != message.size();
}

std::string bytes_field(Tag tag, const std::string& bytes) {
  std::string field;
  protozero::pbf_writer(field).add_string(tag, bytes);
  return field;
}

std::string integer_field(Tag tag, std::int64_t value) {
  std::string field;
  protozero::pbf_writer(field).add_int64(tag, value);
  return field;
}

std::string annotate_dim(std::string_view declared, const Dim& dim, Unknowns unknowns) {
  const std::string rest = without(declared, {dim_proto::kValue, dim_proto::kParam});
  if (const auto* number = std::get_if<std::int64_t>(&dim)) {
    return integer_field(dim_proto::kValue, *number) + rest;
  }
  if (const auto* formula = std::get_if<std::string>(&dim)) {
    return bytes_field(dim_proto::kParam, *formula) + rest;
  }
  return std::string(unknowns == Unknowns::kKeepDeclared ? declared : rest);
}

std::string annotate_shape(std::string_view declared, const std::vector<Dim>& dims,
                           Unknowns unknowns) {
  std::vector<std::string_view> declared_dims;
  for (Fields field(declared); field.next();) {
    if (field.tag() == shape_proto::kDim) declared_dims.push_back(field.bytes());
  }
  // What a shape of another rank says about an axis is about some other axis.
  if (declared_dims.size() != dims.size()) declared_dims.assign(dims.size(), {});
  std::string shape;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    shape +=
        bytes_field(shape_proto::kDim, annotate_dim(declared_dims[axis], dims[axis], unknowns));
  }
  return shape + without(declared, {shape_proto::kDim});
}

std::string annotate_tensor_type(std::string_view declared, const Annotation& annotation,
                                 Unknowns unknowns) {
  using tensor_type_proto::kElemType;
  using tensor_type_proto::kShape;
  std::string type(declared);
  if (annotation.dtype != DType::kUnknown) {
    type = integer_field(kElemType, static_cast<std::int64_t>(annotation.dtype)) +
           without(type, {kElemType});
  }
  if (!annotation.dims) return unknowns == Unknowns::kErase ? without(type, {kShape}) : type;
  return without(type, {kShape}) +
         bytes_field(kShape, annotate_shape(child(type, kShape), *annotation.dims, unknowns));
}

}  // namespace

std::string annotate_value_info(std::string_view message, const Annotation& annotation,
                                Unknowns unknowns) {
  using namespace type_proto;
  const std::string declared = child(message, value_info_proto::kType);
  // Runtimes refuse a tensor type without an element type.
  const bool is_of_no_use = annotation.dtype == DType::kUnknown &&
                            (!annotation.dims || !has_any(declared, {type_proto::kTensor}));
  const bool stays_other_kind =
      has_any(declared, {kSparseTensor}) ||
      (!annotation.dims && has_any(declared, {kSequence, kMap, kOpaque, kOptional}));
  if (is_of_no_use || stays_other_kind) return std::string(message);

  const std::string type =
      bytes_field(type_proto::kTensor, annotate_tensor_type(child(declared, type_proto::kTensor),
                                                            annotation, unknowns)) +
      without(declared, {type_proto::kTensor, kSequence, kMap, kOpaque, kOptional});
  return bytes_field(value_info_proto::kName, annotation.name) +
         bytes_field(value_info_proto::kType, type) +
         without(message, {value_info_proto::kName, value_info_proto::kType});
}

std::string make_value_info(const Annotation& annotation) {
  return annotate_value_info({}, annotation, Unknowns::kErase);
}

}  // namespace shapewright::onnx
