#pragma once

// Ascend C's kernel API, emulated on the host. docs/emulator.md lists what is here.

#include "kernel_operator_list_tensor_intf.h"
#include "shapewright/emulator/kernel/arithmetic.h"
#include "shapewright/emulator/kernel/copies.h"
#include "shapewright/emulator/kernel/debugging.h"
#include "shapewright/emulator/kernel/keywords.h"
#include "shapewright/emulator/kernel/library.h"
#include "shapewright/emulator/kernel/queues.h"
#include "shapewright/emulator/kernel/reductions.h"
#include "shapewright/emulator/kernel/scalars.h"
#include "shapewright/emulator/kernel/selection.h"
#include "shapewright/emulator/kernel/system.h"
#include "shapewright/emulator/kernel/tensors.h"
#include "shapewright/emulator/kernel/tiling.h"

// The device compiler's own name for it.
#define __bf16 bfloat16_t
