#include "html_flag.h"

#include <filesystem>

#include <fmt/core.h>

#include "base/atomic_file.h"
#include "base/text.h"
#include "output.h"
#include "shapewright/html.h"

namespace shapewright::cli {

void HtmlFlag::declare(Flags& flags) {
  flags.text("--html", path_, "FILE", "Also write the result as one self-contained page");
}

void HtmlFlag::protect(std::initializer_list<std::string> inputs) const {
  for (const std::string& input : inputs) {
    if (std::error_code absent; std::filesystem::equivalent(path_, input, absent))
      throw UsageError(fmt::format("--html would replace the input {}", quote(input)));
  }
}

void HtmlFlag::write(const Model& model, const CheckOptions& options,
                     const CheckResult& result) const {
  if (path_.empty()) return;
  AtomicFile file(path_);
  file.write(to_html(model, options, result));
  file.commit();
  log(fmt::format("wrote {}\n", quote(path_)));
}

}  // namespace shapewright::cli
