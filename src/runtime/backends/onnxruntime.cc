// ONNX Runtime's C API. The library is loaded when it is first needed, so that commands that run no
// model neither wait for it nor need it.

#include "shapewright/onnxruntime.h"

#include <onnxruntime_c_api.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include <fmt/core.h>

#include "base/shared_library.h"
#include "base/text.h"
#include "tensor/view.h"

namespace shapewright {
namespace {

// All that is used here is in release 1.14.
constexpr std::uint32_t kApiVersion = 14;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

const OrtApi& load_api(const std::string& chosen) {
  const char* named = std::getenv("SHAPEWRIGHT_ONNXRUNTIME");
  std::vector<std::string> paths{SHAPEWRIGHT_ONNXRUNTIME_LIBRARY, "libonnxruntime.so.1"};
  if (named != nullptr && *named != '\0') paths = {named};
  if (!chosen.empty()) paths = {chosen};
  const SharedLibrary library(paths);
  if (!library.problem().empty()) {
    throw BackendError(
        fmt::format("cannot load ONNX Runtime: {}; SHAPEWRIGHT_ONNXRUNTIME may name its library",
                    printable(library.problem())));
  }
  auto* const base = library.find<decltype(OrtGetApiBase)>("OrtGetApiBase");
  const OrtApi* api = base == nullptr ? nullptr : base()->GetApi(kApiVersion);
  if (api == nullptr)
    throw BackendError(quote(library.path()) + " is not ONNX Runtime 1.14 or later");
  return *api;
}

class OnnxRuntime final : public Backend {
 public:
  OnnxRuntime(std::string model, const OnnxRuntimeOptions& options)
      : api_(load_api(options.library)), model_(std::move(model)) {
    if (options.threads < 0) throw UsageError("the number of threads cannot be negative");
    // Failures come back as errors, and the library never prints.
    env_ = make(api_.ReleaseEnv, api_.CreateEnv, ORT_LOGGING_LEVEL_FATAL, "shapewright");
    memory_ = make(api_.ReleaseMemoryInfo, api_.CreateCpuMemoryInfo, OrtDeviceAllocator,
                   OrtMemTypeDefault);
    const auto settings = make(api_.ReleaseSessionOptions, api_.CreateSessionOptions);
    expect(api_.SetIntraOpNumThreads(settings.get(), options.threads));
    session_ =
        make(api_.ReleaseSession, api_.CreateSession, env_.get(), model_.c_str(), settings.get());
  }

  void check(const Plan& plan, bool /*is_geared*/) override { plan.check_model(model_); }

  void run(const Call& call) override {
    const Plan& plan = call.plan();
    Values inputs(api_);
    Values outputs(api_);
    for (std::size_t i = 0; i < plan.inputs().size(); ++i) {
      const TensorView& view = call.inputs()[i];
      inputs.add(plan.inputs()[i].name, wrap(view.data, view.dtype, view.shape));
    }
    std::vector<std::size_t> open;
    for (std::size_t o = 0; o < plan.outputs().size(); ++o) {
      const PlanOutput& output = plan.outputs()[o];
      const std::optional<Sizes>& shape = call.output_shape(o);
      if (is_written_in_place(plan, output, shape)) {
        outputs.add(output.name,
                    wrap(call.allocate_output(o, output.dtype, *shape), output.dtype, *shape));
      } else {
        outputs.add(output.name, {nullptr, api_.ReleaseValue});
        open.push_back(o);
      }
    }
    expect(api_.Run(session_.get(), nullptr, inputs.names.data(), inputs.values.data(),
                    inputs.values.size(), outputs.names.data(), outputs.names.size(),
                    outputs.values.data()));
    for (const std::size_t o : open) call.set_output(o, view_of(outputs.values[o]));
  }

 private:
  // As the two arrays that Run takes.
  struct Values {
    explicit Values(const OrtApi& functions) : api(functions) {}
    Values(const Values&) = delete;
    Values& operator=(const Values&) = delete;
    ~Values() { std::ranges::for_each(values, api.ReleaseValue); }

    void add(const std::string& name, Owned<OrtValue> value) {
      names.push_back(name.c_str());
      values.push_back(nullptr);
      values.back() = value.release();
    }

    const OrtApi& api;
    std::vector<const char*> names;
    std::vector<OrtValue*> values;
  };

  // ONNX Runtime answers an output that is also an input with that input, wherever it was told to.
  static bool is_written_in_place(const Plan& plan, const PlanOutput& output,
                                  const std::optional<Sizes>& shape) {
    return shape && std::ranges::count(*shape, -1) == 0 && output.dtype != DType::kUnknown &&
           std::ranges::count(plan.inputs(), output.name, &PlanInput::name) == 0 &&
           std::ranges::count(plan.outputs(), output.name, &PlanOutput::name) == 1;
  }

  void expect(OrtStatus* status) const {
    if (status == nullptr) return;
    const Owned<OrtStatus> owned(status, api_.ReleaseStatus);
    throw BackendError(fmt::format("ONNX Runtime failed on {}: {}", quote(model_),
                                   printable(trim(api_.GetErrorMessage(status)))));
  }

  template <class T, class Create, class... Arguments>
  Owned<T> make(void (*release)(T*), Create create, Arguments... arguments) const {
    T* made = nullptr;
    expect(create(arguments..., &made));
    return {made, release};
  }

  // DType is numbered as ONNX's element types are.
  Owned<OrtValue> wrap(const void* data, DType dtype, const Sizes& shape) const {
    return make(api_.ReleaseValue, api_.CreateTensorWithDataAsOrtValue, memory_.get(),
                const_cast<void*>(data), byte_size(dtype, shape), shape.data(), shape.size(),
                static_cast<ONNXTensorElementDataType>(dtype));
  }

  TensorView view_of(OrtValue* value) const {
    const auto info = make(api_.ReleaseTensorTypeAndShapeInfo, api_.GetTensorTypeAndShape, value);
    ONNXTensorElementDataType type{};
    std::size_t rank = 0;
    void* data = nullptr;
    expect(api_.GetTensorElementType(info.get(), &type));
    expect(api_.GetDimensionsCount(info.get(), &rank));
    Sizes shape(rank);
    expect(api_.GetDimensions(info.get(), shape.data(), rank));
    expect(api_.GetTensorMutableData(value, &data));
    return {data, static_cast<DType>(type), std::move(shape)};
  }

  const OrtApi& api_;
  std::string model_;
  Owned<OrtEnv> env_{nullptr, nullptr};
  Owned<OrtMemoryInfo> memory_{nullptr, nullptr};
  Owned<OrtSession> session_{nullptr, nullptr};
};

}  // namespace

bool has_onnxruntime() { return true; }

std::shared_ptr<Backend> onnxruntime_backend(const std::string& model,
                                             const OnnxRuntimeOptions& options) {
  return std::make_shared<OnnxRuntime>(model, options);
}

}  // namespace shapewright
