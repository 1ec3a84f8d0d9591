#include "kernel/core.h"

#include <limits>
#include <stdexcept>

namespace shapewright::emulator::kernel {

Chip::Chip(const Launch& launch, int cores)
    : soc(*launch.soc),
      options(launch.options),
      blocks(launch.blocks),
      tiling_key(launch.tiling_key),
      scheduler(cores),
      bandwidth(soc),
      memory(launch),
      // Trace viewers slow to a crawl beyond a few hundred thousand events.
      timelines(cores, Timeline(options.trace ? 300'000 / cores : 0)),
      printed(cores),
      calls(1) {}

std::uint16_t Chip::number_of(const Call& call) {
  for (std::size_t at = calls.size(); at-- > 1;) {
    const Call& known = calls[at];
    if (known.site.line == call.site.line && known.site.file == call.site.file &&
        known.name == call.name)
      return at;
  }
  if (calls.size() > std::numeric_limits<std::uint16_t>::max()) return 0;
  calls.push_back(call);
  return calls.size() - 1;
}

Core::Core(Chip& on, int index, std::int64_t block_index)
    : chip(on),
      block(block_index),
      is_strict(on.options.strict),
      computes(!on.options.timing_only),
      timeline(on.timelines[index]),
      buffer(*this),
      events(*this),
      queues(*this) {}

void Core::note(const Call& of) {
  chip.last_call = call = of;
  if (!chip.scheduler.beat()) {
    stop({"hang", "look for a loop whose end never comes; or try a smaller shape"},
         {" is still being called in block ", block, " when the time limit runs out"});
  }
}

void Core::begin(const Call& of, Pipe on) {
  note(of);
  pipe = on;
  number = order.issue(on);
  if (computes) call_number = chip.number_of(of);
  if (on != kScalar) timeline.issue();
}

void Core::run_copy(std::int64_t moved) {
  const double start = timeline.ready(pipe);
  const auto size = static_cast<double>(moved);
  (pipe == kCopyIn ? timeline.bytes_read : timeline.bytes_written) += moved;
  double cycles = pipe == kCopyIn ? copy_in_cycles(chip.soc, size) : copy_out_cycles(size);
  if (chip.timelines.size() > 1) {
    // While the memory is the bottleneck, a core that jumped the queue would starve others.
    chip.scheduler.yield(start, start < chip.crowded_until);
    const double end = chip.bandwidth.reserve(start, size);
    if (end > start + cycles)
      chip.crowded_until = std::max(chip.crowded_until, end + Chip::kCalmCycles);
    cycles = std::max(cycles, end - start);
  }
  run(cycles);
}

void Core::guess_cost() {
  std::vector<std::string>& names = chip.guessed_calls;
  if (std::find(names.begin(), names.end(), call.name) == names.end())
    names.emplace_back(call.name);
}

void Core::report(const Fault& fault, Words message) {
  if (!chip.findings.has(fault, call.site))
    chip.findings.add(fault, call.site, {call.name, join(message)});
}

void Core::stop(const Fault& fault, Words message) {
  stop_at(fault, call.site, {call.name, join(message)});
}

void Core::stop_at(const Fault& fault, Site site, Words message) {
  if (!chip.scheduler.is_stopped()) chip.findings.add(fault, site, message);
  halt();
}

void Core::halt() {
  chip.scheduler.stop();
  throw Stop{};
}

Origin Core::origin(const Fault& fault, Words message) {
  return chip.findings.origin(fault, call.site, {call.name, join(message)});
}

std::int64_t Core::checked(Parameter parameter, const char* name) {
  if (parameter.given != parameter.value) {
    report({"wrapped-parameter", "split the work into several calls"},
           {" is given ", parameter.given, " for ", name, ", which its type wraps to ",
            parameter.value});
  }
  return parameter.value;
}

void Core::require_chip(bool has_it, Words what, const char* hint) {
  if (has_it) return;
  report({"unsupported-call", hint}, {join(what), " does not exist on the ", chip.soc.name});
}

void Core::wait(Pipe on, const Signal& signal) {
  order.wait(on, signal.clock);
  timeline.wait(on, signal.time);
}

void Core::sync_every_pipe() {
  events.require_no_waits();
  for (const Pipe from : kPipes) sync(from, kScalar);
  for (const Pipe to : kPipes) sync(kScalar, to);
}

Core*& core_of_thread() {
  thread_local Core* core = nullptr;
  return core;
}

Core& current_core() {
  Core* core = core_of_thread();
  if (core == nullptr) throw std::logic_error("an Ascend C call was made outside run_kernel");
  return *core;
}

}  // namespace shapewright::emulator::kernel
