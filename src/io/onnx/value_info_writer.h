#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/onnx/writer.h"

namespace shapewright::onnx {

/// What becomes of a declared dim or rank that the annotation does not know.
enum class Unknowns : std::uint8_t { kKeepDeclared, kErase };

/// The ValueInfoProto `message` with the annotation's type. Doc strings, denotations, metadata and
/// unknown fields stay.
std::string annotate_value_info(std::string_view message, const Annotation& annotation,
                                Unknowns unknowns);

/// A new ValueInfoProto.
std::string make_value_info(const Annotation& annotation);

}  // namespace shapewright::onnx
