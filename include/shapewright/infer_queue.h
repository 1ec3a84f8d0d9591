#pragma once

#include <future>
#include <memory>

#include "shapewright/model.h"

namespace shapewright {

class TaskQueue;

/// Infers many models, or one at many sizes, in the background.
class InferQueue {
 public:
  /// 0 is num_threads(). Throws UsageError for a negative count.
  explicit InferQueue(int threads = 0);
  /// Finishes all that was submitted.
  ~InferQueue();

  /// The future gives, or throws, what `model.infer(options)` would.
  std::future<InferResult> submit(Model model, InferOptions options = {});

 private:
  std::unique_ptr<TaskQueue> queue_;
};

}  // namespace shapewright
