#include <atomic>

#include "emulator_kernel/twins.h"

namespace shapewright::emulator {
namespace {

template <HardEvent event>
void order() {
  const TEventID id = GetTPipePtr()->FetchEventID(event);
  SetFlag<event>(id);
  WaitFlag<event>(id);
}

struct Input {
  explicit Input(Bench& b, int buffers = 2) { b.pipe.InitBuffer(inQueue, buffers, 256); }
  TQue<TPosition::VECIN, 1> inQueue;
};

TEST(Queue, AllocWithNoFreeBufferWouldHang) {
  expect_twins({"hang", "every buffer of queue \"inQueue\" (it has 2)"}, [](Bench& b, bool faulty) {
    auto [queue] = Input(b);
    for (int tile = 0; tile < 3; ++tile) {
      const auto tensor = queue.AllocTensor<float>();  // here
      if (!faulty) queue.FreeTensor(tensor);
    }
  });
}

TEST(Queue, DeQueOfAnEmptyQueueWouldHang) {
  expect_twins({"hang", "queue \"inQueue\" is empty"}, [](Bench& b, bool faulty) {
    auto [queue] = Input(b);
    const auto tensor = queue.AllocTensor<float>();
    if (!faulty) queue.EnQue(tensor);
    queue.FreeTensor(queue.DeQue<float>());  // here
  });
}

TEST(Queue, ATensorIsFreedInTheEnd) {
  expect_twins({"queue-misuse", "\"inQueue\" that is never freed"}, [](Bench& b, bool faulty) {
    auto [queue] = Input(b);
    const auto tensor = queue.AllocTensor<float>();  // here
    if (!faulty) queue.FreeTensor(tensor);
  });
}

TEST(Queue, ATensorIsTakenOutInTheEnd) {
  expect_twins({"queue-misuse", "never taken out"}, [](Bench& b, bool faulty) {
    auto [queue] = Input(b);
    queue.EnQue(queue.AllocTensor<float>());  // here
    if (!faulty) queue.FreeTensor(queue.DeQue<float>());
  });
}

TEST(Queue, ATensorIsFreedOnce) {
  expect_twins({"queue-misuse", "freed already"}, [](Bench& b, bool faulty) {
    auto [queue] = Input(b);
    const auto tensor = queue.AllocTensor<float>();
    queue.FreeTensor(tensor);
    if (faulty) queue.FreeTensor(tensor);  // here
  });
}

TEST(Queue, ATensorIsNotUsedOnceFreed) {
  expect_twins({"queue-misuse", "\"inQueue\" after FreeTensor"}, [](Bench& b, bool faulty) {
    auto [queue] = Input(b);
    const auto tensor = queue.AllocTensor<float>();
    if (faulty) queue.FreeTensor(tensor);
    Duplicate(tensor, 0.0F, 8);  // here
    if (!faulty) queue.FreeTensor(tensor);
  });
}

TEST(Queue, ATensorGoesBackToItsOwn) {
  expect_twins({"queue-misuse", "\"other\" is given a tensor of queue \"inQueue\""},
               [](Bench& b, bool faulty) {
                 auto [queue] = Input(b);
                 TQue<TPosition::VECIN, 1> other;
                 b.pipe.InitBuffer(other, 1, 32);
                 (faulty ? other : queue).FreeTensor(queue.AllocTensor<float>());  // here
               });
}

TEST(Queue, HoldsNoMoreThanItsDepth) {
  expect_twins({"queue-misuse", "whose depth is 1"}, [](Bench& b, bool faulty) {
    auto [queue] = Input(b);
    for (int tile = 0; tile < 2; ++tile) {
      queue.EnQue(queue.AllocTensor<float>());  // here
      if (!faulty) queue.FreeTensor(queue.DeQue<float>());
    }
  });
}

TEST(Queue, NeedsInitBuffer) {
  expect_twins({"queue-misuse", "queue \"forgotten\", which has no"}, [](Bench& b, bool faulty) {
    TQue<TPosition::VECOUT, 1> forgotten;
    if (!faulty) b.pipe.InitBuffer(forgotten, 1, 32);
    const auto tensor = forgotten.AllocTensor<float>();  // here
    forgotten.FreeTensor(tensor);
  });
}

TEST(Queue, APositionHasEightEventIds) {
  expect_twins({"queue-misuse", "all 8 ids of V_MTE2"}, [](Bench& b, bool faulty) {
    auto [queue] = Input(b, faulty ? 9 : 8);
    for (int tile = 0; tile < 20; ++tile) queue.FreeTensor(queue.AllocTensor<float>());  // here
  });
}

TEST(Queue, ASecondPipeOverlapsTheFirst) {
  expect_twins({"queue-misuse", "second TPipe"}, [](Bench& b, bool faulty) {
    b.blank();
    if (!faulty) b.pipe.Destroy();
    TPipe second;
    TBuf<> buffer;
    second.InitBuffer(buffer, 32);  // here
  });
}

TEST(Flag, AWaitWithNoSetWouldHang) {
  expect_twins({"hang", "nothing sets MTE2_V id 1"}, [](Bench&, bool faulty) {
    SetFlag<HardEvent::MTE2_V>(faulty ? 0 : 1);
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID1);  // here
  });
}

TEST(Flag, OnlyTheScalarPipeNeedsItsSetFirst) {
  expect_twins({"hang", "nothing sets V_S"}, [](Bench&, bool faulty) {
    WaitFlag<HardEvent::V_MTE3>(0);
    SetFlag<HardEvent::V_MTE3>(0);
    if (faulty) WaitFlag<HardEvent::V_S>(0);  // here
    if (faulty) SetFlag<HardEvent::V_S>(0);
  });
}

TEST(Flag, IsNotSetTwice) {
  expect_twins({"flag-misuse", "again, with no WaitFlag"}, [](Bench&, bool faulty) {
    SetFlag<HardEvent::V_MTE3>(0);
    SetFlag<HardEvent::V_MTE3>(faulty ? 0 : 1);  // here
    WaitFlag<HardEvent::V_MTE3>(0);
    WaitFlag<HardEvent::V_MTE3>(faulty ? 0 : 1);
  });
}

TEST(Flag, IsWaitedForInTheEnd) {
  expect_twins({"flag-misuse", "never waited for"}, [](Bench&, bool faulty) {
    SetFlag<HardEvent::MTE3_V>(2);  // here
    if (!faulty) WaitFlag<HardEvent::MTE3_V>(2);
  });
}

TEST(Flag, AFixedIdMayBeAQueues) {
  expect_twins({"flag-misuse", "while queue \"inQueue\" holds it", false},
               [](Bench& b, bool faulty) {
                 auto [queue] = Input(b);
                 queue.FreeTensor(queue.AllocTensor<float>());
                 const int id = faulty ? 0 : b.pipe.FetchEventID(HardEvent::V_MTE2);
                 SetFlag<HardEvent::V_MTE2>(id);  // here
                 WaitFlag<HardEvent::V_MTE2>(id);
               });
}

TEST(Flag, TheAtomicModeIsTurnedOff) {
  expect_twins({"flag-misuse", "atomic mode is still on", false}, [](Bench&, bool faulty) {
    SetAtomicAdd<float>();  // here
    if (!faulty) DisableDmaAtomic();
  });
}

TEST(Sync, ComputingWaitsForTheCopy) {
  expect_twins({"missing-sync", "\"inQueue\" while DataCopy at sync_checks_test.cc"},
               [](Bench& b, bool faulty) {
                 auto [queue] = Input(b);
                 const auto tile = queue.AllocTensor<float>();
                 DataCopy(tile, b.x, 64);
                 if (!faulty) queue.EnQue(tile);
                 if (!faulty) queue.DeQue<float>();
                 Abs(b.blank(), tile, 64);  // here
                 queue.FreeTensor(tile);
               });
}

TEST(Sync, AnInputQueueDoesNotOrderACopyOut) {
  const auto through = [](Bench& b, auto queue) {
    b.pipe.InitBuffer(queue, 1, 256);
    for (int tile = 0; tile < 3; ++tile) {
      const auto tensor = queue.template AllocTensor<float>();
      DataCopy(tensor, b.x[tile * 64], 64);
      queue.EnQue(tensor);
      DataCopy(b.y[tile * 64], queue.template DeQue<float>(), 64);  // here
      queue.FreeTensor(tensor);
    }
  };
  expect_twins({"missing-sync", "no MTE2_MTE3 event"}, [&](Bench& b, bool faulty) {
    faulty ? through(b, TQue<TPosition::VECIN, 1>())
           : through(b, TQueBind<TPosition::VECIN, TPosition::VECOUT, 1>());
  });
}

TEST(Sync, ABufferIsNotRefilledWhileItIsRead) {
  expect_twins({"missing-sync", "may still be reading it: no V_MTE2"}, [](Bench& b, bool faulty) {
    const auto tile = b.filled(1);
    Abs(b.blank(), tile, 64);
    if (!faulty) order<HardEvent::V_MTE2>();
    DataCopy(tile, b.x, 64);  // here
  });
}

TEST(Sync, AFlagCoversOnlyWhatCameBeforeIt) {
  expect_twins({"missing-sync", "no MTE2_V"}, [](Bench& b, bool faulty) {
    const auto tile = b.blank();
    if (faulty) SetFlag<HardEvent::MTE2_V>(0);
    DataCopy(tile, b.x, 64);
    if (!faulty) SetFlag<HardEvent::MTE2_V>(0);
    WaitFlag<HardEvent::MTE2_V>(0);
    Abs(tile, tile, 64);  // here
  });
}

TEST(Sync, OrderPassesThroughAThirdPipe) {
  expect_twins({"missing-sync", "no MTE2_MTE3"}, [](Bench& b, bool faulty) {
    const auto tile = b.blank();
    DataCopy(tile, b.x, 64);
    if (!faulty) order<HardEvent::MTE2_V>();
    order<HardEvent::V_MTE3>();
    DataCopy(b.y, tile, 64);  // here
  });
}

TEST(Sync, CopiesToOnePlaceNeedABarrier) {
  expect_twins({"missing-sync", "PipeBarrier<PIPE_MTE2>"}, [](Bench& b, bool faulty) {
    const auto tile = b.blank();
    DataCopy(tile, b.x, 64);
    if (!faulty) PipeBarrier<PIPE_MTE2>();
    DataCopy(tile[56], b.x, 64);  // here
  });
  expect_twins({"missing-sync", "bytes 16 to 32 of output \"y\""}, [](Bench& b, bool faulty) {
    const auto tile = b.counting();
    DataCopy(b.y, tile, 8);
    if (!faulty) PipeBarrier<PIPE_MTE3>();
    DataCopy(b.y[4], tile, 8);  // here
  });
}

TEST(Sync, ReadingBackWaitsForTheStore) {
  expect_twins({"missing-sync", "of the workspace"}, [](Bench& b, bool faulty) {
    const auto back = b.blank();
    DataCopy(b.workspace, b.filled(1), 8);
    if (!faulty) order<HardEvent::MTE3_MTE2>();
    DataCopy(back, b.workspace, 8);  // here
    b.output(back, 8);
  });
}

TEST(Strict, VectorCallsNeedABarrier) {
  const auto kernel = [](Bench& b, bool faulty) {
    const auto tile = b.filled(1);
    Adds(tile, tile, 1.0F, 64);
    if (!faulty) PipeBarrier<PIPE_V>();
    Muls(tile, tile, 2.0F, 64);  // here
  };
  expect_twins({"missing-sync", "PipeBarrier<PIPE_V>"}, kernel, {.strict = true});
  run_clean([&](Bench& b) { kernel(b, true); });
}

TEST(Strict, ScalarAccessNeedsAFlag) {
  const auto kernel = [](Bench& b, bool faulty) {
    const auto tile = b.blank();
    Duplicate(tile, 1.0F, 64);
    if (!faulty) order<HardEvent::V_S>();
    tile.GetValue(3);  // here
  };
  expect_twins({"missing-sync", "no V_S event"}, kernel, {.strict = true});
  run_clean([&](Bench& b) { kernel(b, true); });
  expect_twins({"missing-sync", "no S_MTE3 event"},
               [](Bench& b, bool faulty) {
                 const auto tile = b.filled(1);
                 tile(2) = 5;
                 if (!faulty) order<HardEvent::S_MTE3>();
                 DataCopy(b.y, tile, 8);  // here
               },
               {.strict = true});
}

TEST(Strict, ResultsSideBySideInABlockDoNotClash) {
  run_clean(
      [](Bench& b) {
        const auto rows = b.filled(1);
        const auto sums = b.blank();
        for (int row = 0; row < 4; ++row) WholeReduceSum(sums[row], rows[row * 64], 64, 1, 1, 1, 8);
      },
      {.strict = true});
}

TEST(Cores, DoNotWriteTheSameBytes) {
  expect_twins({"core-conflict", "in block 1 writes bytes 32 to 64 of output \"y\""},
               [](Bench& b, bool faulty) {
                 DataCopy(b.y[GetBlockIdx() * 8], b.counting(), faulty ? 16 : 8);  // here
               },
               {.blocks = 3});
}

TEST(Cores, TheSameValuesAreOnlyAWarning) {
  expect_twins({"core-conflict", "with the same values", false},
               [](Bench& b, bool faulty) {
                 if (faulty || GetBlockIdx() == 0) DataCopy(b.y, b.filled(1), 8);  // here
               },
               {.blocks = 2});
}

TEST(Cores, AddAtomicallyOnlyAfterAllHaveCleared) {
  const auto kernel = [](Bench& b, bool faulty) {
    if (GetBlockIdx() == 0) DataCopy(b.y, b.filled(0), 8);  // here
    if (!faulty) SyncAll();
    const auto part = b.filled(static_cast<float>(GetBlockIdx()));
    SetAtomicAdd<float>();
    DataCopy(b.y, part, 8);  // here
    SetAtomicNone();
  };
  const Conditions setup = {.blocks = 40, .strict = true, .fills = true, .elements = 8};
  expect_twins({"core-conflict", "output \"y\""}, kernel, setup);
  EXPECT_THAT(run([&](Bench& b) { kernel(b, false); }, setup).y, testing::Each(39 * 40 / 2));
}

TEST(Cores, TheOneThatClearsMayAddFirst) {
  expect_twins({"core-conflict", "in block 1"},
               [](Bench& b, bool faulty) {
                 const auto zeros = b.filled(0, 8);
                 if (GetBlockIdx() == 0) b.output(zeros, 8);
                 if (GetBlockIdx() == 1) b.filled(0);  // which takes a while
                 if (!faulty) SyncAll();
                 SetAtomicAdd<float>();
                 DataCopy(b.y, zeros, 8);  // here
                 SetAtomicNone();
               },
               {.blocks = 2});
}

TEST(Cores, ReadEachOtherOnlyAfterSyncAll) {
  expect_twins({"core-conflict", "writes in another block"},
               [](Bench& b, bool faulty) {
                 const auto tile = b.filled(1, 8);
                 if (GetBlockIdx() == 0) DataCopy(b.workspace, tile, 8);
                 if (!faulty) SyncAll();
                 if (GetBlockIdx() == 0) return;
                 // Late enough that the data is there.
                 b.filled(0);
                 DataCopy(tile, b.workspace, 8);  // here
                 b.output(tile, 8);
               },
               {.blocks = 2});
}

TEST(Cores, ScalarStoresTakeAWholeCacheLine) {
  expect_twins({"core-conflict", "64-byte line", false},
               [](Bench& b, bool faulty) {
                 b.y.SetValue(GetBlockIdx() * (faulty ? 15 : 16), 1);  // here
               },
               {.blocks = 2});
}

TEST(Cores, AScalarStoreIsFlushedBeforeOthersReadIt) {
  expect_twins({"missing-sync", "scalar cache", false},
               [](Bench& b, bool faulty) {
                 if (GetBlockIdx() == 0) b.workspace.SetValue(0, 1);
                 if (!faulty)
                   DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(b.workspace);
                 SyncAll();
                 EXPECT_EQ(b.workspace.GetValue(0), 1);  // here
               },
               {.blocks = 2});
}

TEST(SyncAll, ABlockThatSkipsItHangsTheRest) {
  expect_twins({"hang", "another block has ended"},
               [](Bench&, bool faulty) {
                 if (!faulty || GetBlockIdx() != 2) SyncAll();  // here
               },
               {.blocks = 4});
}

TEST(SyncAll, NeedsACoreForEachBlock) {
  const auto kernel = [](Bench&) { SyncAll(); };
  run_clean(kernel, {.blocks = 40});
  EXPECT_THAT(run(kernel, {.blocks = 41}).text(),
              testing::HasSubstr("41 blocks do not fit on the 40"));
}

TEST(SyncAll, ItsWorkspaceMustBeZeros) {
  expect_twins({"uninitialized-read", "needs zeros in the workspace"},
               [](Bench& b, bool faulty) {
                 if (!faulty) DataCopy(b.workspace, b.filled(0), 64);
                 SyncAll(b.workspace.ReinterpretCast<int32_t>(), b.blank<int32_t>());  // here
               },
               {.soc = "Ascend310P3", .blocks = 8});
}

TEST(Blocks, MayOutnumberTheCores) {
  const auto kernel = [](Bench& b) {
    DataCopy(b.y[GetBlockIdx() * 8], b.filled(GetBlockNum(), 8), 8);
  };
  EXPECT_THAT(run_clean(kernel, {.blocks = 128, .fills = true}).y, testing::Each(128));
}

TEST(Hang, AnEndlessLoopOfCallsEnds) {
  const Outcome outcome = run(
      [](Bench& b) {
        while (b.x.GetValue(0) == 0) continue;
      },
      {.blocks = 2, .seconds = 0.2});
  EXPECT_THAT(outcome.text(), testing::HasSubstr("GetValue is still being called"));
  EXPECT_FALSE(outcome.finished);
}

TEST(Hang, AnEndlessLoopWithNoCallIsAbandoned) {
  static std::atomic<int> stage = 0;
  const Launch launch = {.soc = find_soc("ascend910b3"), .options = {.time_limit_seconds = 0.1}};
  const Report report = run_kernel(launch, [] {
    PipeBarrier<PIPE_V>();  // here
    while (stage == 0) continue;
    stage = 2;
  });
  stage = 1;
  while (stage != 2) continue;
  EXPECT_TRUE(report.abandoned);
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_EQ(report.findings[0].code, "hang");
  EXPECT_THAT(source_line(report.findings[0]), testing::EndsWith("// here"));
}

}  // namespace
}  // namespace shapewright::emulator
