#pragma once

#include <string>
#include <vector>

#include "opkit/compile/built_operator.h"

namespace shapewright::opkit {

struct OpBuild {
  struct Kernels {
    std::string op;
    std::string family;
    /// Dtype combinations times tiling keys, and the libraries that they came to.
    int variants = 0;
    int libraries = 0;
  };

  std::vector<Kernels> kernels;
  /// Source files, the emulator's own included.
  int compiled = 0;
  /// The folder that was written, if any.
  std::string output;
  std::vector<Diagnostic> diagnostics;
};

/// Builds every kernel of the operators in `folder`, for the chips `socs`, or else for each
/// emulated family that they name. Unless there are errors or `output` is empty, writes there what
/// a program needs in order to run them.
OpBuild build_operators(const std::string& folder, const std::vector<std::string>& socs,
                        const BuildOptions& options, const std::string& output);

}  // namespace shapewright::opkit
