#include "shapewright/tensor.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include <fmt/core.h>

#include "base/machine.h"
#include "tensor/view.h"

namespace shapewright {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20U;
// Asking the system takes as long as filling a megabyte.
constexpr double kWorthAsking = 256e6;

// Large pages take the faults out of the first write, which otherwise costs more than a copy.
void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (bytes >= 2 * kHugePage && std::align(kHugePage, kHugePage, data, bytes) != nullptr)
    madvise(data, bytes, MADV_HUGEPAGE);
#endif
}

}  // namespace

Tensor::Tensor(DType dtype, Sizes shape) : dtype_(dtype), shape_(std::move(shape)) {
  auto wanted = static_cast<double>(element_size(dtype));
  for (const std::int64_t dim : shape_) wanted *= static_cast<double>(dim);
  const auto refuse = [&](const std::string& why) {
    throw OutOfMemoryError(fmt::format("{}{} needs {}, {}", to_string(dtype), bracketed(shape_),
                                       short_bytes(wanted), why));
  };
  if (wanted >= kWorthAsking) {
    const auto available = static_cast<double>(available_memory().value_or(INT64_MAX / 2));
    if (wanted > available)
      refuse("but only " + short_bytes(available) + " of memory is available");
  }
  size_ = element_count(shape_);
  const auto bytes = static_cast<std::size_t>(size_ * element_size(dtype));
  // Not aligned_alloc, whose freed blocks glibc is poor at reusing.
  std::size_t room = bytes + kCacheLine;
  void* data = std::malloc(room);
  if (data == nullptr) refuse("which the system refused");
  const std::shared_ptr<void> block(data, [](void* freed) { std::free(freed); });
  data_ = std::shared_ptr<void>(block, std::align(kCacheLine, bytes, data, room));
  prefer_huge_pages(data, bytes);
}

}  // namespace shapewright
