#pragma once

#include <functional>

#include "graph/graph.h"

namespace shapewright {

/// The initializers and tensor attributes of the main graph, its subgraphs and the functions.
void for_each_constant(const Module& module, const std::function<void(const Constant&)>& visit);

}  // namespace shapewright
