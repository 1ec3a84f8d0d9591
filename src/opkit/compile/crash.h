#pragma once

#include <string>

#include "opkit/compile/cache.h"
#include "opkit/compile/process.h"
#include "opkit/compile/protocol.h"

namespace shapewright::opkit {

/// Why a runner died, and at which line of the user's. Takes what the runner said about that out of
/// `output`, which leaves what the operator and the sanitizers printed.
wire::Finding explain_death(const Ending& ending, std::string& output, wire::Verb verb,
                            const Cache& cache);

}  // namespace shapewright::opkit
