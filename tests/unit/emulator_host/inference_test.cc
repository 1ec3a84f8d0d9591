#include "emulator_host/support.h"
#include "infershape_broadcast_util.h"
#include "log/log.h"
#include "register/op_def_registry.h"

namespace shapewright::emulator::test {
namespace {

using ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_INT32, ge::GRAPH_SUCCESS;
using gert::InferShapeContext;
using testing::ElementsAre, testing::IsEmpty;

std::function<ge::graphStatus(InferShapeContext*)> shape_rule;

struct Probe : ops::OpDef {
  explicit Probe(const char* name) : OpDef(name) {
    Input("x").DataType({DT_FLOAT16, DT_FLOAT16, DT_FLOAT});
    Input("axes").ParamType(ops::OPTIONAL).DataTypeList({DT_INT32}).ValueDepend(ops::OPTIONAL);
    Input("more").ParamType(ops::DYNAMIC).Follow("x");
    Output("y").DataType({DT_FLOAT16, DT_FLOAT, DT_FLOAT});
    Attr("keep").AttrType(ops::OPTIONAL).Bool(false);
    Attr("to").AttrType(ops::OPTIONAL).Int(DT_FLOAT);
    Attr("scale").AttrType(ops::OPTIONAL).Float(1.5);
    Attr("mode").AttrType(ops::OPTIONAL).String("mean");
    Attr("pads").AttrType(ops::OPTIONAL).ListInt({3, 4});
    Attr("rows").AttrType(ops::OPTIONAL).ListListInt({{1}, {2, 5}});
    SetInferShape([](InferShapeContext* context) { return shape_rule(context); });
    SetInferDataType([](gert::InferDataTypeContext* context) {
      return context->SetOutputDataType(0,
                                        static_cast<ge::DataType>(*context->GetAttrs()->GetInt(1)));
    });
    SetInferShapeRange([](gert::InferShapeRangeContext* context) {
      *context->GetOutputShapeRange(0)->GetMin() = {0};
      *context->GetOutputShapeRange(0)->GetMax() = {
          context->GetInputShapeRange(0)->GetMax()->GetDim(0)};
      return GRAPH_SUCCESS;
    });
  }
};
OP_ADD(Probe);

IMPL_OP_INFERSHAPE(Undefined).InferShape(Ops::Base::InferShape4Broadcast);

Call probe(const Sizes& shape = {2, 3}) { return {"Probe", {{"x", "float32", shape}}}; }

/// Infers with `body` as InferShape.
Inference with(const std::function<void(InferShapeContext&, gert::Shape&)>& body,
               const Call& call = probe()) {
  shape_rule = [body](InferShapeContext* context) {
    body(*context, *context->GetOutputShape(0));
    return GRAPH_SUCCESS;
  };
  return infer(call);
}

void copy_shape(InferShapeContext& context, gert::Shape& y) { y = *context.GetInputShape(0); }

TEST(InferShape, UnknownsAndEmptinessPassThrough) {
  for (const Sizes& shape : {Sizes{}, {0, 3}, {-1, 4}, {-2}}) {
    const Inference result = with(copy_shape, probe(shape));
    EXPECT_THAT(result.findings, IsEmpty());
    EXPECT_EQ(result.outputs[0].shape, shape);
  }
}

TEST(InferShape, IndexesCountPresentInputsAndPortsCountDeclaredOnes) {
  Call call = probe();
  call.inputs = {{"more", "float32", {7}}, {"more", "float32", {8}}, call.inputs[0]};
  const auto look = [](InferShapeContext& context, gert::Shape& y) {
    EXPECT_EQ(context.GetOptionalInputShape(1), nullptr);
    EXPECT_EQ(context.GetDynamicInputShape(2, 2), nullptr);
    EXPECT_EQ(context.GetInputShape(3), nullptr);
    y = {context.GetInputShape(1)->GetDim(0), context.GetDynamicInputShape(2, 1)->GetDim(0),
         static_cast<int64_t>(context.GetIrInputInstanceInfo(2)->GetInstanceNum())};
  };
  EXPECT_THAT(with(look, call).outputs[0].shape, ElementsAre(7, 8, 2));
}

TEST(InferShape, TheLogIsTheReasonForAFailure) {
  const int line = __LINE__ + 3;
  shape_rule = [](InferShapeContext* context) {
    const size_t rank = context->GetInputShape(0)->GetDimNum();
    OP_CHECK_IF(rank != 1, OP_LOGE(context, "rank is %zu.", rank), return ge::GRAPH_FAILED);
    OP_CHECK_NULL_WITH_CONTEXT(context, context->GetInputShape(1));
    return GRAPH_SUCCESS;
  };
  const std::vector<Finding> findings = infer(probe()).findings;
  ASSERT_TRUE(finds(findings, "error infer-failed", "InferShape failed: rank is 2"));
  EXPECT_EQ(findings[0].line, line);
  EXPECT_EQ(findings[0].file, __FILE__);
  EXPECT_TRUE(finds(infer(probe({1})).findings, "error infer-failed", "GetInputShape(1) is null"));
  EXPECT_TRUE(finds(with([](auto&, auto&) { throw std::range_error("odd"); }).findings,
                    "error host-exception", "odd"));
}

TEST(InferShape, SetDimNeedsSetDimNumBeforeOrAfter) {
  const auto fill = [](InferShapeContext&, gert::Shape& y) {
    y.SetDim(0, 4);
    y.SetDim(1, 5);
  };
  EXPECT_TRUE(finds(with(fill).findings, "error shape-misuse", "y ends up with the shape [4]"));
  const Inference mended = with([&](InferShapeContext& context, gert::Shape& y) {
    fill(context, y);
    y.SetDimNum(2);
  });
  EXPECT_THAT(mended.findings, IsEmpty());
  EXPECT_THAT(mended.outputs[0].shape, ElementsAre(4, 5));
}

TEST(InferShape, OtherTrapsOfShapesAreFound) {
  EXPECT_TRUE(finds(with([](auto&, auto&) {}).findings, "warning bad-inference", "y unset"));
  EXPECT_TRUE(finds(with([](auto&, gert::Shape& y) { y = {3, -2}; }).findings,
                    "error bad-inference", "[3, -2]"));
  EXPECT_TRUE(finds(with([](auto&, gert::Shape& y) { y.SetDimNum(26); }).findings,
                    "error shape-misuse", "25 dims"));
  const auto flatten = [](InferShapeContext& c, gert::Shape& y) {
    y = {c.GetInputShape(0)->GetShapeSize()};
  };
  EXPECT_TRUE(finds(with(flatten, probe({-1, -1})).findings, "warning shape-misuse", "is 1"));
  EXPECT_THAT(with(flatten).findings, IsEmpty());
  const auto second = [](InferShapeContext& c, gert::Shape& y) {
    y = {c.GetInputShape(0)->GetDim(1)};
  };
  EXPECT_TRUE(finds(with(second, probe({4})).findings, "warning shape-misuse", "past its rank"));
  EXPECT_THAT(with(second).findings, IsEmpty());
  EXPECT_EQ((gert::Shape{1LL << 40, 1LL << 40}.GetShapeSize()), INT64_MIN);
}

TEST(InferShape, TheCallersOutputFillsInAndWins) {
  Call call = probe({-1, 3});
  call.outputs = {{"y", "", {5, -1}}};
  EXPECT_THAT(with(copy_shape, call).outputs[0].shape, ElementsAre(5, 3));
  call.outputs[0].shape = {5, 4};
  const Inference result = with(copy_shape, call);
  EXPECT_THAT(result.outputs[0].shape, ElementsAre(5, 4));
  EXPECT_TRUE(finds(result.findings, "warning bad-inference", "[-1, 3]"));
}

TEST(InferShape, ValuesAreNullUnlessKnownAndMustBeDeclared) {
  Call call = probe({2, 3, 4});
  call.inputs.push_back({"axes", "int32", {2}});
  shape_rule = Ops::Base::InferShape4Reduce;
  EXPECT_THAT(infer(call).outputs[0].shape, ElementsAre(-2));
  call.inputs[1] = make_tensor("axes", "int32", {2}, std::vector{0, -1});
  EXPECT_THAT(infer(call).findings, IsEmpty());
  EXPECT_THAT(infer(call).outputs[0].shape, ElementsAre(3));
  call.attributes["keep"] = true;
  EXPECT_THAT(infer(call).outputs[0].shape, ElementsAre(1, 3, 1));

  call.inputs[0] = make_tensor("x", "float32", {}, std::vector{6.0F});
  const auto peek = [](InferShapeContext& c, gert::Shape& y) {
    y = {static_cast<int64_t>(*c.GetInputTensor(0)->GetData<float>())};
  };
  EXPECT_TRUE(finds(with(peek, call).findings, "warning value-dependency", "values of x"));
}

TEST(InferShape, BroadcastingNeedsNoDefinition) {
  const auto of = [](const Sizes& a, const Sizes& b) {
    return infer({"Undefined", {{"", "int8", a}, {"", "int8", b}}});
  };
  EXPECT_THAT(of({5, 1, -1, -1, 1}, {0, 4, 1, -1}).outputs[0].shape, ElementsAre(5, 0, 4, -1, -1));
  EXPECT_THAT(of({}, {-2}).outputs[0].shape, ElementsAre(-2));
  EXPECT_TRUE(finds(of({2}, {3}).findings, "error infer-failed", "[2] and [3]"));
}

TEST(Attributes, AreReadByIndex) {
  Call call = probe();
  call.attributes = {{"scale", 2}, {"mode", "sum"}};
  const auto look = [](InferShapeContext& context, gert::Shape& y) {
    const gert::RuntimeAttrs& attrs = *context.GetAttrs();
    EXPECT_EQ(*attrs.GetFloat(2), 2.0F);
    EXPECT_STREQ(attrs.GetStr(3), "sum");
    EXPECT_EQ(attrs.GetAttrPointer<gert::ContinuousVector>(4)->GetSize(), 2U);
    EXPECT_EQ(attrs.GetInt(6), nullptr);
    y = {attrs.GetListInt(4)->GetData()[1],
         static_cast<const int64_t*>(attrs.GetListListInt(5)->Get(1)->GetData())[1]};
  };
  const Inference result = with(look, call);
  EXPECT_THAT(result.findings, IsEmpty());
  EXPECT_THAT(result.outputs[0].shape, ElementsAre(4, 5));
}

template <typename T>
std::vector<Finding> read_as(size_t index, int64_t to = DT_FLOAT) {
  Call call = probe();
  call.inputs[0].dtype = "";
  call.attributes["to"] = to;
  const auto read = [&](InferShapeContext& context, gert::Shape& y) {
    EXPECT_NE(context.GetAttrs()->GetAttrPointer<T>(index), nullptr);
    y.SetScalar();
  };
  return with(read, call).findings;
}

TEST(Attributes, TheWrongTypeIsFoundWhenItChangesTheValue) {
  const std::string wrong = "error attribute-type";
  EXPECT_THAT(read_as<int32_t>(1, -7), IsEmpty());
  EXPECT_TRUE(finds(read_as<int32_t>(1, 1LL << 31), wrong, "read as int32_t"));
  EXPECT_TRUE(finds(read_as<int64_t>(0), wrong, "keep, of the type bool"));
  EXPECT_TRUE(finds(read_as<double>(2), wrong, "read as double"));
  EXPECT_TRUE(finds(read_as<float>(1), wrong, "read as float"));
  EXPECT_TRUE(finds(read_as<int64_t>(4), wrong, "list_int"));
  EXPECT_TRUE(finds(read_as<gert::TypedContinuousVector<int32_t>>(4), wrong, "list of int32_t"));
}

TEST(InferDataType, MustAgreeWithTheDefinition) {
  Call call = probe();
  call.attributes["to"] = int64_t{DT_FLOAT16};
  EXPECT_TRUE(
      finds(with(copy_shape, call).findings, "error bad-inference", "y float16 for x float32"));
  call.inputs[0].dtype = "float16";
  EXPECT_EQ(with(copy_shape, call).outputs[0].dtype, "float16");
  call.attributes["to"] = 99;
  EXPECT_TRUE(finds(with(copy_shape, call).findings, "error bad-inference", "no dtype"));
  call.inputs[0].dtype = "int8";
  EXPECT_TRUE(finds(with(copy_shape, call).findings, "error unsupported-dtype", "x int8"));
}

TEST(InferShapeRange, GivesBothEnds) {
  const RangeInference result = infer_ranges(probe({-1}), {{{1}, {9}}});
  EXPECT_THAT(result.findings, IsEmpty());
  EXPECT_THAT(result.outputs[0].min, ElementsAre(0));
  EXPECT_THAT(result.outputs[0].max, ElementsAre(9));
  EXPECT_THROW(infer_ranges(probe({-1}), {{{9}, {1}}}), std::invalid_argument);
  EXPECT_THROW(infer_ranges(probe({-1}), {}), std::invalid_argument);
}

}  // namespace
}  // namespace shapewright::emulator::test
