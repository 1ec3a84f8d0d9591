#include "host/variants.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "host/dtypes.h"
#include "host/tiling_structs.h"

namespace shapewright::emulator::host {
namespace {

std::vector<std::pair<Variant, KernelEntry>>& kernel_registry() {
  static std::vector<std::pair<Variant, KernelEntry>> all;
  return all;
}

std::string define(const std::string& name, const std::string& value) {
  return "#define " + name + " " + value + "\n";
}

std::string kernel_macros(const Prototype& op, const Soc& soc, const Combination& combination) {
  std::string text = define("__CCE_AICORE__", std::to_string(soc.architecture / 10)) +
                     define("__NPU_ARCH__", std::to_string(soc.architecture));
  std::set<std::string> seen;
  for (size_t port = 0; port < op.ports.size(); ++port) {
    std::string name = op.ports[port].name;
    for (char& c : name) c = static_cast<char>(std::toupper(static_cast<uint8_t>(c)));
    // An output that updates an input has its name.
    if (!seen.insert(name).second) continue;
    const std::string type = kernel_type(combination.dtypes[port]);
    if (!type.empty()) text += define("DTYPE_" + name, type);
    text += define("ORIG_DTYPE_" + name, std::to_string(combination.dtypes[port]));
    text += define("FORMAT_" + name, std::to_string(combination.formats[port]));
  }
  return text;
}

}  // namespace

Variant make_variant(const Prototype& op, const Soc& soc, const Combination& combination,
                     uint64_t key, const Instantiation* instantiation) {
  Variant variant;
  variant.op = op.description.name;
  variant.family = soc.family;
  for (const int dtype : combination.dtypes) variant.dtypes.push_back(name_of_dtype(dtype));
  variant.macros = kernel_macros(op, soc, combination);
  const std::vector<uint64_t> special = keys_with_structs(variant.op);
  if (instantiation != nullptr || std::count(special.begin(), special.end(), key) > 0) {
    variant.tiling_key = key;
  }
  variant.tiling_structs = declare_tiling_structs(variant.op, variant.tiling_key);
  if (instantiation != nullptr) {
    variant.template_arguments = instantiation->arguments;
    if (!instantiation->tiling_struct.empty()) {
      variant.macros += define("__EMULATED_TILING_STRUCT__", instantiation->tiling_struct);
    }
  }
  return variant;
}

KernelEntry registered_kernel(const Variant& variant) {
  KernelEntry found;
  for (const auto& [pattern, entry] : kernel_registry()) {
    if (pattern.op != variant.op || pattern.family != variant.family) continue;
    if (!pattern.dtypes.empty() && pattern.dtypes != variant.dtypes) continue;
    if (pattern.tiling_key == variant.tiling_key) return entry;
    if (!pattern.tiling_key && !found) found = entry;
  }
  return found;
}

}  // namespace shapewright::emulator::host

namespace shapewright::emulator {

std::vector<Variant> variants(std::string_view name, const Soc& soc) {
  const host::Prototype op = host::make_prototype(name, &soc);
  const std::vector<std::string>& families = op.description.families;
  if (std::count(families.begin(), families.end(), soc.family) == 0) return {};
  const host::TemplateKeys* keys = host::find_keys(op.description.name);
  const std::vector<uint64_t> special = host::keys_with_structs(op.description.name);
  uint64_t ordinary_key = 0;
  while (std::count(special.begin(), special.end(), ordinary_key) > 0) ++ordinary_key;

  // Of those that differ in format alone, a call gets the plainest.
  std::vector<const host::Combination*> chosen;
  for (const host::Combination& combination : op.combinations) {
    const auto rival = std::find_if(chosen.begin(), chosen.end(), [&](auto* other) {
      return other->dtypes == combination.dtypes;
    });
    if (rival == chosen.end()) {
      chosen.push_back(&combination);
    } else if (combination.plainness() > (*rival)->plainness()) {
      *rival = &combination;
    }
  }
  std::vector<Variant> all;
  for (const host::Combination* combination : chosen) {
    if (keys != nullptr) {
      for (const auto& each : host::instantiations(*keys, *combination, op.input_count())) {
        all.push_back(host::make_variant(op, soc, *combination, each.key, &each));
      }
      continue;
    }
    all.push_back(host::make_variant(op, soc, *combination, ordinary_key, nullptr));
    for (const uint64_t key : special) {
      all.push_back(host::make_variant(op, soc, *combination, key, nullptr));
    }
  }
  return all;
}

void register_kernel(const Variant& variant, KernelEntry entry) {
  host::kernel_registry().emplace_back(variant, std::move(entry));
}

}  // namespace shapewright::emulator
