#include <thread>

#include <gmock/gmock.h>

#include "runtime/echo.h"

namespace shapewright::test {
namespace {

using namespace std::chrono_literals;

// A backend whose gears are ready only once it has been opened.
class Prepare : public testing::Test {
 protected:
  Prepare() {
    backend->on_prepare = [this](std::size_t /*gear*/) {
      ++calls;
      is_open.wait(false);
    };
  }

  void open() {
    is_open = true;
    is_open.notify_all();
  }

  std::shared_ptr<EchoBackend> backend = std::make_shared<EchoBackend>();
  std::atomic<int> calls = 0;
  std::atomic<bool> is_open = false;
  const EchoRequest request{1, 3, 3};
};

TEST_F(Prepare, HappensOnceHoweverManyAsk) {
  const Session session(echo_plan(), backend);
  const std::shared_future<void> ahead = session.prepare(0);
  std::vector<std::thread> threads;
  for (int t = 0; t < 6; ++t)
    threads.emplace_back([&] { EXPECT_TRUE(request.is_answered_by(session.run(request.inputs))); });
  EXPECT_EQ(ahead.wait_for(10ms), std::future_status::timeout);
  open();
  for (std::thread& thread : threads) thread.join();
  ahead.get();
  session.prepare(0).get();
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(session.statistics().cache.inferences, 1);
}

TEST_F(Prepare, ARequestThatCannotWaitTimesOutAndTheWorkGoesOn) {
  const Session session(echo_plan(), backend, {.prepare_timeout = 1ms});
  for (int k = 0; k < 2; ++k) EXPECT_THROW(session.run(request.inputs), TimeoutError);
  open();
  session.prepare(0).get();
  EXPECT_EQ(session.run(request.inputs).trace().path, RequestPath::kPadded);
  EXPECT_EQ(calls, 1);
}

TEST_F(Prepare, OrGoesToTheDynamicBackendMeanwhile) {
  const Session session(echo_plan(), backend, {.dynamic = backend, .prepare_timeout = 0ms});
  const Response response = session.run(request.inputs);
  open();
  EXPECT_EQ(response.trace().path, RequestPath::kDynamic);
  EXPECT_TRUE(request.is_answered_by(response));
}

TEST_F(Prepare, AFailureIsTriedAgain) {
  backend->on_prepare = [&](std::size_t /*gear*/) {
    if (++calls < 3) throw BackendError("not yet");
  };
  const Session session(echo_plan(), backend);
  EXPECT_THROW(session.prepare(0).get(), BackendError);
  EXPECT_THROW(session.run(request.inputs), BackendError);
  EXPECT_TRUE(request.is_answered_by(session.run(request.inputs)));
  EXPECT_THROW(session.prepare(4), UsageError);
}

TEST_F(Prepare, EveryFutureIsSettledWhenTheSessionEnds) {
  std::vector<std::shared_future<void>> futures;
  {
    const Session session(echo_plan(), backend);
    for (std::size_t gear = 0; gear < 4; ++gear) futures.push_back(session.prepare(gear));
    open();
  }
  for (const auto& future : futures) EXPECT_EQ(future.wait_for(0s), std::future_status::ready);
}

}  // namespace
}  // namespace shapewright::test
