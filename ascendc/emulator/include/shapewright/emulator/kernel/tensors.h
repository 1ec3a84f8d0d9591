#pragma once

#include "shapewright/emulator/kernel/calls.h"

/// The last parameter of every call, by which a finding names the user's line.
#define SHAPEWRIGHT_SITE \
  ::shapewright::emulator::kernel::Site site = ::shapewright::emulator::kernel::Site::here()

namespace shapewright::emulator::kernel {

/// What `tensor(i)` gives: reading it is GetValue, and assigning to it SetValue.
template <class Tensor, class T>
class Element {
 public:
  Element(Tensor tensor, std::uint64_t index, Site site)
      : tensor_(tensor), index_(index), site_(site) {}
  Element(const Element&) = default;

  operator T() const { return tensor_.GetValue(index_, site_); }
  template <class U, std::enable_if_t<std::is_arithmetic_v<U>, int> = 0>
  explicit operator U() const {
    return static_cast<U>(get());
  }
  Element& operator=(T value) {
    tensor_.SetValue(index_, value, site_);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment,misc-unconventional-assign-operator)
  Element& operator=(const Element& other) { return *this = other.get(); }
  Element& operator+=(T value) { return *this = get() + value; }
  Element& operator-=(T value) { return *this = get() - value; }
  Element& operator*=(T value) { return *this = get() * value; }
  Element& operator/=(T value) { return *this = get() / value; }

 private:
  T get() const { return tensor_.GetValue(index_, site_); }

  Tensor tensor_;
  std::uint64_t index_;
  Site site_;
};

}  // namespace shapewright::emulator::kernel

namespace AscendC {

template <class T>
using PrimT = T;

template <class T>
class LocalTensor {
 public:
  using PrimType = T;

  LocalTensor() = default;
  explicit LocalTensor(emulated::Local view) : view_(view) {}
  LocalTensor(TPosition position, uint32_t address, uint32_t elements, SHAPEWRIGHT_SITE)
      : view_(emulated::place_tensor({"LocalTensor", site}, position, address, elements * kBytes)) {
  }

  /// A view that starts `offset` elements on.
  LocalTensor operator[](uint32_t offset) const {
    emulated::Local view = view_;
    // Addresses have 32 bits, so a negative offset steps back.
    const int64_t step = static_cast<int32_t>(offset) * kBytes;
    view.address += step;
    view.bytes -= step;
    return LocalTensor(view);
  }
  emulated::Element<LocalTensor, T> operator()(uint32_t index, SHAPEWRIGHT_SITE) const {
    return {*this, index, site};
  }
  T GetValue(uint32_t index, SHAPEWRIGHT_SITE) const {
    T value{};
    emulated::get_value(view_, static_cast<int32_t>(index), &value, kBytes, site);
    return value;
  }
  template <class U>
  void SetValue(uint32_t index, const U& value, SHAPEWRIGHT_SITE) const {
    const T element = static_cast<T>(value);
    emulated::set_value(view_, static_cast<int32_t>(index), &element, kBytes, site);
  }

  template <class U>
  LocalTensor<U> ReinterpretCast() const {
    return LocalTensor<U>(view_);
  }
  uint32_t GetSize() const { return view_.bytes / kBytes; }
  uint32_t GetLength() const { return view_.bytes; }
  void SetSize(uint32_t elements) { view_.bytes = elements * kBytes; }
  void SetBufferLen(uint32_t bytes) { view_.bytes = bytes; }
  void SetShapeInfo(const ShapeInfo& /*shape*/) {}
  uint64_t GetPhyAddr(uint32_t offset = 0, SHAPEWRIGHT_SITE) const {
    return reinterpret_cast<uintptr_t>(emulated::raw_address((*this)[offset].view_, site));
  }

  emulated::Local view() const { return view_; }
  emulated::Operand operand(emulated::Parameter block_stride = 1,
                            emulated::Parameter repeat_stride = 8) const {
    return {view_, emulated::type_of<T>(), block_stride, repeat_stride};
  }

 private:
  static constexpr int64_t kBytes = sizeof(T);

  emulated::Local view_;
};

template <class T>
class GlobalTensor {
 public:
  using PrimType = T;

  /// The size is taken on trust, as on the device. Accesses are checked against the real one.
  void SetGlobalBuffer(T* data, uint64_t elements = 0) {
    address_ = reinterpret_cast<emulated::Global>(data);
    size_ = elements;
  }

  GlobalTensor operator[](uint64_t offset) const {
    GlobalTensor view = *this;
    view.address_ += offset * sizeof(T);
    view.size_ -= size_ == 0 ? 0 : offset;
    return view;
  }
  emulated::Element<GlobalTensor, T> operator()(uint64_t index, SHAPEWRIGHT_SITE) const {
    return {*this, index, site};
  }
  T GetValue(uint64_t index, SHAPEWRIGHT_SITE) const {
    std::remove_const_t<T> value{};
    emulated::get_value(address_ + index * sizeof(T), &value, sizeof(T), site);
    return value;
  }
  void SetValue(uint64_t index, T value, SHAPEWRIGHT_SITE) const {
    emulated::set_value(address_ + index * sizeof(T), &value, sizeof(T), site);
  }

  template <class U>
  GlobalTensor<U> ReinterpretCast() const {
    GlobalTensor<U> view;
    view.SetGlobalBuffer(reinterpret_cast<U*>(GetPhyAddr()), size_ * sizeof(T) / sizeof(U));
    return view;
  }
  uint64_t GetSize() const { return size_; }
  T* GetPhyAddr(uint64_t offset = 0) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a view may lie outside of any object.
    return reinterpret_cast<T*>(address_ + offset * sizeof(T));
  }
  void SetShapeInfo(const ShapeInfo& /*shape*/) {}
  /// The timeline has no cache.
  template <CacheRwMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode /*mode*/) {}

  emulated::Global view() const { return address_; }

 private:
  emulated::Global address_ = 0;
  uint64_t size_ = 0;
};

template <Hardware hardware = Hardware::UB>
class LocalMemAllocator {
  static_assert(hardware == Hardware::UB,
                "shapewright: LocalMemAllocator is emulated for UB alone");

 public:
  template <class T>
  LocalTensor<T> Alloc(uint32_t elements, SHAPEWRIGHT_SITE) {
    return Alloc<TPosition::VECCALC, T>(elements, site);
  }
  template <TPosition position, class T>
  LocalTensor<T> Alloc(uint32_t elements, SHAPEWRIGHT_SITE) {
    const LocalTensor<T> tensor(position, next_, elements, site);
    next_ += elements * sizeof(T);
    return tensor;
  }
  template <class T, uint32_t elements>
  LocalTensor<T> Alloc(SHAPEWRIGHT_SITE) {
    return Alloc<T>(elements, site);
  }
  template <TPosition position, class T, uint32_t elements>
  LocalTensor<T> Alloc(SHAPEWRIGHT_SITE) {
    return Alloc<position, T>(elements, site);
  }
  uint32_t GetCurAddr() const { return next_; }

 private:
  uint32_t next_ = 0;
};

}  // namespace AscendC
