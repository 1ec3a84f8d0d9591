#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/mapped_file.h"
#include "graph/graph.h"

namespace shapewright {

/// Whether the bytes start as a MindIR model does, even a truncated one. On Module::bytes, whether
/// the module was read from MindIR.
bool is_mindir(std::string_view bytes);

/// Whether they start as a file that MindSpore encrypted does.
bool is_encrypted_mindir(std::string_view bytes);

/// Reads a MindIR model as a graph of ONNX operators (see graph/source_op.h), without touching its
/// bulk weights. `path` is empty for bytes from memory. Throws FileError.
std::shared_ptr<const Module> read_mindir(MappedFile file, const std::string& path);

}  // namespace shapewright
