#include "base/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <string_view>
#include <thread>

#include "base/checked.h"
#include "base/text.h"

namespace shapewright {
namespace {

// The word at `index`, counted from the one after `key` if that is given.
std::optional<std::int64_t> number_in(const char* path, std::string_view key = "", int index = 0) {
  std::ifstream file(path);
  std::string word;
  while (word != key && file >> word) {
  }
  for (int i = 0; i <= index; ++i) file >> word;
  return file ? parse_integer(word) : std::nullopt;
}

// The limit less what cannot be reclaimed, under version 2 or 1 of control groups.
std::optional<std::int64_t> container_memory() {
  if (const auto limit = number_in("/sys/fs/cgroup/memory.max"))
    return *limit - number_in("/sys/fs/cgroup/memory.stat", "anon").value_or(0);
  if (const auto limit = number_in("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
    return *limit - number_in("/sys/fs/cgroup/memory/memory.stat", "total_rss").value_or(0);
  return std::nullopt;
}

}  // namespace

int usable_processors() {
  std::int64_t count = std::thread::hardware_concurrency();
#ifdef __linux__
  if (cpu_set_t set; sched_getaffinity(0, sizeof set, &set) == 0) count = CPU_COUNT(&set);
#endif
  auto quota = number_in("/sys/fs/cgroup/cpu.max");
  auto period = number_in("/sys/fs/cgroup/cpu.max", "", 1);
  if (!period) {
    quota = number_in("/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
    period = number_in("/sys/fs/cgroup/cpu/cpu.cfs_period_us");
  }
  if (quota > 0 && period > 0) count = std::min(count, div_up(*quota, *period));
  return static_cast<int>(std::max<std::int64_t>(count, 1));
}

std::optional<std::int64_t> available_memory() {
  const auto free = number_in("/proc/meminfo", "MemAvailable:");
  if (!free) return std::nullopt;
  const std::int64_t swap = number_in("/proc/meminfo", "SwapFree:").value_or(0) * 1024;
  return std::max<std::int64_t>(std::min(*free * 1024, container_memory().value_or(kInt64Max)), 0) +
         swap;
}

std::int64_t level2_cache_size() {
#ifdef _SC_LEVEL2_CACHE_SIZE
  // Asking costs several CPUID instructions, each slow in a virtual machine.
  static const std::int64_t size = sysconf(_SC_LEVEL2_CACHE_SIZE);
  if (size > 0) return size;
#endif
  return 512 << 10;
}

}  // namespace shapewright
