#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "opkit/compile/built_operator.h"
#include "opkit/compile/glue.h"
#include "opkit/compile/protocol.h"
#include "opkit/compile/runners.h"
#include "opkit/compile/sources.h"
#include "opkit/compile/toolchain.h"

namespace shapewright::opkit {

struct Library {
  /// Empty after an error.
  std::string path;
  std::vector<Diagnostic> diagnostics;
};

/// A folder of operators: the libraries made from it, each once, and the runners that load them.
/// Several threads may use it at once.
class Project {
 public:
  /// Builds and describes the host side.
  Project(const std::string& folder, BuildOptions options);

  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }
  const std::vector<wire::Operator>& operators() const { return described_.operators; }
  const std::vector<wire::Chip>& chips() const { return described_.chips; }
  const Sources& sources() const { return sources_; }
  Toolchain& toolchain() { return toolchain_; }

  /// These two throw UsageError. An empty `type` stands for the only operator.
  const wire::Operator& find_operator(const std::string& type) const;
  const wire::Chip& find_chip(const std::string& name) const;

  /// For a chip, or for the one that describes the operators if `soc` is empty.
  Library host_library(const std::string& soc);
  /// One for each variant. Afterwards the runner can run kernels.
  std::vector<Library> kernel_libraries(std::span<const wire::Variant> variants);
  /// The keys to compile a kernel for, if it tests them at compile time though it is no template.
  std::vector<std::uint64_t> compile_time_keys(const wire::Variant& variant);
  std::string runner();
  wire::Reply ask(const wire::Request& request);

 private:
  Library build_host(const std::string& family);
  const std::optional<KernelSource>& kernel_source(const wire::Variant& variant);

  BuildOptions options_;
  Sources sources_;
  Toolchain toolchain_;
  Runners runners_;
  std::vector<Diagnostic> diagnostics_;
  wire::Reply described_;

  /// Held while building, which takes all cores anyway.
  std::mutex mutex_;
  std::string runner_;
  bool runs_kernels_ = false;
  std::map<std::string, Library> hosts_;
  std::map<Words, std::optional<KernelSource>> kernel_sources_;
  /// By packed variant, and by the path of the glue.
  std::map<std::string, std::string> glue_of_;
  std::map<std::string, Library> kernels_;
};

std::vector<Diagnostic> diagnostics_of(const wire::Reply& reply);

}  // namespace shapewright::opkit
