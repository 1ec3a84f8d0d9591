#pragma once

namespace shapewright::emulator::host {

/// A line of the user's source. As a default argument, here() is the line of the call.
struct Site {
  const char* file = "";
  int line = 0;

  static constexpr Site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }
};

}  // namespace shapewright::emulator::host

#define SHAPEWRIGHT_HOST_JOIN_TOKENS(a, b) a##b
#define SHAPEWRIGHT_HOST_JOIN(a, b) SHAPEWRIGHT_HOST_JOIN_TOKENS(a, b)
/// Starts the definition of a variable that exists to register something when its file is loaded.
#define SHAPEWRIGHT_ON_LOAD \
  [[maybe_unused]] static const auto SHAPEWRIGHT_HOST_JOIN(shapewright_on_load_, __COUNTER__)
