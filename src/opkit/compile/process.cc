#include "opkit/compile/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "base/interrupt.h"
#include "base/text.h"
#include "shapewright/error.h"

namespace shapewright::opkit {
namespace {

constexpr std::size_t kHeadBytes = std::size_t{4} << 20U;
constexpr std::size_t kTailBytes = std::size_t{128} << 10U;

[[noreturn]] void cannot_start(const std::string& program, int error) {
  throw Error(fmt::format("cannot start {}: {}", quote(program),
                          to_lower(std::generic_category().message(error))));
}

std::vector<std::string> child_environment() {
  // Compilers' messages are read, so they must not be translated.
  std::vector<std::string> entries = {"LC_ALL=C"};
  for (char** next = environ; *next != nullptr; ++next) {
    const std::string_view entry = *next;
    // A sanitizer preloaded into this process would clash with the one that a runner links.
    const bool preloads_sanitizer =
        entry.starts_with("LD_PRELOAD=") && entry.find("asan") != std::string_view::npos;
    if (!preloads_sanitizer && !entry.starts_with("LC_ALL=")) entries.emplace_back(entry);
  }
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// If this process has closed a standard stream, a new descriptor may have a number that the child's
// own are about to take.
Descriptor out_of_the_way(int number) { return Descriptor(::fcntl(number, F_DUPFD_CLOEXEC, 4)); }

}  // namespace

Process::Process(const std::vector<std::string>& words, int channel) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) cannot_start(words[0], errno);
  output_ = Descriptor(ends[0]);
  const Descriptor sink = out_of_the_way(Descriptor(ends[1]).number());
  const Descriptor passed = channel < 0 ? Descriptor() : out_of_the_way(channel);
  if (!sink.is_open() || (channel >= 0 && !passed.is_open())) cannot_start(words[0], EMFILE);
  ::fcntl(output_.number(), F_SETFL, O_NONBLOCK);

  std::vector<std::string> arguments = words;
  std::vector<std::string> environment = child_environment();
  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> envp = pointers_to(environment);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_adddup2(&actions, sink.number(), STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, sink.number(), STDERR_FILENO);
  if (passed.is_open()) ::posix_spawn_file_actions_adddup2(&actions, passed.number(), 3);

  // A worker thread may block signals, and Python ignores SIGPIPE.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  ::sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  ::sigaddset(&signals, SIGPIPE);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const int error = ::posix_spawnp(&id_, argv[0], &actions, &attributes, argv.data(), envp.data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_start(words[0], error);
}

Process::~Process() {
  if (id_ == 0) return;
  kill();
  while (::waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Process::collect() {
  std::array<char, 16384> buffer;
  // Bounded, since a program may print as fast as we read; but more than a pipe holds.
  for (int round = 0; round < 128 && output_.is_open(); ++round) {
    const ssize_t count = ::read(output_.number(), buffer.data(), buffer.size());
    if (count < 0 && errno == EAGAIN) break;
    if (count > 0) {
      collected_.append(buffer.data(), static_cast<std::size_t>(count));
    } else if (count == 0 || errno != EINTR) {
      output_ = Descriptor();
    }
  }
  if (collected_.size() > kHeadBytes + kTailBytes) {
    collected_.erase(kHeadBytes, collected_.size() - kHeadBytes - kTailBytes);
    cut_ = true;
  }
}

std::string Process::take_output() {
  if (std::exchange(cut_, false)) collected_.insert(kHeadBytes, "\n[more was left out]\n");
  return std::exchange(collected_, {});
}

void Process::kill() const {
  if (id_ != 0) ::kill(id_, SIGKILL);
}

Ending Process::wait() {
  int status = 0;
  while (id_ != 0 && ::waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = 0;
  if (!WIFSIGNALED(status)) return {.status = WEXITSTATUS(status)};
  if (WTERMSIG(status) == SIGINT) {
    check_interrupt_now();
    throw Error("interrupted");
  }
  return {.signal = WTERMSIG(status)};
}

Finished run_program(const std::vector<std::string>& words) {
  Process process(words);
  while (process.output_descriptor() >= 0) {
    pollfd waiting{.fd = process.output_descriptor(), .events = POLLIN};
    ::poll(&waiting, 1, kInterruptInterval);
    check_interrupt();
    process.collect();
  }
  return {process.wait(), process.take_output()};
}

std::optional<std::string> find_program(const std::string& name) {
  const auto runs = [](const std::string& path) {
    std::error_code error;
    return std::filesystem::is_regular_file(path, error) && ::access(path.c_str(), X_OK) == 0;
  };
  if (name.find('/') != std::string::npos) return runs(name) ? std::optional(name) : std::nullopt;
  const std::string folders = environment_variable("PATH");
  for (const std::string_view folder : split(folders, ':')) {
    std::string path = fmt::format("{}/{}", folder, name);
    if (!folder.empty() && runs(path)) return path;
  }
  return std::nullopt;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace shapewright::opkit
