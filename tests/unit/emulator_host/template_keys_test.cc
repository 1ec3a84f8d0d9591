#include "ascendc/host_api/tiling/template_argument.h"
#include "emulator_host/support.h"
#include "register/op_def_registry.h"

namespace shapewright::emulator::test {
namespace {

using testing::HasSubstr, testing::IsEmpty;

// Under another name, as when the header was copied from another operator.
ASCENDC_TPL_ARGS_DECL(Leftover,
                      ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16, ASCENDC_TPL_INPUT(0)),
                      ASCENDC_TPL_UINT_DECL(TILE, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 2, 4, 64,
                                            8),
                      ASCENDC_TPL_BOOL_DECL(SPLIT, 0, 1), ASCENDC_TPL_DTYPE_DECL(OWN, 10, 20),
                      ASCENDC_TPL_FORMAT_DECL(LAYOUT, C_FORMAT_ND),
                      ASCENDC_TPL_KERNEL_TYPE_DECL(CORES, ASCENDC_TPL_AIV_ONLY), );
ASCENDC_TPL_SEL(
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT, C_DT_FLOAT16),
                         ASCENDC_TPL_UINT_SEL(TILE, ASCENDC_TPL_UI_RANGE, 1, 2, 4),
                         ASCENDC_TPL_BOOL_SEL(SPLIT, 0), ASCENDC_TPL_DTYPE_SEL(OWN, 10),
                         ASCENDC_TPL_FORMAT_SEL(LAYOUT, C_FORMAT_ND),
                         ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(CORES, ASCENDC_TPL_AIV_ONLY)),
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DETERMINISTIC_SEL(true), ASCENDC_TPL_TILING_STRUCT_SEL(Wide),
                         ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT16),
                         ASCENDC_TPL_UINT_SEL(TILE, ASCENDC_TPL_UI_LIST, 8),
                         ASCENDC_TPL_BOOL_SEL(SPLIT, 1), ASCENDC_TPL_DTYPE_SEL(OWN, 20),
                         ASCENDC_TPL_FORMAT_SEL(LAYOUT, C_FORMAT_ND),
                         ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(CORES, ASCENDC_TPL_AIV_ONLY)), );

namespace narrow {
ASCENDC_TPL_ARGS_DECL(Narrow, ASCENDC_TPL_UINT_DECL(MODE, 1, ASCENDC_TPL_UI_LIST, 5, 6, 7));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(MODE, ASCENDC_TPL_UI_LIST, 5, 6, 7)));
uint64_t key(int mode) { return GET_TPL_TILING_KEY(mode); }
}  // namespace narrow

namespace malformed {
ASCENDC_TPL_ARGS_DECL(Malformed, ASCENDC_TPL_UINT_DECL(MODE, 4, ASCENDC_TPL_UI_RANGE, 2, 0, 1));
uint64_t key() { return GET_TPL_TILING_KEY(0); }
}  // namespace malformed

std::function<uint64_t()> key_rule;

struct Keyed : ops::OpDef {
  explicit Keyed(const char* name) : OpDef(name) {
    Input("x").DataType({ge::DT_FLOAT16, ge::DT_FLOAT});
    Output("y").Follow("x");
    AICore().AddConfig("ascend910b").SetTiling([](gert::TilingContext* context) {
      context->SetBlockDim(1);
      return context->SetTilingKey(key_rule());
    });
  }
};
OP_ADD(Keyed);

Tiling with_key(const std::function<uint64_t()>& rule) {
  key_rule = rule;
  return tile({"Keyed", {{"x", "float16", {1}}}});
}

Tiling with_arguments(int tile, bool split, int own) {
  return with_key([=] { return GET_TPL_TILING_KEY(ge::DT_FLOAT16, tile, split, own, 2, 0); });
}

TEST(TemplateKeys, FieldsArePackedFromBitZero) {
  const Tiling tiling = with_arguments(8, true, 20);
  EXPECT_THAT(tiling.findings, IsEmpty());
  // 8 is the fifth of 2, 3, 4, 64, 8.
  EXPECT_EQ(tiling.key, 1U | 4U << 8 | 1U << 12 | 20U << 13 | 2U << 21);
  EXPECT_EQ(tiling.variant.tiling_key, tiling.key);
  EXPECT_EQ(tiling.variant.template_arguments, "half, 8, true, 20, 2, 0");
  EXPECT_THAT(tiling.variant.macros, HasSubstr("#define __EMULATED_TILING_STRUCT__ Wide\n"));
}

TEST(TemplateKeys, EveryVariantIsReachedByItsKeyAlone) {
  const std::vector<Variant> all = variants("Keyed", *find_soc("Ascend910B1"));
  std::vector<std::string> found;
  for (const Variant& variant : all) {
    found.push_back(variant.dtypes[0] + ": " + variant.template_arguments.substr(0, 8));
    EXPECT_EQ(with_key([&] { return *variant.tiling_key; }).variant.template_arguments,
              variant.template_arguments);
  }
  EXPECT_THAT(found,
              testing::ElementsAre("float16: half, 2,", "float16: half, 3,", "float16: half, 4,",
                                   "float16: half, 8,", "float32: float, 2", "float32: float, 3",
                                   "float32: float, 4"));
  EXPECT_THAT(variants("Keyed", *find_soc("Ascend310P3")), IsEmpty());
}

TEST(TemplateKeys, AKeyWithNoKernelIsFound) {
  const std::string code = "error tiling-key";
  EXPECT_TRUE(finds(with_arguments(64, false, 10).findings, code, "TILE = 64, SPLIT = false"));
  EXPECT_TRUE(finds(with_arguments(5, false, 10).findings, code, "TILE = 5 is not among"));
  EXPECT_TRUE(finds(with_key([] { return GET_TPL_TILING_KEY(1, 2); }).findings, code, "given 2"));
  EXPECT_TRUE(finds(with_key([] { return 1ULL << 50; }).findings, code, "stands for no arguments"));
  EXPECT_EQ(with_key([] { return narrow::key(6); }).variant.template_arguments, "6");
  EXPECT_TRUE(finds(with_key([] { return narrow::key(7); }).findings, code, "does not fit"));
  EXPECT_TRUE(finds(with_key(malformed::key).findings, "error bad-definition", "values of MODE"));
}

}  // namespace
}  // namespace shapewright::emulator::test
