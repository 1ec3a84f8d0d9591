#pragma once

// The bounds-checked C functions that operators use.

#include <cstddef>

using errno_t = int;

#ifndef EOK
#define EOK 0
#endif

errno_t memset_s(void* destination, size_t capacity, int byte, size_t bytes);
errno_t memcpy_s(void* destination, size_t capacity, const void* source, size_t bytes);
errno_t memmove_s(void* destination, size_t capacity, const void* source, size_t bytes);
errno_t strcpy_s(char* destination, size_t capacity, const char* source);
errno_t strncpy_s(char* destination, size_t capacity, const char* source, size_t length);
/// The length, or -1 if the text does not fit.
int sprintf_s(char* destination, size_t capacity, const char* format, ...);
int snprintf_s(char* destination, size_t capacity, size_t length, const char* format, ...);
