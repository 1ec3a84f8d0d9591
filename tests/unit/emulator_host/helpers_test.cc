#include <cmath>

#include <gtest/gtest.h>

#include "graph/utils/type_utils.h"
#include "securec.h"
#include "shapewright/emulator/operator.h"
#include "util/fp16.h"
#include "util/math_util.h"

namespace Ops::Base {
namespace {

TEST(Helpers, DivisionAgreesWithFloatingPoint) {
  for (int x = -20; x <= 20; ++x) {
    for (const int y : {-3, 1, 4}) EXPECT_EQ(CeilDiv(x, y), std::ceil(1.0 * x / y));
  }
  EXPECT_EQ(CeilDiv(UINT64_MAX, uint64_t{2}), uint64_t{1} << 63);
  EXPECT_EQ(CeilDiv(5, 0), 5);
  EXPECT_EQ(CeilAlign(33, 32), 64);
  EXPECT_EQ(FloorAlign(63, 32), 32);
  EXPECT_EQ(FloorAlign(63, 0), 0);
}

TEST(Helpers, EveryHalfSurvivesAndTiesGoToEven) {
  fp16_t low;
  fp16_t high;
  for (low.val = 0, high.val = 1; high.val < 0x7C00; ++low.val, ++high.val) {
    ASSERT_EQ(fp16_t(static_cast<float>(low)).val, low.val);
    ASSERT_EQ(fp16_t((low + high) / 2).val, high.val & ~1);
  }
  EXPECT_EQ(static_cast<float>(low), 65504.0F);
  EXPECT_EQ(fp16_t(-1.0F).val, 0xBC00);
  EXPECT_EQ(fp16_t(65520.0F).val, 0x7C00);
  EXPECT_TRUE(std::isnan(static_cast<float>(fp16_t(NAN))));
  EXPECT_EQ(static_cast<float>(bfloat16(259.0F)), 260.0F);
}

TEST(Helpers, DtypesHaveSizesAndNames) {
  EXPECT_EQ(ge::GetSizeByDataType(ge::DT_BF16), 2);
  EXPECT_EQ(ge::GetSizeByDataType(ge::DT_UNDEFINED), -1);
  EXPECT_EQ(ge::GetSizeInBytes(3, ge::DT_INT4), 2);
  EXPECT_EQ(ge::TypeUtils::DataTypeToSerialString(ge::DT_BOOL), "DT_BOOL");
  EXPECT_EQ(shapewright::emulator::dtype_bytes("float64"), 8U);
  EXPECT_EQ(shapewright::emulator::dtype_bytes("int4"), 0U);
}

TEST(Helpers, CheckedCopiesStayInBounds) {
  char text[] = "abcdef";
  EXPECT_NE(memset_s(text, 2, 'x', 3), EOK);
  EXPECT_STREQ(text, "xxcdef");
  EXPECT_EQ(memcpy_s(text, 2, "12", 2), EOK);
  EXPECT_STREQ(text, "12cdef");
  EXPECT_NE(memcpy_s(text, 2, "123", 3), EOK);
  EXPECT_NE(strcpy_s(text, 3, "123"), EOK);
  EXPECT_EQ(text[3], 'd');
  EXPECT_EQ(sprintf_s(text, 3, "%d", 123), -1);
  EXPECT_EQ(snprintf_s(text, sizeof(text), 3, "%d", 123), 3);
  EXPECT_STREQ(text, "123");
}

}  // namespace
}  // namespace Ops::Base
