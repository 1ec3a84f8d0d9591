#include "report/op_build_views.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "report/views.h"

namespace shapewright::opkit {
namespace {

std::string counted(int count, const char* one, const char* many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

}  // namespace

std::string to_json(const OpBuild& build) {
  const auto kernels_view = [](const OpBuild::Kernels& kernels) {
    return nlohmann::ordered_json{{"op", kernels.op},
                                  {"family", kernels.family},
                                  {"variants", kernels.variants},
                                  {"libraries", kernels.libraries}};
  };
  const auto diagnostic_view = [](const Diagnostic& diagnostic) { return json_of(diagnostic); };
  return dump({{"schema", 1},
               {"kernels", array_of(build.kernels, kernels_view)},
               {"compiled", build.compiled},
               {"folder", or_null(build.output)},
               {"diagnostics", array_of(build.diagnostics, diagnostic_view)}});
}

std::string to_text(const OpBuild& build) {
  std::string text;
  for (const OpBuild::Kernels& kernels : build.kernels) {
    text += fmt::format("{} for {}: {} in {}\n", printable(kernels.op), kernels.family,
                        counted(kernels.variants, "variant", "variants"),
                        counted(kernels.libraries, "library", "libraries"));
  }
  text += fmt::format("compiled {}\n", counted(build.compiled, "file", "files"));
  if (!build.output.empty()) text += fmt::format("wrote {}\n", quote(build.output));
  // As compilers write them, so that editors can go to the line.
  for (const Diagnostic& diagnostic : build.diagnostics) {
    text += fmt::format("\n{}{}{}", printable(diagnostic.node), diagnostic.node.empty() ? "" : ": ",
                        shapewright::to_text(diagnostic));
  }
  return text;
}

}  // namespace shapewright::opkit
