#include <cstring>
#include <stdexcept>

#include "kernel/core.h"

namespace shapewright::emulator {
namespace kernel {
namespace {

void check_end(Core& core) {
  core.events.check_end();
  core.queues.check_end();
  Findings& findings = core.chip.findings;
  if (core.atomic != Atomic::kNone) {
    findings.add({"flag-misuse", "call SetAtomicNone() after the copy", false}, core.atomic_site,
                 {"the atomic mode is still on when the kernel ends, and reaches the next one"});
  }
  if (core.key_site.line != 0 && !core.key_matched) {
    findings.add({"tiling-key", "give the key that SetTilingKey sets a branch of its own", false},
                 core.key_site, {"no TILING_KEY_IS matches the key ", core.chip.tiling_key});
  }
}

void run_blocks(Chip& chip, int index, const std::function<void()>& kernel) {
  const auto cores = static_cast<std::int64_t>(chip.timelines.size());
  for (std::int64_t block = index; block < chip.blocks && !chip.scheduler.is_stopped();
       block += cores) {
    try {
      Core core(chip, index, block);
      core_of_thread() = &core;
      kernel();
      check_end(core);
      core.sync_every_pipe();
    } catch (const Stop&) {
      chip.scheduler.stop();
    } catch (const std::exception& error) {
      chip.findings.add({"assertion", "device code has no exceptions"}, chip.last_call.site,
                        {"after this line, the kernel threw: ", error.what()});
      chip.scheduler.stop();
    }
    core_of_thread() = nullptr;
  }
}

}  // namespace

std::int64_t block_index() { return current_core().block; }
std::int64_t block_count() { return current_core().chip.blocks; }
std::uint8_t* user_workspace() { return current_core().chip.memory.workspace(); }

bool tiling_key_is(std::uint64_t key, Site site) {
  Core& core = current_core();
  if (core.key_site.line == 0) core.key_site = site;
  core.key_matched = core.key_matched || key == core.chip.tiling_key;
  return key == core.chip.tiling_key;
}

void read_tiling(void* into, const void* from, std::size_t bytes, Site site) {
  Core& core = current_core();
  core.note({"GET_TILING_DATA", site});
  const std::size_t there = core.chip.memory.bytes_from(reinterpret_cast<Global>(from));
  std::memset(into, 0, bytes);
  if (there != 0) std::memcpy(into, from, std::min(bytes, there));
  // A struct may end in padding that the host leaves out.
  if (bytes >= there + 8) {
    core.report({"out-of-range", "use the same struct on both sides, and set the data's size"},
                {" reads ", bytes, " bytes of tiling data, but the host wrote ", there});
  }
}

}  // namespace kernel

Report run_kernel(const Launch& launch, const std::function<void()>& body) {
  using namespace kernel;
  if (launch.soc == nullptr) throw std::invalid_argument("the launch has no chip");
  for (const Argument& argument : launch.arguments) {
    if (argument.memory == nullptr || argument.element_bytes == 0)
      throw std::invalid_argument("the argument " + argument.name + " has no memory");
  }
  const int cores =
      static_cast<int>(std::min<std::int64_t>(launch.blocks, launch.soc->vector_cores));
  const auto chip = std::make_shared<Chip>(launch, std::max(cores, 1));

  Report report;
  report.abandoned = !chip->scheduler.run([chip, body](int core) { run_blocks(*chip, core, body); },
                                          launch.options.time_limit_seconds);
  if (report.abandoned) {
    const Call& last = chip->last_call;
    chip->findings.add({"hang", "look for a loop whose end never comes"}, last.site,
                       {"core ", chip->scheduler.running(), " runs on and on without a call",
                        last.site.line == 0 ? "" : ", some time after this ", last.name});
  }
  report.finished = !report.abandoned && !chip->scheduler.is_stopped();
  if (report.finished) chip->memory.check_outputs(chip->findings);
  report.findings = chip->findings.take();
  for (const std::string& text : chip->printed) report.printed += text;

  if (report.finished && is_910b(chip->soc)) {
    std::vector<Timeline*> timelines;
    for (Timeline& timeline : chip->timelines) timelines.push_back(&timeline);
    report.timing = summarize(chip->soc, timelines);
    report.timing->guessed_calls = chip->guessed_calls;
    if (launch.options.trace) report.trace = chrome_trace(chip->soc, timelines);
  }
  return report;
}

}  // namespace shapewright::emulator
