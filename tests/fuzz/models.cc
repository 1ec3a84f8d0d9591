// Models, and the files that are made from them.

#include "harness.h"

namespace shapewright::fuzz {
namespace {

constexpr const char* kSoc = "Ascend310P3";

Dims every_input_at(const InferResult& result, std::int64_t size) {
  Dims dims;
  for (const SymbolInfo& symbol : result.symbols) {
    if (symbol.kind == SymbolKind::kInput) dims[symbol.name] = size;
  }
  return dims;
}

void expect_readable(const std::string& path) try {
  Model::load(path);
} catch (const FileError& error) {
  fail("a model that was written cannot be read", error.what());
}

void check_model(const Model& model, const InferOptions& sizes) {
  const CheckOptions options{.infer = sizes, .soc = kSoc};
  const CheckResult result = model.check(options);
  expect_views(result);
  to_html(model, options, result);
}

}  // namespace

void read_model(std::string_view bytes) {
  const Model model = Model::from_bytes(std::string(bytes));
  const InferResult inferred = model.infer();
  expect_views(inferred);
  const Dims small = every_input_at(inferred, 4);
  const std::string written = scratch_path("written.onnx");
  switch (way_for(bytes, 8)) {
    case 0:
      return check_model(model, {});
    case 1:
      return check_model(model, {.dims = small});
    case 2: {
      PaddingOptions options;
      for (const auto& entry : small) options.pad.push_back(entry.first);
      return expect_views(model.padding(options));
    }
    case 3:
      return expect_views(make_plan(model, {.gears = {small, every_input_at(inferred, 32)}}));
    case 4: {
      const FixResult result = fix(model, written, {.soc = kSoc, .float64_to_float32 = true});
      if (!result.files.empty()) expect_readable(written);
      return expect_views(result);
    }
    case 5:
      model.save(written, inferred);
      return expect_readable(written);
    default:
      return;
  }
}

void read_inspected(std::string_view bytes) {
  static const Model source = Model::load(SHAPEWRIGHT_EXAMPLES "/tiny_detector.onnx");
  InspectOptions options;
  // The comparison checks the source, which takes as long as a hundred readings.
  if (way_for(bytes, 200) == 0) options = {.model = source, .soc = kSoc};
  expect_views(inspect(scratch_file("inspected", bytes), options));
}

}  // namespace shapewright::fuzz
