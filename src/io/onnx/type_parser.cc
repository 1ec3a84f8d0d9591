#include "io/onnx/type_parser.h"

#include <fmt/core.h>

#include "graph/invalid_model.h"
#include "graph/nesting.h"
#include "io/onnx/limits.h"
#include "io/onnx/wire.h"
#include "tensor/dtype.h"

namespace shapewright::onnx {
namespace {

DeclaredDim parse_dim(std::string_view message, NameTable& words) {
  DeclaredDim dim;
  for (Fields field(message); field.next();) {
    if (field.tag() == dim_proto::kValue) dim = {.value = field.integer()};
    if (field.tag() == dim_proto::kParam) dim = {.name = words.keep(field.bytes())};
  }
  return dim;
}

DeclaredType parse_tensor_type(std::string_view message, NameTable& words) {
  DeclaredType type;
  for (Fields field(message); field.next();) {
    if (field.tag() == tensor_type_proto::kElemType) type.dtype = dtype_from_onnx(field.integer());
    if (field.tag() != tensor_type_proto::kShape) continue;
    std::vector<DeclaredDim>& dims = type.dims ? *type.dims : type.dims.emplace();
    dims.reserve(4);
    for (Fields dim(field.bytes()); dim.next();) {
      if (dim.tag() != shape_proto::kDim) continue;
      if (dims.size() == kMostDims)
        throw InvalidModel(
            fmt::format("a tensor is declared with over {} dims, the limit", kMostDims));
      dims.push_back(parse_dim(dim.bytes(), words));
    }
  }
  return type;
}

DeclaredType parse_wrapper(DeclaredType::Wrapper wrapper, std::string_view message, int depth,
                           NameTable& words) {
  std::string_view element;
  for (Fields field(message); field.next();) {
    if (field.tag() == wrapper_proto::kElemType) element = field.bytes();
  }
  DeclaredType type = parse_type(element, depth + 1, words);
  type.wrappers.insert(type.wrappers.begin(), wrapper);
  return type;
}

}  // namespace

DeclaredType parse_type(std::string_view message, int depth, NameTable& words) {
  using Wrapper = DeclaredType::Wrapper;
  check_depth(depth);
  DeclaredType type;
  for (Fields field(message); field.next();) {
    switch (field.tag()) {
      case type_proto::kTensor:
      case type_proto::kSparseTensor:
        type = parse_tensor_type(field.bytes(), words);
        break;
      case type_proto::kSequence:
        type = parse_wrapper(Wrapper::kSequence, field.bytes(), depth, words);
        break;
      case type_proto::kOptional:
        type = parse_wrapper(Wrapper::kOptional, field.bytes(), depth, words);
        break;
      case type_proto::kMap:
      case type_proto::kOpaque:
        type = {.wrappers = {Wrapper::kOther}};
        break;
      default:
        break;
    }
  }
  return type;
}

}  // namespace shapewright::onnx
