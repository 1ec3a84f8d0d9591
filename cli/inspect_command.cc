#include "command.h"

namespace shapewright::cli {

Run inspect_command(Flags& /*flags*/) {
  return [] { return kBadUsage; };
}

}  // namespace shapewright::cli
