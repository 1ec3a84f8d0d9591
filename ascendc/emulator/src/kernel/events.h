#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "kernel/findings.h"
#include "kernel/pipes.h"
#include "shapewright/emulator/kernel/parameters.h"

namespace shapewright::emulator::kernel {

struct Core;
using AscendC::HardEvent;

/// A flag that has been set: what has ended when it goes up, and when that is.
struct Signal {
  Clock clock{};
  double time = 0;
};

inline Pipe setter_of(HardEvent event) {
  return static_cast<Pipe>(static_cast<int>(event) / 4 % 4);
}
inline Pipe waiter_of(HardEvent event) { return static_cast<Pipe>(static_cast<int>(event) % 4); }
/// "MTE2_V".
std::string name_of(HardEvent event);

/// The flags between the pipes of one core, and who has reserved their ids.
class Events {
 public:
  explicit Events(Core& core) : core_(&core) {}

  /// The lowest id that is not reserved.
  std::optional<int> free_id(HardEvent event) const;
  /// `queue` is 0 for the user's own AllocEventID.
  void reserve(HardEvent event, int id, int queue);
  void release(HardEvent event, int id);

  void set(HardEvent event, int id);
  void wait(HardEvent event, int id);
  /// Stops the kernel if a pipe still waits, as nothing can set its flag any more.
  void require_no_waits();
  void check_end();

 private:
  static constexpr int kIds = 8;
  struct Flag {
    std::optional<int> reserved_by;
    std::vector<Signal> signals;
    /// A wait may be issued before its set, since it blocks only its own pipe.
    int waits = 0;
    Site site;
  };

  Flag& flag(HardEvent event, int id);

  Core* core_;
  std::array<std::array<Flag, kIds>, 16> flags_;
  int waits_ = 0;
};

}  // namespace shapewright::emulator::kernel
