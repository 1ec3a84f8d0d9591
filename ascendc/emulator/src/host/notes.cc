#include "host/notes.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <exception>
#include <utility>

#include "shapewright/emulator/host/log.h"

namespace shapewright::emulator::host {
namespace {

/// Each caller up the stack adds a line, and the first ones say the most.
constexpr size_t kMostLogLines = 4;

struct Notebook {
  Findings findings;
  std::vector<std::string> log;
  Site first_logged_at;
};

thread_local Notebook* open_notebook = nullptr;

void log_line(Site site, std::string text) {
  if (open_notebook == nullptr || open_notebook->log.size() >= kMostLogLines) return;
  text.erase(text.find_last_not_of(" .\n") + 1);
  if (open_notebook->first_logged_at.line == 0) open_notebook->first_logged_at = site;
  open_notebook->log.push_back(std::move(text));
}

}  // namespace

Finding error(const char* code, Site site, std::string message, std::string hint) {
  return {code, true, site.file, site.line, std::move(message), std::move(hint)};
}

Finding warning(const char* code, Site site, std::string message, std::string hint) {
  return {code, false, site.file, site.line, std::move(message), std::move(hint)};
}

bool has_error(const Findings& findings) {
  return std::any_of(findings.begin(), findings.end(), [](const Finding& f) { return f.is_error; });
}

void note(Finding finding) {
  if (open_notebook == nullptr) return;
  for (const Finding& old : open_notebook->findings) {
    if (old.code == finding.code && old.line == finding.line && old.file == finding.file &&
        old.is_error == finding.is_error) {
      return;
    }
  }
  open_notebook->findings.push_back(std::move(finding));
}

void log_error(Site site, const char* format, ...) {
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  const int length = std::vsnprintf(text, sizeof(text), format, arguments);
  va_end(arguments);
  log_line(site, length < 0 ? format : text);
}

void log_invalid(Site site, const char* what, const std::string& name, const std::string& actual,
                 const char* lead, const std::string& detail) {
  log_line(site, std::string("the ") + what + " of " + name + " is " + actual + lead + detail);
}

bool run_callback(const char* name, Site registered_at, const char* failure_code,
                  const std::function<ge::graphStatus()>& callback, Findings& findings) {
  Notebook book;
  Notebook* const outer = std::exchange(open_notebook, &book);
  const std::string who = name;
  ge::graphStatus status = ge::GRAPH_SUCCESS;
  try {
    status = callback();
  } catch (const std::exception& thrown) {
    note(error("host-exception", registered_at, who + " threw an exception: " + thrown.what()));
  } catch (...) {
    note(error("host-exception", registered_at, who + " threw an exception"));
  }
  open_notebook = outer;

  if (status != ge::GRAPH_SUCCESS) {
    book.findings.push_back(
        book.log.empty()
            ? error(failure_code, registered_at, who + " failed, and logged no reason",
                    "say why with OP_LOGE before returning GRAPH_FAILED")
            : error(failure_code, book.first_logged_at, who + " failed: " + join(book.log, "; ")));
  }
  for (Finding& finding : book.findings) {
    if (finding.line != 0) continue;
    finding.file = registered_at.file;
    finding.line = registered_at.line;
  }
  findings.insert(findings.end(), book.findings.begin(), book.findings.end());
  return !has_error(book.findings);
}

std::string join(const std::vector<std::string>& parts, const char* separator) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) text += (i == 0 ? "" : separator) + parts[i];
  return text;
}

std::string to_text(const Sizes& dims) {
  std::vector<std::string> parts;
  for (const int64_t dim : dims) parts.push_back(std::to_string(dim));
  return "[" + join(parts) + "]";
}

}  // namespace shapewright::emulator::host
