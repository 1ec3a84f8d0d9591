// Matching what came back to the outputs that were expected.

#include "shapewright/diagnose.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/text.h"
#include "inspect/diagnose/one_output.h"
#include "tensor/view.h"

namespace shapewright {
namespace {

using Matches = std::vector<std::optional<std::size_t>>;

void complete(ExpectedOutput& output) {
  if (!output.shape && !output.reference) throw UsageError("an expected output needs a shape");
  if (!output.shape) output.shape = output.reference->shape;
  if (output.dtype == DType::kUnknown)
    output.dtype = output.reference ? output.reference->dtype : DType::kFloat32;
  byte_size(output.dtype, *output.shape);
  if (output.reference && output.reference->shape != *output.shape) {
    throw UsageError(fmt::format("the reference is {}, but {} is expected",
                                 bracketed(output.reference->shape), bracketed(*output.shape)));
  }
}

void check(const GotOutput& output) {
  if (!output.shape && !output.bytes && !output.data)
    throw UsageError("give the dims, the byte count or the data of what came back");
  if (output.shape) element_count(*output.shape);
  if (output.bytes.value_or(0) < 0) throw UsageError("a byte count cannot be negative");
}

// ACL calls an output "<node>:<port>:<name>".
bool is_called(const GotOutput& received, const ExpectedOutput& expected) {
  return !expected.name.empty() &&
         (received.name == expected.name || received.name.ends_with(":" + expected.name));
}

// Lower is likelier.
int misfit(const OutputDiagnosis& diagnosis) {
  using enum OutputCause;
  const auto is_plain = [](const Reading& reading) { return reading.cause == kNone; };
  if (diagnosis.cause == kUnknown) return 3;
  if (std::ranges::any_of(diagnosis.readings, is_plain)) return 0;
  return diagnosis.cause == kLargestGear ? 2 : 1;
}

class Matcher {
 public:
  Matcher(const std::vector<ExpectedOutput>& expected, const std::vector<GotOutput>& received)
      : expected_(expected), received_(received), pairs_(expected.size() * received.size()) {}

  const OutputDiagnosis& of(std::size_t e, std::size_t r) {
    std::optional<OutputDiagnosis>& pair = pairs_[e * received_.size() + r];
    if (!pair) pair = diagnosing::diagnose_output(expected_[e], received_[r]);
    return *pair;
  }

  // By name, and then from the best fit down; among equals, in order.
  Matches run() {
    Matches matches(expected_.size());
    const auto take = [&](const auto& is_match) {
      for (const bool in_place : {true, false}) {
        for (std::size_t e = 0; e < expected_.size(); ++e) {
          for (std::size_t r = 0; r < received_.size() && !matches[e]; ++r) {
            if ((r == e || !in_place) && std::ranges::count(matches, r) == 0 && is_match(e, r))
              matches[e] = r;
          }
        }
      }
    };
    take([&](std::size_t e, std::size_t r) { return is_called(received_[r], expected_[e]); });
    const Matches named = matches;
    const bool is_in_order = expected_.size() == received_.size() && fits_in_order(matches);
    for (int most = is_in_order ? 3 : 0; most <= 3; ++most)
      take([&](std::size_t e, std::size_t r) { return misfit(of(e, r)) <= most; });
    for (std::size_t a = 0; a < matches.size(); ++a) {
      for (std::size_t b = 0; b < matches.size() && !named[a] && matches[a]; ++b) {
        if (!named[b] && matches[b] && !fits(a, *matches[a]) && fits(a, *matches[b]) &&
            fits(b, *matches[a]))
          std::swap(matches[a], matches[b]);
      }
    }
    return matches;
  }

 private:
  // A loose fit, such as a gear's, may have taken the only one that explains another output.
  bool fits(std::size_t e, std::size_t r) { return of(e, r).cause != OutputCause::kUnknown; }

  // Two outputs are taken to be swapped only if that explains both better.
  bool fits_in_order(const Matches& named) {
    for (std::size_t a = 0; a < named.size(); ++a) {
      if (named[a] && named[a] != a) return false;
      for (std::size_t b = 0; b < named.size() && !named[a] && misfit(of(a, a)) > 0; ++b) {
        if (!named[b] && misfit(of(a, b)) < misfit(of(a, a)) && misfit(of(b, b)) > 0) return false;
      }
    }
    return true;
  }

  const std::vector<ExpectedOutput>& expected_;
  const std::vector<GotOutput>& received_;
  std::vector<std::optional<OutputDiagnosis>> pairs_;
};

std::string label_of(const std::vector<ExpectedOutput>& expected, std::size_t e) {
  return "output " + (expected[e].name.empty() ? std::to_string(e) : quote(expected[e].name));
}

void note_twins(const std::vector<ExpectedOutput>& expected, const std::vector<GotOutput>& received,
                Diagnosis& diagnosis) {
  for (std::size_t e = 0; e < expected.size(); ++e) {
    const std::optional<std::size_t> r = diagnosis.outputs[e].got;
    if (!r || is_called(received[*r], expected[e]) || (expected[e].reference && received[*r].data))
      continue;
    for (std::size_t other = e + 1; other < expected.size(); ++other) {
      if (expected[other].shape != expected[e].shape) continue;
      diagnosis.evidence.push_back(
          fmt::format("{} and {} have one shape, so only names or data can tell them apart",
                      label_of(expected, e), label_of(expected, other)));
      return;
    }
  }
}

}  // namespace

Diagnosis diagnose(std::vector<ExpectedOutput> expected, const std::vector<GotOutput>& received) {
  if (expected.empty() || received.empty())
    throw UsageError("give what was expected, and what came back");
  std::ranges::for_each(expected, complete);
  std::ranges::for_each(received, check);
  Diagnosis diagnosis;
  const auto is_other = [&](const ExpectedOutput& e) { return !is_called(received[0], e); };
  if (received.size() == 1 && expected.size() > 1 && !std::ranges::all_of(expected, is_other)) {
    diagnosis.evidence.push_back(
        fmt::format("only the named one of {} outputs was looked at", expected.size()));
    std::erase_if(expected, is_other);
  }
  Matcher matcher(expected, received);
  const Matches matches = matcher.run();
  std::optional<std::size_t> last;
  bool is_swapped = false;
  for (std::size_t e = 0; e < expected.size(); ++e) {
    OutputDiagnosis& output = diagnosis.outputs.emplace_back(
        matches[e] ? matcher.of(e, *matches[e])
                   : OutputDiagnosis{
                         expected[e].name, *expected[e].shape, {}, OutputCause::kMissingOutput});
    output.got = matches[e];
    if (diagnosis.cause == OutputCause::kNone) diagnosis.cause = output.cause;
    if (!matches[e]) continue;
    is_swapped = is_swapped || matches[e] < last;
    last = matches[e];
  }
  for (std::size_t e = 0; is_swapped && e < expected.size(); ++e) {
    diagnosis.cause = OutputCause::kSwappedOutputs;
    if (matches[e] && matches[e] != e)
      diagnosis.evidence.push_back(
          fmt::format("{} came back at index {}", label_of(expected, e), *matches[e]));
  }
  if (expected.size() != received.size()) {
    const bool is_short = received.size() < expected.size();
    diagnosis.cause = is_short ? OutputCause::kMissingOutput : OutputCause::kUnknown;
    diagnosis.evidence.push_back(fmt::format(
        "{} came back where {} expected: check --out_nodes, and make a buffer for each of "
        "aclmdlGetNumOutputs",
        received.size(),
        fmt::format("{} {}", expected.size(), expected.size() == 1 ? "was" : "were")));
  }
  note_twins(expected, received, diagnosis);
  return diagnosis;
}

std::string_view to_string(OutputCause cause) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"none", "nhwc", "nc1hwc0", "fractal-nz", "extra-unit-axis", "largest-gear", "dtype",
       "swapped-outputs", "missing-output", "ambiguous", "unknown"});
  return kNames.at(static_cast<std::size_t>(cause));
}

}  // namespace shapewright
