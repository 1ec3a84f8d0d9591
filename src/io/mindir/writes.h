#pragma once

#include <unordered_set>

#include "io/mindir/call.h"

namespace shapewright::mindir {

/// Watches the operators that change a tensor in place. They are read as if they made a new one,
/// which is right unless the old one is seen again, by itself or through a view.
class Writes {
 public:
  /// `is_in_branch` says that the operator's result does not reach the main graph.
  void note(const Call& call, const Item& result, bool is_in_branch);
  void note_read(const Item& item);
  /// Call it with the result of each If in the main graph.
  void note_branch(const Item& result);

  /// Whether the graph may have lost track of some value.
  bool is_unsound() const { return is_unsound_; }
  /// Tensors of the main graph that hold what was written.
  const Items& written() const { return written_; }

 private:
  std::unordered_set<ValueId> overwritten_;
  std::unordered_set<ValueId> viewed_;
  Items written_;
  bool has_write_in_branch_ = false;
  bool is_unsound_ = false;
};

}  // namespace shapewright::mindir
