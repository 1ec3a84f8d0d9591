#include "traffic_flags.h"

#include <memory>

#include "progress_bar.h"
#include "table_flags.h"

namespace shapewright::cli {

void TrafficFlags::declare(Flags& flags) {
  flags.list("--columns", columns_, "[SYMBOL=]COLUMN,...",
             "The columns with the sizes, by name or position: height,width or seq=ContextTokens");
  flags.text("--count", count_, "COLUMN",
             "How many requests each row stands for; the default is a histogram's count");
  flags.toggle("--no-count", no_count_, "Each row is one request, whatever its columns");
  declare_table(flags, table_);
  flags.toggle("--progress", progress_, "Show progress even if standard error is not a terminal");
}

bool TrafficFlags::given() const {
  return !columns_.empty() || !count_.empty() || no_count_ || progress_ || table_ != TableOptions();
}

TrafficOptions TrafficFlags::options() const {
  if (no_count_ && !count_.empty()) throw UsageError("give --count or --no-count, not both");
  TrafficOptions options = {.table = table_};
  for (const std::string& text : columns_) parse_columns(text, options.columns);
  if (no_count_ || !count_.empty()) options.count = count_;
  options.on_progress = progress();
  return options;
}

OnProgress TrafficFlags::progress() const {
  const auto bar = std::make_shared<ProgressBar>(progress_);
  return [bar](const Progress& progress) { bar->show(progress); };
}

}  // namespace shapewright::cli
