#pragma once

#include "op_host/tiling_templates_registry.h"
