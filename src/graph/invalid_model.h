#pragma once

#include "shapewright/error.h"

namespace shapewright {

/// A file parses but breaks a rule of the IR. The message does not name the file: readers turn it
/// into a FileError that does.
class InvalidModel : public Error {
 public:
  using Error::Error;
};

}  // namespace shapewright
