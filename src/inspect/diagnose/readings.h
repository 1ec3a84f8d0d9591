#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shapewright/diagnose.h"

namespace shapewright::diagnosing {

/// Empty if the format does not take that rank.
std::optional<Sizes> stored_shape(const RestoreOptions& options);

/// A reading, and why it is possible.
struct Candidate {
  Reading reading;
  std::string evidence;
};

/// Those that the dims, the format and the byte count allow. Both have a shape, and `expected` a
/// dtype.
std::vector<Candidate> candidates_by_shape(const ExpectedOutput& expected,
                                           const GotOutput& received);
/// Every reading that fits in the data, whatever is claimed of it.
std::vector<Candidate> candidates_by_size(const ExpectedOutput& expected,
                                          const GotOutput& received);

/// Sets `reading.numpy`.
void spell_conversion(Reading& reading, const ExpectedOutput& expected, const GotOutput& received);

}  // namespace shapewright::diagnosing
