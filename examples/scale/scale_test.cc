// Runs the operator in this folder on the emulator, and checks its output.

#include <cstdio>
#include <numeric>
#include <vector>

#include "shapewright/emulator/operator.h"

namespace emulator = shapewright::emulator;

int main() {
  std::vector<float> x(3 * 5001);
  std::iota(x.begin(), x.end(), 0.0F);

  emulator::Call call;
  call.op = "Scale";
  call.soc = "Ascend910B3";
  call.inputs = {emulator::make_tensor("x", "float32", {3, 5001}, x)};
  call.attributes = {{"factor", 0.5}};
  const emulator::Result result = emulator::run(call);

  for (const emulator::Finding& finding : result.report.findings)
    std::printf("%s:%d: %s\n", finding.file.c_str(), finding.line, finding.message.c_str());
  if (result.report.has_errors()) return 1;

  for (float& value : x) value *= 0.5F;
  const bool right = result.outputs[0].values<float>() == x;
  std::printf("%s on %u cores\n", right ? "right" : "wrong", result.tiling.blocks);
  return right ? 0 : 1;
}
