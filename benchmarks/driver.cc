// The C++ half of the benchmarks, on the public API alone. Each command prints one JSON object, and
// fails if the work that it timed gave a wrong answer.
//
//     benchmark_driver infer MODEL REPEATS    load + inference
//     benchmark_driver resize MODEL REPEATS   all shapes for new sizes
//     benchmark_driver peak PROGRAM ARGS...   another program's peak memory

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>
#include <random>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "shapewright/model.h"
#include "shapewright/program.h"

namespace sw = shapewright;

namespace {

using Sizes = std::vector<std::int64_t>;

void expect(bool holds, const std::string& otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

template <class Work>
double best_seconds(int repeats, const Work& work) {
  std::chrono::duration<double> best(std::numeric_limits<double>::infinity());
  for (int i = 0; i < repeats; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

bool has_known_shape(const sw::TensorInfo& tensor) {
  return tensor.shape && std::ranges::all_of(*tensor.shape, &sw::Expr::is_known);
}

// The time includes freeing the model and the result, as the peers' does.
void time_inference(const std::string& path, int repeats) {
  const double seconds = best_seconds(repeats, [&] { sw::Model::load(path).infer(); });
  const sw::InferResult result = sw::Model::load(path).infer();
  expect(!sw::has_errors(result.diagnostics), "inference found errors");
  expect(std::ranges::any_of(result.outputs, has_known_shape), "no output got a shape");
  fmt::print("{{\"seconds\": {}, \"shaped\": {}}}\n", seconds,
             std::ranges::count_if(result.tensors, has_known_shape));
}

std::set<Sizes> draw_legal_sizes(sw::ShapeProgram& program) {
  constexpr auto kUsual = std::to_array({1, 2, 4, 8, 16, 32, 64, 128, 224, 256, 512, 3200, 16000});
  std::mt19937 random(1);
  std::set<Sizes> legal;
  Sizes sizes(program.input_symbol_count());
  for (int draw = 0; draw < 100'000 && legal.size() < 8; ++draw) {
    for (std::int64_t& size : sizes) size = kUsual[random() % kUsual.size()];
    if (program.run(sizes) == nullptr) legal.insert(sizes);
  }
  expect(!legal.empty(), "found no legal sizes");
  return legal;
}

// Every number that inference with these sizes finds, the program must give too. Returns the input
// shapes as JSON, for the peer.
std::string check_against_inference(const sw::Model& model, sw::ShapeProgram& program,
                                    const sw::InferResult& symbolic, const Sizes& sizes) {
  sw::InferOptions options;
  for (std::size_t i = 0; i < sizes.size(); ++i) options.dims[program.symbols()[i]] = sizes[i];
  const sw::InferResult concrete = model.infer(options);
  expect(!sw::has_errors(concrete.diagnostics), "the program accepts illegal sizes");
  program.run(sizes);
  for (std::size_t i = 0; i < concrete.tensors.size(); ++i) {
    const sw::TensorInfo& tensor = concrete.tensors[i];
    if (!tensor.shape || !has_known_shape(symbolic.tensors[i])) continue;
    const auto dims = program.shape(i);
    const auto agrees = [](sw::Expr expected, std::int64_t dim) {
      return expected.constant().value_or(dim) == dim;
    };
    expect(dims && std::ranges::equal(*tensor.shape, *dims, agrees),
           "the program and inference disagree on " + tensor.name);
  }
  std::vector<std::string> shapes;
  for (const sw::TensorInfo& input : concrete.inputs) {
    const auto dims = program.shape(program.tensor_index(input.name));
    shapes.push_back(dims ? fmt::format("[{}]", fmt::join(*dims, ", ")) : "null");
  }
  return fmt::format("[{}]", fmt::join(shapes, ", "));
}

void time_resizing(const std::string& path, int repeats) {
  const sw::Model model = sw::Model::load(path);
  const sw::InferResult symbolic = model.infer();
  sw::ShapeProgram program = sw::compile(symbolic);
  const std::set<Sizes> legal = draw_legal_sizes(program);
  std::vector<std::string> inputs;
  for (const Sizes& sizes : legal) {
    inputs.push_back(check_against_inference(model, program, symbolic, sizes));
  }

  constexpr int kRounds = 200;
  int refused = 0;
  const double seconds = best_seconds(repeats, [&] {
    for (int round = 0; round < kRounds; ++round) {
      for (const Sizes& sizes : legal) refused += program.run(sizes) == nullptr ? 0 : 1;
    }
  });
  expect(refused == 0, "the program refused legal sizes");
  fmt::print("{{\"seconds\": {}, \"inputs\": [{}]}}\n",
             seconds / kRounds / static_cast<double>(legal.size()), fmt::join(inputs, ", "));
}

// A child's peak counts the memory of the process that started it, so Python cannot measure this.
void measure_peak(char** command) {
  const pid_t child = ::fork();
  if (child == 0) {
    if (std::freopen("/dev/null", "w", stdout) != nullptr) ::execvp(command[0], command);
    ::_exit(127);
  }
  int status = 0;
  rusage usage{};
  expect(child > 0 && ::wait4(child, &status, 0, &usage) == child && status == 0,
         "the program failed");
  fmt::print("{{\"bytes\": {}}}\n", usage.ru_maxrss * 1024);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> args(argv + 1, argv + argc);
  try {
    if (args.size() >= 2 && args[0] == "peak") {
      measure_peak(argv + 2);
    } else if (args.size() == 3 && args[0] == "infer") {
      time_inference(args[1], std::max(std::stoi(args[2]), 1));
    } else if (args.size() == 3 && args[0] == "resize") {
      time_resizing(args[1], std::max(std::stoi(args[2]), 1));
    } else {
      fmt::print(stderr, "usage: benchmark_driver infer|resize MODEL REPEATS | peak PROGRAM...\n");
      return 2;
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", args[1], error.what());
    return 1;
  }
  return 0;
}
