#pragma once

#include <memory>

#include "shapewright/model.h"

namespace shapewright {

struct ModelAccess {
  static const std::shared_ptr<const Module>& module(const Model& model) { return model.module_; }
};

inline const std::shared_ptr<const Module>& module_of(const Model& model) {
  return ModelAccess::module(model);
}

}  // namespace shapewright
