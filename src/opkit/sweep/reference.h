#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "opkit/compile/built_operator.h"
#include "opkit/sweep/suite.h"

// What a case's outputs should be.

namespace shapewright::opkit::test {

class PythonReference;

struct Expected {
  /// One for each of the call's outputs, in its dtype. Empty where nothing is known.
  std::vector<std::optional<Tensor>> outputs;
  std::optional<Diagnostic> failure;
  /// The function hung, or took its process down.
  bool is_lost = false;
  std::string printed;
};

class References {
 public:
  /// Starts Python if a sweep needs it, and loads the functions. Throws Error if there is no NumPy,
  /// and FileError if a function cannot be loaded.
  References(const std::vector<Suite>& suites, const std::string& python);
  References(const References&) = delete;
  References& operator=(const References&) = delete;
  ~References();

  /// `call` has all its data, and its outputs. It may be called from several threads.
  Expected expected(const Suite& suite, const Call& call, double seconds) const;

 private:
  std::unique_ptr<PythonReference> python_;
};

}  // namespace shapewright::opkit::test
