#pragma once

#include <span>
#include <string>

#include "opkit/compile/protocol.h"
#include "opkit/compile/toolchain.h"

// What a program of the user's needs in order to run operators through operator.h:
//
//   include/                      that header, and those it includes
//   libshapewright_emulator.so    to link
//   operator.cc                   to compile: it loads the rest, from where they were written
//   host.so, kernel-N.so
//
// Each kernel stays a library of its own because its variants define the same names.

namespace shapewright::opkit {

/// Throws UsageError unless `folder` is new, empty or an earlier bundle.
void check_bundle_folder(const std::string& folder);
/// `kernels` has a library for each variant. A file that would not change is not touched. Throws
/// FileError.
void write_bundle(const std::string& folder, Toolchain& toolchain, const std::string& host,
                  std::span<const wire::Variant> variants, const Words& kernels);

}  // namespace shapewright::opkit
