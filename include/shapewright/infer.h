#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/dtype.h"
#include "shapewright/error.h"
#include "shapewright/expr.h"
#include "shapewright/op.h"
#include "shapewright/program.h"

namespace shapewright {

struct Analysis;

/// The sizes that a symbol may take, both ends included.
struct Range {
  std::int64_t min = 1;
  std::optional<std::int64_t> max;

  friend bool operator==(const Range&, const Range&) = default;
};

using Ranges = std::map<std::string, Range, std::less<>>;

struct InferOptions {
  /// Input shapes in ATC's syntax, with identifiers to name dims: "x:n,3,h,w;y:-1,1~512".
  std::string input_shape;
  /// A symbol without an entry has the range that the model records, or else ranges from 1 up.
  Ranges ranges;
  /// Concrete sizes for some or all symbols.
  Dims dims;
  /// The operators to use instead of the built-in set.
  std::shared_ptr<const Registry> registry;
  /// Called after every shape rule.
  std::function<void(const RuleCall&)> on_rule;
};

/// Reads "batch=1,height=512" into `dims`, and "past=0..,seq=1..512" into `ranges`.
/// Both throw UsageError.
void parse_dims(std::string_view text, Dims& dims);
void parse_ranges(std::string_view text, Ranges& ranges);

enum class ValueKind : std::uint8_t { kTensor, kSequence, kOptional };

struct TensorInfo {
  std::string name;
  ValueKind kind = ValueKind::kTensor;
  DType dtype = DType::kUnknown;
  /// Empty when the rank is unknown, and for sequences and optionals.
  std::optional<Shape> shape;
  /// Why the shape, or a dim of it, is unknown.
  std::string reason;
};

enum class SymbolKind : std::uint8_t {
  kInput,    ///< A size of an input.
  kData,     ///< Depends on the values in a tensor, so it is known only after a run.
  kDefined,  ///< Stands for a formula too long to spell out.
};

struct SymbolInfo {
  std::string name;
  SymbolKind kind = SymbolKind::kInput;
  Range range;
  /// The size that InferOptions gave an input symbol.
  std::optional<std::int64_t> value;
  /// The node that makes a data-dependent symbol.
  std::string node;
  /// A data-dependent symbol's upper bound in the input sizes, if there is one.
  std::optional<Expr> bound;
  /// What a defined symbol stands for.
  std::optional<Expr> definition;
};

enum class ConstraintKind : std::uint8_t {
  kRequirement,  ///< The model fails without it.
  kAssumption,   ///< The formulas hold only with it; the model may run without it.
  kRunTime,      ///< A requirement on data-dependent symbols.
};

struct Constraint {
  Condition expr;
  ConstraintKind kind = ConstraintKind::kRequirement;
  std::string node;
};

/// The requirements on one symbol, solved, or one relation between several.
struct LegalSizes {
  std::vector<std::string> symbols;
  /// Such as "height >= 25 and height % 32 is 0 or 25..31", or "total == past + seq".
  std::string text;
  /// The nodes that demand it.
  std::vector<std::string> nodes;
  /// For one symbol: its smallest and largest legal size.
  std::optional<Range> range;
  /// For one symbol: every multiple of this within `range` is legal; 0 if there is no such number.
  std::int64_t multiple_of = 0;
};

struct InferResult {
  /// The main graph's inputs, initializers and node outputs, in that order.
  std::vector<TensorInfo> tensors;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  std::vector<SymbolInfo> symbols;
  /// In the order raised. Each may rely on those before it.
  std::vector<Constraint> constraints;
  /// Over all sizes in the symbols' ranges, whatever InferOptions::dims says.
  std::vector<LegalSizes> legal_sizes;
  std::vector<Diagnostic> diagnostics;
  /// Keeps the formulas alive. It is opaque.
  std::shared_ptr<const Analysis> analysis;
  /// Says why, if the model may fail at sizes that `legal_sizes` allow; otherwise empty.
  std::string legal_sizes_gap;

  /// Throws UsageError if there is no such tensor.
  const TensorInfo& tensor(std::string_view name) const;
};

std::string_view to_string(ValueKind kind);
std::string_view to_string(SymbolKind kind);
std::string_view to_string(ConstraintKind kind);

/// Compiles every shape and constraint. Throws UsageError if the result has errors.
ShapeProgram compile(const InferResult& result);

/// What the `infer` command prints, with and without `--json`. `verbose` lists every tensor.
std::string to_json(const InferResult& result);
std::string to_text(const InferResult& result, bool verbose = false);
/// What any command prints when this is all that it has to say.
std::string to_json(const Diagnostic& diagnostic);
std::string to_text(const Diagnostic& diagnostic);
/// A line of `--log-rules`.
std::string to_text(const RuleCall& call);

}  // namespace shapewright
