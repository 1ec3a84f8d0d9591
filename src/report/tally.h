#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "shapewright/check.h"

// Long lists, cut down to what fits on one screen.

namespace shapewright {

/// In the order of Engine.
inline constexpr auto kEngineLabels = std::to_array<std::pair<Engine, std::string_view>>({
    {Engine::kAiCore, "AI Core"},
    {Engine::kAiCpu, "AI CPU"},
    {Engine::kHost, "host"},
    {Engine::kFolded, "folded"},
    {Engine::kUnsupported, "unsupported"},
    {Engine::kUnknown, "unknown"},
});

inline std::string_view engine_label(Engine engine) {
  return kEngineLabels.at(static_cast<std::size_t>(engine)).second;
}

using Counts = std::map<std::string_view, std::size_t>;

/// "Conv 53, Relu 49 and 2 more", the most frequent first.
std::string counts_text(const Counts& counts, std::size_t most);

enum class Hints : std::uint8_t {
  kAll,
  kOnce,  ///< A hint that repeats the one above it is left out.
};

/// Unless `verbose`, at most `most_per_code` of each code, and then a count of the rest.
std::string some_diagnostics_text(std::span<const Diagnostic> diagnostics, bool verbose,
                                  std::size_t most_per_code, Hints hints = Hints::kAll);

}  // namespace shapewright
