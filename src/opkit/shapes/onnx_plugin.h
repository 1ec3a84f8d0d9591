#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "ops/custom_op.h"

namespace shapewright::opkit {

/// What the text of an ONNX plug-in says. It is read, not compiled.
struct OnnxPlugin {
  std::vector<CustomOp::Origin> origins;
  /// Every string literal in its file, among them the names of the attributes that it reads.
  std::set<std::string, std::less<>> words;
};

/// The plug-ins under framework/, by the operator that each registers. Throws FileError.
std::map<std::string, OnnxPlugin> read_onnx_plugins(const std::filesystem::path& folder);

}  // namespace shapewright::opkit
