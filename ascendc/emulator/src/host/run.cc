#include <algorithm>
#include <new>
#include <stdexcept>

#include "host/dtypes.h"
#include "host/node.h"
#include "host/variants.h"
#include "op_common/op_host/util/fp16.h"

namespace shapewright::emulator::host {
namespace {

using Memory = std::shared_ptr<GlobalMemory>;

Memory copy_to_memory(const void* data, size_t bytes, size_t capacity) {
  auto memory = std::make_shared<GlobalMemory>(capacity);
  if (bytes > 0) std::memcpy(memory->data(), data, bytes);
  return memory;
}

Memory allocate_for(const Tensor& tensor) {
  return std::make_shared<GlobalMemory>(*byte_size(tensor.shape, tensor.dtype));
}

/// The value has a type of its own, whose bytes are repeated whatever the tensor's dtype.
void fill_with(const ops::ScalarVar& value, GlobalMemory& memory) {
  constexpr size_t kWidths[] = {8, 8, 4, 4, 2, 2, 1, 1, 4, 2};
  const size_t width = kWidths[static_cast<size_t>(value.scalar_type)];
  auto bits = static_cast<uint64_t>(value.whole);
  if (value.scalar_type == ops::ScalarType::FLOAT32) std::memcpy(&bits, &value.real, width);
  if (value.scalar_type == ops::ScalarType::FLOAT16) bits = Ops::Base::fp16_t(value.real).val;
  if (bits == 0) return;
  for (size_t i = 0; i < memory.size(); ++i) memory.data()[i] = bits >> (8 * (i % width));
}

/// Gathers the memory that a kernel gets.
class Arguments {
 public:
  explicit Arguments(Node& node) : node_(node) {}

  void add_tensors() {
    for (Slot& input : node_.inputs) {
      if (!input.tensor.memory) input.tensor.memory = allocate_for(input.tensor);
    }
    std::vector<Role> roles;
    for (Slot& output : node_.outputs) roles.push_back(prepare_output(output));
    for (size_t port = 0; port < node_.places.size(); ++port) add_port(port, roles);
  }

  void add_memory(const std::string& name, const Memory& memory, Role role) {
    owned_.push_back(memory);
    pointers.push_back(declare(name, *memory, role, 1));
  }

  std::vector<Argument> declared;
  std::vector<uint8_t*> pointers;

 private:
  Role prepare_output(Slot& output) {
    Tensor& tensor = output.tensor;
    // An output with an input's name is that input. The caller's own is left as it was.
    size_t instance = &output - node_.outputs.data() - node_.places[output.port].GetInstanceStart();
    for (Slot& input : node_.inputs) {
      if (input.tensor.name != tensor.name || instance-- != 0 || tensor.memory) continue;
      const GlobalMemory& before = *input.tensor.memory;
      if (byte_size(tensor.shape, tensor.dtype) != before.size()) continue;
      tensor.memory = copy_to_memory(before.data(), before.size(), before.size());
      input.tensor.memory = tensor.memory;
    }
    if (tensor.memory) return Role::kUpdated;
    tensor.memory = allocate_for(tensor);
    return initialize(output) || output.is_upper_bound ? Role::kUpdated : Role::kOutput;
  }

  bool initialize(const Slot& output) {
    const PortDefinition& port = node_.op.ports[output.port];
    if (port.initial_values.empty()) return false;
    if (!node_.tiling.needs_atomic) {
      node_.findings.push_back(warning("bad-tiling", port.site,
                                       "the InitValue of " + port.name + " has no effect",
                                       "call SetNeedAtomic(true) in Tiling"));
      return false;
    }
    const std::vector<int>& dtypes = port.dtypes.values;
    const size_t k =
        std::find(dtypes.begin(), dtypes.end(), dtype_named(output.tensor.dtype)) - dtypes.begin();
    fill_with(port.initial_values[k < port.initial_values.size() ? k : 0], *output.tensor.memory);
    return true;
  }

  uint8_t* declare(const std::string& name, GlobalMemory& memory, Role role, size_t element_bytes) {
    const auto same = std::find_if(declared.begin(), declared.end(),
                                   [&](const Argument& other) { return other.memory == &memory; });
    if (same == declared.end()) {
      declared.push_back({name, &memory, role, element_bytes});
    } else if (role != Role::kInput) {
      same->role = Role::kUpdated;
    }
    return memory.data();
  }

  /// A dynamic port becomes the list that kernel_operator_list_tensor_intf.h describes.
  void add_port(size_t port, const std::vector<Role>& output_roles) {
    const bool is_input = port < node_.op.input_count();
    const bool is_list = node_.op.ports[port].presence == ops::DYNAMIC;
    const gert::AnchorInstanceInfo& place = node_.places[port];
    std::vector<uint64_t> list = {0};
    std::vector<uint8_t*> members;
    for (uint64_t i = 0; i < place.GetInstanceNum(); ++i) {
      const size_t index = place.GetInstanceStart() + i;
      const Tensor& tensor = (is_input ? node_.inputs : node_.outputs)[index].tensor;
      members.push_back(declare(tensor.name + (is_list ? "[" + std::to_string(i) + "]" : ""),
                                *tensor.memory, is_input ? Role::kInput : output_roles[index],
                                dtype_bytes(tensor.dtype)));
      list.push_back(i << 32 | tensor.shape.size());
      list.insert(list.end(), tensor.shape.begin(), tensor.shape.end());
    }
    if (!is_list) return pointers.push_back(members.empty() ? nullptr : members[0]);
    list[0] = list.size() * sizeof(uint64_t);
    for (uint8_t* member : members) list.push_back(reinterpret_cast<uintptr_t>(member));
    const size_t bytes = list.size() * sizeof(uint64_t);
    add_memory(node_.op.ports[port].name, copy_to_memory(list.data(), bytes, bytes), Role::kInput);
  }

  Node& node_;
  std::vector<Memory> owned_;
};

void check_runnable(Node& node, const RunOptions& options) {
  for (const Slot& input : node.inputs) {
    const Tensor& tensor = input.tensor;
    if (!tensor.memory && !options.timing_only && byte_size(tensor.shape, tensor.dtype) != 0) {
      throw std::invalid_argument("the input " + tensor.name + " has no memory");
    }
  }
  for (const std::vector<Slot>* slots : {&node.inputs, &node.outputs}) {
    for (const Slot& slot : *slots) {
      const PortDefinition& port = node.op.ports[slot.port];
      if (!slot.tensor.dtype.empty() && dtype_bytes(slot.tensor.dtype) == 0) {
        node.findings.push_back(error("unsupported-dtype", port.site,
                                      "tensors of " + slot.tensor.dtype + " are not emulated"));
      }
      if (port.shape_depends_on_compute) {
        node.findings.push_back(
            error("unsupported-call", port.site, "OutputShapeDependOnCompute is not emulated"));
      }
    }
  }
}

bool has_nothing_to_do(const Node& node) {
  const auto is_empty = [](const Slot& s) {
    return byte_size(s.tensor.shape, s.tensor.dtype) == 0;
  };
  return !node.op.launches_when_empty && !node.outputs.empty() &&
         std::all_of(node.outputs.begin(), node.outputs.end(), is_empty);
}

Report launch_node(Node& node, const Tiling& tiling, const KernelEntry& entry,
                   const RunOptions& options) {
  const size_t kept = node.soc->system_workspace_bytes;
  Arguments arguments(node);
  arguments.add_tensors();
  try {
    if (tiling.workspace_bytes > PTRDIFF_MAX) throw std::bad_alloc();
    const size_t bytes = std::max(tiling.workspace_bytes, kept) - kept;
    arguments.add_memory("workspace", std::make_shared<GlobalMemory>(bytes), Role::kWorkspace);
  } catch (const std::bad_alloc&) {
    node.findings.push_back(error(
        "bad-tiling", node.tiling.workspace_site,
        "a workspace of " + std::to_string(tiling.workspace_bytes) + " bytes cannot be allocated"));
    return {};
  }
  // A kernel's struct may end in padding that a host which appends its fields does not count.
  const size_t padded = (tiling.data.size() + 7) / 8 * 8;
  arguments.add_memory("tiling", copy_to_memory(tiling.data.data(), tiling.data.size(), padded),
                       Role::kInput);

  const Launch launch{node.soc, tiling.blocks, tiling.key, arguments.declared, options};
  // A core that is abandoned goes on using all of this.
  auto held = std::make_unique<std::pair<Arguments, KernelEntry>>(std::move(arguments), entry);
  Report report =
      run_kernel(launch, [call = held.get()] { call->second(call->first.pointers.data()); });
  // NOLINTNEXTLINE(bugprone-unused-return-value): it is never freed.
  if (report.abandoned) static_cast<void>(held.release());
  return report;
}

Finding missing_kernel(const Node& node, const Variant& variant) {
  return error(
      "missing-kernel", node.op.site,
      "no kernel of " + variant.op + " is there for " + variant.family + " with " +
          join(variant.dtypes) +
          (variant.tiling_key ? " and the key " + std::to_string(*variant.tiling_key) : ""));
}

}  // namespace
}  // namespace shapewright::emulator::host

namespace shapewright::emulator {

Tensor make_tensor(std::string name, std::string dtype, Sizes shape, const void* data,
                   size_t bytes) {
  host::dtype_named(dtype);
  if (dtype_bytes(dtype) == 0 || host::byte_size(shape, dtype) != bytes) {
    throw std::invalid_argument(name + " is given " + std::to_string(bytes) +
                                " bytes, which is not the size of " + dtype + " " +
                                host::to_text(shape));
  }
  return {std::move(name), std::move(dtype), std::move(shape),
          host::copy_to_memory(data, bytes, bytes)};
}

Result run(const Call& call, const KernelFinder& finder) {
  host::Node node(call);
  host::check_family(node);
  host::settle_outputs(node);
  host::check_runnable(node, call.options);
  Result result;
  if (!host::has_error(node.findings) && host::has_nothing_to_do(node)) {
    for (host::Slot& output : node.outputs)
      output.tensor.memory = host::allocate_for(output.tensor);
    result.report.finished = true;
  } else {
    result.tiling = host::tile_node(node, call.options);
    const Variant& variant = result.tiling.variant;
    if (!host::has_error(node.findings)) {
      if (const KernelEntry entry = finder ? finder(variant) : host::registered_kernel(variant)) {
        result.report = host::launch_node(node, result.tiling, entry, call.options);
      } else {
        node.findings.push_back(host::missing_kernel(node, variant));
      }
    }
  }
  for (const host::Slot& output : node.outputs) result.outputs.push_back(output.tensor);
  std::vector<Finding>& findings = result.report.findings;
  findings.insert(findings.begin(), node.findings.begin(), node.findings.end());
  return result;
}

}  // namespace shapewright::emulator
