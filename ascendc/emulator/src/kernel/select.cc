#include <cstring>

#include "kernel/vector.h"

namespace shapewright::emulator::kernel {
namespace {

using AscendC::CMPMODE;
using AscendC::SELMODE;

template <class Number>
bool holds(CMPMODE mode, Number a, Number b) {
  switch (mode) {
    case CMPMODE::LT:
      return a < b;
    case CMPMODE::GT:
      return a > b;
    case CMPMODE::EQ:
      return a == b;
    case CMPMODE::LE:
      return a <= b;
    case CMPMODE::GE:
      return a >= b;
    default:
      // False for a NaN, unlike IEEE's.
      return a < b || a > b;
  }
}

template <class Number>
void compare_as(Type type, CMPMODE mode, const Register& a, const Register& b, int lanes,
                Register& bits) {
  std::array<Number, kMostLanes> left{};
  std::array<Number, kMostLanes> right{};
  widen(type, a.bytes.data(), lanes, left.data());
  widen(type, b.bytes.data(), lanes, right.data());
  bits.is_defined = true;
  for (int byte = 0; byte < lanes / 8; ++byte) {
    bits.bytes[byte] = 0;
    // A byte counts as undefined only if all its bits are, as tails rarely end on a byte.
    Origin origin = kUnwritten;
    for (int bit = 0, lane = byte * 8; bit < 8; ++bit, ++lane) {
      bits.bytes[byte] |= static_cast<int>(holds(mode, left[lane], right[lane])) << bit;
      if (origin != kDefined)
        origin = std::max(a.origin(lane, type.bytes), b.origin(lane, type.bytes));
    }
    bits.taint(byte, 1, origin);
  }
}

// The mask plays no part in a comparison, and a count is cut to whole repeats.
Lanes whole_repeats(const Lanes& given, int size) {
  const std::int64_t lanes = kRepeatBytes / std::max(size, 2);
  if (given.form != Lanes::kCount) {
    return given.form == Lanes::kMask && !current_core().mask_counts ? repeated(lanes, given.count)
                                                                     : given;
  }
  return given.count.value < 0 ? given : counted(given.count.value / lanes * lanes);
}

}  // namespace

void move_compare_register(Call call, Local tensor, bool into_register) {
  Core& core = current_core();
  core.begin(call, kVector);
  constexpr int kBytes = sizeof(core.compare_bits);
  View view = core.buffer.open(tensor, kBytes, into_register ? Use::kRead : Use::kWrite, kBytes);
  core.run(kVectorCallCycles);
  core.guess_cost();
  if (!core.computes) return;
  if (into_register) {
    core.compare_origins.fill(kDefined);
    core.buffer.read(view, 0, kBytes, core.compare_bits.data(), core.compare_origins.data());
  } else {
    core.buffer.write(view, 0, kBytes, core.compare_bits.data(), core.compare_origins.data());
  }
}

Scalar compare_register_as(Type type) {
  Scalar scalar{type};
  std::memcpy(&scalar.bits, current_core().compare_bits.data(), std::min(type.bytes, 8));
  return scalar;
}

void compare(Call call, Local bits, const Operand& a, const Operand& b, Scalar scalar, CMPMODE mode,
             const Lanes& lanes) {
  Core& core = current_core();
  Repeats repeats(core, call, whole_repeats(lanes, a.type.bytes), a.type.bytes);
  repeats.require(a.type, kReals | (mode == CMPMODE::EQ ? kSetOf<std::int32_t> : 0), kReals);
  const int bytes = repeats.lanes / 8;
  Stream left(repeats, a, Use::kRead);
  Stream right(repeats, b, Use::kRead);
  const bool is_register = bits.region == kCompareRegister.region;
  View output = is_register ? View{} : core.buffer.open(bits, repeats.count * bytes, Use::kWrite);
  if (lanes.form == Lanes::kCount && core.checked(lanes.count, "the count") % repeats.lanes != 0) {
    core.report({"rounded-down", "round the count up to a multiple of 256 bytes", false},
                {" into ", core.buffer.describe(bits.region), " compares only ",
                 repeats.count * repeats.lanes, " of ", lanes.count.value,
                 " elements: the size is rounded down to a multiple of 256 bytes"});
  }
  repeats.run(1, {&left, &right});
  if (!core.computes) return;

  std::array<Register, 3> registers;
  auto& [first, second, result] = registers;
  second.fill(scalar, repeats.lanes);
  for (std::int64_t repeat = 0; repeat < repeats.count; ++repeat) {
    left.load(repeat, first);
    right.load(repeat, second);
    (is_real(a.type) ? compare_as<float> : compare_as<std::int64_t>)(a.type, mode, first, second,
                                                                     repeats.lanes, result);
    if (is_register) {
      for (int byte = 0; byte < bytes; ++byte) {
        core.compare_bits[byte] = result.bytes[byte];
        core.compare_origins[byte] = result.origin(byte, 1);
      }
      continue;
    }
    core.buffer.write(output, repeat * bytes, bytes, result.bytes.data(),
                      result.is_defined ? nullptr : result.origins.data());
  }
}

void select(Site site, const Operand& target, Local bits, const Operand& a, const Operand& b,
            Scalar scalar, SELMODE mode, const Lanes& lanes) {
  Core& core = current_core();
  const int size = target.type.bytes;
  Repeats repeats(core, {"Select", site}, lanes, size);
  repeats.require(target.type, kReals, kReals);
  if (b.exists() == (mode == SELMODE::VSEL_TENSOR_SCALAR_MODE)) {
    core.report({"bad-parameter", "VSEL_TENSOR_SCALAR_MODE is for a scalar, and only that"},
                {" is given a mode that does not fit its second source"});
  }
  if (repeats.count == 0) return;
  const bool advances = mode != SELMODE::VSEL_CMPMASK_SPR;
  const int step = advances ? repeats.lanes / 8 : 0;
  const auto bytes_in = [&](std::int64_t repeat) { return (repeats.mask(repeat).end() + 7) / 8; };
  const std::int64_t last = repeats.count - 1;
  const bool is_register = bits.region == kCompareRegister.region;
  View choices = is_register
                     ? View{}
                     : core.buffer.open(
                           bits, std::max<std::int64_t>(last * step + bytes_in(last), bytes_in(0)),
                           Use::kRead);
  Stream left(repeats, a, Use::kRead);
  Stream right(repeats, b, Use::kRead);
  Stream output(repeats, target, Use::kWrite);
  output.check_overlap(left);
  output.check_overlap(right);
  if (advances) core.buffer.use_scratch();
  repeats.run(2, {&left, &right});
  if (!core.computes) return;

  std::array<Register, 4> registers;
  auto& [first, second, chosen, result] = registers;
  second.fill(scalar, repeats.lanes);
  for (std::int64_t repeat = 0; repeat < repeats.count; ++repeat) {
    left.load(repeat, first);
    right.load(repeat, second);
    if (is_register) {
      std::copy(core.compare_bits.begin(), core.compare_bits.end(), chosen.bytes.begin());
      for (int byte = 0; byte < 16; ++byte) chosen.taint(byte, 1, core.compare_origins[byte]);
    } else if (advances || repeat == 0) {
      chosen.is_defined = core.buffer.read(choices, repeat * step, bytes_in(repeat),
                                           chosen.bytes.data(), chosen.origins.data());
    }
    result.is_defined = true;
    for (int lane = 0, end = repeats.mask(repeat).end(); lane < end; ++lane) {
      const Register& from = (chosen.bytes[lane / 8] >> (lane % 8) & 1) != 0 ? first : second;
      std::memcpy(&result.bytes[lane * size], &from.bytes[lane * size], size);
      const Origin choice = chosen.origin(lane / 8, 1);
      result.taint(lane, size, choice != kDefined ? choice : from.origin(lane, size));
    }
    output.store(repeat, result);
  }
}

}  // namespace shapewright::emulator::kernel
