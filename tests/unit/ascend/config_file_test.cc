#include "ascend/config_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ascend/store_file.h"
#include "base/scratch_folder.h"
#include "shapewright/error.h"

namespace shapewright::ascend {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::ThrowsMessage;
using namespace std::string_view_literals;

TEST(Settings, SurviveEditorsAndWindows) {
  const test::ScratchFolder folder;
  for (const std::string_view text :
       {"[Info]\ncores=8"sv, "\xEF\xBB\xBF[ info ]\r\n  Cores = \"8\"  ; eight\r\n"sv,
        "# [other]\r[info]\rcores: 8\r"sv}) {
    EXPECT_THAT(read_settings(folder.write("a.ini", text)), ElementsAre(Pair("info.cores", "8")));
  }
  EXPECT_THAT([&] { read_settings(folder.write("a.ini", "\xFF\xFEn\0=\0\x38\0"sv)); },
              ThrowsMessage<FileError>(HasSubstr("save it as UTF-8")));
}

TEST(StoreFile, ReadsBothKindsOfEntry) {
  const test::ScratchFolder folder;
  const Store store = read_store_file(folder.write("a.json", R"({
    "Core": {"input0": {"dtype": "float, uint1,bfloat16"}, "dynamicShapeSupport": {"flag": "True"},
             "output0": {"format": "NC1HWC0"}, "precision_reduce": {"flag": false}},
    "Cpu": {"dynamic_input0": {"type": "DT_DOUBLE, DT_INT64"}, "opInfo": {}}})"));
  const Kernel& core = store.at("Core");
  EXPECT_THAT(core.inputs,
              ElementsAre(ElementsAre(DType::kFloat32, DType::kUnknown, DType::kBfloat16)));
  EXPECT_TRUE(core.dynamic && core.nc1hwc0 && !core.plain);
  EXPECT_EQ(core.mixing, Mixing::kKeep);
  EXPECT_THAT(store.at("Cpu").inputs, ElementsAre(ElementsAre(DType::kFloat64, DType::kInt64)));
}

TEST(StoreFile, NamesWhatIsWrong) {
  const test::ScratchFolder folder;
  const auto reading = [&](std::string_view text) {
    return [path = folder.write("a.json", text)] { read_store_file(path); };
  };
  EXPECT_THAT(reading(""), ThrowsMessage<FileError>(HasSubstr("is empty")));
  EXPECT_THAT(reading("{\"A\": {"), ThrowsMessage<FileError>(HasSubstr("line 1")));
  EXPECT_THAT(reading("[1]"), ThrowsMessage<FileError>(HasSubstr("not an op store")));
  EXPECT_THAT(reading("{\"A\": 1}"), ThrowsMessage<FileError>(HasSubstr("\"A\"")));
  EXPECT_THAT(reading(std::string(100'000, '[')), ThrowsMessage<FileError>(HasSubstr("JSON")));
}

}  // namespace
}  // namespace shapewright::ascend
