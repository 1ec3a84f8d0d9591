// ATC's output and CANN's debug logs, in one pass and bounded memory.

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include <fmt/core.h>

#include "base/encoding.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "inspect/log_line.h"
#include "inspect/readers.h"
#include "inspect/terms.h"
#include "shapewright/explain.h"

namespace shapewright::inspection {
namespace {

constexpr std::size_t kMostMessages = 20000;
constexpr std::size_t kMostDetails = 6;
constexpr std::size_t kLongestText = 2000;
constexpr std::size_t kLongLine = 500;

constexpr auto kRefusals = std::to_array<std::string_view>(
    {"E19010", "EZ9010", "E13010", "E11009", "EZ0501", "E10501", "EZ3003"});

// Without a last character that was cut short, here or by the logger.
std::string kept_text(std::string_view text) {
  text = text.substr(0, kLongestText);
  const std::size_t last = text.size() - std::min<std::size_t>(text.size(), 3);
  for (std::size_t end = text.size(); text.size() >= kLongLine && end >= last; --end) {
    if (is_utf8(text.substr(0, end))) return std::string(text.substr(0, end));
  }
  return std::string(text);
}

// Without a terminal's colour codes, or a web page's quote marks, no-break spaces and wide colons.
std::string_view plain(std::string_view line, std::string& copy) {
  constexpr std::string_view kNoBreak = "\xc2\xa0";
  constexpr std::string_view kWideColon = "\xef\xbc\x9a";
  while (line.starts_with("> ")) line.remove_prefix(2);
  const bool is_pasted = (contains(line, kNoBreak) || contains(line, kWideColon)) && is_utf8(line);
  if (!is_pasted && !contains(line, "\x1b")) return line;
  copy.clear();
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line.substr(at).starts_with("\x1b[")) {
      at = std::min(line.find_first_not_of("0123456789;", at + 2), line.size());
    } else if (is_pasted && line.substr(at).starts_with(kWideColon)) {
      copy += ':';
      at += kWideColon.size() - 1;
    } else if (is_pasted && line.substr(at).starts_with(kNoBreak)) {
      copy += ' ';
      ++at;
    } else {
      copy += line[at];
    }
  }
  return copy;
}

class LogReader {
 public:
  void read(std::string_view line, std::int64_t number) {
    check_interrupt();
    number_ = number;
    const std::string_view text = trim(line);
    if (const std::string_view level = debug_level(text); !level.empty()) {
      read_debug(level, text);
      return;
    }
    // With no line end after the dots that show progress, more may follow on the same line.
    if (contains(text, "ATC ")) read_status(text);
    if (text.starts_with('/') && contains(text, "/atc: line ")) read_signal(text);
    std::optional<CodedText> message = coded_message(text);
    if (!message) message = uncoded_message(text);
    if (message) {
      add_all(*message);
      return;
    }
    const bool continues = line.starts_with(' ') || line.starts_with('\t') ||
                           text.starts_with("Possible Cause") || text.starts_with("Solution") ||
                           text.starts_with("TraceBack") || contains(text, "[FUNC:");
    if (open_ && continues) add_detail(result_.messages[*open_], text);
    if (!continues && !text.empty()) open_.reset();
    read_acl_code(text);
  }

  std::optional<InspectResult> finish() {
    if (!is_log_) return std::nullopt;
    add_ops();
    if (dropped_ > 0) {
      note(Severity::kNote, "more-messages",
           fmt::format("{} more messages follow the first {} distinct ones", dropped_,
                       kMostMessages),
           "");
    }
    const bool has_error = std::ranges::any_of(
        result_.messages, [](const LogMessage& message) { return message.code[0] != 'W'; });
    if (result_.build.succeeded == false && !has_error) {
      note(Severity::kError, "atc-failed",
           "ATC failed without an error code" +
               (first_error_.empty() ? "" : "; the first error is " + quote(first_error_)),
           "run it again with --log=debug and ASCEND_SLOG_PRINT_TO_STDOUT=1");
    } else if (!has_error && !first_error_.empty()) {
      note(Severity::kWarning, "logged-error",
           "the log has errors without a code; the first is " + quote(first_error_), "");
    }
    if (is_running_) {
      note(Severity::kWarning, "unfinished-log",
           "ATC started but did not report success or failure: the log is truncated, or ATC was "
           "killed",
           "if it was killed, see whether the host ran out of memory");
    }
    if (result_.build.succeeded == true) {
      note(Severity::kNote, "partial-evidence",
           "a log names only the ops that the AI Core refused, not those that it has no kernel for",
           "inspect the .om for every op's engine");
    }
    return std::move(result_);
  }

 private:
  // The lower levels also list codes that were merely registered, so only errors are searched.
  void read_debug(std::string_view level, std::string_view text) {
    is_log_ = true;
    if (level != "ERROR") return;
    if (first_error_.empty()) first_error_ = kept_text(text);
    std::optional<CodedText> message = coded_message(text);
    if (!message) message = uncoded_message(text);
    if (message) add(*message);
    read_acl_code(text);
  }

  // The script that starts atc.bin says so if that crashed or was killed.
  void read_signal(std::string_view text) {
    if (!contains(text, "atc.bin")) return;
    first_error_ = kept_text(text);
    result_.build.succeeded = false;
    is_log_ = true;
    is_running_ = false;
  }

  void read_status(std::string_view text) {
    if (contains(text, "ATC start working")) is_log_ = is_running_ = true;
    const bool succeeded = contains(text, "ATC run success");
    if (!succeeded && !contains(text, "ATC run failed")) return;
    result_.build.succeeded = succeeded;
    is_log_ = true;
    is_running_ = false;
  }

  void read_acl_code(std::string_view text) {
    const std::string_view code = acl_code(text);
    if (code.empty() || !explanation(code)) return;
    // Each line has its own time, so one code is one message.
    add({code, text}, false);
  }

  const std::optional<Explanation>& explanation(std::string_view code) {
    auto found = explanations_.find(code);
    if (found == explanations_.end()) found = explanations_.emplace(code, explain(code)).first;
    return found->second;
  }

  // A log that lost its line ends has several messages on a line.
  void add_all(CodedText message) {
    while (const std::optional<CodedText> next = coded_message(message.text)) {
      const auto length = static_cast<std::size_t>(std::to_address(next->code.begin()) -
                                                   std::to_address(message.text.begin()));
      if (length > 0) add({message.code, trim(message.text.substr(0, length))});
      message = *next;
    }
    open_ = add(message);
  }

  // Gives the message's index if it is new.
  std::optional<std::size_t> add(CodedText found, bool by_text = true) {
    is_log_ = true;
    found.text = found.text.substr(0, kLongestText);
    key_.assign(found.code).append(by_text ? found.text : "");
    if (const auto known = places_.find(key_); known != places_.end()) {
      ++result_.messages[known->second].count;
      return std::nullopt;
    }
    // However many warnings came before, the first message with each code is kept.
    if (places_.size() >= kMostMessages && ++overflow_[std::string(found.code)] > 1) {
      ++dropped_;
      return std::nullopt;
    }
    places_.emplace(key_, result_.messages.size());
    LogMessage message{.code = std::string(found.code), .line = number_};
    message.text = kept_text(found.text);
    message.op = op_in(message.text);
    message.op_type = op_type_in(message.text);
    if (const std::optional<Explanation>& known = explanation(found.code)) {
      message.meaning = known->meaning;
      message.hint = known->hint;
    }
    result_.messages.push_back(std::move(message));
    return result_.messages.size() - 1;
  }

  static void add_detail(LogMessage& message, std::string_view text) {
    if (text.empty() || text.starts_with("TraceBack")) return;
    const bool has_room = message.details.size() < kMostDetails;
    if (has_room) message.details.push_back(kept_text(text));
    // An inner error names its op further down. Under any other, later lines are other errors.
    if (message.op.empty() && message.code.ends_with("9999"))
      message.op = kept_text(op_in(text.substr(0, kLongestText)));
  }

  void add_ops() {
    std::unordered_map<std::string_view, std::size_t> places;
    for (const LogMessage& message : result_.messages) {
      const bool is_refused = std::ranges::count(kRefusals, message.code) > 0;
      if (message.op.empty() || (!is_refused && message.code != "W11001")) continue;
      const auto [place, is_new] = places.emplace(message.op, places.size());
      if (is_new) {
        result_.ops.push_back(
            {.name = message.op, .engine = Engine::kAiCpu, .gear = gear_in_name(message.op)});
      }
      if (!is_refused) continue;
      InspectedOp& op = result_.ops[place->second];
      op.engine = Engine::kUnsupported;
      op.type = message.op_type.substr(message.op_type.rfind(':') + 1);
    }
  }

  void note(Severity severity, std::string code, std::string message, std::string hint) {
    result_.diagnostics.push_back(
        {std::move(code), severity, "", std::move(message), std::move(hint)});
  }

  InspectResult result_{.kind = InspectedKind::kLog};
  std::unordered_map<std::string, std::size_t> places_;
  std::map<std::string, std::int64_t> overflow_;
  std::map<std::string, std::optional<Explanation>, std::less<>> explanations_;
  std::optional<std::size_t> open_;  // the message that an indented line continues
  std::string key_;
  std::string first_error_;
  std::int64_t number_ = 0;
  std::int64_t dropped_ = 0;
  bool is_log_ = false;
  bool is_running_ = false;
};

}  // namespace

std::optional<InspectResult> read_log(ge_ir::Source& source) {
  LogReader reader;
  ge_ir::Lines lines(source);
  std::string copy;
  while (const std::optional<std::string_view> line = lines.next())
    reader.read(plain(*line, copy), lines.number());
  return reader.finish();
}

}  // namespace shapewright::inspection
