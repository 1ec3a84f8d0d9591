#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <type_traits>
#include <vector>

#include "om.h"

namespace stand_in {

constexpr int kInvalidParam = 100000;
constexpr int kContextNull = 107002;

/// A broken rule, or an injected failure. It becomes the call's code, or a null result.
struct Refusal {
  int code;
  std::string why;
};

struct Block {
  Bytes bytes;
  /// It has been a gear input, or the caller has copied to it.
  bool is_hidden = false;
  bool was_written = false;
};

struct Buffer {
  void* data;
  std::size_t size;
};

struct TensorDesc {
  int dtype;
  int format;
  Dims dims;
};

struct Dataset {
  std::vector<const void*> buffers;
  std::map<std::size_t, TensorDesc> descs;
  std::optional<std::size_t> gear;
};

struct Model {
  Om om;
  void* context;
  std::optional<std::size_t> gear;
  bool is_running = false;
};

struct State {
  std::mutex mutex;
  int initialisations = 0;
  bool runs_on_device = false;
  std::size_t memory_limit = SIZE_MAX;
  /// Handles and device addresses are numbers that point nowhere, and are never used twice.
  std::uintptr_t next_address = std::uintptr_t{1} << 60U;
  std::set<void*> contexts;
  std::map<const void*, Block> blocks;
  std::map<const void*, Buffer> buffers;
  std::map<const void*, TensorDesc> tensor_descs;
  std::map<const void*, Dataset> datasets;
  std::map<const void*, std::uint32_t> model_descs;
  std::map<std::uint32_t, Model> models;
  std::uint32_t next_model = 1;

  std::map<std::string, int> calls;
  /// The rules that were broken, one a line.
  std::string faults;
  std::string failing_function;
  int failing_code = 0;
  int calls_before_failure = 0;
};

State& state();
/// Logs a broken rule and throws Refusal, unless `holds`.
void require(bool holds, int code, const std::string& rule);
/// The thread's context, which it must have.
void* context();
void* new_address(std::size_t bytes = 1);
void* allocate(std::size_t bytes);
/// The device memory that starts at `data`, which must hold `bytes`.
Block& block_at(const void* data, std::size_t bytes);
/// Counts the call, and throws Refusal if it is the one to fail.
void enter(const std::string& function);
void record(const std::string& function, const Refusal& refusal);

template <class Objects>
auto& live(Objects& objects, const void* handle) {
  const auto found = objects.find(handle);
  require(found != objects.end(), kInvalidParam, "a handle must be live");
  return found->second;
}

/// Runs the body of an exported function. One that returns nothing gives a code.
template <class Body>
auto serve(const char* function, Body body) {
  using Result = decltype(body());
  const std::lock_guard lock(state().mutex);
  try {
    enter(function);
    if constexpr (std::is_void_v<Result>) {
      body();
      return 0;
    } else {
      return body();
    }
  } catch (const Refusal& refusal) {
    record(function, refusal);
    if constexpr (std::is_void_v<Result>) {
      return refusal.code;
    } else {
      return Result{};
    }
  }
}

}  // namespace stand_in
