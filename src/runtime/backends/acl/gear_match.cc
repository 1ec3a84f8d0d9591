// Which of an .om file's gears is which of a plan's.

#include "runtime/backends/acl/gear_match.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace shapewright::acl {
namespace {

// The open dims of each input take the values in turn: the batch, or the height and the width.
bool gives(const Description& model, const Sizes& values, std::span<const std::size_t> inputs,
           const PlanGear& gear) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Sizes& dims = model.inputs[i].dims;
    const Sizes& shape = gear.inputs[inputs[i]];
    std::size_t open = 0;
    for (std::size_t axis = 0; axis < shape.size() && axis < dims.size(); ++axis) {
      if (dims[axis] < 0 && shape[axis] != values[open++ % values.size()]) return false;
    }
  }
  return true;
}

// A --dynamic_dims gear joins the inputs' dims in the order of --input_shape, which ACL does not
// tell and which may leave out fixed inputs. This looks for an order that gives every gear.
class OrderSearch {
 public:
  OrderSearch(const Description& model, std::span<const std::size_t> inputs,
              std::span<const PlanGear> gears)
      : model_(model), inputs_(inputs.size()), gear_count_(gears.size()) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      Input& input = inputs_[inputs[i]];
      input.dims = model.inputs[i].dims;
      for (const PlanGear& gear : gears) {
        const Sizes& shape = gear.inputs[inputs[i]];
        input.shapes.push_back(shape.empty() ? input.dims : shape);
      }
    }
    std::erase_if(inputs_, [](const Input& input) { return input.dims.empty(); });
  }

  GearMatch run() {
    std::vector<std::size_t> all(model_.gears.size());
    std::iota(all.begin(), all.end(), 0);
    const Candidates candidates(gear_count_, all);
    // The plan's ATC flags name the inputs in the plan's order, so that one needs no rival.
    Candidates left = candidates;
    std::size_t offset = 0;
    for (const Input& input : inputs_) {
      if (!narrow(left, input, offset)) break;
      offset += input.dims.size();
      if (&input == &inputs_.back() && offset == length()) return {firsts(left)};
    }
    extend(candidates, 0);
    return std::move(match_);
  }

 private:
  // Many inputs that differ only in their gears could otherwise take factorial time.
  static constexpr int kMostSteps = 100'000;

  struct Input {
    Sizes dims;
    // In each gear that is asked for.
    std::vector<Sizes> shapes;
    bool is_placed = false;

    bool operator==(const Input&) const = default;
  };

  // For each gear that is asked for, the model's that agree with it so far.
  using Candidates = std::vector<std::vector<std::size_t>>;

  static std::vector<std::size_t> firsts(const Candidates& candidates) {
    std::vector<std::size_t> gears;
    for (const std::vector<std::size_t>& each : candidates) gears.push_back(each.front());
    return gears;
  }

  std::size_t length() const { return model_.gears.front().values.size(); }

  // False if the input cannot stand at that offset.
  bool narrow(Candidates& candidates, const Input& input, std::size_t offset) const {
    const auto holds = [&](const Gear& gear, const Sizes& dims) {
      return offset + dims.size() <= gear.values.size() &&
             std::equal(dims.begin(), dims.end(), gear.values.begin() + offset,
                        [](std::int64_t size, std::int64_t at) { return size < 0 || size == at; });
    };
    if (!std::ranges::all_of(model_.gears, [&](const Gear& g) { return holds(g, input.dims); }))
      return false;
    for (std::size_t g = 0; g < gear_count_; ++g) {
      std::erase_if(candidates[g],
                    [&](std::size_t own) { return !holds(model_.gears[own], input.shapes[g]); });
      if (candidates[g].empty()) return false;
    }
    return true;
  }

  void extend(const Candidates& candidates, std::size_t offset) {
    if (offset == length()) return finish(candidates);
    for (auto input = inputs_.begin(); input != inputs_.end() && !match_.is_ambiguous; ++input) {
      if (input->is_placed || std::find(inputs_.begin(), input, *input) != input) continue;
      if (++steps_ > kMostSteps) {
        match_.is_ambiguous = true;
        return;
      }
      Candidates left = candidates;
      if (!narrow(left, *input, offset)) continue;
      input->is_placed = true;
      extend(left, offset + input->dims.size());
      input->is_placed = false;
    }
  }

  void finish(const Candidates& candidates) {
    for (const Input& input : inputs_) {
      if (!input.is_placed && std::ranges::count(input.dims, -1) > 0) return;
    }
    std::vector<std::size_t> gears = firsts(candidates);
    match_.is_ambiguous = !match_.gears.empty() && match_.gears != gears;
    match_.gears = std::move(gears);
  }

  const Description& model_;
  // In the plan's order.
  std::vector<Input> inputs_;
  std::size_t gear_count_;
  int steps_ = 0;
  GearMatch match_;
};

}  // namespace

GearMatch match_gears(const Description& model, std::span<const std::size_t> inputs,
                      std::span<const PlanGear> gears) {
  if (model.sizing == Sizing::kDims) return OrderSearch(model, inputs, gears).run();
  GearMatch match;
  for (const PlanGear& gear : gears) {
    const auto found = std::ranges::find_if(
        model.gears, [&](const Gear& own) { return gives(model, own.values, inputs, gear); });
    if (found == model.gears.end()) return {};
    match.gears.push_back(found - model.gears.begin());
  }
  return match;
}

}  // namespace shapewright::acl
