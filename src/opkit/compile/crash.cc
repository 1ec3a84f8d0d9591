#include "opkit/compile/crash.h"

#include <csignal>
#include <map>
#include <optional>

#include <fmt/core.h>

#include "base/text.h"
#include "opkit/compile/compiler.h"
#include "opkit/compile/compiler_output.h"

namespace shapewright::opkit {
namespace {

std::string_view line_from(std::string_view text, std::size_t at) {
  return text.substr(at, text.find('\n', at) - at);
}

// What follows the last `mark`, to the end of its line.
std::optional<std::string_view> after(std::string_view text, std::string_view mark) {
  const std::size_t at = text.rfind(mark);
  if (at == kNotFound) return std::nullopt;
  return trim(line_from(text, at + mark.size()));
}

// The innermost frame that is in the user's source. Only the operator's libraries can have one.
void blame(std::string_view stack, const Cache& cache, wire::Finding& finding) {
  Words libraries;
  std::map<std::string, Words> addresses;
  for (std::size_t at = stack.find(wire::kFrameMark); at != kNotFound;
       at = stack.find(wire::kFrameMark, at + 1)) {
    const std::string_view frame = line_from(stack, at + wire::kFrameMark.size());
    const std::string library(frame.substr(frame.find(' ') + 1));
    if (!library.starts_with(cache.path("")) || !library.ends_with(".so")) continue;
    if (!addresses.contains(library)) libraries.push_back(library);
    addresses[library].push_back(fmt::format("0x{}", frame.substr(0, frame.find(' '))));
  }
  std::optional<std::string> tool = find_program("addr2line");
  if (!tool) tool = find_program("llvm-addr2line");
  if (!tool) return;
  for (const std::string& library : libraries) {
    const Finished lines = run_program(Words{*tool, "-i", "-e", library} + addresses[library]);
    for (std::string_view line : split(lines.output, '\n')) {
      line = line.substr(0, line.rfind(" (discriminator"));
      const std::size_t colon = line.rfind(':');
      const std::int64_t number = parse_integer(line.substr(colon + 1)).value_or(0);
      if (number <= 0 || !is_users_file(line.substr(0, colon), cache)) continue;
      finding.file = line.substr(0, colon);
      finding.line = static_cast<int>(number);
      return;
    }
  }
}

std::string signal_text(std::int64_t number) {
  switch (number) {
    case SIGSEGV:
    case SIGBUS:
      return "crashed: it used a bad address, or ran out of stack";
    case SIGFPE:
      return "crashed: it divided an integer by zero";
    case SIGABRT:
      return "aborted";
    case SIGILL:
    case SIGTRAP:
      return "crashed: it ran into a trap, as at the end of a function that returns no value";
    case SIGKILL:
      return "was killed, perhaps for lack of memory";
    default:
      return fmt::format("was ended by signal {}", number);
  }
}

// What the libraries that call abort() print first.
std::optional<std::string> last_words(std::string_view output) {
  if (const auto kind = after(output, "ERROR: AddressSanitizer: "))
    return fmt::format("was stopped by AddressSanitizer: {}", kind->substr(0, kind->find(" on ")));
  if (const auto what = after(output, ": runtime error: "))
    return fmt::format("has undefined behaviour: {}", *what);
  if (const auto type = after(output, "terminate called after throwing an instance of ")) {
    const auto what = after(output, "  what():");
    return fmt::format("threw {}{}{}", *type, what ? ": " : "", what.value_or(""));
  }
  if (const auto condition = after(output, ": Assertion "))
    return fmt::format("aborted: assertion {}", *condition);
  return std::nullopt;
}

}  // namespace

wire::Finding explain_death(const Ending& ending, std::string& output, wire::Verb verb,
                            const Cache& cache) {
  const std::string cause(after(output, wire::kDeathMark).value_or(""));
  wire::Finding finding{.code = "crash"};
  if (const std::size_t at = output.find(wire::kDeathMark); at != kNotFound) {
    blame(std::string_view(output).substr(at), cache, finding);
    output.erase(at);
  }

  std::string what = fmt::format("ended the process with status {}", ending.status);
  const std::int64_t signal = parse_integer(cause).value_or(ending.signal);
  if (cause == wire::kTimedOut) {
    finding.code = "hang";
    what = verb == wire::Verb::kRun ? "stopped making progress"
                                    : fmt::format("did not return in {} s", wire::kHostSeconds);
    finding.hint = "look for a loop whose step can be 0, or whose counter wraps";
  } else if (cause == wire::kCalledExit) {
    what = fmt::format("called exit({})", ending.status);
  } else if (const auto words = last_words(output); words && (signal == SIGABRT || signal == 0)) {
    what = *words;
  } else if (signal != 0) {
    what = signal_text(signal);
    finding.hint = "--sanitize may say more";
  }
  finding.message =
      (verb == wire::Verb::kRun || verb == wire::Verb::kLoadKernel ? "the kernel "
                                                                   : "the host side ") +
      what;
  return finding;
}

}  // namespace shapewright::opkit
