#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/expr.h"
#include "shapewright/memory.h"

namespace shapewright::memory {

/// A buffer whose size is a formula in the input symbols.
struct Slot {
  std::string id;
  std::int64_t lower = 0;
  std::int64_t upper = 0;
  Expr size;
  BufferContents contents;
};

/// When a model's buffers are live. That is the same at every size.
struct Timeline {
  /// Without their live bytes.
  std::vector<MemoryStep> steps;
  /// In the order in which they start.
  std::vector<Slot> slots;
  std::int64_t weights = 0;
  std::vector<std::string> unsized;
};

/// Records steps and the slots that they make and read, and works out the lifetimes.
class TimelineBuilder {
 public:
  /// Starts the next step.
  void step(std::string_view node, std::string_view op);
  /// A slot that is live from the current step on. Without a size, it is left out in the end.
  std::size_t add(std::string id, std::optional<Expr> size, BufferContents contents);
  Slot& slot(std::size_t index) { return entries_[index].slot; }

  /// Keeps a slot live through the current step, and through each subgraph that it comes from
  /// outside of.
  void read(std::size_t index);
  /// Keeps a slot live and unchanged to the end. False if it was pinned before.
  bool pin(std::size_t index);
  /// Lets the current step write `result` over `operand`, if nothing needs that afterwards.
  void allow_in_place(std::size_t result, std::size_t operand);

  /// Around all the subgraphs of a node. The step before leave() must be the node's own.
  void enter();
  void leave();

  Timeline finish() &&;

 private:
  struct Entry {
    Slot slot;
    bool is_sized = true;
    bool is_pinned = false;
    /// The number of subgraphs around it.
    std::size_t depth = 0;
    std::vector<std::size_t> may_overwrite;
    /// The entry that it was merged into, or its own index.
    std::size_t owner = 0;
  };

  void merge_in_place(std::size_t index);

  std::vector<MemoryStep> steps_;
  std::vector<Entry> entries_;
  // For each subgraph entered: the slots from just outside it that it has read.
  std::vector<std::vector<std::size_t>> captured_;
};

}  // namespace shapewright::memory
