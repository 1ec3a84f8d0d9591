#include "base/fingerprint.h"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace shapewright {

std::string fingerprint_of(std::string_view bytes, const std::function<void()>& on_chunk) {
  constexpr std::size_t kChunk = std::size_t{16} << 20U;
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  for (std::size_t at = 0; at < bytes.size(); at += kChunk) {
    const std::string_view chunk = bytes.substr(at, kChunk);
    XXH3_128bits_update(&state, chunk.data(), chunk.size());
    if (on_chunk) on_chunk();
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return fmt::format("xxh128:{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace shapewright
