#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/progress.h"
#include "shapewright/tensor.h"

// The p-norm distances between all pairs of rows of a matrix, on the CPU, in the condensed order of
// torch and SciPy: (0, 1), (0, 2), ..., (1, 2), ... Bad arguments throw UsageError, and a result
// that memory cannot hold OutOfMemoryError, before any work starts.

namespace shapewright {

/// Applied to the whole condensed vector.
enum class Normalization : std::uint8_t {
  kNone,
  kSoftmax,    ///< exp(scale * d), over its sum.
  kLayerNorm,  ///< (d - mean) / sqrt(variance + epsilon).
};

/// The pairs (i, j) with `begin <= i < end` and `i < j`, which are adjacent in the output.
struct RowRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  friend bool operator==(const RowRange&, const RowRange&) = default;
};

/// What a normalisation needs to know of some distances.
struct PdistStatistics {
  Normalization normalization = Normalization::kNone;
  std::int64_t count = 0;
  /// For softmax: the distance with the largest weight, and the sum of exp(scale * (d - extreme)).
  double scale = 1;
  double extreme = 0;
  double weight = 0;
  /// For layer normalisation. `deviation` is the root of the variance.
  double mean = 0;
  double deviation = 0;
};

struct PdistOptions {
  /// From 0, which counts the columns that differ, up to infinity.
  double p = 2;
  /// Of the result: by default the input's, or that of `out`. Float16 and bfloat16 may give
  /// float32.
  DType dtype = DType::kUnknown;
  /// Computes only this part of the result.
  std::optional<RowRange> rows;
  Normalization normalization = Normalization::kNone;
  double scale = 1;
  double epsilon = 1e-5;
  /// Those of all rows, if they are known. Without them, normalising a part costs a pass over all.
  std::optional<PdistStatistics> statistics;
  /// Counts pairs. It is called on the calling thread.
  OnProgress on_progress;
};

struct PdistFile {
  std::string path;
  DType dtype = DType::kUnknown;
  std::int64_t count = 0;
};

/// `x` is [rows, columns] of float16, bfloat16, float32 or float64, with any strides.
Tensor pdist(const TensorView& x, const PdistOptions& options = {});
/// `out` is a dense vector that does not overlap `x`.
void pdist_into(const TensorView& x, const MutableTensorView& out,
                const PdistOptions& options = {});
/// Writes a `.npy` file a few rows at a time, so it may be larger than memory. The file appears
/// whole or not at all. Throws FileError, at once if the disk is too
/// small.
PdistFile pdist_to_file(const TensorView& x, const std::string& path,
                        const PdistOptions& options = {});

/// The dtype and the shape of what pdist() would return, with no data. It checks the arguments, and
/// reads no element of `x`.
TensorView pdist_result(const TensorView& x, const PdistOptions& options = {});
/// Where the pairs of `row` start in the result for `rows` rows; for `row == rows`, its length.
std::int64_t pdist_offset(std::int64_t rows, std::int64_t row);
/// Consecutive ranges that cover all pairs, each with at most `most_pairs` or else a single row.
std::vector<RowRange> split_pairs(std::int64_t rows, std::int64_t most_pairs);

/// Those of `options.rows`, for `options.normalization`. No distance is stored.
PdistStatistics pdist_statistics(const TensorView& x, const PdistOptions& options);
/// Those of two parts together.
PdistStatistics merge_statistics(const PdistStatistics& a, const PdistStatistics& b);

/// What the `pdist` command prints, with and without `--json`.
std::string to_json(const PdistFile& file);
std::string to_text(const PdistFile& file);
/// "none", "softmax" or "layer_norm".
std::string_view to_string(Normalization normalization);
/// Throws UsageError.
Normalization parse_normalization(std::string_view name);

}  // namespace shapewright
