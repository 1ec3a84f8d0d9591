#include "custom/test/timeline.h"

#include <filesystem>

#include "base/atomic_file.h"
#include "base/mapped_file.h"
#include "base/text.h"

namespace shapewright::custom::test {

void check_trace_path(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  // Opening a pipe twice would end its reader.
  if (fs::is_other(fs::status(path, error))) return;
  if (fs::is_regular_file(path, error)) {
    const MappedFile file = MappedFile::open(path);
    const std::string_view bytes = file.bytes();
    // The description, the sources and msopgen's JSON are all a slip of the Tab key away.
    if (!trim(bytes).empty() && bytes.find("\"traceEvents\"") == std::string_view::npos)
      throw UsageError("the trace would replace " + quote(path) + ", which is not a trace");
  }
  const AtomicFile discarded(path);
}

OpTimeline make_timeline(const Case& test, const Verdict& verdict, const std::string& trace_path) {
  if (!trace_path.empty()) {
    AtomicFile file(trace_path);
    file.write(verdict.trace);
    file.commit();
  }
  const Timing timing = verdict.timing.value_or(Timing());
  OpCase of = describe(test);
  of.status = verdict.status;
  return {.of = of,
          .total_us = timing.total_us,
          .scalar_us = timing.scalar_us,
          .vector_us = timing.vector_us,
          .copy_in_us = timing.copy_in_us,
          .copy_out_us = timing.copy_out_us,
          .bubbles_us = timing.bubbles_us,
          .vector_utilization = timing.vector_utilization,
          .buffer_occupancy = timing.buffer_occupancy,
          .buffer_touched = timing.buffer_touched,
          .overlap = timing.overlap,
          .imbalance = timing.imbalance,
          .buffer_bandwidth_use = timing.buffer_bandwidth_use,
          .memory_bandwidth_use = timing.memory_bandwidth_use,
          .bytes_read = timing.bytes_read,
          .bytes_written = timing.bytes_written,
          .workspace_bytes = verdict.workspace_bytes,
          .core_us = timing.core_us,
          .guessed_calls = timing.guessed_calls,
          .trace = trace_path};
}

}  // namespace shapewright::custom::test
