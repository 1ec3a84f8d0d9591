#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/backend.h"

// The runtime. A program that uses only this header, and the backends', links to
// shapewright::runtime alone.

namespace shapewright {

/// A gear was not ready in time.
class TimeoutError : public Error {
 public:
  using Error::Error;
};

struct SessionOptions {
  /// Takes the requests that no gear holds. It may be the geared backend itself.
  std::shared_ptr<Backend> dynamic;
  /// Accepts outputs whose padding is not proven exact.
  bool allow_inexact = false;
  /// The format in which the backend gives an output, whatever it says itself. This and the next
  /// do not apply to a `dynamic` that is another backend.
  std::map<std::string, Format, std::less<>> output_formats;
  /// The backend's outputs are buffers with dense data at their start, whatever dims they claim.
  bool raw_outputs = false;
  /// The most shapes in the plan cache.
  std::size_t cache_size = 1024;
  /// For padded inputs and for outputs, so it must give host memory. Sessions may share one.
  BufferPool pool;
  /// How long a request waits for its gear to be prepared, before it goes to the dynamic backend or
  /// throws TimeoutError. Preparation goes on.
  std::optional<std::chrono::milliseconds> prepare_timeout;
  /// Hears once of each format conversion, and of each gear whose preparation has failed in the
  /// background. It is called on a request's thread.
  std::function<void(const std::string&)> on_log;
  /// The block length of raw outputs that come without their storage dims. Float32 needs it.
  std::optional<std::int64_t> c0;
};

struct Input {
  std::string_view name;
  TensorView view;
  /// kNhwc, for an image that the model takes as NCHW.
  Format format = Format::kNd;
};

/// Dense, in its logical format and at its true shape. Move it to keep it.
struct Output {
  /// Valid while the plan lives.
  std::string_view name;
  TensorView view;
  /// One of the two owns the elements.
  PooledBuffer buffer;
  std::shared_ptr<const void> owner;
};

enum class RequestPath : std::uint8_t { kExact, kPadded, kDynamic };

/// How one request was served.
struct RequestTrace {
  RequestPath path = RequestPath::kExact;
  std::optional<std::size_t> gear;
  bool cache_hit = false;
  /// Buffers that were reused, and that were newly allocated.
  int pool_hits = 0;
  int pool_misses = 0;
  /// Until the backend was called, inside it, and after it.
  std::chrono::nanoseconds before{};
  std::chrono::nanoseconds backend{};
  std::chrono::nanoseconds after{};
};

/// The outputs of one request. Nothing changes them until this is destroyed or run into again.
class Response {
 public:
  Response();
  Response(Response&& other) noexcept;
  Response& operator=(Response&& other) noexcept;
  ~Response();

  /// In the model's order.
  std::span<Output> outputs() { return outputs_; }
  std::span<const Output> outputs() const { return outputs_; }
  /// Throws UsageError if there is no such output.
  const TensorView& operator[](std::string_view name) const;
  const RequestTrace& trace() const { return trace_; }

 private:
  friend class runtime::Request;
  friend class Session;

  std::vector<Output> outputs_;
  RequestTrace trace_;
  std::unique_ptr<runtime::Request> request_;
};

struct CacheStatistics {
  std::int64_t hits = 0;
  std::int64_t misses = 0;
  /// How often shapes were worked out: once for each miss of a well-formed request.
  std::int64_t inferences = 0;
  std::int64_t evictions = 0;
  std::size_t size = 0;
};

struct SessionStatistics {
  /// Requests that were served, by path, and that threw.
  std::int64_t exact = 0;
  std::int64_t padded = 0;
  std::int64_t dynamic = 0;
  std::int64_t failed = 0;
  CacheStatistics cache;
  PoolStatistics pool;
  /// As `on_log` heard of them.
  std::vector<std::string> conversions;
};

namespace runtime {
struct SessionState;
}

/// Takes requests of any legal size: it validates, routes, pads, runs, restores and crops. Copies
/// share everything, and several threads may use it at once.
class Session {
 public:
  /// For a plan without gears, `backend` is the dynamic one. Throws UsageError if padding is not
  /// proven exact for some output, and what the backends' `check` throws.
  Session(Plan plan, std::shared_ptr<Backend> backend, SessionOptions options = {});

  /// Inputs come in any order, with any strides. Throws UsageError for a request that does not fit,
  /// before anything runs. The Session works as before after any exception.
  Response run(std::span<const Input> inputs) const;
  /// The same, replacing the outputs of `response` if it succeeds; they may be among the inputs.
  /// Once warm, it allocates nothing for dense inputs.
  void run(std::span<const Input> inputs, Response& response) const;

  /// Starts to prepare a gear in the background, unless that has begun. The last copy of the
  /// Session waits for what has begun, and fails the rest.
  std::shared_future<void> prepare(std::size_t gear) const;

  const Plan& plan() const;
  const BufferPool& pool() const;
  SessionStatistics statistics() const;

 private:
  std::shared_ptr<runtime::SessionState> state_;
};

/// `verbose` lists the conversions.
std::string to_json(const SessionStatistics& statistics);
std::string to_text(const SessionStatistics& statistics, bool verbose = false);
/// "exact", "padded" or "dynamic".
std::string_view to_string(RequestPath path);

}  // namespace shapewright
