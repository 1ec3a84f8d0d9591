#pragma once

// Declarations alone, so that a framework plug-in can be checked with -fsyntax-only.

#include "graph/operator.h"
#include "shapewright/emulator/host/site.h"
#include "shapewright/emulator/host/standard.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

// Plug-ins name these without std::.
using std::map;
using std::string;
using std::vector;

namespace domi {

using ge::FAILED;
using ge::Status;
using ge::SUCCESS;

enum FrameworkType { CAFFE, MINDSPORE, TENSORFLOW = 3, ANDROID_NN, ONNX };
enum class ImplyType { BUILDIN, TVM, CUSTOM, AI_CPU };

Status AutoMappingByOpFn(const ge::Operator& source, ge::Operator& destination);
Status AutoMappingFn(const google::protobuf::Message* source, ge::Operator& destination);

class OpRegistrationData {
 public:
  explicit OpRegistrationData(const char* op);

  OpRegistrationData& FrameworkType(domi::FrameworkType framework);
  OpRegistrationData& OriginOpType(const char* type);
  OpRegistrationData& OriginOpType(const std::vector<ge::AscendString>& types);
  OpRegistrationData& OriginOpType(const std::initializer_list<std::string>& types);
  OpRegistrationData& ParseParamsFn(
      const std::function<Status(const google::protobuf::Message*, ge::Operator&)>& parse);
  OpRegistrationData& ParseParamsByOperatorFn(
      const std::function<Status(const ge::Operator&, ge::Operator&)>& parse);
  OpRegistrationData& ImplyType(domi::ImplyType type);
};

}  // namespace domi

#define REGISTER_CUSTOM_OP(op) SHAPEWRIGHT_ON_LOAD = ::domi::OpRegistrationData(op)
