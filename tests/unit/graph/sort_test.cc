#include "graph/sort.h"

#include <algorithm>
#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "graph/invalid_model.h"

namespace shapewright {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Its id is the value it makes.
Node make_node(ValueId output, std::vector<ValueId> inputs, std::string_view name = "") {
  return {.id = output, .name = name, .inputs = std::move(inputs), .outputs = {output}};
}

std::vector<std::int32_t> sorted_ids(Graph graph) {
  sort_nodes(graph);
  std::vector<std::int32_t> ids;
  for (const Node& node : graph.nodes) ids.push_back(node.id);
  return ids;
}

TEST(Sort, MovesOnlyWhatIsReadTooEarly) {
  const Graph graph{.nodes = {make_node(5, {}), make_node(1, {3, kNoValue, 99}), make_node(4, {}),
                              make_node(3, {0}), make_node(2, {})}};
  EXPECT_THAT(sorted_ids(graph), ElementsAre(5, 3, 1, 4, 2));
}

TEST(Sort, CountsWhatSubgraphsReadOrReturn) {
  const auto inner = std::make_shared<Graph>(Graph{.outputs = {{.value = 2}}});
  const auto outer = std::make_shared<Graph>(Graph{.nodes = {make_node(9, {1})}});
  outer->nodes[0].attributes.push_back({.graph = inner});
  Graph graph{.nodes = {make_node(0, {}), make_node(1, {}), make_node(2, {})}};
  graph.nodes[0].attributes.push_back({.graph = outer});
  EXPECT_THAT(sorted_ids(graph), ElementsAre(1, 2, 0));
}

TEST(Sort, ShuffledGraphsComeOutSortedAndThenStay) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Graph graph{.nodes = {make_node(0, {})}};
    for (ValueId id = 1; id < 30; ++id) {
      std::uniform_int_distribution<ValueId> earlier(0, id - 1);
      graph.nodes.push_back(make_node(id, {earlier(random), earlier(random)}));
    }
    std::ranges::shuffle(graph.nodes, random);
    sort_nodes(graph);
    std::vector<ValueId> made;
    for (const Node& node : graph.nodes) {
      for (const ValueId input : node.inputs) ASSERT_EQ(std::ranges::count(made, input), 1);
      made.push_back(node.id);
    }
    ASSERT_EQ(made.size(), 30);
    ASSERT_EQ(sorted_ids(graph), made);
  }
}

TEST(Sort, ALongReversedChainNeedsNoDeepStack) {
  std::vector<std::int32_t> expected(300'000);
  std::iota(expected.begin(), expected.end(), 1);
  Graph graph;
  for (ValueId id = expected.back(); id > 0; --id) graph.nodes.push_back(make_node(id, {id - 1}));
  EXPECT_TRUE(sorted_ids(std::move(graph)) == expected);
}

TEST(Sort, NamesTheNodesOnACycleAndNoOthers) {
  const Graph graph{.nodes = {make_node(0, {1}, "after"), make_node(1, {4, 3}, "a"),
                              make_node(2, {1}, "b"), make_node(3, {2}, "c"),
                              make_node(4, {}, "before")}};
  EXPECT_THAT([&] { sorted_ids(graph); },
              ThrowsMessage<InvalidModel>(testing::EndsWith(R"(nodes "a", "b", "c")")));
  EXPECT_THAT([] { sorted_ids({.nodes = {make_node(0, {0}, "a")}}); },
              ThrowsMessage<InvalidModel>(HasSubstr(R"("a" reads its own output)")));
}

}  // namespace
}  // namespace shapewright
