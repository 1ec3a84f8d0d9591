#include "shapewright/model.h"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "analysis/analysis.h"
#include "analysis/padding.h"
#include "base/mapped_file.h"
#include "base/text.h"
#include "deploy/build.h"
#include "deploy/plan/planner.h"
#include "io/mindir/reader.h"
#include "io/onnx/reader.h"
#include "io/onnx/writer.h"
#include "program/plan_data.h"
#include "report/guards.h"
#include "report/model_access.h"
#include "symbolic/scope.h"

namespace shapewright {
namespace {

Annotation annotation_of(const TensorInfo& tensor) {
  Annotation annotation{tensor.name, tensor.dtype};
  if (!tensor.shape) return annotation;
  auto& dims = annotation.dims.emplace(tensor.shape->size());
  for (std::size_t k = 0; k < dims.size(); ++k) {
    const Expr dim = (*tensor.shape)[k];
    if (const std::optional<std::int64_t> size = dim.constant()) {
      dims[k] = *size;
    } else if (dim.is_known()) {
      dims[k] = to_string(dim);
    }
  }
  return annotation;
}

// The shapes were simplified for these. One that the model records already is part of them.
onnx::AxisRanges narrowed_ranges(const InferResult& result) {
  onnx::AxisRanges ranges;
  for (const TensorInfo& input : result.inputs) {
    for (std::size_t axis = 0; input.shape && axis < input.shape->size(); ++axis) {
      const Expr dim = (*input.shape)[axis];
      if (!dim.is_known() || !symbolic::as_atom(dim, symbolic::Opcode::kSymbol)) continue;
      const symbolic::Interval range = symbolic::declared_range(dim);
      if (range.lo > 1 || range.has_hi())
        ranges[{input.name, axis}] = {range.lo,
                                      range.has_hi() ? std::optional(range.hi) : std::nullopt};
    }
  }
  return ranges;
}

// A model from a pipe or from memory is known only by its bytes.
bool is_file_of(const Module& module, const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  if (fs::is_regular_file(module.absolute_path, ignored))
    return fs::equivalent(module.absolute_path, path, ignored);
  return fs::file_size(path, ignored) == module.bytes.size() &&
         MappedFile::open(path).bytes() == module.bytes;
}

// Each input as a saved model declares it, such as "[n, 8] with axis 0 in 1..4".
std::vector<std::string> declared_inputs(const InferResult& result) {
  const onnx::AxisRanges ranges = narrowed_ranges(result);
  std::vector<std::string> texts;
  for (const TensorInfo& input : result.inputs) {
    std::string& text = texts.emplace_back(input.shape ? to_string(*input.shape) : "any shape");
    for (std::size_t axis = 0; input.shape && axis < input.shape->size(); ++axis) {
      if (const auto range = ranges.find({input.name, axis}); range != ranges.end())
        text += " with axis " + std::to_string(axis) + " in " + to_string(range->second);
    }
  }
  return texts;
}

void check_same_inputs(const InferResult& own, const InferResult& result, const std::string& path) {
  const std::vector<std::string> before = declared_inputs(own);
  const std::vector<std::string> after = declared_inputs(result);
  for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    if (before[i] == after[i]) continue;
    throw UsageError("writing " + quote(path) + " would replace the model with one whose input " +
                     quote(own.inputs[i].name) + " is " + after[i] + ", not " + before[i] +
                     "; name another file, or leave out --dims, --range and --input-shape");
  }
}

// ATC's flags are printed for any model.
void note_mindir(const Module& module, std::vector<Diagnostic>& diagnostics) {
  if (!is_mindir(module.bytes) ||
      std::ranges::count(diagnostics, "needs-lite", &Diagnostic::code) > 0)
    return;
  diagnostics.push_back({"needs-lite", Severity::kNote, "",
                         "ATC cannot read MindIR, so these flags are for an .air or ONNX export",
                         "`shapewright check` with the same gears prints MindSpore Lite's config"});
}

}  // namespace

Model::Model(std::shared_ptr<const Module> module) : module_(std::move(module)) {}

Model Model::load(const std::string& path) { return Model(read_onnx_file(path)); }

Model Model::from_bytes(std::string bytes) { return Model(read_onnx_bytes(std::move(bytes))); }

bool Model::is_mindir() const { return shapewright::is_mindir(module_->bytes); }

InferResult Model::infer(const InferOptions& options) const {
  return shapewright::infer(module_, options);
}

CheckResult Model::check(const CheckOptions& options) const {
  return deploy::Build(module_, options).verdict();
}

GearResult Model::gears(const Traffic& traffic, const GearOptions& options,
                        const InferOptions& sizes) const {
  const CheckOptions whole{.infer = sizes,
                           .soc = options.soc.empty() ? deploy::kAnyChip : options.soc,
                           .traffic = traffic,
                           .gear_options = options};
  GearResult result = *deploy::Build(module_, whole).chosen();
  note_mindir(*module_, result.diagnostics);
  return result;
}

PlanResult make_plan(const Model& model, const PlanOptions& given) {
  const std::string& soc = given.gear_options.soc;
  if (!given.gears.empty() && (given.traffic || !given.gear_options.current.empty()))
    throw UsageError("give the gears in one way: as a list, as traffic, or as ATC's flag");
  if (soc.empty() && !(given.precision_mode.empty() && given.cann.empty()))
    throw UsageError("--precision-mode and --cann need --soc");
  PlanOptions options = given;
  // A gear may have 0 wherever the model allows it, as --dims may.
  for (const Dims& gear : given.gears) {
    for (const auto& [symbol, size] : gear) {
      if (size == 0) options.infer.ranges.try_emplace(symbol, Range{.min = 0});
    }
  }
  const CheckOptions whole{options.infer,          soc.empty() ? deploy::kAnyChip : soc,
                           options.precision_mode, options.cann,
                           options.traffic,        options.gear_options,
                           options.fills};
  deploy::Build build(module_of(model), whole, options.gears);
  PlanResult result = plan_for(build, options);
  note_mindir(*module_of(model), result.diagnostics);
  if (result.plan) {
    program::PlanData data = data_of(*result.plan);
    guard_inputs(data.made_from, model);
    guard_inputs(data.made_from, options);
    result.plan = PlanAccess::make(std::move(data));
  }
  return result;
}

PaddingResult Model::padding(const PaddingOptions& options) const {
  return check_padding(infer(options.infer), options).result;
}

std::vector<Diagnostic> Model::save(const std::string& path, const InferResult& result) const {
  if (!result.analysis || result.analysis->module != module_) {
    throw UsageError("the result is not one of this model");
  }
  if (is_mindir()) {
    throw UsageError(
        "only an ONNX model can be written with its shapes, and this one is MindIR; `infer --json` "
        "prints them");
  }
  if (is_file_of(*module_, path)) check_same_inputs(infer(), result, path);
  std::vector<Annotation> annotations;
  for (const TensorInfo& tensor : result.tensors) {
    if (tensor.kind == ValueKind::kTensor) annotations.push_back(annotation_of(tensor));
  }
  const std::vector<std::string> absent =
      write_annotated_onnx(*module_, annotations, path, narrowed_ranges(result));
  if (absent.empty()) return {};
  return {{"external-data", Severity::kWarning, "",
           quote(path) +
               " refers to weights that could not be copied: " + printable(list_some(absent, 3)),
           "put the model's weight files beside it"}};
}

}  // namespace shapewright
