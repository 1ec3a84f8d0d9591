// Linked in place of the kernel side, which inference does not need and which is slow to compile.

#include <stdexcept>

#include "shapewright/emulator/launch.h"

namespace shapewright::emulator {

Report run_kernel(const Launch& /*launch*/, const std::function<void()>& /*kernel*/) {
  throw std::invalid_argument("this runner was built without the kernel side");
}

}  // namespace shapewright::emulator
