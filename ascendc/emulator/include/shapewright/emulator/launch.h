#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "shapewright/emulator/soc.h"

namespace shapewright::emulator {

/// Global memory for one argument of a kernel. It starts as zeros, and costs nothing until touched.
class GlobalMemory {
 public:
  /// Throws std::bad_alloc.
  explicit GlobalMemory(std::size_t bytes);
  GlobalMemory(const GlobalMemory&) = delete;
  GlobalMemory& operator=(const GlobalMemory&) = delete;
  ~GlobalMemory();

  std::uint8_t* data() const { return data_; }
  std::size_t size() const { return size_; }

 private:
  std::uint8_t* data_ = nullptr;
  std::size_t size_ = 0;
};

enum class Role : std::uint8_t {
  kInput,      ///< Holds data. Tiling data is an input too.
  kOutput,     ///< Starts undefined, and the kernel must write all of it.
  kUpdated,    ///< An output that starts with data, or that the kernel may fill in part.
  kWorkspace,  ///< The user's part of it. Starts undefined.
};

struct Argument {
  std::string name;
  const GlobalMemory* memory = nullptr;
  Role role = Role::kInput;
  /// For the element numbers in messages.
  std::size_t element_bytes = 1;
};

struct RunOptions {
  /// Assume no automatic synchronisation, and no slack after the end of a tensor.
  bool strict = false;
  /// Model the time, and skip the arithmetic and the checks on data. Scalar reads of inputs still
  /// work; all else reads as zero.
  bool timing_only = false;
  /// Fill Report::trace.
  bool trace = false;
  /// The processor time after which a kernel counts as hung.
  double time_limit_seconds = 120;
};

struct Launch {
  const Soc* soc = nullptr;
  std::uint32_t blocks = 1;
  std::uint64_t tiling_key = 0;
  std::vector<Argument> arguments;
  RunOptions options;
};

/// One kind of fault at one line, however often it happened.
struct Finding {
  std::string code;      ///< Stable, such as "missing-sync".
  bool is_error = true;  ///< Otherwise a warning.
  std::string file;      ///< Empty if no line is to blame.
  int line = 0;
  std::string message;
  std::string hint;
};

/// Modelled, never measured. Times are in microseconds, and the rest are fractions of 1.
struct Timing {
  /// The slowest core, and the launch.
  double total_us = 0;
  /// How long each pipe works, as a mean over the cores.
  double scalar_us = 0;
  double vector_us = 0;
  double copy_in_us = 0;
  double copy_out_us = 0;
  /// How long the vector pipe waits between its first and last instruction, likewise.
  double bubbles_us = 0;
  /// vector_us over the time of the slowest core.
  double vector_utilization = 0;
  /// The most of the unified buffer that a core allocates, and the most that one touches.
  double buffer_occupancy = 0;
  double buffer_touched = 0;
  /// Of the shorter of copying and computing, the part that runs beside the other.
  double overlap = 0;
  /// The slowest core's time less the fastest's, over the slowest's.
  double imbalance = 0;
  /// Bytes that the vector pipe moves, over two reads and a write of 256 bytes in each cycle.
  double buffer_bandwidth_use = 0;
  /// Bytes to and from global memory, over the chip's cap.
  double memory_bandwidth_use = 0;
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_written = 0;
  /// One for each core that ran.
  std::vector<double> core_us;
  /// Calls with no published cost, for which the model guesses.
  std::vector<std::string> guessed_calls;
};

struct Report {
  std::vector<Finding> findings;
  /// From printf and DumpTensor, core by core.
  std::string printed;
  /// False if a fault stopped the kernel, so that its outputs mean nothing.
  bool finished = false;
  /// A core is still spinning in the user's code. It cannot be stopped: end the process soon.
  bool abandoned = false;
  /// Empty if the kernel did not finish, or if no costs are published for the chip.
  std::optional<Timing> timing;
  /// The timeline in Chrome's trace format.
  std::string trace;

  bool has_errors() const {
    for (const Finding& finding : findings) {
      if (finding.is_error) return true;
    }
    return false;
  }
};

/// Calls `kernel` once for each block, on a thread for each core. One core runs at a time, in an
/// order that is the same in every run. Throws std::invalid_argument for a malformed `launch`.
Report run_kernel(const Launch& launch, const std::function<void()>& kernel);

}  // namespace shapewright::emulator
