#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

#include "shapewright/padding.h"

namespace shapewright {

/// Without the schema and the diagnostics.
nlohmann::ordered_json json_of(const PaddingResult& result);
/// A heading and its lines, without the diagnostics.
std::string padding_text(const PaddingResult& result, bool verbose);
/// Such as "exact but for the last 3 positions of axis 2".
std::string verdict_text(const OutputPadding& output);

}  // namespace shapewright
