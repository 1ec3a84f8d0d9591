#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "custom/build/built_operator.h"
#include "custom/plugin/fit.h"
#include "custom/plugin/question.h"

namespace shapewright::custom {

/// All that an operator's host side says to one question.
struct Verdict {
  /// Owns the formulas.
  std::shared_ptr<symbolic::Scope> scope;
  Fit fit;
  /// The fit holds only with these.
  std::vector<Condition> assumptions;
  /// Empty if no call succeeded.
  std::vector<DType> dtypes;
  /// A crash, a hang or the like. It ends the sampling, and leaves no fit.
  std::optional<Diagnostic> fault;
  std::vector<Diagnostic> warnings;
};

/// Puts questions to one operator, each only once. Threads may share it.
class Oracle {
 public:
  Oracle(std::shared_ptr<BuiltOperator> built, const Description& description);

  const Description& description() const { return *description_; }
  /// The result lives as long as this does.
  const Verdict& ask(const Question& question);

 private:
  std::shared_ptr<BuiltOperator> built_;
  const Description* description_;
  std::mutex mutex_;
  std::map<std::string, Verdict> verdicts_;
};

}  // namespace shapewright::custom
