#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/error.h"
#include "shapewright/progress.h"
#include "shapewright/table.h"

// A log of requests, reduced to its distinct shapes.

namespace shapewright {

/// Where one size of a request comes from.
struct TrafficColumn {
  /// The model's name for the size: "seq" in `seq=ContextTokens`. Empty in options means the same
  /// as `column`; in a Traffic it is never empty.
  std::string symbol;
  /// A name from the header, in any letter case, or a position from 1. `shape[2]` is one dim, from
  /// 0, of a column of shapes such as 1x3x224x224; a whole such column stands for all its dims.
  std::string column;
};

struct TrafficOptions {
  /// May be empty when the file has one column, or one shape on each line.
  std::vector<TrafficColumn> columns;
  /// The column that says how many requests a row stands for. If not set, it is one whose name
  /// leaves no doubt of that. If empty, each row is one request.
  std::optional<std::string> count;
  OnProgress on_progress;
  TableOptions table;
};

/// The requests of one shape.
struct ShapeCount {
  /// One for each column; 0 or more.
  std::vector<std::int64_t> sizes;
  /// At least 1.
  std::int64_t count = 0;
  /// How many of them are in the earlier part of the log.
  std::int64_t earlier = 0;
};

struct Traffic {
  /// The path, or "standard input"; empty for requests in memory.
  std::string source;
  std::vector<TrafficColumn> columns;
  /// The column of counts, if one was used. Such a file may well be sorted by size, not by time.
  std::string count_column;
  /// Distinct, in ascending order of `sizes`, and never empty.
  std::vector<ShapeCount> shapes;
  std::int64_t requests = 0;
  /// The length of the earlier part: `requests / 2`, or near that for a long log from a pipe.
  std::int64_t earlier_requests = 0;
  /// Notes and warnings on how the file was read.
  std::vector<Diagnostic> diagnostics;
};

/// Adds the entries of "height,width" or "seq=ContextTokens". Throws UsageError.
void parse_columns(std::string_view text, std::vector<TrafficColumn>& into);

/// Reads CSV, TSV, JSON Lines, or a size or shape on each line; "-" is standard input. Memory
/// follows the distinct shapes, not the rows. Throws FileError with the line and the cause, and
/// UsageError for a column that the file does not have.
Traffic read_traffic(const std::string& path, const TrafficOptions& options = {});

/// From requests in memory, in order: `sizes` holds one size for each symbol, request after
/// request. Throws UsageError.
Traffic make_traffic(std::span<const std::string> symbols, std::span<const std::int64_t> sizes);

}  // namespace shapewright
