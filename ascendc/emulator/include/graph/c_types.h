#pragma once

// The numbers of dtypes and formats. Kernels see this header too.

#define SHAPEWRIGHT_GE_DTYPES(X) \
  X(FLOAT, 0)                    \
  X(FLOAT16, 1)                  \
  X(INT8, 2)                     \
  X(INT32, 3)                    \
  X(UINT8, 4)                    \
  X(INT16, 6)                    \
  X(UINT16, 7)                   \
  X(UINT32, 8)                   \
  X(INT64, 9)                    \
  X(UINT64, 10)                  \
  X(DOUBLE, 11)                  \
  X(BOOL, 12)                    \
  X(STRING, 13)                  \
  X(COMPLEX64, 16)               \
  X(COMPLEX128, 17)              \
  X(QINT8, 18)                   \
  X(QINT16, 19)                  \
  X(QINT32, 20)                  \
  X(QUINT8, 21)                  \
  X(QUINT16, 22)                 \
  X(BF16, 27)                    \
  X(UNDEFINED, 28)               \
  X(INT4, 29)                    \
  X(UINT1, 30)                   \
  X(INT2, 31)                    \
  X(UINT2, 32)                   \
  X(COMPLEX32, 33)               \
  X(HIFLOAT8, 34)                \
  X(FLOAT8_E5M2, 35)             \
  X(FLOAT8_E4M3FN, 36)           \
  X(FLOAT8_E8M0, 37)             \
  X(FLOAT4_E2M1, 40)             \
  X(FLOAT4_E1M2, 41)

#define SHAPEWRIGHT_GE_FORMATS(X) \
  X(NCHW, 0)                      \
  X(NHWC, 1)                      \
  X(ND, 2)                        \
  X(NC1HWC0, 3)                   \
  X(FRACTAL_Z, 4)                 \
  X(NC1HWC0_C04, 12)              \
  X(FRACTAL_Z_C04, 13)            \
  X(CHWN, 14)                     \
  X(HWCN, 16)                     \
  X(C1HWNCoC0, 25)                \
  X(NDHWC, 27)                    \
  X(FRACTAL_ZZ, 28)               \
  X(FRACTAL_NZ, 29)               \
  X(NCDHW, 30)                    \
  X(DHWCN, 31)                    \
  X(NDC1HWC0, 32)                 \
  X(FRACTAL_Z_3D, 33)             \
  X(CN, 34)                       \
  X(NC, 35)                       \
  X(DHWNC, 36)                    \
  X(RESERVED, 40)                 \
  X(ALL, 41)                      \
  X(NCL, 47)

#define SHAPEWRIGHT_ENUMERATOR(name, value) C_DT_##name = (value),
enum C_DataType { SHAPEWRIGHT_GE_DTYPES(SHAPEWRIGHT_ENUMERATOR) };
#undef SHAPEWRIGHT_ENUMERATOR

#define SHAPEWRIGHT_ENUMERATOR(name, value) C_FORMAT_##name = (value),
enum C_Format { SHAPEWRIGHT_GE_FORMATS(SHAPEWRIGHT_ENUMERATOR) };
#undef SHAPEWRIGHT_ENUMERATOR
