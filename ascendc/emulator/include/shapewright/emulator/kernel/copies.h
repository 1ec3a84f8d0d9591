#pragma once

#include "shapewright/emulator/kernel/tensors.h"

namespace shapewright::emulator::kernel {

template <class T>
Pieces pieces_of(Narrow<std::uint32_t> elements) {
  return {Pieces::kElements, type_of<T>(), 1, elements, 0, 0};
}

template <class T, class Params>
Pieces pieces_of(Pieces::Unit unit, const Params& given) {
  return {unit, type_of<T>(), given.blockCount, given.blockLen, given.srcStride, given.dstStride};
}

template <class T>
Padding padding_of(const AscendC::DataCopyPadExtParams<T>& given) {
  return {given.isPad, given.leftPadding, given.rightPadding, scalar_of(given.paddingValue).bits};
}

}  // namespace shapewright::emulator::kernel

namespace AscendC {

template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
              emulated::Narrow<uint32_t> count, SHAPEWRIGHT_SITE) {
  emulated::copy(dst.view(), src.view(), emulated::pieces_of<T>(count), {}, site);
}
template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
              emulated::Narrow<uint32_t> count, SHAPEWRIGHT_SITE) {
  emulated::copy(dst.view(), src.view(), emulated::pieces_of<T>(count), site);
}
template <class T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src,
              emulated::Narrow<uint32_t> count, SHAPEWRIGHT_SITE) {
  emulated::copy(dst.view(), src.view(), emulated::pieces_of<T>(count), site);
}

template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
              SHAPEWRIGHT_SITE) {
  emulated::copy(dst.view(), src.view(), emulated::pieces_of<T>(emulated::Pieces::kBlocks, params),
                 {}, site);
}
template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
              SHAPEWRIGHT_SITE) {
  emulated::copy(dst.view(), src.view(), emulated::pieces_of<T>(emulated::Pieces::kBlocks, params),
                 site);
}
template <class T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
              SHAPEWRIGHT_SITE) {
  emulated::copy(dst.view(), src.view(), emulated::pieces_of<T>(emulated::Pieces::kBlocks, params),
                 site);
}

template <class T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyExtParams& params, const DataCopyPadExtParams<T>& padding,
                 SHAPEWRIGHT_SITE) {
  emulated::copy(dst.view(), src.view(), emulated::pieces_of<T>(emulated::Pieces::kBytes, params),
                 emulated::padding_of(padding), site);
}
template <class T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyParams& params, const DataCopyPadParams& padding, SHAPEWRIGHT_SITE) {
  emulated::copy(dst.view(), src.view(), emulated::pieces_of<T>(emulated::Pieces::kBytes, params),
                 emulated::padding_of(padding), site);
}
template <class T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyExtParams& params, SHAPEWRIGHT_SITE) {
  emulated::copy(dst.view(), src.view(), emulated::pieces_of<T>(emulated::Pieces::kBytes, params),
                 site);
}
template <class T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyParams& params, SHAPEWRIGHT_SITE) {
  emulated::copy(dst.view(), src.view(), emulated::pieces_of<T>(emulated::Pieces::kBytes, params),
                 site);
}

template <class T, TPosition position = TPosition::MAX>
void SetPadValue(T value) {
  emulated::set_pad_value(emulated::scalar_of(value));
}

template <class T>
void SetAtomicAdd(SHAPEWRIGHT_SITE) {
  emulated::set_atomic({"SetAtomicAdd", site}, emulated::Atomic::kAdd, emulated::type_of<T>());
}
template <class T>
void SetAtomicMax(SHAPEWRIGHT_SITE) {
  emulated::set_atomic({"SetAtomicMax", site}, emulated::Atomic::kMax, emulated::type_of<T>());
}
template <class T>
void SetAtomicMin(SHAPEWRIGHT_SITE) {
  emulated::set_atomic({"SetAtomicMin", site}, emulated::Atomic::kMin, emulated::type_of<T>());
}
inline void SetAtomicNone(SHAPEWRIGHT_SITE) {
  emulated::set_atomic({"SetAtomicNone", site}, emulated::Atomic::kNone, {});
}
inline void DisableDmaAtomic(SHAPEWRIGHT_SITE) { SetAtomicNone(site); }

template <class T, CacheLine lines, DcciDst target = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& dst, SHAPEWRIGHT_SITE) {
  emulated::flush_cache(dst.view(), lines == CacheLine::ENTIRE_DATA_CACHE, site);
}
template <class T, CacheLine lines, DcciDst target>
void DataCacheCleanAndInvalid(const LocalTensor<T>& /*dst*/) {}

}  // namespace AscendC
