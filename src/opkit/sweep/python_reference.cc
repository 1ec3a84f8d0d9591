#include "opkit/sweep/python_reference.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <filesystem>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/descriptor.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "opkit/compile/process.h"
#include "opkit/sweep/attributes.h"
#include "opkit/sweep/values.h"
#include "tensor/view.h"

namespace shapewright::opkit::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using Clock = std::chrono::steady_clock;

constexpr std::string_view kServer =
#include "embedded/reference_server.py.inc"
    ;
// A reference may import PyTorch from a cold disk.
constexpr double kLoadSeconds = 180;

// The server has ended or stopped answering.
class Lost : public Error {
 public:
  using Error::Error;
};

std::vector<std::string> interpreters(const std::string& preferred) {
  std::vector<fs::path> folders;
  std::error_code error;
  const fs::path beside = fs::read_symlink("/proc/self/exe", error).parent_path();
  if (!error) folders.push_back(beside);
  const std::string path = environment_variable("PATH");
  for (const std::string_view folder : split(path, ':')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  // The command is built as build/bin/shapewright, and `make venv` puts NumPy beside that.
  if (!error) folders.push_back(beside.parent_path().parent_path() / ".venv" / "bin");
  std::vector<std::string> found;
  if (!preferred.empty()) found.push_back(preferred);
  for (const fs::path& folder : folders) {
    std::optional<std::string> program = find_program((folder / "python3").string());
    if (!program) program = find_program((folder / "python").string());
    if (program && std::ranges::count(found, *program) == 0) found.push_back(*program);
  }
  return found;
}

DType for_numpy(DType dtype) { return dtype == DType::kBfloat16 ? DType::kFloat32 : dtype; }

json request_for(const ReferenceSpec& reference) {
  return {{"file", fs::absolute(reference.file).string()}, {"function", reference.function}};
}

json request_for(const ReferenceSpec& reference, const Description& op, const Call& call) {
  json request = request_for(reference);
  request["dynamic"] = request["inputs"] = request["outputs"] = json::array();
  for (const Port& port : op.inputs)
    request["dynamic"].push_back(port.presence == Presence::kDynamic);
  for (const Operand& input : call.inputs) {
    request["inputs"].push_back({{"port", input.port},
                                 {"dtype", to_string(for_numpy(input.dtype))},
                                 {"shape", input.shape}});
  }
  for (const Operand& output : call.outputs)
    request["outputs"].push_back(to_string(for_numpy(output.dtype)));
  // As text, since JSON proper has no infinity.
  request["attributes"] = json::object();
  for (const auto& [name, value] : call.attrs) request["attributes"][name] = attribute_json(value);
  request["arguments"] = reference.arguments;
  return request;
}

}  // namespace

/// Each message is its length in eight bytes and then JSON; the arrays that it lists follow.
class PythonReference::Server {
 public:
  /// Throws Error, saying why this interpreter will not do.
  explicit Server(const std::string& interpreter) {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw Error("cannot make a socket: " + std::generic_category().message(errno));
    socket_ = Descriptor(ends[0]);
    {
      const Descriptor theirs(ends[1]);
      // -B leaves no __pycache__ in the operator's folder.
      process_ = std::make_unique<Process>(
          std::vector<std::string>{interpreter, "-B", "-u", "-c", std::string(kServer)},
          theirs.number());
    }
    allow(kLoadSeconds);
    try {
      receive();
    } catch (const Lost&) {
      const std::string output = printed();
      throw Error(std::string(split(trim(output), '\n').back()));
    }
  }

  void allow(double seconds) {
    seconds_ = seconds;
    start_ = Clock::now();
  }

  void send(const json& message) {
    const std::string text = message.dump(-1, ' ', false, json::error_handler_t::replace);
    const std::uint64_t size = text.size();
    write(&size, sizeof size);
    write(text.data(), text.size());
  }

  json receive() {
    std::uint64_t size = 0;
    read(&size, sizeof size);
    std::string text(size, '\0');
    read(text.data(), text.size());
    return json::parse(text);
  }

  void write(const void* data, std::size_t size) {
    transfer(POLLOUT, size, [&](std::size_t done) {
      return ::send(socket_.number(), static_cast<const char*>(data) + done, size - done,
                    MSG_NOSIGNAL | MSG_DONTWAIT);
    });
  }

  void read(void* data, std::size_t size) {
    transfer(POLLIN, size, [&](std::size_t done) {
      return ::recv(socket_.number(), static_cast<char*>(data) + done, size - done, MSG_DONTWAIT);
    });
  }

  std::string printed() {
    process_->collect();
    return process_->take_output();
  }

 private:
  // What the server prints is read meanwhile, or it would block on a full pipe.
  template <class Step>
  void transfer(short event, std::size_t size, const Step& step) {
    for (std::size_t done = 0; done < size;) {
      const ssize_t count = step(done);
      if (count > 0) {
        done += static_cast<std::size_t>(count);
        continue;
      }
      if (count == 0 || (errno != EAGAIN && errno != EINTR)) throw Lost("ended Python");
      if (std::chrono::duration<double>(Clock::now() - start_).count() > seconds_)
        throw Lost(fmt::format("did not return in {:.0f} s", seconds_));
      std::array<pollfd, 2> watched = {
          {{socket_.number(), event, 0}, {process_->output_descriptor(), POLLIN, 0}}};
      ::poll(watched.data(), watched.size(), kInterruptInterval);
      check_interrupt();
      process_->collect();
    }
  }

  Descriptor socket_;
  std::unique_ptr<Process> process_;
  Clock::time_point start_;
  double seconds_ = 0;
};

PythonReference::PythonReference(const std::string& preferred) {
  const std::string named = environment_variable("SHAPEWRIGHT_PYTHON");
  std::vector<std::string> tried;
  for (const std::string& candidate :
       named.empty() ? interpreters(preferred) : std::vector{named}) {
    try {
      server_ = std::make_unique<Server>(candidate);
      return;
    } catch (const Error& error) {
      const std::string why = error.what();
      tried.push_back(why.empty() ? candidate : fmt::format("{} ({})", candidate, why));
    }
  }
  throw Error(fmt::format(
      "the reference needs a Python with NumPy: run `pip install numpy`, or name an interpreter "
      "in SHAPEWRIGHT_PYTHON; {}",
      tried.empty() ? "no python3 was found" : "tried " + list_some(tried, 4)));
}

PythonReference::~PythonReference() = default;

void PythonReference::load(const ReferenceSpec& reference) {
  try {
    server_->allow(kLoadSeconds);
    server_->send(request_for(reference));
    const json answer = server_->receive();
    if (answer.contains("error")) {
      throw FileError(fmt::format("cannot load the reference: {}: {}", answer.value("where", ""),
                                  answer.value("error", "")));
    }
  } catch (const Lost& lost) {
    throw FileError(fmt::format("loading {} {}", quote(reference.file), lost.what()));
  }
}

Expected PythonReference::call(const ReferenceSpec& reference, const Description& op,
                               const Call& call, double seconds) {
  const std::scoped_lock lock(mutex_);
  // The case that lost it says so, and ends the sweep.
  if (!server_) return {};
  Expected result;
  const auto fail = [&](const std::string& where, const std::string& what) {
    result.failure = {"reference-failed", Severity::kError, where, "the reference " + what,
                      "mend it, or limit the description to what it takes"};
  };
  try {
    server_->allow(seconds);
    server_->send(request_for(reference, op, call));
    for (const Operand& input : call.inputs) {
      const std::size_t size = byte_size(input.dtype, input.shape);
      if (input.dtype == for_numpy(input.dtype) || size == 0) {
        server_->write(input.data, size);
        continue;
      }
      const Tensor narrow(input.dtype, input.shape);
      std::memcpy(narrow.data(), input.data, size);
      const Tensor wide = convert_values(narrow, for_numpy(input.dtype));
      server_->write(wide.data(), byte_size(wide.dtype(), wide.shape()));
    }
    const json answer = server_->receive();
    if (answer.contains("error")) fail(answer.value("where", ""), answer.value("error", ""));
    for (const json& shape : answer.value("shapes", json::array())) {
      const Tensor output(for_numpy(call.outputs.at(result.outputs.size()).dtype),
                          shape.get<Sizes>());
      server_->read(output.data(), byte_size(output.dtype(), output.shape()));
      result.outputs.emplace_back(output);
    }
    result.printed = server_->printed();
  } catch (const Lost& lost) {
    fail(fs::absolute(reference.file).string(), lost.what());
    result.printed = server_->printed();
    result.is_lost = true;
    server_.reset();
  }
  return result;
}

}  // namespace shapewright::opkit::test
