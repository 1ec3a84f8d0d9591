#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernel/words.h"
#include "shapewright/emulator/launch.h"

namespace shapewright::emulator::kernel {

/// Unwinds the kernel on every core.
struct Stop {};

/// A kind of fault, and what to do about it.
struct Fault {
  const char* code;
  const char* hint;
  bool is_error = true;
};

/// Every byte of memory has one, which says why it holds nothing dependable. Kernels often compute
/// on such bytes at the end of a tile, so they count as a fault only once they reach an output or
/// the scalar unit; the finding then goes to the line that first read them.
using Origin = std::uint8_t;
constexpr Origin kDefined = 0;
/// Never written, and not yet read.
constexpr Origin kUnwritten = 1;

class Findings {
 public:
  bool has(const Fault& fault, Site site) const;
  /// Does nothing if the line has that finding already.
  void add(const Fault& fault, Site site, Words message);

  /// For bytes that are undefined as `message` says.
  Origin origin(const Fault& fault, Site site, Words message);
  /// `use` continues the origin's message.
  void add_use(Origin origin, Words use);

  std::vector<Finding> take();

 private:
  struct Entry {
    Fault fault;
    Site site;
    std::string message;

    bool is_at(const Fault& other, Site place) const;
  };

  std::vector<Entry> found_;
  std::vector<Entry> origins_;
};

}  // namespace shapewright::emulator::kernel
