#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "graph/types.h"
#include "shapewright/emulator/host/site.h"

namespace shapewright::emulator::host {
struct ShapeHistory;
}  // namespace shapewright::emulator::host

namespace gert {

/// Keeps CANN's surprises, and reports those that a callback runs into.
class Shape {
  using Site = shapewright::emulator::host::Site;

 public:
  static constexpr size_t kMaxDimNum = 25;
  static constexpr int64_t kInvalidDimValue = INT64_MIN;

  Shape() = default;
  /// More than kMaxDimNum dims give a scalar.
  Shape(const std::initializer_list<int64_t>& dims);

  size_t GetDimNum() const { return rank_; }
  void SetDimNum(size_t rank, Site site = Site::here());
  int64_t GetDim(size_t axis, Site site = Site::here()) const;
  /// Lifts the rank only to `axis`, which leaves this dim outside: call SetDimNum too.
  void SetDim(size_t axis, int64_t size, Site site = Site::here());
  Shape& AppendDim(int64_t size);
  const int64_t& operator[](size_t axis) const { return dims_[checked(axis)]; }
  int64_t& operator[](size_t axis) { return dims_[checked(axis)]; }

  /// The plain product, even of unknown dims. kInvalidDimValue if it overflows.
  int64_t GetShapeSize(Site site = Site::here()) const;
  bool IsScalar() const { return rank_ == 0; }
  void SetScalar() { SetDimNum(0); }

  bool operator==(const Shape& other) const;
  bool operator!=(const Shape& other) const { return !(*this == other); }

 private:
  friend struct shapewright::emulator::host::ShapeHistory;

  static size_t checked(size_t axis);

  size_t rank_ = 0;
  int64_t dims_[kMaxDimNum] = {};
  /// An output that InferShape has yet to give a rank.
  bool is_unset_ = false;
  /// The last SetDim that fell outside the rank.
  Site lost_at_;
  size_t lost_axis_ = 0;
};

class StorageShape {
 public:
  StorageShape() = default;
  StorageShape(const std::initializer_list<int64_t>& origin,
               const std::initializer_list<int64_t>& storage)
      : origin_(origin), storage_(storage) {}

  const Shape& GetShape() const { return origin_; }
  const Shape& GetOriginShape() const { return origin_; }
  const Shape& GetStorageShape() const { return storage_; }
  Shape& MutableShape() { return origin_; }
  Shape& MutableOriginShape() { return origin_; }
  Shape& MutableStorageShape() { return storage_; }

  bool operator==(const StorageShape& other) const {
    return origin_ == other.origin_ && storage_ == other.storage_;
  }
  bool operator!=(const StorageShape& other) const { return !(*this == other); }

 private:
  Shape origin_;
  Shape storage_;
};

/// Points at its two ends, and owns neither.
template <typename T>
class Range {
 public:
  Range() = default;
  explicit Range(T* both) : min_(both), max_(both) {}
  Range(T* min, T* max) : min_(min), max_(max) {}

  const T* GetMin() const { return min_; }
  const T* GetMax() const { return max_; }
  T* GetMin() { return min_; }
  T* GetMax() { return max_; }
  void SetMin(T* min) { min_ = min; }
  void SetMax(T* max) { max_ = max; }

 private:
  T* min_ = nullptr;
  T* max_ = nullptr;
};

}  // namespace gert
