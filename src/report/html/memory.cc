#include <algorithm>

#include "report/figures.h"
#include "report/html/plot.h"
#include "report/html/sections.h"

namespace shapewright::html {
namespace {

std::string bytes_text(std::int64_t bytes) { return in_bytes(static_cast<double>(bytes)); }

std::string dims_text(const Dims& dims) {
  std::string text;
  for (const auto& [name, size] : dims)
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", name, size);
  return text;
}

std::string step_text(const MemoryStep& step) {
  return step.node.empty() ? step.op + " of an output"
                           : fmt::format("{} \"{}\"", step.op, step.node);
}

// In a long model, a bar stands for the highest of several steps.
Html timeline(const MemoryResult& memory) {
  constexpr std::size_t kMostBars = 400;
  constexpr std::size_t kMostSeparate = 120;
  const std::span<const MemoryStep> steps = memory.model->steps;
  if (steps.empty()) return {};
  const auto count = static_cast<double>(steps.size());
  const auto arena = static_cast<double>(memory.arena);
  Plot plot(whole_axis("step: the nodes and conversions in order", 0, count),
            byte_axis("live memory", arena));
  const std::size_t stride = (steps.size() + kMostBars - 1) / kMostBars;
  for (std::size_t first = 0; first < steps.size(); first += stride) {
    const auto part = steps.subspan(first, std::min(stride, steps.size() - first));
    const MemoryStep& top = *std::ranges::max_element(part, {}, &MemoryStep::live);
    plot.bar(static_cast<double>(first), static_cast<double>(first + part.size()),
             static_cast<double>(top.live), steps.size() > kMostSeparate ? "data dense" : "data",
             fmt::format("{}: {}", step_text(top), bytes_text(top.live)));
  }
  plot.line({0, arena}, {count, arena}, "gear");
  const MemoryStep& peak = *std::ranges::max_element(steps, {}, &MemoryStep::live);
  plot.key("data", fmt::format("live: at most {}, at {}", bytes_text(peak.live), step_text(peak)));
  plot.key("gear", "arena: " + bytes_text(memory.arena));
  const Dims& dims = memory.model->dims;
  return plot.figure("Memory over time" + (dims.empty() ? "" : ", at " + dims_text(dims)));
}

Html gear_table(const ModelMemory& model) {
  Html rows;
  for (const GearMemory& gear : model.gears) {
    rows += compose(R"(<tr><td class="code">{}</td><td class="number">{}</td>)"
                    R"(<td class="number">{}</td></tr>)",
                    dims_text(gear.dims), bytes_text(gear.peak_live), bytes_text(gear.arena));
  }
  if (rows.empty()) return {};
  return table(
      compose(R"(<th>Gear</th><th class="number">Peak live</th><th class="number">Arena</th>)"),
      rows);
}

}  // namespace

Section memory_section(const MemoryResult& memory) {
  const ModelMemory& model = *memory.model;
  Html body = compose("<p>The tensors share an arena of {}, and the weights take {} more.",
                      bytes_text(memory.arena), bytes_text(model.weight_bytes));
  if (!model.example_symbols.empty())
    body += compose("  That is at example sizes; <code>--dims</code> sets others.");
  if (!model.unsized.empty())
    body +=
        compose(" This is too low: {} of the tensors have no known size.", model.unsized.size());
  body += compose("</p>{}{}", timeline(memory), gear_table(model));
  if (!model.peak_formula.empty()) {
    body += compose("<details><summary>The peak in bytes, as a formula</summary>{}</details>",
                    copyable(model.peak_formula));
  }
  return {"memory", "Memory", "an estimate of what ATC will allocate, without fusion or workspaces",
          body};
}

}  // namespace shapewright::html
