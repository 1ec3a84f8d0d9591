#include "opkit/compile/project.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "opkit/compile/compiler_output.h"
#include "opkit/compile/wire.h"

namespace shapewright::opkit {
namespace {

BuildOptions checked(BuildOptions options) {
  for (const std::string& define : options.defines) {
    const std::string name = define.substr(0, define.find_first_of("=("));
    const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (name.empty() || !std::ranges::all_of(name, in_name))
      throw UsageError(fmt::format("a define is NAME or NAME=VALUE, not {}", quote(define)));
  }
  return options;
}

template <class Named>
Words names_of(const std::vector<Named>& items) {
  Words names;
  for (const Named& item : items) names.push_back(item.name);
  return names;
}

Diagnostic missing_kernel(const wire::Variant& variant) {
  return {.code = "missing-kernel",
          .message =
              fmt::format("{} has no kernel for {}: there is no op_kernel/{}.cpp, and no "
                          "other file there has an entry called {}",
                          variant.op, variant.family, variant.kernel_file, variant.kernel_function),
          .hint = "name the file and the entry after the operator's type, in snake case"};
}

}  // namespace

Project::Project(const std::string& folder, BuildOptions options)
    : options_(checked(std::move(options))),
      sources_(folder, options_.include_dirs),
      toolchain_(options_),
      runners_(toolchain_.builder().cache()) {
  sources_.forward_moved_headers(toolchain_.builder().cache());
  const Library host = host_library("");
  diagnostics_ = host.diagnostics;
  described_ = ask({.host_library = host.path});
  add_new(diagnostics_, diagnostics_of(described_));
  if (described_.chips.empty()) described_.chips = ask({}).chips;
  if (!has_errors(diagnostics_) && described_.operators.empty()) {
    diagnostics_.push_back({.code = "bad-definition",
                            .message = "the host side registers no operator",
                            .hint = "derive a class from OpDef, and give it to OP_ADD"});
  }
  if (has_errors(diagnostics_)) described_.operators.clear();
}

const wire::Operator& Project::find_operator(const std::string& type) const {
  if (operators().empty()) throw UsageError("the operator's host side has errors");
  if (type.empty() && operators().size() == 1) return operators()[0];
  const auto found = std::ranges::find(operators(), type, &wire::Operator::name);
  if (found != operators().end()) return *found;
  throw UsageError(fmt::format("{}; the folder has {}",
                               type.empty() ? "name an operator" : "there is no " + quote(type),
                               list_some(names_of(operators()), 8)));
}

const wire::Chip& Project::find_chip(const std::string& name) const {
  for (const wire::Chip& chip : chips()) {
    if (to_lower(chip.name) == to_lower(name)) return chip;
  }
  throw UsageError(fmt::format("{} is not emulated; the chips are {}", quote(name),
                               list_some(names_of(chips()), 12)));
}

Library Project::host_library(const std::string& soc) {
  const std::string family = soc.empty() ? sources_.main_family() : find_chip(soc).family;
  const std::scoped_lock lock(mutex_);
  if (!hosts_.contains(family)) hosts_.emplace(family, build_host(family));
  return hosts_.at(family);
}

Library Project::build_host(const std::string& family) {
  const Cache& cache = toolchain_.builder().cache();
  std::vector<Source> sources = sources_.host(family);
  for (Source header : sources_.unseen_key_headers(family)) {
    header.path = cache.store_by_content(
        fmt::format("#include \"register/op_def_registry.h\"\n#include \"{}\"\n", header.path),
        ".cc");
    sources.push_back(header);
  }
  std::vector<Step> steps;
  for (const Source& source : sources) {
    steps.push_back(toolchain_.host_step(source.path, source.include_dirs));
    steps.back().salt = sources_.header_names();
  }
  const Toolchain::Made made = toolchain_.make_with_runner(Sides::kHost, steps);
  if (!runs_kernels_) runner_ = made.emulator;

  Library library;
  Words objects;
  for (const Product& object : made.products) {
    add_new(library.diagnostics, diagnostics_of(object, cache));
    objects.push_back(object.path);
  }
  if (objects.empty()) {
    library.diagnostics.push_back(
        {.code = "unsupported-soc", .message = "no file of the host side is for " + family});
  }
  if (has_errors(library.diagnostics)) return library;
  const Product linked = toolchain_.builder().make(toolchain_.link_step(objects));
  add_new(library.diagnostics, diagnostics_of(linked, cache));
  library.path = linked.path;
  return library;
}

const std::optional<KernelSource>& Project::kernel_source(const wire::Variant& variant) {
  const Words key = {variant.family, variant.kernel_file, variant.kernel_function};
  if (!kernel_sources_.contains(key)) {
    std::optional<KernelSource> kernel;
    if (const std::optional<Source> source = sources_.kernel(key[0], key[1], key[2]))
      kernel.emplace(*source, variant.kernel_function, options_.defines);
    kernel_sources_.emplace(key, std::move(kernel));
  }
  return kernel_sources_.at(key);
}

std::vector<std::uint64_t> Project::compile_time_keys(const wire::Variant& variant) {
  const std::scoped_lock lock(mutex_);
  const std::optional<KernelSource>& source = kernel_source(variant);
  if (variant.depends_on_key || !source) return {};
  return source->compile_time_keys();
}

std::vector<Library> Project::kernel_libraries(std::span<const wire::Variant> variants) {
  const Cache& cache = toolchain_.builder().cache();
  const std::scoped_lock lock(mutex_);
  std::vector<Step> steps;
  Words making;
  std::vector<const KernelSource*> made_from;
  for (const wire::Variant& variant : variants) {
    const std::optional<KernelSource>& source = kernel_source(variant);
    if (!source) continue;
    std::string& glue = glue_of_[wire::pack(variant)];
    if (glue.empty()) glue = cache.store_by_content(source->glue(variant), ".cc");
    if (kernels_.contains(glue) || std::ranges::count(making, glue) > 0) continue;
    making.push_back(glue);
    made_from.push_back(&*source);
    steps.push_back(
        toolchain_.kernel_step(glue, source->source().path, source->source().include_dirs));
    steps.back().salt = sources_.header_names();
  }
  if (!steps.empty()) {
    const Toolchain::Made made = toolchain_.make_with_runner(Sides::kBoth, steps);
    runner_ = made.emulator;
    runs_kernels_ = true;
    for (std::size_t at = 0; at < making.size(); ++at) {
      Library library{made.products[at].path, diagnostics_of(made.products[at], cache)};
      add_new(library.diagnostics, made_from[at]->warnings());
      kernels_.emplace(making[at], std::move(library));
    }
  }

  std::vector<Library> libraries;
  for (const wire::Variant& variant : variants) {
    libraries.push_back(kernel_source(variant) ? kernels_.at(glue_of_.at(wire::pack(variant)))
                                               : Library{.diagnostics = {missing_kernel(variant)}});
  }
  return libraries;
}

std::string Project::runner() {
  const std::scoped_lock lock(mutex_);
  return runner_;
}

wire::Reply Project::ask(const wire::Request& request) { return runners_.ask(runner(), request); }

std::vector<Diagnostic> diagnostics_of(const wire::Reply& reply) {
  std::vector<Diagnostic> diagnostics;
  for (const wire::Finding& finding : reply.findings) {
    diagnostics.push_back({.code = finding.code,
                           .severity = finding.is_error ? Severity::kError : Severity::kWarning,
                           .node = place(finding.file, finding.line),
                           .message = finding.message,
                           .hint = finding.hint});
  }
  return diagnostics;
}

}  // namespace shapewright::opkit
