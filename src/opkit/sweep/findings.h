#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "opkit/sweep/schedule.h"
#include "shapewright/error.h"

namespace shapewright::opkit::test {

/// Whether the two are the same kind of fault at the same line, whatever the numbers in them.
bool is_same_fault(const Diagnostic& a, const Diagnostic& b);

struct Finding {
  Diagnostic diagnostic;
  /// The first case that had it. Empty if it does not depend on the case, as with the compiler's.
  std::optional<Scheduled> example;
  std::int64_t count = 0;
  /// Whether running a smaller case can show it again, in little time.
  bool can_shrink = false;
};

/// Keeps each fault once.
class Findings {
 public:
  void add_general(const std::vector<Diagnostic>& diagnostics);
  void add(const std::vector<Diagnostic>& diagnostics, const Scheduled& from, bool can_shrink);

  /// Errors first, and otherwise as they came.
  std::vector<Finding> sorted() const;

 private:
  std::vector<Finding> all_;
};

}  // namespace shapewright::opkit::test
