#include "io/onnx/writer.h"

#include <gtest/gtest.h>

#include "base/scratch_folder.h"
#include "io/onnx/reader.h"
#include "io/proto.h"

namespace shapewright::test {
namespace {

constexpr DType kF32 = DType::kFloat32;

// Always over the file that was read.
std::string annotated(const std::string& bytes, const std::vector<Annotation>& annotations) {
  const ScratchFolder folder;
  const std::string path = folder.write("model.onnx", bytes);
  write_annotated_onnx(*read_onnx_file(path), annotations, path);
  return folder.read("model.onnx");
}

std::string chain() { return node("A", {"x"}, {"t"}) + node("B", {"t"}, {"y"}) + input("x"); }

TEST(Writer, WithoutAnnotationsCopiesEveryByte) {
  const std::string bytes = model_of_all_features() + nested(999, std::string(3'000'000, 'u'));
  EXPECT_TRUE(annotated(bytes, {}) == bytes);
}

TEST(Writer, AddsEntriesForNodeOutputsAlone) {
  const std::string graph = chain() + initializer("w", kFloat, {}, fixed32(4, 1)) + input("w");
  EXPECT_EQ(annotated(model(graph), {{"w", kF32, {{1}}}, {"t", kF32, {{2, "n + 1", {}}}}, {"y"}}),
            model(graph + value_info("t", tensor_type(kFloat, {"2", "n + 1", ""}))));
}

TEST(Writer, AnOutputKeepsTheDimsThatAreUnknownAndAClaimDoesNot) {
  const std::string stale = tensor_type(kInt64, {"7", "rows"});
  EXPECT_EQ(annotated(model(chain() + output("y", stale) + value_info("t", stale)),
                      {{"t", kF32, {{2, {}}}}, {"y", kF32, {{2, {}}}}}),
            model(chain() + output("y", tensor_type(kFloat, {"2", "rows"})) +
                  value_info("t", tensor_type(kFloat, {"2", ""}))));
}

TEST(Writer, AnOutputOfAnotherRankKeepsNoDims) {
  EXPECT_EQ(
      annotated(model(chain() + output("y", tensor_type(kFloat, {"7"}))), {{"y", kF32, {{{}, 3}}}}),
      model(chain() + output("y", tensor_type(kFloat, {"", "3"}))));
}

TEST(Writer, AnAnnotationThatKnowsNothingChangesNothing) {
  const std::string type = tensor_type(kFloat, {"7"});
  const std::string bytes = model(chain() + output("y", type) + value_info("t", type));
  EXPECT_EQ(annotated(bytes, {{"x"}, {"t"}, {"y"}}), bytes);
}

TEST(Writer, KeepsUnknownFieldsAtEveryLevelOfAnEntry) {
  const auto entry = [](std::int64_t size) {
    const std::string dim = nested(1, number(1, size) + nested(3, "DATA_BATCH") + number(90, 1));
    const std::string type = number(1, kFloat) + number(91, 2) + nested(2, dim + number(92, 3));
    return nested(13, nested(1, "t") + nested(2, nested(1, type) + nested(6, "IMAGE")) +
                          nested(3, "doc") + number(93, 4));
  };
  EXPECT_EQ(annotated(model(chain() + entry(7)), {{"t", kF32, {{300}}}}),
            model(chain() + entry(300)));
}

TEST(Writer, ARepeatedGraphFieldGetsEachEntryOnce) {
  const std::string type = tensor_type(kFloat, {"2"});
  EXPECT_EQ(annotated(model(chain()) + nested(7, value_info("t")),
                      {{"t", kF32, {{2}}}, {"y", kF32, {{2}}}}),
            model(chain() + value_info("y", type)) + nested(7, value_info("t", type)));
}

}  // namespace
}  // namespace shapewright::test
