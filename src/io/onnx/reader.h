#pragma once

#include <memory>
#include <string>

#include "graph/graph.h"

namespace shapewright {

/// Reads an ONNX model without touching its bulk weights. Throws FileError, with the file's name
/// and the cause, for anything that is not a well-formed model. See docs/files.md.
std::shared_ptr<const Module> read_onnx_file(const std::string& path);

/// The same for a model in memory, whose external data counts as absent.
std::shared_ptr<const Module> read_onnx_bytes(std::string bytes);

}  // namespace shapewright
