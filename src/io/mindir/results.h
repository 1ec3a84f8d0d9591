#pragma once

#include "io/mindir/builder.h"
#include "io/mindir/call.h"

namespace shapewright::mindir {

/// Adds the nodes for one operator, and gives its results with their stored dtypes and ranks.
/// Without a translation, the results have the shapes that the file stores.
Item translate_call(Builder& out, const Call& call);

/// The results of an operator as the file stores them, whether or not it has a translation.
Item stored_results(Builder& out, const Call& call);

bool has_translation(std::string_view op);

}  // namespace shapewright::mindir
