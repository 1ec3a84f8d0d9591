#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bindings.h"
#include "shapewright/tensor.h"

// Python values as the library's. nanobind's own conversions would raise a plain TypeError that
// names no argument; these take the argument's name for their message.

namespace shapewright::python {

class ArgumentTypeError : public UsageError {
 public:
  using UsageError::UsageError;
};

/// Throws ArgumentTypeError: "`name` takes `wanted`, not <type>". It drops a pending error.
[[noreturn]] void refuse(nb::handle value, std::string_view name, std::string_view wanted);

bool is_text(nb::handle value);
bool is_path(nb::handle value);
bool is_mapping(nb::handle value);

bool as_flag(nb::handle value, std::string_view name);
std::int64_t as_integer(nb::handle value, std::string_view name);
double as_real(nb::handle value, std::string_view name);
Scalar as_scalar(nb::handle value, std::string_view name);
std::string as_text(nb::handle value, std::string_view name);
std::string as_path(nb::handle value, std::string_view name);
/// Of anything iterable but text.
std::vector<nb::object> as_items(nb::handle value, std::string_view name);
std::vector<std::pair<std::string, nb::object>> as_entries(nb::handle value, std::string_view name);
std::vector<std::string> as_texts(nb::handle value, std::string_view name);
/// One text, or several.
std::vector<std::string> as_names(nb::handle value, std::string_view name);
/// One whole number, or several.
Sizes as_sizes(nb::handle value, std::string_view name);

/// Bytes that are not UTF-8 are replaced, as in the JSON.
nb::str to_str(std::string_view text);
nb::list to_list(std::span<const std::string> texts);
nb::tuple to_tuple(std::span<const std::int64_t> sizes);

}  // namespace shapewright::python
