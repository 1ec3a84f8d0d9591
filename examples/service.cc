// A service that links only the runtime: it loads a plan, and serves it with a backend of its own.
//
//     service MODEL.plan

#include <cstring>
#include <iostream>
#include <memory>
#include <vector>

#include "shapewright/session.h"

namespace sw = shapewright;

namespace {

// Answers with zeros. sw::acl_backend("model.om") and sw::onnxruntime_backend("model.onnx") are
// real ones.
class Zeros : public sw::Backend {
 public:
  void run(const sw::Call& call) override {
    for (std::size_t o = 0; o < call.plan().outputs().size(); ++o) {
      const sw::DType dtype = call.plan().outputs()[o].dtype;
      const sw::Sizes& shape = call.output_shape(o).value();
      std::int64_t bytes = sw::bit_width(dtype) / 8;
      for (const std::int64_t dim : shape) bytes *= dim;
      std::memset(call.allocate_output(o, dtype, shape), 0, static_cast<std::size_t>(bytes));
    }
  }
};

void serve(const char* path) {
  const sw::Session session(sw::Plan::load(path), std::make_shared<Zeros>());
  const std::vector<float> image(3 * 5 * 7);
  const std::vector<std::int64_t> ids(7);
  const std::vector<sw::Input> inputs{{"x", {image.data(), sw::DType::kFloat32, {1, 3, 5, 7}}},
                                      {"ids", {ids.data(), sw::DType::kInt64, {1, 7}}}};
  sw::Response response;
  session.run(inputs, response);
  std::cout << "gear " << *response.trace().gear << ", and y is " << response["y"].shape[3]
            << " wide\n"
            << sw::to_text(session.statistics());
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw sw::UsageError("usage: service MODEL.plan");
    serve(argv[1]);
    return 0;
  } catch (const sw::Error& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
