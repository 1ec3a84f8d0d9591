#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "host/notes.h"
#include "shapewright/emulator/host/definition.h"

namespace shapewright::emulator::host {

/// A dtype and a format for each declared input, then for each output.
struct Combination {
  std::vector<int> dtypes;
  std::vector<int> formats;

  /// How many formats are ND, as a caller's tensors are.
  ptrdiff_t plainness() const { return std::count(formats.begin(), formats.end(), ge::FORMAT_ND); }
};

/// An operator on one family of chips, with all its registrations merged.
struct Prototype {
  Operator description;
  /// The inputs, then the outputs.
  std::vector<PortDefinition> ports;
  /// None if the definition is missing or faulty.
  std::vector<Combination> combinations;
  Callbacks callbacks;
  bool launches_when_empty = false;
  Site site;

  size_t input_count() const { return description.inputs.size(); }
};

/// Throws std::invalid_argument if nothing is registered under this name.
Prototype make_prototype(std::string_view op, const Soc* soc);

/// Expands the ports' lists. The first `input_count` of them are inputs.
std::vector<Combination> combine(const std::vector<PortDefinition>& ports, size_t input_count,
                                 Findings& findings);

}  // namespace shapewright::emulator::host
