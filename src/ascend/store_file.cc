#include "ascend/store_file.h"

#include <string>
#include <string_view>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "ascend/config_file.h"
#include "base/text.h"
#include "shapewright/error.h"

namespace shapewright::ascend {
namespace {

using Json = nlohmann::json;

std::string scalar_text(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_boolean() ? value.dump() : "";
}

// entry[section][key] in lower case. CANN writes every leaf as a string, but people who edit a
// custom store also write booleans and arrays.
std::string leaf(const Json& entry, const std::string& section, const char* key) {
  const auto outer = entry.find(section);
  if (outer == entry.end() || !outer->contains(key)) return "";
  const Json& value = outer->at(key);
  if (!value.is_array()) return to_lower(trim(to_half_width(scalar_text(value))));
  std::string joined;
  for (const Json& item : value) joined += (joined.empty() ? "" : ",") + scalar_text(item);
  return to_lower(joined);
}

DType dtype_named(std::string_view name) {
  if (name.starts_with("dt_")) name.remove_prefix(3);
  if (name == "float" || name == "fp32") return DType::kFloat32;
  if (name == "half" || name == "fp16") return DType::kFloat16;
  if (name == "double") return DType::kFloat64;
  if (name == "bf16") return DType::kBfloat16;
  return parse_dtype(name).value_or(DType::kUnknown);
}

std::vector<DType> read_port(const Json& entry, const std::string& port) {
  std::string list = leaf(entry, port, "dtype");
  if (list.empty()) list = leaf(entry, port, "type");
  if (list.empty()) list = leaf(entry, "dynamic_" + port, "type");
  std::vector<DType> dtypes;
  for (const std::string_view name : split(list, ',')) {
    if (!name.empty()) dtypes.push_back(dtype_named(name));
  }
  return dtypes;
}

void read_formats(const Json& entry, Kernel& kernel) {
  const std::string pattern = leaf(entry, "op", "pattern");
  if (pattern == "formatagnostic") kernel.pattern = Pattern::kAgnostic;
  if (pattern == "broadcast") kernel.pattern = Pattern::kBroadcast;
  if (pattern == "reduce") kernel.pattern = Pattern::kReduce;

  std::string list = leaf(entry, "output0", "format");
  if (list.empty()) list = leaf(entry, "output0", "unknownshape_format");
  for (const std::string_view name : split(list, ',')) {
    if (name == "nd" || name == "nchw" || name == "nhwc" || name == "ncdhw" || name == "ndhwc") {
      kernel.plain = true;
    }
    if (name == "nc1hwc0") kernel.nc1hwc0 = true;
    if (name == "ndc1hwc0") kernel.ndc1hwc0 = true;
    if (name == "fractal_nz") kernel.fractal_nz = true;
  }
}

Kernel read_kernel(const Json& entry) {
  Kernel kernel;
  for (std::string port = "input0"; entry.contains(port) || entry.contains("dynamic_" + port);
       port = fmt::format("input{}", kernel.inputs.size())) {
    kernel.inputs.push_back(read_port(entry, port));
  }
  kernel.output = read_port(entry, "output0");
  kernel.dynamic = leaf(entry, "dynamicShapeSupport", "flag") == "true";
  kernel.checked = leaf(entry, "needCheckSupport", "flag") == "true";
  kernel.selector = leaf(entry, "dynamicFormat", "flag") == "true";
  kernel.heavy = leaf(entry, "heavyOp", "flag") == "true";
  const std::string reduce = leaf(entry, "precision_reduce", "flag");
  if (reduce == "true") kernel.mixing = Mixing::kLower;
  if (reduce == "false") kernel.mixing = Mixing::kKeep;
  read_formats(entry, kernel);
  return kernel;
}

Json parse(const std::filesystem::path& file) {
  const std::string text = read_text(file);
  const std::string name = quote(file.string());
  if (trim(text).empty()) throw FileError(fmt::format("the op store {} is empty", name));
  if (text.starts_with("version https://git-lfs")) {
    throw FileError(fmt::format("the op store {} is a Git LFS pointer; run `git lfs pull`", name));
  }
  try {
    return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    throw FileError(fmt::format("the op store {} is not valid JSON: {}", name,
                                printable(what.substr(what.find("] ") + 2, 200))));
  }
}

}  // namespace

Store read_store_file(const std::filesystem::path& file) {
  const Json root = parse(file);
  const auto not_a_store = [&](std::string_view why) {
    return FileError(fmt::format("{} is not an op store: {}", quote(file.string()), why));
  };
  if (!root.is_object()) throw not_a_store("it should be a JSON object with a key per operator");
  Store store;
  for (const auto& [name, entry] : root.items()) {
    if (!entry.is_object()) {
      throw not_a_store(fmt::format("the entry {} is not an object", quote(name)));
    }
    store.emplace(name, read_kernel(entry));
  }
  return store;
}

}  // namespace shapewright::ascend
