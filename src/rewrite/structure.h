#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/onnx/draft.h"
#include "rewrite/survey.h"
#include "shapewright/fix.h"

// Changes to a model as a whole. Each appends what it did to `log`.

namespace shapewright::rewrite {

using Log = std::vector<Rewrite>;

/// Throws UsageError if that would make the model too large.
void inline_functions(onnx::Draft& draft, Log& log);

/// Declares the inputs as `inference` has them. Says whether any changed.
bool declare_inputs(onnx::Draft& draft, const InferResult& inference, Log& log);
/// Records in the inputs the sizes and ranges that `options` state, since rewrites may rest on
/// them.
void record_ranges(onnx::Draft& draft, const InferOptions& options);
/// Declares each dim of an output that is now a number.
void declare_outputs(onnx::Draft& draft, const InferResult& inference);

/// Makes these tensors the outputs, and drops the inputs that they do not need. Throws UsageError.
void cut_at(onnx::Draft& draft, const Survey& survey, std::span<const std::string> names, Log& log);

/// Removes the nodes, initializers and `value_info` that no output needs, and gives the nodes.
std::vector<Node> prune(onnx::Draft& draft);

/// Leaves one import for each domain in use.
void drop_imports(onnx::Draft& draft, Log& log);

}  // namespace shapewright::rewrite
