#pragma once

#include <optional>
#include <span>
#include <vector>

#include "custom/plugin/sampler.h"

namespace shapewright::custom {

/// Conditions that all hold at exactly the accepted samples, of which there must be one.
std::optional<std::vector<Condition>> fit_requirements(const Sampler& sampler);

/// Whether that is so of these conditions.
bool tell_apart(std::span<const Condition> conditions, const Samples& samples);

}  // namespace shapewright::custom
