#pragma once

namespace shapewright::cli {

/// Runs the command that the words name, and gives its exit status. It throws nothing.
int run_command_line(int argc, const char* const* argv);

}  // namespace shapewright::cli
