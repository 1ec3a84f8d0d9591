#pragma once

// How much scratch the high-level calls need. CANN does not publish the sizes, so every answer is
// a guess, and comes with a warning.

#include "register/tilingdata_base.h"
#include "shapewright/emulator/host/scratch.h"
#include "tiling/platform/platform_ascendc.h"

#define SHAPEWRIGHT_CALL_SITE \
  shapewright::emulator::host::Site site = shapewright::emulator::host::Site::here()

#define SHAPEWRIGHT_ELEMENTWISE_SCRATCH(call)                                                    \
  inline void Get##call##MaxMinTmpSize(const ge::Shape& shape, uint32_t element_bytes, bool,     \
                                       uint32_t& most, uint32_t& least, SHAPEWRIGHT_CALL_SITE) { \
    guess_scratch(#call, shape, element_bytes, most, least, site);                               \
  }                                                                                              \
  inline void Get##call##TmpBufferFactorSize(uint32_t element_bytes, uint32_t& copies,           \
                                             uint32_t& extra_bytes, SHAPEWRIGHT_CALL_SITE) {     \
    guess_scratch(#call, {}, element_bytes, copies, extra_bytes, site);                          \
    copies = 1;                                                                                  \
    extra_bytes = 0;                                                                             \
  }

#define SHAPEWRIGHT_REDUCTION_SCRATCH(call)                                                       \
  inline void Get##call##MaxMinTmpSize(const ge::Shape& shape, ge::DataType dtype, ReducePattern, \
                                       bool, bool, uint32_t& most, uint32_t& least,               \
                                       SHAPEWRIGHT_CALL_SITE) {                                   \
    guess_scratch(#call, shape, ge::GetSizeByDataType(dtype), most, least, site);                 \
  }

namespace AscendC {

enum class ReducePattern { AR, RA, R };

SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Acos)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Acosh)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Asin)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Asinh)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Atan)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Atanh)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Ceil)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Cos)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Cosh)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Erf)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Erfc)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Floor)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Frac)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Log)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Log10)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Log2)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Round)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Sigmoid)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Sign)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Sin)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Sinh)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Tan)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Tanh)
SHAPEWRIGHT_ELEMENTWISE_SCRATCH(Trunc)
SHAPEWRIGHT_REDUCTION_SCRATCH(ReduceMax)
SHAPEWRIGHT_REDUCTION_SCRATCH(ReduceMean)
SHAPEWRIGHT_REDUCTION_SCRATCH(ReduceMin)
SHAPEWRIGHT_REDUCTION_SCRATCH(ReduceSum)

inline void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC&,
                                      const ge::Shape& shape, const ge::Shape&,
                                      uint32_t element_bytes, bool, uint32_t& most, uint32_t& least,
                                      SHAPEWRIGHT_CALL_SITE) {
  guess_scratch("Broadcast", shape, element_bytes, most, least, site);
}

}  // namespace AscendC

#undef SHAPEWRIGHT_CALL_SITE
#undef SHAPEWRIGHT_ELEMENTWISE_SCRATCH
#undef SHAPEWRIGHT_REDUCTION_SCRATCH
