#include "plan/traffic/names.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "base/words.h"
#include "io/table/table.h"

namespace shapewright {
namespace {

constexpr std::string_view kLatencyWords = "latency latencies 延迟 时延 耗时";
constexpr std::string_view kTimeWords = "time duration elapsed runtime";
constexpr std::string_view kTypicalWords = "mean avg average median p50";
constexpr std::string_view kWholeRunWords =
    "infer inference run exec execution request response e2e total model in";
// A name with one of these is not the time that a request takes, whatever else it says.
constexpr std::string_view kOtherWords =
    "std stddev stdev sd var variance err error stderr jitter count samples runs budget slo sla "
    "target limit timeout compile build load init warmup start end stamp timestamp date throughput "
    "fps qps rps tps speed tokens images requests memory mem bytes mb gb power 标准差 方差 吞吐";

enum class TimeName : std::uint8_t {
  kOther,    // "latency_std", "compile_time"
  kSilent,   // "cost"
  kSome,     // "decode_ms", "latency_p99", "time"
  kPlain,    // "infer_ms", "mean"
  kLatency,  // "latency_mean"
};

bool mentions(std::string_view name, std::string_view words) {
  return std::ranges::any_of(split(words, ' '),
                             [&](std::string_view word) { return name.find(word) != kNotFound; });
}

TimeName time_in_name(const std::string& name) {
  const std::vector<std::string> words = name_words(name);
  const auto is_timed = [](const std::string& word) {
    return seconds_in(word) != 0 || is_among(word, kLatencyWords) || is_among(word, kTimeWords) ||
           is_among(word, kTypicalWords);
  };
  const auto is_plain = [&](const std::string& word) {
    return is_timed(word) || is_among(word, kWholeRunWords);
  };
  const bool says_latency = mentions(name_key(name), kLatencyWords);
  if (std::ranges::any_of(words,
                          [](const std::string& word) { return is_among(word, kOtherWords); }) ||
      mentions(name, "标准差 方差"))
    return TimeName::kOther;
  if (!says_latency && std::ranges::none_of(words, is_timed)) return TimeName::kSilent;
  if (!std::ranges::all_of(words, is_plain) || name_key(name) == "time") return TimeName::kSome;
  return says_latency ? TimeName::kLatency : TimeName::kPlain;
}

}  // namespace

SizeRole role_of_name(std::string_view name) {
  struct Spelling {
    SizeRole role;
    std::string_view words;
    std::string_view parts;  // of a word, as in "imgwidth"
  };
  constexpr Spelling kRoles[] = {{SizeRole::kBatch, "bs", "batch 批"},
                                 {SizeRole::kHeight, "h 高", "height 高度"},
                                 {SizeRole::kWidth, "w 宽", "width 宽度"},
                                 {SizeRole::kPast, "past history cache cached", "历史"}};
  const std::vector<std::string> words = name_words(name);
  SizeRole found = SizeRole::kNone;
  for (const Spelling& spelling : kRoles) {
    const auto says_it = [&](const std::string& word) {
      return is_among(word, spelling.words) || mentions(word, spelling.parts);
    };
    if (std::ranges::none_of(words, says_it)) continue;
    if (found != SizeRole::kNone) return SizeRole::kNone;
    found = spelling.role;
  }
  return found;
}

CountName count_in_name(std::string_view name) {
  const std::string key = name_key(name);
  if (is_among(key, "requests numrequests nrequests requestcount occurrences 请求数 请求次数"))
    return CountName::kRequests;
  if (is_among(key, "count counts cnt 次数 频次 频数 计数")) return CountName::kCount;
  return is_among(key, "freq frequency 数量") ? CountName::kMaybe : CountName::kNo;
}

std::optional<std::size_t> find_latency_column(const Table& table,
                                               std::span<const std::size_t> candidates,
                                               bool is_needed) {
  std::map<TimeName, std::vector<std::size_t>, std::greater<>> ranked;
  for (const std::size_t column : candidates) {
    const std::string& name = table.columns()[column];
    const TimeName kind = time_in_name(name);
    if (is_needed || (kind != TimeName::kOther && mentions(name_key(name), kLatencyWords)))
      ranked[kind].push_back(column);
  }
  if (ranked.empty() && !is_needed) return std::nullopt;
  if (ranked.empty())
    throw UsageError(
        fmt::format("--latencies: {} needs the sizes and a column of times", quote(table.name())));
  const auto& [kind, best] = *ranked.begin();
  // Among others, a name that says nothing is not enough.
  const bool is_named =
      kind > TimeName::kSilent || (kind == TimeName::kSilent && candidates.size() == 1);
  if (best.size() == 1 && is_named) return best[0];
  std::vector<std::string> names;
  for (const std::size_t column : is_named ? std::span(best) : candidates)
    names.push_back(excerpt(table.columns()[column]));
  const std::string listed = list_some(names, 10);
  throw UsageError(
      fmt::format("say with --latency COLUMN which column of {} holds the latency; it has {}{}",
                  quote(table.name()), listed,
                  encoding_advice(fmt::to_string(fmt::join(table.columns(), " ")))));
}

}  // namespace shapewright
