#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/dtype.h"

namespace shapewright::ascend {

/// What mixed precision may do with a kernel.
enum class Mixing : std::uint8_t { kFollow, kLower, kKeep };

/// How a kernel that lists no formats takes them from its neighbours.
enum class Pattern : std::uint8_t { kNone, kAgnostic, kBroadcast, kReduce };

/// One operator's entry in one store.
struct Kernel {
  /// The dtypes of each input and of the first output. An empty list says nothing; kUnknown stands
  /// for a dtype that ONNX lacks.
  std::vector<std::vector<DType>> inputs;
  std::vector<DType> output;

  /// Takes dims that are unknown at conversion.
  bool dynamic = false;
  /// A function in CANN may still refuse a node.
  bool checked = false;
  /// A function in CANN picks the dtypes and formats for each node.
  bool selector = false;
  /// For some fixed shapes, that function offers more dtypes than are listed.
  bool open = false;
  /// Runs on the cube unit, or at least spreads its format as if it did.
  bool heavy = false;
  Mixing mixing = Mixing::kFollow;

  Pattern pattern = Pattern::kNone;
  /// The formats of its output.
  bool plain = false;
  bool nc1hwc0 = false;
  bool ndc1hwc0 = false;
  bool fractal_nz = false;

  /// The directory under opp/vendors that it comes from; empty for CANN's own.
  std::string vendor;
  /// Whether that vendor also ships an ONNX plugin.
  bool vendor_has_plugin = false;
};

using Store = std::map<std::string, Kernel, std::less<>>;

/// The stores that one SoC draws on.
struct Stores {
  /// Here the n-th dtypes of all ports belong together; in the other stores each port is a set.
  Store ai_core;
  Store ai_cpu;
  /// TensorFlow's kernels for the AI CPU, which come second.
  Store ai_cpu_tf;
  Store host;
};

}  // namespace shapewright::ascend
