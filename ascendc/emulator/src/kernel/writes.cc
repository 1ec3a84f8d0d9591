#include "kernel/writes.h"

namespace shapewright::emulator::kernel {

void Writes::add(const Write& write) {
  std::map<std::int64_t, Write>& writes = by_kind_[write.is_atomic ? 1 : 0];
  auto at = writes.upper_bound(write.begin);
  while (at != writes.end() && at->second.begin < write.end) {
    Write& old = at->second;
    if (old.begin < write.begin)
      writes.emplace_hint(at, write.begin, old)->second.end = write.begin;
    old.begin = write.end;
    if (old.begin >= old.end) at = writes.erase(at);
  }
  Write whole = write;
  // A scalar loop, or the pieces of one copy, make one record.
  if (const auto last = writes.find(write.begin); last != writes.end()) {
    const Write& before = last->second;
    if (before.block == write.block && before.call == write.call &&
        before.meetings == write.meetings &&
        (write.pipe == kScalar || before.number == write.number)) {
      whole.begin = before.begin;
      writes.erase(last);
    }
  }
  writes.emplace_hint(at, whole.end, whole);
}

const std::vector<Write>& Writes::within(std::int64_t begin, std::int64_t end) {
  found_.clear();
  for (const std::map<std::int64_t, Write>& writes : by_kind_) {
    for (auto at = writes.upper_bound(begin); at != writes.end() && at->second.begin < end; ++at) {
      Write& cut = found_.emplace_back(at->second);
      cut.begin = std::max(cut.begin, begin);
      cut.end = std::min(cut.end, end);
    }
  }
  return found_;
}

}  // namespace shapewright::emulator::kernel
