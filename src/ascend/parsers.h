#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace shapewright::ascend {

/// The ai.onnx opsets that ATC documents, and the oldest that its plugins register.
inline constexpr std::int64_t kOldestDocumentedOpset = 11;
inline constexpr std::int64_t kNewestOpset = 18;
inline constexpr std::int64_t kOldestOpset = 8;

/// What feeds one input of a kernel.
struct PortSource {
  enum class Kind : std::uint8_t { kInput, kOutputType, kInt32, kUnchecked };
  Kind kind = Kind::kInput;
  std::size_t input = 0;
};

/// A kernel that a node may become.
struct Candidate {
  std::string_view kernel;
  std::vector<PortSource> ports;
  /// Only a fusion pass, whose body is not public, would produce it.
  bool rewritten = false;
  bool checks_output = false;
};

/// One row of data/onnx_parsers.txt.
struct Parser {
  enum class Kind : std::uint8_t { kKernel, kView, kShape, kBranch, kOpaque };
  Kind kind = Kind::kKernel;
  /// Bit n is set if opset n is registered.
  std::uint64_t opsets = 0;
  std::vector<Candidate> candidates;

  bool takes(std::int64_t opset) const;
  /// The registered opset closest to `opset`.
  std::int64_t nearest_opset(std::int64_t opset) const;
};

/// `key` is "Op", "Op/variant" or "domain::Op". Null if ATC has no parser for it at any opset.
const Parser* find_parser(std::string_view key);

}  // namespace shapewright::ascend
