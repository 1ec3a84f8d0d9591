#include "runtime/route.h"

#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "base/dims_text.h"
#include "base/text.h"
#include "program/plan_data.h"
#include "tensor/view.h"

namespace shapewright::runtime {
namespace {

// Only the first axis that is longer than 1 may be cut.
bool is_prefix(const Sizes& part, const Sizes& whole) {
  std::size_t k = 0;
  while (k < part.size() && part[k] == 1) ++k;
  for (++k; k < part.size(); ++k) {
    if (part[k] != whole[k]) return false;
  }
  return true;
}

bool is_known(const std::optional<Sizes>& shape) {
  return shape && std::ranges::count(*shape, ShapeProgram::kUnknownDim) == 0;
}

std::string axis_text(const Plan& plan, std::size_t input, std::size_t axis) {
  return fmt::format("axis {} of {}", axis, quote(plan.inputs()[input].name));
}

void plan_copies(const Plan& plan, std::span<const Input* const> inputs, Route& route) {
  const PlanGear* gear = route.gear ? &plan.gears()[*route.gear] : nullptr;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const TensorView& view = inputs[i]->view;
    const TensorView from =
        logical_view({"", {nullptr, view.dtype, view.shape}, inputs[i]->format});
    const TensorView to{nullptr, view.dtype, gear != nullptr ? gear->inputs[i] : route.inputs[i]};
    auto& pad = route.pads.emplace_back();
    if (from.shape == to.shape && is_dense(from)) continue;
    pad = kernels::CopyProgram::resize(from, to, fill_of(plan.inputs()[i]));
  }
  for (std::size_t o = 0; o < route.outputs.size(); ++o) {
    const std::optional<Sizes>& ran = gear != nullptr ? gear->outputs[o] : route.outputs[o];
    const DType dtype = plan.outputs()[o].dtype;
    auto& crop = route.crops.emplace_back();
    if (is_known(ran) && dtype != DType::kUnknown)
      crop = plan_restoration(dtype, Format::kNd, *ran, *ran, *route.outputs[o]);
  }
}

}  // namespace

Restoration plan_restoration(DType dtype, Format format, const Sizes& dims, const Sizes& stored,
                             const Sizes& kept) {
  Restoration restoration{dims};
  for (std::size_t k = 0; k < kept.size(); ++k) {
    if (kept[k] != ShapeProgram::kUnknownDim) restoration.shape[k] = std::min(kept[k], dims[k]);
  }
  const Sizes& shape = restoration.shape;
  restoration.bytes = byte_size(dtype, shape);
  if (format != Format::kNd || !is_prefix(shape, dims))
    restoration.copy = kernels::CopyProgram::restore(dtype, format, dims, stored, shape);
  return restoration;
}

Scalar fill_of(const PlanInput& input) {
  return input.fill.value_or(0) == 0 ? Scalar(0) : *input.fill;
}

TensorView logical_view(const Input& input) {
  const TensorView& view = input.view;
  if (input.format != Format::kNhwc) return view;
  const auto moved = [](const Sizes& s) { return Sizes{s[0], s[3], s[1], s[2]}; };
  return {view.data, view.dtype, moved(view.shape), moved(strides_of(view))};
}

Router::Router(Plan plan, bool has_dynamic)
    : plan_(std::move(plan)),
      has_dynamic_(has_dynamic),
      program_(ProgramAccess::make(data_of(plan_).listing)) {
  for (const PlanGear& gear : plan_.gears())
    untied_.push_back(broken_tie(plan_, program::sizes_in_order(plan_.symbols(), gear.dims)));
}

std::optional<std::size_t> Router::gear_for(const Dims& dims) {
  if (program_.run(program::sizes_in_order(plan_.symbols(), dims)) != nullptr) return std::nullopt;
  Route route;
  read_shapes(data_of(plan_), program_, route.inputs, route.outputs);
  return choose_gear(dims, route);
}

Route Router::route(std::span<const Input* const> inputs, bool may_use_gears) {
  ++inferences_;
  std::vector<Sizes> given;
  for (const Input* input : inputs) given.push_back(logical_view(*input).shape);
  const Dims dims = find_sizes(given);
  const Sizes sizes = program::sizes_in_order(plan_.symbols(), dims);
  const ShapeProgram::Violation* violation = program_.run(sizes);
  Route route;
  read_shapes(data_of(plan_), program_, route.inputs, route.outputs);
  check_dims(given, route);
  if (violation != nullptr) {
    const std::vector<std::string>& legal = data_of(plan_).legal_sizes;
    throw UsageError(
        fmt::format("{} is not legal: {}{}{}", dims_text(dims), program::violation_text(*violation),
                    legal.empty() ? "" : "; the legal sizes are ", printable(list_some(legal, 4))));
  }
  if (may_use_gears) route.gear = choose_gear(dims, route);
  if (route.gear) {
    const Dims& gear = plan_.gears()[*route.gear].dims;
    route.path = gear == dims ? RequestPath::kExact : RequestPath::kPadded;
    if (route.path == RequestPath::kPadded)
      route.guards = open_guards(plan_, sizes, program::sizes_in_order(plan_.symbols(), gear));
  } else if (!has_dynamic_) {
    refuse_size(dims);
  }
  plan_copies(plan_, inputs, route);
  return route;
}

Dims Router::find_sizes(const std::vector<Sizes>& shapes) {
  Dims dims;
  Sizes sizes(plan_.symbols().size());
  for (const program::SymbolSource& source : data_of(plan_).sources) {
    std::int64_t size = shapes[source.input][source.axis];
    if (source.step != 0) {
      program_.run(sizes);
      size = checked_sub(size, (*program_.shape(source.input))[source.axis]) / source.step;
    }
    dims[plan_.symbols()[source.symbol]] = sizes[source.symbol] = size;
  }
  return dims;
}

void Router::check_dims(const std::vector<Sizes>& given, const Route& route) const {
  for (std::size_t i = 0; i < given.size(); ++i) {
    const auto [got, wanted] = std::ranges::mismatch(given[i], route.inputs[i]);
    if (got == given[i].end()) continue;
    const auto axis = static_cast<std::size_t>(got - given[i].begin());
    const std::string& formula = plan_.inputs()[i].shape[axis];
    const std::string found = fmt::format("{} is {}", axis_text(plan_, i, axis), *got);
    for (const program::SymbolSource& source : data_of(plan_).sources) {
      if (plan_.symbols()[source.symbol] != formula) continue;
      throw UsageError(fmt::format("the inputs disagree on {}: {} is {}, but {}",
                                   printable(formula), axis_text(plan_, source.input, source.axis),
                                   *wanted, found));
    }
    throw UsageError(fmt::format("{}, but the model takes {}{}", found, printable(formula),
                                 parse_integer(formula) ? "" : fmt::format(", here {}", *wanted)));
  }
}

bool Router::holds(const PlanGear& gear, const Dims& dims, const Route& route) const {
  for (const auto& [symbol, size] : dims) {
    const std::int64_t room = gear.dims.at(symbol);
    const bool may_grow = std::ranges::count(plan_.pad(), symbol) > 0 &&
                          std::ranges::count(data_of(plan_).barred, symbol) == 0;
    if (size > room || (size < room && !may_grow)) return false;
  }
  for (const auto& [a, b] : data_of(plan_).ties) {
    if (dims.at(a) != dims.at(b) || gear.dims.at(a) != gear.dims.at(b)) return false;
  }
  // A dim need not grow with its symbols.
  const auto fits = [](const Sizes& shape, const Sizes& room) {
    return std::ranges::equal(shape, room, [](std::int64_t size, std::int64_t most) {
      return size <= most || most == ShapeProgram::kUnknownDim;
    });
  };
  const auto output_fits = [&](const auto& shape, const auto& room) {
    return !shape || fits(*shape, *room);
  };
  return std::ranges::equal(route.inputs, gear.inputs, fits) &&
         std::ranges::equal(route.outputs, gear.outputs, output_fits);
}

std::optional<std::size_t> Router::choose_gear(const Dims& dims, const Route& route) const {
  const std::vector<PlanGear>& gears = plan_.gears();
  const bool is_tied = broken_tie(plan_, program::sizes_in_order(plan_.symbols(), dims)) == nullptr;
  std::optional<std::size_t> best;
  for (std::size_t g = 0; g < gears.size(); ++g) {
    if (gears[g].dims == dims) return g;
    if (!is_tied || untied_[g] != nullptr) continue;
    if ((!best || gears[g].cost < gears[*best].cost) && holds(gears[g], dims, route)) best = g;
  }
  return best;
}

void Router::refuse_size(const Dims& dims) const {
  const auto refuse = [&](const std::string& why) {
    return UsageError(fmt::format("no gear holds {}: {}; add a gear, or a dynamic backend",
                                  dims_text(dims), printable(why)));
  };
  for (const auto& [symbol, size] : dims) {
    Sizes sizes;
    for (const PlanGear& gear : plan_.gears()) sizes.push_back(gear.dims.at(symbol));
    if (const std::int64_t top = std::ranges::max(sizes); size > top)
      throw refuse(fmt::format("the top gear has {}={}", symbol, top));
    if (std::ranges::count(plan_.pad(), symbol) + std::ranges::count(sizes, size) == 0)
      throw refuse(fmt::format("the plan does not pad {}, and no gear has that size", symbol));
  }
  for (const auto& [a, b] : data_of(plan_).ties) {
    if (dims.at(a) != dims.at(b)) throw refuse(fmt::format("padding needs {} == {}", a, b));
  }
  const program::Guard* tie = broken_tie(plan_, program::sizes_in_order(plan_.symbols(), dims));
  if (tie != nullptr) throw refuse("padding needs " + tie->text);
  if (const std::vector<std::string>& barred = data_of(plan_).barred; !barred.empty()) {
    throw UsageError(fmt::format(
        "{} must match a gear in {}, as {}, or add a gear or a dynamic backend", dims_text(dims),
        printable(list_some(barred, 4)), printable(data_of(plan_).why_barred)));
  }
  for (const program::Guard* untied : untied_) {
    if (untied != nullptr)
      throw refuse(fmt::format("padding needs {} in the gear too", untied->text));
  }
  const bool pads_all = plan_.pad().size() == plan_.symbols().size();
  throw refuse(std::string("each is too small in some size") +
               (pads_all ? "" : ", or differs in one that is not padded"));
}

}  // namespace shapewright::runtime
