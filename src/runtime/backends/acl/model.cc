// A loaded .om file, as a Session's backend.

#include <algorithm>
#include <deque>
#include <mutex>

#include <fmt/core.h>

#include "base/text.h"
#include "program/plan_data.h"
#include "runtime/backends/acl/binding.h"
#include "runtime/backends/acl/dataset.h"
#include "runtime/backends/acl/description.h"
#include "runtime/backends/acl/device.h"
#include "shapewright/acl.h"
#include "tensor/view.h"

namespace shapewright {
namespace acl {
namespace {

class ModelId {
 public:
  ModelId(const Device& device, const std::string& path) : device_(device) {
    const Device::Scope scope(device);
    device.api().call(device.api().aclmdlLoadFromFile, path.c_str(), &id_);
  }
  ModelId(const ModelId&) = delete;
  ModelId& operator=(const ModelId&) = delete;
  ~ModelId() { device_.release(device_.api().aclmdlUnload, id_); }

  std::uint32_t get() const { return id_; }

 private:
  const Device& device_;
  std::uint32_t id_ = 0;
};

class Model final : public Backend {
 public:
  Model(const std::string& path, const AclOptions& options)
      : device_(std::make_shared<Device>(options, quote(path))),
        api_(device_->api()),
        pool_(device_, options.capacity),
        id_(*device_, path) {
    const Device::Scope scope(*device_);
    const Owned<aclmdlDesc> desc = api_.make(api_.aclmdlDestroyDesc, api_.aclmdlCreateDesc);
    api_.call(api_.aclmdlGetDesc, desc.get(), id_.get());
    model_ = describe(api_, desc.get());
    for (const Port& port : model_.inputs) input_labels_.push_back(label("input", port));
    for (const Port& port : model_.outputs) output_labels_.push_back(label("output", port));
    is_dense_.resize(model_.outputs.size());
    if (model_.gear_input) gear_input_ = pool_.acquire(model_.gear_input_bytes, "the gear input");
    read_gear_outputs(desc.get());
  }

  void check(const Plan& plan, bool is_geared) override {
    const std::lock_guard lock(mutex_);
    binding_for(plan, is_geared);
  }

  void run(const Call& call) override {
    // ACL asks that one model's copies and execution be a single step for each thread.
    const std::lock_guard lock(mutex_);
    const Binding& binding = binding_for(call.plan(), call.gear().has_value());
    const Gear* gear = nullptr;
    if (model_.sizing != Sizing::kRange)
      gear = &model_.gears[call.gear() ? binding.gears[*call.gear()] : 0];

    const Device::Scope scope(*device_);
    Dataset inputs(*device_);
    Dataset outputs(*device_);
    fill(inputs, [&](std::size_t i) { add_input(inputs, i, call.inputs()[binding.inputs[i]]); });
    for (std::size_t o = 0; o < model_.outputs.size(); ++o)
      add_output(outputs, o, call.output_shape(binding.outputs[o]));
    if (gear != nullptr) select(*gear, inputs);
    api_.call(api_.aclmdlExecute, id_.get(), inputs.get(), outputs.get());
    for (std::size_t o = 0; o < model_.outputs.size(); ++o) {
      Port result = gear != nullptr ? model_.outputs[o] : outputs.result(o, model_.outputs[o]);
      if (gear != nullptr) result.dims = gear->outputs[o];
      is_dense_[o] = to_format(result.format) == Format::kNd;
      deliver(call, binding, outputs, o, result);
    }
  }

 private:
  // Sessions with different plans may share a backend, and it does not learn when one ends.
  static constexpr std::size_t kMostBindings = 16;

  struct Bound {
    Plan plan;
    bool is_geared;
    Binding binding;
  };

  static std::string label(std::string_view kind, const Port& port) {
    return fmt::format("the device's {} {}", kind, quote(port.name));
  }

  const Binding& binding_for(const Plan& plan, bool is_geared) {
    for (const Bound& bound : bindings_) {
      if (&data_of(bound.plan) == &data_of(plan) && bound.is_geared == is_geared)
        return bound.binding;
    }
    bindings_.push_front({plan, is_geared, bind_plan(model_, plan, is_geared, api_.subject())});
    if (bindings_.size() > kMostBindings) bindings_.pop_back();
    return bindings_.front().binding;
  }

  // Setting each gear once, without a run, lets check() see every output's dims.
  void read_gear_outputs(aclmdlDesc* desc) {
    for (Gear& gear : model_.gears) {
      Dataset inputs(*device_);
      fill(inputs, [&](std::size_t /*input*/) { inputs.add(nullptr, 0); });
      select(gear, inputs);
      gear.outputs = current_output_dims(api_, desc);
    }
  }

  // Calls `add` for each input, and puts the gear input in its place among them.
  template <class Add>
  void fill(Dataset& inputs, Add add) const {
    for (std::size_t i = 0; i <= model_.inputs.size(); ++i) {
      if (i == model_.gear_input) inputs.add(gear_input_.data(), model_.gear_input_bytes);
      if (i < model_.inputs.size()) add(i);
    }
  }

  void add_input(Dataset& inputs, std::size_t i, const TensorView& view) const {
    const Port& port = model_.inputs[i];
    const bool is_range = model_.sizing == Sizing::kRange;
    const std::size_t bytes = byte_size(view.dtype, view.shape);
    const std::size_t room = is_range ? bytes : port.bytes;
    if (bytes > room || (port.has_rank() && !fits(port.dims, view.shape))) {
      throw BackendError(fmt::format("{} cannot take {} for its input {}, which is {}",
                                     api_.subject(), bracketed(view.shape), quote(port.name),
                                     bracketed(port.dims)));
    }
    PooledBuffer buffer = pool_.acquire(room, input_labels_[i]);
    device_->upload(buffer.data(), room, view.data, bytes);
    inputs.add(std::move(buffer), room);
    if (is_range)
      inputs.set_shape(i, port.dtype,
                       view.shape.empty() && port.has_rank() ? port.dims : view.shape);
  }

  void add_output(Dataset& outputs, std::size_t o, const std::optional<Sizes>& expected) const {
    const Port& port = model_.outputs[o];
    std::size_t room = port.bytes;
    const bool is_range = model_.sizing == Sizing::kRange;
    // A range model is described without its device formats and their padding, and its kernels
    // write to a buffer before ACL checks the size.
    if (is_range && !is_dense_[o]) return outputs.add(nullptr, 0);
    if (is_range && room == 0) {
      if (!expected || std::ranges::count(*expected, -1) > 0) return outputs.add(nullptr, 0);
      // The executor may count the slack that kernels are allowed to touch.
      room = device_->footprint(byte_size(to_dtype(port.dtype), *expected));
    }
    outputs.add(pool_.acquire(room, output_labels_[o]), room);
  }

  void select(const Gear& gear, const Dataset& inputs) const {
    if (!model_.gear_input) return;
    const std::size_t index = *model_.gear_input;
    const Sizes& values = gear.values;
    if (model_.sizing == Sizing::kBatch) {
      api_.call(api_.aclmdlSetDynamicBatchSize, id_.get(), inputs.get(), index, values[0]);
    } else if (model_.sizing == Sizing::kImage) {
      api_.call(api_.aclmdlSetDynamicHWSize, id_.get(), inputs.get(), index, values[0], values[1]);
    } else {
      aclmdlIODims dims{.dimCount = values.size()};
      std::ranges::copy(values, dims.dims);
      api_.call(api_.aclmdlSetInputDynamicDims, id_.get(), inputs.get(), index, &dims);
    }
  }

  // The result is dense, at the start of a buffer that may be far larger.
  void deliver(const Call& call, const Binding& binding, const Dataset& outputs, std::size_t o,
               Port& result) const {
    const std::optional<Sizes>& expected = call.output_shape(binding.outputs[o]);
    std::optional<Format> format = to_format(result.format);
    if (!format) {
      api_.fail(fmt::format("it gave {} in aclFormat {}, which cannot be restored",
                            quote(result.name), static_cast<int>(result.format)));
    }
    if (format == Format::kNd && expected) {
      if (binding.is_channels_last[o] || is_transposed(result.format, result.dims, *expected))
        format = Format::kNhwc;
      if (expected->empty() && fits(result.dims, *expected)) result.dims.clear();
    }
    const DType dtype = to_dtype(result.dtype);
    void* host = call.allocate_output(binding.outputs[o], dtype, result.dims, *format);
    const std::size_t bytes = byte_size(dtype, result.dims);
    if (bytes > outputs.bytes(o)) {
      api_.fail(fmt::format("it gave {} the dims {}, which its {} bytes cannot hold",
                            quote(result.name), bracketed(result.dims), outputs.bytes(o)));
    }
    device_->download(host, outputs.data(o), bytes);
  }

  std::shared_ptr<Device> device_;
  const Api& api_;
  BufferPool pool_;
  // Only the setters write to it.
  PooledBuffer gear_input_;
  ModelId id_;
  Description model_;
  std::vector<std::string> input_labels_;
  std::vector<std::string> output_labels_;
  std::mutex mutex_;
  // For each output, whether a run has shown it to be in no device format.
  std::vector<bool> is_dense_;
  std::deque<Bound> bindings_;
};

}  // namespace
}  // namespace acl

std::shared_ptr<Backend> acl_backend(const std::string& model, const AclOptions& options) {
  return std::make_shared<acl::Model>(model, options);
}

}  // namespace shapewright
