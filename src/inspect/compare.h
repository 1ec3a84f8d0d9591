#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "graph/graph.h"
#include "shapewright/inspect.h"

// A file against the model that it was made from.

namespace shapewright::inspection {

/// What the comparison needs of a Model, which belongs to a higher layer.
struct SourceModel {
  const Module* module = nullptr;
  std::function<InferResult(const InferOptions&)> infer;
  std::function<CheckResult(const CheckOptions&)> check;
};

/// Finds the source nodes behind the name of a compiled op.
class Tracer {
 public:
  /// The name must outlive the tracer.
  void add(std::string_view node);
  /// Empty when the name gives no clear answer.
  std::vector<std::string> nodes_of(std::string_view op) const;

 private:
  std::string_view longest_prefix(std::string_view text) const;

  std::unordered_set<std::string_view> nodes_;
  std::set<std::size_t, std::greater<>> lengths_;
};

/// Traces the ops, compares the outputs and scores the placement. Gives a tracer for other names.
Tracer compare(const SourceModel& model, const InspectOptions& options, InspectResult& result);

/// `expected` is the model at the sizes of the file's inputs, in `gear` if there are gears.
void compare_outputs(const Module& module, const InferResult& expected,
                     std::optional<std::size_t> gear, InspectResult& result);
/// The same for the shapes alone, in another gear.
void compare_gear(const InferResult& expected, std::size_t gear, InspectResult& result);

/// Adds what is worth the user's attention to the diagnostics, and sorts them.
void add_findings(const Tracer& tracer, InspectResult& result);

}  // namespace shapewright::inspection
