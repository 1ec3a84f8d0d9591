#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace shapewright::emulator::host {

/// The size of the largest struct in the macro style that this operator has, or 0.
size_t largest_tiling_struct(const std::string& op);
/// The keys that have a struct of their own.
std::vector<uint64_t> keys_with_structs(const std::string& op);
/// For Variant::tiling_structs.
std::string declare_tiling_structs(const std::string& op, std::optional<uint64_t> key);

}  // namespace shapewright::emulator::host
