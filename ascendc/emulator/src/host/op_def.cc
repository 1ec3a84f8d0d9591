#include "register/op_def.h"

namespace ops {
namespace {

template <typename Def>
Def& find_or_add(std::list<Def>& all, const char* name, shapewright::emulator::host::Site site) {
  for (Def& def : all) {
    if (def.recorded.name == name) return def;
  }
  Def& def = all.emplace_back();
  def.recorded.name = name;
  def.recorded.site = site;
  return def;
}

}  // namespace

OpParamDef& OpParamDef::ParamType(Option presence) {
  recorded.presence = presence;
  return *this;
}

OpParamDef& OpParamDef::DataType(const std::vector<ge::DataType>& dtypes) {
  recorded.dtypes = {{dtypes.begin(), dtypes.end()}, false, {}};
  return *this;
}

OpParamDef& OpParamDef::DataTypeList(const std::vector<ge::DataType>& dtypes) {
  recorded.dtypes = {{dtypes.begin(), dtypes.end()}, true, {}};
  return *this;
}

OpParamDef& OpParamDef::Format(const std::vector<ge::Format>& formats) {
  recorded.formats = {{formats.begin(), formats.end()}, false, {}};
  return *this;
}

OpParamDef& OpParamDef::FormatList(const std::vector<ge::Format>& formats) {
  recorded.formats = {{formats.begin(), formats.end()}, true, {}};
  return *this;
}

OpParamDef& OpParamDef::Follow(const char* input, FollowType what) {
  const bool all = what == FollowType::ALL;
  if (all || what == FollowType::DTYPE) recorded.dtypes.leader = input;
  if (all || what == FollowType::FORMAT) recorded.formats.leader = input;
  if (all || what == FollowType::SHAPE) recorded.shape_leader = input;
  return *this;
}

OpParamDef& OpParamDef::ValueDepend(Option option, DependScope scope) {
  if (option != IGNORE) recorded.value_scope = scope;
  return *this;
}

OpParamDef& OpParamDef::InitValue(uint64_t zero) {
  return InitValue(ScalarVar(ScalarType::UINT8, zero));
}

OpParamDef& OpParamDef::InitValue(const ScalarVar& value) {
  recorded.initial_values = {value};
  return *this;
}

OpParamDef& OpParamDef::InitValue(const std::vector<ScalarVar>& values) {
  recorded.initial_values = values;
  return *this;
}

OpParamDef& OpParamDef::OutputShapeDependOnCompute() {
  recorded.shape_depends_on_compute = true;
  return *this;
}

OpAttrDef& OpAttrDef::AttrType(Option presence) {
  recorded.is_required = presence == REQUIRED;
  return *this;
}

OpAttrDef& OpAttrDef::typed(const char* type, bool has_default) {
  recorded.type = type;
  recorded.has_default = has_default;
  return *this;
}

OpAttrDef& OpAttrDef::Bool(bool value) {
  recorded.integers = {value ? 1 : 0};
  return typed("bool", true);
}

OpAttrDef& OpAttrDef::Int(int64_t value) {
  recorded.integers = {value};
  return typed("int", true);
}

OpAttrDef& OpAttrDef::Float(float value) {
  recorded.floats = {value};
  return typed("float", true);
}

OpAttrDef& OpAttrDef::String(const char* value) {
  recorded.text = value;
  return typed("string", true);
}

OpAttrDef& OpAttrDef::ListBool(const std::vector<bool>& values) {
  recorded.integers.assign(values.begin(), values.end());
  return typed("list_bool", true);
}

OpAttrDef& OpAttrDef::ListInt(const std::vector<int64_t>& values) {
  recorded.integers = values;
  return typed("list_int", true);
}

OpAttrDef& OpAttrDef::ListFloat(const std::vector<float>& values) {
  recorded.floats = values;
  return typed("list_float", true);
}

OpAttrDef& OpAttrDef::ListListInt(const std::vector<std::vector<int64_t>>& values) {
  recorded.lists = values;
  return typed("list_list_int", true);
}

OpParamDef& OpPorts::Input(const char* name, Site site) {
  return find_or_add(recorded_inputs, name, site);
}

OpParamDef& OpPorts::Output(const char* name, Site site) {
  return find_or_add(recorded_outputs, name, site);
}

OpAICoreConfig& OpAICoreConfig::ExtendCfgInfo(const char* key, const char* value) {
  recorded_settings[key] = value;
  return *this;
}

OpAICoreDef& OpAICoreDef::SetTiling(ge::graphStatus (*function)(gert::TilingContext*), Site site) {
  recorded_callbacks.tiling = {function, site};
  return *this;
}

OpAICoreDef& OpAICoreDef::SetTilingParse(ge::graphStatus (*function)(gert::TilingParseContext*),
                                         Site site) {
  recorded_callbacks.tiling_parse = {function, site};
  return *this;
}

OpAICoreDef& OpAICoreDef::AddConfig(const char* family, const OpAICoreConfig& config) {
  recorded_configs[family] = config;
  return *this;
}

OpAICoreDef& OpAICoreDef::LaunchWithZeroEleOutputTensors(bool launches) {
  launches_when_empty = launches;
  return *this;
}

OpAttrDef& OpDef::Attr(const char* name, Site site) {
  return find_or_add(recorded_attributes, name, site);
}

OpDef& OpDef::SetInferShape(ge::graphStatus (*function)(gert::InferShapeContext*), Site site) {
  recorded_core.recorded_callbacks.infer_shape = {function, site};
  return *this;
}

OpDef& OpDef::SetInferDataType(ge::graphStatus (*function)(gert::InferDataTypeContext*),
                               Site site) {
  recorded_core.recorded_callbacks.infer_dtype = {function, site};
  return *this;
}

OpDef& OpDef::SetInferShapeRange(ge::graphStatus (*function)(gert::InferShapeRangeContext*),
                                 Site site) {
  recorded_core.recorded_callbacks.infer_range = {function, site};
  return *this;
}

}  // namespace ops
