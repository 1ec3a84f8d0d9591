#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "symbolic/size_set.h"

namespace shapewright {

/// A set that is not empty, in words: "height >= 25 and height % 32 is 0 or 25..31". It leaves out
/// what `declared` already says.
std::string describe_sizes(std::string_view symbol, const symbolic::SizeSet& sizes,
                           symbolic::Interval declared);

/// The smallest number whose multiples are all members, as far as the set reaches; 0 if none is.
std::int64_t safe_multiple(const symbolic::SizeSet& sizes);

}  // namespace shapewright
