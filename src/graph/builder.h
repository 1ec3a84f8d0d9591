#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/graph.h"

// Makes and edits nodes, for importers and transforms alike.

namespace shapewright {

/// An attribute of a new node, written `{"axis", 1}`. Its text must live as long as the module.
struct Setting {
  Setting(std::string_view name, std::int64_t value)
      : attribute{.name = name, .kind = Attribute::Kind::kInt, .integer = value} {}
  Setting(std::string_view name, int value) : Setting(name, std::int64_t{value}) {}
  Setting(std::string_view name, float value)
      : attribute{.name = name, .kind = Attribute::Kind::kFloat, .real = value} {}
  Setting(std::string_view name, std::string_view value)
      : attribute{.name = name, .kind = Attribute::Kind::kString, .string = value} {}
  Setting(std::string_view name, std::vector<std::int64_t> values)
      : attribute{.name = name, .kind = Attribute::Kind::kInts, .ints = std::move(values)} {}
  explicit Setting(Attribute whole) : attribute(std::move(whole)) {}

  Attribute attribute;
};

/// It has no name or outputs yet.
Node make_node(std::string_view op, std::vector<ValueId> inputs, std::span<const Setting> settings);
void set(Node& node, Setting setting);
/// `names` are separated by spaces. Says whether the node had any of them.
bool erase(Node& node, std::string_view names);

/// The dtype of an output of a new node, given those of its inputs. Not for casts.
DType result_dtype(std::string_view op, std::span<const DType> inputs, std::size_t output = 0);

/// Numbers as Constant::data holds them, for a bool or an integer of 8 bits or more.
std::string integer_bytes(DType dtype, std::span<const std::int64_t> values);
/// The same for float32 or float64.
std::string real_bytes(DType dtype, std::span<const double> values);

}  // namespace shapewright
