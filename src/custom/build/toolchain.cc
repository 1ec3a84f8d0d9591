#include "custom/build/toolchain.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "custom/build/emulator_files.h"
#include "shapewright/error.h"

namespace shapewright::custom {
namespace {

constexpr std::string_view kStandIn = "runner/no_kernels.cc";

std::string unpack(const Cache& cache) {
  std::string all;
  for (const EmbeddedFile& file : emulator_files()) all.append(file.name).append(digest(file.text));
  const std::string folder = "emulator-" + digest(all).substr(0, 16);
  for (const EmbeddedFile& file : emulator_files())
    cache.store(fmt::format("{}/{}", folder, file.name), file.text);
  return cache.path(folder);
}

std::string_view first_error(std::string_view log) {
  const std::vector<std::string_view> lines = split(log, '\n');
  for (const std::string_view sign : {"cannot find", "undefined", "error"}) {
    for (const std::string_view line : lines) {
      if (line.find(sign) != std::string_view::npos) return line;
    }
  }
  return lines[0];
}

}  // namespace

Toolchain::Toolchain(const BuildOptions& options)
    : options_(options), builder_(options.on_progress), root_(unpack(builder_.cache())) {}

Words Toolchain::common_flags() const {
  // Contraction would change the last bit of results.
  return Words{"-fPIC", "-pthread", "-pipe", "-ffp-contract=off", "-fdiagnostics-color=never"} +
         (builder_.compiler().is_clang
              ? Words{"-fno-caret-diagnostics", "-fmacro-backtrace-limit=0"}
              : Words{"-fno-diagnostics-show-caret", "-fmax-errors=20"});
}

Words Toolchain::sanitizer_flags() const {
  if (!options_.sanitize) return {};
  return {"-fsanitize=address,undefined", "-fno-sanitize=vptr", "-fno-sanitize-recover=all",
          "-fno-omit-frame-pointer"};
}

Words Toolchain::operator_flags(const Words& include_dirs) const {
  // Version 5 of DWARF defeats older addr2lines. Hidden, the classes of two variants of a kernel do
  // not stand in for each other.
  Words flags = common_flags() + sanitizer_flags() +
                Words{"-std=gnu++17",
                      "-g",
                      "-gdwarf-4",
                      "-fvisibility=hidden",
                      "-fno-strict-aliasing",
                      "-ftemplate-backtrace-limit=0"};
  for (const std::string& define : options_.defines) flags.push_back("-D" + define);
  // A project's stand-ins for CANN's headers must not hide ours.
  for (const std::string& folder : Words{root_ + "/include"} + include_dirs)
    flags.push_back("-I" + folder);
  return flags;
}

// The host side runs for microseconds, so optimising it would only cost time.
Step Toolchain::host_step(const std::string& source, const Words& include_dirs) const {
  return {.arguments = operator_flags(include_dirs) + Words{"-O0", "-c", source}, .suffix = ".o"};
}

Step Toolchain::link_step(const Words& objects) const {
  return {.arguments = sanitizer_flags() + Words{"-shared", "-pthread"} + objects,
          .suffix = ".so",
          .links = true};
}

Step Toolchain::kernel_step(const std::string& glue, const std::string& source,
                            const Words& include_dirs) const {
  // Kernels are written for a Clang, which lets some things pass that GCC does not; and an endless
  // loop must stay one.
  const Words leniency = {builder_.compiler().is_clang ? "-Wno-c++11-narrowing" : "-fpermissive",
                          "-fno-finite-loops"};
  const std::string beside = std::filesystem::path(source).parent_path();
  return {.arguments = operator_flags(include_dirs) + leniency +
                       Words{options_.debug ? "-O0" : "-O1", "-iquote", beside, "-shared", glue},
          .suffix = ".so"};
}

// The options change none of these steps: a sanitizer needs only to be linked into the runner.
std::vector<Step> Toolchain::emulator_steps(Sides sides, bool with_runner) const {
  std::vector<EmbeddedFile> sources;
  for (const EmbeddedFile& file : emulator_files()) {
    const bool left_out =
        (sides == Sides::kHost ? file.name.starts_with("src/kernel/") : file.name == kStandIn) ||
        (!with_runner && file.name.starts_with("runner/"));
    if (file.name.ends_with(".cc") && !left_out) sources.push_back(file);
  }
  std::ranges::stable_sort(sources, std::greater(),
                           [](const EmbeddedFile& file) { return file.text.size(); });
  std::vector<Step> steps;
  for (const EmbeddedFile& file : sources) {
    const bool hot = file.name.starts_with("src/kernel/");
    steps.push_back(
        {.arguments = common_flags() + Words{"-std=c++20", hot ? "-O2" : "-O0", "-w",
                                             "-I" + root_ + "/include", "-I" + root_ + "/src", "-c",
                                             fmt::format("{}/{}", root_, file.name)},
         .suffix = ".o"});
  }
  return steps;
}

std::string Toolchain::link_emulator(std::span<const Product> objects, const Words& flags,
                                     const std::string& suffix) {
  const auto check = [this](const Product& product) {
    if (product.ok()) return product.path;
    throw Error(fmt::format("{} cannot build the emulator, which takes a C++20 compiler{}: {}",
                            quote(builder_.compiler().command[0]),
                            options_.sanitize ? " and its sanitizer libraries" : "",
                            printable(first_error(product.log))));
  };
  Words paths;
  for (const Product& object : objects) paths.push_back(check(object));
  return check(builder_.make(
      {.arguments = flags + paths + Words{"-pthread", "-ldl"}, .suffix = suffix, .links = true}));
}

Toolchain::Made Toolchain::make_with_runner(Sides sides, std::vector<Step> steps) {
  const std::size_t asked = steps.size();
  for (Step& step : emulator_steps(sides, true)) steps.push_back(std::move(step));
  std::vector<Product> products = builder_.make(steps);
  std::string runner = link_emulator(std::span(products).subspan(asked),
                                     sanitizer_flags() + Words{"-rdynamic"}, "-runner");
  products.resize(asked);
  return {std::move(runner), std::move(products)};
}

std::string Toolchain::shared_emulator(const std::string& soname) {
  return link_emulator(builder_.make(emulator_steps(Sides::kBoth, false)),
                       {"-shared", "-Wl,-soname," + soname}, ".so");
}

}  // namespace shapewright::custom
