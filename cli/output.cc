#include "output.h"

#include <cstdio>

#include <fmt/core.h>

#include "base/atomic_file.h"
#include "base/text.h"
#include "shapewright/infer.h"

namespace shapewright::cli {

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw FileError("cannot write to standard output");
  }
}

void log(const std::string& text) { static_cast<void>(std::fputs(text.c_str(), stderr)); }

void write_file(const std::string& path, const std::string& text) {
  AtomicFile file(path);
  file.write(text);
  file.commit();
  log(fmt::format("wrote {}\n", quote(path)));
}

void OutputFlags::declare(Flags& flags) {
  flags.toggle("--json", json, "Print one JSON object");
  flags.toggle("-v,--verbose", verbose, "List everything rather than a summary");
}

ExitStatus refuse(const std::string& code, const std::string& message, bool json) {
  log(fmt::format("error: {}\n", printable(message)));
  if (json)
    static_cast<void>(std::puts(to_json(Diagnostic{.code = code, .message = message}).c_str()));
  return kBadUsage;
}

}  // namespace shapewright::cli
