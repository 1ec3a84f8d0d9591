#include "transform/editor.h"

#include <algorithm>
#include <utility>

#include "graph/prune.h"

namespace shapewright::transform {
namespace {

// One rule's way through a graph.
struct Sweep {
  Draft& draft;
  const Survey& survey;
  std::int64_t opset;
  std::string_view name;
  const Rule& rule;
  Outcome& outcome;
  Patch::Inputs inputs;

  bool offer(Patch& patch) {
    patch.rule = name;
    const auto change = [&](std::string detail) {
      return Change{patch.node.id,
                    {std::string(patch.rule), std::string(patch.node.name),
                     std::string(patch.node.op), patch.is_exact, std::move(detail)}};
    };
    try {
      rule(patch);
      if (!patch.finish()) return false;
      outcome.changes.push_back(change(patch.detail));
      return true;
    } catch (const Cannot& reason) {
      outcome.refusals.push_back(change(reason.what()));
    } catch (const SizeOverflowError& reason) {
      outcome.refusals.push_back(change(reason.what()));
    }
    return false;
  }

  void splice(Graph& added, Graph& into) {
    for (Node& each : added.nodes) {
      outcome.changes.back().successors.push_back(each.id);
      into.nodes.push_back(std::move(each));
    }
    for (Initializer& each : added.initializers) into.initializers.push_back(std::move(each));
    for (Declaration& each : added.outputs) into.outputs.push_back(std::move(each));
    for (Declaration& each : added.inputs) {
      if (std::ranges::count(outcome.graph.inputs, each.value, &Declaration::value) == 0)
        outcome.graph.inputs.push_back(std::move(each));
    }
  }

  void visit(Graph& graph) {
    for (Node& node : std::exchange(graph.nodes, {})) {
      Patch patch(draft, survey, node, opset, inputs, &graph == &outcome.graph);
      if (offer(patch)) {
        splice(patch.added, graph);
        continue;
      }
      for (const Attribute& attribute : node.attributes) {
        if (attribute.graph) visit(*attribute.graph);
      }
      graph.nodes.push_back(std::move(node));
    }
  }
};

}  // namespace

Editor::Editor(std::shared_ptr<const Module> source, std::shared_ptr<const Registry> registry)
    : draft_(std::move(source)), registry_(std::move(registry)) {}

Editor& Editor::run(const std::vector<Transform>& transforms) {
  for (const Transform& each : transforms) each(*this);
  return *this;
}

Draft& Editor::edit() {
  survey_.reset();
  return draft_;
}

Survey& Editor::survey(Sizes sizes) {
  if (!survey_ || survey_->sizes() != sizes) {
    survey_.reset();
    survey_ = std::make_unique<Survey>(module(), registry_, sizes);
  }
  return *survey_;
}

Outcome Editor::attempt(std::string_view name, const Rule& rule, std::int64_t version,
                        Sizes sizes) {
  Outcome outcome{onnx::deep_copy(draft_.module.graph)};
  Sweep sweep{draft_, survey(sizes), version, name, rule, outcome};
  for (const Declaration& input : outcome.graph.inputs)
    sweep.inputs.emplace(draft_.module.name_of(input.value), input);
  sweep.visit(outcome.graph);
  return outcome;
}

Survey Editor::preview(const Outcome& outcome) const {
  auto trial = std::make_shared<Module>(draft_.module);
  trial->graph = onnx::deep_copy(outcome.graph);
  return {std::move(trial), registry_, Sizes::kAsChecked};
}

bool Editor::accept(Outcome outcome) {
  for (Change& refused : outcome.refusals) refusals_[refused.id] = std::move(refused.entry.detail);
  for (Change& change : outcome.changes) {
    refusals_.erase(change.id);
    log.push_back(std::move(change.entry));
  }
  if (outcome.changes.empty()) return false;
  edit().module.graph = std::move(outcome.graph);
  prune(draft_.module);
  return true;
}

bool Editor::patch(std::string_view name, const Rule& rule, Sizes sizes) {
  return accept(attempt(name, rule, opset(), sizes));
}

const std::string* Editor::refusal(const Node& node) const {
  const auto found = refusals_.find(node.id);
  return found == refusals_.end() ? nullptr : &found->second;
}

}  // namespace shapewright::transform
