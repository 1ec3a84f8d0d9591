#include "host/prototype.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "graph/utils/type_utils.h"
#include "host/dtypes.h"
#include "host/registry.h"

namespace shapewright::emulator::host {
namespace {

/// A capital starts a word after a small letter or a digit, or where a run of capitals gives way to
/// small letters: Conv2DCustom is conv2_d_custom, and LSTMCell is lstm_cell.
std::string snake_case(std::string_view name) {
  const auto at = [&](size_t i) { return i < name.size() ? static_cast<uint8_t>(name[i]) : 0; };
  std::string snake;
  for (size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && std::isupper(at(i)) && at(i - 1) != '_' &&
        (!std::isupper(at(i - 1)) || std::islower(at(i + 1)))) {
      snake += '_';
    }
    snake += static_cast<char>(std::tolower(at(i)));
  }
  return snake;
}

void add_ports(const std::list<ops::OpParamDef>& common, const std::list<ops::OpParamDef>& special,
               std::vector<PortDefinition>& ports) {
  const size_t first = ports.size();
  for (const ops::OpParamDef& def : common) ports.push_back(def.recorded);
  for (const ops::OpParamDef& def : special) {
    size_t i = first;
    while (i < ports.size() && ports[i].name != def.recorded.name) ++i;
    if (i == ports.size()) ports.emplace_back();
    ports[i] = def.recorded;
  }
}

AttributeValue default_of(const AttributeDefinition& attribute) {
  const std::string& type = attribute.type;
  const std::vector<int64_t>& integers = attribute.integers;
  if (type == "bool") return !integers.empty() && integers[0] != 0;
  if (type == "int") return integers.empty() ? 0 : integers[0];
  if (type == "float") return attribute.floats.empty() ? 0.0 : attribute.floats[0];
  if (type == "list_bool") return std::vector<bool>(integers.begin(), integers.end());
  if (type == "list_int") return integers;
  if (type == "list_float") {
    return std::vector<double>(attribute.floats.begin(), attribute.floats.end());
  }
  if (type == "list_list_int") return attribute.lists;
  return attribute.text;
}

void add_attribute(const AttributeDefinition& attribute, Operator& op) {
  if (attribute.type.empty()) {
    op.findings.push_back(error("bad-definition", attribute.site,
                                "the attribute " + attribute.name + " has no type",
                                "end its line with Int(), Float(), Bool(), String() or a list"));
  }
  op.attributes.push_back({attribute.name, attribute.type, std::nullopt});
  if (!attribute.is_required || attribute.has_default) {
    op.attributes.back().default_value = default_of(attribute);
  }
}

/// The IMPL_OP lines win.
void merge_callbacks(const Callbacks& from_definition, Callbacks& all) {
  const auto fill = [&](auto Callbacks::* member) {
    if ((all.*member).function == nullptr) all.*member = from_definition.*member;
  };
  fill(&Callbacks::infer_shape);
  fill(&Callbacks::infer_dtype);
  fill(&Callbacks::infer_range);
  fill(&Callbacks::tiling);
  fill(&Callbacks::tiling_parse);
}

Port describe_port(const Prototype& op, size_t index) {
  const PortDefinition& definition = op.ports[index];
  Port port;
  port.name = definition.name;
  if (definition.presence == ops::OPTIONAL) port.presence = Presence::kOptional;
  if (definition.presence == ops::DYNAMIC) port.presence = Presence::kDynamic;
  for (const Combination& combination : op.combinations) {
    port.dtypes.push_back(name_of_dtype(combination.dtypes[index]));
    port.formats.push_back(
        ge::TypeUtils::FormatToSerialString(static_cast<ge::Format>(combination.formats[index])));
  }
  return port;
}

void describe_ports(Prototype& op, size_t input_count) {
  Operator& description = op.description;
  op.combinations = combine(op.ports, input_count, description.findings);
  for (size_t i = 0; i < op.ports.size(); ++i) {
    (i < input_count ? description.inputs : description.outputs).push_back(describe_port(op, i));
    const std::optional<ops::DependScope>& scope = op.ports[i].value_scope;
    if (i >= input_count || !scope) continue;
    (scope == ops::DependScope::ALL ? op.callbacks.value_inputs : op.callbacks.tiling_value_inputs)
        .push_back(static_cast<int32_t>(i));
  }
  for (const auto* ports : {&op.callbacks.value_inputs, &op.callbacks.tiling_value_inputs}) {
    for (const int32_t port : *ports) {
      if (port >= 0 && static_cast<size_t>(port) < input_count) {
        description.inputs[port].value_dependent = true;
      }
    }
  }
}

void add_definition(const Registration& registration, const Soc* soc, Prototype& op) {
  Operator& description = op.description;
  const std::shared_ptr<ops::OpDef> definition =
      registration.make_definition(description.name.c_str());
  description.has_definition = true;
  op.site = registration.defined_at.back();
  op.launches_when_empty = definition->recorded_core.launches_when_empty;
  merge_callbacks(definition->recorded_core.recorded_callbacks, op.callbacks);

  std::map<std::string, ops::OpAICoreConfig>& configs = definition->recorded_core.recorded_configs;
  for (const auto& [family, make] : registration.configs) configs.emplace(family, make());
  for (const auto& entry : configs) description.families.push_back(entry.first);
  ops::OpAICoreConfig& config = configs[std::string(soc != nullptr ? soc->family : "")];
  const auto setting = [&](const char* key, std::string& value) {
    if (config.recorded_settings.contains(key)) value = config.recorded_settings[key];
  };
  setting("opFile.value", description.kernel_file);
  setting("opInterface.value", description.kernel_function);

  add_ports(definition->recorded_inputs, config.recorded_inputs, op.ports);
  const size_t input_count = op.ports.size();
  add_ports(definition->recorded_outputs, config.recorded_outputs, op.ports);
  describe_ports(op, input_count);
  for (const ops::OpAttrDef& attribute : definition->recorded_attributes) {
    add_attribute(attribute.recorded, description);
  }
  if (registration.defined_at.size() > 1) {
    const Site& first = registration.defined_at.front();
    description.findings.push_back(error(
        "bad-definition", op.site,
        description.name + " is also defined at " + first.file + ":" + std::to_string(first.line)));
  }
}

}  // namespace

Prototype make_prototype(std::string_view name, const Soc* soc) {
  const auto found = registrations().find(name);
  if (found == registrations().end()) {
    const std::string known = join(operators());
    throw std::invalid_argument("no operator is registered as \"" + std::string(name) + "\"" +
                                (known.empty() ? "" : "; there are " + known));
  }
  Prototype op;
  Operator& description = op.description;
  description.name = name;
  description.kernel_file = description.kernel_function = snake_case(name);
  op.callbacks = found->second.callbacks;
  if (found->second.make_definition != nullptr) add_definition(found->second, soc, op);

  const auto outputs = op.ports.begin() + static_cast<ptrdiff_t>(op.input_count());
  description.has_infer_shape =
      op.callbacks.infer_shape.function != nullptr ||
      (outputs != op.ports.end() &&
       std::all_of(outputs, op.ports.end(),
                   [](const PortDefinition& port) { return !port.shape_leader.empty(); }));
  description.has_infer_dtype = op.callbacks.infer_dtype.function != nullptr;
  description.has_infer_range = op.callbacks.infer_range.function != nullptr;
  description.has_tiling = op.callbacks.tiling.function != nullptr;
  return op;
}

}  // namespace shapewright::emulator::host

shapewright::emulator::Operator shapewright::emulator::describe(std::string_view op,
                                                                const Soc* soc) {
  return host::make_prototype(op, soc).description;
}
