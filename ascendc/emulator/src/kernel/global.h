#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "kernel/findings.h"
#include "kernel/writes.h"
#include "shapewright/emulator/launch.h"

namespace shapewright::emulator::kernel {

struct Core;

/// The arguments of a launch, with what is known of every byte and who last wrote it.
class GlobalSpace {
 public:
  explicit GlobalSpace(const Launch& launch);

  /// Checks that the instruction under way stays inside an argument.
  void check_range(Core& core, Global address, std::int64_t bytes, bool writes);
  /// Whether all is defined. `origins` is written only if not.
  bool read(Core& core, Global address, std::int64_t bytes, std::uint8_t* into, Origin* origins);
  /// Null `origins` stands for defined bytes. A copy follows the core's atomic mode.
  void write(Core& core, Global address, std::int64_t bytes, const std::uint8_t* from,
             const Origin* origins);
  /// Writes back the scalar unit's cache line at `address`, or all of its lines.
  void flush(const Core& core, Global address, bool whole);
  void require_zeros(Core& core, Global address, std::int64_t bytes);
  void check_outputs(Findings& findings);

  /// With no checks: bytes outside an argument are zeros.
  void peek(Global address, std::int64_t bytes, std::uint8_t* into);
  /// To the end of the argument.
  std::size_t bytes_from(Global address);
  std::uint8_t* workspace() const;

 private:
  struct CachedLine {
    std::int64_t block;
    std::uint16_t call;
  };
  struct Tensor : Argument {
    Global base = 0;
    std::int64_t size = 0;
    /// Empty while all is defined.
    std::vector<Origin> origins;
    Writes writes;
    /// Lines that a scalar unit has written and not yet flushed.
    std::map<std::int64_t, CachedLine> cached;

    std::string describe() const;
    bool is_unwritten(std::int64_t offset) const;
  };

  /// The argument nearest to the address; null if there is none.
  Tensor* find(Global address);
  static void check_earlier_writes(Core& core, Tensor& tensor, std::int64_t begin, std::int64_t end,
                                   const std::uint8_t* from);
  static void check_cache(Core& core, Tensor& tensor, std::int64_t begin, std::int64_t end,
                          bool writes);

  std::vector<Tensor> tensors_;
  bool computes_;
};

}  // namespace shapewright::emulator::kernel
