#include "command.h"

namespace shapewright::cli {

Run diagnose_command(Flags& /*flags*/) {
  return [] { return kBadUsage; };
}

}  // namespace shapewright::cli
