#include "io/mindir/reader.h"

#include <algorithm>

namespace shapewright {

// Field 1 is the IR version, such as "0.1.1". A GE model starts with a string too, its name, but
// goes on with a number where MindIR has the producer's name.
bool is_mindir(std::string_view bytes) {
  constexpr std::string_view kStart = "\x0a\x05#.#.#\x12";
  if (bytes.size() < 4) return false;
  const std::size_t size = std::min(bytes.size(), kStart.size());
  return std::ranges::equal(bytes.substr(0, size), kStart.substr(0, size),
                            [](char byte, char wanted) {
                              return wanted == '#' ? byte >= '0' && byte <= '9' : byte == wanted;
                            });
}

// Each encrypted block starts with a little-endian number that tells the cipher.
bool is_encrypted_mindir(std::string_view bytes) {
  return bytes.size() >= 4 && bytes.substr(1, 3) == "\x5e\x3a\x7f" &&
         std::string_view("\xd8\xd9\xda").find(bytes[0]) != std::string_view::npos;
}

}  // namespace shapewright
