#pragma once

#include <initializer_list>
#include <string>

#include "command.h"
#include "shapewright/check.h"
#include "shapewright/model.h"

namespace shapewright::cli {

/// The --html of `check`.
class HtmlFlag {
 public:
  void declare(Flags& flags);
  /// Throws UsageError if the page would be written over one of these files.
  void protect(std::initializer_list<std::string> inputs) const;
  /// Does nothing without the flag. Throws FileError.
  void write(const Model& model, const CheckOptions& options, const CheckResult& result) const;

 private:
  std::string path_;
};

}  // namespace shapewright::cli
