#include <cmath>
#include <cstdio>

#include "kernel/operations.h"
#include "kernel/vector.h"

namespace shapewright::emulator::kernel {
namespace {

// One repeat of an element-wise call: the destination, and the two sources.
struct Step {
  std::array<Register, 3> registers;
  std::array<Type, 3> types;
  bool updates = false;
  bool is_bitwise = false;

  Register& target() { return registers[0]; }
  void spread_origins(int lanes);
};

void Step::spread_origins(int lanes) {
  Register& result = target();
  if (!updates) result.is_defined = true;
  for (int source = updates ? 0 : 1; source < 3; ++source) {
    if (registers[source].is_defined) continue;
    const int size = is_bitwise ? 1 : types[source].bytes;
    const int count = is_bitwise ? lanes * types[0].bytes : lanes;
    for (int lane = 0; lane < count; ++lane)
      result.taint(lane, is_bitwise ? 1 : types[0].bytes, registers[source].origin(lane, size));
  }
}

template <class Number>
using Numbers = std::array<std::array<Number, kMostLanes>, 4>;

// `numbers` holds the three operands, and the result last.
void find_nan(Core& core, Step& step, const Numbers<float>& numbers, const LaneMask& mask,
              std::int64_t first_element, int region) {
  bool has_nan = false;
  for (int lane = 0, end = mask.end(); lane < end; ++lane) has_nan |= std::isnan(numbers[3][lane]);
  for (int lane = 0; has_nan && lane < mask.end(); ++lane) {
    const auto is_nan = [&](int operand) { return std::isnan(numbers[operand][lane]); };
    if (!is_nan(3) || is_nan(1) || is_nan(2) || (step.updates && is_nan(0)) || !mask.has(lane) ||
        step.target().origin(lane, step.types[0].bytes) != kDefined)
      continue;
    std::array<char, 64> inputs{};
    std::snprintf(inputs.data(), inputs.size(), step.types[2].bytes == 0 ? "%g" : "%g and %g",
                  numbers[1][lane], numbers[2][lane]);
    core.chip.has_made_nan = true;
    core.report(
        {"nan-produced", "harmless if a Select drops it; otherwise guard the input", false},
        {" makes the first NaN, from ", inputs.data(), ", in element ", first_element + lane,
         " of ", core.buffer.describe(region), " (block ", core.block, ")"});
    return;
  }
}

template <class Number>
void compute(Repeats& repeats, Step& step, std::array<Stream, 3>& streams, Loop<Number> loop) {
  Numbers<Number> numbers{};
  for (std::int64_t repeat = 0; repeat < repeats.count; ++repeat) {
    const LaneMask& mask = repeats.mask(repeat);
    const int lanes = mask.end();
    for (int operand = step.updates ? 0 : 1; operand < 3; ++operand) {
      if (step.types[operand].bytes == 0) continue;
      streams[operand].load(repeat, step.registers[operand]);
      widen(step.types[operand], step.registers[operand].bytes.data(), lanes,
            numbers[operand].data());
    }
    if (step.updates) numbers[3] = numbers[0];
    loop(numbers[3].data(), numbers[1].data(), numbers[2].data(), lanes);
    narrow(step.types[0], numbers[3].data(), lanes, step.target().bytes.data());
    step.spread_origins(lanes);
    if constexpr (std::is_same_v<Number, float>) {
      if (!repeats.core.chip.has_made_nan)
        find_nan(repeats.core, step, numbers, mask, repeat * repeats.lanes, streams[0].view.region);
    }
    streams[0].store(repeat, step.target());
  }
}

}  // namespace

void elementwise(Call call, const Operand& target, const Operand& a, const Operand& b,
                 Scalar scalar, const Lanes& lanes) {
  Core& core = current_core();
  const Operation& operation = operation_named(call.name);
  const auto has = [&](Operation::Trait trait) { return (operation.traits & trait) != 0; };
  Repeats repeats(core, call, lanes, std::max(target.type.bytes, a.type.bytes));
  repeats.require(target.type, operation.on_910b, operation.on_310p);
  const bool is_mixed = a.exists() && a.type != target.type;
  if (is_mixed) repeats.require(a.type, kSetOf<half>, kSetOf<half>);

  std::array<Stream, 3> streams = {
      Stream(repeats, target, has(Operation::kUpdates) ? Use::kUpdate : Use::kWrite),
      Stream(repeats, a, Use::kRead), Stream(repeats, b, Use::kRead)};
  streams[2].view.accumulates =
      has(Operation::kAccumulates) && (streams[0].stands_still() || streams[2].stands_still());
  streams[0].check_overlap(streams[1]);
  streams[0].check_overlap(streams[2]);
  repeats.run(target.type.bytes <= 2 ? operation.narrow_cycles : operation.wide_cycles,
              {&streams[1], &streams[2]});
  if (has(Operation::kGuessed)) core.guess_cost();
  if (!core.computes || repeats.count == 0) return;

  Step step{{},
            {target.type, a.type, b.exists() ? b.type : scalar.type},
            has(Operation::kUpdates),
            has(Operation::kBitwise)};
  step.registers[2].fill(scalar, repeats.lanes);
  if (is_real(target.type) && operation.on_reals != nullptr && (!is_mixed || is_real(a.type))) {
    compute(repeats, step, streams, operation.on_reals);
  } else if (operation.on_integers != nullptr) {
    compute(repeats, step, streams, operation.on_integers);
  } else {
    core.halt();
  }
}

void progression(Call call, const Operand& target, Scalar first, Scalar step, const Lanes& lanes) {
  Core& core = current_core();
  Repeats repeats(core, call, lanes, target.type.bytes);
  constexpr Types kCountable = kReals | kSetOf<std::int16_t, std::int32_t>;
  repeats.require(target.type, kCountable, kCountable);
  Stream stream(repeats, target, Use::kWrite);
  repeats.run(1);
  core.guess_cost();
  Register result;
  const auto fill = [&]<class Number>(Number start, Number stride, std::int64_t repeat) {
    std::array<Number, kMostLanes> numbers{};
    for (int lane = 0; lane < repeats.lanes; ++lane)
      numbers[lane] = start + stride * static_cast<Number>(repeat * repeats.lanes + lane);
    narrow(target.type, numbers.data(), repeats.lanes, result.bytes.data());
  };
  for (std::int64_t repeat = 0; core.computes && repeat < repeats.count; ++repeat) {
    if (is_real(target.type)) {
      fill(number_of<float>(first), number_of<float>(step), repeat);
    } else {
      fill(number_of<std::int64_t>(first), number_of<std::int64_t>(step), repeat);
    }
    stream.store(repeat, result);
  }
}

}  // namespace shapewright::emulator::kernel
