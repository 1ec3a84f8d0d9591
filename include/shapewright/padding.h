#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/error.h"
#include "shapewright/expr.h"
#include "shapewright/infer.h"

// Whether padding the inputs at the end of an axis, and cropping the outputs, gives what the
// unpadded inputs give, up to rounding. It is worked out from the graph; nothing is run.

namespace shapewright {

/// What an input is padded with, by its name.
using Fills = std::map<std::string, double, std::less<>>;

struct PaddingOptions {
  /// A size in `infer.dims` is the true size. Without one, the answer holds for every legal size.
  InferOptions infer;
  /// The symbols that are padded together.
  std::vector<std::string> pad;
  /// The padded size of some of them. Without one, the answer holds for every larger legal size.
  Dims to;
  /// An input without an entry is padded with 0.
  Fills fills;
};

/// Reads "seq" or "height=256,width=256" into `pad` and `to`, and "input_ids=1,mask=-inf" into
/// `fills`. Both throw UsageError.
void parse_pad(std::string_view text, PaddingOptions& options);
void parse_fills(std::string_view text, Fills& fills);

enum class PaddingVerdict : std::uint8_t {
  kExact,
  kBorder,  ///< Exact but for the last positions along some axes.
  kLeaks,   ///< The padding may change any of it.
  kUnknown,
};

struct Border {
  std::size_t axis = 0;
  /// At most this many positions at the end of the cropped axis may change.
  std::int64_t width = 0;
};

struct OutputPadding {
  std::string name;
  PaddingVerdict verdict = PaddingVerdict::kUnknown;
  /// Where the border starts, the padding leaks or the analysis ends; empty if it is exact.
  std::string node;
  std::string reason;
  std::vector<Border> borders;
};

struct PaddingResult {
  /// The symbols that were asked for, then those that the model ties to them.
  std::vector<std::string> pad;
  /// Of every input that is padded.
  Fills fills;
  /// In the model's order.
  std::vector<OutputPadding> outputs;
  /// What the verdicts `exact` and `border` rely on.
  std::vector<std::string> assumptions;
  std::vector<Diagnostic> diagnostics;
  /// The assumptions that speak of a request. A Session checks them on each one.
  std::vector<std::string> checked;
};

std::string_view to_string(PaddingVerdict verdict);

/// What the `padding` command prints, with and without `--json`. `verbose` lists every output.
std::string to_json(const PaddingResult& result);
std::string to_text(const PaddingResult& result, bool verbose = false);

}  // namespace shapewright
