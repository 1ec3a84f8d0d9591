#include "inspect/diagnose/one_output.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "base/text.h"
#include "inspect/diagnose/readings.h"
#include "kernels/as_numbers.h"
#include "shapewright/copy.h"
#include "tensor/view.h"

namespace shapewright::diagnosing {
namespace {

// The relative distance up to which two runtimes agree. Float16 and int8 stay well within it.
constexpr double kAgreement = 0.1;
// How much nearer one reading must be than another to be preferred.
constexpr double kMargin = 2;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Sets the reading's figures, and gives the length of the difference over that of the reference.
double compare(Reading& reading, std::string_view data, const std::vector<double>& reference) {
  const std::vector<double> values = numbers_of(restore(data, reading.restore).tensor);
  if (values.size() != reference.size()) return kInfinity;
  double largest = 0;
  double apart = 0;
  double dot = 0;
  double ours = 0;
  double theirs = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double a = values[k];
    const double b = reference[k];
    if (!std::isfinite(a) || !std::isfinite(b)) {
      if (a != b && !(std::isnan(a) && std::isnan(b))) largest = apart = kInfinity;
      continue;
    }
    largest = std::max(largest, std::abs(a - b));
    apart += (a - b) * (a - b);
    dot += a * b;
    ours += a * a;
    theirs += b * b;
  }
  reading.max_error = largest;
  reading.cosine = apart == 0          ? 1
                   : ours * theirs > 0 ? dot / std::sqrt(ours) / std::sqrt(theirs)
                                       : 0;
  return apart == 0 ? 0 : std::sqrt(apart / theirs);
}

bool reads_alike(const Candidate& a, const Candidate& b) {
  const RestoreOptions& x = a.reading.restore;
  const RestoreOptions& y = b.reading.restore;
  return x.format == y.format && x.dtype == y.dtype && x.c0 == y.c0 && x.crop == y.crop;
}

bool differ_only_in_c0(const std::vector<Candidate>& candidates) {
  return candidates.size() > 1 && std::ranges::all_of(candidates, [&](const Candidate& c) {
           const Reading& first = candidates[0].reading;
           return c.reading.restore.c0 && c.reading.cause == first.cause &&
                  c.reading.restore.format == first.restore.format &&
                  c.reading.restore.dtype == first.restore.dtype;
         });
}

// Leaves those that the data bears out, and says whether there are any.
bool weigh(std::vector<Candidate>& candidates, const ExpectedOutput& expected,
           const GotOutput& received) {
  std::erase_if(candidates, [&](const Candidate& c) {
    const RestoreOptions& layout = c.reading.restore;
    return byte_size(layout.dtype, *stored_shape(layout)) > received.data->size();
  });
  const std::size_t plausible = candidates.size();
  for (const Candidate& other : candidates_by_size(expected, received)) {
    if (std::ranges::none_of(candidates, [&](const Candidate& c) { return reads_alike(c, other); }))
      candidates.push_back(other);
  }
  const std::vector<double> reference = numbers_of(crop(*expected.reference, *expected.shape));
  std::vector<double> distances;
  for (Candidate& candidate : candidates)
    distances.push_back(compare(candidate.reading, *received.data, reference));
  const double best = distances.empty() ? kInfinity : std::ranges::min(distances);
  if (!(best <= kAgreement)) {
    candidates.resize(plausible);
    return false;
  }
  std::vector<Candidate> kept;
  for (std::size_t k = 0; k < candidates.size(); ++k) {
    if (k == plausible && !kept.empty()) break;
    if (distances[k] <= kMargin * best) kept.push_back(candidates[k]);
  }
  candidates = std::move(kept);
  return true;
}

std::string why_unknown(const ExpectedOutput& expected, const GotOutput& received) {
  const Sizes& want = *expected.shape;
  const Sizes& got = *received.shape;
  if (got == want) {
    return fmt::format("{} bytes fit no layout or dtype of {} elements", received.bytes.value_or(0),
                       element_count(want));
  }
  GotOutput dims_only = received;
  dims_only.bytes.reset();
  if (!candidates_by_shape(expected, dims_only).empty())
    return fmt::format("{} bytes do not fit these dims", received.bytes.value_or(0));
  if (want.size() == 4 && got.size() == 5) {
    const Sizes first{want[0], want[3], want[1], want[2]};
    if (got.back() > 1 &&
        stored_shape({Format::kNc1hwc0, expected.dtype, first, got.back()}) == got)
      return fmt::format("it is NC1HWC0 if the expected shape is channels last: give that as {}",
                         bracketed(first));
  }
  if (std::ranges::is_permutation(got, want))
    return "the dims are the expected ones in another order, but not NHWC's: look for a Transpose";
  if (element_count(got) == element_count(want))
    return "it has as many elements as expected, in no layout of Ascend's: look for a Reshape";
  return "no layout of the expected shape has these dims: check the input sizes, and which output "
         "it is";
}

// ACL's Python samples hand an output over as a flat array of bytes. Its length is then the byte
// count, and says nothing of the dtype.
bool take_as_bytes(const ExpectedOutput& expected, GotOutput& received) {
  const std::int64_t width = element_size(expected.dtype);
  if (!received.shape || received.shape->size() != 1 || expected.shape->size() < 2 || width < 2)
    return false;
  const std::int64_t length = received.shape->front();
  const std::int64_t count = element_count(*expected.shape);
  const bool is_bytes = received.dtype == DType::kUnknown
                            ? length == count * width
                            : element_size(received.dtype) == 1 && length != count;
  if (!is_bytes || count == 0 || received.bytes.value_or(length) != length) return false;
  received.shape = Sizes{length == count * 2 ? count : length / width};
  received.bytes = length;
  received.dtype = DType::kUnknown;
  return true;
}

}  // namespace

OutputDiagnosis diagnose_output(const ExpectedOutput& expected, GotOutput received) {
  OutputDiagnosis result{.name = expected.name, .expected = *expected.shape};
  if (received.data && !received.bytes) received.bytes = std::ssize(*received.data);
  const bool has_dims = received.shape.has_value();
  const bool is_bytes = take_as_bytes(expected, received);
  if (!has_dims) {
    const Format format = received.format == Format::kNhwc ? Format::kNhwc : Format::kNd;
    received.shape =
        stored_shape({format, expected.dtype, *expected.shape}).value_or(*expected.shape);
  }
  std::vector<Candidate> candidates = candidates_by_shape(expected, received);
  const bool has_data = received.data && expected.reference;
  const bool is_borne_out = !has_data || weigh(candidates, expected, received);

  GotOutput held = received;
  if (is_bytes) {
    held.shape = Sizes{*received.bytes};
    result.evidence.emplace_back("it is flat, and its length is taken as the byte count");
  }
  for (Candidate& candidate : candidates) {
    spell_conversion(candidate.reading, expected, held);
    result.readings.push_back(candidate.reading);
    if (!candidate.evidence.empty()) result.evidence.push_back(candidate.evidence);
  }
  if (!has_dims)
    result.evidence.insert(result.evidence.begin(),
                           "no dims were given, so the expected ones are assumed");
  if (!is_borne_out) {
    result.evidence.emplace_back(
        "in no layout does the data come within 10% of the reference: check that both had the same "
        "input, and the precision mode");
  } else if (candidates.empty()) {
    result.evidence.push_back(why_unknown(expected, received));
  } else if (!has_data && differ_only_in_c0(candidates)) {
    result.cause = candidates[0].reading.cause;
    result.evidence.emplace_back(
        "these facts cannot tell C0: give the storage dims, whose last it is, or the data and a "
        "reference output");
  } else if (candidates.size() > 1) {
    result.cause = OutputCause::kAmbiguous;
    result.evidence.emplace_back(has_data
                                     ? "the data fits these alike: try an input that varies more"
                                     : "these facts cannot tell which: give the format, or the "
                                       "data and a reference output");
  } else {
    result.cause = candidates[0].reading.cause;
    if (has_data) result.evidence.emplace_back("read in this way, the data matches the reference");
  }
  const bool is_inserted = to_lower(received.name).find("trans") != std::string::npos &&
                           to_lower(expected.name).find("trans") == std::string::npos;
  for (const std::string_view op : {"transpose", "transdata"}) {
    if (is_inserted && result.cause != OutputCause::kNone &&
        to_lower(received.name).find(op) != std::string::npos)
      result.evidence.push_back("its name, " + quote(received.name) + ", is that of a conversion");
  }
  return result;
}

}  // namespace shapewright::diagnosing
