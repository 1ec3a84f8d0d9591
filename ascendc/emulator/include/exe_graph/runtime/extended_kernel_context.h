#pragma once

#include "exe_graph/runtime/runtime_attrs.h"
#include "exe_graph/runtime/tensor.h"

namespace gert {

/// The tensors that one declared input or output has in this call.
class AnchorInstanceInfo {
 public:
  AnchorInstanceInfo(size_t start, size_t count) : start_(start), count_(count) {}

  size_t GetInstanceStart() const { return start_; }
  size_t GetInstanceNum() const { return count_; }

 private:
  size_t start_;
  size_t count_;
};

/// An `index` counts the tensors that are present, and a `port` counts the declared ones. What is
/// not there is null.
class ComputeNodeInfo {
 public:
  explicit ComputeNodeInfo(shapewright::emulator::host::Node* node) : node_(node) {}

  const char* GetNodeName() const;
  const char* GetNodeType() const { return GetNodeName(); }
  const RuntimeAttrs* GetAttrs() const;
  size_t GetInputsNum() const;
  size_t GetOutputsNum() const;
  size_t GetIrInputsNum() const;
  size_t GetIrOutputsNum() const;
  const AnchorInstanceInfo* GetInputInstanceInfo(size_t port) const;
  const AnchorInstanceInfo* GetOutputInstanceInfo(size_t port) const;
  const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const { return input(index); }
  const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const { return output(index); }

 protected:
  const Tensor* input(size_t index) const;
  const Tensor* output(size_t index) const;
  /// Past every tensor if there is no such one.
  size_t index_of(size_t port, size_t instance = 0) const;

  shapewright::emulator::host::Node* node_;
};

class ExtendedKernelContext : protected ComputeNodeInfo {
 public:
  explicit ExtendedKernelContext(shapewright::emulator::host::Node* node) : ComputeNodeInfo(node) {}

  using ComputeNodeInfo::GetAttrs;
  using ComputeNodeInfo::GetNodeName;
  using ComputeNodeInfo::GetNodeType;
  const ComputeNodeInfo* GetComputeNodeInfo() const { return this; }
  size_t GetComputeNodeInputNum() const { return GetInputsNum(); }
  size_t GetComputeNodeOutputNum() const { return GetOutputsNum(); }
  const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t port) const {
    return GetInputInstanceInfo(port);
  }
  const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t port) const {
    return GetOutputInstanceInfo(port);
  }

  const CompileTimeTensorDesc* GetInputDesc(size_t index) const { return input(index); }
  const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return output(index); }
  const CompileTimeTensorDesc* GetRequiredInputDesc(size_t port) const {
    return input(index_of(port));
  }
  const CompileTimeTensorDesc* GetOptionalInputDesc(size_t port) const {
    return input(index_of(port));
  }
  const CompileTimeTensorDesc* GetDynamicInputDesc(size_t port, size_t instance) const {
    return input(index_of(port, instance));
  }
};

}  // namespace gert

/// Given `Get<name>(index)`, defines the three forms that go by the declared input.
#define SHAPEWRIGHT_BY_PORT(name)                                                 \
  auto GetRequired##name(size_t port) const { return Get##name(index_of(port)); } \
  auto GetOptional##name(size_t port) const { return Get##name(index_of(port)); } \
  auto GetDynamic##name(size_t port, size_t instance) const {                     \
    return Get##name(index_of(port, instance));                                   \
  }
