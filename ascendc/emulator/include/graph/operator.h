#pragma once

// Declarations alone, so that a framework plug-in can be checked with -fsyntax-only.

#include <string>
#include <vector>

#include "graph/tensor.h"

namespace ge {

class Operator {
 public:
  graphStatus GetName(AscendString& name) const;
  graphStatus GetOpType(AscendString& type) const;
  size_t GetInputsSize() const;
  size_t GetOutputsSize() const;
  void DynamicInputRegister(const char* name, uint32_t count, bool append = true);
  void DynamicOutputRegister(const char* name, uint32_t count, bool append = true);

  Operator& SetAttr(const char* name, const char* value);

// A type cannot stand in parentheses.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SHAPEWRIGHT_ATTRIBUTE(Type)                         \
  graphStatus GetAttr(const char* name, Type& value) const; \
  Operator& SetAttr(const char* name, const Type& value);
  // NOLINTEND(bugprone-macro-parentheses)
  SHAPEWRIGHT_ATTRIBUTE(bool)
  SHAPEWRIGHT_ATTRIBUTE(int32_t)
  SHAPEWRIGHT_ATTRIBUTE(uint32_t)
  SHAPEWRIGHT_ATTRIBUTE(int64_t)
  SHAPEWRIGHT_ATTRIBUTE(float)
  SHAPEWRIGHT_ATTRIBUTE(DataType)
  SHAPEWRIGHT_ATTRIBUTE(AscendString)
  SHAPEWRIGHT_ATTRIBUTE(std::string)
  SHAPEWRIGHT_ATTRIBUTE(std::vector<bool>)
  SHAPEWRIGHT_ATTRIBUTE(std::vector<int32_t>)
  SHAPEWRIGHT_ATTRIBUTE(std::vector<int64_t>)
  SHAPEWRIGHT_ATTRIBUTE(std::vector<float>)
  SHAPEWRIGHT_ATTRIBUTE(std::vector<AscendString>)
  SHAPEWRIGHT_ATTRIBUTE(std::vector<std::vector<int64_t>>)
#undef SHAPEWRIGHT_ATTRIBUTE
};

}  // namespace ge
