#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/error.h"
#include "shapewright/expr.h"
#include "shapewright/progress.h"
#include "shapewright/traffic.h"

// Choosing the fixed sizes that ATC compiles, from the requests that they must hold. Each request
// is padded to the cheapest gear that holds it. One at a size that the model cannot run gets none.

namespace shapewright {

/// A size for each column of the traffic.
using Gear = std::vector<std::int64_t>;

/// What the gears minimise, summed over the requests.
enum class GearCost : std::uint8_t {
  kElements,    ///< The product of a gear's sizes.
  kOperations,  ///< The model's arithmetic in one run.
  kLatency,     ///< From a table of measurements.
};

/// The values of ATC's flags of these names, as a user has them.
struct GearFlags {
  std::optional<std::string> dynamic_batch_size;
  std::optional<std::string> dynamic_image_size;
  std::optional<std::string> dynamic_dims;

  bool empty() const { return !dynamic_batch_size && !dynamic_image_size && !dynamic_dims; }
};

struct GearOptions {
  /// The most gears to choose, from 1 to 100.
  std::int64_t k = 8;
  /// Each of these two has a number for each column, or one for all. One for all leaves alone the
  /// dims that never change in a column of whole shapes.
  std::vector<std::int64_t> multiple_of;
  std::vector<std::int64_t> max_size;
  /// If not set: latency with `latencies`, operations with a model, and otherwise elements.
  std::optional<GearCost> cost;
  /// A table with the traffic's columns and one of times, in any one unit. Along one varying size,
  /// times between rows are interpolated; with several, only the rows can be gears.
  std::string latencies;
  /// The bytes that a gear's estimated arena may take. It needs a model.
  std::optional<std::int64_t> memory_budget;
  /// The gears in use now, to validate and to compare with.
  GearFlags current;
  /// Traffic with the same columns to score the gears on. Without it, gears fitted on the earlier
  /// half of the traffic are scored on the later half.
  std::optional<Traffic> later;
  /// The chip, if it is known. Advice and the memory estimate heed it.
  std::string soc;
  OnProgress on_progress;
  /// The column of times in `latencies`. It may be empty if the names leave no doubt.
  std::string latency;
  /// How to read `latencies`.
  TableOptions table;
};

/// What some gears do with some traffic. The totals cover the requests that a gear holds, and
/// `unserved` counts the rest.
struct GearScore {
  /// In elements, whatever the cost.
  std::int64_t total_padded = 0;
  std::int64_t total_useful = 0;
  /// In the unit of the cost: with the gears, and with each request at the least size that runs.
  double padded_cost = 0;
  double useful_cost = 0;
  std::int64_t served = 0;
  std::int64_t unserved = 0;
  std::int64_t unserved_elements = 0;

  /// The share of the padded cost that is not useful, from 0 to 1.
  double waste() const { return padded_cost > 0 ? 1 - useful_cost / padded_cost : 0; }
};

/// Gears to compare with the chosen ones.
struct GearTrial {
  /// "best" on the curve; "pad_to_max", "powers_of_two" or "current" for a baseline.
  std::string name;
  /// The most gears that it was allowed.
  std::int64_t k = 0;
  std::vector<Gear> gears;
  GearScore score;
};

/// How gears hold up on traffic that they were not fitted on.
struct GearForecast {
  /// Whether the later traffic is the second half of the log, rather than GearOptions::later.
  bool is_second_half = true;
  /// Both are scored on the later traffic: gears fitted on the earlier, and on the later itself.
  GearTrial fitted_earlier;
  GearTrial fitted_later;
};

/// How to run a band of sizes.
enum class Tier : std::uint8_t {
  kFixed,    ///< A model of one fixed shape.
  kGeared,   ///< Padded to a gear.
  kDynamic,  ///< A range model, without padding.
  kNone,     ///< Nothing can run them as they are.
};

/// The requests that go to one gear, or that get none for one reason.
struct GearBand {
  std::optional<Gear> gear;
  /// The least and the greatest size among the requests, column by column.
  std::vector<std::int64_t> min;
  std::vector<std::int64_t> max;
  GearScore score;
  /// With a memory budget, the gear's estimated arena in bytes.
  std::optional<std::int64_t> arena;
  /// By rules of thumb, which `reason` states.
  Tier advice = Tier::kGeared;
  std::string reason;
};

struct GearResult {
  /// With a model, each `symbol` is the model's, or empty for a dim that the model fixes.
  std::vector<TrafficColumn> columns;
  std::int64_t requests = 0;
  std::int64_t distinct_shapes = 0;
  std::int64_t k = 0;
  GearCost cost = GearCost::kElements;

  /// Ascending. Fewer than `k` if more would not help; none if an error says why.
  std::vector<Gear> gears;
  /// With a model, the size of every input symbol in each gear.
  std::vector<Dims> dims;
  GearScore score;
  /// No `k` gears that hold the same requests have a lower `padded_cost`. Empty if none is known.
  std::optional<double> lower_bound;
  /// The gears are proven to be the cheapest.
  bool optimal = false;

  /// One for each gear, in order; then those without a gear.
  std::vector<GearBand> bands;
  /// Waste against K, ascending in `k`.
  std::vector<GearTrial> curve;
  std::vector<GearTrial> baselines;
  /// Empty if the traffic has no order in time.
  std::optional<GearForecast> later;

  /// Words for ATC, unquoted. Without a model they lack --input_shape. Empty if gears cannot work.
  std::vector<std::string> atc_flags;
  /// The same for MindSpore Lite's --configFile. It needs a model.
  std::string lite_config;
  std::vector<Diagnostic> diagnostics;
  /// The traffic's column of counts and the latency table's column of times; empty if none is used.
  std::string count_column;
  std::string latency_column;
  /// Of `score.unserved`, those that fit a gear but that a Session will not pad, as no crop would
  /// restore the outputs. The totals, the bands and the comparisons give them their gear.
  std::int64_t unpadded = 0;
};

/// Exactly optimal where one size varies; otherwise the result of a seeded search. Model::gears
/// does the same for a model. Throws UsageError, FileError for `latencies`, and SizeOverflowError.
GearResult choose_gears(const Traffic& traffic, const GearOptions& options = {});

std::string_view to_string(GearCost cost);
std::string_view to_string(Tier tier);

/// What the `gears` command prints, with and without `--json`. `verbose` lists every gear and K.
std::string to_json(const GearResult& result);
std::string to_text(const GearResult& result, bool verbose = false);

}  // namespace shapewright
