#include "opkit/sweep/test_description.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "analysis/dim_name.h"
#include "analysis/flags.h"
#include "base/text.h"
#include "opkit/sweep/json_field.h"
#include "tensor/dtype_name.h"

namespace shapewright::opkit::test {
namespace {

namespace fs = std::filesystem;

// gert::Shape holds no more.
constexpr int kMaxRank = 25;

std::string existing_file(const JsonField& field, const std::string& name, const fs::path& base) {
  std::error_code error;
  std::string path = (base / name).lexically_normal().string();
  if (!fs::is_regular_file(path, error)) field.reject("there is no file " + quote(path));
  return path;
}

void read_shape(const JsonField& field, TensorSpec& tensor) {
  const ShapePattern pattern = read_pattern(field);
  tensor.file.clear();
  tensor.sizes.reset();
  if (names_in(pattern).empty()) {
    tensor.sizes = evaluate(pattern, {});
  } else {
    tensor.pattern = pattern;
  }
}

void read_range(const JsonField& field, TensorSpec& tensor) {
  const std::vector<JsonField> ends = field.items();
  if (ends.size() != 2) field.reject("write a range as [low, high]");
  const double low = ends[0].number();
  const double high = ends[1].number();
  if (!std::isfinite(low) || !std::isfinite(high) || low > high)
    field.reject("the ends must be finite, and the lower one first");
  tensor.range = {low, high};
  tensor.values.clear();
}

// Into what the top level said of the same tensor.
void read_tensor(const JsonField& field, bool is_input, const fs::path& base, TensorSpec& tensor) {
  tensor.absent = field.json().is_null();
  if (tensor.absent) return;
  if (field.json().is_string() && to_lower(field.text()).ends_with(".npy")) {
    tensor.file = existing_file(field, field.text(), base);
    return;
  }
  if (!field.json().is_object()) {
    read_shape(field, tensor);
    return;
  }
  if (is_input) {
    field.allow({"shape", "range", "values", "file", "broadcast"});
  } else {
    field.allow({"shape", "file"});
  }
  const auto has = [&](const char* key) { return field.find(key) ? 1 : 0; };
  if (has("range") + has("values") + has("file") > 1)
    field.reject("give only one of range, values and file");
  if (const auto shape = field.find("shape")) read_shape(*shape, tensor);
  if (const auto range = field.find("range")) read_range(*range, tensor);
  if (const auto file = field.find("file")) tensor.file = existing_file(*file, file->text(), base);
  if (const auto broadcast = field.find("broadcast")) tensor.broadcast = broadcast->flag();
  if (const auto values = field.find("values")) {
    tensor.file.clear();
    tensor.values.clear();
    for (const JsonField& value : values->items()) tensor.values.push_back(value.number());
    if (tensor.values.empty()) values->reject("give at least one value");
    if (!tensor.pattern && has("shape") == 0) tensor.sizes = Sizes{std::ssize(tensor.values)};
  }
}

DimSpec read_dim(const JsonField& field) {
  DimSpec dim;
  if (!field.json().is_object()) {
    for (const JsonField& choice : field.items()) {
      const ShapePattern pattern = read_pattern(choice);
      if (!names_in(pattern).empty()) choice.reject("expected sizes, not names");
      dim.choices.push_back(evaluate(pattern, {}).value_or(Sizes()));
    }
    if (dim.choices.empty()) field.reject("give at least one size");
    return dim;
  }
  field.allow({"min", "max", "multiple_of", "min_rank", "max_rank"});
  if (const auto min = field.find("min")) dim.min = min->whole(0, kInt64Max);
  if (const auto max = field.find("max")) dim.max = max->whole(dim.min, kInt64Max);
  if (const auto step = field.find("multiple_of")) dim.multiple_of = step->whole(1, kInt64Max);
  if (div_up(dim.min, dim.multiple_of) > dim.max / dim.multiple_of)
    field.reject("no size meets these limits");
  const auto least = field.find("min_rank");
  if (least) dim.min_rank = static_cast<int>(least->whole(0, kMaxRank));
  dim.max_rank = std::max(dim.max_rank, dim.min_rank);
  if (const auto most = field.find("max_rank"))
    dim.max_rank = static_cast<int>(most->whole(least ? dim.min_rank : 0, kMaxRank));
  dim.min_rank = std::min(dim.min_rank, dim.max_rank);
  return dim;
}

ReferenceSpec read_reference(const JsonField& field, const fs::path& base) {
  if (field.json().is_null()) return {};
  ReferenceSpec reference;
  JsonField function = field;
  if (field.json().is_object()) {
    field.allow({"function", "arguments"});
    const auto named = field.find("function");
    if (!named) field.reject("give a function");
    function = *named;
    if (const auto arguments = field.find("arguments")) {
      for (const auto& [name, value] : arguments->entries())
        reference.arguments[name] = value.json().dump();
    }
  }
  const std::string text = function.text();
  const std::size_t colon = text.rfind(".py:");
  if (colon == std::string::npos && !text.ends_with(".py")) {
    const std::vector<std::string> ours = {"shapewright.broadcast_add", "shapewright.pdist"};
    if (std::ranges::count(ours, text) == 0) {
      function.reject(quote(text) + " is neither a .py file nor one of shapewright's kernels" +
                      suggest(text, ours, "kernels"));
    }
    reference.function = text;
    return reference;
  }
  const bool is_named = colon != std::string::npos;
  reference.file = existing_file(function, is_named ? text.substr(0, colon + 3) : text, base);
  reference.function = is_named ? text.substr(colon + 4) : "reference";
  if (!is_identifier(reference.function)) function.reject("write it like \"golden.py:add\"");
  return reference;
}

Tolerance read_tolerance(const JsonField& field) {
  field.allow({"relative", "absolute", "ulps"});
  const auto bound = [&](const char* key) {
    const auto given = field.find(key);
    if (!given) return 0.0;
    const double value = given->number();
    if (!std::isfinite(value) || value < 0) given->reject("it must be finite, and not negative");
    return value;
  };
  const auto ulps = field.find("ulps");
  return {bound("relative"), bound("absolute"), ulps ? ulps->whole(0, kInt64Max) : 0};
}

std::vector<std::string> read_names(const JsonField& field) {
  std::vector<std::string> names;
  for (const JsonField& item : field.items()) names.push_back(item.text());
  if (names.empty()) field.reject("the list is empty; leave it out for the default");
  return names;
}

std::vector<std::pair<std::string, JsonField>> entries_of(const JsonField& field, const char* key) {
  const auto found = field.find(key);
  return found ? found->entries() : std::vector<std::pair<std::string, JsonField>>();
}

void read_sweep(const JsonField& field, const fs::path& base, Sweep& sweep) {
  if (const auto op = field.find("op")) sweep.op = op->text();
  for (const auto& [name, tensor] : entries_of(field, "inputs"))
    read_tensor(tensor, true, base, sweep.inputs[name]);
  for (const auto& [name, tensor] : entries_of(field, "outputs"))
    read_tensor(tensor, false, base, sweep.outputs[name]);
  for (const auto& [name, dim] : entries_of(field, "dims")) sweep.dims[name] = read_dim(dim);
  for (const auto& [name, values] : entries_of(field, "attributes"))
    sweep.attributes[name] = values.json().dump();
  for (const auto& [name, tolerance] : entries_of(field, "tolerance")) {
    const std::optional<DType> dtype = parse_typed_dtype(name);
    if (!dtype) tolerance.reject("tolerances go under a dtype, as in {\"float32\": {\"ulps\": 4}}");
    sweep.tolerance[*dtype] = read_tolerance(tolerance);
  }
  if (const auto dtypes = field.find("dtypes")) sweep.dtypes = read_names(*dtypes);
  if (const auto socs = field.find("socs")) sweep.socs = read_names(*socs);
  if (const auto reference = field.find("reference"))
    sweep.reference = read_reference(*reference, base);
  if (const auto refused = field.find("refused")) sweep.refused = refused->flag();
}

void allow_top_keys(const JsonField& top) {
  top.allow({"inputs", "outputs", "dims", "attributes", "dtypes", "socs", "reference", "tolerance",
             "sweeps", "cases", "op", "shapes"});
}

// A link that leads nowhere counts, so that reading it says so.
bool is_there(const std::string& path) {
  std::error_code error;
  return fs::exists(fs::symlink_status(path, error));
}

std::vector<Sweep> read_sweeps(const JsonField& top, const fs::path& base, Sweep common) {
  read_sweep(top, base, common);
  std::vector<Sweep> sweeps;
  if (!top.find("sweeps")) sweeps.push_back(common);
  for (const bool is_case : {false, true}) {
    const auto list = top.find(is_case ? "cases" : "sweeps");
    if (!list) continue;
    int number = 0;
    for (const JsonField& field : list->items()) {
      field.allow({"inputs", "outputs", "dims", "attributes", "dtypes", "socs", "reference",
                   "tolerance", "refused", "op"});
      Sweep& sweep = sweeps.emplace_back(common);
      sweep.name = fmt::format("{}{}", is_case ? "case" : "sweep", ++number);
      sweep.is_case = is_case;
      read_sweep(field, base, sweep);
    }
  }
  if (sweeps.empty()) top.reject("it has no sweep and no case");
  return sweeps;
}

}  // namespace

std::string path_in(const std::string& folder, std::string_view name) {
  std::error_code error;
  const fs::path real = fs::canonical(folder, error);
  const bool is_inside = real.filename() == "op_host" || real.filename() == "op_kernel";
  return ((is_inside ? real.parent_path() : fs::path(folder)) / name).string();
}

TestDescription read_test_description(const std::string& folder, std::string path) {
  Sweep common;
  if (const std::string file = path_in(folder, "reference.py"); is_there(file))
    common.reference = {.file = file, .function = "reference"};
  if (path.empty()) {
    path = path_in(folder, kDescriptionName);
    if (!is_there(path)) return {.sweeps = {common}};
  }
  const nlohmann::json json = read_json_file(path);
  try {
    const JsonField top(json, "");
    allow_top_keys(top);
    return {path, read_sweeps(top, fs::path(path).parent_path(), common),
            read_shape_rules(top, path)};
  } catch (const UsageError& error) {
    throw FileError(quote(path) + ": " + error.what());
  }
}

std::vector<ShapeRule> read_only_shape_rules(const std::string& path) {
  if (!is_there(path)) return {};
  const nlohmann::json json = read_json_file(path);
  try {
    const JsonField top(json, "");
    allow_top_keys(top);
    return read_shape_rules(top, path);
  } catch (const UsageError& error) {
    throw FileError(quote(path) + ": " + error.what());
  }
}

}  // namespace shapewright::opkit::test
