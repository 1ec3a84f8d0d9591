#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shapewright {

/// Whether this is the start of the stub that Git leaves in place of a large file.
bool is_git_lfs_pointer(std::string_view bytes);

/// Names the kinds of file that people mistake for a model, with what to do next: "a Git LFS
/// pointer, not ...". It goes by the first bytes alone, so ask only about a file that did not
/// parse.
std::optional<std::string_view> describe_mistaken_file(std::string_view bytes);
/// Why a file that starts so is not a table, to follow its name; empty if it may be one.
std::optional<std::string> describe_mistaken_table(std::string_view head);

}  // namespace shapewright
