#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <vector>

#include "kernels/copy/copy_program.h"
#include "runtime/guards.h"
#include "shapewright/session.h"

namespace shapewright::runtime {

/// How an output gets from the backend's shape and format to its true ones.
struct Restoration {
  Sizes shape;
  std::size_t bytes = 0;
  /// Empty if the start of the backend's data already is the result.
  std::optional<kernels::CopyProgram> copy;
};

/// `stored` is the storage shape in `format` of the logical shape `dims`. `kept` is the true shape,
/// with -1 for a dim that is not cropped.
Restoration plan_restoration(DType dtype, Format format, const Sizes& dims, const Sizes& stored,
                             const Sizes& kept);

/// All that follows from the dims of a request.
struct Route {
  RequestPath path = RequestPath::kDynamic;
  std::optional<std::size_t> gear;
  /// The true shapes, in the form of PlanGear.
  std::vector<Sizes> inputs;
  std::vector<std::optional<Sizes>> outputs;
  /// For each dense input, unless the backend can take it as it is.
  std::vector<std::optional<kernels::CopyProgram>> pads;
  /// For each output whose shape and dtype are known, if it comes in its logical format.
  std::vector<std::optional<Restoration>> crops;
  std::vector<OpenGuard> guards;
};

Scalar fill_of(const PlanInput& input);
/// An input with its axes in the model's order.
TensorView logical_view(const Input& input);

class Router {
 public:
  Router(Plan plan, bool has_dynamic);

  /// `inputs` are in the plan's order, with its dtypes and ranks. Throws UsageError for sizes that
  /// disagree, are illegal or have no backend. Only one thread may call it at a time.
  Route route(std::span<const Input* const> inputs, bool may_use_gears);
  /// Where these sizes of the plan's symbols go; empty if they are illegal or no gear holds them.
  std::optional<std::size_t> gear_for(const Dims& dims);
  std::int64_t inferences() const { return inferences_; }

 private:
  Dims find_sizes(const std::vector<Sizes>& shapes);
  void check_dims(const std::vector<Sizes>& given, const Route& route) const;
  bool holds(const PlanGear& gear, const Dims& dims, const Route& route) const;
  std::optional<std::size_t> choose_gear(const Dims& dims, const Route& route) const;
  [[noreturn]] void refuse_size(const Dims& dims) const;

  Plan plan_;
  bool has_dynamic_;
  ShapeProgram program_;
  /// For each gear, a tie that its own sizes break.
  std::vector<const program::Guard*> untied_;
  std::atomic<std::int64_t> inferences_ = 0;
};

}  // namespace shapewright::runtime
