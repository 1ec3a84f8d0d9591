#include "host/dtypes.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "graph/utils/type_utils.h"

namespace shapewright::emulator::host {
namespace {

struct DtypeRow {
  ge::DataType dtype;
  int bits;
  const char* kernel_type;
  /// Only where it is not CANN's name in lower case.
  const char* name = nullptr;
};

constexpr DtypeRow kDtypeRows[] = {
    {ge::DT_FLOAT, 32, "float", "float32"},
    {ge::DT_FLOAT16, 16, "half"},
    {ge::DT_BF16, 16, "bfloat16_t", "bfloat16"},
    {ge::DT_DOUBLE, 64, "double", "float64"},
    {ge::DT_INT8, 8, "int8_t"},
    {ge::DT_INT16, 16, "int16_t"},
    {ge::DT_INT32, 32, "int32_t"},
    {ge::DT_INT64, 64, "int64_t"},
    {ge::DT_UINT8, 8, "uint8_t"},
    {ge::DT_UINT16, 16, "uint16_t"},
    {ge::DT_UINT32, 32, "uint32_t"},
    {ge::DT_UINT64, 64, "uint64_t"},
    {ge::DT_BOOL, 8, "bool"},
    {ge::DT_COMPLEX32, 32, "complex32"},
    {ge::DT_COMPLEX64, 64, "complex64"},
    {ge::DT_COMPLEX128, 128, ""},
    {ge::DT_QINT8, 8, ""},
    {ge::DT_QINT16, 16, ""},
    {ge::DT_QINT32, 32, ""},
    {ge::DT_QUINT8, 8, ""},
    {ge::DT_QUINT16, 16, ""},
    {ge::DT_HIFLOAT8, 8, ""},
    {ge::DT_FLOAT8_E5M2, 8, ""},
    {ge::DT_FLOAT8_E4M3FN, 8, ""},
    {ge::DT_FLOAT8_E8M0, 8, ""},
    {ge::DT_FLOAT4_E2M1, 4, ""},
    {ge::DT_FLOAT4_E1M2, 4, ""},
    {ge::DT_INT4, 4, "int4b_t"},
    {ge::DT_INT2, 2, ""},
    {ge::DT_UINT2, 2, ""},
    {ge::DT_UINT1, 1, ""},
    {ge::DT_STRING, 0, ""},
};

const DtypeRow* dtype_row(int dtype) {
  for (const DtypeRow& row : kDtypeRows) {
    if (row.dtype == dtype) return &row;
  }
  return nullptr;
}

const DtypeRow* dtype_row(std::string_view name) {
  for (const DtypeRow& row : kDtypeRows) {
    if (name_of_dtype(row.dtype) == name) return &row;
  }
  return nullptr;
}

int dtype_bits(int dtype) {
  const DtypeRow* row = dtype_row(dtype);
  return row != nullptr ? row->bits : 0;
}

}  // namespace

ge::DataType dtype_named(std::string_view name) {
  if (name.empty()) return ge::DT_UNDEFINED;
  if (const DtypeRow* row = dtype_row(name)) return row->dtype;
  throw std::invalid_argument("\"" + std::string(name) +
                              "\" is not a dtype; they have names such as float32 and int8");
}

std::string name_of_dtype(int dtype) {
  if (dtype == ge::DT_UNDEFINED) return {};
  const DtypeRow* row = dtype_row(dtype);
  if (row == nullptr) return "dtype " + std::to_string(dtype);
  if (row->name != nullptr) return row->name;
  std::string name = ge::TypeUtils::DataTypeToSerialString(row->dtype).substr(sizeof("DT_") - 1);
  for (char& c : name) c = static_cast<char>(std::tolower(c));
  return name;
}

std::string kernel_type(int dtype) {
  const DtypeRow* row = dtype_row(dtype);
  return row != nullptr ? row->kernel_type : "";
}

bool is_valid(const Sizes& shape) {
  return shape == Sizes{ge::UNKNOWN_DIM_NUM} ||
         std::all_of(shape.begin(), shape.end(), [](int64_t dim) { return dim >= -1; });
}

bool is_known(const Sizes& shape) {
  return std::all_of(shape.begin(), shape.end(), [](int64_t dim) { return dim >= 0; });
}

std::optional<size_t> byte_size(const Sizes& shape, std::string_view dtype) {
  if (!is_known(shape)) return std::nullopt;
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return 0;
  auto bytes = static_cast<int64_t>(dtype_bytes(dtype));
  for (const int64_t dim : shape) {
    if (__builtin_mul_overflow(bytes, dim, &bytes)) return std::nullopt;
  }
  return bytes;
}

}  // namespace shapewright::emulator::host

size_t shapewright::emulator::dtype_bytes(std::string_view dtype) {
  const host::DtypeRow* row = host::dtype_row(dtype);
  return row != nullptr ? row->bits / 8 : 0;
}

namespace ge {

int GetSizeByDataType(DataType dtype) {
  const int bits = shapewright::emulator::host::dtype_bits(dtype);
  if (bits == 0) return -1;
  return bits < 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
}

int64_t GetSizeInBytes(int64_t elements, DataType dtype) {
  int64_t bits = shapewright::emulator::host::dtype_bits(dtype);
  if (bits == 0 || elements < 0 || __builtin_mul_overflow(bits, elements, &bits)) return -1;
  return bits / 8 + (bits % 8 != 0 ? 1 : 0);
}

bool TypeUtils::GetDataTypeLength(DataType dtype, uint32_t& bytes) {
  const int size = GetSizeByDataType(dtype);
  if (size > 0) bytes = size;
  return size > 0;
}

std::string TypeUtils::DataTypeToSerialString(DataType dtype) {
#define SHAPEWRIGHT_CASE(name, value) \
  if (dtype == (value)) return "DT_" #name;
  SHAPEWRIGHT_GE_DTYPES(SHAPEWRIGHT_CASE)
#undef SHAPEWRIGHT_CASE
  return "UNDEFINED";
}

std::string TypeUtils::FormatToSerialString(Format format) {
#define SHAPEWRIGHT_CASE(name, value) \
  if (format == (value)) return #name;
  SHAPEWRIGHT_GE_FORMATS(SHAPEWRIGHT_CASE)
#undef SHAPEWRIGHT_CASE
  return "RESERVED";
}

}  // namespace ge
