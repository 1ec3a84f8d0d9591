#include "emulator_host/support.h"
#include "op_host/tiling_templates_registry.h"

namespace shapewright::emulator::test {
namespace {

using ge::GRAPH_SUCCESS;
using gert::TilingContext;
using platform_ascendc::CoreMemType;
using testing::ElementsAre, testing::HasSubstr, testing::IsEmpty;

BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(uint16_t, small);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(Outer)
TILING_DATA_FIELD_DEF(int8_t, flag);
TILING_DATA_FIELD_DEF_ARR(float, 2, scales);
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
TILING_DATA_FIELD_DEF(size_t, length);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(Tiled, Outer)
REGISTER_TILING_DATA_CLASS(Tiled_7, Inner)

struct CompileInfo {
  uint32_t cores;
};

std::function<void(TilingContext&)> tiling_rule;

struct Tiled : ops::OpDef {
  explicit Tiled(const char* name) : OpDef(name) {
    Input("x").DataType({ge::DT_FLOAT16, ge::DT_FLOAT});
    Output("y").Follow("x");
    AICore().AddConfig("ascend910b").AddConfig("ascend310p");
  }
};
OP_ADD(Tiled);

IMPL_OP_OPTILING(Tiled)
    .Tiling([](TilingContext* context) {
      tiling_rule(*context);
      return GRAPH_SUCCESS;
    })
    .TilingParse<CompileInfo>([](gert::TilingParseContext* context) {
      context->GetCompiledInfo<CompileInfo>()->cores = Ops::Base::GetAivCoreNum(context);
      return GRAPH_SUCCESS;
    });

Tiling tile_with(const std::function<void(TilingContext&)>& body,
                 const std::string& soc = "Ascend910B3") {
  tiling_rule = [body](TilingContext& context) {
    context.SetBlockDim(context.GetCompileInfo<CompileInfo>()->cores);
    body(context);
  };
  return tile({.op = "Tiled", .inputs = {{"x", "float16", {4, 5}}}, .soc = soc});
}

TEST(Tiling, SeesTheChip) {
  const auto ask = [](TilingContext& context) {
    const platform_ascendc::PlatformAscendC platform(context.GetPlatformInfo());
    platform.GetCoreMemSize(CoreMemType::UB, *context.GetTilingData<uint64_t>());
    context.GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize() + 8;
    context.SetTilingKey(context.GetOutputShape(0)->GetStorageShape().GetShapeSize());
  };
  for (const auto& [soc, cores, buffer, mebibytes] : {std::tuple{"Ascend910B1", 48U, 196352U, 16U},
                                                      {"Ascend910B3", 40, 196352, 16},
                                                      {"Ascend310P3", 8, 262144, 2}}) {
    const Tiling tiling = tile_with(ask, soc);
    EXPECT_THAT(tiling.findings, IsEmpty());
    EXPECT_EQ(tiling.blocks, cores);
    EXPECT_EQ(tiling.key, 20U);
    EXPECT_EQ(tiling.workspace_bytes, (mebibytes << 20) + 8);
    EXPECT_THAT(tiling.data, ElementsAre(0, buffer >> 8 & 255, buffer >> 16, 0, 0, 0, 0, 0));
  }
}

TEST(Tiling, TheVariantHasTheKernelsMacros) {
  const Variant variant = tile_with([](auto&) {}, "Ascend310P3").variant;
  EXPECT_THAT(variant.dtypes, ElementsAre("float16", "float16"));
  EXPECT_FALSE(variant.tiling_key);
  EXPECT_EQ(variant.macros,
            "#define __CCE_AICORE__ 200\n#define __NPU_ARCH__ 2002\n"
            "#define DTYPE_X half\n#define ORIG_DTYPE_X 1\n#define FORMAT_X 2\n"
            "#define DTYPE_Y half\n#define ORIG_DTYPE_Y 1\n#define FORMAT_Y 2\n");
}

TEST(Tiling, TheMacroStyleHasTheBytesOfThePlainStruct) {
  struct alignas(8) PlainInner {
    uint16_t small;
  };
  struct alignas(8) Plain {
    int8_t flag;
    float scales[2];
    PlainInner inner;
    uint64_t length;
  } plain{};
  const Tiling tiling = tile_with([](TilingContext& context) {
    Outer first;
    const float scales[] = {0.5, 2};
    first.set_flag(-3);
    first.set_scales(scales);
    first.inner.set_small(9);
    Outer copy = first;
    copy.set_length(1ULL << 40);
    gert::TilingData& raw = *context.GetRawTilingData();
    copy.SaveToBuffer(raw.GetData(), raw.GetCapacity());
    raw.SetDataSize(copy.GetDataSize());
  });
  ASSERT_EQ(tiling.data.size(), sizeof(plain));
  std::memcpy(&plain, tiling.data.data(), sizeof(plain));
  EXPECT_EQ(plain.flag, -3);
  EXPECT_THAT(plain.scales, ElementsAre(0.5, 2));
  EXPECT_EQ(plain.inner.small, 9);
  EXPECT_EQ(plain.length, 1ULL << 40);
  EXPECT_EQ(tiling.variant.tiling_structs,
            "struct alignas(8) Inner {\n  uint16_t small;\n};\n"
            "struct alignas(8) Outer {\n  int8_t flag;\n  float scales[2];\n"
            "  struct Inner inner;\n  uint64_t length;\n};\n"
            "using EmulatedTilingData = Outer;\n");
}

TEST(Tiling, AKeyCanHaveItsOwnStruct) {
  const Variant variant = tile_with([](TilingContext& c) { c.SetTilingKey(7); }).variant;
  EXPECT_EQ(variant.tiling_key, 7U);
  EXPECT_THAT(variant.tiling_structs, HasSubstr("EmulatedTilingData = Inner;"));
  EXPECT_EQ(variants("Tiled", *find_soc("Ascend910B1")).size(), 4U);
}

TEST(Tiling, FaultsAreFound) {
  const auto gives = [](const std::function<void(TilingContext&)>& body, const char* words) {
    return finds(tile_with(body).findings, "error bad-tiling", words);
  };
  EXPECT_THAT(tile_with([](TilingContext& c) {
                c.GetTilingData<std::array<char, 2048>>()->fill(1);
              }).findings,
              IsEmpty());
  EXPECT_TRUE(gives([](TilingContext& c) { c.GetTilingData<std::array<char, 2049>>()->fill(1); },
                    "2049 bytes, but there is room for 2048"));
  EXPECT_TRUE(gives([](TilingContext& c) { c.GetRawTilingData()->Append(std::array<int, 513>{}); },
                    "2052 bytes"));
  EXPECT_TRUE(gives([](TilingContext& c) { std::memset(c.GetRawTilingData()->GetData(), 1, 3000); },
                    "writes past"));
  EXPECT_TRUE(gives([](TilingContext& c) { std::memset(c.GetRawTilingData()->GetData(), 1, 8); },
                    "leaves the size at 0"));
  EXPECT_TRUE(
      gives([](TilingContext& c) { Outer().SaveToBuffer(c.GetRawTilingData()->GetData(), 8); },
            "Outer has 32 bytes"));
  EXPECT_TRUE(gives([](TilingContext& c) { c.SetBlockDim(0); }, "blocks is 0"));
  EXPECT_TRUE(gives([](TilingContext& c) { c.SetBlockDim(65536); }, "blocks is 65536"));
  EXPECT_TRUE(gives([](TilingContext& c) { c.GetWorkspaceSizes(2)[1] = 8; }, "more than one"));
  tiling_rule = [](auto&) {};
  EXPECT_TRUE(
      finds(tile({"Tiled", {{"x", "float16", {1}}}}).findings, "error bad-tiling", "not set"));
  EXPECT_THROW(tile({"Tiled", {{"x", "float16", {-1}}}}), std::invalid_argument);
}

TEST(Tiling, AStrictRunDoesNotClearTheData) {
  tiling_rule = [](TilingContext& context) { context.GetTilingData<uint8_t>(); };
  Call call = {"Tiled", {{"x", "float16", {1}}}};
  EXPECT_THAT(tile(call).data, ElementsAre(0));
  call.options.strict = true;
  EXPECT_THAT(tile(call).data, ElementsAre(testing::Ne(0)));
}

template <uint64_t kKey>
struct CapableIfEven : Ops::NN::Optiling::TilingBaseClass {
  using TilingBaseClass::TilingBaseClass;
  ge::graphStatus GetShapeAttrsInfo() override { return GRAPH_SUCCESS; }
  ge::graphStatus GetPlatformInfo() override { return GRAPH_SUCCESS; }
  bool IsCapable() override { return kKey % 2 == 0; }
  ge::graphStatus DoOpTiling() override { return GRAPH_SUCCESS; }
  ge::graphStatus DoLibApiTiling() override { return GRAPH_SUCCESS; }
  ge::graphStatus GetWorkspaceSize() override { return GRAPH_SUCCESS; }
  ge::graphStatus PostTiling() override { return GRAPH_SUCCESS; }
  uint64_t GetTilingKey() const override { return kKey; }
};
REGISTER_OPS_TILING_TEMPLATE(Tiled, CapableIfEven<4>, 30);
REGISTER_OPS_TILING_TEMPLATE(Tiled, CapableIfEven<2>, 20);
REGISTER_TILING_TEMPLATE("Tiled", CapableIfEven<1>, 10);

TEST(Tiling, TheFirstCapableClassIsUsed) {
  const auto choose = [](TilingContext& context) {
    Ops::Math::OpTiling::TilingRegistry::GetInstance().DoTilingImpl(&context);
  };
  EXPECT_EQ(tile_with(choose).key, 2U);
}

TEST(Tiling, AScratchSizeSaysThatItIsAGuess) {
  const auto ask = [](TilingContext&) {
    uint32_t most = 0;
    uint32_t least = 0;
    AscendC::GetSignMaxMinTmpSize(ge::Shape({1000}), 4, false, most, least);
    EXPECT_TRUE(0 < least && least <= most);
  };
  EXPECT_TRUE(finds(tile_with(ask).findings, "warning guessed-scratch", "Sign"));
}

}  // namespace
}  // namespace shapewright::emulator::test
