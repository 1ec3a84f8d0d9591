#include "host/registry.h"

#include "shapewright/emulator/operator.h"

namespace shapewright::emulator {

std::vector<std::string> operators() {
  std::vector<std::string> names;
  for (const auto& entry : host::registrations()) names.push_back(entry.first);
  return names;
}

namespace host {

std::map<std::string, Registration, std::less<>>& registrations() {
  static std::map<std::string, Registration, std::less<>> all;
  return all;
}

bool register_definition(const char* op, std::shared_ptr<ops::OpDef> (*make)(const char*),
                         const char* unit, Site site) {
  Registration& registration = registrations()[op];
  registration.make_definition = make;
  registration.defined_at.push_back(site);
  registration.units.emplace_back(unit);
  return true;
}

bool register_config(const char* op, const char* family, ops::OpAICoreConfig (*make)()) {
  registrations()[op].configs[family] = make;
  return true;
}

}  // namespace host
}  // namespace shapewright::emulator

namespace gert {

OpImplRegisterV2::OpImplRegisterV2(const char* op, const char* unit) {
  auto& registration = shapewright::emulator::host::registrations()[op];
  registration.units.emplace_back(unit);
  callbacks_ = &registration.callbacks;
}

OpImplRegisterV2& OpImplRegisterV2::InferShape(Function<InferShapeContext> function, Site site) {
  callbacks_->infer_shape = {function, site};
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferDataType(Function<InferDataTypeContext> function,
                                                  Site site) {
  callbacks_->infer_dtype = {function, site};
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferOutDataTypeSameWithFirstInput(Site site) {
  const auto copy = [](InferDataTypeContext* context) {
    for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) {
      context->SetOutputDataType(i, context->GetInputDataType(0));
    }
    return ge::GRAPH_SUCCESS;
  };
  return InferDataType(copy, site);
}

OpImplRegisterV2& OpImplRegisterV2::InferShapeRange(Function<InferShapeRangeContext> function,
                                                    Site site) {
  callbacks_->infer_range = {function, site};
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::Tiling(Function<TilingContext> function, size_t capacity,
                                           Site site) {
  callbacks_->tiling = {function, site};
  callbacks_->tiling_capacity = capacity;
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InputsDataDependency(std::initializer_list<int32_t> ports) {
  callbacks_->value_inputs.insert(callbacks_->value_inputs.end(), ports);
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::TilingInputsDataDependency(
    std::initializer_list<int32_t> ports) {
  callbacks_->tiling_value_inputs.insert(callbacks_->tiling_value_inputs.end(), ports);
  return *this;
}

}  // namespace gert
