#include "opkit/sweep/timeline.h"

#include <filesystem>

#include "base/atomic_file.h"
#include "base/file_guard.h"
#include "base/mapped_file.h"
#include "base/text.h"

namespace shapewright::opkit::test {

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
  FileGuard().add_output(path);
}

OpTimeline make_timeline(const Case& test, const Verdict& verdict, const std::string& trace_path) {
  if (!trace_path.empty()) {
    AtomicFile file(trace_path);
    file.write(verdict.trace);
    file.commit();
  }
  OpTimeline timeline = verdict.timing.value_or(OpTimeline());
  timeline.of = describe(test);
  timeline.of.status = verdict.status;
  timeline.workspace_bytes = verdict.workspace_bytes;
  timeline.trace = trace_path;
  return timeline;
}

}  // namespace shapewright::opkit::test
