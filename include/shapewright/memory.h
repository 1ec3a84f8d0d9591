#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "shapewright/dtype.h"
#include "shapewright/error.h"
#include "shapewright/expr.h"
#include "shapewright/infer.h"
#include "shapewright/table.h"

// Buffers that share one arena. For a model, every figure is an estimate of what ATC will
// allocate: it is modelled, and knows nothing of fusion or of kernels' workspaces.

namespace shapewright {

class Model;

/// A block of memory that is live on [lower, upper).
struct Buffer {
  std::string id;
  std::int64_t lower = 0;
  std::int64_t upper = 0;
  std::int64_t size = 0;
  /// The offset is a multiple of this.
  std::int64_t alignment = 1;
  /// Where it lies in the arena. Planning sets it.
  std::int64_t offset = 0;
};

/// What one of a model's buffers holds.
struct BufferContents {
  /// The tensor that it is made for, then the views and in-place results that share it.
  std::vector<std::string> tensors;
  /// Of the first, on the device.
  DType dtype = DType::kUnknown;
  std::string format;
};

/// One unit of a model's time: a node, or a conversion of a tensor for that node.
struct MemoryStep {
  /// Empty for the conversion of a model output.
  std::string node;
  /// The node's operator, or "Cast" or "TransData".
  std::string op;
  /// The bytes live during it.
  std::int64_t live = 0;
};

/// A step that may be the peak at some size.
struct PeakCandidate {
  /// An index into ModelMemory::steps.
  std::size_t step = 0;
  /// The bytes live during it, in the syntax of to_string(Expr).
  std::string formula;
};

struct GearMemory {
  Dims dims;
  std::int64_t peak_live = 0;
  /// Of a layout planned for this gear.
  std::int64_t arena = 0;
  /// Of the one layout that is valid at every size.
  std::int64_t any_size_arena = 0;
};

/// What a model adds to a MemoryResult.
struct ModelMemory {
  std::string soc;
  std::string precision_mode;
  /// The sizes at which the result's numbers hold.
  Dims dims;
  /// The symbols in `dims` that nobody gave a size, and that stand at an example.
  std::vector<std::string> example_symbols;
  /// `peak_live` at every legal size, in the syntax of to_string(Expr). Empty if there is none.
  std::string peak_formula;
  /// What the formula takes the maximum of, the largest at `dims` first.
  std::vector<PeakCandidate> peak_candidates;
  /// The arena, at `dims`, of the one layout that is valid at every size.
  std::int64_t any_size_arena = 0;
  /// The bytes of constants, which lie outside the arena.
  std::int64_t weight_bytes = 0;
  /// Indexed by the buffers' time.
  std::vector<MemoryStep> steps;
  /// Both in the order of MemoryResult::buffers.
  std::vector<BufferContents> contents;
  /// The layout for every size: a buffer starts at the highest end of those listed for it, or at 0.
  std::vector<std::vector<std::size_t>> below;
  std::vector<GearMemory> gears;
  /// Tensors whose size is not known. With any, the figures are too low.
  std::vector<std::string> unsized;
};

struct MemoryResult {
  /// The bytes that hold all buffers at their offsets.
  std::int64_t arena = 0;
  /// The most bytes live at one time. No arena can be smaller.
  std::int64_t peak_live = 0;
  /// No layout has a smaller arena.
  bool optimal = false;
  std::vector<Buffer> buffers;
  /// Empty for a list of buffers, and for a model whose errors leave nothing to plan.
  std::optional<ModelMemory> model;
  std::vector<Diagnostic> diagnostics;
};

struct MemoryOptions {
  /// As in CheckOptions, but an empty `soc` means "Ascend310P3".
  std::string soc;
  std::string precision_mode;
  std::string cann;
  /// Sizes to report one by one. With gears, the result's own numbers are the largest gear's.
  std::vector<Dims> gears;
  /// The bytes that the arena may take. An arena beyond it is an error in the diagnostics.
  std::optional<std::int64_t> memory_budget;
  /// How plan_memory_file() reads a table of buffers.
  TableOptions table;
};

/// A model's buffers with their sizes as formulas, for asking about many sizes.
///
/// Copies share it, and several threads may use it at once. The answers mean something only at
/// legal sizes. Each call throws UsageError if a symbol has no size, and SizeOverflowError.
class MemoryPlan {
 public:
  /// Symbols that have a value in `inference` keep it. Throws UsageError if it has errors.
  explicit MemoryPlan(const InferResult& inference, const MemoryOptions& options = {});

  /// Takes microseconds.
  std::int64_t peak_live(const Dims& dims) const;
  /// The arena of the one layout that is valid at every size. The first call chooses that layout;
  /// later ones take microseconds. estimate() never gives a larger arena.
  std::int64_t any_size_arena(const Dims& dims) const;
  /// Plans a layout for each gear of the options and for `dims`. A symbol that `dims` leaves out
  /// takes its size from the largest gear or, without gears, an example size.
  MemoryResult estimate(const Dims& dims = {}) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// What the `memory` command computes for a model. Illegal sizes and gears come back as
/// diagnostics.
MemoryResult plan_memory(const Model& model, const InferOptions& sizes = {},
                         const MemoryOptions& options = {});
/// Gives each buffer an offset. The search stops once the arena is within `memory_budget`. Throws
/// UsageError for a negative size, a lifetime that ends before it starts or an id used twice, and
/// SizeOverflowError.
MemoryResult plan_memory(std::vector<Buffer> buffers,
                         std::optional<std::int64_t> memory_budget = {});
/// Either of the two, by what the file holds: an ONNX model, or a text table with the columns id,
/// lower, upper and size, and perhaps alignment. "-" is a table on standard input. Throws
/// FileError.
MemoryResult plan_memory_file(const std::string& path, const InferOptions& sizes = {},
                              const MemoryOptions& options = {});

/// What the `memory` command prints, with and without `--json`. `verbose` lists every buffer.
std::string to_json(const MemoryResult& result);
std::string to_text(const MemoryResult& result, bool verbose = false);

}  // namespace shapewright
