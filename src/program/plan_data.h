#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/file_guard.h"
#include "program/guard.h"
#include "program/listing.h"
#include "shapewright/plan.h"

namespace shapewright::program {

/// The dim of a request that tells a symbol's size.
struct SymbolSource {
  std::size_t symbol = 0;
  std::size_t input = 0;
  std::size_t axis = 0;
  /// 0 if the dim is the symbol. Otherwise it is this multiple of it, plus a formula in the symbols
  /// of earlier sources.
  std::int64_t step = 0;
};

/// A tensor in an external file whose values the shapes or the proofs may rest on.
struct ReadWeight {
  /// Relative to the model's folder.
  std::string location;
  std::int64_t offset = 0;
  std::int64_t length = 0;
  std::string fingerprint;
};

struct PlanData {
  std::string fingerprint;
  std::vector<ReadWeight> weights;
  /// The options under which the model was inferred.
  std::string input_shape;
  Ranges ranges;
  Dims fixed;

  /// Its tensors are the inputs and then the outputs.
  std::shared_ptr<const Listing> listing;
  std::vector<SymbolSource> sources;
  std::vector<PlanInput> inputs;
  std::vector<PlanOutput> outputs;
  std::vector<std::string> legal_sizes;

  std::vector<PlanGear> gears;
  std::vector<std::string> atc_flags;
  std::vector<std::string> padded;
  /// Pairs of symbols that the padding verdicts take to be equal.
  std::vector<std::pair<std::string, std::string>> ties;
  std::vector<std::string> assumptions;
  /// What would make the padding exact, or more so.
  std::vector<std::string> remedies;
  /// Their code takes the plan's symbols.
  std::vector<Guard> guards;
  /// Those of `padded` in which a request must match its gear after all, even with allow_inexact.
  std::vector<std::string> barred;
  /// The cause, and what to do.
  std::string why_barred;
  std::string soc;
  std::string precision_mode;

  /// These two, and the gears' shapes, follow from the rest: see complete().
  std::vector<std::string> symbols;
  /// How messages call it.
  std::string name = "the plan";
  /// The files that it was made from, which saving it must not replace. They are not saved.
  FileGuard made_from;
};

/// Checks that the parts fit together, and works out the gears' shapes. Throws UsageError.
Plan complete(PlanData data);

/// Throws FileError unless the weight files beside a model hold what the plan read.
void check_weights(const PlanData& plan, const std::string& model_path);

/// The sizes that a program takes: one from `dims` for each of `symbols`, in their order.
Sizes sizes_in_order(std::span<const std::string> symbols, const Dims& dims);

/// The shapes from a program's last run, in the form of PlanGear.
void read_shapes(const PlanData& plan, const ShapeProgram& program, std::vector<Sizes>& inputs,
                 std::vector<std::optional<Sizes>>& outputs);

/// "node "x" needs h % 32 == 0".
std::string violation_text(const ShapeProgram::Violation& violation);

}  // namespace shapewright::program

namespace shapewright {

struct PlanAccess {
  static Plan make(program::PlanData data) {
    return Plan(std::make_shared<const program::PlanData>(std::move(data)));
  }
  static const program::PlanData& data(const Plan& plan) { return *plan.data_; }
};

inline const program::PlanData& data_of(const Plan& plan) { return PlanAccess::data(plan); }

}  // namespace shapewright
