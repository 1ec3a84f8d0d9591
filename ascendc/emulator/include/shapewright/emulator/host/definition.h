#pragma once

// What the chained calls of an OpDef record.

#include <optional>
#include <string>
#include <vector>

#include "register/op_impl_kernel_registry.h"

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope { ALL, TILING };
enum class ScalarType {
  UINT64,
  INT64,
  UINT32,
  INT32,
  UINT16,
  INT16,
  UINT8,
  INT8,
  FLOAT32,
  FLOAT16
};

struct ScalarVar {
  template <typename Number>
  ScalarVar(ScalarType type, Number number) : scalar_type(type), real(static_cast<float>(number)) {
    if (type < ScalarType::FLOAT32) whole = static_cast<int64_t>(number);
  }

  ScalarType scalar_type;
  float real;
  int64_t whole = 0;
};

}  // namespace ops

namespace shapewright::emulator::host {

/// A port's dtypes, or its formats.
struct Choices {
  std::vector<int> values;
  /// From DataTypeList or FormatList: each value goes with every combination of the others.
  bool is_free = false;
  /// The input that it follows instead.
  std::string leader;
};

struct PortDefinition {
  std::string name;
  Site site;
  ops::Option presence = ops::REQUIRED;
  Choices dtypes;
  Choices formats;
  std::string shape_leader;
  std::optional<ops::DependScope> value_scope;
  /// One for all dtypes, or one for each.
  std::vector<ops::ScalarVar> initial_values;
  bool shape_depends_on_compute = false;
};

struct AttributeDefinition {
  std::string name;
  Site site;
  std::string type;
  bool is_required = true;
  bool has_default = false;
  /// The default is in whichever of these suits the type. A scalar is a list of one.
  std::vector<int64_t> integers;
  std::vector<float> floats;
  std::vector<std::vector<int64_t>> lists;
  std::string text;
};

}  // namespace shapewright::emulator::host
