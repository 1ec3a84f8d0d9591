#include "custom/test/judge.h"

#include <algorithm>
#include <chrono>

#include <fmt/core.h>

#include "custom/test/values.h"
#include "tensor/view.h"

namespace shapewright::custom::test {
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

Diagnostic mismatch_of(const std::string& name, const Mismatch& mismatch, const Tensor& got,
                       const Tolerance& tolerance) {
  return {
      "mismatch", Severity::kError, "",
      fmt::format("{}{} is {}, but {} was expected; {} of {} elements differ", name,
                  bracketed(mismatch.index), mismatch.got, mismatch.expected, mismatch.count,
                  got.size()),
      fmt::format("the tolerance for {} is relative {}, absolute {}, ulps {}",
                  to_string(got.dtype()), tolerance.relative, tolerance.absolute, tolerance.ulps)};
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

void Judge::compare(const Scheduled& scheduled, const Call& call, const Ran& ran,
                    Verdict& verdict) const {
  const Suite& suite = *scheduled.test.suite;
  const Expected expected = references_->expected(suite, call, 3 * seconds_for(scheduled.work));
  verdict.printed += expected.printed;
  verdict.timed_out = expected.is_lost;
  if (expected.failure) {
    verdict.diagnostics.push_back(*expected.failure);
    return;
  }
  for (std::size_t k = 0; k < ran.tensors.size(); ++k) {
    const std::optional<Tensor>& wanted = expected.outputs[k];
    if (!wanted) continue;
    verdict.compared = true;
    const Tensor& got = ran.tensors[k];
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
    const Tolerance tolerance =
        given == suite.sweep.tolerance.end() ? default_tolerance(got.dtype()) : given->second;
    if (const std::optional<Mismatch> mismatch = compare_values(got, *wanted, tolerance))
      verdict.diagnostics.push_back(mismatch_of(name, *mismatch, got, tolerance));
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
    if (ran.finished && references_ != nullptr) compare(scheduled, call, ran, verdict);
    verdict.timing = std::move(ran.timing);
    verdict.workspace_bytes = ran.workspace_bytes;
    verdict.trace = std::move(ran.trace);
  }
  // A wait that can never end is seen at once, and costs nothing to see again; a loop is not.
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  if (std::ranges::count(verdict.diagnostics, "hang", &Diagnostic::code) > 0 &&
      taken.count() >= std::min(seconds, 5.0))
    verdict.timed_out = true;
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

}  // namespace shapewright::custom::test
