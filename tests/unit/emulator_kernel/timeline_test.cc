#include <nlohmann/json.hpp>

#include "emulator_kernel/bench.h"

namespace shapewright::emulator {
namespace {

constexpr double kMegahertz = 1800;

// Each core passes `tiles` tiles of 16 KiB through `steps` calls of Exp.
std::function<void(Bench&)> pipeline(int buffers, int tiles, int steps) {
  return [=](Bench& b) {
    constexpr int kTile = 4096;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    b.pipe.InitBuffer(in, buffers, kTile * 4);
    b.pipe.InitBuffer(out, buffers, kTile * 4);
    for (int tile = 0; tile < tiles; ++tile) {
      const int64_t offset = (GetBlockIdx() * tiles + tile) * kTile;
      const auto x = in.AllocTensor<float>();
      DataCopy(x, b.x[offset], kTile);
      in.EnQue(x);
      const auto y = out.AllocTensor<float>();
      in.DeQue<float>();
      for (int step = 0; step < steps; ++step) Exp(y, x, kTile);
      in.FreeTensor(x);
      out.EnQue(y);
      DataCopy(b.y[offset], out.DeQue<float>(), kTile);
      out.FreeTensor(y);
    }
  };
}

// In cycles, from the published figures.
constexpr double kLoad = 200 + 16384.0 / 125;
constexpr double kExp = 22 + 64 * 2;
constexpr double kStore = 135 + 16384.0 / 80;

TEST(Timeline, OneTileIsALoadAComputationAndAStore) {
  const Timing timing = *run_clean(pipeline(1, 1, 1), {.elements = 4096}).timing;
  EXPECT_DOUBLE_EQ(timing.copy_in_us * kMegahertz, kLoad);
  EXPECT_DOUBLE_EQ(timing.vector_us * kMegahertz, kExp);
  EXPECT_DOUBLE_EQ(timing.copy_out_us * kMegahertz, kStore);
  EXPECT_NEAR(timing.core_us.at(0) * kMegahertz, kLoad + kExp + kStore, 5);
  EXPECT_EQ(timing.overlap, 0);
  EXPECT_EQ(timing.bubbles_us, 0);
  EXPECT_EQ(timing.bytes_read, 16384);
  EXPECT_EQ(timing.bytes_written, 16384);
  EXPECT_DOUBLE_EQ(timing.buffer_occupancy, 32.0 / 192);
}

TEST(Timeline, DoubleBufferingHidesTheCopies) {
  const Conditions setup = {.elements = 4096UL * 3000, .timing_only = true};
  const Timing single = *run_clean(pipeline(1, 3000, 4), setup).timing;
  const Timing twofold = *run_clean(pipeline(2, 3000, 4), setup).timing;
  EXPECT_NEAR(single.vector_utilization, 4 * kExp / (4 * kExp + kStore), 0.01);
  EXPECT_NEAR(single.bubbles_us * kMegahertz, 2999 * kStore, 10);
  EXPECT_LT(single.overlap, 0.01);
  EXPECT_GT(twofold.vector_utilization, 0.99);
  EXPECT_GT(twofold.overlap, 0.99);
}

TEST(Timeline, CoresShareTheBandwidthEvenly) {
  const Timing timing = *run_clean(pipeline(2, 200, 1),
                                   {.blocks = 40, .elements = 4096UL * 8000, .timing_only = true})
                             .timing;
  const double at_the_cap = 2 * 8000 * 16384 / 1.6e6;
  EXPECT_GT(timing.total_us, at_the_cap);
  EXPECT_LT(timing.total_us, at_the_cap * 1.1);
  EXPECT_GT(timing.memory_bandwidth_use, 0.95);
  EXPECT_LT(timing.imbalance, 0.02);
}

TEST(Timeline, TheFirstCoreHasNoHeadStart) {
  const Conditions setup = {.blocks = 40, .elements = 4096UL * 320, .timing_only = true};
  EXPECT_LT(run_clean(pipeline(2, 8, 1), setup).timing->imbalance, 0.1);
}

TEST(Timeline, AnIdleCoreShowsAsImbalance) {
  const auto kernel = [](Bench& b) { pipeline(2, GetBlockIdx() == 0 ? 100 : 50, 4)(b); };
  EXPECT_NEAR(run_clean(kernel, {.blocks = 2, .elements = 4096UL * 100, .timing_only = true})
                  .timing->imbalance,
              0.5, 0.01);
}

TEST(Timeline, TimingOnlyGivesTheSameTimes) {
  const auto kernel = [](Bench& b) {
    pipeline(2, 3, 1)(b);
    const auto sum = b.blank();
    WholeReduceSum(sum, b.filled(1), 64, 1, 1, 1, 8);
    sum.GetValue(0);
  };
  Conditions setup = {.blocks = 5, .elements = 4096UL * 15};
  const Timing computed = *run_clean(kernel, setup).timing;
  setup.timing_only = true;
  EXPECT_EQ(run_clean(kernel, setup).timing->core_us, computed.core_us);
}

TEST(Timeline, SourcesInOneBankGroupTakeTurns) {
  const auto cycles = [](int apart) {
    return run_clean([=](Bench& b) {
             const auto all = b.blank(16384);
             Add(all[12288], all, all[4096 + apart], 4096);
           }).timing->vector_us *
           kMegahertz;
  };
  EXPECT_DOUBLE_EQ(cycles(0), 22 + 128);
  EXPECT_DOUBLE_EQ(cycles(64), 22 + 64);
}

TEST(Timeline, NamesWhatItGuesses) {
  const Outcome outcome = run_clean([](Bench& b) { Tanh(b.blank(), b.filled(1), 8); });
  EXPECT_THAT(outcome.timing->guessed_calls, testing::ElementsAre("Tanh"));
  EXPECT_FALSE(run_clean([](Bench&) {}, {.soc = "Ascend310P3"}).timing);
}

TEST(Trace, HasEveryInstructionOnItsPipe) {
  const Outcome outcome =
      run_clean(pipeline(2, 3, 1), {.blocks = 2, .elements = 4096UL * 6, .trace = true});
  const auto trace = nlohmann::json::parse(outcome.trace);
  EXPECT_EQ(trace["otherData"]["basis"], "modelled");
  std::map<std::string, int> counts;
  double vector_us = 0;
  for (const auto& event : trace["traceEvents"]) {
    if (event["ph"] != "X") continue;
    ++counts[event["cat"]];
    if (event["name"] == "Exp") vector_us += event["dur"].get<double>() / 2;
  }
  EXPECT_EQ(counts, (std::map<std::string, int>{{"MTE2", 6}, {"MTE3", 6}, {"VECTOR", 6}}));
  EXPECT_NEAR(vector_us, outcome.timing->vector_us, 1e-4);
}

}  // namespace
}  // namespace shapewright::emulator
