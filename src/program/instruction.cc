#include "program/instruction.h"

#include <limits>

namespace shapewright::program {
namespace {

double round_to_float32(double x) {
  // The cast is undefined for a finite double beyond float32's range.
  constexpr double kFirstInfinite = 0x1.ffffffp127;
  constexpr double kLargest = std::numeric_limits<float>::max();
  if (std::fabs(x) >= kFirstInfinite) return x * std::numeric_limits<double>::infinity();
  return static_cast<float>(std::clamp(x, -kLargest, kLargest));
}

}  // namespace

std::int64_t apply_real(Opcode op, std::int64_t a, std::int64_t b) {
  const double x = from_bits(a);
  const double y = from_bits(b);
  switch (op) {
    case Opcode::kToReal:
      return to_bits(static_cast<double>(a));
    case Opcode::kTruncate:
      return std::fabs(x) < 0x1p63 ? static_cast<std::int64_t>(x) : kUndefined;
    case Opcode::kRealLess:
      return x < y ? 1 : 0;
    case Opcode::kRound32:
      return to_bits(round_to_float32(x));
    case Opcode::kRealAdd:
      return to_bits(x + y);
    case Opcode::kRealSub:
      return to_bits(x - y);
    case Opcode::kRealMul:
      return to_bits(x * y);
    case Opcode::kRealDiv:
      return y == 0 ? kUndefined : to_bits(x / y);
    case Opcode::kRealMin:
      return to_bits(std::min(x, y));
    case Opcode::kRealMax:
      return to_bits(std::max(x, y));
    case Opcode::kRealSqrt:
      return x < 0 ? kUndefined : to_bits(std::sqrt(x));
    case Opcode::kRealFloor:
      return to_bits(std::floor(x));
    case Opcode::kRealCeil:
      return to_bits(std::ceil(x));
    default:
      return kUndefined;
  }
}

void run(std::span<const Instruction> code, std::span<const std::int64_t> sizes,
         std::span<std::int64_t> registers) {
  for (std::size_t i = 0; i < code.size(); ++i) {
    const Instruction& step = code[i];
    if (step.op == Opcode::kSymbol) {
      const auto index = static_cast<std::size_t>(step.immediate);
      registers[i] = index < sizes.size() ? sizes[index] : kUndefined;
    } else {
      registers[i] =
          apply(step.op, registers[step.a], registers[step.b], registers[step.c], step.immediate);
    }
  }
}

}  // namespace shapewright::program
