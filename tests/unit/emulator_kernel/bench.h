#pragma once

// A launch with one input, one output and a workspace, for kernels written as lambdas.

#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "kernel_operator.h"
#include "shapewright/emulator/launch.h"

namespace shapewright::emulator {

using namespace AscendC;

struct Conditions {
  const char* soc = "Ascend910B3";
  std::uint32_t blocks = 1;
  bool strict = false;
  /// Whether the kernel must write all of `y`.
  bool fills = false;
  /// Of `x`, `y` and the workspace, in floats. `x` holds 0, 1, 2 and so on.
  std::size_t elements = 1024;
  bool timing_only = false;
  bool trace = false;
  double seconds = 60;
};

/// What a kernel is given.
struct Bench {
  /// A tensor of its own, never written.
  template <class T = float>
  LocalTensor<T> blank(std::uint32_t elements = 256) {
    TBuf<> temporary;
    pipe.InitBuffer(temporary, elements * sizeof(T));
    return temporary.Get<T>();
  }

  template <class T>
  LocalTensor<T> holding(const std::vector<T>& values) {
    const LocalTensor<T> tensor = blank<T>(values.size());
    for (std::uint32_t at = 0; at < values.size(); ++at) tensor.SetValue(at, values[at]);
    PipeBarrier<PIPE_ALL>();
    return tensor;
  }

  template <class T = float>
  LocalTensor<T> filled(float value, std::uint32_t elements = 256) {
    return holding(std::vector<T>(elements, static_cast<T>(value)));
  }

  template <class T = float>
  LocalTensor<T> counting(std::uint32_t elements = 256) {
    std::vector<T> values;
    for (std::uint32_t at = 0; at < elements; ++at) values.push_back(static_cast<T>(at));
    return holding(values);
  }

  /// Copies to the start of `y`, in good order.
  void output(const LocalTensor<float>& tensor, std::uint32_t elements) {
    PipeBarrier<PIPE_ALL>();
    DataCopy(y, tensor, elements);
    PipeBarrier<PIPE_ALL>();
  }

  TPipe pipe;
  GlobalTensor<float> x, y, workspace;
};

template <class T>
std::vector<double> values_of(const LocalTensor<T>& tensor, std::uint32_t count) {
  PipeBarrier<PIPE_ALL>();
  std::vector<double> values;
  for (std::uint32_t at = 0; at < count; ++at)
    values.push_back(static_cast<double>(tensor.GetValue(at)));
  PipeBarrier<PIPE_ALL>();
  return values;
}

struct Outcome : Report {
  std::vector<float> y;

  std::string text() const {
    std::string all;
    for (const Finding& finding : findings)
      all += finding.code + " at " + std::to_string(finding.line) + ": " + finding.message + "\n";
    return all;
  }
};

inline Outcome run(const std::function<void(Bench&)>& kernel, const Conditions& setup = {}) {
  const std::size_t bytes = setup.elements * sizeof(float);
  const GlobalMemory x(bytes);
  const GlobalMemory y(bytes);
  const GlobalMemory workspace(bytes);
  const auto floats = [](const GlobalMemory& memory) {
    return reinterpret_cast<float*>(memory.data());
  };
  for (std::size_t at = 0; !setup.timing_only && at < setup.elements; ++at)
    floats(x)[at] = static_cast<float>(at);
  const Launch launch = {.soc = find_soc(setup.soc),
                         .blocks = setup.blocks,
                         .tiling_key = 7,
                         .arguments = {{"x", &x, Role::kInput, 4},
                                       {"y", &y, setup.fills ? Role::kOutput : Role::kUpdated, 4},
                                       {"workspace", &workspace, Role::kWorkspace}},
                         .options = {setup.strict, setup.timing_only, setup.trace, setup.seconds}};
  Outcome outcome{run_kernel(launch, [&] {
    Bench bench;
    bench.x.SetGlobalBuffer(floats(x));
    bench.y.SetGlobalBuffer(floats(y));
    bench.workspace.SetGlobalBuffer(floats(workspace));
    kernel(bench);
  })};
  if (!setup.timing_only) outcome.y.assign(floats(y), floats(y) + setup.elements);
  return outcome;
}

/// Runs a kernel that must raise no finding.
inline Outcome run_clean(const std::function<void(Bench&)>& kernel, const Conditions& setup = {}) {
  Outcome outcome = run(kernel, setup);
  EXPECT_EQ(outcome.text(), "");
  EXPECT_TRUE(outcome.finished);
  return outcome;
}

}  // namespace shapewright::emulator
