#include "shapewright/static_shape.h"

#include <type_traits>
#include <vector>

#include <gtest/gtest.h>

namespace shapewright {
namespace {

template <std::int64_t... Sizes>
using S = StaticShape<Sizes...>;

template <class A, class B, Align Alignment = Align::kRight>
constexpr bool kCompiles = requires { typename Broadcast<A, B, Alignment>; };
template <std::int64_t Size>
constexpr bool kIsADim = requires { typename StaticShape<Size>; };

static_assert(S<2, 3, 4>::kRank == 3 && S<2, 3, 4>::kCount == 24 && S<2, 3, 4>::kShape[1] == 3);
static_assert(S<>::kRank == 0 && S<>::kCount == 1);
static_assert(kIsADim<0> && !kIsADim<-1>);

static_assert(std::is_same_v<Broadcast<S<8, 1, 64>, S<32, 1>>, S<8, 32, 64>>);
static_assert(std::is_same_v<Broadcast<S<>, S<>>, S<>>);
static_assert(std::is_same_v<Broadcast<S<>, S<5>>, S<5>>);
static_assert(std::is_same_v<Broadcast<S<2, 0>, S<3, 1, 1>>, S<3, 2, 0>>);
static_assert(std::is_same_v<Broadcast<S<7>, S<1, 1, 1>, Align::kLeft>, S<7, 1, 1>>);
static_assert(std::is_same_v<Broadcast<S<7>, S<1, 1, 1>, Align::kCenter>, S<1, 7, 1>>);
static_assert(std::is_same_v<Broadcast<S<1, 1, 1, 1>, S<7>, Align::kCenter>, S<1, 1, 7, 1>>);

// Shapes that clash do not compile.
static_assert(kCompiles<S<2, 3>, S<3>> && !kCompiles<S<2, 3>, S<2>>);
static_assert(kCompiles<S<2, 3>, S<2>, Align::kLeft> && !kCompiles<S<2, 3>, S<3>, Align::kLeft>);
static_assert(!kCompiles<S<2, 3, 4>, S<4>, Align::kCenter>);
static_assert(!kCompiles<S<0>, S<2>>);

using Dims = std::vector<std::int64_t>;

// Adds one unit axis at a time, at alternate ends when centring.
Dims raise(Dims dims, std::size_t rank, Align align) {
  for (bool first = true; dims.size() < rank; first = !first) {
    const bool in_front = align == Align::kRight || (align == Align::kCenter && first);
    dims.insert(in_front ? dims.begin() : dims.end(), 1);
  }
  return dims;
}

std::optional<Dims> broadcast_by_hand(const Dims& a, const Dims& b) {
  Dims result;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i] && a[i] != 1 && b[i] != 1) return std::nullopt;
    result.push_back(a[i] == b[i] ? a[i] : a[i] * b[i]);
  }
  return result;
}

template <std::size_t RankA, std::size_t RankB>
void compare_all_dims_below_four(Align align) {
  constexpr std::size_t kRank = std::max(RankA, RankB);
  for (std::size_t code = 0; code < std::size_t{1} << 2 * (RankA + RankB); ++code) {
    std::array<std::int64_t, RankA> a{};
    std::array<std::int64_t, RankB> b{};
    auto digits = static_cast<std::int64_t>(code);
    for (std::int64_t& dim : a) dim = std::exchange(digits, digits / 4) % 4;
    for (std::int64_t& dim : b) dim = std::exchange(digits, digits / 4) % 4;
    std::optional<Dims> actual;
    if (const auto dims = internal::broadcast_dims(a, b, align))
      actual.emplace(dims->begin(), dims->end());
    ASSERT_EQ(actual, broadcast_by_hand(raise(Dims(a.begin(), a.end()), kRank, align),
                                        raise(Dims(b.begin(), b.end()), kRank, align)));
  }
}

TEST(StaticShape, BroadcastingAgreesWithPaddingAxisByAxis) {
  for (const Align align : {Align::kRight, Align::kLeft, Align::kCenter}) {
    compare_all_dims_below_four<2, 2>(align);
    compare_all_dims_below_four<3, 2>(align);
    compare_all_dims_below_four<2, 4>(align);
    compare_all_dims_below_four<4, 1>(align);
    compare_all_dims_below_four<0, 3>(align);
  }
}

}  // namespace
}  // namespace shapewright
