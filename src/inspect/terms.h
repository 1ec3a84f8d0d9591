#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/inspect.h"

// Words and small facts that the readers, the comparison and the views share.

namespace shapewright::inspection {

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// From a kernel library's name, an engine's, or a profile's task type.
Engine engine_named(std::string_view library);
/// Whether an op is a change of format or dtype that the compiler inserted.
bool is_inserted(const InspectedOp& op);
/// The name that an op had before it was copied for a gear.
std::string_view without_gear(std::string_view name);
/// The gear in such a copy's name.
std::optional<std::int64_t> gear_in_name(std::string_view name);

/// The value of a flag such as "--soc_version" in a command, without quotes.
std::optional<std::string> flag_value(std::string_view command, std::string_view flag);
/// "1,3,224"; empty if a piece is not a number.
StoredShape parse_numbers(std::string_view text);

/// Empty unless the dtype and every dim are known.
std::optional<std::int64_t> bytes_of(DType dtype, const StoredShape& shape);
/// A source model's tensor, with -1 for each dim that is not a number.
StoredTensor stored(const TensorInfo& tensor);
/// "[1, 3, 224]".
std::string shape_text(const StoredShape& shape);
/// "float16 NC1HWC0 [1, 1, 8, 8, 16]".
std::string type_text(DType dtype, const std::string& format, const StoredShape& shape);

}  // namespace shapewright::inspection
