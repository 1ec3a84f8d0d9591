#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "opkit/compile/built_operator.h"
#include "opkit/sweep/test_description.h"
#include "shapewright/op_test.h"

// A sweep of the description, fitted to the operator and narrowed by the options.

namespace shapewright::opkit::test {

/// An input has sizes or a pattern. An output may have neither.
struct SuiteTensor : TensorSpec {
  std::string name;
  int port = 0;
  /// Those of `file`.
  std::optional<Tensor> elements;
};

/// A name that is swept.
struct Variable {
  std::string name;
  bool many = false;
  DimSpec limits;
};

/// One dtype for each declared input and output.
struct Combination {
  /// As --dtype takes it.
  std::string name;
  std::vector<DType> inputs;
  std::vector<DType> outputs;
};

struct Target {
  Chip chip;
  Combination dtypes;
};

/// Every attribute's value, in the declared order.
using Attributes = std::vector<std::pair<std::string, AttrValue>>;

struct Suite {
  Sweep sweep;
  Description op;
  /// The tensors that are passed, which leaves out absent ones and repeats dynamic ones.
  std::vector<SuiteTensor> inputs;
  std::vector<SuiteTensor> outputs;
  DimSizes fixed;
  std::vector<Variable> variables;
  /// The values of each declared attribute.
  std::vector<std::vector<AttrValue>> attributes;
  std::vector<Target> targets;
  /// Someone chose these shapes, so to refuse one is to fail.
  bool is_asked_for = false;
};

/// Never empty. Throws UsageError.
std::vector<Suite> make_suites(const TestDescription& description, const OpTestOptions& options,
                               const std::vector<Description>& operators,
                               const std::vector<Chip>& chips, std::vector<Diagnostic>& notes);

}  // namespace shapewright::opkit::test
