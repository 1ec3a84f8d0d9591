#include "securec.h"

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>

namespace {

int format_within(char* destination, size_t capacity, const char* format, va_list arguments) {
  if (destination == nullptr || format == nullptr || capacity == 0) return -1;
  const int length = std::vsnprintf(destination, capacity, format, arguments);
  return length >= 0 && static_cast<size_t>(length) < capacity ? length : -1;
}

}  // namespace

errno_t memset_s(void* destination, size_t capacity, int byte, size_t bytes) {
  if (destination == nullptr) return EINVAL;
  std::memset(destination, byte, std::min(bytes, capacity));
  return capacity == 0 || bytes > capacity ? ERANGE : EOK;
}

errno_t memmove_s(void* destination, size_t capacity, const void* source, size_t bytes) {
  if (destination == nullptr || source == nullptr) return EINVAL;
  if (capacity == 0 || bytes > capacity) {
    std::memset(destination, 0, capacity);
    return ERANGE;
  }
  std::memmove(destination, source, bytes);
  return EOK;
}

errno_t memcpy_s(void* destination, size_t capacity, const void* source, size_t bytes) {
  return memmove_s(destination, capacity, source, bytes);
}

errno_t strncpy_s(char* destination, size_t capacity, const char* source, size_t length) {
  if (destination == nullptr || source == nullptr) return EINVAL;
  size_t used = 0;
  while (used < length && source[used] != '\0') ++used;
  if (used >= capacity) {
    if (capacity > 0) destination[0] = '\0';
    return ERANGE;
  }
  std::memmove(destination, source, used);
  destination[used] = '\0';
  return EOK;
}

errno_t strcpy_s(char* destination, size_t capacity, const char* source) {
  return strncpy_s(destination, capacity, source, capacity);
}

int sprintf_s(char* destination, size_t capacity, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int written = format_within(destination, capacity, format, arguments);
  va_end(arguments);
  return written;
}

int snprintf_s(char* destination, size_t capacity, size_t length, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int written =
      format_within(destination, length < capacity ? length + 1 : capacity, format, arguments);
  va_end(arguments);
  return written;
}
