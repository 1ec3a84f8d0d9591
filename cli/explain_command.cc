#include "command.h"

namespace shapewright::cli {

Run explain_command(Flags& /*flags*/) {
  return [] { return kBadUsage; };
}

}  // namespace shapewright::cli
