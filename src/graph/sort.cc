#include "graph/sort.h"

#include <algorithm>
#include <limits>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "base/text.h"
#include "graph/invalid_model.h"

namespace shapewright {
namespace {

constexpr std::size_t kNone = std::numeric_limits<std::size_t>::max();

// For each node, the positions of the nodes it reads from.
class Dependencies {
 public:
  explicit Dependencies(const std::vector<Node>& nodes) {
    index_producers(nodes);
    for (const Node& node : nodes) {
      add_reads(node);
      ends_.push_back(edges_.size());
    }
  }

  std::span<const std::size_t> of(std::size_t node) const {
    return std::span(edges_).first(ends_[node]).subspan(node == 0 ? 0 : ends_[node - 1]);
  }

 private:
  // The table starts at the graph's lowest value, so that many small subgraphs stay cheap.
  void index_producers(const std::vector<Node>& nodes) {
    for (const Node& node : nodes) {
      for (const ValueId value : node.outputs) {
        if (value != kNoValue) lowest_ = std::min(lowest_, value);
      }
    }
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      for (const ValueId value : nodes[i].outputs) {
        if (value == kNoValue) continue;
        const auto slot = static_cast<std::size_t>(value - lowest_);
        if (slot >= producers_.size()) producers_.resize(slot + 1, kNone);
        producers_[slot] = i;
      }
    }
  }

  void add_reads(const Node& node) {
    for (const ValueId value : node.inputs) add_read(value);
    for (const Attribute& attribute : node.attributes) {
      if (!attribute.graph) continue;
      for (const Node& inner : attribute.graph->nodes) add_reads(inner);
      for (const Declaration& output : attribute.graph->outputs) add_read(output.value);
    }
  }

  void add_read(ValueId value) {
    if (value < lowest_) return;
    const auto slot = static_cast<std::size_t>(value - lowest_);
    if (slot < producers_.size() && producers_[slot] != kNone) edges_.push_back(producers_[slot]);
  }

  ValueId lowest_ = std::numeric_limits<ValueId>::max();
  std::vector<std::size_t> producers_;
  std::vector<std::size_t> edges_;
  std::vector<std::size_t> ends_;
};

struct Visit {
  std::size_t node;
  std::span<const std::size_t> unvisited;
};

// Each node on `path` reads from the next, and the last reads from `first`.
[[noreturn]] void fail_on_cycle(const Graph& graph, std::span<const Visit> path,
                                std::size_t first) {
  std::vector<std::string> names = {quote(graph.nodes[first].name)};
  for (std::size_t i = path.size() - 1; path[i].node != first; --i) {
    names.push_back(quote(graph.nodes[path[i].node].name));
  }
  if (names.size() == 1) {
    throw InvalidModel(
        fmt::format("the graph has a cycle: node {} reads its own output", names[0]));
  }
  throw InvalidModel(fmt::format("the graph has a cycle through nodes {}", list_some(names, 6)));
}

}  // namespace

void sort_nodes(Graph& graph) {
  enum class State : std::uint8_t { kWaiting, kOnPath, kPlaced };
  const Dependencies dependencies(graph.nodes);
  std::vector<State> states(graph.nodes.size(), State::kWaiting);
  std::vector<Node> sorted;
  sorted.reserve(graph.nodes.size());

  std::vector<Visit> path;
  const auto visit = [&](std::size_t node) {
    if (states[node] == State::kOnPath) fail_on_cycle(graph, path, node);
    if (states[node] == State::kPlaced) return;
    states[node] = State::kOnPath;
    path.push_back({node, dependencies.of(node)});
  };
  for (std::size_t root = 0; root < graph.nodes.size(); ++root) {
    visit(root);
    while (!path.empty()) {
      Visit& top = path.back();
      if (top.unvisited.empty()) {
        states[top.node] = State::kPlaced;
        sorted.push_back(std::move(graph.nodes[top.node]));
        path.pop_back();
      } else {
        visit(std::exchange(top.unvisited, top.unvisited.subspan(1)).front());
      }
    }
  }
  graph.nodes = std::move(sorted);
}

}  // namespace shapewright
