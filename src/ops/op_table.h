#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ops/nature.h"
#include "ops/op_context.h"
#include "shapewright/op.h"

namespace shapewright {

struct CustomOp;
namespace padding {
class Context;
}

/// What an operator does along each axis, which decides what padding does to its outputs.
struct AxisRoles {
  // NOLINTBEGIN(google-explicit-constructor)
  /// In the notation of padding::follow_letters().
  constexpr AxisRoles(const char* text) : letters(text) {}
  constexpr AxisRoles(void (*function)(padding::Context&)) : rule(function) {}
  // NOLINTEND(google-explicit-constructor)

  std::string_view letters;
  void (*rule)(padding::Context&) = nullptr;
};

/// States that what padding does is not known.
inline constexpr AxisRoles kNoRoles = "";

/// A built-in operator from one opset until its next row. A row that leaves out a part does not
/// compile.
struct OpRow {
  std::string_view name;
  std::int64_t since = 1;
  /// Such as "A:T B:T C?:T -> Y:T". After a port's name, `?` makes it optional and `*` variadic.
  /// After the colon comes a dtype or a type variable, as in Port::type; an output without one gets
  /// its dtype from the rule.
  std::string_view signature;
  void (*infer)(OpContext&) = nullptr;
  AxisRoles roles;
  /// The same in all rows of an operator.
  Nature nature;
};

struct OpEntry {
  struct Slot {
    std::string name;
    Arity arity = Arity::kRequired;
    DType fixed = DType::kUnknown;
    /// An index into `allowed`, or -1.
    int variable = -1;
  };

  std::string domain;
  std::string name;
  std::int64_t since = 1;
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  /// For each type variable, its dtypes; empty for any.
  std::vector<std::vector<DType>> allowed;
  std::function<void(OpContext&)> infer;
  AxisRoles roles = kNoRoles;
  /// Empty for a user's operator.
  std::optional<Nature> nature;

  /// Checks the node against the signature, sets the dtypes that follow from it, and runs the rule.
  void apply(OpContext& op) const;
};

/// The contents of a Registry.
class OpTable {
 public:
  static const OpTable& of(const Registry& registry) { return *registry.table_; }
  /// Adds an Ascend C operator. Its rule checks the node itself.
  static void add_custom(Registry& registry, std::shared_ptr<const CustomOp> op,
                         std::function<void(OpContext&)> rule);

  void add(std::string_view domain, std::span<const OpRow> rows);
  void add(const OpDef& op, std::function<void(OpContext&)> rule,
           std::optional<Nature> nature = std::nullopt, AxisRoles roles = kNoRoles);
  /// The definitions of this name, in all domains.
  std::span<const OpEntry> named(std::string_view name) const;
  /// The latest definition that is not newer than `version`.
  const OpEntry* find(std::string_view domain, std::string_view name, std::int64_t version) const;
  /// The same, unless the node stands for an Ascend C operator.
  const OpEntry* find(const Node& node, std::int64_t version) const;
  const std::vector<std::shared_ptr<const CustomOp>>& custom_ops() const { return custom_ops_; }

 private:
  struct NameHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view name) const {
      return std::hash<std::string_view>()(name);
    }
  };
  std::unordered_map<std::string, std::vector<OpEntry>, NameHash, std::equal_to<>> by_name_;
  std::vector<std::shared_ptr<const CustomOp>> custom_ops_;
  std::unordered_map<const CustomOp*, OpEntry> custom_entries_;
};

}  // namespace shapewright
