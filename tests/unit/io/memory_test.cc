#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>

#include <gtest/gtest.h>

#include "base/scratch_folder.h"
#include "io/onnx/reader.h"
#include "io/onnx/writer.h"
#include "io/proto.h"

namespace shapewright::test {
namespace {

constexpr std::int64_t kMegabyte = 1 << 20;
constexpr std::int64_t kWeightBytes = 128 * kMegabyte;

std::int64_t peak_resident_bytes() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return std::int64_t{usage.ru_maxrss} * 1024;
}

// Each weight has a graph field of its own, so that the file can be written in pieces.
void write_model(const std::string& path, std::int64_t count, int data_tag, bool as_nodes) {
  const Ints dims = {kWeightBytes / count / 4};
  const std::string data = nested(data_tag, std::string(kWeightBytes / count, '\1'));
  std::ofstream file(path, std::ios::binary);
  file << model("");
  for (std::int64_t i = 0; i < count; ++i) {
    const std::string name = "w" + std::to_string(i);
    const std::string weight = nested(5, tensor(name, kFloat, dims, data));
    file << nested(7,
                   as_nodes ? node("Constant", {}, {name}, attribute("value", 4, weight)) : weight);
  }
}

// Runs in a child process, whose peak starts afresh.
[[noreturn]] void read_and_write(const ScratchFolder& folder) {
  const std::int64_t before = peak_resident_bytes();
  write_annotated_onnx(*read_onnx_file(folder.path("in")), {}, folder.path("out"));
  const std::int64_t growth = peak_resident_bytes() - before;
  std::fputs(("grew by " + std::to_string(growth / kMegabyte) + " MB").c_str(), stderr);
  std::_Exit(growth < kWeightBytes / 3 ? 0 : 1);
}

void expect_little_memory(std::int64_t count, int data_tag, bool as_nodes) {
  const ScratchFolder folder;
  write_model(folder.path("in"), count, data_tag, as_nodes);
  EXPECT_EXIT(read_and_write(folder), testing::ExitedWithCode(0), "");
}

TEST(MemoryDeathTest, AFewLargeInitializersAreNeverResident) { expect_little_memory(16, 9, false); }

TEST(MemoryDeathTest, ManySmallConstantNodesAreNeverResident) {
  expect_little_memory(4096, 4, true);
}

}  // namespace
}  // namespace shapewright::test
