#include "opkit/sweep/judge.h"

#include <algorithm>
#include <chrono>

#include <fmt/core.h>

#include "kernels/as_numbers.h"
#include "opkit/sweep/values.h"
#include "tensor/view.h"

namespace shapewright::opkit::test {
namespace {

using Status = OpCase::Status;

void take(const Answer& answer, Verdict& verdict) {
  verdict.diagnostics.insert(verdict.diagnostics.end(), answer.diagnostics.begin(),
                             answer.diagnostics.end());
  verdict.printed += answer.printed;
  verdict.timed_out |= answer.host_hung;
}

// Operators give a single number the shape [] or [1] as they please.
bool is_same_shape(const Sizes& a, const Sizes& b) {
  return a == b || (a.size() + b.size() == 1 && element_count(a) == element_count(b));
}

Diagnostic mismatch_of(const std::string& name, const Mismatch& mismatch, const Tensor& got) {
  return {"mismatch", Severity::kError, "",
          fmt::format("{}{} is {}, but {} was expected; {} of {} elements differ", name,
                      bracketed(mismatch.index), mismatch.got, mismatch.expected, mismatch.count,
                      got.size()),
          mismatch.tolerance};
}

void settle(const Suite& suite, bool refused, Verdict& verdict) {
  if (refused && suite.sweep.refused) {
    verdict = {};
    return;
  }
  if (suite.sweep.refused && !has_errors(verdict.diagnostics)) {
    verdict.diagnostics.push_back(
        {"not-refused", Severity::kError, "",
         fmt::format("the operator takes {}, which it should refuse", suite.sweep.name),
         "return ge::GRAPH_FAILED from tiling: a single-operator call runs no InferShape"});
  }
  if (has_errors(verdict.diagnostics))
    verdict.status = refused && !suite.is_asked_for ? Status::kRefused : Status::kFailed;
}

}  // namespace

double Judge::seconds_for(double work) const {
  // Some twenty times what an ordinary kernel needs, and enough for one that loops over scalars.
  const double slowdown = options_.sanitize || options_.debug ? 5 : 1;
  return options_.timeout.value_or(10 + slowdown * std::min(work * 2e-5, 600.0));
}

std::optional<Tensor> Judge::output_for(const Scheduled& scheduled, const Arguments& arguments,
                                        std::size_t output, Change change, int round,
                                        Verdict& verdict) const {
  const Suite& suite = *scheduled.test.suite;
  if (verdict.timed_out) return std::nullopt;
  Call call = arguments.call;
  std::vector<Tensor> changed;
  for (std::size_t k = 0; k < call.inputs.size(); ++k) {
    Operand& input = call.inputs[k];
    if (!is_plain_float(input.dtype) || suite.op.inputs[input.port].value_dependent) continue;
    const Random random({scheduled.test.seed, static_cast<std::int64_t>(k), round + 1});
    const double step = std::max(nudge_of(input.dtype), nudge_of(call.outputs[output].dtype));
    changed.push_back(change == Change::kRedrawn && !suite.inputs[k].elements
                          ? make_values(suite.inputs[k], input.dtype, input.shape, random)
                          : nudge_values(suite.inputs[k], arguments.tensors[k], step, random));
    input.data = changed.back().data();
  }
  if (changed.empty()) return std::nullopt;
  const double seconds = seconds_for(scheduled.work);
  if (suite.outputs[output].elements) {
    const Ran ran = built_.run(call, {.time_limit_seconds = seconds});
    return ran.finished ? std::optional(ran.tensors[output]) : std::nullopt;
  }
  Expected expected = references_->expected(suite, call, 3 * seconds);
  verdict.timed_out = expected.is_lost;
  if (expected.is_lost && expected.failure) verdict.diagnostics.push_back(*expected.failure);
  return std::move(expected.outputs[output]);
}

void Judge::compare(const Scheduled& scheduled, const Arguments& arguments, const Ran& ran,
                    Verdict& verdict) const {
  const Suite& suite = *scheduled.test.suite;
  const Expected expected =
      references_->expected(suite, arguments.call, 3 * seconds_for(scheduled.work));
  verdict.printed += expected.printed;
  verdict.timed_out = expected.is_lost;
  if (expected.failure) {
    verdict.diagnostics.push_back(*expected.failure);
    return;
  }
  verdict.compared = std::ranges::all_of(
      expected.outputs, [](const std::optional<Tensor>& output) { return output.has_value(); });
  for (std::size_t k = 0; k < ran.tensors.size(); ++k) {
    const std::optional<Tensor>& wanted = expected.outputs[k];
    if (!wanted) continue;
    const Tensor& got = ran.tensors[k];
    verdict.compared_values |= got.size() > 0;
    const std::string& name = suite.outputs[k].name;
    if (!is_same_shape(got.shape(), wanted->shape())) {
      verdict.diagnostics.push_back(
          {"wrong-shape", Severity::kError, "",
           fmt::format("{} has the shape {}, but the reference gives {}", name,
                       bracketed(got.shape()), bracketed(wanted->shape())),
           suite.op.has_infer_shape ? "" : "there is no InferShape; describe it under `outputs`"});
      continue;
    }
    const auto given = suite.sweep.tolerance.find(got.dtype());
    const auto again = [&](Change change, int round) {
      return output_for(scheduled, arguments, k, change, round, verdict);
    };
    const std::optional<Mismatch> mismatch = compare_values(
        got, *wanted,
        given == suite.sweep.tolerance.end() ? std::nullopt : std::optional(given->second),
        {again, suite.outputs[k].elements.has_value()});
    if (mismatch) verdict.diagnostics.push_back(mismatch_of(name, *mismatch, got));
  }
}

Verdict Judge::run(const Scheduled& scheduled, bool trace) const {
  const Case& test = scheduled.test;
  const Suite& suite = *test.suite;
  Verdict verdict;
  Arguments arguments = make_arguments(test, suite.sweep.refused ? Data::kForHost : data());
  Call& call = arguments.call;
  const auto start = std::chrono::steady_clock::now();
  const Inferred inferred = find_outputs(built_, test, call);
  take(inferred, verdict);
  call.outputs = inferred.outputs;
  bool refused = inferred.refused;
  const double seconds = seconds_for(scheduled.work);
  if (inferred.ok() && suite.sweep.refused) {
    const Tiled tiled = built_.tile(call);
    take(tiled, verdict);
    refused = tiled.refused;
  } else if (inferred.ok()) {
    Ran ran = built_.run(call, {options_.strict, options_.timing_only, trace, seconds});
    take(ran, verdict);
    refused = ran.refused;
    verdict.lacks_kernel = ran.lacks_kernel;
    if (ran.finished && references_ != nullptr) compare(scheduled, arguments, ran, verdict);
    verdict.timing = std::move(ran.timing);
    verdict.workspace_bytes = ran.workspace_bytes;
    verdict.trace = std::move(ran.trace);
  }
  // A wait that can never end is seen at once, and costs nothing to see again; a loop is not.
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  if (std::ranges::count(verdict.diagnostics, "hang", &Diagnostic::code) > 0 &&
      taken.count() >= std::min(seconds, 5.0))
    verdict.timed_out = true;
  verdict.was_taken = inferred.ok() && !refused;
  settle(suite, refused, verdict);
  return verdict;
}

std::vector<std::string> Judge::gdb_command(const Case& test) const {
  Arguments arguments = make_arguments(test, data());
  // Without outputs, the runner infers them, which is where such a case went wrong.
  const Inferred inferred = find_outputs(built_, test, arguments.call);
  if (inferred.ok()) arguments.call.outputs = inferred.outputs;
  std::vector<std::string> words =
      built_.save_case(arguments.call, {options_.strict, options_.timing_only});
  words.insert(words.begin(), {"gdb", "--args"});
  return words;
}

}  // namespace shapewright::opkit::test
