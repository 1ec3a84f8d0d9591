#include "graph/nesting.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <fmt/core.h>

#include "base/text.h"
#include "graph/invalid_model.h"

namespace shapewright {
namespace {

// Of a graph with its calls inlined. The count is a double so that it cannot overflow.
struct Extent {
  int depth = 0;
  double nodes = 0;
};

int wrapper_depth(const Graph& graph) {
  std::size_t depth = 0;
  for (const auto* declarations : {&graph.inputs, &graph.outputs, &graph.claims}) {
    for (const Declaration& d : *declarations) depth = std::max(depth, d.type.wrappers.size());
  }
  return static_cast<int>(depth);
}

class CallWalker {
 public:
  explicit CallWalker(const std::vector<Function>& functions) {
    for (const Function& f : functions) {
      if (!callees_.try_emplace({f.name, f.domain, f.overload}, Callee{&f}).second) {
        throw InvalidModel(fmt::format("function {} is defined twice", quote(f.name)));
      }
    }
  }

  void measure_functions() {
    for (auto& [key, callee] : callees_) measure(callee, 1);
  }

  // `level` counts the levels around the graph; the result, those inside it.
  Extent measure(const Graph& graph, int level) {
    check_depth(level);
    Extent total{.depth = wrapper_depth(graph)};
    for (const Node& node : graph.nodes) {
      Extent inner = measure(node.attributes, level);
      const auto callee = callees_.find({node.op, node.domain, node.overload});
      if (callee != callees_.end()) inner = call(measure(callee->second, level + 1), inner);
      total.depth = std::max(total.depth, inner.depth);
      total.nodes += 1 + inner.nodes;
    }
    check_depth(level + total.depth);
    return total;
  }

 private:
  struct Callee {
    const Function* function;
    std::optional<Extent> extent;
  };

  // At worst every node of a body, the deepest included, runs the graphs that are passed to it.
  static Extent call(Extent body, Extent arguments) {
    constexpr double kCap = 1e15;
    return {body.depth + arguments.depth, std::min(body.nodes * (1 + arguments.nodes), kCap)};
  }

  Extent measure(const std::vector<Attribute>& attributes, int level) {
    Extent total;
    for (const Attribute& attribute : attributes) {
      if (!attribute.graph) continue;
      const Extent inner = measure(*attribute.graph, level + 1);
      total.depth = std::max(total.depth, inner.depth + 1);
      total.nodes += inner.nodes;
    }
    return total;
  }

  Extent measure(Callee& callee, int level) {
    if (callee.extent) return *callee.extent;
    const Function& function = *callee.function;
    refuse_recursion(function);
    path_.push_back(&function);
    Extent extent = call(measure(function.body, level), measure(function.defaults, level));
    path_.pop_back();
    ++extent.depth;
    callee.extent = extent;
    return extent;
  }

  void refuse_recursion(const Function& function) const {
    auto caller = std::ranges::find(path_, &function);
    if (caller == path_.end()) return;
    std::vector<std::string> others;
    while (++caller != path_.end()) others.push_back(quote((*caller)->name));
    throw InvalidModel(fmt::format("function {} is recursive: it calls itself{}{}",
                                   quote(function.name), others.empty() ? "" : " through ",
                                   list_some(others, 6)));
  }

  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, Callee> callees_;
  std::vector<const Function*> path_;
};

}  // namespace

void check_depth(int depth) {
  if (depth <= kMaxNesting) return;
  throw InvalidModel(fmt::format(
      "subgraphs, function calls and types are nested too deep (over {} levels)", kMaxNesting));
}

void check_nesting(const Module& module) {
  CallWalker walker(module.functions);
  walker.measure_functions();
  const double added = walker.measure(module.graph, 0).nodes - module.node_count;
  if (added > static_cast<double>(kMaxInlinedNodes)) {
    throw InvalidModel(
        fmt::format("its function calls expand to more than {} nodes", kMaxInlinedNodes));
  }
}

}  // namespace shapewright
