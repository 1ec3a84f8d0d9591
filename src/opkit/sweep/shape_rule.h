#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "opkit/compile/built_operator.h"
#include "opkit/sweep/shape_pattern.h"
#include "shapewright/broadcast_add.h"

// The `shapes` of op_test.json: an operator's InferShape as formulas. See docs/op-test.md.

namespace shapewright::opkit::test {

class JsonField;

enum class DimKind : std::uint8_t {
  kExact,
  kAtMost,  ///< The data decide it.
  kOpen,    ///< It has no formula.
};

struct ShapeRule {
  struct Input {
    std::optional<ShapePattern> shape;
    std::optional<ShapePattern> values;
    /// How its dotted axes line up with those of the other inputs.
    std::optional<Align> broadcast;
    bool absent = false;
  };
  struct Axis {
    DimKind kind = DimKind::kExact;
    PatternItem item;
  };
  struct Comparison {
    std::string left;
    std::string sign;
    std::string right;
  };

  /// For messages: `shape rule 2 of "a/op_test.json"`.
  std::string name;
  std::string op;
  /// The values that it is for, as JSON.
  std::map<std::string, std::string> attributes;
  std::map<std::string, Input> inputs;
  std::map<std::string, std::vector<Axis>> outputs;
  std::vector<Comparison> requirements;
  /// Names whose sizes add up over the tensors, and need not agree.
  std::vector<std::string> sums;
};

/// From the top level of the description at `path`. Throws UsageError.
std::vector<ShapeRule> read_shape_rules(const JsonField& top, const std::string& path);

/// Gives each rule its `op`. Throws FileError if one names what its operator does not have.
void bind_shape_rules(std::vector<ShapeRule>& rules, const std::vector<Description>& operators);

}  // namespace shapewright::opkit::test
