#pragma once

#include <initializer_list>
#include <memory>
#include <vector>

#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/tiling_context.h"

namespace shapewright::emulator::host {

constexpr size_t kDefaultTilingCapacity = 2048;

template <typename Context>
struct Callback {
  using Function = ge::graphStatus (*)(Context*);

  Function function = nullptr;
  /// Where it was registered.
  Site site;
};

/// What an OpDef and the IMPL_OP lines can both give.
struct Callbacks {
  Callback<gert::InferShapeContext> infer_shape;
  Callback<gert::InferDataTypeContext> infer_dtype;
  Callback<gert::InferShapeRangeContext> infer_range;
  Callback<gert::TilingContext> tiling;
  Callback<gert::TilingParseContext> tiling_parse;
  std::shared_ptr<void> (*make_compile_info)() = nullptr;
  size_t tiling_capacity = kDefaultTilingCapacity;
  /// Declared inputs whose values are read, by every callback or by Tiling alone.
  std::vector<int32_t> value_inputs;
  std::vector<int32_t> tiling_value_inputs;
};

template <typename T>
std::shared_ptr<void> make_compile_info() {
  return std::make_shared<T>();
}

}  // namespace shapewright::emulator::host

namespace gert {

class OpImplRegisterV2 {
  using Site = shapewright::emulator::host::Site;
  template <typename Context>
  using Function = ge::graphStatus (*)(Context*);

 public:
  /// `unit` is the source file being compiled.
  OpImplRegisterV2(const char* op, const char* unit);

  OpImplRegisterV2& InferShape(Function<InferShapeContext> function, Site site = Site::here());
  OpImplRegisterV2& InferDataType(Function<InferDataTypeContext> function,
                                  Site site = Site::here());
  OpImplRegisterV2& InferOutDataTypeSameWithFirstInput(Site site = Site::here());
  OpImplRegisterV2& InferShapeRange(Function<InferShapeRangeContext> function,
                                    Site site = Site::here());
  OpImplRegisterV2& Tiling(Function<TilingContext> function,
                           size_t capacity = shapewright::emulator::host::kDefaultTilingCapacity,
                           Site site = Site::here());
  template <typename CompileInfo>
  OpImplRegisterV2& TilingParse(Function<TilingParseContext> function, Site site = Site::here()) {
    callbacks_->tiling_parse = {function, site};
    callbacks_->make_compile_info = shapewright::emulator::host::make_compile_info<CompileInfo>;
    return *this;
  }
  OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> ports);
  OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> ports);

 private:
  shapewright::emulator::host::Callbacks* callbacks_;
};

struct DeviceOpImplRegister {
  DeviceOpImplRegister& Tiling(ge::graphStatus (*)(TilingContext*)) { return *this; }
};

}  // namespace gert
