#include <sys/stat.h>

#include <filesystem>

#include <gmock/gmock.h>

#include "base/scratch_folder.h"
#include "io/onnx/reader.h"
#include "io/proto.h"

namespace shapewright::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

using Payload = std::optional<std::string>;

Payload payload_of(const Module& module) {
  const auto& data = module.graph.initializers.at(0).constant.data;
  return data ? Payload(*data) : std::nullopt;
}

Payload payload(int dtype, const Ints& dims, const std::string& data) {
  return payload_of(*read_onnx_bytes(model(initializer("w", dtype, dims, data))));
}

std::string fault(int dtype, const Ints& dims, const std::string& data) {
  return refusal(model(initializer("w", dtype, dims, data)));
}

TEST(Constants, TypedFieldsBecomeRawBytes) {
  EXPECT_EQ(payload(kInt64, {3}, packed(7, {1, -2}) + unpacked(7, {1LL << 40})),
            raw<std::int64_t>({1, -2, 1LL << 40}));
  EXPECT_EQ(payload(6, {2}, packed(5, {-1, 70000})), raw<std::int32_t>({-1, 70000}));
  EXPECT_EQ(payload(3, {2}, packed(5, {-128, 127})), raw<std::int8_t>({-128, 127}));
  EXPECT_EQ(payload(9, {2}, unpacked(5, {0, 1})), raw<std::uint8_t>({0, 1}));
  EXPECT_EQ(payload(10, {1}, packed(5, {0xBC00})), raw<std::uint16_t>({0xBC00}));
  EXPECT_EQ(payload(12, {1}, packed(11, {4'000'000'000})), raw<std::uint32_t>({4'000'000'000}));
  EXPECT_EQ(payload(kFloat, {3}, fixed32(4, 1) + nested(4, raw<float>({2, 3}))),
            raw<float>({1, 2, 3}));
  EXPECT_EQ(payload(11, {}, nested(10, raw<double>({0.1}))), raw<double>({0.1}));
  EXPECT_EQ(payload(kInt64, {2, 0}, ""), "");
}

TEST(Constants, LargerPayloadsStayInTheFile) {
  const std::string bytes = raw(std::vector<float>(1000, 2));
  for (const int tag : {9, 4}) {
    const auto module =
        read_onnx_bytes(model(initializer("w", kFloat, {1000}, nested(tag, bytes))));
    const std::string_view data = module->graph.initializers.at(0).constant.data.value();
    EXPECT_EQ(data, bytes);
    EXPECT_EQ(data.data() - module->bytes.data(), module->bytes.find(bytes));
  }
}

TEST(Constants, BulkStrippedAndUnreadableOnesHaveNoData) {
  const std::string most(kMaxReadableElements, '\1');
  EXPECT_EQ(payload(2, {kMaxReadableElements}, nested(9, most)), most);
  EXPECT_EQ(payload(2, {kMaxReadableElements + 1}, nested(9, most + '\1')), std::nullopt);
  EXPECT_EQ(payload(kFloat, {4, 4}, ""), std::nullopt);
  EXPECT_EQ(payload(8, {2}, nested(6, "a") + nested(6, "b")), std::nullopt);
  EXPECT_EQ(payload(22, {3}, nested(9, "ab")), std::nullopt);
  EXPECT_EQ(payload(22, {3}, packed(5, {1, 2})), std::nullopt);
  EXPECT_EQ(payload(14, {1}, nested(4, raw<float>({1, 2}))), std::nullopt);
  EXPECT_EQ(payload(200, {3}, nested(9, "a type from the future")), std::nullopt);
}

TEST(Constants, ASparseOneHasItsDenseDims) {
  const std::string values = tensor("w", kFloat, {1}, fixed32(4, 1));
  const auto module = read_onnx_bytes(model(nested(15, nested(1, values) + unpacked(3, {5, 6}))));
  const Constant& constant = module->graph.initializers.at(0).constant;
  EXPECT_EQ(constant.dims, (Ints{5, 6}));
  EXPECT_EQ(constant.count, 30);
  EXPECT_EQ(constant.dtype, DType::kFloat32);
  EXPECT_EQ(constant.data, std::nullopt);
}

TEST(Constants, ImpossibleDimsAndSizesAreRefused) {
  EXPECT_THAT(fault(kFloat, {2, -3}, ""), HasSubstr("\"w\" with dims [2, -3] has a negative dim"));
  EXPECT_THAT(fault(kFloat, {1LL << 32, 1LL << 32}, ""), HasSubstr("overflows"));
  EXPECT_THAT(fault(kFloat, {1LL << 62}, ""), HasSubstr("overflows"));
  EXPECT_THAT(fault(kFloat, {0, 1LL << 40, 1LL << 40}, ""), HasSubstr("overflows"));
  EXPECT_THAT(fault(0, {1}, ""), HasSubstr("no element type"));
  EXPECT_THAT(fault(kFloat, {2}, nested(9, "1234")), HasSubstr("needs 8 bytes"));
  EXPECT_THAT(fault(kFloat, {2}, fixed32(4, 1)), HasSubstr("holds fewer"));
  EXPECT_THAT(fault(kInt64, {2}, packed(7, {1, 2, 3})), HasSubstr("holds more"));
  EXPECT_THAT(fault(kInt64, {2}, packed(7, {-1})), HasSubstr("holds fewer"));
  EXPECT_THAT(fault(kInt64, {1}, fixed32(4, 1)), HasSubstr("holds fewer"));
  EXPECT_THAT(fault(kInt64, {1}, external("f", 0, 4)), HasSubstr("needs 8 bytes"));
  EXPECT_THAT(fault(kInt64, {1}, external("f", -8, 8)), HasSubstr("offset"));
}

TEST(Constants, AFaultInAnAttributeNamesTheNode) {
  const std::string value = attribute("value", 4, nested(5, tensor("", kFloat, {-1}, "")));
  EXPECT_THAT(refusal(model(node("Constant", {}, {"c"}, value + named("mine")))),
              HasSubstr("in node \"mine\", a tensor with dims [-1]"));
}

std::string model_with_external(const std::string& location, int dtype = kInt64,
                                std::int64_t count = 1) {
  return model(initializer("w", dtype, {count}, external(location, 8, 8 * count)));
}

TEST(ExternalData, SmallTensorsAreReadWhenTheFileIsThere) {
  const ScratchFolder folder;
  folder.write("data/weights", "skipped.12345678" + std::string(1000, 'x'));
  const auto read = [&](const std::string& bytes) {
    const auto module = read_onnx_file(folder.write("model.onnx", bytes));
    EXPECT_TRUE(module->has_external_data);
    return payload_of(*module);
  };
  EXPECT_EQ(read(model_with_external("data/weights")), "12345678");
  EXPECT_NE(read(model_with_external("data/weights", kInt64, 100)), std::nullopt);
  EXPECT_NE(read(model_with_external("data/weights", 11, 64)), std::nullopt);
  EXPECT_EQ(read(model_with_external("data/weights", 11, 100)), std::nullopt);
  EXPECT_EQ(read(model_with_external("data/weights", kInt64, 200)), std::nullopt);
  EXPECT_EQ(read(model_with_external("absent")), std::nullopt);

  folder.write("pointer", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 16\n");
  EXPECT_EQ(read(model_with_external("pointer")), std::nullopt);
  ASSERT_EQ(::mkfifo(folder.path("pipe").c_str(), 0600), 0);
  EXPECT_EQ(read(model_with_external("pipe")), std::nullopt);
}

TEST(ExternalData, NothingOutsideTheModelsFolderIsRead) {
  const ScratchFolder folder;
  const std::string outside = folder.write("model-other/weights", "skipped.12345678");
  folder.write("model/model.onnx", "");
  fs::create_symlink(outside, folder.path("model/link"));
  for (const std::string& location : Names{outside, "../model-other/weights", "link"}) {
    const std::string path = folder.write("model/model.onnx", model_with_external(location));
    EXPECT_EQ(payload_of(*read_onnx_file(path)), std::nullopt) << location;
  }
}

TEST(ExternalData, ALinkedModelFindsItsLinkedWeights) {
  const ScratchFolder folder;
  fs::create_directory(folder.path("snapshot"));
  fs::create_symlink(folder.write("blobs/1", model_with_external("weights")),
                     folder.path("snapshot/model.onnx"));
  fs::create_symlink(folder.write("blobs/2", "skipped.12345678"), folder.path("snapshot/weights"));
  EXPECT_EQ(payload_of(*read_onnx_file(folder.path("snapshot/model.onnx"))), "12345678");
}

}  // namespace
}  // namespace shapewright::test
