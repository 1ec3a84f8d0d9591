#include "ops/padding/layout.h"

#include <algorithm>
#include <utility>

#include "ops/padding/roles.h"
#include "symbolic/scope.h"

namespace shapewright::padding {
namespace {

bool grows(const Axis& axis) { return std::ranges::any_of(axis, &Factor::grows); }

bool is_in_place(const Axis& axis) { return axis.size() == 1 && is_full(axis); }

bool is_size(const State& state) { return state.lost && state.lost->kind == Cause::Kind::kSize; }

// The axes of a node whose roles gave up, from those of what it reads.
class AxisFinder {
 public:
  AxisFinder(Context& pad, std::span<Value* const> sources, const Shape& shape, CausePtr cause)
      : pad_(pad), sources_(sources), shape_(shape), cause_(std::move(cause)) {}

  bool has_moved_an_axis() const { return has_moved_an_axis_; }

  Axis find(std::size_t k) {
    // What the data decides is not cropped.
    for (const std::int32_t symbol : symbolic::symbols_in(shape_[k])) pad_.runs.trust(symbol);
    Factor factor = pad_.runs.factor(shape_[k]);
    if (!factor.grows) return {factor};
    if (is_at_stake(factor.size) ||
        (cause_->kind == Cause::Kind::kUnknown && !cause_->keeps_places)) {
      has_moved_an_axis_ = true;
    } else if (const Axis* same = as_long_as(factor.size)) {
      Axis axis = *same;
      for (Factor& each : axis) each.is_flat = false;
      return axis;
    } else if (is_resized(k)) {
      return {factor};
    }
    factor.exact = 0;
    factor.cause = std::make_shared<const Cause>(Cause::Kind::kMoved, cause_->node, cause_->reason);
    return {factor};
  }

 private:
  bool is_at_stake(Expr size) const {
    const std::vector<std::int32_t> moved = symbolic::symbols_in(cause_->along);
    return std::ranges::any_of(symbolic::symbols_in(size), [&](std::int32_t symbol) {
      return std::ranges::count(moved, symbol) > 0 &&
             !pad_.runs.is_same(pad_.op.host().ledger().scope().symbol_at(symbol).expr);
    });
  }

  // One that is out of place, if there is a choice.
  const Axis* as_long_as(Expr size) {
    const Axis* found = nullptr;
    for (Value* source : sources_) {
      const State& state = *state_of(*source);
      if (state.lost && !is_size(state)) return nullptr;
      const Shape dims = state.shape();
      for (std::size_t a = 0; a < dims.size(); ++a) {
        if ((found == nullptr || is_in_place(*found)) && grows(state.axes[a]) &&
            pad_.equal(dims[a], size)) {
          found = &state.axes[a];
        }
      }
    }
    return found;
  }

  // As by a Resize or a window, or made from sizes alone.
  bool is_resized(std::size_t k) {
    const auto has_graph = [](const Attribute& attribute) { return attribute.graph != nullptr; };
    if (cause_->kind != Cause::Kind::kLeak ||
        std::ranges::any_of(pad_.op.node().attributes, has_graph)) {
      return false;
    }
    return std::ranges::all_of(sources_, [&](Value* source) {
      const State& state = *state_of(*source);
      if (state.lost) return is_size(state);
      return std::ranges::none_of(state.axes, grows) ||
             (state.axes.size() == shape_.size() && is_in_place(state.axes[k]));
    });
  }

  Context& pad_;
  std::span<Value* const> sources_;
  const Shape& shape_;
  CausePtr cause_;
  bool has_moved_an_axis_ = false;
};

// A border changes values, and moves none.
void forget_borders(State& state) {
  for (Axis& axis : state.axes) {
    for (Factor& factor : axis) {
      if (factor.is_full() || factor.cause->moves()) continue;
      factor.exact = factor.size;
      state.differs = true;
    }
  }
}

}  // namespace

State laid_out(Context& pad, std::span<Value* const> sources, const Value& output, State state) {
  if (const CausePtr cause = state.lost) {
    if (is_size(state) || output.kind != ValueKind::kTensor || !output.shape) return state;
    AxisFinder finder(pad, sources, *output.shape, cause);
    try {
      std::vector<Axis> axes;
      for (std::size_t k = 0; k < output.shape->size(); ++k) axes.push_back(finder.find(k));
      state = tabulate(std::move(axes), [&](const Zones&) { return stored_as({}, output.dtype); });
    } catch (const Stop&) {
      return state;
    }
    if (cause->kind == Cause::Kind::kStray && !finder.has_moved_an_axis() && output.from_data)
      state.stray = cause;
    if (cause->kind == Cause::Kind::kRenumbered) state.stray = cause;
    // A position that is worked out from a padded size is another position.
    state.differs =
        std::ranges::none_of(sources, [](Value* source) { return is_size(*state_of(*source)); });
  }
  forget_borders(state);
  const bool can_decode = std::ranges::any_of(sources, [](Value* source) {
    const State& read = *state_of(*source);
    return is_size(read) || !std::ranges::all_of(read.axes, is_in_place);
  });
  for (Value* source : sources) {
    const State& read = *state_of(*source);
    state.differs = state.differs || read.differs;
    if (state.stray || pad.has_placed_strays) continue;
    if (read.lost && !is_size(read)) state.stray = read.lost;
    if (read.stray && !(can_decode && read.stray->kind == Cause::Kind::kRenumbered))
      state.stray = read.stray;
  }
  return state;
}

}  // namespace shapewright::padding
