#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/prototype.h"
#include "shapewright/emulator/host/template_keys.h"

namespace shapewright::emulator::host {

/// The declaration that this thread last made a key from, which it then forgets.
const TemplateKeys* take_last_keys();
/// The declaration that belongs to this operator. Null if its kernel is not a template.
const TemplateKeys* find_keys(const std::string& op);

struct Instantiation {
  uint64_t key = 0;
  /// As C++.
  std::string arguments;
  /// From ASCENDC_TPL_TILING_STRUCT_SEL, or empty.
  std::string tiling_struct;
};

/// Empty, with a finding at `site`, for a key that no kernel is compiled for.
std::optional<Instantiation> decode_key(const TemplateKeys& keys, uint64_t key, Site site,
                                        Findings& findings);
/// All that are selected, less those that tie a dtype to a port which has another.
std::vector<Instantiation> instantiations(const TemplateKeys& keys, const Combination& combination,
                                          size_t input_count);

}  // namespace shapewright::emulator::host
