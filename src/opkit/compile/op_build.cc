#include "opkit/compile/op_build.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/text.h"
#include "opkit/compile/bundle.h"
#include "opkit/compile/compiler_output.h"
#include "opkit/compile/project.h"

namespace shapewright::opkit {
namespace {

// One chip of each family, since the chips of a family share their kernels.
std::vector<wire::Chip> chips_for(const Project& project, const wire::Operator& op,
                                  const Words& socs, std::vector<Diagnostic>& diagnostics) {
  std::vector<wire::Chip> asked;
  for (const std::string& soc : socs) asked.push_back(project.find_chip(soc));
  const std::string configured = op.families.empty() ? "no chip" : list_some(op.families, 8);
  std::vector<wire::Chip> chips;
  for (const wire::Chip& chip : socs.empty() ? project.chips() : asked) {
    if (std::ranges::count(op.families, chip.family) > 0) {
      if (std::ranges::count(chips, chip.family, &wire::Chip::family) == 0) chips.push_back(chip);
    } else if (!socs.empty()) {
      diagnostics.push_back(
          {.code = "unsupported-soc",
           .message = fmt::format("{} is for {}, not for {}", op.name, configured, chip.name),
           .hint = fmt::format("add AICore().AddConfig(\"{}\") to its definition", chip.family)});
    }
  }
  if (chips.empty() && socs.empty()) {
    diagnostics.push_back({.code = "unsupported-soc",
                           .message = fmt::format("{} is for {}, and so for none that is emulated",
                                                  op.name, configured),
                           .hint = "add AICore().AddConfig(\"ascend910b\") to its definition"});
  }
  return chips;
}

std::vector<wire::Variant> variants_for(Project& project, const wire::Operator& op,
                                        const wire::Chip& chip, const std::string& host_library,
                                        std::vector<Diagnostic>& diagnostics) {
  const wire::Reply reply = project.ask({.verb = wire::Verb::kVariants,
                                         .host_library = host_library,
                                         .op = op.name,
                                         .soc = chip.name});
  add_new(diagnostics, diagnostics_of(reply));
  std::vector<wire::Variant> variants;
  for (wire::Variant variant : reply.variants) {
    const std::vector<std::uint64_t> keys = project.compile_time_keys(variant);
    if (keys.empty()) variants.push_back(variant);
    variant.has_tiling_key = true;
    for (const std::uint64_t key : keys) {
      variant.tiling_key = key;
      variants.push_back(variant);
    }
  }
  return variants;
}

}  // namespace

OpBuild build_operators(const std::string& folder, const Words& socs, const BuildOptions& options,
                        const std::string& output) {
  if (!output.empty()) check_bundle_folder(output);
  Project project(folder, options);
  for (const std::string& soc : socs) project.find_chip(soc);
  OpBuild build{.diagnostics = project.diagnostics()};

  std::set<std::string> hosts;
  std::vector<wire::Variant> variants;
  for (const wire::Operator& op : project.operators()) {
    for (const wire::Chip& chip : chips_for(project, op, socs, build.diagnostics)) {
      const Library host = project.host_library(chip.name);
      add_new(build.diagnostics, host.diagnostics);
      if (host.path.empty()) continue;
      hosts.insert(host.path);
      const auto more = variants_for(project, op, chip, host.path, build.diagnostics);
      variants.insert(variants.end(), more.begin(), more.end());
      build.kernels.push_back({op.name, chip.family, static_cast<int>(more.size())});
    }
  }
  if (!output.empty() && hosts.size() > 1) {
    throw UsageError(
        "the host side differs between chips, and one program can hold only one: "
        "choose a family with --soc");
  }

  const std::vector<Library> libraries = project.kernel_libraries(variants);
  Words paths;
  for (OpBuild::Kernels& kernels : build.kernels) {
    std::set<std::string> distinct;
    for (int count = 0; count < kernels.variants; ++count) {
      const Library& library = libraries[paths.size()];
      add_new(build.diagnostics, library.diagnostics);
      paths.push_back(library.path);
      if (library.path.empty() || !distinct.insert(library.path).second) continue;
      // Only loading shows that a function is declared and never defined.
      add_new(build.diagnostics, diagnostics_of(project.ask({.verb = wire::Verb::kLoadKernel,
                                                             .kernel_library = library.path})));
    }
    kernels.libraries = static_cast<int>(distinct.size());
  }

  if (!output.empty() && !has_errors(build.diagnostics)) {
    write_bundle(output, project.toolchain(), *hosts.begin(), variants, paths);
    build.output = output;
  }
  build.compiled = project.toolchain().builder().files_compiled();
  return build;
}

}  // namespace shapewright::opkit
