#include "shapewright/broadcast_add.h"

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

constexpr std::array kDtypes{kFloat16, kBfloat16, kFloat32, kFloat64, kInt32, kInt64};

template <class T>
T read(const char* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

double real_at(DType dtype, const char* address) {
  if (dtype == kFloat64) return read<double>(address);
  return dtype == kFloat32 ? read<float>(address) : half_value(dtype, read<std::uint16_t>(address));
}

bool is_sum(DType dtype, const char* sum, const char* x, const char* y, double alpha, double beta) {
  const auto wraps_to = [&]<class T>(T a, T b) {
    return read<T>(sum) == static_cast<T>(a * read<T>(x) + b * read<T>(y));
  };
  const auto a = static_cast<std::uint64_t>(static_cast<std::int64_t>(alpha));
  const auto b = static_cast<std::uint64_t>(static_cast<std::int64_t>(beta));
  if (dtype == kInt64) return wraps_to(a, b);
  if (dtype == kInt32)
    return wraps_to(static_cast<std::uint32_t>(a), static_cast<std::uint32_t>(b));
  double wanted = alpha * real_at(dtype, x) + beta * real_at(dtype, y);
  if (dtype != kFloat64) wanted = static_cast<float>(wanted);
  if (bit_width(dtype) == 16) wanted = half_value(dtype, half_bits(dtype, wanted));
  return std::isnan(wanted) ? std::isnan(real_at(dtype, sum)) : real_at(dtype, sum) == wanted;
}

const char* broadcast_address(const TensorView& view, Sizes index) {
  index.erase(index.begin(), index.end() - std::ssize(view.shape));
  for (std::size_t k = 0; k < index.size(); ++k) index[k] %= view.shape[k];
  return address_of(view, index);
}

testing::AssertionResult holds_sum(const TensorView& out, const TensorView& x, const TensorView& y,
                                   double alpha, double beta) {
  std::int64_t wrong = 0;
  each_index(out.shape, [&](const Sizes& index) {
    wrong += is_sum(out.dtype, address_of(out, index), broadcast_address(x, index),
                    broadcast_address(y, index), alpha, beta)
                 ? 0
                 : 1;
  });
  if (wrong == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << wrong << " wrong in " << to_string(out.dtype) << testing::PrintToString(x.shape)
         << testing::PrintToString(y.shape);
}

class BroadcastAdd : public EveryTarget {};
SHAPEWRIGHT_ON_EVERY_TARGET(BroadcastAdd);

TEST_P(BroadcastAdd, TakesEveryLengthMisalignedAndInPlace) {
  std::mt19937 random(1);
  for (const DType dtype : kDtypes) {
    for (std::int64_t length = 0; length <= 3 * kMostLanes + 1; ++length) {
      for (const double alpha : {1.0, is_integer(dtype) ? -3 : 0.3}) {
        for (const std::int64_t other : {length, std::int64_t{1}}) {
          const RandomArray x(dtype, {length}, true, random);
          const RandomArray y(dtype, {other}, true, random);
          RandomArray same(dtype, {length}, true, random);
          same.words.assign(x.words.begin(), x.words.end());
          broadcast_add_into(same.view, y.view, same.view, {.alpha = alpha});
          ASSERT_TRUE(holds_sum(same.view, x.view, y.view, alpha, 1));
          ASSERT_EQ(same.surroundings(), x.surroundings());
        }
      }
    }
  }
}

TEST_P(BroadcastAdd, MatchesALoopOnRandomShapesAndStrides) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 300; ++trial) {
    Sizes shape;
    for (std::int64_t room = trial % 30 == 0 ? 30000 : 600; room > 1 && random() % 6 != 0;
         room /= shape.back())
      shape.push_back(std::min(room, Sizes{1, 2, 3, 5, 16, 37, 70, 2500}[random() % 8]));
    std::ranges::shuffle(shape, random);
    Sizes x_shape = shape;
    Sizes y_shape = shape;
    for (std::size_t k = 0; k < shape.size(); ++k) {
      if (random() % 2 == 0) (random() % 2 == 0 ? x_shape : y_shape)[k] = 1;
    }
    while (!y_shape.empty() && y_shape[0] == 1) y_shape.erase(y_shape.begin());
    const DType dtype = kDtypes[random() % kDtypes.size()];
    const RandomArray x(dtype, x_shape, random() % 2 == 0, random);
    const RandomArray y(dtype, y_shape, random() % 2 == 0, random);
    const RandomArray out(dtype, shape, random() % 2 == 0, random);
    const auto around = out.surroundings();
    const double beta = trial % 2 == 0 ? 1 : -7;
    broadcast_add_into(x.view, y.view, out.view, {.beta = beta});
    ASSERT_TRUE(holds_sum(out.view, x.view, y.view, 1, beta)) << trial;
    ASSERT_EQ(out.surroundings(), around) << trial;
  }
}

TEST(BroadcastAddHost, SharesLargeSumsAmongThreads) {
  std::mt19937 random(3);
  const RandomArray x(kFloat64, {150, 200, 3}, true, random);
  for (const Sizes& shape : {Sizes{3}, Sizes{200, 1}, Sizes{150, 200, 3}}) {
    const RandomArray y(kFloat64, shape, true, random);
    EXPECT_TRUE(holds_sum(broadcast_add(x.view, y.view), x.view, y.view, 1, 1));
  }
}

TEST(BroadcastAddHost, AlignsThreeWays) {
  const Tensor x = tensor_of(kFloat32, {1, 1, 1, 1, 1}, {0});
  const Tensor y = tensor_of(kFloat32, {2, 3}, {1, 2, 3, 4, 5, 6});
  EXPECT_THAT(broadcast_add(x, y).shape(), ElementsAre(1, 1, 1, 2, 3));
  EXPECT_THAT(broadcast_add(x, y, {.align = Align::kLeft}).shape(), ElementsAre(2, 3, 1, 1, 1));
  EXPECT_THAT(broadcast_add(y, x, {.align = Align::kCenter}).shape(), ElementsAre(1, 1, 2, 3, 1));
  EXPECT_THAT(
      values_of(broadcast_add(y, tensor_of(kFloat32, {2}, {10, 20}), {.align = Align::kLeft})),
      ElementsAre(11, 12, 13, 24, 25, 26));
}

TEST(BroadcastAddHost, KeepsAnEmptyAxisEmpty) {
  EXPECT_THAT(broadcast_add(Tensor(kFloat32, {2, 0}), Tensor(kFloat32, {3, 1, 1})).shape(),
              ElementsAre(3, 2, 0));
}

TEST(BroadcastAddHost, ReadsOverlappingInputsAsTheyWere) {
  Tensor x = tensor_of(kFloat32, {2, 2}, {1, 2, 3, 4});
  broadcast_add_into(x, {x.data(), kFloat32, {2, 2}, {1, 2}}, x);
  EXPECT_THAT(values_of(x), ElementsAre(2, 5, 5, 8));
  std::vector<std::int32_t> row(5000, 1);
  broadcast_add_into({row.data(), kInt32, {1}}, {row.data(), kInt32, {4999}},
                     {row.data() + 1, kInt32, {4999}});
  EXPECT_EQ(std::ranges::count(row, 2), 4999);
}

TEST(BroadcastAddHost, KeepsEveryBitOfAnIntegerCoefficient) {
  const std::int64_t one = 1;
  const TensorView x{&one, kInt64, {}};
  EXPECT_EQ(*broadcast_add(x, x, {.alpha = INT64_MAX - 2}).data<std::int64_t>(), INT64_MAX - 1);
}

TEST(BroadcastAddHost, SuggestsTheLayoutOfItsInput) {
  const Tensor memory(kFloat32, {24});
  const TensorView channels_last{memory.data(), kFloat32, {2, 3, 4}, {12, 1, 3}};
  EXPECT_THAT(broadcast_add_result(Tensor(kFloat32, {3, 1}), channels_last).strides,
              ElementsAre(12, 1, 3));
}

TEST(BroadcastAddHost, RefusesBadArguments) {
  Tensor x(kInt32, {2, 3});
  const auto refuses = [](const char* why) { return ThrowsMessage<UsageError>(HasSubstr(why)); };
  EXPECT_THAT([&] { broadcast_add(x, Tensor(kInt32, {2})); }, refuses("[2, 3] and [2] do not"));
  EXPECT_THAT([&] { broadcast_add(x, Tensor(kInt64, {3})); }, refuses("y is int64"));
  EXPECT_THAT([&] { broadcast_add(Tensor(kInt8, {}), Tensor(kInt8, {})); }, refuses("not int8"));
  EXPECT_THAT([&] { broadcast_add(x, x, {.alpha = 0.5}); }, refuses("integer alpha"));
  EXPECT_THAT([&] { broadcast_add(x, x, {.beta = 1e10}); }, refuses("integer beta"));
  EXPECT_THAT([&] { broadcast_add_into(x, x, {x.data(), kInt32, {3}}); },
              refuses("is int32[2, 3]"));
  EXPECT_THAT([&] { broadcast_add_into(x, x, {x.data(), kInt32, {2, 3}, {1, 1}}); },
              refuses("overlap"));
  const TensorView tall{x.data(), kInt32, {100'000'000, 1}, {0, 0}};
  EXPECT_THROW(broadcast_add(tall, {x.data(), kInt32, {100'000'000}, {0}}), OutOfMemoryError);
}

}  // namespace
}  // namespace shapewright
