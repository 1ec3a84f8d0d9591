#include <gmock/gmock.h>

#include "runtime/echo.h"

namespace shapewright::test {
namespace {

using enum DType;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class SessionTest : public testing::Test {
 protected:
  Session open(SessionOptions options = {}) { return {echo_plan(), backend, std::move(options)}; }

  std::shared_ptr<EchoBackend> backend = std::make_shared<EchoBackend>();
};

TEST_F(SessionTest, EverySizeGetsTheCheapestGearAndTheRightAnswerInEveryFormat) {
  // In order of their elements.
  constexpr std::array<std::array<std::int64_t, 3>, 4> kGears{
      {{1, 4, 4}, {2, 8, 8}, {2, 4, 32}, {4, 16, 16}}};
  for (const Format format : {Format::kNd, Format::kNhwc, Format::kNc1hwc0}) {
    backend->format = format;
    const Session session = open({.dynamic = backend});
    Response response;
    for (const std::int64_t n : {1, 2, 3, 4, 5}) {
      for (const std::int64_t h : {1, 3, 4, 5, 8, 16, 17}) {
        for (const std::int64_t w : {1, 3, 4, 8, 9, 16, 31, 32, 33}) {
          const EchoRequest request(n, h, w);
          session.run(request.inputs, response);
          ASSERT_TRUE(request.is_answered_by(response)) << n << ' ' << h << ' ' << w;
          const auto* gear = std::ranges::find_if(
              kGears, [&](const auto& g) { return n <= g[0] && h <= g[1] && w <= g[2]; });
          if (gear == kGears.end()) {
            EXPECT_EQ(response.trace().path, RequestPath::kDynamic);
            continue;
          }
          EXPECT_EQ(response.trace().gear, gear - kGears.begin());
          EXPECT_EQ(response.trace().path == RequestPath::kExact, (*gear == std::array{n, h, w}));
        }
      }
    }
  }
}

TEST_F(SessionTest, AnExactGearCopiesNothing) {
  const EchoRequest request(2, 8, 8);
  backend->on_run = [&](const Call& call) {
    EXPECT_EQ(call.inputs()[0].data, request.x.data());
    EXPECT_EQ(call.inputs()[1].data, request.ids.data());
  };
  const Session session = open();
  const Response response = session.run(request.inputs);
  EXPECT_EQ(session.statistics().pool.requests, 3);
}

TEST_F(SessionTest, PadsWithThePlansFill) {
  std::vector<std::int64_t> seen;
  backend->on_run = [&](const Call& call) {
    const auto* ids = static_cast<const std::int64_t*>(call.inputs()[1].data);
    seen.assign(ids, ids + 4);
  };
  open().run(EchoRequest(1, 2, 2).inputs);
  EXPECT_THAT(seen, ElementsAre(100, 101, 7, 7));
}

TEST_F(SessionTest, TakesInputsInAnyOrderWithStridesOrAsNhwc) {
  for (const std::int64_t h : {3, 4}) {
    const EchoRequest request(1, h, 4);
    std::vector<float> nhwc(request.x.size());
    const auto area = static_cast<std::size_t>(h * 4);
    for (std::size_t k = 0; k < nhwc.size(); ++k) nhwc[k % area * 3 + k / area] = request.x[k];
    const Session session = open();
    for (const Input& x : {Input{"x", {nhwc.data(), kFloat32, {1, h, 4, 3}}, Format::kNhwc},
                           Input{"x", {nhwc.data(), kFloat32, {1, 3, h, 4}, {0, 1, 12, 3}}}}) {
      EXPECT_TRUE(request.is_answered_by(session.run(std::array{request.inputs[1], x})));
    }
  }
}

TEST_F(SessionTest, LogsEachConversionOnce) {
  backend->format = Format::kNc1hwc0;
  std::vector<std::string> log;
  const Session session = open({.on_log = [&](const std::string& line) { log.push_back(line); }});
  for (const std::int64_t w : {3, 3, 30}) session.run(EchoRequest(1, 2, w).inputs);
  EXPECT_THAT(log, ElementsAre(HasSubstr("output \"y\" comes as NC1HWC0")));
  EXPECT_EQ(session.statistics().conversions, log);
}

TEST_F(SessionTest, AResponseOutlivesLaterRequestsAndItsSession) {
  const EchoRequest first(1, 3, 3, 1);
  Response kept;
  {
    const Session session = open();
    kept = session.run(first.inputs);
    session.run(EchoRequest(1, 3, 3, 2).inputs);
  }
  EXPECT_TRUE(first.is_answered_by(kept));
}

TEST_F(SessionTest, OutputsMayBeTheNextInputs) {
  const Session session = open();
  const EchoRequest request(2, 8, 8);
  Response response = session.run(request.inputs);
  session.run(std::array{Input{"x", response["y"]}, Input{"ids", response["z"]}}, response);
  EXPECT_EQ(static_cast<const float*>(response["y"].data)[5], 4 * request.x[5]);
}

TEST_F(SessionTest, TheCacheForgetsTheLeastRecentlyUsed) {
  const Session session = open({.cache_size = 2});
  std::string hits;
  for (const std::int64_t w : {1, 2, 1, 3, 1, 2})
    hits += session.run(EchoRequest(1, 1, w).inputs).trace().cache_hit ? 'h' : 'm';
  EXPECT_EQ(hits, "mmhmhm");
  const CacheStatistics cache = session.statistics().cache;
  EXPECT_THAT((std::array{cache.hits, cache.misses, cache.inferences, cache.evictions}),
              ElementsAre(2, 4, 4, 2));
  EXPECT_EQ(cache.size, 2);
}

TEST_F(SessionTest, ABadRequestIsRefusedBeforeAnythingRuns) {
  backend->on_prepare = [](std::size_t) { ADD_FAILURE(); };
  const Session session = open();
  const auto refuses = [&](const char* words, const auto& change) {
    EchoRequest request(2, 4, 4);
    change(request.inputs);
    EXPECT_THAT([&] { session.run(request.inputs); }, ThrowsMessage<UsageError>(HasSubstr(words)));
  };
  using Inputs = std::vector<Input>;
  refuses("\"ids\" is missing", [](Inputs& in) { in.pop_back(); });
  refuses("no input \"id\"", [](Inputs& in) { in[1].name = "id"; });
  refuses("given twice", [](Inputs& in) { in[1] = in[0]; });
  refuses("wrong dtype: it is int32[2, 4]", [](Inputs& in) { in[1].view.dtype = kInt32; });
  refuses("wrong rank", [](Inputs& in) { in[1].view.shape = {8}; });
  refuses("disagree on w: axis 3 of \"x\" is 4, but axis 1 of \"ids\" is 3",
          [](Inputs& in) { in[1].view.shape = {2, 3}; });
  refuses("is 2, but the model takes 3", [](Inputs& in) { in[0].view.shape[1] = 2; });
  refuses("h >= 1", [](Inputs& in) { in[0].view.shape[2] = 0; });
  refuses("negative", [](Inputs& in) { in[0].view.shape[2] = -4; });
  refuses("no data", [](Inputs& in) { in[0].view.data = nullptr; });
  refuses("convert_format", [](Inputs& in) { in[0].format = Format::kNc1hwc0; });
  refuses("the top gear has h=16", [](Inputs& in) { in[0].view.shape[2] = 17; });
  EXPECT_EQ(session.statistics().failed, 12);
}

TEST_F(SessionTest, AWrongOutputIsRefusedAndTheResponseKept) {
  const Session session = open();
  const EchoRequest request(1, 3, 3);
  Response response = session.run(request.inputs);
  const auto refuses = [&](const char* words, const std::function<void(const Call&)>& fault) {
    backend->on_run = fault;
    EXPECT_THAT([&] { session.run(request.inputs, response); },
                ThrowsMessage<BackendError>(HasSubstr(words)));
    EXPECT_TRUE(request.is_answered_by(response));
  };
  refuses("[1, 3], but the model gives [1, 4]",
          [](const Call& call) { call.allocate_output(1, kInt64, {1, 3}); });
  refuses("another gear's shape",
          [](const Call& call) { call.allocate_output(1, kInt64, {4, 16}); });
  refuses("dtype int32", [](const Call& call) { call.allocate_output(1, kInt32, {1, 4}); });
  refuses("twice", [](const Call& call) { call.allocate_output(0, kFloat32, {1, 3, 4, 4}); });
  refuses("3 outputs", [](const Call& call) { call.allocate_output(3, kInt64, {1}); });
  refuses("no data", [](const Call& call) { call.set_output(1, {nullptr, kInt64, {1, 4}}); });
  refuses("cannot be restored",
          [](const Call& call) { call.allocate_output(1, kInt64, {1, 4}, Format::kNc1hwc0); });
  EXPECT_EQ(session.statistics().pool.buffers_in_use, 3);
}

TEST_F(SessionTest, AMissingOutputIsNamed) {
  struct Idle : Backend {
    void run(const Call& /*call*/) override {}
  };
  const Session session(echo_plan(), std::make_shared<Idle>());
  EXPECT_THAT([&] { session.run(EchoRequest(1, 1, 1).inputs); },
              ThrowsMessage<BackendError>(HasSubstr("did not give output \"y\"")));
}

TEST(Stress, FailuresAmongThreadsHarmNoOtherRequest) {
  const StressResult result = stress(8000, 8);
  EXPECT_EQ(result.wrong, 0);
  EXPECT_EQ(result.unprovoked, 0);
  EXPECT_EQ(result.leaked_bytes, 0);
  EXPECT_EQ(result.statistics.pool.buffers_in_use, 0);
  EXPECT_GT(result.right, 7000);
  EXPECT_GT(result.backend_failures, 0);
  EXPECT_GT(result.memory_failures, 0);
  EXPECT_GT(result.statistics.dynamic, 0);
  EXPECT_GT(result.statistics.cache.evictions, 0);
}

}  // namespace
}  // namespace shapewright::test
