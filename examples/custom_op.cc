// Teaches shapewright an operator of your own, then tries sizes on a model.
//
//     custom_op MODEL.onnx

#include <cstdint>
#include <iostream>
#include <memory>
#include <vector>

#include "shapewright/shapewright.h"

namespace sw = shapewright;

namespace {

// Joins each group of `factor` frames: [batch, frames, width] -> [batch, frames / factor, ...].
void infer_stack_frames(sw::InferContext& op) {
  const sw::Shape& x = op.shape(0, 3);
  const auto factor = op.attribute<std::int64_t>("factor");
  op.require(factor >= 1, "factor must be positive");
  op.require(sw::eq(sw::mod(x[1], factor), 0), "the frames must fill whole groups");
  op.set_shape(0, {x[0], sw::floor_div(x[1], factor), x[2] * factor});
}

int run(const char* path) {
  auto registry = std::make_shared<sw::Registry>();
  registry->add({.name = "StackFrames",
                 .domain = "com.example",
                 .inputs = {{"x", "T"}},
                 .outputs = {{"y", "T"}},
                 .attributes = {{"factor", std::int64_t{2}}},
                 .types = {{"T", {sw::DType::kFloat16, sw::DType::kFloat32}}},
                 .infer = infer_stack_frames});

  const sw::InferResult result = sw::Model::load(path).infer({.registry = registry});
  std::cout << sw::to_text(result);
  if (sw::has_errors(result.diagnostics)) return 1;

  sw::ShapeProgram program = sw::compile(result);
  for (const std::int64_t size : {64, 101}) {
    const std::vector<std::int64_t> sizes(program.input_symbol_count(), size);
    const sw::ShapeProgram::Violation* violation = program.run(sizes);
    std::cout << "every symbol at " << size << ": "
              << (violation == nullptr ? "legal" : "fails at " + violation->node) << '\n';
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc == 2) return run(argv[1]);
    std::cerr << "usage: custom_op MODEL.onnx\n";
  } catch (const sw::Error& error) {
    std::cerr << "error: " << error.what() << '\n';
  }
  return 2;
}
