#pragma once

#include <array>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/graph.h"
#include "shapewright/error.h"

namespace shapewright::transform {
class Patch;
}

namespace shapewright::ascend {

/// One thing that can be the matter with a model.
struct Kind {
  std::string_view code;
  Severity severity = Severity::kError;
  /// In both, `{op}` stands for the node's operator, and `{0}` to `{2}` for the facts.
  std::string_view message;
  std::string_view hint;
  /// Rewrites the node so that the finding goes; null if no way is known.
  void (*mend)(transform::Patch&) = nullptr;
  /// The first finding of this kind stands for all, whatever their facts.
  bool is_shown_once = false;
};

using Details = std::array<std::string, 3>;

struct Finding {
  const Kind* kind = nullptr;
  /// Null when it concerns the whole model.
  const Node* node = nullptr;
  Details facts;
};

/// In words, for its node alone.
Diagnostic describe(const Finding& finding);

/// All that was found, in order. It points into the module.
class Findings {
 public:
  void record(Finding finding);
  /// For what comes in words. With a `group`, the first of that group and code stands for all.
  void add(Diagnostic diagnostic, std::string_view group = {});

  /// Those that were recorded.
  std::vector<const Finding*> recorded() const;
  /// In words. Those that differ only in their node fold into one, whose message ends with the
  /// first node and a count of the others.
  std::vector<Diagnostic> take();

 private:
  struct Worded {
    Diagnostic diagnostic;
    std::string group;
  };
  std::vector<std::variant<Finding, Worded>> entries_;
};

}  // namespace shapewright::ascend
