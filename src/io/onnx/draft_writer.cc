#include "io/onnx/draft_writer.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <set>
#include <span>

#include "base/checked.h"
#include "base/text.h"
#include "io/onnx/rope.h"
#include "io/onnx/valid_sizes.h"
#include "io/onnx/value_info_writer.h"
#include "io/onnx/weight_file.h"
#include "io/onnx/wire.h"
#include "shapewright/error.h"
#include "tensor/dtype.h"

namespace shapewright::onnx {
namespace {

constexpr Tag kGraphName = 2, kSparseIndices = 2, kTensorList = 10, kSparseTensorList = 23,
              kTrainingInfo = 20;

// AttributeProto.AttributeType.
enum AttributeType : std::uint8_t {
  kFloat = 1,
  kInt,
  kString,
  kTensor,
  kGraph,
  kFloats,
  kInts,
  kStrings
};

// Empty for a tensor whose data is in the model.
std::optional<Extent> extent_of(std::string_view tensor) {
  Extent extent;
  bool is_external = false;
  std::vector<std::int64_t> dims;
  DType dtype = DType::kUnknown;
  for (Fields field(tensor); field.next();) {
    if (field.tag() == tensor_proto::kDims) field.append_to(dims);
    if (field.tag() == tensor_proto::kDataType) dtype = dtype_from_onnx(field.integer());
    if (field.tag() == tensor_proto::kDataLocation) is_external = field.integer() == 1;
    if (field.tag() != tensor_proto::kExternalData) continue;
    std::string_view key;
    std::string_view value;
    for (Fields entry(field.bytes()); entry.next();) {
      if (entry.tag() == entry_proto::kKey) key = entry.bytes();
      if (entry.tag() == entry_proto::kValue) value = entry.bytes();
    }
    const std::int64_t number = std::max<std::int64_t>(parse_integer(value).value_or(0), 0);
    if (key == "location") extent.location = value;
    if (key == "offset") extent.offset = number;
    if (key == "length") extent.length = number;
  }
  if (!is_external) return std::nullopt;
  if (extent.length == 0) {
    std::int64_t bits = bit_width(dtype);
    for (const std::int64_t dim : dims) bits = checked_mul(bits, std::max<std::int64_t>(dim, 0));
    extent.length = div_up(bits, 8);
  }
  return extent;
}

Rope type_message(const DeclaredType& type) {
  Rope tensor;
  tensor.integer(tensor_type_proto::kElemType, static_cast<std::int64_t>(type.dtype));
  if (type.dims) {
    Rope shape;
    for (const DeclaredDim& declared : *type.dims) {
      Rope dim;
      if (declared.value) dim.integer(dim_proto::kValue, *declared.value);
      if (!declared.value && !declared.name.empty()) dim.text(dim_proto::kParam, declared.name);
      shape.message(shape_proto::kDim, dim);
    }
    tensor.message(tensor_type_proto::kShape, shape);
  }
  Rope result;
  result.message(type_proto::kTensor, tensor);
  for (std::size_t i = type.wrappers.size(); i-- > 0;) {
    Rope wrapper;
    wrapper.message(wrapper_proto::kElemType, result);
    const bool is_sequence = type.wrappers[i] == DeclaredType::Wrapper::kSequence;
    result = Rope();
    result.message(is_sequence ? type_proto::kSequence : type_proto::kOptional, wrapper);
  }
  return result;
}

Annotation annotation_of(std::string_view name, const DeclaredType& type) {
  Annotation annotation{std::string(name), type.dtype};
  if (!type.dims) return annotation;
  annotation.dims.emplace();
  for (const DeclaredDim& declared : *type.dims) {
    auto& dim = annotation.dims->emplace_back();
    if (declared.value) {
      dim = *declared.value;
    } else if (!declared.name.empty()) {
      dim = std::string(declared.name);
    }
  }
  return annotation;
}

template <class Key>
std::string_view bytes_for(const std::unordered_map<Key, std::string_view>& table, Key key) {
  const auto found = table.find(key);
  return found == table.end() ? std::string_view() : found->second;
}

class Encoder {
 public:
  Encoder(const Draft& draft, WeightFile& weights)
      : draft_(draft), module_(draft.module), weights_(weights), trail_(draft.source()) {}

  Rope model() {
    using namespace model_proto;
    Rope out;
    out.integer(kIrVersion, module_.ir_version);
    out.keep_except(module_.bytes, {kIrVersion, model_proto::kGraph, kOpsetImport, kMetadata,
                                    kFunctions, kTrainingInfo});
    write_metadata(module_, out);
    std::string_view original;
    for (Fields field(module_.bytes); field.next();) {
      if (field.tag() == model_proto::kGraph && original.empty()) original = field.bytes();
    }
    out.message(model_proto::kGraph, graph(module_.graph, original));
    for (const OpsetImport& opset : module_.opsets) {
      Rope entry;
      entry.text(opset_proto::kDomain, opset.domain);
      entry.integer(opset_proto::kVersion, opset.version);
      out.message(kOpsetImport, entry);
    }
    return out;
  }

 private:
  std::string_view name_of(ValueId id) const { return id == kNoValue ? "" : module_.name_of(id); }

  Rope graph(const Graph& graph, std::string_view original) {
    using namespace graph_proto;
    Rope out;
    for (const Node& each : graph.nodes) out.message(kNode, node(each));
    bool has_name = false;
    for (Fields field(original); field.next();) {
      trail_.reach(field.position());
      const Tag tag = field.tag();
      has_name |= tag == kGraphName;
      const bool is_declaration = tag >= kInput && tag <= kValueInfo;
      if (tag != kNode && tag != kInitializer && tag != kSparseInitializer && !is_declaration)
        out.keep(field.encoded());
    }
    if (!has_name) out.text(kGraphName, "graph");
    for (const Initializer& initializer : graph.initializers) {
      Fields field(draft_.initializers.at(initializer.value));
      field.next();
      const std::string_view name = name_of(initializer.value);
      out.message(field.tag(), field.tag() == kInitializer ? tensor(field.bytes(), name)
                                                           : sparse(field.bytes(), name));
    }
    for (const Declaration& each : graph.inputs) declare(kInput, each, out);
    for (const Declaration& each : graph.outputs) declare(kOutput, each, out);
    for (const Declaration& each : graph.claims) declare(kValueInfo, each, out);
    return out;
  }

  void declare(Tag tag, const Declaration& declaration, Rope& out) const {
    const std::string_view original = bytes_for(draft_.declarations, declaration.value);
    const std::string_view name = name_of(declaration.value);
    const DeclaredType& type = declaration.type;
    if (type.wrappers.empty() && type.dtype != DType::kUnknown) {
      out.text(tag, annotate_value_info(original, annotation_of(name, type), Unknowns::kErase));
      return;
    }
    Rope entry;
    entry.text(value_info_proto::kName, name);
    entry.keep_except(original, {value_info_proto::kName});
    if (original.empty() && type.dtype != DType::kUnknown)
      entry.message(value_info_proto::kType, type_message(type));
    out.message(tag, entry);
  }

  Rope node(const Node& node) {
    using namespace node_proto;
    Rope out;
    for (const ValueId id : node.inputs) out.text(kInput, name_of(id));
    for (const ValueId id : node.outputs) out.text(kOutput, name_of(id));
    out.text(kName, node.name);
    out.text(kOpType, node.op);
    for (const Attribute& each : node.attributes) out.message(kAttribute, attribute(each));
    if (!node.domain.empty()) out.text(kDomain, node.domain);
    const std::string_view original = bytes_for(draft_.nodes, node.id);
    if (!original.empty()) trail_.reach(&original.front());
    out.keep_except(original, {kInput, kOutput, kName, kOpType, kAttribute, kDomain});
    return out;
  }

  Rope attribute(const Attribute& attribute) {
    using Kind = Attribute::Kind;
    namespace proto = attribute_proto;
    Rope out;
    out.text(proto::kName, attribute.name);
    const auto typed = [&](AttributeType type) {
      out.integer(proto::kType, type);
      return out;
    };
    switch (attribute.kind) {
      case Kind::kInt:
        out.integer(proto::kInt, attribute.integer);
        return typed(kInt);
      case Kind::kFloat:
        out.real(proto::kFloat, attribute.real);
        return typed(kFloat);
      case Kind::kString: {
        Rope text;
        text.keep(attribute.string);
        out.message(proto::kString, text);
        return typed(kString);
      }
      case Kind::kInts:
        for (const std::int64_t value : attribute.ints) out.integer(proto::kInts, value);
        return typed(kInts);
      case Kind::kFloats:
        for (const float value : attribute.floats) out.real(proto::kFloats, value);
        return typed(kFloats);
      case Kind::kStrings:
        for (const std::string_view value : attribute.strings) out.text(proto::kStrings, value);
        return typed(kStrings);
      case Kind::kGraph:
        out.message(proto::kGraph, graph(*attribute.graph, attribute.string));
        return typed(kGraph);
      case Kind::kTensor:
        if (!attribute.string.empty()) break;
        out.message(proto::kTensor, new_tensor(*attribute.tensor));
        return typed(kTensor);
      case Kind::kType:
      case Kind::kOther:
        break;
    }
    bool has_type = false;
    for (Fields field(attribute.string); field.next();) {
      const Tag tag = field.tag();
      has_type |= tag == proto::kType;
      if (tag == proto::kTensor || tag == kTensorList) {
        out.message(tag, tensor(field.bytes(), {}));
      } else if (tag == proto::kSparseTensor || tag == kSparseTensorList) {
        out.message(tag, sparse(field.bytes(), {}));
      } else if (tag != proto::kName) {
        out.keep(field.encoded());
      }
    }
    return !has_type && attribute.kind == Kind::kTensor ? typed(kTensor) : out;
  }

  static Rope new_tensor(const Constant& constant) {
    Rope out;
    for (const std::int64_t dim : constant.dims) out.integer(tensor_proto::kDims, dim);
    out.integer(tensor_proto::kDataType, static_cast<std::int64_t>(constant.dtype));
    out.text(tensor_proto::kRawData, constant.data.value());
    return out;
  }

  // An empty `name` keeps the tensor's own.
  Rope tensor(std::string_view original, std::string_view name) {
    if (!original.empty()) trail_.reach(&original.front());
    std::optional<Extent> place = extent_of(original);
    if (place) place = weights_.place(*place);
    Rope out;
    // No field has the tag 0.
    out.keep_except(original, {name.empty() ? 0 : tensor_proto::kName,
                               place ? tensor_proto::kExternalData : 0});
    if (!name.empty()) out.text(tensor_proto::kName, name);
    if (!place) return out;
    const auto add = [&](std::string_view key, const std::string& value) {
      Rope entry;
      entry.text(entry_proto::kKey, key);
      entry.text(entry_proto::kValue, value);
      out.message(tensor_proto::kExternalData, entry);
    };
    add("location", place->location);
    add("offset", std::to_string(place->offset));
    add("length", std::to_string(place->length));
    return out;
  }

  Rope sparse(std::string_view original, std::string_view name) {
    Rope out;
    for (Fields field(original); field.next();) {
      if (field.tag() == sparse_tensor_proto::kValues) {
        out.message(field.tag(), tensor(field.bytes(), name));
      } else if (field.tag() == kSparseIndices) {
        out.message(field.tag(), tensor(field.bytes(), {}));
      } else {
        out.keep(field.encoded());
      }
    }
    return out;
  }

  const Draft& draft_;
  const Module& module_;
  WeightFile& weights_;
  PageTrail trail_;
};

}  // namespace

Written write_draft(const Draft& draft, const std::string& path) {
  WeightFile weights(draft.source(), path);
  Rope model;
  Written written{{path}};
  try {
    model = Encoder(draft, weights).model();
    if (!weights.path().empty()) written.files.push_back(weights.path());
  } catch (const WireError& error) {
    throw FileError(std::string("the model is damaged: ") + error.what());
  }
  if (model.size() > std::numeric_limits<std::int32_t>::max()) {
    throw FileError("cannot write " + quote(path) +
                    ": it would pass protobuf's 2 GiB; save the model with external weights first");
  }
  AtomicFile file(path);
  PageTrail trail(draft.source());
  model.write(file, trail);
  weights.commit_with(file);
  written.absent.assign(weights.absent().begin(), weights.absent().end());
  return written;
}

}  // namespace shapewright::onnx
