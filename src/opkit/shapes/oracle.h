#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "opkit/compile/built_operator.h"
#include "opkit/shapes/node_call.h"

namespace shapewright::opkit {

/// What an operator's host side says to one call.
struct Reply {
  /// As it was made, but without data.
  Call call;
  /// The dtypes are those that the model would see, whatever casts the call needed.
  Inferred inferred;
  /// A crash, a hang or the like.
  std::optional<Diagnostic> fault;
  /// Why it did not succeed.
  std::string log;

  bool ok() const { return !fault && inferred.ok(); }
};

/// Makes calls of one operator, each only once. Threads may share it.
class Oracle {
 public:
  Oracle(std::shared_ptr<BuiltOperator> built, const Description& description);

  const Description& description() const { return *description_; }
  /// `node` has only numbers. The result lives as long as this does.
  const Reply& ask(const NodeCall& node);

 private:
  std::shared_ptr<BuiltOperator> built_;
  const Description* description_;
  std::mutex mutex_;
  std::map<std::string, Reply> replies_;
};

}  // namespace shapewright::opkit
