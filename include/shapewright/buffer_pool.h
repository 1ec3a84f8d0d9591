#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "shapewright/tensor.h"

namespace shapewright {

/// Where a pool's memory comes from. Several threads may call it at once.
class Allocator {
 public:
  virtual ~Allocator() = default;

  /// Aligned to 64 bytes, or null if there is no room. `bytes` is not 0.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void free(void* data, std::size_t bytes) noexcept = 0;
  /// What a block of that size really takes.
  virtual std::size_t footprint(std::size_t bytes) const noexcept { return bytes; }
};

std::shared_ptr<Allocator> host_allocator();

struct PoolStatistics {
  /// Buffers handed out, and those of them that were reused.
  std::int64_t requests = 0;
  std::int64_t hits = 0;
  /// Calls of the allocator, failed ones included.
  std::int64_t allocations = 0;
  std::int64_t frees = 0;
  std::int64_t buffers_in_use = 0;
  /// In the allocator's footprint. The peak is of the two together.
  std::size_t bytes_in_use = 0;
  std::size_t bytes_idle = 0;
  std::size_t peak_bytes = 0;
};

namespace runtime {
struct Block;
class Pool;
}  // namespace runtime

/// Memory that goes back to its pool when this is destroyed. It may outlive the pool.
class PooledBuffer {
 public:
  PooledBuffer() = default;
  PooledBuffer(PooledBuffer&& other) noexcept { swap(other); }
  PooledBuffer& operator=(PooledBuffer&& other) noexcept {
    PooledBuffer(std::move(other)).swap(*this);
    return *this;
  }
  ~PooledBuffer() {
    if (block_ != nullptr) release();
  }

  /// Null if this holds nothing. The bytes are not initialised.
  void* data() const { return data_; }
  /// Whether it came from the pool rather than from the allocator.
  bool was_reused() const { return was_reused_; }

 private:
  friend class BufferPool;

  void swap(PooledBuffer& other) noexcept {
    std::swap(pool_, other.pool_);
    std::swap(block_, other.block_);
    std::swap(data_, other.data_);
    std::swap(was_reused_, other.was_reused_);
  }
  void release() noexcept;

  std::shared_ptr<runtime::Pool> pool_;
  runtime::Block* block_ = nullptr;
  void* data_ = nullptr;
  bool was_reused_ = false;
};

/// Reuses buffers by size class, of which each doubling has four. Copies share the pool, and
/// several threads may use it at once.
class BufferPool {
 public:
  BufferPool() : BufferPool(host_allocator()) {}
  /// `capacity` limits the bytes held, in use and idle together.
  explicit BufferPool(std::shared_ptr<Allocator> allocator,
                      std::optional<std::size_t> capacity = {});

  /// `holder` names the use, for messages. Idle buffers are freed to make room; if that is not
  /// enough, OutOfMemoryError says what was asked for and who holds what.
  PooledBuffer acquire(std::size_t bytes, std::string_view holder) const;
  /// Frees idle buffers, the largest first, until at most `keep` bytes of them are left.
  void trim(std::size_t keep = 0) const;
  PoolStatistics statistics() const;

 private:
  std::shared_ptr<runtime::Pool> pool_;
};

}  // namespace shapewright
