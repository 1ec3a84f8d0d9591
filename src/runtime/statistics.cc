#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "shapewright/session.h"
#include "tensor/view.h"

namespace shapewright {

std::string to_json(const SessionStatistics& statistics) {
  using Json = nlohmann::ordered_json;
  const CacheStatistics& cache = statistics.cache;
  const PoolStatistics& pool = statistics.pool;
  Json json = {{"schema", 1},
               {"exact", statistics.exact},
               {"padded", statistics.padded},
               {"dynamic", statistics.dynamic},
               {"failed", statistics.failed},
               {"conversions", statistics.conversions}};
  json["cache"] = {{"hits", cache.hits},
                   {"misses", cache.misses},
                   {"inferences", cache.inferences},
                   {"evictions", cache.evictions},
                   {"size", cache.size}};
  json["pool"] = {{"requests", pool.requests},
                  {"hits", pool.hits},
                  {"allocations", pool.allocations},
                  {"frees", pool.frees},
                  {"buffers_in_use", pool.buffers_in_use},
                  {"bytes_in_use", pool.bytes_in_use},
                  {"bytes_idle", pool.bytes_idle},
                  {"peak_bytes", pool.peak_bytes}};
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string to_text(const SessionStatistics& statistics, bool verbose) {
  const CacheStatistics& cache = statistics.cache;
  const PoolStatistics& pool = statistics.pool;
  std::string text = fmt::format(
      "Requests  {} exact, {} padded, {} dynamic, {} failed\n"
      "Cache     {} hits, {} misses, {} inferences, {} shapes held\n"
      "Pool      {} buffers from {} allocations; {} in use, {} idle\n",
      statistics.exact, statistics.padded, statistics.dynamic, statistics.failed, cache.hits,
      cache.misses, cache.inferences, cache.size, pool.requests, pool.allocations,
      short_bytes(static_cast<double>(pool.bytes_in_use)),
      short_bytes(static_cast<double>(pool.bytes_idle)));
  for (const std::string& line : statistics.conversions) text += verbose ? line + "\n" : "";
  return text;
}

}  // namespace shapewright
