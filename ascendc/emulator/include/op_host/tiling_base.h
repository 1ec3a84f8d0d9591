#pragma once

// Tiling as a class with one method for each step, and a registry that tries such classes in turn.

#include <memory>

#include "op_common/op_host/util/math_util.h"
#include "op_common/op_host/util/platform_util.h"
#include "op_common/op_host/util/shape_util.h"

namespace Ops::Base {

class TilingBaseClass {
 public:
  explicit TilingBaseClass(gert::TilingContext* context) : context_(context) {}
  virtual ~TilingBaseClass() = default;

  /// GRAPH_PARAM_INVALID if this class is not capable, so that the next may be tried.
  ge::graphStatus DoTiling();
  virtual void Reset(gert::TilingContext* context) { context_ = context; }

 protected:
  // In the order that they are called.
  virtual ge::graphStatus GetShapeAttrsInfo() = 0;
  virtual ge::graphStatus GetPlatformInfo() = 0;
  virtual bool IsCapable() = 0;
  virtual ge::graphStatus DoOpTiling() = 0;
  virtual ge::graphStatus DoLibApiTiling() = 0;
  virtual ge::graphStatus GetWorkspaceSize() = 0;
  virtual ge::graphStatus PostTiling() = 0;
  virtual uint64_t GetTilingKey() const = 0;
  /// Never called, as nothing is printed.
  virtual void DumpTilingInfo() {}

  gert::TilingContext* context_;
  uint32_t blockDim_ = 0;
  uint64_t workspaceSize_ = 0;
  uint64_t tilingKey_ = 0;
};

class TilingRegistry {
 public:
  using Factory = std::unique_ptr<TilingBaseClass> (*)(gert::TilingContext*);

  static TilingRegistry& GetInstance();
  /// Uses the first capable class of this operator, from the lowest priority number up.
  ge::graphStatus DoTilingImpl(gert::TilingContext* context);

  static bool add(const char* op, int priority, Factory make);
  template <typename Class>
  static std::unique_ptr<TilingBaseClass> make(gert::TilingContext* context) {
    return std::make_unique<Class>(context);
  }
};

}  // namespace Ops::Base

// Each of CANN's operator repositories has these under a namespace of its own.
namespace Ops::NN::OpTiling {
using Base::EnsureNotScalar;
using Base::IsRegbaseSocVersion;
using Base::TilingBaseClass;
using Base::TilingRegistry;
}  // namespace Ops::NN::OpTiling

namespace Ops::NN::Optiling {
using namespace NN::OpTiling;
}  // namespace Ops::NN::Optiling

namespace Ops::Math::OpTiling {
using namespace NN::OpTiling;
}  // namespace Ops::Math::OpTiling
