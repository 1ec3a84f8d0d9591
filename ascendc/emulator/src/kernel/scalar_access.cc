#include <cstring>

#include "kernel/core.h"

namespace shapewright::emulator::kernel {
namespace {

void report_read(Core& core, const std::vector<Origin>& origins) {
  const Origin origin = *std::max_element(origins.begin(), origins.end());
  core.chip.findings.add_use(origin, {", and ", place_of(core.call), " takes their value"});
}

View open_element(Core& core, Local tensor, std::int64_t index, int bytes, Use use) {
  tensor.address += index * bytes;
  const View view = core.buffer.open(tensor, bytes, use, 1);
  core.run(kScalarAccessCycles);
  return view;
}

void open_element(Core& core, Global address, int bytes, Use use) {
  core.chip.memory.check_range(core, address, bytes, use == Use::kWrite);
  // A loop may be waiting for another core.
  core.chip.scheduler.yield(core.timeline.ready(kScalar));
  core.run(kScalarAccessCycles);
  (use == Use::kWrite ? core.timeline.bytes_written : core.timeline.bytes_read) += bytes;
}

}  // namespace

void get_value(Local tensor, std::int64_t index, void* into, int bytes, Site site) {
  Core& core = current_core();
  core.begin({"GetValue", site}, kScalar);
  View view = open_element(core, tensor, index, bytes, Use::kRead);
  if (!core.computes) return;
  core.origins.resize(bytes);
  if (!core.buffer.read(view, 0, bytes, static_cast<std::uint8_t*>(into), core.origins.data()))
    report_read(core, core.origins);
}

void set_value(Local tensor, std::int64_t index, const void* from, int bytes, Site site) {
  Core& core = current_core();
  core.begin({"SetValue", site}, kScalar);
  View view = open_element(core, tensor, index, bytes, Use::kWrite);
  if (core.computes)
    core.buffer.write(view, 0, bytes, static_cast<const std::uint8_t*>(from), nullptr);
}

void get_value(Global address, void* into, int bytes, Site site) {
  Core& core = current_core();
  core.begin({"GetValue", site}, kScalar);
  open_element(core, address, bytes, Use::kRead);
  auto* value = static_cast<std::uint8_t*>(into);
  if (!core.computes) return core.chip.memory.peek(address, bytes, value);
  core.origins.resize(bytes);
  if (!core.chip.memory.read(core, address, bytes, value, core.origins.data()))
    report_read(core, core.origins);
}

void set_value(Global address, const void* from, int bytes, Site site) {
  Core& core = current_core();
  core.begin({"SetValue", site}, kScalar);
  open_element(core, address, bytes, Use::kWrite);
  if (core.computes)
    core.chip.memory.write(core, address, bytes, static_cast<const std::uint8_t*>(from), nullptr);
}

void* raw_address(Local tensor, Site site) {
  Core& core = current_core();
  core.begin({"GetPhyAddr", site}, kScalar);
  core.buffer.open(tensor, 0, Use::kRead, 1);
  core.buffer.trust(tensor.region);
  return core.buffer.raw(tensor.address, 0);
}

void flush_cache(Global address, bool whole, Site site) {
  Core& core = current_core();
  core.note({"DataCacheCleanAndInvalid", site});
  core.guess_cost();
  core.chip.memory.flush(core, address, whole);
}

}  // namespace shapewright::emulator::kernel
