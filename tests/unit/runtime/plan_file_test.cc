#include <gmock/gmock.h>

#include "base/fingerprint.h"
#include "runtime/echo.h"

namespace shapewright::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

// A file whose checksum suits its contents.
std::string sealed(const std::string& bytes) {
  const std::size_t start = bytes.find("\"plan\": ") + 8;
  const std::string sum = fingerprint_of(bytes.substr(start, bytes.size() - start - 2));
  return std::string(bytes).replace(bytes.find("xxh128:"), sum.size(), sum);
}

void expect_refused(const std::string& bytes, const char* words) {
  EXPECT_THAT([&] { Plan::from_bytes(bytes); }, ThrowsMessage<FileError>(HasSubstr(words)));
}

TEST(PlanFile, VersionOneOpensWhole) {
  const Plan plan = Plan::from_bytes(echo_plan().to_bytes());
  EXPECT_EQ(plan.symbols(), (std::vector<std::string>{"n", "h", "w"}));
  EXPECT_EQ(plan.pad().size(), 3);
  EXPECT_EQ(plan.inputs()[1].fill, 7);
  EXPECT_EQ(plan.outputs()[2].padding.verdict, PaddingVerdict::kExact);
  EXPECT_EQ(plan.gears()[2].dims, (Dims{{"n", 2}, {"h", 4}, {"w", 32}}));
  EXPECT_EQ(plan.gears()[2].outputs[1], (Sizes{2, 32}));
  EXPECT_THAT(plan.atc_flags().back(), HasSubstr("--dynamic_dims="));
}

TEST(PlanFile, OtherLineEndsDoNoHarm) {
  const std::string bytes = echo_plan().to_bytes();
  EXPECT_EQ(Plan::from_bytes("\xEF\xBB\xBF" + replaced(bytes, "\n", "\r\n")).to_bytes(), bytes);
}

TEST(PlanFile, NoDamageGoesUnnoticed) {
  const std::string bytes = echo_plan().to_bytes();
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 7) {
    EXPECT_THROW(Plan::from_bytes(bytes.substr(0, at)), FileError) << at;
    std::string changed = bytes;
    changed[at] = static_cast<char>(changed[at] ^ 1);
    EXPECT_THROW(Plan::from_bytes(changed), FileError) << at;
  }
}

TEST(PlanFile, SaysWhatIsWrong) {
  const std::string bytes = echo_plan().to_bytes();
  expect_refused("seq,count\n", "not a plan");
  expect_refused(bytes.substr(0, 300), "cut short");
  expect_refused(replaced(bytes, "\"version\": 2", "\"version\": 3"), "newer");
  expect_refused(replaced(bytes, "\"w\":32", "\"w\":33"), "checksum");
  expect_refused(replaced(bytes, "\"plan\": ", "\"plan\": " + std::string(99999, '[')), "nested");
  expect_refused(sealed(replaced(bytes, "\"w\":32", "\"w\":0")), "not legal");
  expect_refused(sealed(replaced(bytes, "\"w\":32", "\"x\":32")), "gears make no sense");
  expect_refused(sealed(replaced(bytes, "\"sources\":[[0,0", "\"sources\":[[0,9")), "symbols");
  expect_refused(sealed(replaced(bytes, "[\"symbol\",0", "[\"copy\",9")), "instructions");
}

}  // namespace
}  // namespace shapewright::test
