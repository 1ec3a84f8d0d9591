#include "opkit/sweep/rerun.h"

#include <algorithm>

#include <fmt/format.h>

namespace shapewright::opkit::test {
namespace {

// An output's shape may hold names that the inputs' shapes do not give away, as with "2*m".
std::string dims_for_outputs(const Case& test) {
  std::map<std::string, std::int64_t> dims;
  for (const SuiteTensor& output : test.suite->outputs) {
    if (output.sizes || !output.pattern) continue;
    for (const auto& [name, many] : names_in(*output.pattern)) {
      if (!many) dims[name] = test.point.sizes.at(name)[0];
    }
  }
  std::string text;
  for (const auto& [name, size] : dims)
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", name, size);
  return text;
}

}  // namespace

std::vector<std::string> rerun_command(const std::string& folder, const OpTestOptions& options,
                                       const TestDescription& description, bool has_several_ops,
                                       const Case& test) {
  const OpCase shown = describe(test);
  std::vector<std::string> words = {"shapewright", "op", "test", folder};
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {flag, value});
  };
  add("--description", options.description);
  if (has_several_ops) add("--op", shown.op);
  const Sweep& sweep = test.suite->sweep;
  const auto sweeps = std::ranges::count(description.sweeps, false, &Sweep::is_case);
  if (sweep.is_case || sweeps > 1) add("--only", sweep.name);
  add("--soc", shown.soc);
  add("--dtype", shown.dtype);
  std::string shapes;
  for (const auto& [name, shape] : shown.inputs)
    shapes += fmt::format("{}{}:{}", shapes.empty() ? "" : ";", name, fmt::join(shape, ","));
  add("--input-shape", shapes);
  add("--dims", dims_for_outputs(test));
  for (const auto& [name, value] : shown.attributes)
    add("--attr", fmt::format("{}={}", name, value));
  if (options.seed != 0) add("--seed", std::to_string(options.seed));
  if (options.timeout) add("--timeout", fmt::format("{}", *options.timeout));
  for (const std::string& include : options.include_dirs) add("-I", include);
  for (const std::string& define : options.defines) add("-D", define);
  if (options.strict) words.emplace_back("--strict");
  if (options.sanitize) words.emplace_back("--sanitize");
  if (options.debug) words.emplace_back("--debug");
  if (options.timing_only) words.emplace_back("--timing-only");
  return words;
}

}  // namespace shapewright::opkit::test
