#include "io/onnx/tensor_parser.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "base/checked.h"
#include "base/text.h"
#include "graph/invalid_model.h"
#include "io/onnx/limits.h"
#include "io/onnx/wire.h"
#include "tensor/dtype.h"

namespace shapewright::onnx {

/// What one walk over a TensorProto finds out without touching its payload.
struct TensorFields {
  /// One of the repeated fields such as float_data.
  struct List {
    std::string_view last_run;  // of fixed-width elements
    // Packed varints cannot be counted without reading them.
    std::int64_t fewest = 0;
    std::int64_t most = 0;
  };

  std::string_view message;
  std::string_view name;
  Constant constant;
  std::int64_t data_type = 0;
  std::string_view raw;
  std::array<List, tensor_proto::kUint64Data + 1> lists;  // by tag
  bool is_external = false;
  std::string_view location;
  std::string_view offset;
  std::string_view length;
};

namespace {

// Shapes, axes, pads and scales are this small.
constexpr std::int64_t kTinyElements = 64;

[[noreturn]] void fail(const TensorFields& tensor, std::string_view fault) {
  const std::span dims(tensor.constant.dims);
  const std::size_t shown = std::min<std::size_t>(dims.size(), 12);
  throw InvalidModel(fmt::format(
      "{} with dims [{}{}] {}", tensor.name.empty() ? "a tensor" : "tensor " + quote(tensor.name),
      fmt::join(dims.first(shown), ", "), shown < dims.size() ? ", ..." : "", fault));
}

void settle_type(TensorFields& tensor) {
  Constant& constant = tensor.constant;
  if (tensor.data_type <= 0) fail(tensor, "has no element type");
  if (constant.dims.size() > kMostDims)
    fail(tensor, fmt::format("has over {} dims, the limit", kMostDims));
  constant.dtype = dtype_from_onnx(tensor.data_type);
  // Empty axes count as 1, so that the size of no part of the tensor can overflow either.
  std::int64_t bytes = std::max(bit_width(constant.dtype) / 8, 1);
  for (const std::int64_t dim : constant.dims) {
    if (dim < 0) fail(tensor, "has a negative dim");
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(dim, 1), &bytes)) {
      fail(tensor, "is too large: its size overflows 64 bits");
    }
    constant.count *= dim;
  }
}

std::int64_t byte_size(const Constant& constant) {
  const int bits = bit_width(constant.dtype);
  if (bits == 0) return 0;
  return bits < 8 ? div_up(constant.count, 8 / bits) : constant.count * (bits / 8);
}

void check_byte_size(const TensorFields& tensor, std::int64_t bytes) {
  const std::int64_t needed = byte_size(tensor.constant);
  if (bytes == needed) return;
  fail(tensor, fmt::format("needs {} bytes of {} data but holds {}", needed,
                           to_string(tensor.constant.dtype), bytes));
}

void check_list_size(const TensorFields& tensor, std::int64_t fewest, std::int64_t most) {
  const Constant& constant = tensor.constant;
  std::int64_t needed = constant.count;
  if (constant.dtype == DType::kComplex64 || constant.dtype == DType::kComplex128) needed *= 2;
  if (bit_width(constant.dtype) % 8 != 0) needed = byte_size(constant);
  if (fewest <= needed && needed <= most) return;
  fail(tensor, fmt::format("needs {} values of {} data but holds {}", needed,
                           to_string(constant.dtype), most < needed ? "fewer" : "more"));
}

Tag list_for(DType dtype) {
  switch (dtype) {
    case DType::kFloat32:
    case DType::kComplex64:
      return tensor_proto::kFloatData;
    case DType::kFloat64:
    case DType::kComplex128:
      return tensor_proto::kDoubleData;
    case DType::kInt64:
      return tensor_proto::kInt64Data;
    case DType::kUint32:
    case DType::kUint64:
      return tensor_proto::kUint64Data;
    case DType::kString:
      return tensor_proto::kStringData;
    default:
      return tensor_proto::kInt32Data;
  }
}

void count_elements(const Fields& field, TensorFields::List& list) {
  std::int64_t fewest = 1;
  std::int64_t most = 1;
  if (field.tag() == tensor_proto::kFloatData || field.tag() == tensor_proto::kDoubleData) {
    const std::size_t width = field.tag() == tensor_proto::kFloatData ? 4 : 8;
    list.last_run = field.fixed_elements(width);
    fewest = most = static_cast<std::int64_t>(list.last_run.size() / width);
  } else if (field.tag() == tensor_proto::kStringData) {
    field.bytes();
  } else if (field.is_length_delimited()) {
    most = std::ssize(field.bytes());
    fewest = div_up(most, protozero::max_varint_length);
  } else {
    field.integer();
  }
  list.fewest += fewest;
  list.most += most;
}

void parse_external_entry(std::string_view message, TensorFields& tensor) {
  std::string_view key;
  std::string_view value;
  for (Fields field(message); field.next();) {
    if (field.tag() == entry_proto::kKey) key = field.bytes();
    if (field.tag() == entry_proto::kValue) value = field.bytes();
  }
  if (key == "location") tensor.location = value;
  if (key == "offset") tensor.offset = value;
  if (key == "length") tensor.length = value;
}

std::int64_t parse_extent(const TensorFields& tensor, std::string_view text) {
  const std::int64_t number = text.empty() ? 0 : parse_integer(text).value_or(-1);
  if (number < 0) fail(tensor, fmt::format("has the external offset or length {}", quote(text)));
  return number;
}

bool is_wanted(const Constant& constant) {
  return is_readable(constant.dtype) && constant.count <= kMaxReadableElements;
}

}  // namespace

TensorParser::TensorParser(Module& module, Arena& arena, PageTrail& trail)
    : module_(&module), arena_(&arena), trail_(&trail), external_(module.path) {}

NamedConstant TensorParser::parse(std::string_view message) {
  TensorFields tensor = scan(message);
  settle_type(tensor);
  module_->has_external_data |= tensor.is_external;
  Constant& constant = tensor.constant;
  if (constant.dtype == DType::kUnknown) return {tensor.name, std::move(constant)};
  if (tensor.is_external) {
    constant.data = external_data(tensor);
    constant.external = std::make_shared<const ExternalPlace>(
        module_->path, std::string(tensor.location), parse_extent(tensor, tensor.offset),
        byte_size(constant));
  } else {
    constant.data = tensor.raw.empty() ? typed_data(tensor) : raw_data(tensor);
    const std::string_view stored =
        tensor.raw.empty() ? tensor.lists[list_for(constant.dtype)].last_run : tensor.raw;
    if (!constant.data && is_readable(constant.dtype) && std::ssize(stored) == byte_size(constant))
      constant.bulk = stored;
  }
  if (constant.count == 0 && is_readable(constant.dtype)) constant.data = std::string_view();
  return {tensor.name, std::move(constant)};
}

NamedConstant TensorParser::parse_sparse(std::string_view message) {
  TensorFields values;
  std::vector<std::int64_t> dims;
  for (Fields field(message); field.next();) {
    if (field.tag() == sparse_tensor_proto::kValues) values = scan(field.bytes());
    if (field.tag() == sparse_tensor_proto::kDims) field.append_to(dims);
  }
  values.constant.dims = std::move(dims);
  settle_type(values);
  module_->has_external_data |= values.is_external;
  return {values.name, std::move(values.constant)};
}

TensorFields TensorParser::scan(std::string_view message) {
  TensorFields tensor{.message = message};
  for (Fields field(message); field.next();) {
    trail_->reach(field.position());
    switch (field.tag()) {
      case tensor_proto::kDims:
        field.append_to(tensor.constant.dims);
        break;
      case tensor_proto::kDataType:
        tensor.data_type = field.integer();
        break;
      case tensor_proto::kName:
        tensor.name = field.bytes();
        break;
      case tensor_proto::kRawData:
        tensor.raw = field.bytes();
        break;
      case tensor_proto::kFloatData:
      case tensor_proto::kInt32Data:
      case tensor_proto::kStringData:
      case tensor_proto::kInt64Data:
      case tensor_proto::kDoubleData:
      case tensor_proto::kUint64Data:
        count_elements(field, tensor.lists[field.tag()]);
        break;
      case tensor_proto::kExternalData:
        parse_external_entry(field.bytes(), tensor);
        break;
      case tensor_proto::kDataLocation:
        tensor.is_external = field.integer() == 1;
        break;
      default:
        break;
    }
  }
  return tensor;
}

TensorParser::Data TensorParser::raw_data(const TensorFields& tensor) {
  check_byte_size(tensor, std::ssize(tensor.raw));
  return view(tensor.constant, tensor.raw);
}

TensorParser::Data TensorParser::typed_data(const TensorFields& tensor) {
  const Constant& constant = tensor.constant;
  // People strip the weights from a model to share it, which is no worse than an absent file.
  if (std::ranges::all_of(tensor.lists, [](const auto& list) { return list.most == 0; })) return {};
  const Tag tag = list_for(constant.dtype);
  const TensorFields::List& list = tensor.lists[tag];
  check_list_size(tensor, list.fewest, list.most);
  if (std::ssize(list.last_run) == byte_size(constant)) return view(constant, list.last_run);
  if (!is_wanted(constant) || !may_copy(constant)) return {};

  const auto width = static_cast<std::size_t>(bit_width(constant.dtype) / 8);
  const std::span<char> space = arena_->allocate(static_cast<std::size_t>(byte_size(constant)));
  std::size_t filled = 0;
  const auto append = [&](const void* bytes, std::size_t size) {
    if (size != 0 && filled + size <= space.size()) std::memcpy(&space[filled], bytes, size);
    filled += size;
  };
  for (Fields field(tensor.message); field.next();) {
    if (field.tag() != tag) continue;
    if (tag == tensor_proto::kFloatData || tag == tensor_proto::kDoubleData) {
      const std::string_view run = field.fixed_elements(width);
      append(run.data(), run.size());
    } else {
      field.for_each_integer([&](std::int64_t element) { append(&element, width); });
    }
  }
  const auto count = static_cast<std::int64_t>(filled / width);
  check_list_size(tensor, count, count);
  return std::string_view(space.data(), space.size());
}

TensorParser::Data TensorParser::external_data(const TensorFields& tensor) {
  const Constant& constant = tensor.constant;
  const std::int64_t offset = parse_extent(tensor, tensor.offset);
  const std::int64_t length = parse_extent(tensor, tensor.length);
  if (length != 0) check_byte_size(tensor, length);
  if (!is_wanted(constant) || (constant.count > kTinyElements && is_float(constant.dtype))) {
    return {};
  }
  const std::int64_t size = byte_size(constant);
  if (!external_.select(tensor.location, offset, size) || !may_copy(constant)) return {};
  const std::span<char> space = arena_->allocate(static_cast<std::size_t>(size));
  if (!external_.read(offset, space)) return {};
  return std::string_view(space.data(), space.size());
}

// Tiny payloads are the ones that inference reads. A copy keeps it from mapping their neighbours.
TensorParser::Data TensorParser::view(const Constant& constant, std::string_view bytes) {
  if (!is_wanted(constant)) return {};
  return constant.count <= kTinyElements ? arena_->copy(bytes) : bytes;
}

bool TensorParser::may_copy(const Constant& constant) {
  if (constant.count <= kTinyElements) return true;
  const bool is_index = constant.dtype == DType::kInt32 || constant.dtype == DType::kInt64;
  std::int64_t& budget = is_index ? index_budget_ : weight_budget_;
  if (byte_size(constant) > budget) return false;
  budget -= byte_size(constant);
  return true;
}

}  // namespace shapewright::onnx
