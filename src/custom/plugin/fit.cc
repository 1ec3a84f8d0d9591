#include "custom/plugin/fit.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "custom/plugin/formula_fit.h"
#include "custom/plugin/requirement_fit.h"
#include "tensor/view.h"

namespace shapewright::custom {
namespace {

// Each round fits anew whatever the last one's samples have refuted.
constexpr int kMostRounds = 6;
constexpr std::int64_t kUnknownDim = -1;
constexpr std::int64_t kUnknownRank = -2;

std::int64_t magnitude(const Point& point) {
  std::int64_t sum = 0;
  for (const std::int64_t size : point) sum += std::abs(size);
  return sum;
}

class Fitter {
 public:
  Fitter(const Domain& domain, const std::function<Reply(const Point&)>& ask)
      : sampler_(domain, ask) {}

  Fit run() && {
    if (!sampler_.explore()) return refuse_all();
    // A first challenge brings the samples that a wrong guess would need.
    sampler_.challenge({});
    for (int round = 1;; ++round) {
      const bool is_last = round > kMostRounds;
      if (!revise(!is_last) || is_last) break;
      sampler_.challenge(formulas());
    }
    return finish();
  }

 private:
  // The dims of one output, as far as its rank is the same at every sample.
  struct Output {
    bool has_one_rank = true;
    std::vector<FittedDim> dims;
  };

  Fit refuse_all() const {
    const Samples& samples = sampler_.samples();
    if (samples.empty()) return {.gaps = 1, .was_tried = false};
    const std::string example = refusal_text();
    return {.refusal = sampler_.domain().variables.empty()
                           ? "refuses " + example
                           : fmt::format("refuses every one of {} sizes tried, such as {}",
                                         samples.size(), example),
            .gaps = 1};
  }

  // The least refused sample at which `broken` is false, or else the least of all.
  std::string refusal_text(Condition broken = false) const {
    Evaluator holds(broken.value());
    const auto order = [&](const Sample& sample) {
      return std::pair(holds(sample.first) == 1, magnitude(sample.first));
    };
    const Sample* least = nullptr;
    for (const Sample& sample : sampler_.samples()) {
      if (!sample.second.accepted && (least == nullptr || order(sample) < order(*least)))
        least = &sample;
    }
    const std::string& log = least->second.log;
    return inputs_text(sampler_.domain(), least->first) + (log.empty() ? "" : ": " + log);
  }

  // Drops what the samples refute, and fits it again if `may_fit`. Returns whether anything is new.
  bool revise(bool may_fit) {
    bool is_new = false;
    if (!has_begun_ || (requirements_ && !tell_apart(*requirements_, sampler_.samples()))) {
      requirements_ = may_fit ? fit_requirements(sampler_) : std::nullopt;
      is_new = requirements_.has_value();
    }
    const std::vector<Sizes>& first = sampler_.accepted()[0]->second.shapes;
    outputs_.resize(first.size());
    for (std::size_t o = 0; o < first.size(); ++o) {
      Output& output = outputs_[o];
      output.has_one_rank = std::ranges::all_of(sampler_.accepted(), [&](const Sample* sample) {
        return sample->second.shapes[o].size() == first[o].size();
      });
      output.dims.resize(output.has_one_rank ? first[o].size() : 0);
      for (std::size_t k = 0; k < output.dims.size(); ++k)
        is_new = revise_dim(o, k, may_fit) || is_new;
    }
    has_begun_ = true;
    return is_new;
  }

  bool revise_dim(std::size_t o, std::size_t k, bool may_fit) {
    FittedDim& dim = outputs_[o].dims[k];
    if (has_begun_ && !dim.formula) return false;
    Rows rows = rows_of(o, k);
    // A formula such as n - 2 passes through -1 as well.
    const bool is_data = 2 * std::ranges::count(rows, kUnknownDim, &Row::value) > std::ssize(rows);
    if (is_data) rows = bounds_of(o, k);
    if (!dim.formula || first_miss(*dim.formula, rows) != nullptr || rows.empty()) {
      dim.formula =
          may_fit ? fit_formula(sampler_.domain().variables, sampler_.base(), rows) : std::nullopt;
    } else {
      may_fit = false;
    }
    dim.kind = dim.formula ? FittedDim::Kind::kFormula : FittedDim::Kind::kUnknown;
    if (is_data) dim.kind = FittedDim::Kind::kData;
    return may_fit && dim.formula;
  }

  Rows rows_of(std::size_t o, std::size_t k) const {
    Rows rows;
    for (const Sample* sample : sampler_.accepted())
      rows.push_back({&sample->first, sample->second.shapes[o][k]});
    return rows;
  }

  // Empty if some sample has no bound.
  Rows bounds_of(std::size_t o, std::size_t k) const {
    Rows rows;
    for (const Sample* sample : sampler_.accepted()) {
      const Reply& reply = sample->second;
      std::int64_t most = reply.shapes[o][k];
      if (most < 0 && o < reply.bounds.size() && reply.bounds[o].size() == reply.shapes[o].size())
        most = reply.bounds[o][k];
      if (most < 0) return {};
      rows.push_back({&sample->first, most});
    }
    return rows;
  }

  std::vector<Expr> formulas() const {
    std::vector<Expr> all;
    for (const Condition condition : requirements_.value_or(std::vector<Condition>()))
      all.push_back(condition.value());
    for (const Output& output : outputs_) {
      for (const FittedDim& dim : output.dims) all.push_back(dim.formula.value_or(0));
    }
    return all;
  }

  std::string why_unfitted(std::size_t o, std::size_t k) const {
    Rows rows = rows_of(o, k);
    std::ranges::stable_sort(rows, {}, [](const Row& row) { return magnitude(*row.at); });
    const auto gives = [&](const Row& row) {
      return fmt::format("{} for {}", row.value, inputs_text(sampler_.domain(), *row.at));
    };
    const std::string what =
        fmt::format("gives dim {} of output {} by no formula that was found", k, o);
    // Such a break is often an overflow in the operator.
    Rows small;
    std::ranges::copy_if(rows, std::back_inserter(small),
                         [](const Row& r) { return is_small(*r.at); });
    if (const auto formula = fit_formula(sampler_.domain().variables, sampler_.base(), small)) {
      if (const Row* miss = first_miss(*formula, rows)) {
        return fmt::format("{}: it is {}, where the pattern of small sizes leads to {}", what,
                           gives(*miss), Evaluator(*formula)(*miss->at));
      }
    }
    std::vector<std::string> examples;
    std::set<std::int64_t> shown;
    for (const Row& row : rows) {
      if (examples.size() < 4 && shown.insert(row.value).second) examples.push_back(gives(row));
    }
    return fmt::format("{}: it is {}", what, fmt::join(examples, "; "));
  }

  Fit finish() {
    Fit fit;
    if (requirements_) {
      fit.requirements = *requirements_;
      for (const Condition condition : fit.requirements)
        fit.examples.push_back(refusal_text(condition));
    } else {
      fit.refusal = "refuses some sizes by a rule that was not found, such as " + refusal_text();
      ++fit.gaps;
    }
    for (std::size_t o = 0; o < outputs_.size(); ++o) {
      Output& output = outputs_[o];
      FittedShape& shape = fit.outputs.emplace_back();
      if (!output.has_one_rank) {
        shape.reason = fmt::format("gives output {} a rank that depends on the sizes", o);
        ++fit.gaps;
        continue;
      }
      if (output.dims.size() == 1 && output.dims[0].formula == Expr(kUnknownRank)) {
        shape.reason = fmt::format("leaves the rank of output {} unknown", o);
        continue;
      }
      for (std::size_t k = 0; k < output.dims.size(); ++k) {
        if (output.dims[k].kind != FittedDim::Kind::kUnknown) continue;
        output.dims[k].reason = why_unfitted(o, k);
        ++fit.gaps;
      }
      shape.dims = std::move(output.dims);
    }
    return fit;
  }

  Sampler sampler_;
  bool has_begun_ = false;
  std::optional<std::vector<Condition>> requirements_;
  std::vector<Output> outputs_;
};

}  // namespace

Fit fit_shapes(const Domain& domain, const std::function<Reply(const Point&)>& ask) {
  return Fitter(domain, ask).run();
}

std::string inputs_text(const Domain& domain, const Point& point) {
  std::vector<std::string> texts;
  for (const Shape& shape : domain.shapes) {
    Sizes sizes;
    for (const Expr dim : shape) sizes.push_back(Evaluator(dim)(point));
    texts.push_back(bracketed(sizes));
  }
  return list_some(texts, 6);
}

}  // namespace shapewright::custom
