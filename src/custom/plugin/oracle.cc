#include "custom/plugin/oracle.h"

#include <algorithm>
#include <exception>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "target/precision.h"

namespace shapewright::custom {
namespace {

constexpr std::int64_t kMostElements = std::int64_t{1} << 40;

// A fault, once it is in the verdict.
struct Abandoned : std::exception {};

std::string log_of(const Answer& answer) {
  const auto error = std::ranges::find(answer.diagnostics, Severity::kError, &Diagnostic::severity);
  if (error == answer.diagnostics.end()) return "";
  return error->node.empty() ? error->message : fmt::format("{} ({})", error->message, error->node);
}

class Interview {
 public:
  Interview(BuiltOperator& built, const Description& description, const Question& question)
      : built_(built),
        description_(description),
        question_(question),
        call_(question.node.call),
        verdict_{.scope = question.scope} {
    for (const NodeCall::Input& input : question.node.inputs) {
      Feed& feed = feeds_.emplace_back();
      for (const Expr dim : input.shape) feed.shape.emplace_back(dim);
      for (const Expr integer : input.integers.value_or(Elements()))
        feed.integers.emplace_back(integer);
      feed.bytes = input.bytes.value_or("");
    }
    cast_to_a_combination();
  }

  Verdict run() && {
    try {
      fit(kMostElements);
      // Many operators count elements in 32 bits.
      const Fit& found = verdict_.fit;
      if (found.gaps > 0 && !found.outputs.empty() && !question_.sources.empty()) fit(INT32_MAX);
    } catch (const Abandoned&) {
      verdict_.fit = {};
    } catch (const UsageError& error) {
      verdict_.fit = {};
      verdict_.fault = {.code = "invalid-node", .message = error.what()};
    }
    return std::move(verdict_);
  }

 private:
  struct Feed {
    std::vector<Evaluator> shape;
    std::vector<Evaluator> integers;
    std::string bytes;
  };

  DType listed(const Operand& input, std::size_t combination) const {
    const std::vector<DType>& dtypes =
        description_.inputs[static_cast<std::size_t>(input.port)].dtypes;
    return combination < dtypes.size() ? dtypes[combination] : input.dtype;
  }

  // ATC may cast floats to suit the kernel. Other dtypes that it lacks are the placement's to
  // report, and should not cost the shapes.
  void cast_to_a_combination() {
    std::size_t combinations = 0;
    for (const Port& port : description_.inputs)
      combinations = std::max(combinations, port.dtypes.size());
    std::optional<std::pair<std::size_t, std::size_t>> best;
    for (std::size_t k = 0; k < combinations; ++k) {
      std::size_t cost = 0;
      bool is_possible = true;
      for (std::size_t i = 0; i < call_.inputs.size(); ++i) {
        const DType given = call_.inputs[i].dtype;
        const DType taken = listed(call_.inputs[i], k);
        if (taken == given) continue;
        const NodeCall::Input& input = question_.node.inputs[i];
        cost += target::is_adjustable(taken) && target::is_adjustable(given)
                    ? 1
                    : call_.inputs.size() + 1;
        is_possible = is_possible && taken != DType::kUnknown && !input.bytes &&
                      !(input.integers && !is_integer(taken));
      }
      if (is_possible && (!best || cost < best->first)) best = {cost, k};
    }
    if (!best) return;
    for (Operand& input : call_.inputs) {
      const DType taken = listed(input, best->second);
      uncast_.emplace(taken, std::exchange(input.dtype, taken));
    }
  }

  void fit(std::int64_t most_elements) {
    Domain domain = question_.domain;
    domain.most_elements = most_elements;
    Fit found = fit_shapes(domain, [&](const Point& point) { return reply_at(point); });
    if (most_elements != kMostElements) {
      if (found.gaps >= verdict_.fit.gaps || !found.was_tried) return;
      for (const Shape& shape : domain.shapes) {
        Expr count = 1;
        for (const Expr dim : shape) count = count * max(dim, 1);
        verdict_.assumptions.push_back(le(count, most_elements));
      }
    }
    verdict_.fit = std::move(found);
  }

  void fill_in(const Point& point) {
    for (std::size_t i = 0; i < feeds_.size(); ++i) {
      Feed& feed = feeds_[i];
      Operand& operand = call_.inputs[i];
      operand.shape.clear();
      for (Evaluator& dim : feed.shape) operand.shape.push_back(dim(point));
      operand.max_shape = operand.shape;
      const NodeCall::Input& input = question_.node.inputs[i];
      if (input.integers) feed.bytes.clear();
      for (Evaluator& integer : feed.integers) {
        const auto bits = static_cast<std::uint64_t>(integer(point));
        for (int bit = 0; bit < bit_width(operand.dtype); bit += 8)
          feed.bytes += static_cast<char>(bits >> bit);
      }
      if (input.integers || input.bytes) operand.data = feed.bytes.data();
    }
  }

  // A negative dim counts as a refusal. Throws Abandoned for any other fault of the operator.
  bool succeeded(const Answer& answer, const Point& point) {
    for (const Diagnostic& found : answer.diagnostics) {
      if (found.severity == Severity::kError && !answer.refused && found.code != "bad-inference") {
        verdict_.fault = found;
        verdict_.fault->message =
            fmt::format("for {}, {}", inputs_text(question_.domain, point), log_of(answer));
        throw Abandoned();
      }
      if (found.severity == Severity::kWarning &&
          std::ranges::count(verdict_.warnings, found.code, &Diagnostic::code) == 0)
        verdict_.warnings.push_back(found);
    }
    return answer.ok();
  }

  Reply reply_at(const Point& point) {
    fill_in(point);
    const Inferred inferred = built_.infer(call_);
    if (!succeeded(inferred, point)) return {.log = log_of(inferred)};
    Reply reply{.accepted = true};
    bool is_open = false;
    verdict_.dtypes.clear();
    for (const Operand& output : inferred.outputs) {
      const auto original = uncast_.find(output.dtype);
      verdict_.dtypes.push_back(original == uncast_.end() ? output.dtype : original->second);
      reply.shapes.push_back(output.shape);
      is_open = is_open || std::ranges::count(output.shape, -1) > 0;
    }
    if (!is_open || !description_.has_infer_range || question_.node.unranked) return reply;
    if (const Inferred ranges = built_.infer_ranges(call_); succeeded(ranges, point)) {
      for (const Operand& output : ranges.outputs) reply.bounds.push_back(output.max_shape);
    }
    return reply;
  }

  BuiltOperator& built_;
  const Description& description_;
  const Question& question_;
  Call call_;
  std::vector<Feed> feeds_;
  // The node's dtype for each that the call has.
  std::map<DType, DType> uncast_;
  Verdict verdict_;
};

}  // namespace

Oracle::Oracle(std::shared_ptr<BuiltOperator> built, const Description& description)
    : built_(std::move(built)), description_(&description) {}

const Verdict& Oracle::ask(const Question& question) {
  const std::lock_guard lock(mutex_);
  if (const auto known = verdicts_.find(question.key); known != verdicts_.end())
    return known->second;
  return verdicts_.emplace(question.key, Interview(*built_, *description_, question).run())
      .first->second;
}

}  // namespace shapewright::custom
