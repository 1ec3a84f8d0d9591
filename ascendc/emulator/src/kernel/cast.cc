#include "kernel/vector.h"

namespace shapewright::emulator::kernel {
namespace {

using AscendC::RoundMode;

// A bit for each RoundMode.
constexpr int kCastNone = 1;
constexpr int kRint = 2;
constexpr int kRounding = 0b111110;
constexpr int kOdd = 64;
constexpr int kAnyMode = 127;

struct Conversion {
  Types from, to;
  int on_910b, on_310p;
};

using std::int16_t, std::int32_t, std::int64_t, std::int8_t, std::uint8_t;

constexpr Conversion kConversions[] = {
    {kSetOf<float>, kSetOf<half>, kRounding | kOdd | kCastNone, kOdd | kCastNone},
    {kSetOf<float>, kSetOf<int32_t, int64_t>, kRounding, kRounding},
    {kSetOf<float>, kSetOf<float, bfloat16_t, int16_t>, kRounding, 0},
    {kSetOf<half>, kSetOf<float>, kCastNone, kCastNone},
    {kSetOf<half>, kSetOf<int8_t, uint8_t>, kRounding | kCastNone,
     (kRounding | kCastNone) & ~kRint},
    {kSetOf<half>, kSetOf<int16_t>, kRounding, kRint},
    {kSetOf<half>, kSetOf<int32_t>, kRounding, kRounding},
    {kSetOf<bfloat16_t>, kSetOf<float>, kCastNone, 0},
    {kSetOf<bfloat16_t>, kSetOf<int32_t>, kRounding, 0},
    {kSetOf<int8_t, uint8_t>, kSetOf<half>, kCastNone, kCastNone},
    {kSetOf<int16_t>, kSetOf<half>, kRounding | kCastNone, kCastNone},
    {kSetOf<int16_t>, kSetOf<float>, kCastNone, 0},
    {kSetOf<int32_t>, kSetOf<float>, kRounding | kCastNone, kCastNone},
    {kSetOf<int32_t>, kSetOf<int16_t>, kCastNone, kCastNone},
    {kSetOf<int32_t>, kSetOf<int64_t>, kCastNone, 0},
    {kSetOf<int32_t>, kSetOf<half>, kAnyMode, kAnyMode},
    {kSetOf<int64_t>, kSetOf<float>, kRounding, 0},
    {kSetOf<int64_t>, kSetOf<int32_t>, kCastNone, 0},
};

void require_conversion(Core& core, Type from, Type to, RoundMode mode) {
  constexpr const char* kModes[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"};
  int modes = 0;
  for (const Conversion& conversion : kConversions) {
    if ((conversion.from & set_of(from)) != 0 && (conversion.to & set_of(to)) != 0)
      modes = is_910b(core.chip.soc) ? conversion.on_910b : conversion.on_310p;
  }
  const std::size_t asked = static_cast<std::size_t>(mode) % std::size(kModes);
  if ((modes >> asked & 1) != 0) return;
  std::string instead;
  for (std::size_t other = 0; other < std::size(kModes); ++other) {
    if ((modes >> other & 1) != 0) instead += join({instead.empty() ? "" : ", ", kModes[other]});
  }
  core.require_chip(
      false,
      {" from ", name_of(from), " to ", name_of(to),
       modes == 0 ? "" : join({" with CAST_", kModes[asked], " (only ", instead, ")"})},
      modes == 0 ? "go through another dtype" : "use one of those modes");
}

}  // namespace

void set_dequant_scale(float scale) { current_core().dequant_scale = scale; }

void cast(Site site, const Operand& target, const Operand& source, RoundMode mode,
          const Lanes& lanes) {
  Core& core = current_core();
  const Type from = source.type;
  const Type to = target.type;
  Repeats repeats(core, {"Cast", site}, lanes, std::max(from.bytes, to.bytes));
  require_conversion(core, from, to, mode);
  const bool is_scaled = from == type_of<int32_t>() && to == type_of<half>();
  if (is_scaled && !core.dequant_scale) {
    core.report({"uninitialized-read", "call SetDeqScale first, or go through float"},
                {" from int32 to float16 multiplies by a scale that has not been set"});
  }
  Stream input(repeats, source, Use::kRead);
  Stream output(repeats, target, Use::kWrite);
  output.check_overlap(input);
  repeats.run(1, {&input});
  if (!core.computes) return;

  const bool is_nearest =
      is_real(from) && is_real(to) && from != to && mode <= RoundMode::CAST_RINT;
  Register before;
  Register after;
  std::array<float, kMostLanes> reals{};
  std::array<int64_t, kMostLanes> wholes{};
  for (int64_t repeat = 0; repeat < repeats.count; ++repeat) {
    const int count = repeats.mask(repeat).end();
    input.load(repeat, before);
    if (is_scaled) {
      widen(from, before.bytes.data(), count, wholes.data());
      for (int lane = 0; lane < count; ++lane)
        reals[lane] = static_cast<float>(wholes[lane]) * core.dequant_scale.value_or(1);
      narrow(to, reals.data(), count, after.bytes.data());
    } else if (is_nearest) {
      widen(from, before.bytes.data(), count, reals.data());
      narrow(to, reals.data(), count, after.bytes.data());
    } else {
      for (int lane = 0; lane < count; ++lane)
        convert(from, &before.bytes[lane * from.bytes], to, mode, &after.bytes[lane * to.bytes]);
    }
    after.is_defined = true;
    for (int lane = 0; !before.is_defined && lane < count; ++lane)
      after.taint(lane, to.bytes, before.origin(lane, from.bytes));
    output.store(repeat, after);
  }
}

}  // namespace shapewright::emulator::kernel
