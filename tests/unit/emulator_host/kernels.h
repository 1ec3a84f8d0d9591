#pragma once

#include <cstdint>

namespace shapewright::emulator::test {

// The tiling data of both is one uint32_t.

/// (list, optional bias, y): the list's tensors end to end, plus the bias.
void join_parts(std::uint8_t* const* arguments);
/// (x, y): y[0] = x[0] + the tiling data.
void bump_first(std::uint8_t* const* arguments);

}  // namespace shapewright::emulator::test
