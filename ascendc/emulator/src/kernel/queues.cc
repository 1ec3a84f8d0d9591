#include "kernel/core.h"

namespace shapewright::emulator::kernel {
namespace {

constexpr int kMostBuffers = 64;

bool is_in_unified_buffer(TPosition position) {
  return position == TPosition::VECIN || position == TPosition::VECOUT ||
         position == TPosition::VECCALC;
}

void require_unified_buffer(Core& core, bool is_there) {
  if (is_there) return;
  core.stop({"unsupported-call", "only VECIN, VECOUT and VECCALC are emulated"},
            {" asks for one of the cube unit's buffers, which the emulator lacks"});
}

Core& core_in(const char* name, Site site) {
  Core& core = current_core();
  core.note({name, site});
  return core;
}

}  // namespace

void Queues::open(AscendC::TPipe* pipe) {
  reset(pipe, true);
  pipes_.push_back({pipe});
}

void Queues::retire(int number) {
  Queue& old = queues_[number - 1];
  Findings& findings = core_->chip.findings;
  for (Entry& entry : old.entries) {
    findings.add({"queue-misuse", "give every EnQue a DeQue"}, entry.site,
                 {"EnQue puts a tensor into ", describe(number), " that is never taken out"});
    core_->buffer.region(entry.tensor.region).lease = 0;
    await(entry.filled);
  }
  for (Slot& slot : old.slots) {
    await(slot.freed);
    if (core_->buffer.region(slot.region).lease == 0) continue;
    findings.add({"queue-misuse", "give every AllocTensor a FreeTensor"}, slot.holder.site,
                 {"AllocTensor takes a tensor of ", describe(number), " that is never freed"});
  }
  old.entries.clear();
  old.pipe = nullptr;
}

void Queues::reset(AscendC::TPipe* pipe, bool ends) {
  const auto found = std::find_if(pipes_.begin(), pipes_.end(),
                                  [&](const OpenPipe& open) { return open.pipe == pipe; });
  if (found == pipes_.end()) return;
  for (int number = 1; number <= std::ssize(queues_); ++number) {
    if (queues_[number - 1].pipe == pipe) retire(number);
  }
  for (Region& region : core_->buffer.regions()) region.is_live &= region.pipe != pipe;
  *found = {pipe};
  if (ends) pipes_.erase(found);
  for (const Pipe from : kPipes) core_->sync(from, kScalar);
  for (const Pipe to : kPipes) core_->sync(kScalar, to);
}

void Queues::check_end() {
  while (!pipes_.empty()) reset(pipes_.back().pipe, true);
}

void Queues::begin_init(Site site) {
  core_->note({"InitBuffer", site});
  earlier_inits_ = 0;
  for (const Site& made : inits_)
    earlier_inits_ += made.line == site.line && made.file == site.file;
  inits_.push_back(site);
}

Local Queues::add_buffer(AscendC::TPipe* pipe, std::int64_t bytes, bool for_queue) {
  OpenPipe* owner = nullptr;
  for (OpenPipe& open : pipes_) {
    if (open.pipe == pipe) {
      owner = &open;
    } else if (open.top > 0) {
      core_->report({"queue-misuse", "make one TPipe, and pass a pointer to it"},
                    {" is called on a second TPipe, whose buffers overlap those of the first"});
    }
  }
  if (owner == nullptr) {
    core_->stop({"queue-misuse", "make the TPipe in the kernel's function, and keep it alive"},
                {" is called on a TPipe that is not in use"});
  }
  Region region;
  region.owner = for_queue ? Region::kQueue : Region::kBuffer;
  region.site = core_->call.site;
  region.earlier_calls = earlier_inits_;
  region.address = owner->top;
  region.bytes = whole_blocks(bytes);
  region.pipe = pipe;
  const int number = core_->buffer.add(region);
  owner->top += region.bytes;
  if (++owner->buffers > kMostBuffers) {
    core_->stop({"buffer-capacity", "take several tensors from one TBuf"},
                {" makes ", core_->buffer.describe(number), " the 65th buffer; a TPipe has 64"});
  }
  return {number, 0, region.address, region.bytes};
}

int Queues::add_queue(AscendC::TPipe* pipe, TPosition from, TPosition to, int depth, int buffers,
                      std::int64_t bytes) {
  require_unified_buffer(*core_, (is_in_unified_buffer(from) || from == TPosition::GM) &&
                                     (is_in_unified_buffer(to) || to == TPosition::GM));
  if (buffers == 0) {
    core_->stop({"bad-parameter", "use 1, or 2 for double buffering"},
                {" gives queue \"", first_argument(core_->call, earlier_inits_), "\" no buffers"});
  }
  Queue made;
  made.pipe = pipe;
  made.depth = depth == 0 ? buffers : depth;
  if (from == TPosition::GM) {
    made.fills = HardEvent::MTE2_V;
    made.frees = HardEvent::V_MTE2;
  } else if (to == TPosition::GM) {
    made.fills = HardEvent::V_MTE3;
    made.frees = HardEvent::MTE3_V;
  } else if (from != to) {
    made.fills = HardEvent::MTE2_MTE3;
    made.frees = HardEvent::MTE3_MTE2;
  }
  for (int slot = 0; slot < buffers; ++slot)
    made.slots.push_back({add_buffer(pipe, bytes, true).region});
  queues_.push_back(std::move(made));
  const int number = static_cast<int>(queues_.size());
  if (from == to) {
    core_->report({"queue-misuse", "use a TBuf for temporaries", false},
                  {" puts ", describe(number), " at VECCALC, where a queue orders nothing"});
  }
  return number;
}

const std::string& Queues::describe(int number) const {
  return core_->buffer.describe(queues_[number - 1].slots[0].region);
}

Queues::Queue& Queues::queue(int number) {
  if (number <= 0 || number > std::ssize(queues_) || queues_[number - 1].pipe == nullptr) {
    core_->stop({"queue-misuse", "call InitBuffer on it first, and again after Reset"},
                {" is called on queue \"", object_of(core_->call), "\", which has no buffers"});
  }
  return queues_[number - 1];
}

Queues::Slot* Queues::slot_of(int number, const Local& tensor) {
  for (Slot& slot : queue(number).slots) {
    if (slot.region != tensor.region) continue;
    if (core_->buffer.region(slot.region).lease == tensor.lease) return &slot;
    core_->report({"queue-misuse", "free each tensor once, after its last use"},
                  {" is given a tensor of ", describe(number), " that was freed already"});
    return nullptr;
  }
  const bool has_memory = tensor.region > 0 && tensor.region <= std::ssize(core_->buffer.regions());
  core_->stop({"queue-misuse", "a tensor goes back to the queue that it came from"},
              {" of ", describe(number), " is given a tensor of ",
               has_memory ? core_->buffer.describe(tensor.region) : "no queue"});
}

std::optional<Queues::Token> Queues::signal(int number, std::optional<HardEvent> event) {
  core_->timeline.issue();
  if (!event) return std::nullopt;
  const std::optional<int> id = core_->events.free_id(*event);
  if (!id) {
    core_->stop({"queue-misuse", "use at most 8 buffers for each position, or call FreeAllEvent"},
                {" of ", describe(number), " finds all 8 ids of ", name_of(*event), " taken"});
  }
  core_->events.reserve(*event, *id, number);
  return Token{*event, *id, core_->signal(setter_of(*event))};
}

void Queues::await(std::optional<Token>& token) {
  if (!token) return;
  core_->timeline.issue();
  core_->wait(waiter_of(token->event), token->signal);
  core_->events.release(token->event, token->id);
  token.reset();
}

bool Queues::has_idle_buffer(int number) {
  const std::vector<Slot>& slots = queue(number).slots;
  return std::any_of(slots.begin(), slots.end(), [&](const Slot& slot) {
    return core_->buffer.region(slot.region).lease == 0;
  });
}

Local Queues::alloc(int number) {
  Queue& from = queue(number);
  for (std::size_t tried = 0; tried < from.slots.size(); ++tried) {
    Slot& slot = from.slots[from.next++ % from.slots.size()];
    Region& region = core_->buffer.region(slot.region);
    if (region.lease != 0) continue;
    await(slot.freed);
    slot.holder = core_->call;
    region.lease = ++leases_ == 0 ? ++leases_ : leases_;
    return {slot.region, region.lease, region.address, region.bytes};
  }
  core_->stop(
      {"hang", "call FreeTensor on each tensor once it has been used"},
      {" would wait for ever: every buffer of ", describe(number), " (it has ", from.slots.size(),
       ") is still held, by ", place_of(from.slots[from.next % from.slots.size()].holder)});
}

void Queues::enqueue(int number, const Local& tensor, TPosition to) {
  if (slot_of(number, tensor) == nullptr) return;
  Queue& into = queue(number);
  if (std::ssize(into.entries) >= into.depth) {
    core_->report({"queue-misuse", "call DeQue first, or raise the queue's depth"},
                  {" overfills ", describe(number), ", whose depth is ", into.depth});
  }
  std::optional<HardEvent> event = into.fills;
  if (to != TPosition::MAX) event = to == TPosition::GM ? HardEvent::V_MTE3 : HardEvent::MTE2_V;
  into.entries.push_back({tensor, signal(number, event), core_->call.site});
}

Local Queues::dequeue(int number, const Local* wanted) {
  std::deque<Entry>& entries = queue(number).entries;
  auto entry = std::find_if(entries.begin(), entries.end(), [&](const Entry& queued) {
    return wanted == nullptr || queued.tensor.region == wanted->region;
  });
  if (entry == entries.end()) entry = entries.begin();
  if (entry == entries.end()) {
    core_->stop({"hang", "give every DeQue an EnQue before it"},
                {" would wait for ever: ", describe(number), " is empty"});
  }
  await(entry->filled);
  const Region& region = core_->buffer.region(entry->tensor.region);
  // The queue holds the buffer, so a view that went in comes out whole.
  const Local tensor = {entry->tensor.region, entry->tensor.lease, region.address, region.bytes};
  entries.erase(entry);
  return tensor;
}

void Queues::free(int number, const Local& tensor) {
  Slot* slot = slot_of(number, tensor);
  if (slot == nullptr) return;
  for (const Entry& entry : queue(number).entries) {
    if (entry.tensor.region != tensor.region) continue;
    core_->report({"queue-misuse", "call DeQue first"},
                  {" frees a tensor that is still in ", describe(number)});
  }
  slot->freed = signal(number, queue(number).frees);
  core_->buffer.region(slot->region).lease = 0;
}

void Queues::free_events(int number) {
  for (Slot& slot : queue(number).slots) await(slot.freed);
}

void open_pipe(AscendC::TPipe* pipe) noexcept {
  if (Core* core = core_of_thread()) core->queues.open(pipe);
}

void reset_pipe(AscendC::TPipe* pipe, bool ends) noexcept {
  Core* core = core_of_thread();
  if (core != nullptr && !core->chip.scheduler.is_stopped()) core->queues.reset(pipe, ends);
}

AscendC::TPipe* current_pipe(Site site) {
  Core& core = core_in("GetTPipePtr", site);
  if (AscendC::TPipe* pipe = core.queues.newest_pipe()) return pipe;
  core.stop({"queue-misuse", "make a TPipe in the kernel's function"}, {" finds no TPipe"});
}

int init_queue(AscendC::TPipe* pipe, TPosition from, TPosition to, int depth, Parameter buffers,
               Parameter bytes, Site site) {
  Core& core = current_core();
  core.queues.begin_init(site);
  return core.queues.add_queue(pipe, from, to, depth,
                               static_cast<int>(core.checked(buffers, "num")),
                               core.checked(bytes, "len"));
}

Local init_buffer(AscendC::TPipe* pipe, TPosition position, Parameter bytes, Site site) {
  Core& core = current_core();
  core.queues.begin_init(site);
  require_unified_buffer(core, is_in_unified_buffer(position));
  return core.queues.add_buffer(pipe, core.checked(bytes, "len"), false);
}

Local place_tensor(Call call, TPosition position, std::int64_t address, std::int64_t bytes) {
  Core& core = core_in(call.name, call.site);
  require_unified_buffer(core, is_in_unified_buffer(position));
  // A copy fills whole blocks, whatever the size.
  const std::int64_t held = whole_blocks(bytes);
  const std::vector<Region>& regions = core.buffer.regions();
  for (int number = 1; number <= std::ssize(regions); ++number) {
    const Region& known = regions[number - 1];
    if (known.owner == Region::kTensor && known.address == address && known.bytes == held)
      return {number, 0, address, bytes};
  }
  Region region;
  region.site = call.site;
  region.address = address;
  region.bytes = held;
  return {core.buffer.add(region), 0, address, bytes};
}

Local alloc_tensor(int queue, Site site) {
  return core_in("AllocTensor", site).queues.alloc(queue);
}

void enqueue(int queue, Local tensor, Site site, TPosition to) {
  core_in("EnQue", site).queues.enqueue(queue, tensor, to);
}

Local dequeue(int queue, Site site, const Local* wanted) {
  return core_in("DeQue", site).queues.dequeue(queue, wanted);
}

void free_tensor(int queue, Local tensor, Site site) {
  core_in("FreeTensor", site).queues.free(queue, tensor);
}

void free_events(int queue, Site site) { core_in("FreeAllEvent", site).queues.free_events(queue); }

int queued_tensors(int queue, Site site) {
  return core_in("GetTensorCountInQue", site).queues.queued(queue);
}

bool has_idle_buffer(int queue, Site site) {
  return core_in("HasIdleBuffer", site).queues.has_idle_buffer(queue);
}

}  // namespace shapewright::emulator::kernel
