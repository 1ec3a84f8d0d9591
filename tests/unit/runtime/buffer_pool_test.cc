#include <cstring>

#include <gmock/gmock.h>

#include "runtime/echo.h"

namespace shapewright::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Pool : public testing::Test {
 protected:
  std::shared_ptr<CountingAllocator> allocator = std::make_shared<CountingAllocator>();
};

TEST_F(Pool, ABufferHoldsItsBytesAndWastesAtMostAQuarter) {
  for (std::int64_t bytes = 0; bytes < 70000; bytes += bytes < 2100 ? 1 : 127) {
    const PooledBuffer buffer = BufferPool(allocator).acquire(static_cast<std::size_t>(bytes), "a");
    std::memset(buffer.data(), 1, static_cast<std::size_t>(bytes));
    ASSERT_GE(allocator->live_bytes, bytes);
    ASSERT_LE(allocator->live_bytes, std::max<std::int64_t>(bytes * 5 / 4, 256));
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(buffer.data()) % 64, 0);
  }
  EXPECT_EQ(allocator->live_bytes, 0);
}

TEST_F(Pool, ReusesOnlyWhatCameBack) {
  const BufferPool pool(allocator);
  PooledBuffer first = pool.acquire(1000, "a");
  const void* address = first.data();
  const PooledBuffer second = pool.acquire(1000, "a");
  EXPECT_NE(second.data(), address);
  first = {};
  const PooledBuffer third = pool.acquire(1024, "b");
  EXPECT_EQ(third.data(), address);
  EXPECT_TRUE(third.was_reused());
  const PoolStatistics counts = pool.statistics();
  EXPECT_EQ(counts.requests, 3);
  EXPECT_EQ(counts.allocations, 2);
  EXPECT_EQ(counts.bytes_in_use, 2048);
}

TEST_F(Pool, TrimsTheLargestFirst) {
  const BufferPool pool(allocator);
  for (const std::size_t bytes : {512, 1024, 4096}) pool.acquire(bytes, "a");
  pool.trim(2000);
  EXPECT_EQ(allocator->live_bytes, 1536);
  pool.trim();
  EXPECT_EQ(allocator->live_bytes, 0);
}

TEST_F(Pool, IdleBuffersMakeRoomAndOtherwiseTheHoldersAreNamed) {
  const BufferPool pool(allocator, 4096);
  pool.acquire(4096, "gone");
  const PooledBuffer a = pool.acquire(1024, "cache");
  const PooledBuffer b = pool.acquire(1024, "cache");
  const PooledBuffer c = pool.acquire(512, "image");
  EXPECT_THAT([&] { pool.acquire(2000, "logits"); },
              ThrowsMessage<OutOfMemoryError>(
                  AllOf(HasSubstr("logits asked for 2 kB"), HasSubstr("capacity of 4.1 kB"),
                        HasSubstr("2.05 kB in 2 buffers by cache"),
                        HasSubstr("512 bytes in 1 buffer by image"), Not(HasSubstr("gone")))));
  EXPECT_NE(pool.acquire(1024, "logits").data(), nullptr);
  EXPECT_EQ(pool.statistics().peak_bytes, 4096);
}

TEST_F(Pool, AFullAllocatorGetsTheIdleBuffersBack) {
  const BufferPool pool(allocator);
  allocator->fails = [&] { return allocator->live_bytes > 0; };
  pool.acquire(512, "a");
  const PooledBuffer held = pool.acquire(1024, "b");
  EXPECT_THROW(pool.acquire(512, "c"), OutOfMemoryError);
  EXPECT_THROW(pool.acquire(SIZE_MAX, "d"), OutOfMemoryError);
}

TEST_F(Pool, TheCapacityCountsTheAllocatorsFootprint) {
  struct Padded : CountingAllocator {
    std::size_t footprint(std::size_t bytes) const noexcept override { return bytes + 32; }
  };
  EXPECT_THROW(BufferPool(std::make_shared<Padded>(), 1055).acquire(1024, "a"), OutOfMemoryError);
  EXPECT_NE(BufferPool(std::make_shared<Padded>(), 1056).acquire(1024, "a").data(), nullptr);
}

}  // namespace
}  // namespace shapewright::test
