// The host side of MyOperator: how the work is split, what the output looks like, and what the
// operator takes.

#include <algorithm>
#include <cstdint>

#include "../op_kernel/my_operator_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

// x, y and z. Count here any buffer of a tile's size that you add to the kernel.
constexpr uint64_t kTileBuffers = 3 * kBufferCount;
// Copies reach their full speed at about this size.
constexpr uint64_t kBestTileBytes = 16 * 1024;
// Less than this is not worth starting another core for.
constexpr uint64_t kLeastBlocksPerCore = 16;

// Runs before every launch, with the real shapes.
static ge::graphStatus TilingFunc(gert::TilingContext* context) {
  // A single-operator call runs no InferShape, so the shapes are checked here.
  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  if (context->GetInputShape(1)->GetStorageShape() != shape) return ge::GRAPH_FAILED;
  if (context->GetOutputShape(0)->GetStorageShape() != shape) return ge::GRAPH_FAILED;

  auto platform = platform_ascendc::PlatformAscendC(context->GetPlatformInfo());
  uint64_t bufferBytes = 0;
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, bufferBytes);
  const uint64_t tileBlocks = std::min(kBestTileBytes, bufferBytes / kTileBuffers) / kBlockBytes;

  const uint64_t elementBytes = ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
  const uint64_t blockLength = kBlockBytes / elementBytes;
  const uint64_t totalLength = shape.GetShapeSize();
  const uint64_t blocks = totalLength / blockLength;
  const uint64_t mostCores = platform.GetCoreNumAiv();
  const uint64_t cores = std::max<uint64_t>(std::min(blocks / kLeastBlocksPerCore, mostCores), 1);

  MyOperatorTilingData* tiling = context->GetTilingData<MyOperatorTilingData>();
  if (tiling == nullptr) return ge::GRAPH_FAILED;
  tiling->totalLength = totalLength;
  tiling->coreLength = blocks / cores * blockLength;
  tiling->longerCores = static_cast<uint32_t>(blocks % cores);
  tiling->tileLength = static_cast<uint32_t>(tileBlocks * blockLength);

  context->SetBlockDim(static_cast<uint32_t>(cores));
  // For scratch memory, ask for its size plus platform.GetLibApiWorkSpaceSize().
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ge {

// Runs while a graph is compiled, when a dim may be unknown (-1), and so may the rank ({-2}).
// `shapes` in op_test.json says the same as formulas, so change the two together.
static graphStatus InferShape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return GRAPH_SUCCESS;
}

static graphStatus InferDataType(gert::InferDataTypeContext* context) {
  return context->SetOutputDataType(0, context->GetInputDataType(0));
}

}  // namespace ge

namespace ops {

class MyOperator : public OpDef {
 public:
  explicit MyOperator(const char* name) : OpDef(name) {
    // The first entries of all the lists make one kernel, and the second entries another.
    this->Input("x")
        .ParamType(REQUIRED)
        .DataType({ge::DT_FLOAT16, ge::DT_FLOAT})
        .Format({ge::FORMAT_ND, ge::FORMAT_ND});
    this->Input("y")
        .ParamType(REQUIRED)
        .DataType({ge::DT_FLOAT16, ge::DT_FLOAT})
        .Format({ge::FORMAT_ND, ge::FORMAT_ND});
    this->Output("z")
        .ParamType(REQUIRED)
        .DataType({ge::DT_FLOAT16, ge::DT_FLOAT})
        .Format({ge::FORMAT_ND, ge::FORMAT_ND});
    // An attribute is declared as this->Attr("alpha").AttrType(OPTIONAL).Float(1.0f). Tiling reads
    // it by its position, as *context->GetAttrs()->GetFloat(0), and puts it in the tiling data.

    this->SetInferShape(ge::InferShape).SetInferDataType(ge::InferDataType);
    this->AICore().SetTiling(optiling::TilingFunc);
    this->AICore().AddConfig("ascend910b");
    this->AICore().AddConfig("ascend310p");
  }
};

OP_ADD(MyOperator);

}  // namespace ops
