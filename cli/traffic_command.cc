#include <memory>

#include <fmt/core.h>

#include "base/text.h"
#include "command.h"
#include "io/table/cell.h"
#include "output.h"
#include "shapewright/traffic_report.h"
#include "traffic_flags.h"

namespace shapewright::cli {
namespace {

struct DescribeFlags {
  std::string path;
  TrafficFlags traffic;
  std::vector<std::string> boundaries;
  std::vector<std::string> thresholds;
  std::vector<std::string> cache_size;
  std::optional<std::int64_t> batch_size;
  std::string latency;
  OutputFlags output;
};

// "128,256" or "480x640,720x1280".
std::vector<std::vector<std::int64_t>> parse_shapes(const char* flag,
                                                    const std::vector<std::string>& texts) {
  std::vector<std::vector<std::int64_t>> shapes;
  for (const std::string& text : texts) {
    const std::string typed = to_half_width(text);
    for (const std::string_view entry : split(typed, ',')) {
      shapes.emplace_back();
      for (const std::string& dim : split_shape(entry, false)) {
        const std::optional<std::int64_t> size = parse_integer(dim);
        if (!size) {
          throw UsageError(
              fmt::format("{} takes whole numbers and commas, not {}", flag, quote(text)));
        }
        shapes.back().push_back(*size);
      }
    }
  }
  return shapes;
}

std::vector<std::int64_t> parse_numbers(const char* flag, const std::vector<std::string>& texts) {
  std::vector<std::int64_t> numbers;
  for (const std::vector<std::int64_t>& shape : parse_shapes(flag, texts)) {
    if (shape.size() != 1) throw UsageError(fmt::format("{} takes numbers, not shapes", flag));
    numbers.push_back(shape[0]);
  }
  return numbers;
}

ExitStatus run(const DescribeFlags& flags) {
  TrafficReportOptions options = {.traffic_options = flags.traffic.options(),
                                  .boundaries = parse_shapes("--boundaries", flags.boundaries),
                                  .cache_size = parse_numbers("--cache-size", flags.cache_size),
                                  .latency = flags.latency};
  options.batch_size = flags.batch_size.value_or(options.batch_size);
  if (!flags.thresholds.empty()) {
    const std::vector<std::int64_t> both = parse_numbers("--thresholds", flags.thresholds);
    if (both.size() != 2) throw UsageError("--thresholds takes two numbers, such as 256,1024");
    options.thresholds = {both[0], both[1]};
  }
  return flags.output.show(describe_traffic(flags.path, options));
}

}  // namespace

Run traffic_command(Flags& flags) {
  const auto typed = std::make_shared<DescribeFlags>();
  flags.text("traffic", typed->path, "FILE",
             "The request log: CSV, TSV, JSON Lines or a shape on each line; - is standard input",
             Flags::kRequired);
  typed->traffic.declare(flags);
  flags.list("--boundaries", typed->boundaries, "SIZE,...",
             "Also pad up to these, such as 128,256 or 480x640,720x1280");
  flags.list("--thresholds", typed->thresholds, "LONG,VERY_LONG",
             "The sizes at which the long and very long paths start; the default is 256,1024");
  flags.list("--cache-size", typed->cache_size, "N,...", "Also model an LRU cache of N shapes");
  flags.number("--batch-size", typed->batch_size, "N",
               "Requests in a batch, for per-batch padding; the default is 8");
  flags.text("--latency", typed->latency, "COLUMN",
             "The column of latencies; the default is the one named like latency_ms");
  typed->output.declare(flags);
  return [typed] { return run(*typed); };
}

}  // namespace shapewright::cli
