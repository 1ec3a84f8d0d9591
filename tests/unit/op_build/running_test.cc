#include <algorithm>
#include <array>
#include <thread>

#include <gmock/gmock.h>

#include "opkit/compile/built_operator.h"
#include "opkit/compile/cache.h"
#include "opkit/compile/process.h"
#include "scratch.h"

namespace shapewright::opkit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::array<float, 8> kSquares = {0, 1, 4, 9, 16, 25, 36, 49};

std::string folder() { return std::filesystem::canonical(SHAPEWRIGHT_FAULTY_OPERATOR); }

BuiltOperator& faulty() {
  static BuiltOperator built(folder());
  return built;
}

Call call_with(const std::string& fault) {
  return {.inputs = {{.dtype = DType::kFloat32, .shape = {2, 4}, .data = kSquares.data()}},
          .attrs = {{"fault", fault}},
          .soc = "Ascend910B3"};
}

// Where the operator's source has the fault's name as a comment.
std::string line_of(const std::string& fault) {
  const std::string path =
      folder() + (fault.starts_with("host") ? "/op_host/sqrt.cpp" : "/op_kernel/sqrt.cpp");
  std::string text = read_whole(path).value();
  text.resize(text.find("// " + fault));
  return path + ":" + std::to_string(1 + std::ranges::count(text, '\n'));
}

void expect_right(const Ran& ran) {
  ASSERT_TRUE(ran.ok()) << ran.diagnostics[0].message;
  ASSERT_EQ(ran.tensors.size(), 1);
  EXPECT_THAT(ran.tensors[0].shape(), ElementsAre(2, 4));
  EXPECT_THAT(std::span(ran.tensors[0].data<float>(), 8), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
}

void expect_death(BuiltOperator& built, const std::string& fault, const char* code,
                  const char* words) {
  const Ran ran = built.run(call_with(fault));
  ASSERT_EQ(ran.diagnostics.size(), 1) << fault;
  EXPECT_EQ(ran.diagnostics[0].code, code);
  EXPECT_EQ(ran.diagnostics[0].node, line_of(fault));
  EXPECT_THAT(ran.diagnostics[0].message, HasSubstr(words));
  EXPECT_FALSE(ran.finished || ran.refused);
  expect_right(built.run(call_with("none")));
}

TEST(Running, AKernelNamedLikeALibraryFunctionFromSeveralThreads) {
  ASSERT_TRUE(faulty().diagnostics().empty()) << faulty().diagnostics()[0].message;
  std::array<std::jthread, 3> threads;
  for (std::jthread& thread : threads)
    thread = std::jthread([] { expect_right(faulty().run(call_with("none"))); });
}

TEST(Running, ADeathIsReportedAtItsLineAndTheNextCaseRuns) {
  expect_death(faulty(), "host crash", "crash", "the host side crashed");
  expect_death(faulty(), "host exit", "crash", "exit(7)");
  expect_death(faulty(), "host loop", "hang", "did not return");
  expect_death(faulty(), "kernel crash", "crash", "the kernel crashed");
  expect_death(faulty(), "kernel recursion", "crash", "out of stack");
}

TEST(Running, AnEndlessKernelIsGivenUp) {
  const Ran ran = faulty().run(call_with("kernel loop"), {.time_limit_seconds = 0.2});
  ASSERT_FALSE(ran.ok());
  EXPECT_EQ(ran.diagnostics[0].code, "hang");
  expect_right(faulty().run(call_with("none")));
}

TEST(Running, TheSanitizersSeeTheKernel) {
  BuiltOperator sanitized(folder(), {.sanitize = true, .debug = true});
  expect_death(sanitized, "kernel overrun", "crash", "the kernel ");
  EXPECT_THAT(sanitized.run(call_with("kernel overrun")).printed, HasSubstr("sqrt.cpp:"));
}

TEST(Running, PrintingMoreThanAPipeHoldsDisturbsNothing) {
  const Ran ran = faulty().run(call_with("host chatter"));
  expect_right(ran);
  EXPECT_EQ(std::ranges::count(ran.printed, '\n'), 20000);
  EXPECT_EQ(faulty().run(call_with("none")).printed, "");
}

TEST(Running, TellsARefusalFromAMalformedCall) {
  EXPECT_TRUE(faulty().infer(call_with("host refusal")).refused);
  Call call = call_with("none");
  call.attrs[0].first = "unknown";
  EXPECT_THROW(faulty().infer(call), UsageError);
  call = call_with("none");
  call.soc = "Ascend999";
  EXPECT_THROW(faulty().run(call), UsageError);
}

TEST(Running, TimingNeedsNoData) {
  Call call = call_with("none");
  call.inputs[0].data = nullptr;
  const Ran ran = faulty().run(call, {.timing_only = true});
  EXPECT_TRUE(ran.tensors.empty());
  EXPECT_EQ(ran.timing.value().bytes_read, sizeof kSquares);
  EXPECT_THROW(faulty().run(call), UsageError);
}

TEST(Running, ASavedCaseRunsByItself) {
  const Scratch scratch;
  EXPECT_TRUE(run_program(faulty().save_case(call_with("none"), {})).ending.ok());
  const std::vector<std::string> command =
      faulty().save_case(call_with("host exit"), {}, scratch.path("case"));
  EXPECT_EQ(run_program(command).ending.status, 7);
  std::filesystem::resize_file(scratch.path("case"), 60);
  EXPECT_THAT(run_program(command).output, HasSubstr("cannot read a saved case"));
}

}  // namespace
}  // namespace shapewright::opkit
