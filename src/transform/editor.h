#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "shapewright/fix.h"
#include "transform/patch.h"

namespace shapewright::transform {

class Editor;

/// Turns the editor's module into another. It sees all that the transforms before it did.
using Transform = std::function<void(Editor&)>;
/// Leaves the patch empty if the node needs nothing.
using Rule = std::function<void(Patch&)>;

/// What became of one node.
struct Change {
  std::int32_t id = 0;
  /// For a refusal, the detail is its reason.
  Rewrite entry;
  /// The ids of the nodes in its place.
  std::vector<std::int32_t> successors;
};

/// The main graph as a rule would leave it.
struct Outcome {
  Graph graph;
  std::vector<Change> changes;
  std::vector<Change> refusals;
};

/// Takes an ONNX module through transforms, in memory: `Editor(module).run({a, b}).module()`. The
/// module that it was given stays as it is.
class Editor {
 public:
  /// Throws FileError for a model that could not be written back faithfully.
  explicit Editor(std::shared_ptr<const Module> source,
                  std::shared_ptr<const Registry> registry = nullptr);

  Editor& run(const std::vector<Transform>& transforms);
  /// As it stands, unaffected by later edits. Another editor can go on from it.
  std::shared_ptr<const Module> module() const { return draft_.snapshot(); }

  const Draft& draft() const { return draft_; }
  /// For changes to the model as a whole. Ends the life of the survey.
  Draft& edit();
  /// Lives until the module changes, or until a survey for other sizes is asked for.
  Survey& survey(Sizes sizes = Sizes::kAsChecked);
  /// That of ai.onnx.
  std::int64_t opset() const { return opset_version(draft_.module.opsets, "").value_or(1); }

  /// Offers every node to the rule, but not those inside a node that it has replaced. New nodes are
  /// spelled for the opset `version`. The module stays as it is until the outcome is accepted.
  Outcome attempt(std::string_view name, const Rule& rule, std::int64_t version,
                  Sizes sizes = Sizes::kAsChecked);
  Survey preview(const Outcome& outcome) const;
  /// Also removes the nodes that nothing needs any more. Says whether anything changed.
  bool accept(Outcome outcome);
  /// Attempts and accepts.
  bool patch(std::string_view name, const Rule& rule, Sizes sizes = Sizes::kAsChecked);
  /// Why the last rule that tried left the node as it is; null if none refused.
  const std::string* refusal(const Node& node) const;

  /// What was done, in order.
  std::vector<Rewrite> log;

 private:
  Draft draft_;
  std::shared_ptr<const Registry> registry_;
  std::unique_ptr<Survey> survey_;
  /// By Node::id.
  std::unordered_map<std::int32_t, std::string> refusals_;
};

}  // namespace shapewright::transform
