#include "command.h"

namespace shapewright::cli {

Run restore_command(Flags& /*flags*/) {
  return [] { return kBadUsage; };
}

}  // namespace shapewright::cli
