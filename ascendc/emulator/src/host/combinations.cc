#include <utility>

#include "host/prototype.h"

namespace shapewright::emulator::host {
namespace {

constexpr size_t kMostCombinations = 100'000;

/// Dtypes and formats follow the same rules.
struct Aspect {
  const char* call;
  Choices PortDefinition::* choices;
  std::vector<int> Combination::* chosen;
};

constexpr Aspect kAspects[] = {{"DataType", &PortDefinition::dtypes, &Combination::dtypes},
                               {"Format", &PortDefinition::formats, &Combination::formats}};

bool is_listed(const Choices& choices) { return choices.leader.empty() && !choices.values.empty(); }

/// The length of the lists that are read side by side.
size_t common_length(const std::vector<PortDefinition>& ports, Findings& findings) {
  size_t length = 1;
  std::string first;
  for (const PortDefinition& port : ports) {
    if (port.dtypes.values.empty() && port.dtypes.leader.empty()) {
      findings.push_back(error("bad-definition", port.site, port.name + " has no dtypes",
                               "give it DataType({...}), DataTypeList({...}) or Follow(input)"));
    }
    for (const Aspect& aspect : kAspects) {
      const Choices& choices = port.*aspect.choices;
      if (!is_listed(choices) || choices.is_free) continue;
      const std::string list = std::string("the ") + aspect.call + " list of " + port.name +
                               " has " + std::to_string(choices.values.size());
      if (first.empty()) {
        first = list;
        length = choices.values.size();
      } else if (choices.values.size() != length) {
        findings.push_back(error("bad-definition", port.site, list + " entries, but " + first,
                                 "entry k of every list makes combination k, so repeat entries "
                                 "until the lists are equally long"));
      }
    }
  }
  return length;
}

/// The port at the end of a chain of Follow, or ports.size() if the chain is broken or a loop.
size_t leader_of(const std::vector<PortDefinition>& ports, size_t input_count, size_t port,
                 const Aspect& aspect) {
  for (size_t step = 0; step <= ports.size(); ++step) {
    const std::string& name = (ports[port].*aspect.choices).leader;
    if (name.empty()) return port;
    port = 0;
    while (port < input_count && ports[port].name != name) ++port;
    if (port == input_count) break;
  }
  return ports.size();
}

}  // namespace

std::vector<Combination> combine(const std::vector<PortDefinition>& ports, size_t input_count,
                                 Findings& findings) {
  const size_t length = common_length(ports, findings);
  if (has_error(findings)) return {};
  std::vector<Combination> all(length, {std::vector<int>(ports.size(), ge::DT_UNDEFINED),
                                        std::vector<int>(ports.size(), ge::FORMAT_ND)});
  for (const Aspect& aspect : kAspects) {
    for (size_t port = 0; port < ports.size(); ++port) {
      const Choices& choices = ports[port].*aspect.choices;
      if (!is_listed(choices) || choices.is_free) continue;
      for (size_t k = 0; k < length; ++k) (all[k].*aspect.chosen)[port] = choices.values[k];
    }
  }
  for (const Aspect& aspect : kAspects) {
    for (size_t port = 0; port < ports.size(); ++port) {
      const Choices& choices = ports[port].*aspect.choices;
      if (!is_listed(choices) || !choices.is_free) continue;
      if (all.size() * choices.values.size() > kMostCombinations) {
        findings.push_back(
            error("bad-definition", ports[port].site,
                  "the lists make more than " + std::to_string(kMostCombinations) + " combinations",
                  "use Follow for ports that share a dtype"));
        return {};
      }
      for (Combination& combination : std::exchange(all, {})) {
        for (const int value : choices.values) {
          (combination.*aspect.chosen)[port] = value;
          all.push_back(combination);
        }
      }
    }
    for (size_t port = 0; port < ports.size(); ++port) {
      const size_t leader = leader_of(ports, input_count, port, aspect);
      if (leader == ports.size()) {
        findings.push_back(error("bad-definition", ports[port].site,
                                 ports[port].name + " follows " +
                                     (ports[port].*aspect.choices).leader +
                                     ", which leads to no input with a list of its own"));
        return {};
      }
      for (Combination& each : all) (each.*aspect.chosen)[port] = (each.*aspect.chosen)[leader];
    }
  }
  return all;
}

}  // namespace shapewright::emulator::host
