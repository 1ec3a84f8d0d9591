// Loads an operator's host library and kernels into one process, and runs them: for the shapewright
// library over a socket, or on one saved case for a person with a debugger.

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "guard.h"
#include "opkit/compile/protocol.h"
#include "opkit/compile/wire.h"
#include "serve.h"

namespace shapewright::runner {
namespace {

// Fewer bytes if the other end closes first.
std::string receive(std::size_t size) {
  std::string bytes(size, '\0');
  std::size_t have = 0;
  while (have < size) {
    const ssize_t count = ::read(wire::kSocket, &bytes[have], size - have);
    if (count == 0 || (count < 0 && errno != EINTR)) break;
    if (count > 0) have += static_cast<std::size_t>(count);
  }
  bytes.resize(have);
  return bytes;
}

int serve_socket() {
  // A program that the operator starts must not keep the socket open after our death.
  ::fcntl(wire::kSocket, F_SETFD, FD_CLOEXEC);
  start_guard(wire::kSocket);
  while (true) {
    wire::Request request;
    try {
      const auto size = wire::Reader(receive(sizeof(std::size_t))).next<std::size_t>();
      wire::Reader(receive(size)).get(request);
    } catch (const wire::Malformed&) {
      return EXIT_SUCCESS;
    }
    const std::string reply = wire::pack(serve(request));
    std::fflush(nullptr);
    if (!wire::send_message(wire::kSocket, reply)) return EXIT_SUCCESS;
  }
}

bool read_case(const char* path, wire::Request& request) {
  std::FILE* file = std::fopen(path, "rb");
  if (file == nullptr) return false;
  std::string bytes;
  std::string chunk(std::size_t{1} << 16U, '\0');
  while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file))
    bytes.append(chunk, 0, count);
  std::fclose(file);
  if (!bytes.starts_with(wire::kCaseMagic)) return false;
  try {
    wire::Reader(std::string_view(bytes).substr(wire::kCaseMagic.size())).get(request);
  } catch (const wire::Malformed&) {
    return false;
  }
  return true;
}

int replay(const char* path) {
  wire::Request request;
  if (!read_case(path, request)) {
    std::fprintf(stderr, "error: cannot read a saved case from \"%s\"\n", path);
    return 2;
  }
  const wire::Reply reply = serve(request);
  if (reply.out_of_memory || !reply.misuse.empty()) {
    std::fprintf(stderr, "error: %s\n",
                 reply.out_of_memory ? "out of memory" : reply.misuse.c_str());
    return 2;
  }
  std::fputs(reply.printed.c_str(), stdout);
  bool failed = false;
  for (const wire::Finding& finding : reply.findings) {
    if (!finding.file.empty()) std::printf("%s:%d: ", finding.file.c_str(), finding.line);
    std::printf("%s[%s]: %s\n", finding.is_error ? "error" : "warning", finding.code.c_str(),
                finding.message.c_str());
    failed = failed || finding.is_error;
  }
  std::printf("%s %s\n", request.op.c_str(),
              reply.finished ? "ran to its end; its outputs were not compared" : "did not finish");
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace
}  // namespace shapewright::runner

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s CASEFILE\n", argv[0]);
    return 2;
  }
  // What was printed just before a crash is what matters most.
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  const bool serving = std::string_view(argv[1]) == "--serve";
  const int status =
      serving ? shapewright::runner::serve_socket() : shapewright::runner::replay(argv[1]);
  // A hung core may still be running, so no destructor may.
  ::_exit(status);
}
