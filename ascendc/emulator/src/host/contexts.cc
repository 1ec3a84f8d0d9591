#include <algorithm>

#include "host/node.h"

namespace gert {

namespace host = shapewright::emulator::host;

namespace {

/// Room for every count that is asked for, so that an earlier pointer stays valid.
constexpr size_t kMostWorkspaces = 16;

void note_overflow(size_t bytes, size_t capacity, host::Site site) {
  host::note(host::error("bad-tiling", site,
                         "the tiling data has " + std::to_string(bytes) +
                             " bytes, but there is room for " + std::to_string(capacity),
                         "shrink it, or ask for more with IMPL_OP_OPTILING(Op).Tiling(f, bytes)"));
}

}  // namespace

const void* Tensor::GetAddr(Site site) const {
  if (!is_value_dependent_ && data_ != nullptr) {
    host::note(host::warning("value-dependency", site,
                             std::string("the values of ") + name_ +
                                 " are read, but it is not declared value-dependent here, so CANN "
                                 "would leave them on the device",
                             "add ValueDepend(REQUIRED) to the input, or InputsDataDependency"));
  }
  return data_;
}

size_t RuntimeAttrs::GetAttrNum() const { return node_->attributes.size(); }

const void* RuntimeAttrs::read(size_t index, Reading as, Site site) const {
  return index < GetAttrNum() ? node_->attributes[index].read(index, as, site) : nullptr;
}

const char* ComputeNodeInfo::GetNodeName() const { return node_->op.description.name.c_str(); }
const RuntimeAttrs* ComputeNodeInfo::GetAttrs() const { return &node_->attributes_view; }
size_t ComputeNodeInfo::GetInputsNum() const { return node_->inputs.size(); }
size_t ComputeNodeInfo::GetOutputsNum() const { return node_->outputs.size(); }
size_t ComputeNodeInfo::GetIrInputsNum() const { return node_->op.input_count(); }
size_t ComputeNodeInfo::GetIrOutputsNum() const { return node_->op.description.outputs.size(); }

const AnchorInstanceInfo* ComputeNodeInfo::GetInputInstanceInfo(size_t port) const {
  return port < GetIrInputsNum() ? &node_->places[port] : nullptr;
}

const AnchorInstanceInfo* ComputeNodeInfo::GetOutputInstanceInfo(size_t port) const {
  return port < GetIrOutputsNum() ? &node_->places[GetIrInputsNum() + port] : nullptr;
}

const Tensor* ComputeNodeInfo::input(size_t index) const {
  return index < GetInputsNum() ? &node_->inputs[index].view : nullptr;
}

const Tensor* ComputeNodeInfo::output(size_t index) const {
  return index < GetOutputsNum() ? &node_->outputs[index].view : nullptr;
}

size_t ComputeNodeInfo::index_of(size_t port, size_t instance) const {
  const AnchorInstanceInfo* place = GetInputInstanceInfo(port);
  if (place == nullptr || instance >= place->GetInstanceNum()) return GetInputsNum();
  return place->GetInstanceStart() + instance;
}

const Shape* InferShapeContext::GetInputShape(size_t index) const {
  return input(index) != nullptr ? &input(index)->GetOriginShape() : nullptr;
}

Shape* InferShapeContext::GetOutputShape(size_t index) {
  return output(index) != nullptr ? &node_->outputs[index].inferred_shape : nullptr;
}

ge::DataType InferDataTypeContext::GetInputDataType(size_t index) const {
  return input(index) != nullptr ? input(index)->GetDataType() : ge::DT_UNDEFINED;
}

ge::DataType InferDataTypeContext::GetOutputDataType(size_t index) const {
  return output(index) != nullptr ? output(index)->GetDataType() : ge::DT_UNDEFINED;
}

ge::graphStatus InferDataTypeContext::SetOutputDataType(size_t index, ge::DataType dtype) {
  if (output(index) == nullptr) return ge::GRAPH_FAILED;
  host::Node::set_dtype(node_->outputs[index].view, dtype);
  return ge::GRAPH_SUCCESS;
}

const Range<Shape>* InferShapeRangeContext::GetInputShapeRange(size_t index) const {
  return input(index) != nullptr ? &node_->inputs[index].shape_range : nullptr;
}

const TensorRange* InferShapeRangeContext::GetInputTensorRange(size_t index) const {
  return input(index) != nullptr ? &node_->inputs[index].tensor_range : nullptr;
}

Range<Shape>* InferShapeRangeContext::GetOutputShapeRange(size_t index) {
  return output(index) != nullptr ? &node_->outputs[index].shape_range : nullptr;
}

void TilingData::SetDataSize(size_t bytes, Site site) {
  if (bytes > capacity_) note_overflow(bytes, capacity_, site);
  size_ = std::min(bytes, capacity_);
}

ge::graphStatus TilingData::append(const void* data, size_t bytes, Site site) {
  if (bytes > capacity_ - size_) {
    note_overflow(size_ + bytes, capacity_, site);
    return ge::GRAPH_FAILED;
  }
  if (bytes > 0) std::memcpy(static_cast<uint8_t*>(data_) + size_, data, bytes);
  size_ += bytes;
  return ge::GRAPH_SUCCESS;
}

fe::PlatFormInfos* TilingParseContext::GetPlatformInfo() const { return &node_->platform; }
void* TilingParseContext::compile_info() const { return node_->tiling.compile_info.get(); }

const StorageShape* TilingContext::GetInputShape(size_t index) const {
  return input(index) != nullptr ? &input(index)->GetShape() : nullptr;
}

const StorageShape* TilingContext::GetOutputShape(size_t index) const {
  return output(index) != nullptr ? &output(index)->GetShape() : nullptr;
}

fe::PlatFormInfos* TilingContext::GetPlatformInfo() const { return &node_->platform; }
const void* TilingContext::GetCompileInfo() const { return node_->tiling.compile_info.get(); }
uint32_t TilingContext::GetBlockDim() const { return node_->tiling.blocks.value_or(0); }
uint64_t TilingContext::GetTilingKey() const { return node_->tiling.key; }
bool TilingContext::NeedAtomic() const { return node_->tiling.needs_atomic; }
uint32_t TilingContext::GetScheduleMode() const { return node_->tiling.schedule_mode; }
size_t TilingContext::GetWorkspaceNum() const { return node_->tiling.workspace_count; }
TilingData* TilingContext::GetRawTilingData() { return &node_->tiling.data; }

ge::graphStatus TilingContext::SetBlockDim(uint32_t blocks, Site site) {
  node_->tiling.blocks = blocks;
  node_->tiling.blocks_site = site;
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus TilingContext::SetTilingKey(uint64_t key, Site site) {
  node_->tiling.key = key;
  node_->tiling.key_site = site;
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus TilingContext::SetNeedAtomic(bool is_needed) {
  node_->tiling.needs_atomic = is_needed;
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus TilingContext::SetScheduleMode(uint32_t mode) {
  node_->tiling.schedule_mode = mode;
  return ge::GRAPH_SUCCESS;
}

size_t* TilingContext::GetWorkspaceSizes(size_t count, Site site) {
  if (count > kMostWorkspaces) return nullptr;
  node_->tiling.workspaces.resize(kMostWorkspaces);
  node_->tiling.workspace_count = count;
  node_->tiling.workspace_site = site;
  return node_->tiling.workspaces.data();
}

void* TilingContext::tiling_data(size_t bytes, Site site) {
  TilingData& data = node_->tiling.data;
  data.SetDataSize(bytes, site);
  return bytes <= data.GetCapacity() ? data.GetData()
                                     : node_->tiling.overflow.emplace_back(bytes).data();
}

}  // namespace gert
