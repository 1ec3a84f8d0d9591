#pragma once

#include <string>

#include "shapewright/tensor.h"

namespace shapewright {

/// What precedes the elements in a `.npy` file. Throws UsageError for a dtype that NumPy lacks.
std::string npy_header(DType dtype, const Sizes& shape);
/// Whole or not at all. Also throws FileError.
void save_npy(const Tensor& tensor, const std::string& path);

}  // namespace shapewright
