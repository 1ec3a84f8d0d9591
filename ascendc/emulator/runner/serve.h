#pragma once

#include "opkit/compile/protocol.h"

namespace shapewright::runner {

/// Loads the libraries that `request` names, and does what it asks.
wire::Reply serve(const wire::Request& request);

}  // namespace shapewright::runner
