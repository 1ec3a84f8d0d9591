#pragma once

#include "shapewright/diagnose.h"

namespace shapewright::diagnosing {

/// `expected` has a shape and a dtype.
OutputDiagnosis diagnose_output(const ExpectedOutput& expected, GotOutput received);

}  // namespace shapewright::diagnosing
