#pragma once

#include <span>
#include <string>

#include "transform/editor.h"

// Transforms of a model as a whole.

namespace shapewright::transform {

/// Initializers that are also inputs become only constants.
void freeze_initializers(Editor& editor);
/// Throws UsageError if that would make the model too large.
void inline_functions(Editor& editor);

/// Declares the inputs as `inference` has them.
void declare_inputs(Editor& editor, const InferResult& inference);
/// Records in the inputs the sizes and ranges that `options` state for the model's file, since
/// rewrites may rest on them.
void record_ranges(Editor& editor, const InferOptions& options);
/// Declares each dim of an output that is now a number.
void declare_outputs(Editor& editor);

/// Makes these tensors the outputs, and drops the inputs that they do not need. Throws UsageError.
void cut_at(Editor& editor, std::span<const std::string> names);

/// Removes what no output needs, with an entry in the log for each node.
void remove_unused(Editor& editor);

/// Leaves one import for each domain in use.
void drop_imports(Editor& editor);

}  // namespace shapewright::transform
