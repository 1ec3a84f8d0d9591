#include "deploy/memory/validate.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "base/text.h"

namespace shapewright::memory {

void validate(std::span<const Buffer> buffers, std::int64_t arena) {
  // At one time, ends sort before starts.
  std::vector<std::tuple<std::int64_t, bool, const Buffer*>> events;
  for (const Buffer& buffer : buffers) {
    if (buffer.size == 0 || buffer.lower == buffer.upper) continue;
    events.emplace_back(buffer.lower, true, &buffer);
    events.emplace_back(buffer.upper, false, &buffer);
  }
  std::ranges::sort(events);

  std::map<std::int64_t, std::int64_t> end_by_offset;
  for (const auto& [time, starts, buffer] : events) {
    if (!starts) {
      end_by_offset.erase(buffer->offset);
      continue;
    }
    const bool fits = buffer->offset >= 0 && buffer->offset % buffer->alignment == 0 &&
                      buffer->offset <= arena - buffer->size;
    const auto above = end_by_offset.lower_bound(buffer->offset);
    if (!fits || (above != end_by_offset.end() && above->first < buffer->offset + buffer->size) ||
        (above != end_by_offset.begin() && std::prev(above)->second > buffer->offset)) {
      throw std::logic_error("the layout misplaces buffer " + quote(buffer->id));
    }
    end_by_offset.emplace(buffer->offset, buffer->offset + buffer->size);
  }
}

}  // namespace shapewright::memory
