#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/route.h"

namespace shapewright::runtime {

struct SessionState;

/// One request on its way through a Session. A Response keeps it, so that the next request finds
/// its vectors already grown.
class Request {
 public:
  void run(SessionState& session, std::span<const Input> inputs, Response& response);

 private:
  friend class shapewright::Call;

  /// An output as the backend gives it.
  struct Delivery {
    bool is_given = false;
    /// Where it is to be written, if the backend asked for memory.
    PooledBuffer written;
    DType dtype = DType::kUnknown;
    const Restoration* restoration = nullptr;
    std::shared_ptr<const Restoration> cached;
  };

  // request.cc
  void serve(std::span<const Input> inputs);
  void order_inputs(std::span<const Input> inputs);
  void find_route(bool may_use_gears);
  void check_guards();
  void wait_for_gear();
  void stage_inputs();
  PooledBuffer acquire(std::size_t bytes, std::string_view label);
  void release();

  // outputs.cc
  const std::optional<Sizes>& expected_shape(std::size_t output) const;
  /// Checks what the backend says of an output, and finds how to restore it.
  Delivery& accept(std::size_t output, DType dtype, const Sizes& shape, Format format);
  /// `written` holds `data` if the backend asked for memory.
  void restore(std::size_t output, const void* data, std::shared_ptr<const void> owner);
  void finish_outputs();

  SessionState* session_ = nullptr;
  /// Keeps the names of the response's outputs valid.
  std::optional<Plan> plan_;
  RequestTrace trace_;
  Sizes key_;
  std::shared_ptr<const Route> route_;
  std::vector<const Input*> ordered_;
  std::vector<TensorView> staged_;
  std::vector<PooledBuffer> staging_;
  std::vector<Delivery> deliveries_;
  std::vector<Output> outputs_;
  program::GuardChecker checker_;
};

}  // namespace shapewright::runtime
