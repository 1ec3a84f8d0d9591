#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "shapewright/buffer_pool.h"
#include "shapewright/format.h"
#include "shapewright/plan.h"

namespace shapewright {

/// A backend failed, does not suit the plan, or returned something other than the model's outputs.
class BackendError : public Error {
 public:
  using Error::Error;
};

namespace runtime {
class Request;
}

/// One run, as a backend sees it. It must give each output once, in one of the two ways; both throw
/// BackendError for a dtype or a shape that the model would not give.
class Call {
 public:
  const Plan& plan() const;
  /// An index into the plan's gears; empty for the dynamic tier.
  std::optional<std::size_t> gear() const;
  /// In the plan's order: dense, in host memory, and valid until the run returns.
  std::span<const TensorView> inputs() const;
  /// Keeps an input's elements valid for longer. Empty if they are the caller's own.
  PooledBuffer keep_input(std::size_t input) const;

  /// The logical shape, with -1 for a dim that only the run can tell; empty for an unknown rank.
  const std::optional<Sizes>& output_shape(std::size_t output) const;
  /// Dense memory to write the output to. `shape` is the storage shape in `format`.
  void* allocate_output(std::size_t output, DType dtype, const Sizes& shape,
                        Format format = Format::kNd) const;
  /// From memory of the backend's, which is copied at once. With an `owner` that keeps it alive and
  /// unchanged, it may go to the caller instead.
  void set_output(std::size_t output, const TensorView& data, Format format = Format::kNd,
                  std::shared_ptr<const void> owner = nullptr) const;

 private:
  friend class runtime::Request;

  explicit Call(runtime::Request& request) : request_(&request) {}

  runtime::Request* request_;
};

/// What runs a model. Several threads may call it at once. What it throws reaches the caller.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Called when a Session is built, to refuse a plan of another model. `is_geared` says whether it
  /// will get the gears, or the dynamic tier.
  virtual void check(const Plan& /*plan*/, bool /*is_geared*/) {}
  /// Costly work, such as compiling, before a gear's first run. A Session calls it again only if it
  /// has thrown.
  virtual void prepare(const Plan& /*plan*/, std::size_t /*gear*/) {}
  virtual void run(const Call& call) = 0;
};

}  // namespace shapewright
