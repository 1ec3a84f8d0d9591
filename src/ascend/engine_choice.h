#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ascend/kernel.h"
#include "ascend/parsers.h"
#include "ascend/precision.h"
#include "shapewright/check.h"

namespace shapewright::ascend {

/// All of a node that bears on its engine.
struct Operands {
  /// kUnknown for an input that is left out.
  std::vector<DType> inputs;
  DType output = DType::kUnknown;
  bool dynamic = false;
  /// Every input but the first is constant, so a "...D" twin can take them as attributes.
  bool rest_is_constant = false;
  /// The producer of an input computes in 16 bits.
  bool after_lowered = false;
  /// A pooling window that the kernels' check functions refuse.
  bool large_window = false;
};

/// Why the AI Core does not take a node.
enum class Miss : std::uint8_t { kNone, kNoKernel, kDType, kPrecision, kDynamic, kWindow };

struct Choice {
  Engine engine = Engine::kUnknown;
  Confidence confidence = Confidence::kLow;
  Miss miss = Miss::kNone;
  /// After kDType or kPrecision: the dtype that no AI Core kernel takes.
  DType refused = DType::kUnknown;
  /// Both live as long as the stores.
  std::string_view kernel_name;
  const Kernel* kernel = nullptr;
  /// The dtype of the kernel's data input.
  DType computes_in = DType::kUnknown;
  std::string reason;
  /// After a miss: how to reach the AI Core.
  std::string advice;
};

/// Offers the node to the engines as GE does, cheapest first.
Choice choose_engine(std::span<const Candidate> candidates, const Operands& operands,
                     const Stores& stores, PrecisionMode mode);

/// The first candidate that the host has a kernel for; empty if there is none.
std::string_view host_kernel(std::span<const Candidate> candidates, const Operands& operands,
                             const Stores& stores);

/// Whether some CPU store lists a candidate, so that the node can be computed at conversion.
bool has_cpu_kernel(std::span<const Candidate> candidates, const Stores& stores);

}  // namespace shapewright::ascend
