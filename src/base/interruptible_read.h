#pragma once

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <span>
#include <string>

#include "base/descriptor.h"
#include "base/interrupt.h"

// Input that may be a pipe, and so may keep its reader waiting. A failure is left in errno.

namespace shapewright {

/// A named pipe waits here for its writer.
inline Descriptor open_interruptibly(const std::string& path) {
  int number = -1;
  while ((number = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY)) < 0 && errno == EINTR)
    check_interrupt_now();
  return Descriptor(number);
}

/// As read(). It waits in slices, since a signal may come before the wait or go to another thread.
inline ssize_t read_interruptibly(const Descriptor& file, std::span<char> into) {
  if (!file.is_open()) return -1;
  for (check_interrupt();; check_interrupt_now()) {
    pollfd wanted = {file.number(), POLLIN, 0};
    const int ready = ::poll(&wanted, 1, kInterruptInterval);
    if (ready == 0) continue;
    const ssize_t count = ready < 0 ? -1 : ::read(file.number(), into.data(), into.size());
    if (count >= 0 || (errno != EINTR && errno != EAGAIN)) return count;
  }
}

}  // namespace shapewright
