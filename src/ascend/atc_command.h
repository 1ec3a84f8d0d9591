#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ascend/findings.h"
#include "ascend/model_view.h"
#include "ascend/target.h"

namespace shapewright::ascend {

/// The words of the command that converts the model at its fixed sizes and legal ranges. Empty,
/// with the reason in `findings`, if --input_shape cannot describe an input.
std::optional<std::vector<std::string>> atc_command(const ModelView& model, const Target& target,
                                                    Findings& findings);

/// Replaces the command's input shapes and format by those of a geared build.
void use_gears(std::vector<std::string>& command, std::span<const std::string> flags);

/// Whether --input_shape can name an input.
bool is_expressible(std::string_view name);

/// One word, quoted so that a shell passes it on unchanged and a terminal shows it harmlessly.
std::string shell_word(std::string_view word);
std::string shell_line(std::span<const std::string> words);

}  // namespace shapewright::ascend
