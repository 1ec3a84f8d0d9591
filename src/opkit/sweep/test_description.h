#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/checked.h"
#include "opkit/sweep/shape_pattern.h"
#include "opkit/sweep/shape_rule.h"
#include "shapewright/tensor.h"

// op_test.json as it is written, before it meets the operator. See docs/op-test.md.

namespace shapewright::opkit::test {

struct TensorSpec {
  /// Kept when a case fixes `sizes`, which then says what the pattern's names are.
  std::optional<ShapePattern> pattern;
  std::optional<Sizes> sizes;
  std::optional<std::pair<double, double>> range;
  std::vector<double> values;
  std::string file;
  bool broadcast = false;
  bool absent = false;
};

struct DimSpec {
  std::int64_t min = 0;
  std::int64_t max = kInt64Max;
  std::int64_t multiple_of = 1;
  int min_rank = 1;
  int max_rank = 4;
  /// If there are any, the name takes only these.
  std::vector<Sizes> choices;
};

struct Tolerance {
  double relative = 0;
  double absolute = 0;
  std::int64_t ulps = 0;
};

struct ReferenceSpec {
  /// A Python file; empty for one of our CPU kernels.
  std::string file;
  /// Empty for no reference.
  std::string function;
  /// As JSON.
  std::map<std::string, std::string> arguments;
};

/// A sweep or an extra case, with all that it takes from the top level.
struct Sweep {
  /// "sweep1" or "case1".
  std::string name = "sweep1";
  bool is_case = false;
  bool refused = false;
  std::string op;
  std::map<std::string, TensorSpec> inputs;
  std::map<std::string, TensorSpec> outputs;
  std::map<std::string, DimSpec> dims;
  /// As JSON, which only the attribute's type gives a meaning.
  std::map<std::string, std::string> attributes;
  std::vector<std::string> dtypes;
  std::vector<std::string> socs;
  ReferenceSpec reference;
  std::map<DType, Tolerance> tolerance;
};

struct TestDescription {
  /// Empty if there is no file.
  std::string path;
  std::vector<Sweep> sweeps = {Sweep()};
  std::vector<ShapeRule> rules;
};

inline constexpr std::string_view kDescriptionName = "op_test.json";

/// A file beside the operator's op_host/, which `folder` may also name.
std::string path_in(const std::string& folder, std::string_view name);

/// From `path`, or if that is empty from the folder's own description, if any. Where it names no
/// reference, that is the folder's reference.py. Throws FileError.
TestDescription read_test_description(const std::string& folder, std::string path);
/// None if there is no such file. What only a test needs may be missing. Throws FileError.
std::vector<ShapeRule> read_only_shape_rules(const std::string& path);

}  // namespace shapewright::opkit::test
