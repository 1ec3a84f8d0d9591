#include "opkit/compile/bundle.h"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "base/atomic_file.h"
#include "base/text.h"
#include "opkit/compile/emulator_files.h"
#include "opkit/compile/glue.h"

namespace shapewright::opkit {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMark = ".shapewright-op-build";
constexpr const char* kEmulator = "libshapewright_emulator.so";

constexpr std::string_view kLoader = R"(// Written by `shapewright op build`.

#include <dlfcn.h>

#include <stdexcept>

#include "shapewright/emulator/operator.h"

namespace {{

void* load(const std::string& name) {{
  void* library = dlopen(({folder} + name).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return library;
}}

void add(const char* name, const char* op, const char* family, std::vector<std::string> dtypes,
         std::optional<std::uint64_t> tiling_key) {{
  shapewright::emulator::Variant variant;
  variant.op = op;
  variant.family = family;
  variant.dtypes = std::move(dtypes);
  variant.tiling_key = tiling_key;
  shapewright::emulator::register_kernel(
      variant, reinterpret_cast<void (*)(std::uint8_t* const*)>(dlsym(load(name), "{symbol}")));
}}

[[maybe_unused]] const bool loaded = [] {{
  load("host.so");
{kernels}  return true;
}}();

}}  // namespace
)";

void put(const fs::path& path, std::string_view bytes) {
  if (read_whole(path) == bytes) return;
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

void copy(const std::string& from, const fs::path& to) {
  const std::optional<std::string> bytes = read_whole(from);
  if (!bytes) throw FileError("cannot read " + quote(from));
  put(to, *bytes);
}

std::string registration(const wire::Variant& variant, const std::string& library) {
  std::string dtypes;
  for (const std::string& dtype : variant.dtypes)
    dtypes += (dtypes.empty() ? "" : ", ") + string_literal(dtype);
  return fmt::format(
      "  add(\"{}\", {}, {}, std::initializer_list<std::string>{{{}}}, {});\n", library,
      string_literal(variant.op), string_literal(variant.family), dtypes,
      variant.has_tiling_key ? fmt::format("{}ULL", variant.tiling_key) : "std::nullopt");
}

}  // namespace

void check_bundle_folder(const std::string& folder) {
  std::error_code error;
  if (!fs::exists(folder, error) || fs::exists(fs::path(folder) / kMark, error)) return;
  if (fs::is_directory(folder, error) && fs::is_empty(folder, error)) return;
  throw UsageError(
      fmt::format("{} holds something else; give -o a new or empty folder", quote(folder)));
}

void write_bundle(const std::string& folder, Toolchain& toolchain, const std::string& host,
                  std::span<const wire::Variant> variants, const Words& kernels) {
  const fs::path root = fs::absolute(folder);
  put(root / kMark, "`shapewright op build` wrote this folder, and may write it again.\n");
  for (const EmbeddedFile& file : emulator_files()) {
    const fs::path name = file.name;
    if (name.parent_path() == "include/shapewright/emulator") put(root / name, file.text);
  }
  copy(toolchain.shared_emulator(kEmulator), root / kEmulator);
  copy(host, root / "host.so");

  const auto name_of = [](std::size_t number) { return fmt::format("kernel-{}.so", number); };
  Words copied;
  std::string lines;
  for (std::size_t at = 0; at < variants.size(); ++at) {
    const auto number =
        static_cast<std::size_t>(std::ranges::find(copied, kernels[at]) - copied.begin());
    if (number == copied.size()) {
      copied.push_back(kernels[at]);
      copy(kernels[at], root / name_of(number));
    }
    lines += registration(variants[at], name_of(number));
  }
  std::error_code error;
  for (std::size_t stale = copied.size(); fs::remove(root / name_of(stale), error);) ++stale;
  put(root / "operator.cc",
      fmt::format(kLoader, fmt::arg("folder", string_literal((root / "").string())),
                  fmt::arg("symbol", wire::kEntrySymbol), fmt::arg("kernels", lines)));
}

}  // namespace shapewright::opkit
