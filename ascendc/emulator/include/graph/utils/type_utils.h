#pragma once

#include <string>

#include "graph/ascend_string.h"
#include "graph/types.h"

namespace ge {

class TypeUtils {
 public:
  static bool GetDataTypeLength(DataType dtype, uint32_t& bytes);
  /// "DT_FLOAT16"
  static std::string DataTypeToSerialString(DataType dtype);
  /// "ND"
  static std::string FormatToSerialString(Format format);
  static AscendString DataTypeToAscendString(DataType dtype) {
    return DataTypeToSerialString(dtype).c_str();
  }
  static AscendString FormatToAscendString(Format format) {
    return FormatToSerialString(format).c_str();
  }
};

}  // namespace ge
