#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "shapewright/dtype.h"
#include "shapewright/expr.h"

namespace shapewright {

class OpContext;
class OpTable;
struct OpDef;

enum class Arity : std::uint8_t { kRequired, kOptional, kVariadic };

/// An input or output of an operator.
struct Port {
  std::string name;
  /// A dtype's name, or a type variable such as "T": ports that share one must agree, and outputs
  /// take their dtype from it. Empty for any dtype.
  std::string type;
  Arity arity = Arity::kRequired;
};

/// The dtypes that a type variable may stand for.
struct TypeDef {
  std::string name;
  std::vector<DType> allowed;
};

using AttributeValue =
    std::variant<std::int64_t, float, std::string, std::vector<std::int64_t>, std::vector<float>>;

struct AttributeDef {
  std::string name;
  /// The default, which also fixes the type.
  AttributeValue value;
  /// The node must set it; `value` then gives the type alone.
  bool required = false;
};

/// What a shape rule sees of one node. A call that cannot be answered, such as the shape of an
/// input of unknown rank, ends the rule by an exception, which the rule must let pass.
class InferContext {
 public:
  std::size_t input_count() const;
  std::size_t output_count() const;
  bool has_input(std::size_t input) const;
  DType dtype(std::size_t input) const;
  const Shape& shape(std::size_t input) const;
  /// The shape of an input that must have this rank.
  const Shape& shape(std::size_t input, std::size_t rank) const;
  /// The elements of a small integer input, such as a shape.
  std::vector<Expr> values(std::size_t input) const;

  /// The node's attribute, or its default. T is one of AttributeValue's types.
  template <class T>
  T attribute(std::string_view name) const {
    return std::get<T>(attribute_like(name, T{}));
  }

  /// The node fails at sizes where `condition` does not hold.
  void require(Condition condition, std::string_view message) const;
  /// Requires NumPy's rule of two shapes, and gives the result.
  Shape broadcast(const Shape& a, const Shape& b) const;
  /// A new dim that depends on the data, from 0 up to `bound`.
  Expr data_dependent(Expr bound) const;

  void set_shape(std::size_t output, Shape shape) const;
  /// For an output whose Port does not settle its dtype.
  void set_dtype(std::size_t output, DType dtype) const;

 private:
  friend struct InferContextAccess;

  InferContext(OpContext& op, const OpDef& definition) : op_(&op), definition_(&definition) {}

  AttributeValue attribute_like(std::string_view name, const AttributeValue& type) const;

  OpContext* op_;
  const OpDef* definition_;
};

struct OpDef {
  std::string name;
  std::string domain;
  /// The first version of the domain that this definition serves.
  std::int64_t since = 1;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<AttributeDef> attributes;
  std::vector<TypeDef> types;
  std::function<void(InferContext&)> infer;
};

/// The operators that inference knows.
class Registry {
 public:
  /// Holds the built-in operators.
  Registry();

  /// Replaces a definition of the same name, domain and version. Throws UsageError if `op` is
  /// malformed.
  void add(const OpDef& op);
  bool contains(std::string_view domain, std::string_view name, std::int64_t version) const;

 private:
  friend class OpTable;
  std::shared_ptr<const OpTable> table_;
};

/// One call of a shape rule, with its inputs and outputs as text.
struct RuleCall {
  std::string node;
  std::string op;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

}  // namespace shapewright
