// Lists the operators whose host sides are linked in.

#include <cstdio>

#include "shapewright/emulator/operator.h"

int main() {
  for (const auto& name : shapewright::emulator::operators()) std::puts(name.c_str());
}
