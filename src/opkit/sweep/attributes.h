#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "opkit/compile/built_operator.h"

// Attribute values as people write them.

namespace shapewright::opkit::test {

/// Also "inf", "-inf" and "nan".
std::optional<double> parse_number(std::string_view text);
/// Also "3.0" and "1e6".
std::optional<std::int64_t> parse_whole(std::string_view text);

/// From "2", "inf", "true", "sum", "1,2" or "[[1], [2]]". Throws UsageError.
AttrValue parse_attribute(const Attr& attr, const std::string& typed);
/// From a description's JSON, which is a list of values or just one. Throws UsageError.
std::vector<AttrValue> attribute_values(const Attr& attr, const std::string& json_text);
/// Of an integer, a bool or a list of integers.
std::optional<Sizes> integers_in(const AttrValue& value);
/// What parse_attribute() reads back.
std::string attribute_text(const AttrValue& value);
/// As Python's json module reads it, with floats rounded as the operator gets them.
std::string attribute_json(const AttrValue& value);

}  // namespace shapewright::opkit::test
