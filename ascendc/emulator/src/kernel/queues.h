#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "kernel/events.h"
#include "shapewright/emulator/kernel/calls.h"

namespace shapewright::emulator::kernel {

/// The TPipes of one core, and their queues. A queue call is a flag between a fixed pair of pipes,
/// whatever the buffer is really used for.
class Queues {
 public:
  explicit Queues(Core& core) : core_(&core) {}

  void open(AscendC::TPipe* pipe);
  void reset(AscendC::TPipe* pipe, bool ends);
  AscendC::TPipe* newest_pipe() const { return pipes_.empty() ? nullptr : pipes_.back().pipe; }

  /// Starts a call of InitBuffer.
  void begin_init(Site site);
  Local add_buffer(AscendC::TPipe* pipe, std::int64_t bytes, bool for_queue);
  int add_queue(AscendC::TPipe* pipe, TPosition from, TPosition to, int depth, int buffers,
                std::int64_t bytes);

  Local alloc(int number);
  void enqueue(int number, const Local& tensor, TPosition to);
  Local dequeue(int number, const Local* wanted);
  void free(int number, const Local& tensor);
  void free_events(int number);
  int queued(int number) { return static_cast<int>(queue(number).entries.size()); }
  bool has_idle_buffer(int number);

  const std::string& describe(int number) const;
  void check_end();

 private:
  struct Token {
    HardEvent event;
    int id;
    Signal signal;
  };
  struct Slot {
    int region = 0;
    Call holder;
    std::optional<Token> freed;
  };
  struct Entry {
    Local tensor;
    std::optional<Token> filled;
    Site site;
  };
  struct Queue {
    const AscendC::TPipe* pipe = nullptr;
    int depth = 0;
    /// Empty for a position that has no pipes of its own.
    std::optional<HardEvent> fills, frees;
    std::vector<Slot> slots;
    std::size_t next = 0;
    std::deque<Entry> entries;
  };
  struct OpenPipe {
    AscendC::TPipe* pipe;
    std::int64_t top = 0;
    int buffers = 0;
  };

  Queue& queue(int number);
  /// Null, with a finding, if the tensor is not one that the queue has given out.
  Slot* slot_of(int number, const Local& tensor);
  std::optional<Token> signal(int number, std::optional<HardEvent> event);
  void await(std::optional<Token>& token);
  void retire(int number);

  Core* core_;
  std::vector<OpenPipe> pipes_;
  std::vector<Queue> queues_;
  std::vector<Site> inits_;
  int earlier_inits_ = 0;
  std::uint32_t leases_ = 0;
};

}  // namespace shapewright::emulator::kernel
