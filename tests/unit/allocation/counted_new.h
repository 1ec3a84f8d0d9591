#pragma once

#include <cstddef>

namespace shapewright::test {

/// The calls of operator new so far, in a program that links counted_new.cc, which replaces it.
std::size_t allocation_count();

}  // namespace shapewright::test
