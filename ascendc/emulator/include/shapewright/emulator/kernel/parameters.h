#pragma once

// Ascend C's enumerations and parameter structs.

#include <cstdint>

#include "shapewright/emulator/kernel/values.h"

namespace AscendC {

namespace emulated = ::shapewright::emulator::kernel;

enum class TPosition : int { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, MAX };
using QuePosition = TPosition;
enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C };

/// The pipe that signals is in the upper two bits, and the one that waits in the lower two.
enum class HardEvent : uint8_t {
  S_V = 1,
  S_MTE2,
  S_MTE3,
  V_S,
  V_V,
  V_MTE2,
  V_MTE3,
  MTE2_S,
  MTE2_V,
  MTE2_MTE3 = 11,
  MTE3_S,
  MTE3_V,
  MTE3_MTE2,
};
using TEventID = int8_t;

enum class RoundMode : uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC,
  CAST_ODD
};
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class MaskMode : uint8_t { NORMAL, COUNTER };
enum class ReduceType : uint8_t { SUM, MAX, MIN };
enum class ReduceOrder : uint8_t {
  ORDER_VALUE_INDEX,
  ORDER_INDEX_VALUE,
  ORDER_ONLY_VALUE,
  ORDER_ONLY_INDEX
};
enum class CacheLine : uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint8_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum class CacheMode : uint8_t { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_PERSISTENT };
enum class CacheRwMode : uint8_t { READ = 1, WRITE, RW };
enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC };

inline constexpr uint64_t MASK_PLACEHOLDER = 0;
inline constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};
inline constexpr uint16_t ONE_BLK_SIZE = 32;
inline constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
inline constexpr uint8_t MAX_REPEAT_TIMES = 255;
inline constexpr uint16_t DEFAULT_DATA_COPY_STRIDE = 0;
inline constexpr int32_t DEFAULT_BLK_NUM = 8;
inline constexpr int32_t DEFAULT_BLK_STRIDE = 1;
inline constexpr int32_t DEFAULT_REPEAT_STRIDE = 8;

struct BinaryRepeatParams {
  using Stride = emulated::Narrow<uint8_t>;
  constexpr BinaryRepeatParams() = default;
  constexpr BinaryRepeatParams(Stride dstBlk, Stride src0Blk, Stride src1Blk, Stride dstRep,
                               Stride src0Rep, Stride src1Rep)
      : dstBlkStride(dstBlk),
        src0BlkStride(src0Blk),
        src1BlkStride(src1Blk),
        dstRepStride(dstRep),
        src0RepStride(src0Rep),
        src1RepStride(src1Rep) {}

  Stride dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
  Stride dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
};

struct UnaryRepeatParams {
  using Wide = emulated::Narrow<uint16_t>;
  using Stride = emulated::Narrow<uint8_t>;
  constexpr UnaryRepeatParams() = default;
  constexpr UnaryRepeatParams(Wide dstBlk, Wide srcBlk, Stride dstRep, Stride srcRep)
      : dstBlkStride(dstBlk), srcBlkStride(srcBlk), dstRepStride(dstRep), srcRepStride(srcRep) {}

  Wide dstBlkStride = 1, srcBlkStride = 1;
  Stride dstRepStride = 8, srcRepStride = 8;
};

struct CopyRepeatParams {
  emulated::Narrow<uint16_t> dstStride = 1, srcStride = 1, dstRepeatSize = 8, srcRepeatSize = 8;
};

struct BrcbRepeatParams {
  constexpr BrcbRepeatParams(emulated::Narrow<uint16_t> dstBlk = 1,
                             emulated::Narrow<uint16_t> dstRep = 8)
      : dstBlkStride(dstBlk), dstRepStride(dstRep) {}

  emulated::Narrow<uint16_t> dstBlkStride, dstRepStride;
};

struct GatherMaskParams {
  using Wide = emulated::Narrow<uint16_t>;
  using Stride = emulated::Narrow<uint8_t>;
  constexpr GatherMaskParams() = default;
  constexpr GatherMaskParams(Stride src0Blk, Wide repeats, Wide src0Rep, Stride src1Rep)
      : src0BlockStride(src0Blk),
        repeatTimes(repeats),
        src0RepeatStride(src0Rep),
        src1RepeatStride(src1Rep) {}

  Stride src0BlockStride = 1;
  Wide repeatTimes = 0, src0RepeatStride = 8;
  Stride src1RepeatStride = 8;
};

struct DataCopyParams {
  using Field = emulated::Narrow<uint16_t>;
  constexpr DataCopyParams() : srcStride(0), dstStride(0) {}
  constexpr DataCopyParams(Field count, Field length, Field srcGapIn, Field dstGapIn)
      : blockCount(count), blockLen(length), srcStride(srcGapIn), dstStride(dstGapIn) {}

  Field blockCount = 1, blockLen = 0;
  union {
    Field srcStride, srcGap;
  };
  union {
    Field dstStride, dstGap;
  };
};

struct DataCopyExtParams {
  using Field = emulated::Narrow<uint32_t>;
  constexpr DataCopyExtParams() = default;
  constexpr DataCopyExtParams(emulated::Narrow<uint16_t> count, Field length, Field srcGap,
                              Field dstGap, uint32_t reserved)
      : blockCount(count), blockLen(length), srcStride(srcGap), dstStride(dstGap), rsv(reserved) {}

  emulated::Narrow<uint16_t> blockCount = 1;
  Field blockLen = 0, srcStride = 0, dstStride = 0;
  uint32_t rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
  using Field = emulated::Narrow<uint8_t>;
  constexpr DataCopyPadExtParams() = default;
  template <class U = T>
  constexpr DataCopyPadExtParams(bool pads, Field left, Field right, const U& value)
      : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(static_cast<T>(value)) {}

  bool isPad = false;
  Field leftPadding = 0, rightPadding = 0;
  T paddingValue{};
};

/// Its value is the bits of an element.
using DataCopyPadParams = DataCopyPadExtParams<uint64_t>;

struct ShapeInfo {
  constexpr ShapeInfo() = default;
  constexpr ShapeInfo(uint8_t rank, const uint32_t* dims, DataFormat format = DataFormat::ND)
      : shapeDim(rank < 8 ? rank : 8), dataFormat(format) {
    for (int axis = 0; axis < shapeDim; ++axis) shape[axis] = dims[axis];
  }

  uint8_t shapeDim = 0;
  uint32_t shape[8] = {};
  DataFormat dataFormat = DataFormat::ND;
};

}  // namespace AscendC
