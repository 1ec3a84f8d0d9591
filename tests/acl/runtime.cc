// Initialisation, contexts, memory and errors, and the functions by which a test steers it all.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <utility>

#include "state.h"

namespace stand_in {
namespace {

constexpr int kDevices = 2;
constexpr int kHostToDevice = 1;
constexpr int kDeviceToHost = 2;
constexpr int kDeviceToDevice = 3;

thread_local void* current_context = nullptr;
thread_local std::string recent_errors;

void require_initialised() {
  require(state().initialisations > 0, 100001, "aclInit must come first");
}

std::size_t footprint(std::size_t bytes) { return (bytes + 31) / 32 * 32 + 32; }

std::size_t memory_in_use() {
  std::size_t bytes = 0;
  for (const auto& [address, block] : state().blocks) bytes += footprint(block.bytes.size());
  return bytes;
}

void finalise() {
  require(state().contexts.empty() && state().blocks.empty(), kInvalidParam,
          "contexts and memory must be given back before ACL is finalised");
  state().initialisations = 0;
}

// For a test that runs the library in another process.
[[gnu::destructor]] void audit() {
  if (std::getenv("STAND_IN_AUDIT") == nullptr) return;
  std::fprintf(stderr, "%sinitialisations at exit: %d\n", state().faults.c_str(),
               state().initialisations);
}

}  // namespace

// Never destroyed, as a backend may be at exit.
State& state() {
  static auto* const shared = new State;
  return *shared;
}

void require(bool holds, int code, const std::string& rule) {
  if (holds) return;
  state().faults += rule + "\n";
  throw Refusal{code, rule};
}

void* context() {
  require_initialised();
  require(state().contexts.contains(current_context), kContextNull, "the thread needs a context");
  return current_context;
}

void* new_address(std::size_t bytes) {
  const std::uintptr_t address = state().next_address;
  state().next_address += (bytes + 63) / 64 * 64;
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void* allocate(std::size_t bytes) {
  if (memory_in_use() + footprint(bytes) > state().memory_limit)
    throw Refusal{207001, "the device is full"};
  void* data = new_address(footprint(bytes));
  state().blocks[data].bytes.assign(bytes, 0x7B);
  return data;
}

Block& block_at(const void* data, std::size_t bytes) {
  require(state().blocks.contains(data), kInvalidParam, "the memory must be the device's");
  Block& block = state().blocks[data];
  require(bytes <= block.bytes.size(), kInvalidParam, "a size must be within its allocation");
  return block;
}

void enter(const std::string& function) {
  State& all = state();
  ++all.calls[function];
  if (all.failing_code != 0 && function == all.failing_function && all.calls_before_failure-- == 0)
    throw Refusal{std::exchange(all.failing_code, 0), "injected"};
}

void record(const std::string& function, const Refusal& refusal) {
  recent_errors = function + ": " + refusal.why + "\n" + recent_errors;
}

// NOLINTBEGIN(readability-identifier-naming): ACL's own names.
extern "C" {

int aclInit(const char* /*config*/) {
  return serve(__func__, [] {
    if (state().initialisations++ > 0) throw Refusal{100002, "already initialised"};
  });
}

int aclFinalize() { return serve(__func__, finalise); }

int aclFinalizeReference(std::uint64_t* left) {
  return serve(__func__, [&] {
    require(state().initialisations > 0, 100037, "there must be something to finalise");
    if (state().initialisations == 1) {
      finalise();
    } else {
      --state().initialisations;
    }
    if (left != nullptr) *left = state().initialisations;
  });
}

const char* aclGetRecentErrMsg() {
  thread_local std::string given;
  given = std::exchange(recent_errors, "");
  return given.empty() ? nullptr : given.c_str();
}

int aclrtCreateContext(void** made, std::int32_t device) {
  return serve(__func__, [&] {
    require_initialised();
    if (device < 0 || device >= kDevices) throw Refusal{107001, "no such device"};
    state().contexts.insert(*made = current_context = new_address());
  });
}

int aclrtDestroyContext(void* handle) {
  return serve(__func__, [&] {
    for (const auto& [id, model] : state().models)
      require(model.context != handle, kInvalidParam, "a context must outlive its models");
    require(state().contexts.erase(handle) == 1, kContextNull, "a context must be live");
  });
}

int aclrtSetCurrentContext(void* handle) {
  return serve(__func__, [&] {
    require(state().contexts.contains(handle), kInvalidParam, "a context must be live");
    current_context = handle;
  });
}

int aclrtGetCurrentContext(void** handle) {
  return serve(__func__, [&] {
    if (!state().contexts.contains(current_context)) throw Refusal{kContextNull, "no context"};
    *handle = current_context;
  });
}

int aclrtGetRunMode(int* mode) {
  return serve(__func__, [&] {
    require_initialised();
    *mode = state().runs_on_device ? 0 : 1;
  });
}

int aclrtMalloc(void** data, std::size_t size, int policy) {
  return serve(__func__, [&] {
    context();
    require(size > 0 && policy >= 0 && policy <= 7, kInvalidParam, "size and policy must be valid");
    *data = allocate(size);
  });
}

int aclrtFree(void* data) {
  return serve(__func__, [&] {
    context();
    block_at(data, 0);
    state().blocks.erase(data);
  });
}

int aclrtMemcpy(void* to, std::size_t room, const void* from, std::size_t size, int kind) {
  return serve(__func__, [&] {
    context();
    require(size > 0 && size <= room, kInvalidParam, "a copy must fit its destination");
    const bool is_upload = state().blocks.contains(to);
    require(is_upload != state().blocks.contains(from), kInvalidParam,
            "one side of a copy must be the device's");
    const int crossing = is_upload ? kHostToDevice : kDeviceToHost;
    require(kind == (state().runs_on_device ? kDeviceToDevice : crossing), kInvalidParam,
            "a copy's kind must suit its pointers and the run mode");
    if (!is_upload) {
      std::copy_n(block_at(from, size).bytes.begin(), size, static_cast<unsigned char*>(to));
      return;
    }
    Block& block = block_at(to, room);
    require(!block.is_hidden, kInvalidParam, "the gear input must not be written");
    block.was_written = true;
    std::copy_n(static_cast<const unsigned char*>(from), size, block.bytes.begin());
  });
}

// NOLINTEND(readability-identifier-naming)

/// Back to a process that has not used ACL.
void stand_in_reset() {
  State& all = state();
  const std::uintptr_t address = all.next_address;
  std::destroy_at(&all);
  std::construct_at(&all)->next_address = address;
  recent_errors.clear();
}

void stand_in_run_on_device() { state().runs_on_device = true; }

void stand_in_limit_memory(std::size_t bytes) { state().memory_limit = bytes; }

/// Makes one call of a function fail, after `skipped` more have passed.
void stand_in_fail(const char* function, int code, int skipped) {
  const std::lock_guard lock(state().mutex);
  state().failing_function = function;
  state().failing_code = code;
  state().calls_before_failure = skipped;
}

int stand_in_calls(const char* function) {
  const std::lock_guard lock(state().mutex);
  return state().calls[function];
}

int stand_in_initialisations() { return state().initialisations; }

int stand_in_live_objects() {
  State& all = state();
  const std::lock_guard lock(all.mutex);
  return all.contexts.size() + all.blocks.size() + all.buffers.size() + all.tensor_descs.size() +
         all.datasets.size() + all.model_descs.size() + all.models.size();
}

std::size_t stand_in_memory_in_use() { return memory_in_use(); }

/// The rules broken since the last call.
const char* stand_in_faults() {
  thread_local std::string given;
  given = std::exchange(state().faults, "");
  return given.c_str();
}

}  // extern "C"

}  // namespace stand_in
