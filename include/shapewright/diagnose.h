#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/format.h"
#include "shapewright/infer.h"
#include "shapewright/tensor.h"

// Why an output came back from the device in another shape, and how to get the right one. It is
// inferred from what is given; nothing is run.

namespace shapewright {

class Model;

struct ExpectedOutput {
  /// May be left out if there is a reference.
  std::optional<Sizes> shape;
  /// If it is not known: the reference's, or else float32.
  DType dtype = DType::kUnknown;
  std::string name;
  /// The right values, from another runtime.
  std::optional<TensorView> reference;
  /// The axes that no gear can change.
  std::vector<std::size_t> fixed_axes;
};

/// What came back. All of it is optional, but for one of `shape`, `bytes` and `data`.
struct GotOutput {
  std::optional<Sizes> shape;
  DType dtype = DType::kUnknown;
  std::optional<Format> format;
  std::string name;
  std::optional<std::int64_t> bytes;
  /// The buffer's contents.
  std::optional<std::string_view> data;
};

enum class OutputCause : std::uint8_t {
  kNone,
  kNhwc,
  kNc1hwc0,  ///< Or NDC1HWC0.
  kFractalNz,
  kExtraUnitAxis,  ///< Or one that is missing or has moved.
  kLargestGear,
  kDtype,
  kSwappedOutputs,
  kMissingOutput,
  kAmbiguous,
  kUnknown,
};

/// How to read a buffer.
struct RestoreOptions {
  Format format = Format::kNd;
  DType dtype = DType::kFloat32;
  /// The logical shape, channels first, of the dense data at the buffer's start.
  Sizes shape;
  /// Needed if `got` does not tell it, and the buffer's size fits two that read it differently.
  std::optional<std::int64_t> c0;
  /// The true shape, if the input was padded up to a gear.
  std::optional<Sizes> crop;
  /// The dims that the buffer came with, if any.
  Sizes got;
};

/// One explanation of an output.
struct Reading {
  OutputCause cause = OutputCause::kNone;
  RestoreOptions restore;
  /// The conversion as a NumPy expression in `y`, the array that came back.
  std::string numpy;
  /// Against the reference, if there was one and data.
  std::optional<double> max_error;
  std::optional<double> cosine;
};

struct OutputDiagnosis {
  std::string name;
  Sizes expected;
  /// An index into what came back; empty if it is missing.
  std::optional<std::size_t> got;
  OutputCause cause = OutputCause::kUnknown;
  std::vector<std::string> evidence;
  /// The one that holds; or, if that is ambiguous or unknown, those that were weighed.
  std::vector<Reading> readings;
};

struct Diagnosis {
  /// Missing or swapped outputs, or else the first output's cause that is not kNone.
  OutputCause cause = OutputCause::kNone;
  /// About the outputs together.
  std::vector<std::string> evidence;
  /// In the expected order.
  std::vector<OutputDiagnosis> outputs;
  std::vector<Diagnostic> diagnostics;
};

/// The model's outputs at the sizes in `sizes.dims`. Throws UsageError if those are illegal, or do
/// not settle a shape.
std::vector<ExpectedOutput> expected_outputs(const Model& model, const InferOptions& sizes);

/// Throws UsageError.
Diagnosis diagnose(std::vector<ExpectedOutput> expected, const std::vector<GotOutput>& got);

struct Restored {
  Tensor tensor;
  std::vector<Diagnostic> diagnostics;
};

/// Throws UsageError, as for a buffer that is too short or does not tell its C0.
Restored restore(std::string_view bytes, const RestoreOptions& options);

/// As in the JSON, such as "extra-unit-axis".
std::string_view to_string(OutputCause cause);
/// What the `diagnose` and `restore` commands print, with and without `--json`.
std::string to_json(const Diagnosis& diagnosis);
std::string to_text(const Diagnosis& diagnosis, bool verbose = false);
std::string to_json(const Restored& restored);
std::string to_text(const Restored& restored, bool verbose = false);

}  // namespace shapewright
