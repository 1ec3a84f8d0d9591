#pragma once

#include <cstddef>
#include <cstdint>

#include "graph/c_types.h"

namespace ge {

using graphStatus = uint32_t;
using Status = uint32_t;
using char_t = char;
using float32_t = float;
using float64_t = double;

constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
/// A failure. The number is ours.
constexpr graphStatus GRAPH_NULL_PTR = 0xFFFFFFFE;
constexpr Status SUCCESS = 0;
constexpr Status FAILED = 0xFFFFFFFF;

constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;

// Operators cast attributes to these, so every int must be a value.
#define SHAPEWRIGHT_ENUMERATOR(name, value) DT_##name = (value),
enum DataType : int { SHAPEWRIGHT_GE_DTYPES(SHAPEWRIGHT_ENUMERATOR) DT_MAX };
#undef SHAPEWRIGHT_ENUMERATOR

#define SHAPEWRIGHT_ENUMERATOR(name, value) FORMAT_##name = (value),
enum Format : int { SHAPEWRIGHT_GE_FORMATS(SHAPEWRIGHT_ENUMERATOR) };
#undef SHAPEWRIGHT_ENUMERATOR

constexpr int kDataTypeSizeBitOffset = 1000;

/// In bytes; kDataTypeSizeBitOffset plus the bits for a dtype under a byte; or -1.
int GetSizeByDataType(DataType dtype);
/// Rounded up to whole bytes, or -1.
int64_t GetSizeInBytes(int64_t elements, DataType dtype);

constexpr int32_t GetPrimaryFormat(int32_t format) { return format & 0xFF; }

}  // namespace ge
