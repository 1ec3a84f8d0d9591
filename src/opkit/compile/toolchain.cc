#include "opkit/compile/toolchain.h"

#include <filesystem>
#include <functional>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "opkit/compile/emulator_files.h"
#include "shapewright/error.h"

namespace shapewright::opkit {
namespace {

constexpr std::string_view kKernelSide = "src/kernel/";
constexpr std::string_view kStandIn = "runner/no_kernels.cc";

std::string unpack(const Cache& cache) {
  std::string all;
  for (const EmbeddedFile& file : emulator_files()) all.append(file.name).append(digest(file.text));
  const std::string folder = "emulator-" + digest(all).substr(0, 16);
  for (const EmbeddedFile& file : emulator_files())
    cache.store(fmt::format("{}/{}", folder, file.name), file.text);
  return cache.path(folder);
}

// The sources whose names `wanted` accepts, in `count` runs of about the same size.
void add_batches(std::vector<Words>& batches, std::size_t count,
                 const std::function<bool(std::string_view)>& wanted) {
  std::vector<EmbeddedFile> sources;
  std::size_t total = 0;
  for (const EmbeddedFile& file : emulator_files()) {
    if (!file.name.ends_with(".cc") || !wanted(file.name)) continue;
    sources.push_back(file);
    total += file.text.size();
  }
  const std::size_t first = batches.size();
  std::size_t before = 0;
  for (const EmbeddedFile& file : sources) {
    if (first + (before * count / total) >= batches.size()) batches.emplace_back();
    batches.back().emplace_back(file.name);
    before += file.text.size();
  }
}

// Sources are compiled several at a time, since most of the time would go to reading the standard
// library's headers again. So two sources of one side may not have a private name in common.
std::vector<Words> emulator_batches(Sides sides, bool with_runner) {
  std::vector<Words> batches;
  if (sides == Sides::kBoth)
    add_batches(batches, 4, [](std::string_view name) { return name.starts_with(kKernelSide); });
  add_batches(batches, 2, [](std::string_view name) {
    return name.starts_with("src/") && !name.starts_with(kKernelSide);
  });
  if (!with_runner) return batches;
  add_batches(batches, 1, [](std::string_view name) {
    return name.starts_with("runner/") && name != kStandIn;
  });
  if (sides == Sides::kHost) batches.push_back({std::string(kStandIn)});
  return batches;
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
Step Toolchain::emulator_step(const Words& names) const {
  std::string text;
  for (const std::string& name : names) text += fmt::format("#include \"{}\"\n", name);
  const char* level = names[0].starts_with(kKernelSide) ? "-O2" : "-O0";
  return {.arguments = common_flags() + Words{"-std=c++20", level, "-w", "-I" + root_ + "/include",
                                              "-I" + root_ + "/src", "-iquote", root_, "-c",
                                              builder_.cache().store_by_content(text, ".cc")},
          .suffix = ".o"};
}

Toolchain::Made Toolchain::make_with_emulator(Sides sides, bool with_runner,
                                              std::vector<Step> steps, const Words& link_flags,
                                              const std::string& suffix) {
  const auto path_of = [this](const Product& product) {
    if (product.ok()) return product.path;
    throw Error(fmt::format("{} cannot build the emulator, which takes a C++20 compiler{}: {}",
                            quote(builder_.compiler().command[0]),
                            options_.sanitize ? " and its sanitizer libraries" : "",
                            printable(first_error(product.log))));
  };
  // They take longest, so they go first.
  const std::vector<Words> batches = emulator_batches(sides, with_runner);
  for (std::size_t at = 0; at < batches.size(); ++at)
    steps.insert(steps.begin() + static_cast<std::ptrdiff_t>(at), emulator_step(batches[at]));
  std::vector<Product> products = builder_.make(steps);

  Words objects;
  for (std::size_t at = 0; at < batches.size(); ++at) objects.push_back(path_of(products[at]));
  products.erase(products.begin(), products.begin() + std::ssize(batches));
  const Step link{.arguments = link_flags + objects + Words{"-pthread", "-ldl"},
                  .suffix = suffix,
                  .links = true};
  return {path_of(builder_.make(link)), std::move(products)};
}

Toolchain::Made Toolchain::make_with_runner(Sides sides, std::vector<Step> steps) {
  return make_with_emulator(sides, true, std::move(steps), sanitizer_flags() + Words{"-rdynamic"},
                            "-runner");
}

std::string Toolchain::shared_emulator(const std::string& soname) {
  return make_with_emulator(Sides::kBoth, false, {}, {"-shared", "-Wl,-soname," + soname}, ".so")
      .emulator;
}

}  // namespace shapewright::opkit
