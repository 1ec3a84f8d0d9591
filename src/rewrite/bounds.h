#pragma once

#include <vector>

#include "rewrite/survey.h"
#include "symbolic/interval.h"

namespace shapewright::rewrite {

/// By ValueId: an interval that holds every element of an integer tensor, on every run.
std::vector<symbolic::Interval> bound_integers(const Survey& survey);

}  // namespace shapewright::rewrite
