#pragma once

#include <string_view>
#include <vector>

#include "shapewright/inspect.h"

// How MindSpore's graph dumps spell the types of values.

namespace shapewright::inspection {

/// A value as the front end sees it, `<Tensor[Float32], (1, 3)>`, and as its kernel stores it,
/// `<Float16xNC1HWC0[const vector]{1, 1, 1, 1, 16}>`. Only late stages have the second.
struct ValueTypes {
  std::string_view host;
  std::string_view device;
};

bool is_device_type(std::string_view text);
/// The tensors in a value, with tuples flattened and no names.
std::vector<StoredTensor> tensors_in(const ValueTypes& types);

}  // namespace shapewright::inspection
