#pragma once

#include <cstdint>

#include "shapewright/pdist.h"

namespace shapewright::kernels {

template <class T>
struct NormalizeKernel {
  /// Those of at most a few thousand distances, and at least one. `kind` gives the normalisation
  /// and its scale.
  PdistStatistics (*gather)(const T* distances, std::int64_t count, const PdistStatistics& kind);
  /// In place.
  void (*apply)(T* distances, std::int64_t count, const PdistStatistics& all, double epsilon);
};

template <class T>
NormalizeKernel<T> normalize_kernel();
template <>
NormalizeKernel<float> normalize_kernel();
template <>
NormalizeKernel<double> normalize_kernel();

}  // namespace shapewright::kernels
