#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "shapewright/emulator/host/definition.h"

namespace ops {

class OpParamDef {
 public:
  OpParamDef& ParamType(Option presence);
  OpParamDef& DataType(const std::vector<ge::DataType>& dtypes);
  OpParamDef& DataTypeList(const std::vector<ge::DataType>& dtypes);
  OpParamDef& Format(const std::vector<ge::Format>& formats);
  OpParamDef& FormatList(const std::vector<ge::Format>& formats);
  OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL);
  OpParamDef& ValueDepend(Option option, DependScope scope = DependScope::ALL);
  OpParamDef& InitValue(uint64_t zero);
  OpParamDef& InitValue(const ScalarVar& value);
  OpParamDef& InitValue(const std::vector<ScalarVar>& values);
  OpParamDef& OutputShapeDependOnCompute();

  // These shape the generated aclnn call or CANN's choice of binary, and not what a kernel gets.
  OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>&) { return *this; }
  OpParamDef& DataTypeForBinQuery(const std::vector<ge::DataType>&) { return *this; }
  OpParamDef& FormatForBinQuery(const std::vector<ge::Format>&) { return *this; }
  OpParamDef& AutoContiguous() { return *this; }
  OpParamDef& IgnoreContiguous() { return *this; }
  OpParamDef& Scalar() { return *this; }
  OpParamDef& ScalarList() { return *this; }
  OpParamDef& To(ge::DataType) { return *this; }
  OpParamDef& To(const char*) { return *this; }
  OpParamDef& Version(uint32_t) { return *this; }
  OpParamDef& Comment(const char*) { return *this; }

  shapewright::emulator::host::PortDefinition recorded;
};

class OpAttrDef {
 public:
  OpAttrDef& AttrType(Option presence);
  OpAttrDef& Bool() { return typed("bool"); }
  OpAttrDef& Bool(bool value);
  OpAttrDef& Int() { return typed("int"); }
  OpAttrDef& Int(int64_t value);
  OpAttrDef& Float() { return typed("float"); }
  OpAttrDef& Float(float value);
  OpAttrDef& String() { return typed("string"); }
  OpAttrDef& String(const char* value);
  OpAttrDef& ListBool() { return typed("list_bool"); }
  OpAttrDef& ListBool(const std::vector<bool>& values);
  OpAttrDef& ListInt() { return typed("list_int"); }
  OpAttrDef& ListInt(const std::vector<int64_t>& values);
  OpAttrDef& ListFloat() { return typed("list_float"); }
  OpAttrDef& ListFloat(const std::vector<float>& values);
  OpAttrDef& ListListInt() { return typed("list_list_int"); }
  OpAttrDef& ListListInt(const std::vector<std::vector<int64_t>>& values);
  OpAttrDef& Version(uint32_t) { return *this; }
  OpAttrDef& Comment(const char*) { return *this; }

  shapewright::emulator::host::AttributeDefinition recorded;

 private:
  OpAttrDef& typed(const char* type, bool has_default = false);
};

/// Naming a port again returns the same one. Lists keep earlier references valid.
class OpPorts {
  using Site = shapewright::emulator::host::Site;

 public:
  OpParamDef& Input(const char* name, Site site = Site::here());
  OpParamDef& Output(const char* name, Site site = Site::here());

  std::list<OpParamDef> recorded_inputs;
  std::list<OpParamDef> recorded_outputs;
};

/// Its ports replace the OpDef's ports of the same names, on one family of chips.
class OpAICoreConfig : public OpPorts {
 public:
  OpAICoreConfig() = default;
  explicit OpAICoreConfig(const char*) {}

  /// "opFile.value" and "opInterface.value" name the kernel's file and function.
  OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);

  // These steer CANN's graph compiler.
  OpAICoreConfig& DynamicCompileStaticFlag(bool) { return *this; }
  OpAICoreConfig& DynamicFormatFlag(bool) { return *this; }
  OpAICoreConfig& DynamicRankSupportFlag(bool) { return *this; }
  OpAICoreConfig& DynamicShapeSupportFlag(bool) { return *this; }
  OpAICoreConfig& NeedCheckSupportFlag(bool) { return *this; }
  OpAICoreConfig& PrecisionReduceFlag(bool) { return *this; }

  std::map<std::string, std::string> recorded_settings;
};

class OpAICoreDef {
  using Site = shapewright::emulator::host::Site;

 public:
  OpAICoreDef& SetTiling(ge::graphStatus (*function)(gert::TilingContext*),
                         Site site = Site::here());
  OpAICoreDef& SetTilingParse(ge::graphStatus (*function)(gert::TilingParseContext*),
                              Site site = Site::here());
  OpAICoreDef& AddConfig(const char* family, const OpAICoreConfig& config = {});
  OpAICoreDef& LaunchWithZeroEleOutputTensors(bool launches);

  shapewright::emulator::host::Callbacks recorded_callbacks;
  std::map<std::string, OpAICoreConfig> recorded_configs;
  bool launches_when_empty = false;
};

enum class FormatCheckOption { DEFAULT, STRICT };

class OpDef : public OpPorts {
  using Site = shapewright::emulator::host::Site;

 public:
  explicit OpDef(const char*) {}

  OpAttrDef& Attr(const char* name, Site site = Site::here());
  OpDef& SetInferShape(ge::graphStatus (*function)(gert::InferShapeContext*),
                       Site site = Site::here());
  OpDef& SetInferDataType(ge::graphStatus (*function)(gert::InferDataTypeContext*),
                          Site site = Site::here());
  OpDef& SetInferShapeRange(ge::graphStatus (*function)(gert::InferShapeRangeContext*),
                            Site site = Site::here());
  OpAICoreDef& AICore() { return recorded_core; }
  OpDef& Comment(const char*) { return *this; }
  OpDef& FormatMatchMode(FormatCheckOption) { return *this; }
  OpDef& EnableFallBack() { return *this; }

  std::list<OpAttrDef> recorded_attributes;
  OpAICoreDef recorded_core;
};

}  // namespace ops

namespace shapewright::emulator::host {

/// `make` is called later, when the other files' constants are ready.
bool register_definition(const char* op, std::shared_ptr<ops::OpDef> (*make)(const char*),
                         const char* unit, Site site = Site::here());
bool register_config(const char* op, const char* family, ops::OpAICoreConfig (*make)());

template <typename Definition>
std::shared_ptr<ops::OpDef> make_definition(const char* op) {
  return std::make_shared<Definition>(op);
}

}  // namespace shapewright::emulator::host
