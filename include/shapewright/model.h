#pragma once

#include <memory>
#include <string>
#include <vector>

#include "shapewright/check.h"
#include "shapewright/error.h"
#include "shapewright/gears.h"
#include "shapewright/infer.h"
#include "shapewright/padding.h"

namespace shapewright {

struct Module;

/// An ONNX or MindIR model, read-only. Copies share it, and several threads may use it at once.
class Model {
 public:
  /// Maps the file, which must not change while the model or a result of it lives. Bulk weights are
  /// never read, and external weight files need not exist. Throws FileError.
  static Model load(const std::string& path);
  static Model from_bytes(std::string bytes);

  /// Whether the file is MindIR rather than ONNX.
  bool is_mindir() const;

  /// Every shape as a formula, and the legal sizes. Throws UsageError for options that do not fit.
  InferResult infer(const InferOptions& options = {}) const;
  /// The same, and what ATC is expected to do with the model.
  CheckResult check(const CheckOptions& options) const;
  /// Whether padding changes each output. Throws UsageError for options that do not fit.
  PaddingResult padding(const PaddingOptions& options) const;

  /// choose_gears() among the sizes at which the model runs. Each column gives the symbol of its
  /// name, and `sizes` may fix or limit the others.
  GearResult gears(const Traffic& traffic, const GearOptions& options = {},
                   const InferOptions& sizes = {}) const;

  /// Writes the model with the shapes in `result`, and everything else as it is. Returns warnings
  /// about the new file.
  std::vector<Diagnostic> save(const std::string& path, const InferResult& result) const;

 private:
  friend struct ModelAccess;

  explicit Model(std::shared_ptr<const Module> module);

  std::shared_ptr<const Module> module_;
};

}  // namespace shapewright
