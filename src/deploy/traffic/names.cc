#include "deploy/traffic/names.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "base/words.h"
#include "io/table/table.h"

namespace shapewright {
namespace {

constexpr std::string_view kLatencyWords = "latency latencies 延迟 时延 耗时";
constexpr std::string_view kTimeWords = "time duration elapsed runtime walltime 时间 用时";
constexpr std::string_view kTypicalWords = "mean avg average median p50 平均";
constexpr std::string_view kWholeRunWords =
    "infer inference run exec execution request response e2e total model in 推理 平均推理 总 请求 "
    "响应 端到端";
constexpr std::string_view kTailWords = "p75 p90 p95 p99 p999 cost";
// A time, but perhaps not the one that is wanted.
constexpr std::string_view kPartWords =
    "min max best prefill decode queue forward compute kernel device host npu gpu cpu server "
    "client "
    "service wall measured per it iter step req batch call";
// A name with one of these is not the time that a request takes, whatever else it says.
constexpr std::string_view kOtherWords =
    "std stddev stdev sd var variance err error stderr jitter count samples runs budget slo sla "
    "target limit timeout compile build load init warmup start end stamp timestamp date throughput "
    "fps qps rps tps speed tokens images requests memory mem bytes mb gb power sigma cv deviation "
    "threshold 标准差 方差 吞吐";

enum class TimeName : std::uint8_t {
  kOther,    // "latency_std", "compile_time"
  kSilent,   // "score"
  kUnclear,  // "latency_spread"
  kSome,     // "decode_ms", "latency_p99", "time"
  kPlain,    // "infer_ms", "mean"
  kLatency,  // "latency_mean"
};

bool mentions(std::string_view name, std::string_view words) {
  return std::ranges::any_of(split(words, ' '),
                             [&](std::string_view word) { return name.find(word) != kNotFound; });
}

bool is_timed(const std::string& word) {
  return seconds_in(word) != 0 || mentions(word, kLatencyWords) || is_among(word, kTimeWords) ||
         is_among(word, kTypicalWords) || is_among(word, kTailWords);
}

// "it/s" and "items_per_sec", but not "time/s".
bool is_rate(const std::string& name, std::span<const std::string> words) {
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (seconds_in(words[i]) == 0 && !is_among(words[i], "second min minute")) continue;
    if (words[i - 1] == "per" ||
        (seconds_in(words[i]) == 1 && is_among(words[i - 1], "it iter step req batch call")) ||
        (!is_timed(words[i - 1]) && name_key(name).find('/' + words[i]) != kNotFound))
      return true;
  }
  return false;
}

// A name is believed only if all its words are known.
TimeName time_in_name(const std::string& name) {
  std::vector<std::string> words = name_words(name);
  const auto is_other = [](const std::string& word) { return is_among(word, kOtherWords); };
  if (std::ranges::any_of(words, is_other) || mentions(name, "标准差 方差") || is_rate(name, words))
    return TimeName::kOther;
  if (std::ranges::none_of(words, is_timed)) return TimeName::kSilent;
  TimeName kind = mentions(name_key(name), kLatencyWords) ? TimeName::kLatency : TimeName::kPlain;
  for (std::string& word : words) {
    // It may be joined to another, as in "avglatency".
    for (const std::string_view part : split(kLatencyWords, ' '))
      if (const std::size_t at = word.find(part); at != kNotFound) word.erase(at, part.size());
    if (is_among(word, kPartWords) || is_among(word, kTailWords)) {
      kind = TimeName::kSome;
    } else if (!word.empty() && !is_timed(word) && !is_among(word, kWholeRunWords)) {
      return TimeName::kUnclear;
    }
  }
  return name_key(name) == "time" ? TimeName::kSome : kind;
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
  if (first_side_in(name) != SizeRole::kNone) return found;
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

SizeRole first_side_in(std::string_view text) {
  std::string plain = fmt::to_string(fmt::join(name_words(text), " "));
  for (const std::string_view pair : {"wwidth", "hheight", "w宽", "h高"}) {
    for (std::size_t at = 0; (at = plain.find(pair.substr(1))) != kNotFound;)
      plain.replace(at, pair.size() - 1, {' ', pair[0], ' '});
  }
  std::ranges::replace_if(plain, [](char c) { return c < 'a' || c > 'z'; }, ' ');
  std::string axes;
  for (const std::string_view word : split(plain, ' '))
    if (word.find_first_not_of("nbcdhwx") == kNotFound) axes += word;
  if (std::ranges::count(axes, 'w') != 1 || std::ranges::count(axes, 'h') != 1)
    return SizeRole::kNone;
  return axes.find('w') < axes.find('h') ? SizeRole::kWidth : SizeRole::kHeight;
}

bool varies_between_runs(const std::string& name) {
  const std::vector<std::string> words = name_words(name);
  return std::ranges::any_of(words, is_timed) ||
         (!words.empty() && std::ranges::all_of(words, [](const std::string& word) {
           return is_among(word,
                           "run trial repeat rep iter iteration round attempt sample request seed "
                           "id index idx i no "
                           "timestamp ts date std stddev throughput fps qps rps tps peak memory "
                           "mem mb 序号 轮次");
         }));
}

CountName count_in_name(std::string_view name) {
  const std::string key = name_key(name);
  const std::vector<std::string> words = name_words(name);
  const auto among = [&](std::string_view list) {
    return std::ranges::count_if(words,
                                 [&](const std::string& word) { return is_among(word, list); });
  };
  const auto plural = among("requests reqs occurrences");
  const auto singular = among("request req");
  const auto counts = among("count counts cnt");
  const auto amounts = among("n num number total sum");
  const bool is_all_known =
      plural + singular + counts + amounts + among("of * 1 star") == std::ssize(words);
  if (is_among(key,
               "numrequests nrequests requestcount 请求数 请求次数 请求数量 请求量 请求总数") ||
      (is_all_known && (plural > 0 || (singular > 0 && counts > 0))))
    return CountName::kRequests;
  if (is_among(key, "次数 频次 频数 计数") || (is_all_known && counts > 0))
    return CountName::kCount;
  if (is_among(key, "freq frequency 数量") || to_lower(name).starts_with("count("))
    return CountName::kMaybe;
  if (role_of_name(name) != SizeRole::kNone || std::ranges::any_of(words, is_timed) ||
      among("token tokens words chars len length seq size bytes channels frames 长度") > 0)
    return CountName::kNo;
  if ((is_all_known && amounts > 0) || plural + counts + among("hits calls queries times qty") > 0)
    return CountName::kVague;
  return among("id idx index timestamp ts date status label 序号 编号") > 0 ? CountName::kNo
                                                                            : CountName::kUnknown;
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
  auto [kind, best] = *ranked.begin();
  if (kind == TimeName::kSome)
    best.insert(best.end(), ranked[TimeName::kUnclear].begin(), ranked[TimeName::kUnclear].end());
  // A name that says nothing will do only where there is no header, or the cells have a unit.
  const auto is_time = [](const std::string& cell) {
    return parse_cell(cell).value_or(CellNumber()).seconds != 0;
  };
  // Not seconds, as "tok_s" is a rate.
  const auto ends_in_unit = [&](std::size_t column) {
    const double unit = seconds_in(name_words(table.columns()[column]).back());
    return unit > 0 && unit < 1;
  };
  const bool is_named =
      kind >= TimeName::kSome ||
      (kind == TimeName::kUnclear && is_needed && candidates.size() == 1 && ends_in_unit(best[0]));
  if (best.size() == 1 &&
      (is_named || (kind != TimeName::kOther && candidates.size() == 1 &&
                    (!table.has_header() || std::ranges::any_of(table.sample(best[0]), is_time)))))
    return best[0];
  std::vector<std::string> names;
  for (const std::size_t column : is_named ? std::span<const std::size_t>(best) : candidates)
    names.push_back(excerpt(table.columns()[column]));
  const std::string listed = list_some(names, 10);
  throw UsageError(
      fmt::format("say with --latency COLUMN which column of {} holds the latency; it has {}{}",
                  quote(table.name()), listed,
                  encoding_advice(fmt::to_string(fmt::join(table.columns(), " ")))));
}

}  // namespace shapewright
