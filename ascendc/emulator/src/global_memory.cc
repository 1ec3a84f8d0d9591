#include "global_memory.h"

#include <sys/mman.h>

#include <limits>
#include <new>

#include "shapewright/emulator/launch.h"

// Null unless the program has AddressSanitizer.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __asan_poison_memory_region(const volatile void*, std::size_t);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void*, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace shapewright::emulator {
namespace {

constexpr std::size_t kPageBytes = std::size_t{64} << 10;

std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

}  // namespace

GlobalMemory::GlobalMemory(std::size_t bytes) : size_(bytes) {
  if (bytes > std::numeric_limits<std::size_t>::max() / 4) throw std::bad_alloc();
  const std::size_t usable = round_up(bytes, kPageBytes);
  void* mapping = mmap(nullptr, usable + 2 * kGuardBytes, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  data_ = static_cast<std::uint8_t*>(mapping) + kGuardBytes;
  if (mprotect(data_, usable, PROT_READ | PROT_WRITE) != 0) {
    munmap(mapping, usable + 2 * kGuardBytes);
    throw std::bad_alloc();
  }
  if (__asan_poison_memory_region != nullptr)
    __asan_poison_memory_region(data_ + bytes, usable - bytes);
}

GlobalMemory::~GlobalMemory() {
  const std::size_t usable = round_up(size_, kPageBytes);
  if (__asan_unpoison_memory_region != nullptr)
    __asan_unpoison_memory_region(data_ + size_, usable - size_);
  munmap(data_ - kGuardBytes, usable + 2 * kGuardBytes);
}

}  // namespace shapewright::emulator
