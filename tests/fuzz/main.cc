// libFuzzer's entry points. --target=NAME picks the target; libFuzzer ignores flags with two
// dashes.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include <fmt/core.h>

#include "harness.h"

namespace shapewright::fuzz {
namespace {

struct FuzzTarget {
  std::string_view name;
  void (*read)(std::string_view bytes);
  bool is_protobuf = false;
};

// Readers that are chosen by a file's content share a function, and differ in their seeds.
constexpr auto kTargets = std::to_array<FuzzTarget>({
    {"onnx", read_model, true},
    {"mindir", read_model, true},
    {"om", read_inspected, true},
    {"ge_dump", read_inspected},
    {"mindspore_dump", read_inspected},
    {"log", read_inspected},
    {"profile", read_inspected},
    {"traffic", read_requests},
    {"tables", read_planning_table},
    {"npy", read_array},
    {"plan", read_saved_plan},
    {"operator", read_operator_file},
    {"cann", read_cann_file},
    {"flags", read_flags},
});

const FuzzTarget* chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" {

int LLVMFuzzerInitialize(int* argc, char*** argv) {
  for (const std::string_view word : std::span(*argv, static_cast<std::size_t>(*argc))) {
    for (const FuzzTarget& target : kTargets) {
      if (word == "--target=" + std::string(target.name)) chosen = &target;
    }
  }
  if (chosen != nullptr) return 0;
  for (const FuzzTarget& target : kTargets) fmt::print("--target={}\n", target.name);
  std::exit(2);
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    chosen->read({reinterpret_cast<const char*>(data), size});
  } catch (const Error& error) {
    if (*error.what() == '\0') fail("a refusal gives no reason", "");
  }
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most,
                                    unsigned seed) {
  if (chosen->is_protobuf && seed % 4 != 0) {
    const std::string changed = mutate_message({reinterpret_cast<const char*>(data), size}, seed);
    if (!changed.empty() && changed.size() <= most) {
      std::ranges::copy(changed, data);
      return changed.size();
    }
  }
  return LLVMFuzzerMutate(data, size, most);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace shapewright::fuzz
