#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "program/instruction.h"
#include "shapewright/dtype.h"

// What a proof about padding takes for granted of a request, as a formula in its sizes and in the
// elements of its inputs.

namespace shapewright::program {

/// A number of which only these limits are known. Truth is 0 or 1.
struct Limits {
  double lo = -HUGE_VAL;
  double hi = HUGE_VAL;

  bool is_point() const { return lo == hi; }
  friend bool operator==(const Limits&, const Limits&) = default;
};

inline constexpr std::size_t kMostPositions = 32;

struct GuardStep {
  enum class Op : std::uint8_t {
    kNumber,    ///< `limits`.
    kSize,      ///< Register `slot` of the guard's code.
    kPosition,  ///< The position that a fold with this `slot` has reached.
    kLoad,      ///< Input `slot` at the indices in `args`.
    kAdd,
    kSub,
    kMul,
    kDiv,
    kMin,
    kMax,
    kLess,
    kEqual,
    kFloor,
    kStore,  ///< As the dtype with the number `slot` holds it.
    kSelect,
    // Folds of args[1] over args[0] positions.
    kSum,
    kGreatest,  ///< It may stop at a value of `limits.hi` or more.
    kLeast,     ///< It may stop at a value below `limits.lo`.
  };

  Op op = Op::kNumber;
  std::uint32_t slot = 0;
  Limits limits;
  /// Earlier steps.
  std::vector<std::uint32_t> args;
  /// A bit for each position that it reads and does not fold itself: see prepare().
  std::uint32_t positions = 0;

  friend bool operator==(const GuardStep&, const GuardStep&) = default;
};

struct Guard {
  enum class Kind : std::uint8_t {
    kTie,     ///< Two sizes are equal, in the gear too.
    kIndex,   ///< Positions lie inside the true size. Otherwise other elements are read.
    kLength,  ///< Lengths end inside the true size.
    kRow,     ///< A mask leaves a position in each row.
  };

  Kind kind = Kind::kTie;
  std::string node;
  /// What holds, as a sentence.
  std::string text;
  /// Computes the sizes that the steps read.
  std::vector<Instruction> code;
  /// The register with the size of the axis at stake. Unless that is padded, only a tie matters.
  std::uint32_t along = 0;
  /// The last one is true if the request may be padded.
  std::vector<GuardStep> steps;
  /// For each input that it reads: a value with which it held when all elements had it.
  std::map<std::uint32_t, double> example;

  std::vector<std::int64_t> registers_at(std::span<const std::int64_t> sizes) const;
  /// In the model's order.
  std::vector<std::size_t> inputs() const;
};

/// The sentence of a tie.
inline std::string tie_text(const std::string& a, const std::string& b) { return a + " == " + b; }

/// Works out the steps' positions. False if the steps do not fit together.
bool prepare(Guard& guard);

/// What a step from kAdd to kStore makes of its operands.
Limits apply(GuardStep::Op op, std::uint32_t slot, Limits a, Limits b);

/// Once it has checked a guard, checking one with no more steps allocates nothing.
class GuardChecker {
 public:
  /// An element of an input; NaN if there is none at that index.
  using Load = std::function<double(std::size_t input, std::span<const std::int64_t> index)>;

  /// Whether it certainly holds; empty if `most_steps` are not enough to tell.
  std::optional<bool> holds(const Guard& guard, std::span<const std::int64_t> registers,
                            const Load& load, std::int64_t most_steps = std::int64_t{1} << 30);

 private:
  using Positions = std::array<std::int64_t, kMostPositions>;

  /// A fold's last result.
  struct Memo {
    bool is_set = false;
    Positions at{};
    Limits value;
    /// Where it stopped. The next row of a sliding window is open near there too.
    std::int64_t stop = 0;
  };

  Limits value_of(std::uint32_t index);
  Limits loaded(const GuardStep& step);
  Limits folded(const GuardStep& step, Memo& memo);

  const Guard* guard_ = nullptr;
  std::span<const std::int64_t> registers_;
  const Load* load_ = nullptr;
  std::int64_t steps_left_ = 0;
  Positions positions_{};
  std::vector<Memo> memos_;
};

}  // namespace shapewright::program
