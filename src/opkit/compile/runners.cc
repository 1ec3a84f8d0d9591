#include "opkit/compile/runners.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>
#include <utility>

#include "base/descriptor.h"
#include "base/interrupt.h"
#include "opkit/compile/crash.h"
#include "opkit/compile/process.h"
#include "opkit/compile/wire.h"
#include "shapewright/tensor.h"

namespace shapewright::opkit {

class Runners::Runner {
 public:
  Runner(std::string program, std::string host_library)
      : program_(std::move(program)), host_library_(std::move(host_library)) {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw Error("cannot start the operator's process: too many files are open");
    socket_ = Descriptor(ends[0]);
    const Descriptor theirs(ends[1]);
    process_.emplace(std::vector<std::string>{program_, "--serve"}, theirs.number());
  }

  // Operators register themselves for good, so a process has one host library.
  bool suits(const std::string& program, const wire::Request& request) const {
    return program == program_ && request.host_library == host_library_;
  }

  bool has_ended() const {
    pollfd state{.fd = socket_.number(), .events = POLLIN};
    return ::poll(&state, 1, 0) > 0;
  }

  wire::Reply ask(const wire::Request& request, const Cache& cache) {
    const bool sent = wire::send_message(socket_.number(), wire::pack(request));
    std::optional<wire::Reply> reply = sent ? receive() : std::nullopt;
    if (reply) {
      process_->collect();
      reply->printed.insert(0, process_->take_output());
      return std::move(*reply);
    }
    // One that is already ending keeps its own status.
    process_->kill();
    const Ending ending = process_->wait();
    process_->collect();
    wire::Reply death{.spent = true, .printed = process_->take_output()};
    death.findings.push_back(explain_death(ending, death.printed, request.verb, cache));
    return death;
  }

 private:
  // The runner keeps its own deadlines, where it can still show its stack.
  std::optional<wire::Reply> receive() {
    constexpr std::size_t kHeader = sizeof(std::size_t);
    std::string bytes;
    std::array<char, 65536> buffer;
    while (bytes.size() < kHeader ||
           bytes.size() - kHeader < wire::Reader(bytes).next<std::size_t>()) {
      std::array<pollfd, 2> waiting = {{{.fd = socket_.number(), .events = POLLIN},
                                        {.fd = process_->output_descriptor(), .events = POLLIN}}};
      check_interrupt();
      if (::poll(waiting.data(), waiting.size(), kInterruptInterval) <= 0) continue;
      if (waiting[1].revents != 0) process_->collect();
      if (waiting[0].revents == 0) continue;
      const ssize_t count = ::recv(socket_.number(), buffer.data(), buffer.size(), 0);
      if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
      if (count > 0) bytes.append(buffer.data(), static_cast<std::size_t>(count));
    }
    try {
      return wire::Reader(std::string_view(bytes).substr(kHeader)).next<wire::Reply>();
    } catch (const wire::Malformed&) {
      return std::nullopt;
    }
  }

  std::string program_;
  std::string host_library_;
  Descriptor socket_;
  std::optional<Process> process_;
};

Runners::Runners(const Cache& cache) : cache_(&cache) {}
Runners::~Runners() = default;

wire::Reply Runners::ask(const std::string& program, const wire::Request& request) {
  std::unique_ptr<Runner> runner;
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(idle_, [](const auto& other) { return other->has_ended(); });
    const auto found = std::ranges::find_if(
        idle_, [&](const auto& other) { return other->suits(program, request); });
    if (found != idle_.end()) {
      runner = std::move(*found);
      idle_.erase(found);
    }
  }
  if (!runner) runner = std::make_unique<Runner>(program, request.host_library);
  wire::Reply reply = runner->ask(request, *cache_);
  if (!reply.spent) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(runner));
  }
  if (reply.out_of_memory) throw OutOfMemoryError("there is not enough memory for this case");
  if (!reply.misuse.empty()) throw UsageError(reply.misuse);
  return reply;
}

}  // namespace shapewright::opkit
