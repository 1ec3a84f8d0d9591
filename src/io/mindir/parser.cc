#include "io/mindir/parser.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "graph/invalid_model.h"
#include "io/onnx/wire.h"
#include "io/page_trail.h"
#include "tensor/dtype.h"

namespace shapewright::mindir {
namespace {

using onnx::Fields;
using onnx::Tag;
using Kind = Item::Kind;

// The field numbers of mind_ir.proto.
// clang-format off
namespace model_proto { constexpr Tag kGraph = 7, kFunction = 8, kPrimitive = 12; }
namespace graph_proto { constexpr Tag kNode = 1, kName = 2, kParameter = 3, kInput = 5, kOutput = 6; }
namespace node_proto { constexpr Tag kInput = 1, kOutput = 2, kOp = 4, kAttribute = 5, kScope = 7; }
namespace value_proto { constexpr Tag kName = 1, kTensor = 2, kType = 5; }
namespace primitive_proto { constexpr Tag kName = 1, kOp = 2, kAttribute = 3; }
namespace tensor_proto {
constexpr Tag kDims = 1, kDType = 2, kName = 7, kRawData = 9, kExternalData = 12, kRefKey = 13,
              kCompression = 16;
}
namespace attribute_proto {
constexpr Tag kName = 1, kFloat = 2, kInt = 3, kDouble = 4, kString = 5, kTensor = 6, kFloats = 8,
              kDoubles = 9, kInts = 10, kStrings = 11, kTensors = 12, kForm = 15, kType = 16,
              kValues = 17, kSequence = 18;
}
namespace attribute_type {
constexpr std::int64_t kBool = 9, kTuple = 20, kList = 21, kUMonad = 23, kIoMonad = 24, kNone = 25,
                       kScalar = 39;
}
// clang-format on

constexpr int kDeepestAttribute = 32;
constexpr std::size_t kMostDims = 64;
constexpr std::size_t kMostListed = 100'000;

DType dtype_of(std::int64_t number) {
  constexpr std::int64_t kLastSharedWithOnnx = 16;
  constexpr std::int64_t kFloat64 = 17;
  if (number == kFloat64) return DType::kFloat64;
  return number <= kLastSharedWithOnnx ? dtype_from_onnx(number) : DType::kUnknown;
}

std::shared_ptr<const Constant> constant_of(const Item& tensor, std::string_view raw) {
  if (!tensor.dims) return nullptr;
  Constant constant{.dtype = tensor.dtype, .dims = *tensor.dims};
  for (const std::int64_t dim : constant.dims) {
    if (dim < 0 || __builtin_mul_overflow(constant.count, dim, &constant.count)) return nullptr;
  }
  const std::int64_t width = bit_width(tensor.dtype) / 8;
  if (is_readable(tensor.dtype) && std::ssize(raw) % width == 0 &&
      std::ssize(raw) / width == constant.count) {
    (constant.count <= kMaxReadableElements ? constant.data : constant.bulk) = raw;
  }
  return std::make_shared<const Constant>(std::move(constant));
}

template <class Real>
void append_reals(const Fields& field, Items& list) {
  const std::string_view bytes = field.fixed_elements(sizeof(Real));
  for (std::size_t at = 0; at < bytes.size() && list.size() <= kMostListed; at += sizeof(Real)) {
    Real number = 0;
    std::memcpy(&number, &bytes[at], sizeof(Real));
    list.push_back(Item::of_real(number));
  }
}

bool has_varying_length(std::string_view sequence_info) {
  for (Fields field(sequence_info); field.next();) {
    if (field.tag() == 1) return field.integer() != 0;
  }
  return false;
}

struct RawAttribute {
  std::string_view name;
  /// The old encoding's description, such as "scalar:Tuple[value1,value2,]" or "shape:shape1,".
  std::string_view form;
  std::int64_t type = 0;
  Items values;
  bool varies_in_length = false;

  bool says(std::string_view word) const { return form.find(word) != std::string_view::npos; }

  Item item() && {
    using namespace attribute_type;
    if (type == kUMonad || type == kIoMonad || says("Monad")) return {.kind = Kind::kMonad};
    if (type == kNone || form == "none") return {};
    if (varies_in_length) return {.kind = Kind::kOther};
    for (Item& value : values) {
      if (type == kBool && value.kind == Kind::kInt) value = Item::of_bool(value.integer != 0);
      if (type == kScalar) value.dims.emplace();
    }
    if (type == kTuple || type == kList || says("Tuple[") || says("List[") || values.size() > 1) {
      return Item::group(std::move(values));
    }
    return values.empty() ? Item{.kind = Kind::kOther} : std::move(values[0]);
  }
};

// A stored type has a tensor's fields, but is no constant.
Item as_type(const Item& item) {
  if (item.is_tensor()) return {.kind = Kind::kTensor, .dtype = item.dtype, .dims = item.dims};
  if (!item.is_tuple()) {
    return {.kind = item.is_none() || item.kind == Kind::kMonad ? item.kind : Kind::kOther};
  }
  Items types;
  for (const Item& child : item.items()) types.push_back(as_type(child));
  return Item::group(std::move(types));
}

class Parser {
 public:
  explicit Parser(const Module& module) : trail_(module) {}

  File parse(std::string_view bytes) && {
    for (Fields field(bytes); field.next();) {
      trail_.reach(field.position());
      if (field.tag() == model_proto::kGraph) file_.graph = graph(field.bytes());
      if (field.tag() == model_proto::kPrimitive) primitive(field.bytes());
      if (field.tag() != model_proto::kFunction) continue;
      FileGraph function = graph(field.bytes());
      const std::string_view name = function.name;
      file_.functions.emplace(name, std::move(function));
    }
    return std::move(file_);
  }

 private:
  NamedItem tensor(std::string_view bytes) {
    using namespace tensor_proto;
    NamedItem result{.item = {.kind = Kind::kTensor}};
    Ints dims;
    std::string_view raw;
    bool is_compressed = false;
    for (Fields field(bytes); field.next();) {
      const Tag tag = field.tag();
      if (tag == kDims) field.append_to(dims);
      if (tag == kDType) result.item.dtype = dtype_of(field.integer());
      if (tag == kName) result.name = field.bytes();
      if (tag == kRawData) raw = field.bytes();
      if (tag == kRefKey) result.item.text = field.bytes();
      if (tag == kExternalData) file_.has_external_data = true;
      if (tag == kCompression) is_compressed = field.integer() != 0;
    }
    if (dims.size() > kMostDims) throw InvalidModel("a tensor has more than 64 dims");
    // -2 stands for any rank.
    if (std::ranges::all_of(dims, [](std::int64_t dim) { return dim >= -1; }))
      result.item.dims = std::move(dims);
    result.item.constant = constant_of(result.item, is_compressed ? std::string_view() : raw);
    return result;
  }

  RawAttribute attribute(std::string_view bytes, int depth = 0) {
    using namespace attribute_proto;
    if (depth > kDeepestAttribute) throw InvalidModel("an attribute nests too deeply");
    RawAttribute raw;
    Items& values = raw.values;
    for (Fields field(bytes); field.next();) {
      const Tag tag = field.tag();
      if (tag == kName) raw.name = field.bytes();
      if (tag == kForm) raw.form = field.bytes();
      if (tag == kType) raw.type = field.integer();
      if (tag == kSequence) raw.varies_in_length = has_varying_length(field.bytes());
      if (tag == kFloat || tag == kFloats) append_reals<float>(field, values);
      if (tag == kDouble || tag == kDoubles) append_reals<double>(field, values);
      if (tag == kTensor || tag == kTensors) values.push_back(tensor(field.bytes()).item);
      if (tag == kValues) values.push_back(attribute(field.bytes(), depth + 1).item());
      if (tag == kString || tag == kStrings)
        values.push_back({.kind = Kind::kText, .text = field.bytes()});
      if (tag == kInt || tag == kInts) {
        field.for_each_integer([&](std::int64_t number) {
          if (values.size() <= kMostListed) values.push_back(Item::of(number));
        });
      }
      if (values.size() > kMostListed) throw InvalidModel("an attribute lists too many values");
    }
    return raw;
  }

  FileNode node(std::string_view bytes) {
    using namespace node_proto;
    FileNode result;
    for (Fields field(bytes); field.next();) {
      const Tag tag = field.tag();
      if (tag == kInput) result.inputs.push_back(field.bytes());
      if (tag == kOutput) result.output = field.bytes();
      if (tag == kOp) result.op = field.bytes();
      if (tag == kScope) result.scope = field.bytes();
      if (tag != kAttribute) continue;
      RawAttribute raw = attribute(field.bytes());
      const std::string_view name = raw.name;
      // In the old encoding, "shape" may also be an operator's own attribute.
      if (raw.form.starts_with("shape:") || (name == "shape" && raw.form.empty())) {
        result.stored = as_type(std::move(raw).item());
      } else {
        result.attributes.push_back({name, std::move(raw).item()});
      }
    }
    return result;
  }

  NamedItem value_info(std::string_view bytes) {
    std::string_view name;
    Items types;
    for (Fields field(bytes); field.next();) {
      if (field.tag() == value_proto::kName) name = field.bytes();
      if (field.tag() == value_proto::kTensor) types.push_back(tensor(field.bytes()).item);
      if (field.tag() == value_proto::kType && types.empty())
        types.push_back(attribute(field.bytes()).item());
    }
    if (types.empty()) return {name, {.kind = Kind::kOther}};
    return {name, as_type(types.size() == 1 ? types[0] : Item::group(types))};
  }

  FileGraph graph(std::string_view bytes) {
    using namespace graph_proto;
    FileGraph result;
    for (Fields field(bytes); field.next();) {
      trail_.reach(field.position());
      const Tag tag = field.tag();
      if (tag == kNode) result.nodes.push_back(node(field.bytes()));
      if (tag == kName) result.name = field.bytes();
      if (tag == kParameter) result.weights.push_back(tensor(field.bytes()));
      if (tag == kInput) result.inputs.push_back(value_info(field.bytes()));
      if (tag == kOutput) result.outputs.push_back(value_info(field.bytes()).name);
    }
    return result;
  }

  void primitive(std::string_view bytes) {
    std::string_view name;
    Primitive result;
    for (Fields field(bytes); field.next();) {
      if (field.tag() == primitive_proto::kName) name = field.bytes();
      if (field.tag() == primitive_proto::kOp) result.op = field.bytes();
      if (field.tag() != primitive_proto::kAttribute) continue;
      RawAttribute raw = attribute(field.bytes());
      const std::string_view key = raw.name;
      result.attributes.push_back({key, std::move(raw).item()});
    }
    file_.primitives.emplace(name, std::move(result));
  }

  PageTrail trail_;
  File file_;
};

}  // namespace

File parse_file(const Module& module) { return Parser(module).parse(module.bytes); }

}  // namespace shapewright::mindir
