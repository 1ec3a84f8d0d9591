#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "target/findings.h"
#include "target/model_view.h"
#include "target/target.h"

namespace shapewright::target {

/// The words of the command that converts the model at its fixed sizes and legal ranges. Empty,
/// with the reason in `findings`, if --input_shape cannot describe an input.
std::optional<std::vector<std::string>> atc_command(const ModelView& model, const Target& target,
                                                    Findings& findings);

/// One word, quoted so that a shell passes it on unchanged and a terminal shows it harmlessly.
std::string shell_word(std::string_view word);

}  // namespace shapewright::target
