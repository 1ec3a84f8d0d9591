#include "kernel/core.h"
#include "shapewright/emulator/kernel/keywords.h"

namespace shapewright::emulator::kernel {
namespace {

constexpr Fault kNoSet = {"hang", "every WaitFlag needs one SetFlag with the same event and id"};

void meet(Core& core, std::int64_t blocks) {
  Chip& chip = core.chip;
  if (chip.blocks > chip.timelines.size()) {
    core.stop({"hang", "set the block dim to at most the number of cores"},
              {" would wait for ever: the ", chip.blocks, " blocks do not fit on the ",
               chip.timelines.size(), " cores at once"});
  }
  core.sync_every_pipe();
  const double time = chip.scheduler.meet(static_cast<int>(blocks), core.timeline.end());
  if (time < 0) {
    core.stop({"hang", "every block must reach every SyncAll, even one with no work"},
              {" would wait for ever in block ", core.block, ": another block has ended"});
  }
  core.timeline.wait(kScalar, time);
  core.guess_cost();
  ++core.meetings;
}

}  // namespace

std::string name_of(HardEvent event) {
  return join({kPipeNames[setter_of(event)], "_", kPipeNames[waiter_of(event)]});
}

Events::Flag& Events::flag(HardEvent event, int id) {
  if (id < 0 || id >= kIds) {
    core_->stop({"flag-misuse", "take the id from FetchEventID"},
                {" is given the event id ", id, ", but there are only 0 to 7"});
  }
  return flags_[static_cast<int>(event) % flags_.size()][id];
}

std::optional<int> Events::free_id(HardEvent event) const {
  for (int id = 0; id < kIds; ++id) {
    if (!flags_[static_cast<int>(event) % flags_.size()][id].reserved_by) return id;
  }
  return std::nullopt;
}

void Events::reserve(HardEvent event, int id, int queue) { flag(event, id).reserved_by = queue; }
void Events::release(HardEvent event, int id) { flag(event, id).reserved_by.reset(); }

void Events::set(HardEvent event, int id) {
  Flag& state = flag(event, id);
  if (state.reserved_by.value_or(0) != 0) {
    core_->report({"flag-misuse", "take the id from FetchEventID, just before using it", false},
                  {" uses ", name_of(event), " id ", id, " while ",
                   core_->queues.describe(*state.reserved_by), " holds it"});
  }
  if (state.waits > 0) {
    --state.waits;
    --waits_;
    core_->sync(setter_of(event), waiter_of(event));
    return;
  }
  if (!state.signals.empty()) {
    core_->report({"flag-misuse", "wait for a flag before setting it again, or use another id"},
                  {" sets ", name_of(event), " id ", id, " again, with no WaitFlag since ",
                   place_of(state.site)});
  }
  state.signals.push_back(core_->signal(setter_of(event)));
  state.site = core_->call.site;
}

void Events::wait(HardEvent event, int id) {
  Flag& state = flag(event, id);
  if (!state.signals.empty()) {
    core_->wait(waiter_of(event), state.signals.front());
    state.signals.erase(state.signals.begin());
    return;
  }
  if (state.waits++ == 0) state.site = core_->call.site;
  ++waits_;
  if (waiter_of(event) == kScalar) require_no_waits();
}

void Events::require_no_waits() {
  for (std::size_t event = 0; waits_ > 0 && event < flags_.size(); ++event) {
    for (int id = 0; id < kIds; ++id) {
      if (flags_[event][id].waits == 0) continue;
      core_->stop_at(kNoSet, flags_[event][id].site,
                     {"WaitFlag would wait for ever: nothing sets ",
                      name_of(static_cast<HardEvent>(event)), " id ", id});
    }
  }
}

void Events::check_end() {
  require_no_waits();
  for (std::size_t event = 0; event < flags_.size(); ++event) {
    for (int id = 0; id < kIds; ++id) {
      if (flags_[event][id].signals.empty()) continue;
      core_->chip.findings.add(
          {"flag-misuse", "wait for it before the kernel ends"}, flags_[event][id].site,
          {"SetFlag of ", name_of(static_cast<HardEvent>(event)), " id ", id,
           " is never waited for, and would release a wait in the next kernel"});
    }
  }
}

int fetch_event(HardEvent event, bool reserves, Call call) {
  Core& core = current_core();
  core.note(call);
  const std::optional<int> id = core.events.free_id(event);
  if (!id) {
    core.stop({"flag-misuse", "give ids back with ReleaseEventID or FreeAllEvent"},
              {" finds all 8 ids of ", name_of(event), " taken"});
  }
  if (reserves) core.events.reserve(event, *id, 0);
  return *id;
}

void release_event(HardEvent event, int id, Site site) {
  Core& core = current_core();
  core.note({"ReleaseEventID", site});
  core.events.release(event, id);
}

void set_flag(HardEvent event, int id, Site site) {
  Core& core = current_core();
  core.note({"SetFlag", site});
  core.timeline.issue();
  core.events.set(event, id);
}

void wait_flag(HardEvent event, int id, Site site) {
  Core& core = current_core();
  core.note({"WaitFlag", site});
  core.timeline.issue();
  core.events.wait(event, id);
}

void pipe_barrier(int pipe, Site site) {
  Core& core = current_core();
  core.note({"PipeBarrier", site});
  core.timeline.issue();
  if (pipe == PIPE_ALL) {
    core.sync_every_pipe();
  } else if (pipe == PIPE_S) {
    core.report({"bad-parameter", "remove it: the scalar pipe keeps its own order"},
                {" cannot be used on PIPE_S"});
  } else {
    core.sync(static_cast<Pipe>(pipe), static_cast<Pipe>(pipe));
  }
}

void sync_all(Site site) {
  Core& core = current_core();
  core.note({"SyncAll", site});
  core.require_chip(is_910b(core.chip.soc), {" without a workspace"},
                    "use SyncAll(gmWorkspace, ubWorkspace)");
  meet(core, core.chip.blocks);
}

void sync_all(Global workspace, Local scratch, int cores, Site site) {
  Core& core = current_core();
  core.begin({"SyncAll", site}, kCopyIn);
  const std::int64_t blocks = cores > 0 ? cores : std::int64_t{core.chip.blocks};
  core.buffer.open(scratch, blocks * kBlockBytes, Use::kWrite);
  if (core.meetings == 0) core.chip.memory.require_zeros(core, workspace, blocks * kBlockBytes);
  meet(core, blocks);
}

}  // namespace shapewright::emulator::kernel
