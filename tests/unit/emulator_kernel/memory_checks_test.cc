#include "emulator_kernel/twins.h"

namespace shapewright::emulator {
namespace {

TEST(Capacity, CountsBothBuffersOfAQueue) {
  expect_twins({"buffer-capacity", "queue \"tiles\" at byte 196672"}, [](Bench& b, bool faulty) {
    TQue<TPosition::VECIN, 1> tiles;
    b.pipe.InitBuffer(tiles, 2, 96 * 1024 + (faulty ? 1 : 0));  // here
  });
}

TEST(Capacity, IsThatOfTheChip) {
  const auto kernel = [](Bench& b) { b.blank<uint8_t>(256 * 1024); };
  run_clean(kernel, {.soc = "Ascend310P3"});
  EXPECT_THAT(run(kernel).text(), testing::HasSubstr("buffer-capacity"));
}

TEST(Capacity, StopsTheKernelOnlyWhereTheExcessIsUsed) {
  for (const int first : {0, 49152}) {
    const Outcome outcome = run([=](Bench& b) { Duplicate(b.blank(50000)[first], 0.0F, 8); });
    EXPECT_TRUE(outcome.has_errors());
    EXPECT_EQ(outcome.finished, first == 0);
  }
}

TEST(Capacity, APipeHas64Buffers) {
  expect_twins({"buffer-capacity", "\"parts[at]\" the 65th"}, [](Bench& b, bool faulty) {
    TBuf<> parts[65];
    for (int at = 0; at < (faulty ? 65 : 64); ++at) b.pipe.InitBuffer(parts[at], 32);  // here
  });
}

TEST(Capacity, ResetFreesEverything) {
  expect_twins({"buffer-capacity", "buffer \"second\""}, [](Bench& b, bool faulty) {
    b.blank<uint8_t>(100 * 1024);
    if (!faulty) b.pipe.Reset();
    TBuf<> second;
    b.pipe.InitBuffer(second, 100 * 1024);  // here
  });
}

TEST(Capacity, CoversTensorsAtFixedAddresses) {
  expect_twins({"buffer-capacity", "tensor \"last\""}, [](Bench&, bool faulty) {
    const LocalTensor<float> last(TPosition::VECCALC, 191 * 1024, faulty ? 257 : 256);  // here
  });
}

TEST(Alignment, AVectorOperandStartsOnABlock) {
  expect_twins({"misaligned", "\"temporary\" from byte 16"}, [](Bench& b, bool faulty) {
    const auto a = b.filled(1);
    Abs(b.blank(), a[faulty ? 4 : 8], 8);  // here
  });
}

TEST(Alignment, ACopyNeedsItOnlyInTheBuffer) {
  expect_twins({"misaligned", "DataCopy writes"}, [](Bench& b, bool faulty) {
    DataCopy(b.blank()[faulty ? 3 : 0], b.x[3], 8);  // here
  });
}

TEST(Range, OfALocalTensor) {
  expect_twins({"out-of-range", "writes bytes 0 to 260 of buffer \"sums\", which has 256"},
               [](Bench& b, bool faulty) {
                 TBuf<> sums;
                 b.pipe.InitBuffer(sums, 256);
                 Duplicate(sums.Get<float>(), 0.0F, faulty ? 65 : 64);  // here
               });
}

TEST(Range, NamesTheRightOneOfSeveralOnALine) {
  expect_twins({"out-of-range", "buffer \"second\""}, [](Bench& b, bool faulty) {
    TBuf<> first, second, third;
    b.pipe.InitBuffer(first, 32), b.pipe.InitBuffer(second, 32), b.pipe.InitBuffer(third, 32);
    Duplicate(second.Get<float>(), 0.0F, faulty ? 9 : 8);  // here
  });
}

TEST(Range, FollowsStrides) {
  expect_twins({"out-of-range", "Abs reads"}, [](Bench& b, bool faulty) {
    Abs(b.blank(), b.filled(1), 64, 2, {1, 1, 8, faulty ? 25 : 24});  // here
  });
}

TEST(Range, OfAScalarAccess) {
  expect_twins({"out-of-range", "GetValue reads bytes 1024 to 1028"}, [](Bench& b, bool faulty) {
    b.filled(1).GetValue(faulty ? 256 : 255);  // here
  });
}

TEST(Range, OfAGatheredOffset) {
  expect_twins({"out-of-range", "Gather reads"}, [](Bench& b, bool faulty) {
    const auto offsets = b.filled<uint32_t>(faulty ? 1024 : 1020, 8);
    Gather(b.blank(), b.filled(1), offsets, 0, 8);  // here
  });
}

TEST(Range, OfAnInputIsItsRealSize) {
  expect_twins({"out-of-range", "bytes 4100 to 4132 of input \"x\""}, [](Bench& b, bool faulty) {
    b.x.SetGlobalBuffer(b.x.GetPhyAddr(), 1 << 20);
    DataCopy(b.blank(), b.x[faulty ? 1025 : 1024], 8);  // here
  });
}

TEST(Range, OfTheWorkspace) {
  expect_twins({"out-of-range", "of the workspace"}, [](Bench& b, bool faulty) {
    DataCopy(b.workspace[faulty ? 1000 : 768], b.filled(1), 256);  // here
  });
}

TEST(Range, TheLastBlockOfAnOutputIsAWarningUnlessStrict) {
  const auto kernel = [](Bench& b, bool faulty) {
    DataCopy(b.y[faulty ? 8 : 2], b.filled(1), 8);  // here
  };
  expect_twins({"out-of-range", "output \"y\", which has 40", false}, kernel, {.elements = 10});
  expect_twins({"out-of-range", "output \"y\""}, kernel, {.strict = true, .elements = 10});
}

TEST(Range, TheSlackEndsAt512Bytes) {
  const auto is_error = [](int first) {
    return run([=](Bench& b) { DataCopy(b.y[first], b.filled(1), 8); }, {.elements = 10})
        .has_errors();
  };
  EXPECT_FALSE(is_error(120));
  EXPECT_TRUE(is_error(121));
}

TEST(Range, TheLastBlockOfAnInputMayBeReadButNotUsed) {
  expect_twins({"out-of-range", "beyond the end of input \"x\", and GetValue"},
               [](Bench& b, bool faulty) {
                 const auto tile = b.blank();
                 DataCopy(tile, b.x, 16);  // here
                 tile.GetValue(faulty ? 10 : 9);
               },
               {.elements = 10});
}

TEST(Range, AGlobalTensorNeedsAnAddress) {
  expect_twins({"out-of-range", "far from every argument"}, [](Bench& b, bool faulty) {
    DataCopy(b.blank(), faulty ? GlobalTensor<float>() : b.x, 8);  // here
  });
}

TEST(Range, TilingDataMustBeThere) {
  struct Large {
    char bytes[48];
  };
  expect_twins({"out-of-range", "reads 48 bytes of tiling data, but the host wrote 40"},
               [](Bench& b, bool faulty) {
                 GET_TILING_DATA_WITH_STRUCT(Large, data, b.x.GetPhyAddr(faulty ? 2 : 0))  // here
               },
               {.elements = 12});
}

TEST(Uninitialized, IsBlamedOnTheFirstReadOnceItReachesAnOutput) {
  expect_twins(
      {"uninitialized-read", "\"temporary\" that nothing has written, and they reach element 24"},
      [](Bench& b, bool faulty) {
        const auto source = b.blank();
        const auto sum = b.blank();
        const auto narrow = b.blank<half>();
        Duplicate(source, 1.0F, 24);
        Adds(sum, source, 1.0F, 64);  // here
        Cast(narrow, sum, RoundMode::CAST_NONE, 64);
        Cast(sum, narrow, RoundMode::CAST_NONE, 64);
        b.output(sum, faulty ? 32 : 24);
      });
}

TEST(Uninitialized, SpoilsAReduction) {
  expect_twins({"uninitialized-read", "takes their value"}, [](Bench& b, bool faulty) {
    const auto source = b.blank();
    const auto sum = b.blank();
    Duplicate(source, 1.0F, 70);
    ReduceSum(sum, source, b.blank(), faulty ? 71 : 70);  // here
    sum.GetValue(0);
  });
}

TEST(Uninitialized, CountsOnlyWhereASelectChoosesIt) {
  expect_twins({"uninitialized-read", "Select reads"}, [](Bench& b, bool faulty) {
    const auto bits = b.filled<uint8_t>(faulty ? 254 : 255, 32);
    const auto out = b.blank();
    Select(out, bits, b.filled(1), b.blank(), SELMODE::VSEL_TENSOR_TENSOR_MODE, 8);  // here
    b.output(out, 8);
  });
}

TEST(Uninitialized, TravelsThroughTheWorkspace) {
  expect_twins({"uninitialized-read", "the workspace"}, [](Bench& b, bool faulty) {
    const auto tile = b.filled(1);
    DataCopy(b.workspace, tile, faulty ? 8 : 16);
    PipeBarrier<PIPE_ALL>();
    DataCopy(tile, b.workspace, 16);  // here
    b.output(tile, 16);
  });
}

TEST(Uninitialized, AnAtomicAddNeedsZerosFirst) {
  expect_twins({"uninitialized-read", "accumulates onto bytes of output \"y\""},
               [](Bench& b, bool faulty) {
                 if (!faulty) b.output(b.filled(0), 8);
                 SetAtomicAdd<float>();
                 DataCopy(b.y, b.filled(1), 8);  // here
                 SetAtomicNone();
               },
               {.fills = true, .elements = 8});
}

TEST(Uninitialized, AReductionSpoilsItsWorkTensor) {
  expect_twins({"uninitialized-read", "leaves its own temporaries"}, [](Bench& b, bool faulty) {
    const auto source = b.filled(1);
    ReduceMax(b.blank(), source, faulty ? source : b.blank(), 256);  // here
    b.output(source, 256);
  });
}

TEST(Output, MustBeWrittenWhole) {
  expect_twins(
      {"unwritten-output",
       "8 of the 24 elements of output \"y\" are never written; the first is 16", true, false},
      [](Bench& b, bool faulty) { b.output(b.filled(1), faulty ? 16 : 24); },
      {.fills = true, .elements = 24});
}

TEST(Output, MayBeWrittenThroughAPointer) {
  run_clean([](Bench& b) { std::fill_n(b.y.GetPhyAddr(), 5, 1.0F); },
            {.fills = true, .elements = 5});
}

TEST(Overlap, WithinARepeat) {
  expect_twins({"operand-overlap", "overlap in part"}, [](Bench& b, bool faulty) {
    const auto a = b.filled(1);
    Abs(a[faulty ? 8 : 64], a, 64);  // here
  });
}

TEST(Overlap, WideningInPlace) {
  expect_twins({"operand-overlap", "an earlier repeat"}, [](Bench& b, bool faulty) {
    const auto halves = b.filled<half>(1, 512);
    const auto floats = faulty ? halves.ReinterpretCast<float>() : b.blank();
    Cast(floats, halves, RoundMode::CAST_NONE, 256);  // here
  });
}

TEST(Overlap, OnlyTheSecondSourceMayAccumulate) {
  expect_twins({"operand-overlap", "an earlier repeat"}, [](Bench& b, bool faulty) {
    const auto sum = b.filled(0);
    const auto rows = b.filled(1);
    const BinaryRepeatParams strides(1, 1, 1, 0, faulty ? 0 : 8, faulty ? 8 : 0);
    Add(sum, faulty ? sum : rows, faulty ? rows : sum, 64, 4, strides);  // here
    EXPECT_EQ(values_of(sum, 1)[0], 4);
  });
}

}  // namespace
}  // namespace shapewright::emulator
