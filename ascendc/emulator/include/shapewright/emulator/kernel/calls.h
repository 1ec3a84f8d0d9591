#pragma once

// The emulator's side of the kernel API. Each acts on the core that is running, and unwinds the
// kernel by an exception if a fault leaves no way to go on.

#include <cstddef>
#include <cstdint>

#include "shapewright/emulator/kernel/parameters.h"
#include "shapewright/emulator/kernel/values.h"

#pragma GCC visibility push(default)

namespace AscendC {
class TPipe;
}

namespace shapewright::emulator::kernel {

using AscendC::HardEvent;
using AscendC::TPosition;

// The launch.
std::int64_t block_index();
std::int64_t block_count();
bool tiling_key_is(std::uint64_t key, Site site);
void read_tiling(void* into, const void* from, std::size_t bytes, Site site);
std::uint8_t* user_workspace();

// Buffers and queues. Queues are numbered from 1.
void open_pipe(AscendC::TPipe* pipe) noexcept;
/// Frees its buffers; with `ends`, the pipe goes too.
void reset_pipe(AscendC::TPipe* pipe, bool ends) noexcept;
AscendC::TPipe* current_pipe(Site site);
int init_queue(AscendC::TPipe* pipe, TPosition from, TPosition to, int depth, Parameter buffers,
               Parameter bytes, Site site);
Local init_buffer(AscendC::TPipe* pipe, TPosition position, Parameter bytes, Site site);
Local place_tensor(Call call, TPosition position, std::int64_t address, std::int64_t bytes);
Local alloc_tensor(int queue, Site site);
/// With `to` other than MAX, the positions choose the pipes, in place of the queue's own.
void enqueue(int queue, Local tensor, Site site, TPosition to = TPosition::MAX);
/// The oldest tensor, or else `*wanted`.
Local dequeue(int queue, Site site, const Local* wanted = nullptr);
void free_tensor(int queue, Local tensor, Site site);
void free_events(int queue, Site site);
int queued_tensors(int queue, Site site);
bool has_idle_buffer(int queue, Site site);

// Synchronisation.
int fetch_event(HardEvent event, bool reserves, Call call);
void release_event(HardEvent event, int id, Site site);
void set_flag(HardEvent event, int id, Site site);
void wait_flag(HardEvent event, int id, Site site);
/// `pipe` is a pipe_t.
void pipe_barrier(int pipe, Site site);
void sync_all(Site site);
void sync_all(Global workspace, Local scratch, int cores, Site site);

// Scalar access.
void get_value(Local tensor, std::int64_t index, void* into, int bytes, Site site);
void set_value(Local tensor, std::int64_t index, const void* from, int bytes, Site site);
void get_value(Global address, void* into, int bytes, Site site);
void set_value(Global address, const void* from, int bytes, Site site);
/// What is done through this pointer cannot be checked.
void* raw_address(Local tensor, Site site);
void flush_cache(Global address, bool whole, Site site);

// Copies.
struct Pieces {
  /// kElements is DataCopy by count, kBlocks DataCopy by parameters, and kBytes DataCopyPad.
  enum Unit : std::uint8_t { kElements, kBlocks, kBytes };

  Unit unit;
  Type type;
  Parameter count, length, source_gap, target_gap;
};
struct Padding {
  bool has_value = false;
  Parameter left, right;
  std::uint64_t value = 0;
};
void copy(Local target, Global source, const Pieces& pieces, const Padding& padding, Site site);
void copy(Global target, Local source, const Pieces& pieces, Site site);
void copy(Local target, Local source, const Pieces& pieces, Site site);
void fill_global(Call call, Global target, std::uint64_t count, Scalar value);
enum class Atomic : std::uint8_t { kNone, kAdd, kMax, kMin };
void set_atomic(Call call, Atomic mode, Type type);
void set_pad_value(Scalar value);

// Vector calls.
void set_mask(std::uint64_t high, std::uint64_t low);
void set_mask_lanes(std::int64_t lanes, Site site);
void set_mask_counts(bool counts);
void set_dequant_scale(float scale);

/// `target = op(a, b)`, where `scalar` stands in for a `b` that does not exist. The call's name
/// says which operation it is.
void elementwise(Call call, const Operand& target, const Operand& a, const Operand& b,
                 Scalar scalar, const Lanes& lanes);
void progression(Call call, const Operand& target, Scalar first, Scalar step, const Lanes& lanes);
void cast(Site site, const Operand& target, const Operand& source, AscendC::RoundMode mode,
          const Lanes& lanes);
Scalar cast(Scalar value, Type to, AscendC::RoundMode mode);
/// In place of a tensor of bits, the register that holds one repeat's.
constexpr Local kCompareRegister = {-1};
void move_compare_register(Call call, Local tensor, bool into_register);
/// Its first bytes.
Scalar compare_register_as(Type type);
void compare(Call call, Local bits, const Operand& a, const Operand& b, Scalar scalar,
             AscendC::CMPMODE mode, const Lanes& lanes);
void select(Site site, const Operand& target, Local bits, const Operand& a, const Operand& b,
            Scalar scalar, AscendC::SELMODE mode, const Lanes& lanes);
void gather(Site site, const Operand& target, Local source, Local offsets, std::uint32_t base,
            const Lanes& lanes);
/// By `*pattern`, or else by the built-in pattern of that number. Returns how many it kept.
std::uint64_t gather_mask(Site site, const Operand& target, Local source, const Local* pattern,
                          int built_in, bool counts, std::uint32_t count,
                          const AscendC::GatherMaskParams& parameters);
void broadcast_blocks(Site site, const Operand& target, Local source, Parameter repeats);

/// To one value; to one for each repeat; to one for each block.
void reduce_all(Call call, AscendC::ReduceType how, Local target, const Operand& source, Local work,
                const Lanes& lanes, bool with_index);
void reduce_repeats(Call call, AscendC::ReduceType how, Local target, Parameter stride,
                    const Operand& source, const Lanes& lanes, AscendC::ReduceOrder order);
void reduce_blocks(Call call, AscendC::ReduceType how, Local target, Parameter stride,
                   const Operand& source, const Lanes& lanes);

// Debugging.
struct Printed {
  Scalar number;
  const char* text = nullptr;
};
void print(const char* format, const Printed* values, std::size_t count);
void dump(Local tensor, Type type, std::uint32_t label, std::uint32_t count,
          const AscendC::ShapeInfo& shape, Site site);
void dump(Global tensor, Type type, std::uint32_t label, std::uint32_t count,
          const AscendC::ShapeInfo& shape, Site site);
[[noreturn]] void fail_assertion(const char* condition, Site site);

}  // namespace shapewright::emulator::kernel

#pragma GCC visibility pop
