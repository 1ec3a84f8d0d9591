// What a Session costs by itself, and how it fares under load. Prints one JSON object.
//
//     benchmark_session [REQUESTS]

#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <string>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "allocation/counted_new.h"
#include "runtime/echo.h"

namespace shapewright::test {
namespace {

class IdleBackend : public Backend {
 public:
  void run(const Call& call) override {
    for (std::size_t o = 0; o < call.plan().outputs().size(); ++o)
      call.allocate_output(o, call.plan().outputs()[o].dtype, *call.output_shape(o));
  }
};

template <class Work>
double best_microseconds(const Work& work) {
  constexpr int kCalls = 2000;
  double best = 1e9;
  for (int round = 0; round < 50; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < kCalls; ++call) work();
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    best = std::min(best, time.count() / kCalls);
  }
  return best;
}

// The peer copies as many bytes as the request's inputs have, each in one piece.
std::string measure_path(const char* name, std::int64_t n, std::int64_t h, std::int64_t w) {
  const auto backend = std::make_shared<IdleBackend>();
  const Session session(echo_plan(), backend, {.dynamic = backend});
  const EchoRequest request(n, h, w);
  Response response;
  for (int warm = 0; warm < 3; ++warm) session.run(request.inputs, response);
  const std::size_t before = allocation_count();
  const double time = best_microseconds([&] { session.run(request.inputs, response); });
  const std::size_t allocations = allocation_count() - before;
  std::vector<float> x = request.x;
  std::vector<std::int64_t> ids = request.ids;
  const double copies = best_microseconds([&] {
    std::ranges::copy(request.x, x.begin());
    std::ranges::copy(request.ids, ids.begin());
    asm volatile("" : : "r"(x.data()), "r"(ids.data()) : "memory");
  });
  return fmt::format(R"("{}": {{"us": {}, "copy_us": {}, "allocations": {}}})", name, time, copies,
                     allocations);
}

// Resident memory would also follow how the threads' arenas happen to fragment.
std::size_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

void run(std::int64_t requests) {
  const std::array paths{measure_path("exact", 2, 8, 8), measure_path("padded", 2, 7, 7),
                         measure_path("dynamic", 5, 3, 3)};
  std::vector<std::size_t> heap;
  const StressResult result = stress(requests, 8, [&] { heap.push_back(heap_bytes()); });
  fmt::print(R"({{"paths": {{{}}}, "right": {}, "wrong": {}, "backend_failures": {}, )"
             R"("memory_failures": {}, "unprovoked": {}, "leaked_bytes": {}, "heap": [{}]}})"
             "\n",
             fmt::join(paths, ", "), result.right, result.wrong, result.backend_failures,
             result.memory_failures, result.unprovoked, result.leaked_bytes, fmt::join(heap, ", "));
}

}  // namespace
}  // namespace shapewright::test

int main(int argc, char** argv) {
  shapewright::test::run(argc > 1 ? std::stoll(argv[1]) : 1'000'000);
}
