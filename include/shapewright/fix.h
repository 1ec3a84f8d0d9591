#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shapewright/check.h"
#include "shapewright/error.h"
#include "shapewright/infer.h"
#include "shapewright/model.h"

// Rewrites a model so that ATC should accept it and keep it on the AI Core. See docs/fix.md.

namespace shapewright {

struct FixOptions {
  /// Sizes given here are written into the new model. Its rewrites hold within the ranges.
  InferOptions infer;
  /// As in CheckOptions.
  std::string soc;
  std::string precision_mode;
  std::string cann;
  /// Operators to replace although ATC takes them: "Softplus", or with a mode, "Resize:linear".
  std::vector<std::string> avoid;
  /// Tensors of the main graph that become the model's outputs, in place of those it has.
  std::vector<std::string> cut_at;
  /// Computes in float32 what the model computes in float64, which is not exact.
  bool float64_to_float32 = false;
};

/// One change to the model.
struct Rewrite {
  std::string rule;  ///< Stable, such as "lower-opset".
  std::string node;  ///< Empty when it concerns the whole model.
  std::string op;
  /// The same function in real arithmetic. Floats may still round differently.
  bool exact = true;
  std::string detail;  ///< May be empty.
};

/// A problem that the new model still has.
struct Unfixed {
  std::string code;  ///< That of check's diagnostic, or "not-avoided".
  std::string node;  ///< Empty when it concerns the whole model.
  std::string op;
  std::string reason;
  std::string hint;  ///< What to change by hand; may be empty.
};

struct FixResult {
  /// The model, then the file of its weights if they were copied. Empty if nothing was written.
  std::vector<std::string> files;
  /// In the order applied.
  std::vector<Rewrite> rewrites;
  std::vector<Unfixed> unfixed;
  CheckResult before;
  /// Empty if nothing was written.
  std::optional<CheckResult> after;
  /// Those of `after`, or without it those of `before`, and those about the fix itself.
  std::vector<Diagnostic> diagnostics;
};

/// Writes the new model to `path`, whole or not at all, even if some problems remain. Nothing is
/// written for a model that cannot run at the sizes given, or for MindIR, whose `unfixed` says what
/// to change in the source. Throws UsageError and FileError.
FixResult fix(const Model& model, const std::string& path, const FixOptions& options);

/// What the `fix` command prints, with and without `--json`. `verbose` lists every node.
std::string to_json(const FixResult& result);
std::string to_text(const FixResult& result, bool verbose = false);

}  // namespace shapewright
