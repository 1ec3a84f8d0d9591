#include "deploy/memory/buffers.h"

#include <string_view>
#include <unordered_set>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "deploy/memory/arena.h"
#include "deploy/memory/validate.h"

namespace shapewright {
namespace {

constexpr std::int64_t kTableSearchSteps = 1'000'000'000;

void check_buffers(const std::vector<Buffer>& buffers) {
  std::unordered_set<std::string_view> ids;
  for (const Buffer& buffer : buffers) {
    const auto refuse = [&](std::string_view problem) {
      throw UsageError(fmt::format("buffer {} {}", quote(buffer.id), problem));
    };
    if (buffer.size < 0) refuse("has a negative size");
    if (buffer.alignment < 1) refuse("has an alignment below 1");
    if (buffer.upper < buffer.lower) refuse("ends before it starts");
    if (!ids.insert(buffer.id).second) refuse("is listed twice");
  }
}

}  // namespace

Diagnostic memory::unchecked_budget(std::span<const std::string> unsized) {
  std::vector<std::string> names;
  for (const std::string& name : unsized) names.push_back(quote(name));
  return {"unchecked-budget", Severity::kError, "",
          "the arena may be over the budget: there is no size for " + list_some(names, 3),
          "`infer --verbose` says why; give the missing shape rule, or cut the model before it"};
}

void memory::check_budget(MemoryResult& result, std::int64_t bound,
                          std::optional<std::int64_t> memory_budget) {
  if (memory_budget.value_or(0) < 0) throw UsageError("the budget must not be negative");
  if (!memory_budget) return;
  if (result.arena <= *memory_budget) {
    if (result.model && !result.model->unsized.empty())
      result.diagnostics.insert(result.diagnostics.begin(),
                                unchecked_budget(result.model->unsized));
    return;
  }
  result.diagnostics.insert(
      result.diagnostics.begin(),
      {"over-budget", Severity::kError, "",
       fmt::format("the arena takes {} bytes, and the budget is {}", result.arena, *memory_budget),
       bound > *memory_budget ? fmt::format("no layout takes less than {} bytes", bound)
                              : "a layout that fits may exist, but the search found none"});
}

MemoryResult plan_memory(std::vector<Buffer> buffers, std::optional<std::int64_t> memory_budget) {
  check_buffers(buffers);
  std::vector<memory::Block> blocks;
  for (const Buffer& buffer : buffers)
    blocks.push_back({buffer.lower, buffer.upper, buffer.size, buffer.alignment});
  const memory::Arena arena = memory::pack(blocks, {kTableSearchSteps, memory_budget.value_or(0)});
  for (std::size_t b = 0; b < buffers.size(); ++b) buffers[b].offset = arena.offsets[b];
  memory::validate(buffers, arena.height);

  MemoryResult result{.arena = arena.height,
                      .peak_live = arena.peak_live,
                      .optimal = arena.height == arena.bound,
                      .buffers = std::move(buffers)};
  memory::check_budget(result, arena.bound, memory_budget);
  return result;
}

}  // namespace shapewright
