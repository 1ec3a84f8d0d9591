#include "base/parallel.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <latch>
#include <stdexcept>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

#include "shapewright/error.h"
#include "shapewright/threads.h"

namespace shapewright {
namespace {

bool runs_each_task_once(int threads) {
  std::vector<std::atomic<int>> runs(1000);
  std::vector<std::atomic<int>> busy(static_cast<std::size_t>(threads));
  parallel_for(std::ssize(runs), threads, [&](std::int64_t task, int worker) {
    std::atomic<int>& own = busy.at(static_cast<std::size_t>(worker));
    runs[static_cast<std::size_t>(task)] += ++own;
    --own;
  });
  return std::ranges::all_of(runs, [](const std::atomic<int>& count) { return count == 1; });
}

// It ends only if the tasks run at the same time.
void meet(int threads) {
  std::latch all(threads);
  parallel_for(threads, threads, [&](std::int64_t, int) { all.arrive_and_wait(); });
}

TEST(FloatModes, TasksRunInTheDefaultOnesAndTheCallerKeepsItsOwn) {
  std::fesetround(FE_UPWARD);
  for (const int threads : {1, 3})
    parallel_for(9, threads, [](std::int64_t, int) { EXPECT_EQ(std::fegetround(), FE_TONEAREST); });
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
}

TEST(ParallelFor, RunsEachTaskOnce) {
  for (const int threads : {1, 2, 5}) EXPECT_TRUE(runs_each_task_once(threads));
}

TEST(ParallelFor, ServesSeveralCallersAndItsOwnTasks) {
  std::atomic<int> right = 0;
  parallel_for(20, 3, [&](std::int64_t, int) { right += runs_each_task_once(3) ? 1 : 0; });
  std::vector<std::thread> callers;
  for (int i = 0; i < 4; ++i)
    callers.emplace_back([&] { right += runs_each_task_once(3) ? 1 : 0; });
  for (std::thread& caller : callers) caller.join();
  EXPECT_EQ(right, 24);
}

TEST(ParallelFor, PassesOnAFailureAndStartsNothingAfterIt) {
  const auto fail = [](std::int64_t task, int) {
    if (task == 5) throw std::range_error("task");
  };
  EXPECT_THROW(parallel_for(INT64_MAX / 2, 3, fail), std::range_error);
  const auto stop = [](std::int64_t) { throw std::range_error("tick"); };
  EXPECT_THROW(parallel_for(INT64_MAX / 2, 3, [](std::int64_t, int) {}, stop), std::range_error);
  EXPECT_TRUE(runs_each_task_once(3));
}

TEST(ParallelFor, HasThreadsAfterFork) {
  meet(3);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    meet(3);
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(ParallelFor, UsesTheGivenExecutor) {
  int asked = 0;
  set_executor([&](int threads, const std::function<void()>& work) {
    asked = threads;
    std::thread(work).join();
  });
  EXPECT_TRUE(runs_each_task_once(4));
  EXPECT_EQ(asked, 4);
  set_executor([](int, const std::function<void()>&) {});
  EXPECT_THROW(runs_each_task_once(4), UsageError);
  set_executor(nullptr);
}

TEST(Threads, AreCountedAsSet) {
  set_num_threads(3);
  EXPECT_EQ(num_threads(), 3);
  EXPECT_THROW(set_num_threads(-1), UsageError);
  set_num_threads(0);
  EXPECT_GE(num_threads(), 1);
}

}  // namespace
}  // namespace shapewright
