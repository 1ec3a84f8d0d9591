// The gears of a compiled model, and the shapes of its inputs and outputs in each.

#include <algorithm>
#include <array>
#include <numeric>

#include "base/text.h"
#include "inspect/readers.h"
#include "inspect/terms.h"

namespace shapewright::inspection {
namespace {

// In the order of GE's mbatch_dynamic_type, from 1.
constexpr auto kFlags = std::to_array<std::string_view>(
    {"--dynamic_batch_size", "--dynamic_image_size", "--dynamic_dims"});
// Well above ATC's limit. It keeps gears times ports small whatever a file claims.
constexpr std::size_t kMostGears = 1024;
constexpr std::size_t kMostGearShapes = std::size_t{1} << 20U;
constexpr std::size_t kMostRank = 128;

void read_selector(const ge_ir::Op& selector, InspectResult& result) {
  while (result.gears.size() < kMostGears) {
    const ge_ir::Attribute* values =
        selector.attributes.find("_pred_value_" + std::to_string(result.gears.size()));
    if (values == nullptr) break;
    result.gears.push_back(values->ints);
  }
  const std::int64_t type = selector.attributes.integer("mbatch_dynamic_type").value_or(0);
  if (type >= 1 && type <= std::ssize(kFlags))
    result.gear_flag = kFlags[static_cast<std::size_t>(type - 1)];
}

// For releases that build gears in some other way.
void read_command(InspectResult& result) {
  for (const std::string_view flag : kFlags) {
    const std::string value = flag_value(result.build.command, flag).value_or("");
    if (value.empty()) continue;
    result.gear_flag = flag;
    if (!result.gears.empty()) return;
    for (const std::string_view gear : split(value, flag == kFlags[0] ? ',' : ';')) {
      const StoredShape values = parse_numbers(gear);
      if (values && !values->empty() && result.gears.size() < kMostGears)
        result.gears.push_back(*values);
    }
  }
}

// The inputs in the order of --input_shape, which is that of a gear's values.
std::vector<std::size_t> typed_order(const ge_ir::Op* selector, const InspectResult& result) {
  std::vector<std::size_t> order(result.inputs.size());
  std::iota(order.begin(), order.end(), 0);
  const ge_ir::Attribute* names =
      selector == nullptr ? nullptr : selector->attributes.find("user_designate_shape_order");
  if (names == nullptr || names->strings.size() > order.size()) return order;
  std::ranges::stable_sort(order, {}, [&](std::size_t input) {
    return std::ranges::find(names->strings, result.inputs[input].name) - names->strings.begin();
  });
  return order;
}

void add_input_shapes(const ge_ir::Op* selector, const std::vector<const ge_ir::Op*>& inputs,
                      InspectResult& result) {
  std::size_t used = 0;
  for (const std::size_t input : typed_order(selector, result)) {
    const ge_ir::Attribute* declared = inputs[input]->attributes.find("_mbatch_origin_input_dims");
    if (declared == nullptr || declared->ints.size() > kMostRank) continue;
    // Only --dynamic_dims has values of its own for each input.
    const std::size_t first = result.gear_flag == kFlags[2] ? used : 0;
    const auto varying = static_cast<std::size_t>(std::ranges::count(declared->ints, -1));
    used += varying;
    for (const std::vector<std::int64_t>& gear : result.gears) {
      StoredShape& shape = result.inputs[input].gear_shapes.emplace_back();
      if (first + varying > gear.size()) continue;
      shape = declared->ints;
      std::size_t next = first;
      for (std::int64_t& dim : *shape) {
        if (dim == -1) dim = gear[next++];
      }
    }
  }
}

// Each string is "<gear>,<output>,<dims>", and gear -1 stands for all.
void add_output_shapes(const ge_ir::Attribute& listed, InspectResult& result) {
  for (const std::string& text : listed.strings) {
    const StoredShape numbers = parse_numbers(text);
    if (!numbers || numbers->size() < 2 || numbers->size() > kMostRank + 2) continue;
    const std::int64_t gear = (*numbers)[0];
    const std::int64_t output = (*numbers)[1];
    if (output < 0 || output >= std::ssize(result.outputs)) continue;
    std::vector<StoredShape>& shapes = result.outputs[static_cast<std::size_t>(output)].gear_shapes;
    shapes.resize(result.gears.size());
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      if (gear == -1 || gear == static_cast<std::int64_t>(i))
        shapes[i].emplace(numbers->begin() + 2, numbers->end());
    }
  }
}

}  // namespace

void add_gears(const ge_ir::Graph& root, const std::vector<const ge_ir::Op*>& inputs,
               InspectResult& result) {
  const auto found = std::ranges::find_if(
      root.ops, [](const ge_ir::Op& op) { return op.attributes.find("_pred_value_0") != nullptr; });
  const ge_ir::Op* selector = found == root.ops.end() ? nullptr : &*found;
  if (selector != nullptr) read_selector(*selector, result);
  if (result.gear_flag.empty()) read_command(result);
  const std::size_t shapes = result.gears.size() * (inputs.size() + result.outputs.size());
  if (shapes == 0 || shapes > kMostGearShapes) return;
  if (!result.gear_flag.empty()) add_input_shapes(selector, inputs, result);
  for (const ge_ir::Op& op : root.ops) {
    if (const ge_ir::Attribute* listed = op.attributes.find("_dynamic_output_dims"))
      add_output_shapes(*listed, result);
  }
}

}  // namespace shapewright::inspection
