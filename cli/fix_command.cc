#include "command.h"

namespace shapewright::cli {

Run fix_command(Flags& /*flags*/) {
  return [] { return kBadUsage; };
}

}  // namespace shapewright::cli
