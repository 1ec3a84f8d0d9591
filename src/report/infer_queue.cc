#include "shapewright/infer_queue.h"

#include "base/task_queue.h"
#include "shapewright/threads.h"

namespace shapewright {

InferQueue::InferQueue(int threads) {
  if (threads < 0) throw UsageError("the number of threads cannot be negative");
  queue_ = std::make_unique<TaskQueue>(threads == 0 ? num_threads() : threads);
}

InferQueue::~InferQueue() = default;

std::future<InferResult> InferQueue::submit(Model model, InferOptions options) {
  const auto task = std::make_shared<std::packaged_task<InferResult()>>(
      [subject = std::move(model), sizes = std::move(options)] { return subject.infer(sizes); });
  std::future<InferResult> result = task->get_future();
  queue_->post([task] { (*task)(); });
  return result;
}

}  // namespace shapewright
