#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "kernel/findings.h"
#include "kernel/pipes.h"

namespace shapewright::emulator::kernel {

struct Core;

/// What undefined memory holds: a NaN in every floating type.
constexpr std::array<std::uint8_t, 4> kPoison = {0xA5, 0x7F, 0xA5, 0x7F};
void poison(std::uint8_t* bytes, std::int64_t count);
bool are_zeros(const std::uint8_t* bytes, std::int64_t count);
inline bool are_defined(const Origin* origins, std::int64_t count) {
  return are_zeros(origins, count);
}

enum class Use : std::uint8_t { kRead, kWrite, kUpdate };

/// One buffer of a queue, a TBuf, or a tensor at a fixed address.
struct Region {
  enum Owner : std::uint8_t { kQueue, kBuffer, kTensor };

  Owner owner = kTensor;
  Site site;
  /// How many calls that line made before.
  int earlier_calls = 0;
  std::int64_t address = 0;
  std::int64_t bytes = 0;
  /// The TPipe that made it.
  const void* pipe = nullptr;
  bool is_live = true;
  /// For a queue's buffer: the AllocTensor that holds it, or 0.
  std::uint32_t lease = 0;
  Clock last_read{};
  Clock last_write{};
  std::int64_t touched = 0;
  mutable std::string description;
};

/// An operand of the instruction under way.
struct View {
  int region = 0;
  std::int64_t address = 0;
  /// For unwritten bytes, once any were read.
  Origin unwritten = kDefined;
  /// Whether it may read what an earlier repeat of its instruction wrote.
  bool accumulates = false;
};

/// The unified buffer of one core, with what is known of every byte.
class UnifiedBuffer {
 public:
  explicit UnifiedBuffer(Core& core);

  /// Its number, from 1. One that does not fit is an error, and stops the kernel if it is used.
  int add(const Region& region);
  Region& region(int number) { return regions_[number - 1]; }
  std::vector<Region>& regions() { return regions_; }
  /// `queue "inQueueX"`.
  const std::string& describe(int number) const;

  /// Checks that the instruction may use `bytes` from the start of `tensor`.
  View open(const Local& tensor, std::int64_t bytes, Use use, int alignment = 32);
  /// Whether all is defined. `origins` is written only if not.
  bool read(View& view, std::int64_t offset, std::int64_t bytes, std::uint8_t* into,
            Origin* origins);
  /// Null `origins` stands for defined bytes.
  void write(View& view, std::int64_t offset, std::int64_t bytes, const std::uint8_t* from,
             const Origin* origins);
  void spoil(View& view, std::int64_t offset, std::int64_t bytes, Origin origin);
  /// With no checks.
  std::uint8_t* raw(std::int64_t address, std::int64_t bytes);
  /// Stops tracking what is defined in a region.
  void trust(int number);
  /// The instruction overwrites part of the last 8 KiB.
  void use_scratch();

 private:
  struct Access {
    std::uint64_t number;
    /// A bit for each byte of the block.
    std::uint32_t bytes;
    std::uint16_t call;
    Pipe pipe;
  };
  /// The last write of a block, and each pipe's last read.
  struct History {
    Access write;
    std::array<Access, 4> reads;
  };
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  void check_lease(const Local& tensor);
  void insert_sync(Region& region, Use use);
  void reach(std::int64_t end);
  void track(View& view, std::int64_t address, std::int64_t bytes, Use use);
  void check_order(const View& view, const Access& earlier, bool wrote, Use use);

  Core* core_;
  std::int64_t size_;
  std::vector<Region> regions_;
  // Nothing past `reached_` has been set up, since most launches use little of it.
  std::int64_t reached_ = 0;
  std::unique_ptr<std::uint8_t, Free> bytes_;
  std::unique_ptr<Origin, Free> origins_;
  std::unique_ptr<History, Free> history_;
  std::int64_t allocated_ = 0;
};

}  // namespace shapewright::emulator::kernel
