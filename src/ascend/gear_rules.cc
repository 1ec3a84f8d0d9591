#include "ascend/gear_rules.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/analysis.h"
#include "analysis/flags.h"
#include "analysis/infer_at.h"
#include "ascend/atc_command.h"
#include "ascend/model_view.h"
#include "base/dims_text.h"
#include "base/text.h"

namespace shapewright::ascend {
namespace {

using Sizes = std::vector<std::int64_t>;

// Each costs an inference, and the first few tell the story.
constexpr std::size_t kMostExplained = 4;

/// A -1 of --input_shape.
struct OpenDim {
  const TensorInfo* input = nullptr;
  std::size_t axis = 0;
  Expr dim;

  std::string text() const { return fmt::format("axis {} of {}", axis, quote(input->name)); }
};

class GearChecker {
 public:
  GearChecker(const GearList& gears, const InferResult& inference, const InferOptions& options)
      : inference_(inference), options_(options), flag_(flag_of(gears.mode)) {
    result_.build.gears = gears;
  }

  std::optional<ModelGears> run(std::vector<Diagnostic>& diagnostics) && {
    list_inputs();
    if (errors_.empty()) check_axes();
    if (errors_.empty()) check_sizes();
    diagnostics.insert(diagnostics.end(), errors_.begin(), errors_.end());
    if (!errors_.empty()) return std::nullopt;
    result_.build.format = format_for(result_.build);
    return std::move(result_);
  }

 private:
  const GearList& gears() const { return result_.build.gears; }
  void refuse(std::string message, std::string hint = {}) {
    errors_.push_back(invalid_gears(std::move(message), std::move(hint)));
  }

  std::vector<const TensorInfo*> inputs_in_order() {
    std::vector<std::string> names;
    for (const TensorInfo& input : inference_.inputs) names.push_back(input.name);
    std::vector<const TensorInfo*> order;
    for (const ShapeFlag& flag : parse_input_shape(options_.input_shape, names)) {
      order.push_back(&*std::ranges::find(inference_.inputs, flag.input, &TensorInfo::name));
      const auto is_range = [](const DimFlag& dim) { return dim.range.has_value(); };
      if (std::ranges::none_of(flag.dims, is_range)) continue;
      refuse(fmt::format("with {}, the shape of {} cannot have a range with ~ (E10040)", flag_,
                         quote(flag.input)),
             "write -1 for each size that the gears set");
    }
    for (const TensorInfo& input : inference_.inputs) {
      if (std::ranges::count(order, &input) == 0) order.push_back(&input);
    }
    return order;
  }

  void list_inputs() {
    const ModelView model(inference_);
    for (const TensorInfo* input : inputs_in_order()) {
      if (!input->shape) {
        refuse(fmt::format("{} needs the dims of the input {}", flag_, quote(input->name)),
               "give them with --input-shape");
        continue;
      }
      InputDims entry{input->name};
      for (const Expr dim : *input->shape) {
        if (!model.fixed(dim)) open_.push_back({input, entry.dims.size(), dim});
        entry.dims.push_back(model.fixed(dim).value_or(kGearedDim));
      }
      if (is_expressible(input->name)) result_.build.inputs.push_back(std::move(entry));
    }
  }

  std::string open_dims_text() const {
    std::vector<std::string> names;
    for (const OpenDim& open : open_) names.push_back(printable(to_string(open.dim)));
    return list_some(names, 8);
  }

  void check_axes() {
    if (open_.empty()) {
      refuse(fmt::format("{} needs a -1 in --input_shape, but every size is fixed ({})", flag_,
                         gears().mode == GearMode::kBatch ? "E10031" : "E10040"),
             "leave out the gears, or write -1 for the sizes that they set");
    } else if (gears().mode == GearMode::kBatch) {
      check_batch_axes();
    } else if (gears().mode == GearMode::kImage) {
      check_image_axes();
    } else if (const std::size_t given = gears().values[0].size(); given != open_.size()) {
      refuse(fmt::format("each gear of {} has {} value{}, but the inputs have {} open dim{}{}",
                         flag_, given, given == 1 ? "" : "s", open_.size(),
                         open_.size() == 1 ? "" : "s", given < open_.size() ? " (E10046)" : ""),
             fmt::format("give one value for each -1, in order ({}), or fix sizes with --dims",
                         open_dims_text()));
    }
  }

  void check_batch_axes() {
    const auto other = std::ranges::find_if(open_, [](const OpenDim& o) { return o.axis != 0; });
    if (other != open_.end()) {
      refuse(fmt::format("{} sets only axis 0, but {} is open (E10018)", flag_, other->text()),
             "fix the other sizes with --dims, or use --dynamic_dims");
    }
    for (const InputDims& input : result_.build.inputs) {
      if (!input.dims.empty()) continue;
      refuse(
          fmt::format("{} cannot go with the scalar input {} (E10012)", flag_, quote(input.name)),
          "use --dynamic_dims");
    }
  }

  void check_image_axes() {
    for (std::size_t i = 0; i < open_.size(); i += 2) {
      const OpenDim& height = open_[i];
      const bool is_pair = height.input->shape->size() == 4 && i + 1 < open_.size() &&
                           open_[i + 1].input == height.input &&
                           open_[i + 1].axis == height.axis + 1;
      if (is_pair && height.axis > 0 && height.axis == open_[0].axis) continue;
      refuse(fmt::format("{} sets only the height and width of an input of rank 4, both together, "
                         "but the open dims are {} (E10019)",
                         flag_, open_dims_text()),
             "fix the other sizes with --dims, or use --dynamic_dims");
      return;
    }
  }

  // Batch and image values repeat for each input.
  std::optional<Dims> dims_of(const Sizes& values) {
    Dims dims;
    for (std::size_t i = 0; i < open_.size(); ++i) {
      dims.try_emplace(to_string(open_[i].dim), values[i % values.size()]);
    }
    Dims symbols;
    for (const SymbolInfo& symbol : inference_.symbols) {
      if (symbol.kind != SymbolKind::kInput) continue;
      const auto found = dims.find(symbol.name);
      symbols[symbol.name] = found != dims.end() ? found->second : only_size(symbol);
    }
    solve_hidden(values, dims, symbols);
    for (std::size_t i = 0; i < open_.size(); ++i) {
      const std::optional<std::int64_t> size = evaluate(open_[i].dim, symbols);
      if (size == values[i % values.size()]) continue;
      errors_.push_back(
          {.code = "illegal-size",
           .message =
               fmt::format("the gear {} gives {} the size {}, but that is {}, here {}",
                           fmt::join(values, ","), open_[i].text(), values[i % values.size()],
                           printable(to_string(open_[i].dim)), size.value_or(0)),
           .hint = fmt::format("the values follow the -1s in order: {}", open_dims_text())});
      return std::nullopt;
    }
    return symbols;
  }

  std::int64_t only_size(const SymbolInfo& symbol) const {
    if (symbol.value) return *symbol.value;
    const auto legal =
        std::ranges::find(inference_.legal_sizes, std::vector{symbol.name}, &LegalSizes::symbols);
    return legal != inference_.legal_sizes.end() && legal->range ? legal->range->min
                                                                 : symbol.range.min;
  }

  // A symbol that is no dim by itself, as in `past + seq` alone, follows from such a dim.
  void solve_hidden(const Sizes& values, const Dims& shown, Dims& symbols) const {
    for (auto& [name, size] : symbols) {
      if (shown.contains(name)) continue;
      for (std::size_t i = 0; i < open_.size(); ++i) {
        const std::optional<std::int64_t> at = evaluate(open_[i].dim, symbols);
        ++size;
        const std::optional<std::int64_t> next = evaluate(open_[i].dim, symbols);
        --size;
        if (!at || !next || *next <= *at) continue;
        size = std::max<std::int64_t>(0, size + (values[i % values.size()] - *at) / (*next - *at));
        break;
      }
    }
  }

  void check_sizes() {
    ShapeProgram program = compile(inference_);
    std::size_t unexplained = 0;
    for (const Sizes& values : gears().values) {
      const bool explains = errors_.size() < kMostExplained;
      std::optional<Dims> dims = dims_of(values);
      if (!dims) return;
      Sizes sizes;
      for (const std::string& name : program.symbols().first(program.input_symbol_count())) {
        sizes.push_back(dims->at(name));
      }
      if (const ShapeProgram::Violation* violation = program.run(sizes)) {
        if (explains) explain(values, *dims, *violation);
        unexplained += explains ? 0 : 1;
      }
      result_.dims.push_back(std::move(*dims));
    }
    if (unexplained > 0) errors_.back().message += fmt::format(" (and {} more gears)", unexplained);
  }

  // A broken assumption need not be a failure, so the concrete pass has the last word.
  void explain(const Sizes& values, const Dims& dims, const ShapeProgram::Violation& violation) {
    const std::string gear = fmt::format("the gear {} is illegal", fmt::join(values, ","));
    try {
      for (Diagnostic error : infer_at(inference_, options_, dims).diagnostics) {
        if (error.severity != Severity::kError) continue;
        error.message = fmt::format("{}: {}", gear, error.message);
        errors_.push_back(std::move(error));
        return;
      }
    } catch (const UsageError&) {
      errors_.push_back({.code = "illegal-size",
                         .message = fmt::format("{}: it needs {}", gear, violation.expr),
                         .hint = "change the gear, or the symbol's --range"});
    }
  }

  const InferResult& inference_;
  const InferOptions& options_;
  std::string_view flag_;
  std::vector<OpenDim> open_;
  ModelGears result_;
  std::vector<Diagnostic> errors_;
};

}  // namespace

std::optional<ModelGears> check_gears(const GearList& gears, const InferResult& inference,
                                      const InferOptions& options,
                                      std::vector<Diagnostic>& diagnostics) {
  return GearChecker(gears, inference, options).run(diagnostics);
}

GearedBuild build_for(const InferResult& inference, std::span<const Dims> gears) {
  std::vector<InputDims> inputs;
  std::vector<std::vector<Sizes>> shapes(gears.size());
  for (const TensorInfo& input : inference.inputs) {
    if (!is_expressible(input.name)) continue;
    InputDims& entry = inputs.emplace_back(InputDims{input.name});
    for (const Expr dim : *input.shape) entry.dims.push_back(dim.constant().value_or(kGearedDim));
    for (std::size_t gear = 0; gear < gears.size(); ++gear) {
      Sizes& sizes = shapes[gear].emplace_back();
      for (const Expr dim : *input.shape) sizes.push_back(evaluate(dim, gears[gear]).value());
    }
  }
  return build_for(std::move(inputs), shapes);
}

void check_build(const GearedBuild& build, std::vector<Diagnostic>& diagnostics) {
  if (build.gears.mode != GearMode::kDims || build.gears.values.empty()) return;
  const auto above_four = [](const InputDims& input) { return input.dims.size() > 4; };
  const auto found = std::ranges::find_if(build.inputs, above_four);
  if (found == build.inputs.end()) return;
  diagnostics.push_back(
      {.code = "gear-rank",
       .severity = Severity::kWarning,
       .message = fmt::format("the input {} has rank {}, and ATC documents --dynamic_dims with the "
                              "ND format only up to rank 4",
                              quote(found->name), found->dims.size()),
       .hint = "its open source does not check this, so try it"});
}

std::size_t largest_gear(const InferResult& inference, std::span<const Dims> gears) {
  const auto elements = [&](const Dims& gear) {
    double total = 0;
    for (const TensorInfo& input : inference.inputs) {
      double count = 1;
      for (const Expr dim : input.shape.value_or(Shape())) {
        count *= static_cast<double>(evaluate(dim, gear).value_or(1));
      }
      total += count;
    }
    return total;
  };
  return static_cast<std::size_t>(std::ranges::max_element(gears, {}, elements) - gears.begin());
}

}  // namespace shapewright::ascend
