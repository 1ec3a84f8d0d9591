#include "custom/plugin/requirement_fit.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

namespace shapewright::custom {
namespace {

constexpr std::size_t kMostListedSizes = 8;
constexpr std::size_t kMostSizesForTriples = 10;
constexpr std::int64_t kLargestFactor = 1 << 16;

// Proposes conditions, the likeliest first, and keeps those that every accepted sample meets.
class Proposer {
 public:
  explicit Proposer(const Sampler& sampler)
      : sampler_(sampler), sizes_(sampler.domain().variables) {
    const auto add = [&](Expr size) {
      if (!size.is_constant() && std::ranges::count(sizes_, size) == 0) sizes_.push_back(size);
    };
    for (const Shape& shape : sampler.domain().shapes) std::ranges::for_each(shape, add);
    for (const Shape& shape : sampler.domain().shapes) add(element_count(shape));
  }

  std::vector<Condition> run() && {
    for (const Expr size : sizes_) propose_values(size, 1);
    each_pair([&](Expr a, Expr b) { propose(eq(a, b)); });
    each_pair([&](Expr a, Expr b) { propose_line(a, b); });
    each_pair([&](Expr a, Expr b) { propose(eq(a, b) || eq(b, 1)); });
    each_pair([&](Expr a, Expr b) { propose(eq(a, b) || eq(a, 1) || eq(b, 1)); });
    for (const Expr size : sizes_) {
      propose_multiple(size);
      propose_bound(size);
      propose_bound(-size);
      propose(ne(size, 1));
      propose_values(size, kMostListedSizes);
    }
    each_pair([&](Expr a, Expr b) {
      for (const Expr c : sizes_) {
        if (c == a || c == b || sizes_.size() > kMostSizesForTriples) continue;
        propose(eq(c, a + b));
        propose(eq(c, a * b));
      }
    });
    each_pair([&](Expr a, Expr b) { propose(ge(b, 1) && eq(mod(a, b), 0)); });
    each_pair([&](Expr a, Expr b) { propose_bound(a - b); });
    return std::move(kept_);
  }

 private:
  template <class Visit>
  void each_pair(const Visit& visit) const {
    for (const Expr a : sizes_) {
      for (const Expr b : sizes_) {
        if (a != b) visit(a, b);
      }
    }
  }

  void propose(Condition condition) {
    if (condition.is_true() || std::ranges::count(kept_, condition) > 0) return;
    Evaluator holds(condition.value());
    if (std::ranges::all_of(sampler_.accepted(),
                            [&](const Sample* s) { return holds(s->first) == 1; }))
      kept_.push_back(condition);
  }

  std::set<std::int64_t> accepted_values(Expr size) const {
    Evaluator evaluate(size);
    std::set<std::int64_t> values;
    for (const Sample* sample : sampler_.accepted()) values.insert(evaluate(sample->first));
    return values;
  }

  static std::int64_t stride_of(const std::set<std::int64_t>& values) {
    std::int64_t stride = 0;
    for (const std::int64_t value : values) stride = std::gcd(stride, value - *values.begin());
    return stride;
  }

  // One of a few sizes, or a divisor of one.
  void propose_values(Expr size, std::size_t most) {
    const std::set<std::int64_t> values = accepted_values(size);
    if (values.size() <= most) {
      Condition any = false;
      for (const std::int64_t value : values) any = any || eq(size, value);
      propose(any);
    } else if (most > 1 && *values.rbegin() <= kLargestFactor) {
      propose(ge(size, 1) && eq(mod(*values.rbegin(), size), 0));
    }
  }

  void propose_multiple(Expr size) {
    const std::set<std::int64_t> values = accepted_values(size);
    if (const std::int64_t stride = stride_of(values); stride > 1 && values.size() > 2)
      propose(eq(mod(size, stride), remainder_of(*values.begin(), stride)));
  }

  // The least value seen is a bound only if the next one down was refused.
  void propose_bound(Expr size) {
    const std::set<std::int64_t> values = accepted_values(size);
    const std::int64_t least = *values.begin();
    const std::int64_t next = least - std::max<std::int64_t>(stride_of(values), 1);
    Evaluator evaluate(size);
    const auto is_witness = [&](const Sample& sample) {
      const std::int64_t value = sample.second.accepted ? least : evaluate(sample.first);
      return next <= value && value < least;
    };
    if (std::ranges::any_of(sampler_.samples(), is_witness)) propose(ge(size, least));
  }

  // Such as b == 2 * a + 1, through two accepted samples.
  void propose_line(Expr a, Expr b) {
    Evaluator x(a);
    Evaluator y(b);
    const Point& first = sampler_.accepted()[0]->first;
    for (const Sample* sample : sampler_.accepted()) {
      const std::int64_t run = x(sample->first) - x(first);
      const std::int64_t rise = y(sample->first) - y(first);
      if (run == 0 && rise == 0) continue;
      const std::int64_t common = std::gcd(run, rise);
      if (run != 0 && rise != 0 &&
          std::max(std::abs(run), std::abs(rise)) / common <= kLargestFactor)
        propose(eq((a - x(first)) * (rise / common), (b - y(first)) * (run / common)));
      return;
    }
  }

  const Sampler& sampler_;
  // The variables, the dims, and each input's number of elements.
  std::vector<Expr> sizes_;
  std::vector<Condition> kept_;
};

}  // namespace

std::optional<std::vector<Condition>> fit_requirements(const Sampler& sampler) {
  std::vector<Condition> chosen;
  if (sampler.accepted().size() == sampler.samples().size()) return chosen;
  std::vector<const Point*> unexplained;
  for (const auto& [point, reply] : sampler.samples()) {
    if (!reply.accepted) unexplained.push_back(&point);
  }
  try {
    for (const Condition condition : Proposer(sampler).run()) {
      Evaluator holds(condition.value());
      if (std::erase_if(unexplained, [&](const Point* point) { return holds(*point) == 0; }) > 0)
        chosen.push_back(condition);
    }
  } catch (const SizeOverflowError&) {
    return std::nullopt;
  }
  if (!unexplained.empty()) return std::nullopt;
  for (std::size_t i = chosen.size(); i-- > 0;) {
    std::vector<Condition> others = chosen;
    std::erase(others, chosen[i]);
    if (tell_apart(others, sampler.samples())) chosen = std::move(others);
  }
  return chosen;
}

bool tell_apart(std::span<const Condition> conditions, const Samples& samples) {
  std::vector<Evaluator> tests;
  for (const Condition condition : conditions) tests.emplace_back(condition.value());
  return std::ranges::all_of(samples, [&](const Sample& sample) {
    const auto holds = [&](Evaluator& test) { return test(sample.first) == 1; };
    return std::ranges::all_of(tests, holds) == sample.second.accepted;
  });
}

}  // namespace shapewright::custom
