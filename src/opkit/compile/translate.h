#pragma once

#include "opkit/compile/built_operator.h"
#include "opkit/compile/protocol.h"

// Between the library's types and the runner's.

namespace shapewright::opkit {

Description description_of(const wire::Operator& op);
/// It holds only the data that `verb` needs, and names no library. Throws UsageError.
wire::Request request_for(wire::Verb verb, const wire::Operator& op, const Call& call,
                          const RunOptions& options = {});
std::vector<Operand> outputs_of(const wire::Reply& reply, const wire::Operator& op);
/// Empty unless every output came with its data.
std::vector<Tensor> tensors_of(const wire::Reply& reply);
std::optional<OpTimeline> timing_of(const wire::Reply& reply);

}  // namespace shapewright::opkit
