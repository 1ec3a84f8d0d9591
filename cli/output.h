#pragma once

#include <string>

#include "command.h"
#include "shapewright/error.h"

namespace shapewright::cli {

/// To standard output. Throws FileError.
void print(const std::string& text);
/// To standard error.
void log(const std::string& text);

/// Whole or not at all, and says so. Throws FileError.
void write_file(const std::string& path, const std::string& text);

struct OutputFlags {
  bool json = false;
  bool verbose = false;

  void declare(Flags& flags);

  template <class Result>
  ExitStatus show(const Result& result) const {
    print(json ? to_json(result) + "\n" : to_text(result, verbose));
    return has_errors(result.diagnostics) ? kModelHasErrors : kFine;
  }
};

/// Says why a command could not run: on standard error, and with `json` also as the one object on
/// standard output.
ExitStatus refuse(const std::string& code, const std::string& message, bool json);

}  // namespace shapewright::cli
