// Loading, describing and running models.

#include <algorithm>
#include <chrono>
#include <fstream>
#include <thread>

#include "state.h"

namespace stand_in {
namespace {

constexpr const char* kHiddenName = "ascend_mbatch_shape_data";
constexpr int kNd = 2;
constexpr int kAddressInvalid = 145011;
constexpr int kLengthInvalid = 145012;
constexpr int kNoGear = 145013;

struct IoDims {
  char name[128];
  std::size_t count;
  std::int64_t dims[128];
};

template <std::size_t Width>
struct GearTable {
  std::size_t count;
  std::uint64_t gears[128][Width];
};

void write(const Dims& dims, void* to) {
  auto* const io = static_cast<IoDims*>(to);
  io->count = dims.size();
  std::ranges::copy(dims, io->dims);
}

template <std::size_t Width>
void list_gears(const Om& om, const std::string& mode, void* to) {
  auto* const table = static_cast<GearTable<Width>*>(to);
  table->count = om.mode == mode ? om.gears.size() : 0;
  for (std::size_t g = 0; g < table->count; ++g) std::ranges::copy(om.gears[g], table->gears[g]);
}

Model& loaded(std::uint32_t id) {
  require(state().models.contains(id), 145003, "a model must be loaded");
  return state().models.at(id);
}

Model& idle(std::uint32_t id) {
  Model& model = loaded(id);
  require(context() == model.context, 107004, "a model must be used in the context that loaded it");
  require(!model.is_running, 500002, "a model must be used by one thread at a time");
  return model;
}

Model& described(const void* desc) { return loaded(live(state().model_descs, desc)); }

// ACL's index of an input, which counts the hidden one.
std::size_t slot_of(const Om& om, std::size_t input) {
  return input + (om.hidden && *om.hidden <= input ? 1 : 0);
}

std::size_t input_count(const Om& om) { return om.inputs.size() + (om.hidden ? 1 : 0); }

// The most that any run needs, or 0 if that is open.
template <class DimsOf>
std::size_t most_bytes(const Om& om, std::size_t input, DimsOf dims_of) {
  const int dtype = om.inputs[input].dtype;
  if (om.gears.empty()) return size_in_bytes(dtype, dims_of(om.inputs[input].most));
  std::size_t bytes = 0;
  for (std::size_t g = 0; g < om.gears.size(); ++g)
    bytes = std::max(bytes, size_in_bytes(dtype, dims_of(om.shapes(g)[input])));
  return bytes;
}

struct Port {
  const char* name;
  int dtype;
  int format;
  Dims dims;
  std::size_t bytes;
};

Port input_port(const Om& om, std::size_t slot) {
  require(slot < input_count(om), kInvalidParam, "an input must exist");
  if (slot == om.hidden) {
    const Dims dims{static_cast<std::int64_t>(om.gears[0].size())};
    return {kHiddenName, 9, 2, dims, size_in_bytes(9, dims)};
  }
  const std::size_t index = slot - (om.hidden && *om.hidden < slot ? 1 : 0);
  const Input& input = om.inputs[index];
  return {input.name.c_str(), input.dtype, 0, input.dims,
          most_bytes(om, index, [](const Dims& dims) { return dims; })};
}

Port output_port(const Om& om, std::size_t index, std::optional<std::size_t> gear = {}) {
  require(index < om.outputs.size(), kInvalidParam, "an output must exist");
  Output output = om.outputs[index];
  // Only a run tells a range model's device formats.
  if (om.is_range() && output.layout > kNd) output.label = output.layout = kNd;
  const auto dims_of = [&](const Dims& input) { return om.output_dims(output, input); };
  return {om.outputs[index].name.c_str(), om.inputs[output.input].dtype, output.label,
          dims_of(om.shapes(gear.value_or(om.largest_gear()))[output.input]),
          most_bytes(om, output.input, dims_of)};
}

Buffer& buffer_of(const Dataset& dataset, std::size_t index) {
  return live(state().buffers, dataset.buffers[index]);
}

void check_hidden(const Om& om, const Dataset& inputs) {
  require(*om.hidden < inputs.buffers.size(), kInvalidParam, "the gear input must be present");
  const Buffer& buffer = buffer_of(inputs, *om.hidden);
  require(buffer.data != nullptr, kAddressInvalid, "the gear input must be allocated");
  require(buffer.size >= input_port(om, *om.hidden).bytes, kLengthInvalid,
          "the gear input must have its size");
  Block& block = block_at(buffer.data, buffer.size);
  require(!block.was_written, kInvalidParam, "the gear input must not be written");
  block.is_hidden = true;
}

void set_gear(std::uint32_t id, void* handle, std::size_t slot, const std::string& mode,
              const Dims& values) {
  Model& model = idle(id);
  const Om& om = model.om;
  Dataset& inputs = live(state().datasets, handle);
  require(om.mode == mode && slot == om.hidden, kInvalidParam, "a setter must suit the model");
  check_hidden(om, inputs);
  if (mode == "dims") {
    std::vector<Dims> declared;
    for (const Input& input : om.inputs) declared.push_back(input.dims);
    const auto agree = [](std::int64_t dim, std::int64_t size) { return dim < 0 || dim == size; };
    require(std::ranges::equal(om.joined(declared), values, agree), kLengthInvalid,
            "the dims must be those of every input, in the order of --input_shape");
  }
  for (std::size_t g = 0; g < om.gears.size(); ++g) {
    if (values != (mode == "dims" ? om.joined(om.shapes(g)) : om.gears[g])) continue;
    inputs.gear = model.gear = g;
    return;
  }
  require(false, kNoGear, "the size must be a gear");
}

Dims range_dims(const Input& input, const Dataset& inputs, std::size_t slot) {
  const Dims dims = inputs.descs.contains(slot) ? inputs.descs.at(slot).dims : input.dims;
  require(std::ranges::count(dims, -1) == 0, kInvalidParam, "a range input must be given dims");
  bool is_inside = dims.size() == input.dims.size();
  for (std::size_t axis = 0; is_inside && axis < dims.size(); ++axis) {
    is_inside =
        dims[axis] >= input.least[axis] && (input.most[axis] < 0 || dims[axis] <= input.most[axis]);
  }
  if (!is_inside) throw Refusal{kInvalidParam, input.name + " is out of range"};
  return dims;
}

std::vector<Array> read_inputs(const Om& om, const Dataset& inputs) {
  require(inputs.buffers.size() == input_count(om), kInvalidParam, "every input must be present");
  require(om.is_range() || inputs.descs.empty(), kInvalidParam, "only ranges take tensor descs");
  if (om.hidden) check_hidden(om, inputs);
  const std::vector<Dims> shapes = om.shapes(inputs.gear.value_or(om.largest_gear()));
  std::vector<Array> arrays;
  for (std::size_t i = 0; i < om.inputs.size(); ++i) {
    const std::size_t slot = slot_of(om, i);
    const Buffer& buffer = buffer_of(inputs, slot);
    const Dims dims = om.is_range() ? range_dims(om.inputs[i], inputs, slot) : shapes[i];
    const std::size_t bytes = size_in_bytes(om.inputs[i].dtype, dims);
    require(buffer.size >= (om.is_range() ? bytes : input_port(om, slot).bytes), kInvalidParam,
            "an input's buffer must be large enough");
    const auto first = block_at(buffer.data, buffer.size).bytes.begin();
    arrays.push_back({dims, Bytes(first, first + bytes)});
  }
  return arrays;
}

void write_outputs(const Om& om, const std::vector<Array>& inputs, Dataset& outputs) {
  require(outputs.buffers.size() == om.outputs.size(), kInvalidParam,
          "every output needs a buffer");
  for (std::size_t o = 0; o < om.outputs.size(); ++o) {
    const Port port = output_port(om, o);
    const Array result = om.compute(om.outputs[o], inputs[om.outputs[o].input]);
    const std::size_t needed = std::max(port.bytes, result.bytes.size());
    Buffer& buffer = buffer_of(outputs, o);
    if (buffer.data == nullptr && buffer.size == 0) buffer = {allocate(needed), needed};
    require(buffer.size >= needed, kInvalidParam, "an output's buffer must be large enough");
    Bytes& bytes = block_at(buffer.data, buffer.size).bytes;
    std::ranges::fill(bytes, 0x7B);
    std::ranges::copy(result.bytes, bytes.begin());
    if (om.is_range()) outputs.descs[o] = {port.dtype, om.outputs[o].label, result.dims};
  }
}

void require_reserved(std::size_t index) {
  require(index == SIZE_MAX, kInvalidParam, "a reserved index must be -1");
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): ACL's own names.
extern "C" {

int aclmdlLoadFromFile(const char* path, std::uint32_t* id) {
  return serve(__func__, [&] {
    void* const owner = context();
    std::ifstream file(path);
    if (!file) throw Refusal{145002, "cannot open the file"};
    std::optional<Om> om = read_om(file);
    if (!om) throw Refusal{145006, "not a model"};
    state().models.emplace(*id = state().next_model++, Model{std::move(*om), owner});
  });
}

int aclmdlUnload(std::uint32_t id) {
  return serve(__func__, [&] {
    idle(id);
    state().models.erase(id);
  });
}

int aclmdlExecute(std::uint32_t id, const void* inputs, void* outputs) {
  return serve(__func__, [&] {
    Model& model = idle(id);
    // Long enough for another thread to be caught using the model.
    model.is_running = true;
    state().mutex.unlock();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    state().mutex.lock();
    model.is_running = false;
    write_outputs(model.om, read_inputs(model.om, live(state().datasets, inputs)),
                  live(state().datasets, outputs));
    // A failure that comes after outputs have been allocated.
    enter("aclmdlExecute's end");
  });
}

int aclmdlSetDynamicBatchSize(std::uint32_t id, void* inputs, std::size_t slot,
                              std::uint64_t batch) {
  return serve(__func__, [&] {
    require(batch > 0, kInvalidParam, "a batch must not be 0");
    set_gear(id, inputs, slot, "batch", {static_cast<std::int64_t>(batch)});
  });
}

int aclmdlSetDynamicHWSize(std::uint32_t id, void* inputs, std::size_t slot, std::uint64_t height,
                           std::uint64_t width) {
  return serve(__func__, [&] {
    set_gear(id, inputs, slot, "image",
             {static_cast<std::int64_t>(height), static_cast<std::int64_t>(width)});
  });
}

int aclmdlSetInputDynamicDims(std::uint32_t id, void* inputs, std::size_t slot, const void* dims) {
  return serve(__func__, [&] {
    const auto* io = static_cast<const IoDims*>(dims);
    require(io->count <= 128, kInvalidParam, "there can be 128 dims at most");
    set_gear(id, inputs, slot, "dims", Dims(io->dims, io->dims + io->count));
  });
}

int aclmdlGetDesc(void* desc, std::uint32_t id) {
  return serve(__func__, [&] {
    loaded(id);
    live(state().model_descs, desc) = id;
  });
}

std::size_t aclmdlGetNumInputs(void* desc) {
  return serve(__func__, [&] { return input_count(described(desc).om); });
}

std::size_t aclmdlGetNumOutputs(void* desc) {
  return serve(__func__, [&] { return described(desc).om.outputs.size(); });
}

std::size_t aclmdlGetInputSizeByIndex(void* desc, std::size_t index) {
  return serve(__func__, [&] { return input_port(described(desc).om, index).bytes; });
}

std::size_t aclmdlGetOutputSizeByIndex(void* desc, std::size_t index) {
  return serve(__func__, [&] { return output_port(described(desc).om, index).bytes; });
}

const char* aclmdlGetInputNameByIndex(const void* desc, std::size_t index) {
  return serve(__func__, [&] { return input_port(described(desc).om, index).name; });
}

const char* aclmdlGetOutputNameByIndex(const void* desc, std::size_t index) {
  return serve(__func__, [&] { return output_port(described(desc).om, index).name; });
}

int aclmdlGetInputDataType(const void* desc, std::size_t index) {
  return serve(__func__, [&] { return input_port(described(desc).om, index).dtype; });
}

int aclmdlGetOutputDataType(const void* desc, std::size_t index) {
  return serve(__func__, [&] { return output_port(described(desc).om, index).dtype; });
}

int aclmdlGetInputFormat(const void* desc, std::size_t index) {
  return serve(__func__, [&] { return input_port(described(desc).om, index).format; });
}

int aclmdlGetOutputFormat(const void* desc, std::size_t index) {
  return serve(__func__, [&] { return output_port(described(desc).om, index).format; });
}

int aclmdlGetInputDims(const void* desc, std::size_t index, void* dims) {
  return serve(__func__, [&] { write(input_port(described(desc).om, index).dims, dims); });
}

int aclmdlGetOutputDims(const void* desc, std::size_t index, void* dims) {
  return serve(__func__, [&] { write(output_port(described(desc).om, index).dims, dims); });
}

int aclmdlGetCurOutputDims(const void* desc, std::size_t index, void* dims) {
  return serve(__func__, [&] {
    const Model& model = described(desc);
    if (model.om.is_range()) throw Refusal{200001, "a range model has no current dims"};
    write(output_port(model.om, index, model.gear).dims, dims);
  });
}

int aclmdlGetInputIndexByName(const void* desc, const char* name, std::size_t* index) {
  return serve(__func__, [&] {
    const Om& om = described(desc).om;
    for (*index = 0; *index < input_count(om); ++*index) {
      if (std::string(name) == input_port(om, *index).name) return;
    }
    throw Refusal{kInvalidParam, "no such input"};
  });
}

int aclmdlGetDynamicBatch(const void* desc, void* gears) {
  return serve(__func__, [&] { list_gears<1>(described(desc).om, "batch", gears); });
}

int aclmdlGetDynamicHW(const void* desc, std::size_t reserved, void* gears) {
  return serve(__func__, [&] {
    require_reserved(reserved);
    list_gears<2>(described(desc).om, "image", gears);
  });
}

int aclmdlGetInputDynamicGearCount(const void* desc, std::size_t reserved, std::size_t* count) {
  return serve(__func__, [&] {
    require_reserved(reserved);
    const Om& om = described(desc).om;
    *count = om.mode == "dims" ? om.gears.size() : 0;
  });
}

int aclmdlGetInputDynamicDims(const void* desc, std::size_t reserved, void* gears,
                              std::size_t count) {
  return serve(__func__, [&] {
    require_reserved(reserved);
    const Om& om = described(desc).om;
    require(om.mode == "dims" && count == om.gears.size(), kInvalidParam,
            "the count of gears must be the model's");
    for (std::size_t g = 0; g < count; ++g)
      write(om.joined(om.shapes(g)), static_cast<IoDims*>(gears) + g);
  });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace stand_in
