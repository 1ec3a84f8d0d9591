#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace shapewright::mindir {

using Ints = std::vector<std::int64_t>;

/// What flows along an edge of a MindIR graph, sits in an attribute, or is stored as a node's type.
/// Only tensors reach our graph; the rest is worked out while reading.
struct Item {
  enum class Kind : std::uint8_t {
    kNone,
    kMonad,  // orders side effects, and holds nothing
    kInt,
    kBool,
    kFloat,
    kText,
    kTensor,  // also a scalar that only a run knows
    kTuple,
    kClosure,  // the graph called `text`, and its first arguments
    kSwitch,   // a condition and two closures
    kOther,
  };
  Kind kind = Kind::kNone;
  std::int64_t integer = 0;
  double real = 0;
  /// Of a constant tensor, its name if it has one.
  std::string_view text;

  /// Of a tuple: the same numbers as one tensor, if that exists already.
  ValueId value = kNoValue;
  DType dtype = DType::kUnknown;
  /// As the file stores them, with -1 for a dim that varies. Empty if the rank is unknown.
  std::optional<Ints> dims;
  std::shared_ptr<const Constant> constant;
  /// A dim of some tensor, so never negative.
  bool is_size = false;

  std::shared_ptr<const std::vector<Item>> children;
  std::int64_t depth = 0;
  std::int64_t descendants = 0;

  static Item of(std::int64_t number) {
    return {.kind = Kind::kInt, .integer = number, .real = static_cast<double>(number)};
  }
  static Item of_bool(bool truth) {
    return {.kind = Kind::kBool, .integer = truth ? 1 : 0, .real = truth ? 1.0 : 0.0};
  }
  static Item of_real(double number) { return {.kind = Kind::kFloat, .real = number}; }
  /// Throws InvalidModel if it nests too deeply or holds too much to walk.
  static Item group(std::vector<Item> items, Kind group_kind = Kind::kTuple);

  bool is_none() const { return kind == Kind::kNone; }
  bool is_whole() const { return kind == Kind::kInt || kind == Kind::kBool; }
  bool is_number() const { return is_whole() || kind == Kind::kFloat; }
  bool is_tensor() const { return kind == Kind::kTensor; }
  bool is_tuple() const { return kind == Kind::kTuple; }
  std::span<const Item> items() const {
    return children ? std::span<const Item>(*children) : std::span<const Item>();
  }
};

using Items = std::vector<Item>;

/// The numbers and tensors in an item, with tuples flattened.
Items leaves_of(const Item& item);

}  // namespace shapewright::mindir
