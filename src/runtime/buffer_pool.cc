#include "shapewright/buffer_pool.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "base/text.h"
#include "tensor/view.h"

namespace shapewright {
namespace runtime {

struct Holding {
  std::int64_t buffers = 0;
  std::size_t bytes = 0;
};

// The links are not in the memory itself, which may be a device's.
struct Block {
  std::size_t size_class = 0;
  std::size_t footprint = 0;
  void* data = nullptr;
  Holding* holding = nullptr;
  Block* next = nullptr;
};

namespace {

constexpr std::size_t kSmallest = 256;
constexpr std::size_t kLargest = std::size_t{1} << 60U;
// Holders are remembered, so a caller that names each buffer differently must not fill memory.
constexpr std::size_t kMostHolders = 4096;

// Class 4e + q holds (4 + q) << e bytes.
constexpr std::size_t class_of(std::size_t bytes) {
  const std::size_t last = std::max(bytes, kSmallest) - 1;
  const auto shift = static_cast<std::size_t>(std::bit_width(last)) - 3;
  return 4 * shift + (last >> shift) - 3;
}

constexpr std::size_t size_of(std::size_t size_class) {
  return (4 + size_class % 4) << (size_class / 4);
}

std::string bytes_text(std::size_t bytes) { return short_bytes(static_cast<double>(bytes)); }

class HostAllocator final : public Allocator {
 public:
  void* allocate(std::size_t bytes) override {
    return std::aligned_alloc(64, (bytes + 63) / 64 * 64);
  }
  void free(void* data, std::size_t /*bytes*/) noexcept override { std::free(data); }
};

}  // namespace

class Pool {
 public:
  Pool(std::shared_ptr<Allocator> allocator, std::size_t capacity)
      : allocator_(std::move(allocator)), capacity_(capacity) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { shed(0); }

  Block* acquire(std::size_t bytes, std::string_view holder, bool& was_reused) {
    const std::lock_guard lock(mutex_);
    if (bytes > kLargest) refuse(bytes, holder, "no machine has that much");
    Holding& holding = holding_of(holder);
    const std::size_t size_class = class_of(bytes);
    Block* block = idle_[size_class];
    was_reused = block != nullptr;
    if (was_reused) {
      idle_[size_class] = block->next;
      statistics_.bytes_idle -= block->footprint;
      ++statistics_.hits;
    } else {
      block = allocate(bytes, holder);
    }
    block->holding = &holding;
    ++holding.buffers;
    holding.bytes += block->footprint;
    ++statistics_.requests;
    ++statistics_.buffers_in_use;
    statistics_.bytes_in_use += block->footprint;
    statistics_.peak_bytes =
        std::max(statistics_.peak_bytes, statistics_.bytes_in_use + statistics_.bytes_idle);
    return block;
  }

  void release(Block* block) noexcept {
    const std::lock_guard lock(mutex_);
    --block->holding->buffers;
    block->holding->bytes -= block->footprint;
    --statistics_.buffers_in_use;
    statistics_.bytes_in_use -= block->footprint;
    statistics_.bytes_idle += block->footprint;
    block->next = std::exchange(idle_[block->size_class], block);
  }

  void trim(std::size_t keep) {
    const std::lock_guard lock(mutex_);
    shed(keep);
  }

  PoolStatistics statistics() {
    const std::lock_guard lock(mutex_);
    return statistics_;
  }

 private:
  Holding& holding_of(std::string_view holder) {
    if (const auto found = holdings_.find(holder); found != holdings_.end()) return found->second;
    return holdings_[std::string(holdings_.size() < kMostHolders ? holder : "others")];
  }

  Block* allocate(std::size_t bytes, std::string_view holder) {
    auto block = std::make_unique<Block>(Block{class_of(bytes)});
    const std::size_t size = size_of(block->size_class);
    block->footprint = allocator_->footprint(size);
    const std::size_t room = capacity_ - statistics_.bytes_in_use;
    if (block->footprint > room) {
      refuse(bytes, holder,
             fmt::format("a buffer of {} would pass the pool's capacity of {}",
                         bytes_text(block->footprint), bytes_text(capacity_)));
    }
    shed(room - block->footprint);
    for (;;) {
      ++statistics_.allocations;
      block->data = allocator_->allocate(size);
      if (block->data != nullptr) return block.release();
      if (statistics_.bytes_idle == 0) refuse(bytes, holder, "the allocator has no room");
      shed(0);
    }
  }

  void shed(std::size_t keep) {
    for (std::size_t size_class = idle_.size(); size_class-- > 0;) {
      while (idle_[size_class] != nullptr && statistics_.bytes_idle > keep) {
        const std::unique_ptr<Block> block(idle_[size_class]);
        idle_[size_class] = block->next;
        statistics_.bytes_idle -= block->footprint;
        ++statistics_.frees;
        allocator_->free(block->data, size_of(size_class));
      }
    }
  }

  [[noreturn]] void refuse(std::size_t bytes, std::string_view holder, std::string_view why) const {
    std::multimap<std::size_t, std::string, std::greater<>> by_size;
    for (const auto& [name, holding] : holdings_) {
      if (holding.buffers == 0) continue;
      by_size.emplace(holding.bytes,
                      fmt::format("{} in {} buffer{} by {}", bytes_text(holding.bytes),
                                  holding.buffers, holding.buffers == 1 ? "" : "s", name));
    }
    std::vector<std::string> holders;
    for (auto& [size, text] : by_size) holders.push_back(std::move(text));
    throw OutOfMemoryError(printable(fmt::format(
        "{} asked for {}, but {}; {} are in use{}{}", holder, bytes_text(bytes), why,
        bytes_text(statistics_.bytes_in_use), holders.empty() ? "" : ": ", list_some(holders, 5))));
  }

  std::shared_ptr<Allocator> allocator_;
  std::size_t capacity_;
  std::mutex mutex_;
  std::array<Block*, class_of(kLargest) + 1> idle_{};
  std::map<std::string, Holding, std::less<>> holdings_;
  PoolStatistics statistics_;
};

}  // namespace runtime

std::shared_ptr<Allocator> host_allocator() { return std::make_shared<runtime::HostAllocator>(); }

void PooledBuffer::release() noexcept { pool_->release(block_); }

BufferPool::BufferPool(std::shared_ptr<Allocator> allocator, std::optional<std::size_t> capacity) {
  if (!allocator) throw UsageError("a buffer pool needs an allocator");
  pool_ = std::make_shared<runtime::Pool>(std::move(allocator), capacity.value_or(SIZE_MAX));
}

PooledBuffer BufferPool::acquire(std::size_t bytes, std::string_view holder) const {
  PooledBuffer buffer;
  buffer.block_ = pool_->acquire(bytes, holder, buffer.was_reused_);
  buffer.pool_ = pool_;
  buffer.data_ = buffer.block_->data;
  return buffer;
}

void BufferPool::trim(std::size_t keep) const { pool_->trim(keep); }

PoolStatistics BufferPool::statistics() const { return pool_->statistics(); }

}  // namespace shapewright
