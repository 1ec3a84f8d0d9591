#include "custom/plugin/sampler.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

#include "symbolic/scope.h"

namespace shapewright::custom {
namespace {

constexpr int kLargestPower = 31;
// Consecutive sizes, shared between the variables.
constexpr std::int64_t kDenseSizes = 1100;
constexpr std::int64_t kGridPoints = 1000;
constexpr std::size_t kFirstWalk = 150;
constexpr std::size_t kChallengeWalk = 400;
constexpr std::size_t kTriesPerAccepted = 8;
constexpr int kFreePoints = 400;
constexpr int kTriesForFirst = 3000;

// Narrows [from, to] down to one step, at which `is_as_at_from` stops holding.
std::int64_t bisect(std::int64_t from, std::int64_t to, std::int64_t step,
                    const std::function<bool(std::int64_t)>& is_as_at_from) {
  while (std::abs(to - from) >= 2 * step) {
    const std::int64_t middle = from + (to - from) / step / 2 * step;
    (is_as_at_from(middle) ? from : to) = middle;
  }
  return from;
}

}  // namespace

Sampler::Sampler(Domain domain, std::function<Reply(const Point&)> ask)
    : domain_(std::move(domain)), ask_(std::move(ask)), strides_(domain_.variables.size()) {
  for (const Shape& shape : domain_.shapes) shapes_.emplace_back(shape.begin(), shape.end());
}

bool Sampler::explore() {
  if (!find_first()) return false;
  base_ = accepted_[0]->first;
  const std::size_t count = base_.size();
  if (count == 0) return true;
  const Point first = base_;
  walk(kFirstWalk);
  try_small_grids();
  choose_base();
  const std::int64_t dense = std::max<std::int64_t>(kDenseSizes / std::ssize(base_), 70);
  for (std::size_t v = 0; v < count; ++v) {
    sweep(base_, v, dense);
    sweep(first, v, 17);
    find_edges(base_, v);
    find_edges(first, v);
  }
  return true;
}

void Sampler::challenge(std::span<const Expr> formulas) {
  if (base_.empty()) return;
  walk(kChallengeWalk);
  for (int i = 0; i < kFreePoints; ++i) {
    // Sizes of one magnitude are seldom drawn by chance, and min() and comparisons need them.
    const std::int64_t limit = std::int64_t{4} << pick(i % 4 == 0 ? kLargestPower - 1 : 13);
    Point point(base_.size());
    for (std::size_t v = 0; v < point.size(); ++v)
      point[v] = i % 2 == 0 ? snap(below(limit), v) : draw(v);
    ask(point);
  }
  for (std::size_t v = 0; v < base_.size(); ++v)
    find_edges(accepted_[pick(accepted_.size())]->first, v);
  for (const Expr formula : formulas) probe_corners(formula);
}

const Reply* Sampler::ask(const Point& point) {
  if (const auto known = samples_.find(point); known != samples_.end()) return &known->second;
  if (!is_inside(point)) return nullptr;
  const Sample& sample = *samples_.emplace(point, ask_(point)).first;
  if (sample.second.accepted) {
    accepted_.push_back(&sample);
    for (std::size_t v = 0; v < point.size(); ++v)
      strides_[v] = std::gcd(strides_[v], point[v] - accepted_[0]->first[v]);
  }
  return &sample.second;
}

bool Sampler::is_inside(const Point& point) {
  if (point.empty()) return true;
  for (std::size_t v = 0; v < point.size(); ++v) {
    if (!domain_.ranges[v].contains(point[v])) return false;
  }
  for (std::vector<Evaluator>& shape : shapes_) {
    std::int64_t room = domain_.most_elements;
    for (Evaluator& dim : shape) {
      const std::int64_t size = dim(point);
      if (size < 0 || size > room) return false;
      room /= std::max<std::int64_t>(size, 1);
    }
  }
  return true;
}

bool Sampler::find_first() {
  Point point(domain_.variables.size());
  const auto try_each = [&](const std::function<std::int64_t(std::size_t)>& value_of) {
    for (std::size_t v = 0; v < point.size(); ++v)
      point[v] = std::clamp(value_of(v), domain_.ranges[v].lo, domain_.ranges[v].hi);
    ask(point);
    return !accepted_.empty();
  };
  const auto try_all = [&](std::int64_t size) { return try_each([&](auto) { return size; }); };
  std::vector<std::int64_t> likely{1, 2, 3, 4};
  likely.insert(likely.end(), domain_.hints.begin(), domain_.hints.end());
  for (int power = 3; power <= 20; ++power) likely.push_back(std::int64_t{1} << power);
  if (std::ranges::any_of(likely, try_all) || point.empty()) return !accepted_.empty();
  for (int i = 0; i < kTriesForFirst; ++i) {
    const auto mixed = [&](std::size_t v) {
      if (i % 3 == 0) return below(9);
      return i % 3 == 1 ? likely[pick(likely.size())] : pick(2) == 0 ? 1 : draw(v);
    };
    if (try_each(mixed) || (i < kDenseSizes && try_all(i))) return true;
  }
  return false;
}

// Sizes that are equal, 0 or 1, or that give an empty output, would hide what a formula does.
void Sampler::choose_base() {
  const auto merit = [](const Sample* sample) {
    std::set<std::int64_t> sizes(sample->first.begin(), sample->first.end());
    const std::int64_t largest = *sizes.rbegin();
    std::erase_if(sizes, [](std::int64_t size) { return size < 2; });
    const bool is_filled = std::ranges::all_of(sample->second.shapes, [](const Sizes& shape) {
      return std::ranges::count(shape, 0) == 0;
    });
    return std::tuple(is_filled, sizes.size(), -largest);
  };
  base_ = std::ranges::max(accepted_, {}, merit)->first;
}

// Variables that the operator needs to be equal move together.
Sampler::Line Sampler::line(const Point& through, std::size_t variable) const {
  std::vector<std::size_t> moved;
  for (std::size_t v = 0; v < through.size(); ++v) {
    const auto is_tied = [&](const Sample* s) { return s->first[v] == s->first[variable]; };
    if (through[v] == through[variable] &&
        (through[v] > 1 || std::ranges::all_of(accepted_, is_tied)))
      moved.push_back(v);
  }
  return [moved = std::move(moved), through](std::int64_t value) {
    Point point = through;
    for (const std::size_t v : moved) point[v] = value;
    return point;
  };
}

void Sampler::sweep(const Point& through, std::size_t variable, std::int64_t dense) {
  const Line at = line(through, variable);
  const symbolic::Interval range = domain_.ranges[variable];
  const std::int64_t start = std::clamp<std::int64_t>(-8, range.lo, range.hi);
  for (std::int64_t i = 0; i < dense; ++i) ask(at(start + i));
  const std::int64_t stride = std::max<std::int64_t>(strides_[variable], 1);
  for (std::int64_t i = 0; i < std::min<std::int64_t>(dense, 130); ++i)
    ask(at(snap(start, variable) + i * stride));
  std::vector<std::int64_t> marks = domain_.hints;
  marks.push_back(range.hi);
  for (int power = 4; power <= kLargestPower; ++power) marks.push_back(std::int64_t{1} << power);
  for (const std::int64_t mark : marks) {
    for (const std::int64_t side : {-1, 0, 1}) {
      ask(at(mark + side));
      ask(at(snap(mark, variable) + side * stride));
    }
  }
}

// All variables at once if there are few, and each pair.
void Sampler::try_small_grids() {
  const auto lowest = [&](std::size_t v) {
    return std::clamp<std::int64_t>(0, domain_.ranges[v].lo, domain_.ranges[v].hi);
  };
  const std::size_t count = base_.size();
  std::int64_t cells = 1;
  for (std::size_t v = 0; v < count && cells <= kGridPoints; ++v) cells *= 3;
  for (std::int64_t cell = 0; cell < cells && cells <= kGridPoints; ++cell) {
    Point point(count);
    std::int64_t digits = cell;
    for (std::size_t v = 0; v < count; ++v, digits /= 3) point[v] = lowest(v) + digits % 3;
    ask(point);
  }
  const auto pairs = static_cast<std::int64_t>(count * (count - 1) / 2);
  std::int64_t side = 3;
  while (pairs > 0 && pairs * (side + 1) * (side + 1) <= kGridPoints) ++side;
  for (std::size_t a = 0; a < count; ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      Point point = base_;
      for (std::int64_t cell = 0; cell < side * side; ++cell) {
        point[a] = lowest(a) + cell / side;
        point[b] = lowest(b) + cell % side;
        ask(point);
      }
    }
  }
}

std::int64_t Sampler::top_of(const Point& through, std::size_t variable) {
  const Line at = line(through, variable);
  return bisect(through[variable], domain_.ranges[variable].hi + 1, 1,
                [&](std::int64_t value) { return is_inside(at(value)); });
}

// Finds exactly where a reply changes, which random sizes would seldom hit: the steps of a
// division, the start of a clamp, and the limits of what is accepted.
void Sampler::find_edges(const Point& through, std::size_t variable) {
  const Line at = line(through, variable);
  const std::int64_t stride = std::max<std::int64_t>(strides_[variable], 1);
  const std::int64_t here = through[variable];
  const std::int64_t top = snap(top_of(through, variable), variable);
  const std::int64_t bottom = snap(domain_.ranges[variable].lo + stride - 1, variable);
  const auto search = [&](std::int64_t from, std::int64_t to, const auto& aspect) {
    const Reply* first = ask(at(from));
    if (first == nullptr) return;
    const auto is_alike = [&](std::int64_t value) {
      const Reply* reply = ask(at(value));
      return reply != nullptr && reply->accepted == first->accepted &&
             (!first->accepted || aspect(*reply) == aspect(*first));
    };
    if (is_alike(to) || !is_alike(from + (to > from ? stride : -stride))) return;
    bisect(from, to, stride, is_alike);
  };
  for (const std::int64_t end : {top, bottom}) search(here, end, [](const Reply&) { return 0; });
  const std::vector<Sizes>& shapes = samples_.at(through).shapes;
  for (std::size_t o = 0; o < shapes.size(); ++o) {
    for (std::size_t k = 0; k < shapes[o].size(); ++k) {
      const auto dim = [&](const Reply& reply) {
        const auto of = [&](const std::vector<Sizes>& all) {
          return o < all.size() && k < all[o].size() ? all[o][k] : -1;
        };
        return std::pair(of(reply.shapes), of(reply.bounds));
      };
      search(here, top, dim);
      search(top, here, dim);
    }
  }
}

void Sampler::probe_corners(Expr formula) {
  using symbolic::Opcode;
  for (const symbolic::Atom* atom : symbolic::atoms_in({&formula, 1})) {
    if (atom->op == Opcode::kSymbol) continue;
    const bool is_choice = atom->op == Opcode::kMin || atom->op == Opcode::kMax;
    Evaluator side(is_choice ? eq(atom->expr, atom->args[0]).value() : atom->expr);
    const std::vector<std::int32_t> variables = symbolic::symbols_in(atom->expr);
    for (int i = 0; i < 12; ++i) {
      const Point through = accepted_[pick(accepted_.size())]->first;
      const auto v = static_cast<std::size_t>(variables[pick(variables.size())]);
      const Line at = line(through, v);
      const std::int64_t stride = std::max<std::int64_t>(strides_[v], 1);
      const std::int64_t first = side(through);
      const std::int64_t end = i % 2 == 0 ? top_of(through, v) : domain_.ranges[v].lo;
      const std::int64_t edge = bisect(
          through[v], end, stride, [&](std::int64_t value) { return side(at(value)) == first; });
      for (const std::int64_t step : {-1, 0, 1}) ask(at(edge + step * stride));
      for (const std::int64_t step : {-1, 1}) ask(at(edge + step));
    }
  }
}

void Sampler::walk(std::size_t wanted) {
  const std::size_t goal = accepted_.size() + wanted;
  for (std::size_t i = 0; i < wanted * kTriesPerAccepted && accepted_.size() < goal; ++i) {
    // The sweeps would otherwise crowd out the points that differ in every variable.
    const std::size_t recent = pick(2) == 0 ? accepted_.size() : std::min(accepted_.size(), wanted);
    Point point = accepted_[accepted_.size() - 1 - pick(recent)]->first;
    do {
      change(point);
    } while (pick(3) == 0);
    ask(point);
  }
}

// Each kind of change keeps some kind of requirement true.
void Sampler::change(Point& point) {
  const std::size_t a = pick(point.size());
  const std::size_t b = pick(point.size());
  const std::int64_t old = point[a];
  const std::int64_t factor = 2 + below(pick(2) == 0 ? 2 : 30);
  const auto scale = [&](std::int64_t& size) { size *= factor; };
  switch (pick(10)) {
    case 0:
    case 1:
      point[a] = draw(a);
      break;
    case 2:
    case 3:
      std::ranges::replace(point, old, draw(a));
      break;
    case 4:
      for (std::int64_t& size : point) size = size == old && pick(2) == 0 ? 1 : size;
      break;
    case 5:
      point[a] = point[b] * (pick(2) == 0 ? 1 : factor) + (pick(3) == 0 ? below(5) - 2 : 0);
      break;
    case 6:
      scale(point[a]);
      if (a != b) scale(point[b]);
      break;
    case 7:
      std::ranges::replace(point, old, old * factor);
      break;
    case 8: {
      const std::int64_t step = draw(a) - old;
      point[a] += step;
      if (a != b) point[b] += pick(2) == 0 ? step : step * factor;
      break;
    }
    default: {
      // Onwards along the line between two accepted points.
      const Point& from = accepted_[pick(accepted_.size())]->first;
      const Point& to = accepted_[pick(accepted_.size())]->first;
      for (std::size_t v = 0; v < point.size(); ++v) point[v] += (to[v] - from[v]) * (factor - 1);
    }
  }
  for (std::size_t v = 0; v < point.size(); ++v)
    point[v] = std::clamp(point[v], domain_.ranges[v].lo, domain_.ranges[v].hi);
}

std::int64_t Sampler::draw(std::size_t variable) {
  const std::int64_t power = std::int64_t{1} << pick(kLargestPower + 1);
  const std::size_t kind = pick(10);
  std::int64_t value = below(kind < 3 ? 17 : 300);
  if (kind == 5) value = power + below(3) - 1;
  if (kind == 6 || kind == 7) value = below(power);
  if (kind == 8) value = below(5000);
  if (kind == 9 && !domain_.hints.empty())
    value = domain_.hints[pick(domain_.hints.size())] * (1 + below(3)) + below(3) - 1;
  const symbolic::Interval range = domain_.ranges[variable];
  if (range.lo < 0 && pick(4) == 0) value = -value;
  if (!range.contains(value)) value = range.lo + remainder_of(value, range.hi - range.lo + 1);
  return accepted_.empty() || pick(4) == 0 ? value : snap(value, variable);
}

// Rounds down to a value like the accepted ones.
std::int64_t Sampler::snap(std::int64_t value, std::size_t variable) const {
  const std::int64_t stride = strides_[variable];
  return stride > 1 ? value - remainder_of(value - accepted_[0]->first[variable], stride) : value;
}

std::int64_t Sampler::below(std::int64_t limit) {
  return static_cast<std::int64_t>(pick(static_cast<std::size_t>(limit)));
}

}  // namespace shapewright::custom
