#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "graph/graph.h"
#include "io/arena.h"
#include "io/onnx/external_data.h"
#include "io/page_trail.h"

namespace shapewright::onnx {

struct NamedConstant {
  /// Points into the file.
  std::string_view name;
  Constant constant;
};

struct TensorFields;

/// Turns TensorProto messages into constants. Throws WireError and InvalidModel.
class TensorParser {
 public:
  TensorParser(Module& module, Arena& arena, PageTrail& trail);

  NamedConstant parse(std::string_view message);
  /// A SparseTensorProto, as its dense dims and dtype without data.
  NamedConstant parse_sparse(std::string_view message);

 private:
  using Data = std::optional<std::string_view>;

  TensorFields scan(std::string_view message);
  Data raw_data(const TensorFields& tensor);
  Data typed_data(const TensorFields& tensor);
  Data external_data(const TensorFields& tensor);
  Data view(const Constant& constant, std::string_view bytes);
  bool may_copy(const Constant& constant);

  Module* module_;
  Arena* arena_;
  PageTrail* trail_;
  ExternalData external_;
  // The bytes left for copies of tensors that are not tiny. Index tables have their own share, so
  // that weights cannot crowd them out.
  std::int64_t index_budget_ = std::int64_t{24} << 20;
  std::int64_t weight_budget_ = std::int64_t{8} << 20;
};

}  // namespace shapewright::onnx
