#include <cmath>

#include "emulator_kernel/twins.h"

namespace shapewright::emulator {
namespace {

TEST(Trap, DataCopyRoundsDown) {
  expect_twins(
      {"rounded-down", "of 15 elements (60 bytes) for buffer \"temporary\" moves only 8", false},
      [](Bench& b, bool faulty) {
        const auto tile = b.filled(-1);
        DataCopy(tile, b.x, faulty ? 15 : 16);  // here
        EXPECT_EQ(values_of(tile, 9)[8], faulty ? -1 : 8);
      });
}

TEST(Trap, CompareRoundsDown) {
  expect_twins({"rounded-down", "compares only 64 of 100", false}, [](Bench& b, bool faulty) {
    const auto bits = b.filled<uint8_t>(0, 32);
    CompareScalar(bits, b.filled(1), 0.0F, CMPMODE::GT, faulty ? 100 : 128);  // here
    EXPECT_EQ(values_of(bits, 9)[8], faulty ? 0 : 255);
  });
}

TEST(Trap, RepeatsWrap) {
  expect_twins({"wrapped-parameter", "257 for repeatTime, which its type wraps to 1"},
               [](Bench& b, bool faulty) {
                 Duplicate(b.blank(257 * 64), 1.0F, 64, faulty ? 257 : 255, 1, 8);  // here
               });
}

TEST(Trap, AStructsFieldWraps) {
  expect_twins({"wrapped-parameter", "65536 for blockLen"},
               [](Bench& b, bool faulty) {
                 DataCopyParams params;
                 params.blockLen = (faulty ? 16384 : 16383) * sizeof(float);
                 DataCopyPad(b.blank(16384), b.x, params, {});  // here
               },
               {.elements = 16384});
}

TEST(Trap, AStrideWraps) {
  expect_twins({"wrapped-parameter", "256 for a repeat stride"}, [](Bench& b, bool faulty) {
    Abs(b.blank(), b.filled(1, 4096), 8, 2, {1, 1, 8, faulty ? 256 : 255});  // here
  });
}

TEST(Trap, SelectNeedsTheLast8KiB) {
  const auto kernel = [](bool is_used) {
    return [=](Bench& b, bool faulty) {
      const auto bits = b.filled<uint8_t>(1, 1024);
      const auto rest = b.blank((183 * 1024 + (faulty ? 32 : 0)) / 4);
      const auto last = rest[rest.GetSize() - 8];
      Duplicate(rest, 1.0F, rest.GetSize());
      Select(rest, bits, rest, 0.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);  // here
      if (is_used) b.output(last, 8);
    };
  };
  expect_twins({"scratch-overwritten", "buffer \"temporary\" lies there", false}, kernel(false));
  expect_twins({"scratch-overwritten", "reach element 0 of output"}, kernel(true));
}

TEST(Trap, ThePadFillerIsTheFirstElement) {
  expect_twins({"pad-filler", "copies of the first element", false}, [](Bench& b, bool faulty) {
    const auto tile = b.blank();
    const DataCopyPadExtParams<float> zeros(true, 0, faulty ? 0 : 5, 0);
    DataCopyPad(tile, b.x[10], {1, 12, 0, 0, 0}, zeros);  // here
    EXPECT_EQ(values_of(tile, 8)[7], faulty ? 10 : 0);
  });
}

TEST(Trap, PaddingWithNoValueIsArbitrary) {
  expect_twins({"uninitialized-read", "isPad is false"}, [](Bench& b, bool faulty) {
    const auto tile = b.blank();
    if (!faulty) SetPadValue(3.0F);
    DataCopyPad(tile, b.x, {1, 12, 0, 0, 0}, DataCopyPadExtParams<float>{false, 1, 0, 0});  // here
    b.output(tile, 8);
  });
}

TEST(Trap, OnlyTheFirstNanIsReported) {
  const auto kernel = [](Bench& b, bool faulty) {
    const auto numbers = b.counting();
    Adds(numbers, numbers, faulty ? -70.0F : 1.0F, 128);
    Div(numbers, numbers, numbers, 128);  // here
    Ln(numbers, b.filled(faulty ? -1 : 0), 8);
  };
  expect_twins({"nan-produced", "from 0 and 0, in element 70", false}, kernel);
  EXPECT_EQ(run([&](Bench& b) { kernel(b, true); }).findings.size(), 1);
}

TEST(Trap, ANanThatCameInOrFromUnusedLanesIsNoNews) {
  run_clean([](Bench& b) {
    Adds(b.blank(), b.filled(NAN), 1.0F, 64);
    Sqrt(b.blank(), b.blank(), 64);
  });
}

TEST(Trap, AReductionMakesANan) {
  expect_twins({"nan-produced", "infinities of both signs", false}, [](Bench& b, bool faulty) {
    const auto terms = b.holding<float>({INFINITY, faulty ? -INFINITY : 1});
    ReduceSum(b.blank(), terms, terms, 2);  // here
  });
}

TEST(Trap, AKeyWithNoBranch) {
  expect_twins({"tiling-key", "the key 7", false}, [](Bench&, bool faulty) {
    if (TILING_KEY_IS(1)) return;  // here
    if (TILING_KEY_IS(faulty ? 2 : 7)) return;
  });
}

TEST(Trap, AnAssertion) {
  expect_twins({"assertion", "fails the assertion !faulty"}, [](Bench&, bool faulty) {
    ASSERT(!faulty);  // here
  });
}

TEST(Parameter, AMaskFitsTheLanes) {
  expect_twins({"bad-parameter", "mask of 128 for 64 lanes"}, [](Bench& b, bool faulty) {
    Duplicate(b.blank(), 0.0F, faulty ? 128 : 64, 1, 1, 8);  // here
  });
}

TEST(Parameter, ACountIsNotNegative) {
  expect_twins({"bad-parameter", "count of -1"}, [](Bench& b, bool faulty) {
    Duplicate(b.blank(), 0.0F, faulty ? -1 : 0);  // here
  });
}

TEST(Parameter, ACopyHasAtMost4095Pieces) {
  expect_twins({"bad-parameter", "blockCount of 4096"},
               [](Bench& b, bool faulty) {
                 DataCopy(b.blank(32768), b.x, {faulty ? 4096 : 4095, 1, 0, 0});  // here
               },
               {.elements = 32768});
}

TEST(Chip, A310PHasNoDataCopyPad) {
  expect_twins({"unsupported-call", "DataCopyPad does not exist on the Ascend310P3"},
               [](Bench& b, bool faulty) {
                 if (faulty)
                   DataCopyPad(b.y, b.filled(1), DataCopyExtParams{1, 4, 0, 0, 0});  // here
               },
               {.soc = "Ascend310P3"});
}

TEST(Chip, LacksSomeDtypes) {
  expect_twins({"unsupported-call", "Add for bfloat16"}, [](Bench& b, bool faulty) {
    const auto add = [](auto a) { Add(a, a, a, 8); };  // here
    faulty ? add(b.filled<bfloat16_t>(1)) : add(b.filled<int16_t>(1));
  });
  expect_twins({"unsupported-call", "Div for int32"}, [](Bench& b, bool faulty) {
    const auto divide = [](auto a) { Div(a, a, a, 8); };  // here
    faulty ? divide(b.filled<int32_t>(1)) : divide(b.filled<half>(1));
  });
}

TEST(Chip, LacksSomeRoundingModes) {
  expect_twins({"unsupported-call", "float32 to int32 with CAST_NONE (only RINT"},
               [](Bench& b, bool faulty) {
                 const RoundMode mode = faulty ? RoundMode::CAST_NONE : RoundMode::CAST_RINT;
                 Cast(b.blank<int32_t>(), b.filled(1), mode, 8);  // here
               });
}

TEST(Chip, The910BHasWhatThe310PLacks) {
  const std::function<void(Bench&)> kernels[] = {
      [](Bench&) { SyncAll(); }, [](Bench&) { SetAtomicAdd<int32_t>(), SetAtomicNone(); },
      [](Bench& b) { ShiftLeft(b.blank<int32_t>(), b.filled<int32_t>(1), 1, 8); },
      [](Bench& b) { Cast(b.blank<half>(), b.filled(1), RoundMode::CAST_RINT, 8); },
      [](Bench& b) { Cast(b.blank(), b.filled<bfloat16_t>(1), RoundMode::CAST_NONE, 8); }};
  for (const auto& kernel : kernels) {
    run_clean(kernel);
    EXPECT_THAT(run(kernel, {.soc = "Ascend310P3"}).text(),
                testing::StartsWith("unsupported-call"));
  }
}

TEST(Chip, TheCubeUnitIsNotEmulated) {
  expect_twins({"unsupported-call", "cube unit"}, [](Bench& b, bool faulty) {
    TBuf<TPosition::A1> matrix;
    if (faulty) b.pipe.InitBuffer(matrix, 512);  // here
  });
}

}  // namespace
}  // namespace shapewright::emulator
