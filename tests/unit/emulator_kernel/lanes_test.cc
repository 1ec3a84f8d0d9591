#include <cmath>
#include <numeric>
#include <random>

#include "emulator_kernel/bench.h"

namespace shapewright::emulator {
namespace {

using testing::ElementsAre;

template <class T>
void check_random_strides(unsigned seed) {
  constexpr int kBlock = 32 / sizeof(T);
  constexpr int kSize = 128 * kBlock;
  std::mt19937_64 random(seed);
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  const uint64_t mask[2] = {random() | 1, random()};
  const int repeats = 1 + below(3);
  const int dst_block = 1 + below(3);
  const BinaryRepeatParams strides(dst_block, below(4), below(4), 8 * dst_block + below(4),
                                   below(20), below(20));
  std::vector<double> expected(kSize, -1);
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (int lane = 0; lane < 8 * kBlock; ++lane) {
      const auto at = [&](int block_stride, int repeat_stride) {
        return (repeat * repeat_stride + lane / kBlock * block_stride) * kBlock + lane % kBlock;
      };
      if ((mask[lane / 64] >> lane % 64 & 1) == 0) continue;
      expected[at(strides.dstBlkStride, strides.dstRepStride)] =
          at(strides.src0BlkStride, strides.src0RepStride) -
          at(strides.src1BlkStride, strides.src1RepStride);
    }
  }
  run_clean(
      [&](Bench& b) {
        const auto out = b.filled<T>(-1, kSize);
        const auto numbers = b.counting<T>(kSize);
        Sub(out, numbers, numbers, mask, repeats, strides);
        EXPECT_EQ(values_of(out, kSize), expected) << "seed " << seed;
      },
      {.strict = true});
}

TEST(Lanes, MasksAndStridesAgreeWithTheFormula) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    check_random_strides<float>(seed);
    check_random_strides<half>(seed);
  }
}

TEST(Lanes, AnExternalMaskAndACounter) {
  run_clean([](Bench& b) {
    const auto out = b.filled(0);
    const auto ones = [&] {
      const std::vector<double> values = values_of(out, 256);
      return std::accumulate(values.begin(), values.end(), 0.0);
    };
    SetVectorMask<float>(5);
    Adds<float, false>(out, out, 1.0F, MASK_PLACEHOLDER, 2, {});
    EXPECT_EQ(ones(), 10);
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(130);
    Adds<float, false>(out, out, 1.0F, MASK_PLACEHOLDER, 1, {});
    EXPECT_EQ(ones(), 140);
    // A count form leaves the normal mode and a full mask behind.
    Adds(out, out, 1.0F, 1);
    Adds<float, false>(out, out, 1.0F, MASK_PLACEHOLDER, 1, {});
    EXPECT_EQ(ones(), 205);
  });
}

TEST(Lanes, TheWiderTypeOfACastSetsThem) {
  run_clean([](Bench& b) {
    const auto out = b.blank();
    Cast(out, b.counting<half>(), RoundMode::CAST_NONE, 64, 2, {1, 1, 8, 4});
    EXPECT_EQ(values_of(out, 128)[127], 127);
  });
}

TEST(Copy, StridesAreGapsInBlocks) {
  const Outcome outcome = run_clean([](Bench& b) {
    const auto tile = b.filled(-1);
    const auto moved = b.filled(-2);
    DataCopy(tile, b.x[1], {2, 1, 2, 1});
    PipeBarrier<PIPE_ALL>();
    DataCopy(moved, tile, {2, 1, 1, 0});
    PipeBarrier<PIPE_ALL>();
    DataCopy(b.y, moved, {3, 1, 0, 3});
  });
  EXPECT_THAT((std::vector{outcome.y[0], outcome.y[8], outcome.y[32], outcome.y[64]}),
              ElementsAre(1, 0, 25, -2));
}

TEST(Copy, PaddedPiecesAreBytesOutsideAndBlocksInside) {
  const Outcome outcome = run_clean(
      [](Bench& b) {
        const auto tile = b.filled(-1);
        DataCopyPad(tile, b.x[1], {2, 12, 8, 1, 0}, DataCopyPadExtParams<float>{true, 2, 1, 9});
        EXPECT_THAT(values_of(tile, 24), ElementsAre(9, 9, 1, 2, 3, 9, 9, 9, -1, -1, -1, -1, -1, -1,
                                                     -1, -1, 9, 9, 6, 7, 8, 9, 9, 9));
        DataCopyPad(b.y[1], tile, DataCopyExtParams{2, 12, 1, 4, 0});
      },
      {.strict = true, .elements = 9});
  EXPECT_THAT(outcome.y, ElementsAre(0, 9, 9, 1, 0, 9, 9, 6, 0));
}

TEST(Copy, AtomicMaximumAndFill) {
  const Outcome outcome = run_clean(
      [](Bench& b) {
        InitGlobalMemory(b.y, 8, 3.0F);
        SetAtomicMax<float>();
        DataCopy(b.y, b.counting(), 8);
        SetAtomicNone();
      },
      {.fills = true, .elements = 8});
  EXPECT_THAT(outcome.y, ElementsAre(3, 3, 3, 3, 4, 5, 6, 7));
}

TEST(Compare, GivesABitForEachElement) {
  run_clean([](Bench& b) {
    std::vector<float> values(64, 9);
    values[0] = 1, values[1] = 2, values[2] = NAN;
    const auto a = b.holding(values);
    const auto bits = b.blank<uint8_t>();
    std::vector<int> lowest;
    for (const CMPMODE mode :
         {CMPMODE::LT, CMPMODE::GT, CMPMODE::EQ, CMPMODE::LE, CMPMODE::GE, CMPMODE::NE}) {
      Compare(bits, a, b.filled(2), mode, 64);
      lowest.push_back(bits.GetValue(0) & 15);
    }
    EXPECT_THAT(lowest, ElementsAre(0b0001, 0b1000, 0b0010, 0b0011, 0b1010, 0b1001));
  });
}

TEST(Select, ModeZeroReusesTheFirstRepeatsBits) {
  run_clean([](Bench& b) {
    const auto numbers = b.counting();
    const auto bits = b.blank<uint8_t>();
    const auto out = b.blank();
    Compares(bits, numbers, 2.0F, CMPMODE::LT, 128);
    Select(out, bits, numbers, -1.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, 128);
    EXPECT_THAT((std::vector{out.GetValue(1), out.GetValue(2), out.GetValue(65)}),
                ElementsAre(1, -1, -1));
    Select(out, bits, numbers, b.filled(-1), SELMODE::VSEL_CMPMASK_SPR, 128);
    EXPECT_THAT((std::vector{out.GetValue(1), out.GetValue(2), out.GetValue(65)}),
                ElementsAre(1, -1, 65));
  });
}

TEST(Select, ThroughTheCompareRegister) {
  run_clean([](Bench& b) {
    const auto numbers = b.counting();
    const auto limit = b.filled(2);
    const auto bits = b.blank<uint8_t>();
    const auto out = b.blank();
    Compare(numbers, limit, CMPMODE::LT, 64, {});
    Select<float, SELMODE::VSEL_CMPMASK_SPR>(out, numbers, limit, 1, {});
    EXPECT_THAT(values_of(out, 4), ElementsAre(0, 1, 2, 2));
    GetCmpMask(bits);
    SetCmpMask(b.filled(-1));
    Select(out, bits, numbers, 1, {});
    EXPECT_THAT(values_of(out, 4), ElementsAre(0, 1, -1, -1));
  });
}

TEST(Gather, ByByteOffsetsAndByPatterns) {
  run_clean([](Bench& b) {
    const auto numbers = b.counting();
    const auto out = b.blank();
    Gather(out, numbers, b.holding<uint32_t>({40, 0, 4}), 8, 3);
    EXPECT_THAT(values_of(out, 3), ElementsAre(12, 2, 3));
    uint64_t kept = 0;
    GatherMask(out, numbers, 2, false, 0, {1, 2, 8, 0}, kept);
    EXPECT_EQ(kept, 64);
    EXPECT_EQ(out.GetValue(63), 127);
    GatherMask(out, numbers, b.holding<uint32_t>({0b1001, 0, 1}), true, 65, {1, 2, 16, 0}, kept);
    EXPECT_THAT(values_of(out, kept), ElementsAre(0, 3, 64, 128, 131, 192));
  });
}

TEST(Fill, IndicesAndBlocks) {
  run_clean([](Bench& b) {
    const auto indices = b.blank<int32_t>();
    CreateVecIndex(indices, -3, 100);
    EXPECT_EQ(indices.GetValue(99), 96);
    ArithProgression(indices, 1, 4, 100);
    EXPECT_EQ(indices.GetValue(99), 397);
    const auto blocks = b.blank();
    Brcb(blocks, b.counting(), 2, {1, 8});
    const std::vector<double> values = values_of(blocks, 128);
    for (int at = 0; at < 128; ++at) ASSERT_EQ(values[at], at / 8);
  });
}

TEST(Reduce, RepeatsAreAddedInSequenceOnA910BAndAsATreeElsewhere) {
  // 2048 + 1 is 2048 in half, so only a tree keeps the two ones that meet first.
  std::vector<half> terms(512, 0);
  terms[0] = 2048, terms[128] = terms[256] = terms[384] = 1;
  for (const auto& [soc, expected] : {std::pair{"Ascend910B3", 2048}, {"Ascend310P3", 2050}}) {
    run_clean(
        [&, sum = expected](Bench& b) {
          const auto out = b.blank<half>();
          ReduceSum(out[1], b.holding(terms), b.blank<half>(), 512);
          EXPECT_EQ(static_cast<float>(out.GetValue(1)), sum);
        },
        {.soc = soc});
  }
}

TEST(Reduce, ExtremesGiveTheFirstIndexAndPassOnANan) {
  run_clean([](Bench& b) {
    const auto values = b.filled(1);
    const auto out = b.blank();
    values(70) = values(200) = 5;
    ReduceMax(out, values, b.blank(), 256, true);
    EXPECT_EQ(out.GetValue(0), 5);
    EXPECT_EQ(out.ReinterpretCast<uint32_t>().GetValue(1), 70);
    WholeReduceMax(out, values, 64, 2, 1, 1, 8, ReduceOrder::ORDER_INDEX_VALUE);
    EXPECT_EQ(out.ReinterpretCast<uint32_t>().GetValue(2), 6);
    EXPECT_EQ(out.GetValue(3), 5);
    values(99) = NAN;
    ReduceMin(out, values, b.blank(), 256);
    EXPECT_TRUE(std::isnan(out.GetValue(0)));
  });
}

TEST(Reduce, ByRepeatsAndByBlocks) {
  run_clean([](Bench& b) {
    const auto numbers = b.counting();
    const auto out = b.filled(-1);
    WholeReduceSum(out, numbers, 3, 2, 2, 1, 1);
    EXPECT_THAT(values_of(out, 4), ElementsAre(3, -1, 27, -1));
    ReduceRepeat<ReduceType::MIN>(out, numbers, 64, 2, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE);
    EXPECT_THAT(values_of(out, 2), ElementsAre(0, 64));
    BlockReduceSum(out, numbers, 2, 10, 1, 1, 8);
    EXPECT_THAT(values_of(out, 10), ElementsAre(28, 17, 27, -1, -1, -1, -1, -1, 540, 145));
    ReduceDataBlock<ReduceType::MAX>(out, numbers, 16, 1, 1, 2, 8);
    EXPECT_THAT(values_of(out, 2), ElementsAre(7, 23));
    ReduceSum(out, numbers, b.blank(), 2, 3, 1);
    EXPECT_EQ(out.GetValue(0), 51);
  });
}

TEST(Printing, GoesIntoTheReportCoreByCore) {
  const Outcome outcome = run_clean(
      [](Bench& b) {
        AscendC::printf("%d of %lu: %.1f%% %s %x\n", GetBlockIdx(), GetBlockNum(), half(2.5), "ok",
                        255);
        if (GetBlockIdx() == 1) DumpTensor(b.counting<int16_t>(), 5, 3);
        if (GetBlockIdx() == 1) DumpTensor(b.x[2], 6, 2);
      },
      {.blocks = 2});
  EXPECT_EQ(outcome.printed,
            "0 of 2: 2.5% ok ff\n1 of 2: 2.5% ok ff\n"
            "DumpTensor: desc=5, block=1, data_type=int16, position=UB\n[0, 1, 2]\n"
            "DumpTensor: desc=6, block=1, data_type=float32, position=GM\n[2, 3]\n");
}

}  // namespace
}  // namespace shapewright::emulator
