#include "ascend/install.h"

#include <algorithm>
#include <set>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "ascend/config_file.h"
#include "ascend/store_file.h"
#include "base/text.h"
#include "shapewright/error.h"

namespace shapewright::ascend {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCoreStores = "op_impl/ai_core/tbe/config";

bool is_folder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

bool is_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return error ? path : real;
}

// Sorted; empty if the directory cannot be listed.
std::vector<fs::path> children(const fs::path& directory) {
  std::vector<fs::path> found;
  std::error_code error;
  for (fs::directory_iterator it(directory, error); !error && it != fs::directory_iterator();
       it.increment(error)) {
    found.push_back(it->path());
  }
  std::ranges::sort(found);
  return found;
}

bool is_opp(const fs::path& directory) { return is_folder(directory / "built-in/op_impl"); }

fs::path find_opp(const fs::path& given) {
  const std::string name = quote(given.string());
  if (!is_folder(given)) throw FileError(fmt::format("--cann: {} is not a directory", name));
  for (const std::string_view usual : {"opp", "latest/opp", "cann/opp", "ascend-toolkit/latest/opp",
                                       "Ascend/cann/opp", "Ascend/ascend-toolkit/latest/opp"}) {
    if (is_opp(given / usual)) return resolved(given / usual);
  }
  for (fs::path above = resolved(given); above.has_relative_path(); above = above.parent_path()) {
    if (is_opp(above)) return above;
  }
  // Copies of an install often lack the `latest` link.
  std::set<fs::path> releases;
  for (const std::string_view parent : {".", "ascend-toolkit", "Ascend", "Ascend/ascend-toolkit"}) {
    for (const fs::path& child : children(given / parent)) {
      if (is_opp(child / "opp")) releases.insert(resolved(child / "opp"));
    }
  }
  if (releases.size() == 1) return *releases.begin();
  if (releases.empty()) {
    throw FileError(fmt::format(
        "--cann: {} holds no CANN install; pass the directory that has opp/built-in/op_impl, "
        "usually $ASCEND_HOME_PATH",
        name));
  }
  std::vector<std::string> names;
  names.reserve(releases.size());
  for (const fs::path& opp : releases) names.push_back(quote(opp.parent_path().string()));
  throw FileError(fmt::format("--cann: {} holds several CANN installs; pass one of {}", name,
                              list_some(names, 4)));
}

std::string setting(const Settings& settings, std::string_view key) {
  const auto found = settings.find(key);
  return found == settings.end() ? "" : found->second;
}

std::string setting(const fs::path& file, std::string_view key) {
  return is_file(file) ? setting(read_settings(file), key) : "";
}

// Newer releases split a store into several files. An earlier file wins.
Store read_store(const fs::path& directory, std::string_view prefix) {
  Store store;
  for (const fs::path& file : children(directory)) {
    if (file.filename().string().starts_with(prefix) && file.extension() == ".json") {
      store.merge(read_store_file(file));
    }
  }
  return store;
}

Store read_core_store(const fs::path& package, std::string_view family) {
  return read_store(package / kCoreStores / fmt::format("ascend{}", family),
                    fmt::format("aic-ascend{}-ops-info", family));
}

Soc read_platform_file(const fs::path& file) {
  const Settings settings = read_settings(file);
  const auto bad_file = [&](std::string_view why) {
    return FileError(fmt::format("the platform file {} {}", quote(file.string()), why));
  };
  const std::string store = to_lower(setting(settings, "version.short_soc_version"));
  if (!store.starts_with("ascend")) {
    throw bad_file("has no Short_SoC_version=Ascend... in its [version] section");
  }
  const std::string cores = setting(settings, "socinfo.ai_core_cnt");
  const std::int64_t count = cores.empty() ? 0 : parse_integer(cores).value_or(-1);
  if (count < 0 || count > 1'000'000) {
    throw bad_file(fmt::format("has ai_core_cnt={}, which is not a count", printable(cores)));
  }
  return {file.stem().string(), store.substr(std::string_view("ascend").size()),
          static_cast<int>(count)};
}

// The highest priority first: those that config.ini lists, in its order, then the others.
std::vector<fs::path> vendors_in_order(const fs::path& directory) {
  const std::string priority = setting(directory / "config.ini", "load_priority");
  const std::vector<std::string_view> listed = split(priority, ',');
  std::vector<fs::path> vendors = children(directory);
  std::ranges::stable_sort(vendors, {}, [&](const fs::path& vendor) {
    return std::ranges::find(listed, vendor.filename().string()) - listed.begin();
  });
  return vendors;
}

void add_vendor(const fs::path& vendor, Store operators, Store& custom) {
  const bool has_plugin = !children(vendor / "framework/onnx").empty();
  for (auto& [name, kernel] : operators) {
    kernel.vendor = vendor.filename().string();
    kernel.vendor_has_plugin = has_plugin;
  }
  custom.merge(operators);
}

void put_first(Store custom, Store& store) {
  custom.merge(store);
  store = std::move(custom);
}

}  // namespace

Install::Install(const std::string& directory) : opp_(find_opp(directory)) {}

std::string Install::version() const {
  std::string version = setting(opp_ / "version.info", "version_dir");
  for (const fs::path& child : children(opp_.parent_path())) {
    if (version.empty()) version = setting(child / "ascend_toolkit_install.info", "version");
  }
  if (version.empty()) version = setting(opp_ / "version.info", "version");
  return version.empty() ? "unknown" : version;
}

std::optional<Soc> Install::soc(std::string_view name) const {
  const std::string wanted = soc_key(name) + ".ini";
  // In <arch>-linux/, compiler/ or runtime/, by release.
  std::vector<fs::path> packages = children(opp_.parent_path());
  packages.push_back(opp_.parent_path());
  for (const fs::path& package : packages) {
    for (const fs::path& file : children(package / "data/platform_config")) {
      if (to_lower(file.filename().string()) == wanted) return read_platform_file(file);
    }
  }
  return std::nullopt;
}

std::vector<std::string> Install::families() const {
  std::vector<std::string> names;
  for (const fs::path& store : children(opp_ / "built-in" / kCoreStores)) {
    if (!children(store).empty()) names.push_back(printable(store.filename().string()));
  }
  return names;
}

Stores Install::stores(std::string_view family) const {
  const fs::path cpu = opp_ / "built-in/op_impl/aicpu";
  return {.ai_core = read_core_store(opp_ / "built-in", family),
          .ai_cpu = read_store(cpu / "aicpu_kernel/config", "aicpu_"),
          .ai_cpu_tf = read_store(cpu / "tf_kernel/config", "tf_kernel"),
          .host = read_store(cpu / "aicpu_kernel/config", "host_cpu_kernel")};
}

void Install::add_custom_operators(std::string_view family, Stores& stores) const {
  Store core;
  Store cpu;
  for (const fs::path& vendor : vendors_in_order(opp_ / "vendors")) {
    add_vendor(vendor, read_core_store(vendor, family), core);
    add_vendor(vendor, read_store(vendor / "op_impl/cpu/config", "cust_aicpu_kernel"), cpu);
  }
  put_first(std::move(core), stores.ai_core);
  put_first(std::move(cpu), stores.ai_cpu);
}

}  // namespace shapewright::ascend
