#include "shapewright/op_test.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <deque>
#include <future>
#include <map>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "base/interruptible_wait.h"
#include "base/machine.h"
#include "opkit/compile/built_operator.h"
#include "opkit/sweep/dynamic_inference.h"
#include "opkit/sweep/findings.h"
#include "opkit/sweep/judge.h"
#include "opkit/sweep/rerun.h"
#include "opkit/sweep/rule_check.h"
#include "opkit/sweep/shrink.h"
#include "opkit/sweep/timeline.h"

namespace shapewright {
namespace opkit::test {
namespace {

using Status = OpCase::Status;

constexpr int kMostCrashes = 3;
constexpr int kMostShrunk = 6;
constexpr int kMostWorkers = 8;
constexpr std::size_t kMostPrintedBytes = 4 << 20;
// Only this architecture has published costs.
constexpr int kModelledArchitecture = 2201;

bool has_code(const std::vector<Diagnostic>& diagnostics, std::string_view code) {
  return std::ranges::count(diagnostics, code, &Diagnostic::code) > 0;
}

class Test {
 public:
  Test(const std::string& folder, const OpTestOptions& options)
      : folder_(folder),
        options_(options),
        description_(read_test_description(folder, options.description)),
        built_(folder, {options.include_dirs, options.defines, options.sanitize, options.debug,
                        options.on_progress}) {}

  OpTestResult run() {
    findings_.add_general(built_.diagnostics());
    if (has_errors(built_.diagnostics())) {
      for (const Finding& finding : findings_.sorted())
        result_.diagnostics.push_back(finding.diagnostic);
    } else {
      sweep();
    }
    result_.compiled = built_.files_compiled();
    return std::move(result_);
  }

 private:
  void sweep() {
    std::vector<Diagnostic> notes;
    suites_ = make_suites(description_, options_, built_.operators(), built_.chips(), notes);
    bind_shape_rules(description_.rules, built_.operators());
    findings_.add_general(notes);
    std::optional<References> references;
    if (!options_.timing_only) references.emplace(suites_, options_.python);
    const Judge judge(built_, references ? &*references : nullptr, options_);
    cases_ = schedule_cases(built_, suites_, options_.seed);
    build_kernels();
    run_cases(judge);
    fail_without_kernel();
    check_inference();
    check_rules();
    count_cases();
    add_timeline(judge);
    add_remarks();
    report_findings(judge);
  }

  void progress(std::string_view stage, std::size_t done, std::size_t total) const {
    if (options_.on_progress)
      options_.on_progress(
          {stage, static_cast<std::int64_t>(done), static_cast<std::int64_t>(total)});
  }

  void remark(const char* code, Severity severity, const std::string& message,
              const std::string& hint = "") {
    findings_.add_general({{code, severity, "", message, hint}});
  }

  void build_kernels() {
    std::vector<Arguments> kept;
    std::vector<Call> calls;
    for (const Scheduled& each : cases_) {
      if (each.test.suite->sweep.refused) continue;
      Call& call = kept.emplace_back(make_arguments(each.test, Data::kForHost)).call;
      const Inferred inferred = find_outputs(built_, each.test, call);
      // The cases themselves will say so, and stop early.
      if (inferred.host_hung) break;
      call.outputs = inferred.outputs;
      if (inferred.ok()) calls.push_back(call);
    }
    findings_.add_general(built_.build_kernels(calls));
  }

  // The first of the largest cases on a chip with costs, among those that `qualifies` allows.
  std::optional<std::size_t> largest(const std::function<bool(std::size_t)>& qualifies) const {
    const auto rank = [&](std::size_t k) {
      return std::pair(!has_empty_input(cases_[k].test), cases_[k].work);
    };
    std::optional<std::size_t> best;
    for (std::size_t k = 0; k < cases_.size(); ++k) {
      if (cases_[k].test.target->chip.architecture == kModelledArchitecture && qualifies(k) &&
          (!best || rank(k) > rank(*best)))
        best = k;
    }
    return best;
  }

  // Several at a time, but taken in order, so that the result does not depend on the machine.
  void run_cases(const Judge& judge) {
    const std::optional<std::size_t> traced =
        largest([&](std::size_t) { return !options_.trace.empty(); });
    // Cases that run beside a hang tend to take as long, and count for nothing. So the first one
    // runs alone, and all do if a hang is known to come.
    const auto workers = static_cast<std::size_t>(
        built_.host_has_hung() ? 1 : std::min(usable_processors(), kMostWorkers));
    std::atomic<bool> is_abandoned = false;
    std::deque<std::future<Verdict>> running;
    int crashes = 0;
    for (std::size_t started = 0; verdicts_.size() < cases_.size();) {
      for (; started < cases_.size() && running.size() < (verdicts_.empty() ? 1 : workers);
           ++started) {
        running.push_back(std::async(std::launch::async, [&, started] {
          const InterruptListener listener(is_abandoned);
          return judge.run(cases_[started], started == traced);
        }));
      }
      try {
        wait_interruptibly(running.front());
      } catch (...) {
        // The futures wait for their cases as they go.
        is_abandoned = true;
        throw;
      }
      record(running.front().get());
      running.pop_front();
      progress("testing", verdicts_.size(), cases_.size());
      if (has_code(verdicts_.back().diagnostics, "crash")) ++crashes;
      if (verdicts_.back().timed_out || crashes == kMostCrashes) break;
    }
    result_.skipped = std::ssize(cases_) - std::ssize(verdicts_);
  }

  void record(Verdict verdict) {
    const Scheduled& scheduled = cases_[verdicts_.size()];
    OpCase& shown = result_.cases.emplace_back(describe(scheduled.test));
    if (verdict.status == Status::kRefused) {
      for (Diagnostic& reason : verdict.diagnostics)
        reason.severity = std::min(reason.severity, Severity::kNote);
    } else {
      if (printed_bytes_ < kMostPrintedBytes) shown.printed = std::move(verdict.printed);
      printed_bytes_ += shown.printed.size();
    }
    verdict.printed = {};
    findings_.add(verdict.diagnostics, scheduled, !verdict.timed_out && !verdict.lacks_kernel);
    verdicts_.push_back(std::move(verdict));
  }

  // A case passes by its values, or by being refused as it should. That alone says nothing of the
  // kernel, and nor does an empty output; so none passes in a run that compared no value.
  void count_cases() {
    const bool has_values = std::ranges::any_of(verdicts_, &Verdict::compared_values);
    for (std::size_t k = 0; k < verdicts_.size(); ++k) {
      const bool is_compared = has_values && verdicts_[k].compared;
      const bool is_judged = is_compared || (has_values && cases_[k].test.suite->sweep.refused);
      const Status status = verdicts_[k].status;
      result_.cases[k].status =
          status == Status::kPassed && !is_judged ? Status::kUncompared : status;
      result_.compared += is_compared ? 1 : 0;
    }
    result_.passed = std::ranges::count(result_.cases, Status::kPassed, &OpCase::status);
    result_.failed = std::ranges::count(result_.cases, Status::kFailed, &OpCase::status);
    result_.refused = std::ranges::count(result_.cases, Status::kRefused, &OpCase::status);
    result_.uncompared = std::ranges::count(result_.cases, Status::kUncompared, &OpCase::status);
  }

  // Empty and refused cases launch nothing, but an operator that cannot be built takes no call.
  void fail_without_kernel() {
    const auto target = [&](std::size_t k) {
      const OpCase& shown = result_.cases[k];
      return std::tuple(shown.op, shown.soc, shown.dtype);
    };
    std::map<decltype(target(0)), std::size_t> unbuilt;
    for (std::size_t k = 0; k < verdicts_.size(); ++k) {
      if (verdicts_[k].lacks_kernel) unbuilt.emplace(target(k), k);
    }
    for (std::size_t k = 0; k < verdicts_.size(); ++k) {
      const auto cause = unbuilt.find(target(k));
      if (cause == unbuilt.end() || verdicts_[k].status != Status::kPassed ||
          !(has_empty_input(cases_[k].test) || cases_[k].test.suite->sweep.refused))
        continue;
      findings_.add(verdicts_[cause->second].diagnostics, cases_[k], false);
      verdicts_[k].status = Status::kFailed;
    }
  }

  void check_inference() {
    // Without a description, the operator may never have been meant for dynamic shapes.
    const Severity wrong =
        options_.strict || !description_.path.empty() ? Severity::kError : Severity::kWarning;
    std::set<std::tuple<const Suite*, std::string, std::vector<Sizes>>> seen;
    int faults = 0;
    for (std::size_t k = 0; k < verdicts_.size() && faults < kMostCrashes; ++k) {
      const Case& test = cases_[k].test;
      if (verdicts_[k].status != Status::kPassed || test.suite->sweep.refused ||
          !seen.emplace(test.suite, test.target->dtypes.name, test.shapes).second)
        continue;
      const std::vector<Diagnostic> found = check_dynamic_inference(built_, test, wrong);
      findings_.add(found, cases_[k], false);
      if (has_code(found, "wrong-dynamic-shape") || has_code(found, "wrong-range")) ++faults;
      if (has_errors(found)) verdicts_[k].status = Status::kFailed;
      if (built_.host_has_hung()) break;
    }
  }

  void check_rules() {
    RuleCheck check(built_, description_.rules);
    for (const bool was_taken : {true, false}) {
      for (std::size_t k = 0; k < verdicts_.size() && !built_.host_has_hung(); ++k) {
        if (verdicts_[k].was_taken != was_taken) continue;
        const std::optional<Diagnostic> error = check.run(cases_[k].test, was_taken);
        if (!error) continue;
        findings_.add({*error}, cases_[k], false);
        verdicts_[k].status = Status::kFailed;
      }
    }
    const bool is_whole = options_.only.empty() && options_.op.empty() && options_.dims.empty() &&
                          options_.input_shape.empty() && options_.attributes.empty();
    for (const ShapeRule& rule : description_.rules) {
      if (check.has_checked(rule) || !is_whole || result_.skipped > 0) continue;
      remark("not-tested", Severity::kWarning, rule.name + " was checked on no case",
             "add a case with its ranks and attributes; the operator needs an InferShape");
    }
  }

  void add_timeline(const Judge& judge) {
    const std::optional<std::size_t> chosen =
        largest([&](std::size_t k) { return k < verdicts_.size() && verdicts_[k].timing; });
    if (chosen) {
      Verdict& verdict = verdicts_[*chosen];
      if (!options_.trace.empty() && verdict.trace.empty())
        verdict = judge.run(cases_[*chosen], true);
      result_.timeline = make_timeline(cases_[*chosen].test, verdict, options_.trace);
      return;
    }
    if (!options_.timing_only && options_.trace.empty()) return;
    const std::string unwritten = options_.trace.empty() ? "" : ", and no trace was written";
    if (!largest([](std::size_t) { return true; })) {
      remark("no-timeline", Severity::kWarning,
             fmt::format("no costs are published for {}, so there is no timeline{}",
                         cases_[0].test.target->chip.name, unwritten),
             "--soc Ascend910B3 has one");
    } else {
      remark("no-timeline", Severity::kWarning,
             "no kernel ran to its end, so there is no timeline" + unwritten);
    }
  }

  void add_remarks() {
    if (result_.skipped > 0) {
      remark("not-tested", Severity::kWarning,
             fmt::format("{} of {} cases were skipped after {}", result_.skipped, cases_.size(),
                         verdicts_.back().timed_out ? "a hang" : "several crashes"));
    }
    // Empty cases pass without a kernel, so they do not count.
    bool has_taken_one = false;
    for (std::size_t k = 0; k < verdicts_.size(); ++k)
      has_taken_one |= verdicts_[k].status != Status::kRefused && !has_empty_input(cases_[k].test);
    if (result_.refused > 0 && !has_taken_one) {
      remark("all-refused", Severity::kError,
             "the operator's host code refused every case with elements",
             "give shapes that it takes with --input-shape, or in a description");
    }
    for (std::size_t k = 0; k < verdicts_.size(); ++k) {
      const Suite& suite = *cases_[k].test.suite;
      if (suite.sweep.refused || verdicts_[k].status == Status::kRefused) continue;
      for (const SuiteTensor& output : suite.outputs) {
        if (!options_.timing_only && suite.sweep.reference.function.empty() && !output.elements) {
          remark(
              "not-compared", Severity::kWarning,
              fmt::format("the values of {} were not compared, as there is no reference",
                          output.name),
              "write a reference.py with a function reference() in the operator's folder, or name "
              "one in the description");
        }
        if (!suite.op.has_infer_shape && !output.sizes && !output.pattern) {
          remark("assumed-shape", Severity::kNote,
                 fmt::format("there is no InferShape, so {} was given the first input's shape",
                             output.name),
                 "if that is wrong, describe it under `outputs`");
        }
      }
    }
  }

  void shrink_finding(const Judge& judge, Finding& finding, Scheduled& example) const {
    bool has_hung = false;
    example.test = shrink(example.test, [&](const Case& test) {
      if (has_hung) return false;
      const Verdict verdict = judge.run({test, example.work});
      has_hung = verdict.timed_out;
      const auto same = std::ranges::find_if(verdict.diagnostics, [&](const Diagnostic& other) {
        return is_same_fault(other, finding.diagnostic);
      });
      if (same != verdict.diagnostics.end()) finding.diagnostic = *same;
      return same != verdict.diagnostics.end();
    });
  }

  void report_findings(const Judge& judge) {
    std::vector<Finding> findings = findings_.sorted();
    int shrunk = 0;
    for (Finding& finding : findings) {
      if (finding.example) {
        Scheduled& example = *finding.example;
        const bool is_error = finding.diagnostic.severity == Severity::kError;
        if (is_error && finding.can_shrink && shrunk++ < kMostShrunk) {
          progress("shrinking", result_.diagnostics.size(), findings.size());
          shrink_finding(judge, finding, example);
        }
        OpFinding& shown = result_.findings.emplace_back(
            OpFinding{result_.diagnostics.size(), finding.count, describe(example.test),
                      rerun_command(folder_, options_, description_, built_.operators().size() > 1,
                                    example.test)});
        if (is_error) shown.gdb = judge.gdb_command(example.test);
      }
      result_.diagnostics.push_back(finding.diagnostic);
    }
    if (shrunk > 0) progress("shrinking", findings.size(), findings.size());
  }

  const std::string& folder_;
  const OpTestOptions& options_;
  TestDescription description_;
  BuiltOperator built_;
  std::vector<Suite> suites_;
  std::vector<Scheduled> cases_;
  /// Of the first cases, as far as they have run.
  std::vector<Verdict> verdicts_;
  Findings findings_;
  std::size_t printed_bytes_ = 0;
  OpTestResult result_;
};

}  // namespace
}  // namespace opkit::test

OpTestResult op_test(const std::string& folder, const OpTestOptions& options) {
  if (options.timeout && (!std::isfinite(*options.timeout) || *options.timeout <= 0))
    throw UsageError("the timeout must be a number of seconds above 0");
  if (!options.trace.empty()) opkit::test::check_trace_path(options.trace);
  try {
    return opkit::test::Test(folder, options).run();
  } catch (const OutOfMemoryError& error) {
    throw OutOfMemoryError(std::string(error.what()) + "; --timing-only needs no data");
  }
}

}  // namespace shapewright
