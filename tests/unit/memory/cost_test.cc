#include "analysis/cost.h"

#include <array>

#include <gtest/gtest.h>

#include "io/proto.h"
#include "shapewright/model.h"

namespace shapewright::test {
namespace {

constexpr int kBool = 9;

std::string floats(const std::string& name, const Names& dims) {
  return input(name, tensor_type(kFloat, dims));
}
std::string integer(const std::string& name, std::int64_t value) {
  return attribute(name, 2, number(3, value));
}
std::string integers(const std::string& name, const Ints& values) {
  return attribute(name, 7, packed(8, values));
}
std::string graph_named(const std::string& name, const std::string& graph) {
  return attribute(name, 5, nested(6, graph));
}
std::string scalar(const std::string& name, std::int64_t value) {
  return initializer(name, kInt64, {}, nested(9, raw(Ints{value})));
}

OperationCount count_of(const std::string& graph, const std::string& more = "") {
  return OperationCount(Model::from_bytes(model(graph + output("y")) + more).infer());
}

// Of a model with one symbol.
double at(OperationCount count, std::int64_t size) { return count.at(std::array{size}).value(); }

TEST(OperationCount, Convolutions) {
  const std::string x = floats("x", {"1", "8", "n", "10"});
  const std::string strides = integers("strides", {2, 2});
  EXPECT_EQ(at(count_of(x + floats("w", {"6", "4", "3", "3"}) +
                        node("Conv", {"x", "w"}, {"y"}, strides + integer("group", 2))),
               21),
            2 * (6 * 10 * 4) * (4 * 3 * 3));
  EXPECT_EQ(at(count_of(x + floats("w", {"8", "5", "3", "3"}) +
                        node("ConvTranspose", {"x", "w"}, {"y"}, strides)),
               21),
            2 * (8 * 21 * 10) * (5 * 3 * 3));
  EXPECT_EQ(at(count_of(x + node("MaxPool", {"x"}, {"y"}, integers("kernel_shape", {2, 3}))), 21),
            (8 * 20 * 8) * 6);
  EXPECT_EQ(at(count_of(x + node("GlobalAveragePool", {"x"}, {"y"})), 21), 8 * 21 * 10);
}

TEST(OperationCount, MatrixProducts) {
  EXPECT_EQ(count_of(floats("a", {"7", "n"}) + floats("b", {"7", "5"}) +
                     node("Gemm", {"a", "b"}, {"y"}, integer("transA", 1)))
                .formula(),
            "70*n");
  const auto einsum = [](const std::string& equation, const Names& operands) {
    return count_of(floats("a", {"2", "n", "3"}) + floats("b", {"3", "5"}) +
                    floats("c", {"5", "7"}) +
                    node("Einsum", operands, {"y"}, attribute("equation", 3, nested(4, equation))));
  };
  EXPECT_EQ(at(einsum("...k,kj->...j", {"a", "b"}), 11), 2 * 2 * 11 * 3 * 5);
  EXPECT_EQ(at(einsum("bik,kj,jl", {"a", "b", "c"}), 11), 2 * 2 * 11 * (3 * 5 + 5 * 7));
}

TEST(OperationCount, RecurrentLayers) {
  EXPECT_EQ(at(count_of(floats("x", {"n", "2", "3"}) + floats("w", {"1", "20", "3"}) +
                        floats("r", {"1", "20", "5"}) +
                        node("LSTM", {"x", "w", "r"}, {"", "y"}, integer("hidden_size", 5))),
               9),
            2 * 9 * 2 * 20 * (3 + 5));
}

TEST(OperationCount, FusedAttentionIsQuadraticAndDoesNotOverflow) {
  const OperationCount count =
      count_of(floats("q", {"1024", "n", "4096"}) +
                   node("MultiHeadAttention", {"q", "q", "q"}, {"y"},
                        nested(7, "com.microsoft") + integer("num_heads", 32)),
               opset("com.microsoft", 1));
  EXPECT_EQ(count.formula(), "16777216*n*n");
  EXPECT_EQ(at(count, 1 << 20), 0x1p64);
}

TEST(OperationCount, ViewsAndSizeArithmeticAreFree) {
  EXPECT_EQ(count_of(floats("x", {"n", "4"}) + node("Shape", {"x"}, {"s"}) +
                     node("Abs", {"s"}, {"t"}) + node("Reshape", {"x", "t"}, {"y"}))
                .formula(),
            "0");
}

TEST(OperationCount, DataDependentDimsStandAtTheirBound) {
  EXPECT_EQ(
      count_of(floats("x", {"n", "4"}) + node("NonZero", {"x"}, {"i"}) + node("Abs", {"i"}, {"y"}))
          .formula(),
      "12*n");
}

TEST(OperationCount, EachCallOfAFunctionHasItsOwnShapes) {
  EXPECT_EQ(count_of(floats("x", {"n"}) + floats("z", {"100", "n"}) + node("F", {"x"}, {"u"}) +
                         node("F", {"z"}, {"y"}),
                     function("F", call("Relu")))
                .formula(),
            "101*n");
}

TEST(OperationCount, Branches) {
  const std::string branching =
      floats("x", {"n", "n"}) +
      node("If", {"c"}, {"y"},
           graph_named("then_branch", node("MatMul", {"x", "x"}, {"t"}) + output("t")) +
               graph_named("else_branch", node("Relu", {"x"}, {"e"}) + output("e")));
  const OperationCount by_size = count_of(scalar("limit", 50) + node("Size", {"x"}, {"s"}) +
                                          node("Less", {"s", "limit"}, {"c"}) + branching);
  EXPECT_EQ(at(by_size, 7), 2 * 7 * 7 * 7);
  EXPECT_EQ(at(by_size, 8), 8 * 8);
  EXPECT_EQ(at(count_of(input("c", tensor_type(kBool, {})) + branching), 8), 2 * 8 * 8 * 8);
}

TEST(OperationCount, Loops) {
  const std::string loop =
      floats("x", {"n"}) +
      node("Loop", {"trips", "", "x"}, {"y"},
           named("loop") +
               graph_named("body", input("i") + input("on") + input("v") +
                                       node("Relu", {"v"}, {"w"}) + output("on") + output("w")));
  EXPECT_EQ(count_of(node("Size", {"x"}, {"trips"}) + loop).formula(), "n*n");
  EXPECT_EQ(count_of(scalar("trips", 5) + loop).formula(), "5*n");
  const OperationCount endless = count_of(input("trips", tensor_type(kInt64, {})) + loop);
  EXPECT_EQ(endless.formula(), "n");
  ASSERT_EQ(endless.uncounted().size(), 1);
  EXPECT_EQ(endless.uncounted()[0].node, "loop");
}

TEST(OperationCount, NamesTheNodesThatItCannotCount) {
  const OperationCount count = count_of(floats("x", {"n"}) + node("Relu", {"x"}, {"r"}) +
                                        node("Mystery", {"r"}, {"m"}, named("odd")) +
                                        node("Relu", {"m"}, {"y"}, named("next")));
  EXPECT_EQ(count.formula(), "n");
  ASSERT_EQ(count.uncounted().size(), 2);
  EXPECT_EQ(count.uncounted()[0].node, "odd");
  EXPECT_EQ(count.uncounted()[1].node, "next");
}

}  // namespace
}  // namespace shapewright::test
