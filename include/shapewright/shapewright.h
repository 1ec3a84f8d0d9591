#pragma once

// The whole public API.

#include "shapewright/check.h"
#include "shapewright/dtype.h"
#include "shapewright/error.h"
#include "shapewright/expr.h"
#include "shapewright/gears.h"
#include "shapewright/html.h"
#include "shapewright/infer.h"
#include "shapewright/memory.h"
#include "shapewright/model.h"
#include "shapewright/op.h"
#include "shapewright/padding.h"
#include "shapewright/program.h"
#include "shapewright/progress.h"
#include "shapewright/static_shape.h"
#include "shapewright/traffic.h"
#include "shapewright/traffic_report.h"
