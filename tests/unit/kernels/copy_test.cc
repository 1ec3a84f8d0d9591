#include "shapewright/copy.h"

#include <cmath>

#include <gmock/gmock.h>

#include "kernels/every_target.h"
#include "kernels/numbers.h"
#include "kernels/strided.h"

namespace shapewright {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using enum DType;
using enum Format;

constexpr std::array kEverySize{kUint8, kFloat16, kFloat32, kInt64, kComplex128};

// Where the element at a logical index is stored.
Sizes place_of(Format format, const Sizes& i, const Sizes& dims, std::int64_t c0) {
  if (format == kNhwc) return {i[0], i[2], i[3], i[1]};
  if (format == kNc1hwc0) return {i[0], i[1] / c0, i[2], i[3], i[1] % c0};
  if (format == kNdc1hwc0) return {i[0], i[2], i[1] / c0, i[3], i[4], i[1] % c0};
  if (format == kFractalZ && i.size() == 2) return {i[0] / c0, i[1] / 16, i[1] % 16, i[0] % c0};
  if (format == kFractalZ)
    return {(i[1] / c0 * dims[2] + i[2]) * dims[3] + i[3], i[0] / 16, i[0] % 16, i[1] % c0};
  if (i.size() == 1) return {0, i[0] / 16, i[0] % 16, 0};
  Sizes place(i.begin(), i.end() - 2);
  const std::int64_t m = i.end()[-2];
  place.insert(place.end(), {i.back() / c0, m / 16, m % 16, i.back() % c0});
  return place;
}

testing::AssertionResult converts_both_ways(DType dtype, const Sizes& dims, Format format,
                                            std::int64_t c0, bool is_dense, std::mt19937& random) {
  const RandomArray logical(dtype, dims, is_dense, random);
  const Sizes shape = convert_format(logical.view, kNd, format, {.c0 = c0}).shape();
  const RandomArray stored(dtype, shape, is_dense, random);
  const RandomArray back(dtype, dims, is_dense, random);
  const auto around = std::pair(stored.surroundings(), back.surroundings());
  convert_format_into(logical.view, kNd, format, stored.view, {.c0 = c0});
  convert_format_into(stored.view, format, kNd, back.view, {.shape = dims});

  const std::string zero(static_cast<std::size_t>(bit_width(dtype) / 8), '\0');
  std::int64_t wrong = 0;
  std::int64_t unexplained = 0;
  each_index(dims, [&](const Sizes& index) {
    const std::string element = bytes_at(logical.view, index);
    wrong += bytes_at(stored.view, place_of(format, index, dims, c0)) != element ? 1 : 0;
    wrong += bytes_at(back.view, index) != element ? 1 : 0;
    unexplained -= element != zero ? 1 : 0;
  });
  each_index(shape, [&](const Sizes& index) {
    unexplained += bytes_at(stored.view, index) != zero ? 1 : 0;
  });
  if (wrong == 0 && unexplained == 0 &&
      around == std::pair(stored.surroundings(), back.surroundings()))
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << wrong << " wrong, " << unexplained << " in the padding: " << to_string(dtype)
         << testing::PrintToString(dims) << " in " << to_string(format);
}

class Copy : public EveryTarget {};
SHAPEWRIGHT_ON_EVERY_TARGET(Copy);

TEST_P(Copy, TransposesEveryLengthMisaligned) {
  std::mt19937 random(1);
  for (const DType dtype : kEverySize) {
    for (std::int64_t length = 0; length <= 2 * kMostLanes + 1; ++length) {
      ASSERT_TRUE(converts_both_ways(dtype, {1, length, 1, 17}, kNhwc, 16, true, random));
      ASSERT_TRUE(converts_both_ways(dtype, {1, 3, 1, 2 * length + 1}, kNhwc, 16, true, random));
    }
  }
}

TEST_P(Copy, PlacesEveryElementOfEveryFormat) {
  std::mt19937 random(2);
  const std::vector<std::pair<Format, Sizes>> cases{
      {kNhwc, {2, 21, 3, 7}},       {kNc1hwc0, {2, 21, 3, 7}},  {kNc1hwc0, {1, 32, 1, 1}},
      {kNdc1hwc0, {2, 9, 3, 2, 3}}, {kFractalZ, {18, 9, 1, 2}}, {kFractalZ, {19, 17}},
      {kFractalNz, {2, 17, 19}},    {kFractalNz, {16, 32}},     {kFractalNz, {20}},
      {kNc1hwc0, {1, 0, 2, 2}}};
  for (const auto& [format, dims] : cases) {
    for (const DType dtype : kEverySize) {
      const std::int64_t c0 = Sizes{16, 16, 32, 8, 4, 3, 1}[random() % 7];
      for (const bool is_dense : {true, false})
        ASSERT_TRUE(converts_both_ways(dtype, dims, format, c0, is_dense, random)) << c0;
    }
  }
}

TEST_P(Copy, PadsAndCropsRandomBoxes) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 100; ++trial) {
    Sizes small(random() % 4);
    Sizes large;
    for (std::int64_t& dim : small) {
      dim = static_cast<std::int64_t>(random() % (large.size() + 1 == small.size() ? 40 : 5));
      large.push_back(dim + Sizes{0, 0, 1, 6}[random() % 4]);
    }
    const DType dtype = kEverySize[random() % kEverySize.size()];
    const RandomArray x(dtype, small, trial % 2 == 0, random);
    const RandomArray padded(dtype, large, trial % 3 != 0, random);
    const auto around = padded.surroundings();
    pad_into(x.view, padded.view, 3);
    const Tensor fill = pad(Tensor(dtype, {0}), {1}, 3);
    const Tensor cropped = crop(padded.view, small);
    each_index(large, [&](const Sizes& index) {
      const bool is_inside = std::ranges::equal(index, small, std::less());
      ASSERT_EQ(bytes_at(padded.view, index),
                is_inside ? bytes_at(x.view, index) : bytes_at(fill, {0}));
      ASSERT_TRUE(!is_inside || bytes_at(cropped, index) == bytes_at(x.view, index));
    });
    ASSERT_EQ(padded.surroundings(), around);
  }
}

TEST(CopyHost, SharesLargeCopiesAmongThreads) {
  std::mt19937 random(4);
  EXPECT_TRUE(converts_both_ways(kInt64, {1, 21, 50, 91}, kNc1hwc0, 16, true, random));
  EXPECT_TRUE(converts_both_ways(kInt64, {1, 300, 1, 310}, kNhwc, 16, true, random));
}

// The shapes are those in a real .om file.
TEST(CopyHost, TakesC0FromTheDtype) {
  EXPECT_THAT(convert_format(pad(Tensor(kFloat16, {0, 0, 0, 0}), {100, 28, 28, 1}), kNhwc, kNc1hwc0)
                  .shape(),
              ElementsAre(100, 1, 28, 28, 16));
  EXPECT_THAT(convert_format(Tensor(kFloat16, {1568, 20}), kNd, kFractalNz).shape(),
              ElementsAre(2, 98, 16, 16));
  EXPECT_THAT(convert_format(Tensor(kInt8, {1, 33, 1, 1}), kNchw, kNc1hwc0).shape(),
              ElementsAre(1, 2, 1, 1, 32));
}

TEST(CopyHost, ConvertsFlatBuffersAndBetweenBlockedFormats) {
  const Sizes dims{3, 21, 2, 5};
  const Tensor x = tensor_of(kFloat32, dims, random_values(630, 5));
  const Tensor blocked = convert_format(x, kNchw, kNc1hwc0, {.c0 = 8});
  const TensorView flat{blocked.data(), kFloat32, {blocked.size()}};
  EXPECT_EQ(values_of(convert_format(flat, kNc1hwc0, kNchw, {.shape = dims, .c0 = 8})),
            values_of(x));
  EXPECT_EQ(values_of(convert_format(blocked, kNc1hwc0, kFractalZ, {.shape = dims})),
            values_of(convert_format(x, kNchw, kFractalZ)));
}

TEST(CopyHost, FillsWithTheDtypesOwnNumber) {
  EXPECT_THAT(values_of(pad(Tensor(kFloat16, {0}), {1}, -INFINITY)), ElementsAre(-INFINITY));
  EXPECT_THAT(values_of(pad(Tensor(kFloat32, {0}), {1}, 2)), ElementsAre(2));
  EXPECT_EQ(*pad(Tensor(kInt64, {0}), {1}, INT64_MAX).data<std::int64_t>(), INT64_MAX);
  EXPECT_EQ(*pad(Tensor(kInt8, {0}), {1}, -128.0).data<std::int8_t>(), -128);
}

TEST(CopyHost, RefusesBadArguments) {
  Tensor x(kUint8, {1, 2, 3, 4, 16});
  const auto refuses = [](const char* why) { return ThrowsMessage<UsageError>(HasSubstr(why)); };
  EXPECT_THAT([&] { convert_format(x, kNc1hwc0, kNchw); }, refuses("give the logical shape"));
  EXPECT_THAT([&] { convert_format(x, kNc1hwc0, kNchw, {.shape = Sizes{1, 40, 3, 4}}); },
              refuses("is [1, 3, 3, 4, 16] in NC1HWC0"));
  EXPECT_THAT([&] { convert_format(x, kNchw, kNhwc); }, refuses("of rank 5"));
  EXPECT_THAT([&] { convert_format(x, kNd, kFractalNz, {.c0 = 0}); }, refuses("C0 must be"));
  EXPECT_THAT([&] { convert_format_into(x, kNd, kNd, x); }, refuses("overlap"));
  EXPECT_THAT([&] { pad(x, {1, 2, 3, 4, 15}); }, refuses("cannot be padded"));
  EXPECT_THAT([&] { pad(x, x.shape(), 256); }, refuses("cannot hold"));
  EXPECT_THAT([&] { pad(x, x.shape(), -1); }, refuses("cannot hold"));
  EXPECT_THAT([&] { crop(x, {1}); }, refuses("cannot be cropped"));
  EXPECT_THAT([&] { parse_format("NCWH"); }, refuses("NCHW"));
  EXPECT_EQ(parse_format("acl_format_fractal_nz"), kFractalNz);
}

}  // namespace
}  // namespace shapewright
