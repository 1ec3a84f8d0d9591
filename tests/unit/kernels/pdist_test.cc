#include "shapewright/pdist.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <gmock/gmock.h>

#include "kernels/every_target.h"
#include "kernels/numbers.h"
#include "shapewright/threads.h"

namespace shapewright {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;
using testing::ThrowsMessage;
using Values = std::vector<double>;
using enum DType;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr std::array kEveryP{0.0, 0.3, 0.5, 1.0, 1.7, 2.0,  3.0,
                             4.0, 5.0, 6.0, 7.0, 8.0, 40.0, kInf};
// Enough for panels on every target, and too few.
constexpr std::int64_t kManyRows = 8 * kMostLanes + 1;
constexpr std::int64_t kFewRows = 3;

double distance(const double* a, const double* b, std::int64_t columns, double p) {
  long double largest = 0;
  for (std::int64_t k = 0; k < columns; ++k) {
    const long double size = std::abs(static_cast<long double>(a[k]) - b[k]);
    if (std::isnan(size)) return kNan;
    largest = std::max(largest, size);
  }
  if (p != 0 && (largest == 0 || std::isinf(largest) || p == kInf))
    return static_cast<double>(largest);
  long double sum = 0;
  for (std::int64_t k = 0; k < columns; ++k) {
    const long double ratio = std::abs(static_cast<long double>(a[k]) - b[k]) / largest;
    if (a[k] == b[k]) continue;
    sum += p < 0.1 ? std::pow(ratio, p) : std::pow(static_cast<double>(ratio), p);
  }
  return static_cast<double>(p == 0 ? sum : largest * std::pow(sum, 1.0L / p));
}

Values reference(const Tensor& x, double p) {
  const Values values = values_of(x);
  const std::int64_t columns = x.shape()[1];
  Values distances;
  for (std::int64_t i = 0; i < x.shape()[0]; ++i) {
    for (std::int64_t j = i + 1; j < x.shape()[0]; ++j)
      distances.push_back(
          distance(values.data() + i * columns, values.data() + j * columns, columns, p));
  }
  return distances;
}

testing::AssertionResult is_near(const Tensor& result, const Values& wanted, double slack = 0) {
  const Values got = values_of(result);
  if (got.size() != wanted.size()) return testing::AssertionFailure() << got.size() << " values";
  const DType dtype = result.dtype();
  const Values rounded = values_of(tensor_of(dtype, result.shape(), wanted));
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double size = std::abs(wanted[i]);
    double tolerance = dtype == kFloat64 ? size * 1e-12 + 1e-323 : size * 1e-5 + 2e-45;
    if (dtype == kFloat16 || dtype == kBfloat16) {
      const std::uint16_t bits = half_bits(dtype, size);
      tolerance = half_value(dtype, std::max<std::uint16_t>(bits, 1)) -
                  half_value(dtype, std::max<std::uint16_t>(bits, 1) - 1);
    }
    const bool is_special = !std::isfinite(rounded[i]);
    if (is_special ? got[i] == rounded[i] || (std::isnan(got[i]) && std::isnan(rounded[i]))
                   : std::abs(got[i] - wanted[i]) <= tolerance + slack) {
      continue;
    }
    return testing::AssertionFailure()
           << "value " << i << " is " << got[i] << ", not " << wanted[i];
  }
  return testing::AssertionSuccess();
}

Tensor random_matrix(DType dtype, std::int64_t rows, std::int64_t columns) {
  return tensor_of(dtype, {rows, columns}, random_values(rows * columns, 1));
}

// The distance of two rows, from the kernel for few rows and from that for many.
Values both_ways(DType dtype, Values a, Values b, double p) {
  const std::size_t columns = std::max<std::size_t>(a.size(), 8 * kMostLanes);
  a.resize(columns);
  b.resize(columns);
  Values found;
  for (const std::int64_t rows : {kFewRows, kManyRows}) {
    const Tensor pair = tensor_of(dtype, {2, std::ssize(a)}, [&] {
      Values all = a;
      all.insert(all.end(), b.begin(), b.end());
      return all;
    }());
    // `a` is the first row, and `b` every other.
    Tensor x(dtype, {rows, std::ssize(a)});
    const std::int64_t bytes = std::ssize(a) * bit_width(dtype) / 8;
    for (std::int64_t i = 0; i < rows; ++i)
      std::copy_n(pair.data<char>() + (i == 0 ? 0 : bytes), bytes, x.data<char>() + i * bytes);
    found.push_back(values_of(pdist(x, {.p = p, .rows = RowRange{0, 1}})).back());
  }
  return found;
}

testing::AssertionResult is_right(DType dtype, const Values& a, const Values& b, double p) {
  const Values stored_a = values_of(tensor_of(dtype, {std::ssize(a)}, a));
  const Values stored_b = values_of(tensor_of(dtype, {std::ssize(b)}, b));
  const double wanted = distance(stored_a.data(), stored_b.data(), std::ssize(a), p);
  return is_near(tensor_of(dtype, {2}, both_ways(dtype, a, b, p)), {wanted, wanted})
         << " for " << to_string(dtype) << ", p = " << p;
}

class Pdist : public EveryTarget {};
SHAPEWRIGHT_ON_EVERY_TARGET(Pdist);

TEST_P(Pdist, MatchesALoopForEveryP) {
  for (const DType dtype : {kFloat32, kFloat64, kFloat16, kBfloat16}) {
    for (const Sizes& shape : {Sizes{37, 5}, Sizes{5, 300}}) {
      const Tensor x = random_matrix(dtype, shape[0], shape[1]);
      for (const double p : kEveryP)
        EXPECT_TRUE(is_near(pdist(x, {.p = p}), reference(x, p))) << to_string(dtype) << " " << p;
    }
  }
}

TEST_P(Pdist, TakesEveryLengthMisaligned) {
  for (std::int64_t length = 0; length <= 2 * kMostLanes + 1; ++length) {
    for (const Sizes& shape : {Sizes{length, 3}, Sizes{4, length}, Sizes{3, 128 + length}}) {
      const Tensor x = random_matrix(kFloat32, shape[0], shape[1]);
      std::vector<float> moved(static_cast<std::size_t>(x.size()) + 1);
      std::copy_n(x.data<float>(), x.size(), moved.data() + 1);
      for (const double p : {0.0, 1.0, 1.7, 2.0, kInf}) {
        const Values wanted = reference(x, p);
        std::vector<float> out(wanted.size() + 2, -1);
        pdist_into({moved.data() + 1, kFloat32, shape},
                   {out.data() + 1, kFloat32, {std::ssize(wanted)}}, {.p = p});
        ASSERT_EQ(out.front() + out.back(), -2);
        ASSERT_TRUE(is_near(tensor_of(kFloat32, {std::ssize(wanted)}, {out.begin() + 1, out.end()}),
                            wanted))
            << shape[0] << " x " << shape[1] << ", p = " << p;
      }
    }
  }
}

TEST_P(Pdist, CoversBlocksAndChunksOfColumns) {
  const Tensor x = random_matrix(kFloat32, kManyRows + 2, 131);
  for (const double p : {2.0, kInf}) EXPECT_TRUE(is_near(pdist(x, {.p = p}), reference(x, p)));
}

TEST_P(Pdist, ReadsAnyStrides) {
  for (const DType dtype : {kFloat32, kFloat16}) {
    for (const auto& [rows, columns] : {std::pair<std::int64_t, std::int64_t>{40, 7}, {3, 300}}) {
      const Tensor x = random_matrix(dtype, rows, columns);
      // The same matrix, column after column, backwards, with gaps.
      const Values values = values_of(x);
      Values stored(values.size() * 2, kNan);
      for (std::int64_t k = 0; k < x.size(); ++k)
        stored.end()[-1 - 2 * (k % columns * rows + k / columns)] = values.begin()[k];
      const Tensor held = tensor_of(dtype, {std::ssize(stored)}, stored);
      const char* last = held.data<char>() + (held.size() - 1) * bit_width(dtype) / 8;
      EXPECT_EQ(values_of(pdist({last, dtype, x.shape(), {-2, -2 * rows}})), values_of(pdist(x)));
    }
  }
}

TEST_P(Pdist, KeepsColumnsPastABlock) {
  Values last(1025);
  last.back() = 3;
  for (const double p : {1.0, 2.0, kInf})
    EXPECT_THAT(both_ways(kFloat32, Values(1025), last, p), ElementsAre(3, 3));
}

TEST_P(Pdist, DoesNotCancel) {
  EXPECT_THAT(both_ways(kFloat32, {600000}, {600100}, 2), ElementsAre(100, 100));
  const Values a = random_values(500, 2);
  Values b = a;
  for (double& value : b) value *= 1 + 2e-7;
  for (const double p : kEveryP) EXPECT_TRUE(is_right(kFloat32, a, b, p));
}

TEST_P(Pdist, ComputesHalvesInFloat32) {
  EXPECT_THAT(both_ways(kFloat16, {0, 0}, {300, 400}, 2), ElementsAre(500, 500));
  const Tensor x = tensor_of(kFloat16, {2, 1}, {-60000, 60000});
  EXPECT_THAT(values_of(pdist(x)), ElementsAre(kInf));
  EXPECT_THAT(values_of(pdist(x, {.dtype = kFloat32})), ElementsAre(120000));
}

TEST_P(Pdist, CountsAndTakesTheLargest) {
  EXPECT_THAT(both_ways(kFloat32, {1, 2, 3}, {1, 0, 8}, kInf), ElementsAre(5, 5));
  EXPECT_THAT(both_ways(kFloat32, {1, 2, 3}, {1, 0, 8}, 0), ElementsAre(2, 2));
  EXPECT_THAT(both_ways(kFloat32, {0.0, 1e-45}, {-0.0, 0}, 0), ElementsAre(1, 1));
}

TEST_P(Pdist, NeitherOverflowsNorUnderflows) {
  EXPECT_THAT(both_ways(kFloat32, {0, 0}, {30, 40}, 40),
              testing::Each(testing::DoubleNear(40.00001, 4e-6)));
  for (const double p : {0.5, 1.0, 1.7, 2.0, 3.0, 8.0, 40.0, 1e9, 1e300}) {
    for (const double size : {1e-44, 1e-38, 1e-22, 1e-6, 1e6, 1e19, 1e37})
      EXPECT_TRUE(is_right(kFloat32, {0, size, 0}, {3 * size, 5 * size, 1e-45}, p)) << size;
    for (const double size : {1e-320, 1e-160, 1e160, 1e306})
      EXPECT_TRUE(is_right(kFloat64, {0, size}, {3 * size, 5 * size}, p)) << size;
    EXPECT_TRUE(is_right(kFloat32, {3e38, 0}, {-3e38, 1}, p));
  }
  EXPECT_TRUE(is_right(kFloat32, {0, 0}, {1e-40, 1e20}, 0.05));
  EXPECT_TRUE(is_right(kFloat64, {0, 0}, {1e-320, 1e300}, 0.01));
  EXPECT_TRUE(is_right(kFloat64, {0, 0}, {1e-300, 1e-300}, 1.0 / 1500));
  EXPECT_TRUE(is_right(kFloat32, {0, 0}, {0, 7}, 1e-300));
}

TEST_P(Pdist, PropagatesNanAndInfinity) {
  for (const double p : kEveryP) {
    for (const DType dtype : {kFloat32, kFloat64, kFloat16}) {
      EXPECT_THAT(both_ways(dtype, {0, kNan, 1}, {0, 0, 0}, p), ElementsAre(IsNan(), IsNan())) << p;
      EXPECT_THAT(both_ways(dtype, {kInf, 1}, {kInf, 0}, p), ElementsAre(IsNan(), IsNan())) << p;
      EXPECT_THAT(both_ways(dtype, {kInf, 1}, {0, 0}, p), testing::Each(p == 0 ? 2 : kInf)) << p;
    }
  }
}

TEST_P(Pdist, LeavesTheNeighboursOfAnOddRowAlone) {
  Values values = random_values(40 * 3, 3);
  values[3 * 7] = kNan;
  values[3 * 20] = 1e30;
  std::copy_n(values.begin(), 3, values.begin() + 3 * 9);
  const Tensor x = tensor_of(kFloat32, {40, 3}, values);
  for (const double p : kEveryP) EXPECT_TRUE(is_near(pdist(x, {.p = p}), reference(x, p))) << p;
}

TEST_P(Pdist, GivesEqualRowsExactlyZero) {
  const Values row = random_values(9, 4);
  for (const double p : kEveryP) EXPECT_THAT(both_ways(kFloat32, row, row, p), ElementsAre(0, 0));
}

// A plain float32 sum drifts on equal terms, and drops small ones after a large one.
TEST_P(Pdist, StaysAccurateOverManyColumns) {
  constexpr std::size_t kColumns = 100'000;
  for (const double p : {0.5, 1.0, 2.0}) {
    Values dropped(kColumns, std::pow(5.9e-8, 1 / p));
    dropped[0] = 1;
    EXPECT_TRUE(is_right(kFloat32, Values(kColumns), Values(kColumns, 0.1), p));
    EXPECT_TRUE(is_right(kFloat32, Values(kColumns), dropped, p));
  }
}

Values softmax(Values values, double scale) {
  const double extreme = scale < 0 ? std::ranges::min(values) : std::ranges::max(values);
  double sum = 0;
  for (double& value : values) sum += value = std::exp((value - extreme) * scale);
  for (double& value : values) value /= sum;
  return values;
}

Values layer_norm(Values values, double epsilon) {
  const auto count = static_cast<long double>(values.size());
  long double mean = 0;
  long double variance = 0;
  for (const double value : values) mean += value / count;
  for (const double value : values) variance += (value - mean) * (value - mean) / count;
  for (double& value : values)
    value = static_cast<double>((value - mean) / std::sqrt(variance + epsilon));
  return values;
}

TEST_P(Pdist, NormalisesTheWholeVector) {
  for (const DType dtype : {kFloat32, kFloat64, kFloat16}) {
    const Tensor x = random_matrix(dtype, 50, 6);
    const Values plain = reference(x, 2);
    for (const double scale : {1.0, -3.0, 0.0}) {
      EXPECT_TRUE(is_near(pdist(x, {.normalization = Normalization::kSoftmax, .scale = scale}),
                          softmax(plain, scale)));
    }
    EXPECT_TRUE(is_near(pdist(x, {.normalization = Normalization::kLayerNorm, .epsilon = 0.25}),
                        layer_norm(plain, 0.25), dtype == kFloat64 ? 1e-14 : 1e-6));
  }
}

TEST_P(Pdist, NormalisesExtremeDistances) {
  const PdistOptions normed{.normalization = Normalization::kLayerNorm};
  const Tensor huge = tensor_of(kFloat32, {4, 1}, {0, 1e30, 3e30, 7e30});
  EXPECT_TRUE(is_near(pdist(huge, normed), layer_norm(reference(huge, 2), 1e-5), 1e-6));
  // Nearly equal distances: the corners of a large simplex.
  Values corners(20 * 20);
  for (std::size_t i = 0; i < 20; ++i) corners[i * 21] = 4e6 + static_cast<double>(i);
  const Tensor close = tensor_of(kFloat32, {20, 20}, corners);
  EXPECT_TRUE(is_near(pdist(close, {.p = 1, .normalization = Normalization::kLayerNorm}),
                      layer_norm(reference(close, 1), 1e-5), 1e-6));

  const auto weights = [](const Values& points, double scale) {
    return values_of(pdist(tensor_of(kFloat32, {3, 1}, points),
                           {.normalization = Normalization::kSoftmax, .scale = scale}));
  };
  EXPECT_THAT(weights({0, 1e4, 3e4}, 1), ElementsAre(0, 1, 0));
  EXPECT_THAT(weights({0, 1, 3}, -1e300), ElementsAre(1, 0, 0));
  EXPECT_THAT(weights({kInf, 1, 3}, -1), ElementsAre(0, 0, 1));
  EXPECT_THAT(weights({kInf, 1, 3}, 1), testing::Each(IsNan()));
  EXPECT_THAT(weights({0, 1, kNan}, -1), testing::Each(IsNan()));
}

TEST(PdistHost, CountsPairsBeyond32Bits) {
  constexpr std::int64_t kRows = 46342;
  Values values(kRows);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i);
  const Tensor x = tensor_of(kFloat32, {kRows, 1}, values);
  EXPECT_THAT(pdist_result(x).shape, ElementsAre(1'073'767'311));
  EXPECT_EQ(pdist_offset(100'000, 99'998), 4'999'949'999);
  EXPECT_THAT(values_of(pdist(x, {.rows = RowRange{kRows - 3, kRows}})), ElementsAre(1, 2, 1));
  const Values middle = values_of(pdist(x, {.rows = RowRange{30000, 30001}}));
  EXPECT_EQ(middle, Values(values.begin() + 1, values.begin() + kRows - 30000));
}

TEST(PdistHost, GivesTheSameBitsOnAnyThreadsAndInParts) {
  const Tensor x = random_matrix(kFloat32, 300, 140);
  for (const Normalization kind :
       {Normalization::kNone, Normalization::kSoftmax, Normalization::kLayerNorm}) {
    set_num_threads(1);
    const Values whole = values_of(pdist(x, {.normalization = kind}));
    for (const int threads : {2, 7}) {
      set_num_threads(threads);
      EXPECT_EQ(values_of(pdist(x, {.normalization = kind})), whole);
    }
    Values joined;
    for (const RowRange rows : split_pairs(300, 10'000)) {
      const Values part = values_of(pdist(x, {.rows = rows, .normalization = kind}));
      EXPECT_LE(part.size(), 10'000);
      joined.insert(joined.end(), part.begin(), part.end());
    }
    EXPECT_EQ(joined, whole);
  }
  set_num_threads(0);
}

TEST(PdistHost, MergesTheStatisticsOfParts) {
  const Tensor x = random_matrix(kFloat64, 60, 3);
  for (const Normalization kind : {Normalization::kSoftmax, Normalization::kLayerNorm}) {
    PdistOptions options{.normalization = kind, .scale = -2};
    const Values whole = values_of(pdist(x, options));
    PdistStatistics all;
    for (const RowRange rows : split_pairs(60, 1)) {
      options.rows = rows;
      EXPECT_THROW(pdist(x, {.normalization = kind, .scale = -2, .statistics = all}), UsageError);
      all = merge_statistics(all, pdist_statistics(x, options));
    }
    EXPECT_TRUE(
        is_near(pdist(x, {.normalization = kind, .scale = -2, .statistics = all}), whole, 1e-13));
  }
}

TEST(PdistHost, ReportsProgressAndStopsWhenTold) {
  const Tensor x = random_matrix(kFloat32, 600, 4);
  std::vector<std::int64_t> seen;
  pdist(x, {.on_progress = [&](const Progress& now) { seen.push_back(now.done); }});
  EXPECT_TRUE(std::ranges::is_sorted(seen));
  EXPECT_EQ(std::ranges::count(seen, 600 * 599 / 2), 1);

  set_num_threads(1);
  Tensor out = tensor_of(kFloat32, {600 * 599 / 2}, Values(600 * 599 / 2, -1));
  const auto stop = [](const Progress& now) {
    if (now.done > 0) throw std::range_error("stop");
  };
  EXPECT_THROW(pdist_into(x, out, {.on_progress = stop}), std::range_error);
  EXPECT_EQ(values_of(out).back(), -1);
  set_num_threads(0);
}

TEST(PdistHost, RefusesBadArguments) {
  Tensor x = random_matrix(kFloat32, 3, 2);
  const auto refuses = [](const char* why) { return ThrowsMessage<UsageError>(HasSubstr(why)); };
  EXPECT_THAT([&] { pdist(x, {.p = -1}); }, refuses("p must be 0 or more"));
  EXPECT_THAT([&] { pdist(x, {.p = kNan}); }, refuses("not nan"));
  EXPECT_THAT([&] { pdist({x.data(), kFloat32, {6}}); }, refuses("not [6]"));
  EXPECT_THAT([&] { pdist({x.data(), kInt32, {3, 2}}); }, refuses("not int32"));
  EXPECT_THAT([&] { pdist({nullptr, kFloat32, {3, 2}}); }, refuses("no data"));
  EXPECT_THAT([&] { pdist(x, {.dtype = kFloat16}); }, refuses("gives float32"));
  EXPECT_THAT([&] { pdist(x, {.rows = RowRange{1, 4}}); }, refuses("from 1 up to 4"));
  Tensor out(kFloat32, {6});
  EXPECT_THAT([&] { pdist_into(x, out); }, refuses("the result is float32[3]"));
  EXPECT_THAT([&] { pdist_into(x, {out.data(), kFloat32, {3}, {2}}); }, refuses("contiguous"));
  EXPECT_THAT([&] { pdist_into(x, {x.data<float>() + 3, kFloat32, {3}}); }, refuses("overlap"));
  EXPECT_THAT([&] { pdist({x.data(), kFloat32, {100'000'000, 2}, {0, 1}}); },
              ThrowsMessage<OutOfMemoryError>(HasSubstr("write it to a file")));
}

}  // namespace
}  // namespace shapewright
