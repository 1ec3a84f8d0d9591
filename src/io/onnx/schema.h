#pragma once

#include <cstdint>

// The field numbers of onnx.proto that we use, one namespace per message.

namespace shapewright::onnx {

using Tag = std::uint32_t;

namespace model_proto {
inline constexpr Tag kIrVersion = 1, kProducerName = 2, kProducerVersion = 3, kDomain = 4,
                     kDocString = 6, kGraph = 7, kOpsetImport = 8, kMetadata = 14, kFunctions = 25;
}
namespace opset_proto {
inline constexpr Tag kDomain = 1, kVersion = 2;
}
namespace function_proto {
inline constexpr Tag kName = 1, kInput = 4, kOutput = 5, kNode = 7, kOpsetImport = 9, kDomain = 10,
                     kAttributeProto = 11, kValueInfo = 12, kOverload = 13;
}
namespace graph_proto {
inline constexpr Tag kNode = 1, kInitializer = 5, kInput = 11, kOutput = 12, kValueInfo = 13,
                     kSparseInitializer = 15;
}
namespace node_proto {
inline constexpr Tag kInput = 1, kOutput = 2, kName = 3, kOpType = 4, kAttribute = 5, kDomain = 7,
                     kOverload = 8;
}
namespace attribute_proto {
inline constexpr Tag kName = 1, kFloat = 2, kInt = 3, kString = 4, kTensor = 5, kGraph = 6,
                     kFloats = 7, kInts = 8, kStrings = 9, kTypeProto = 14, kType = 20,
                     kReference = 21, kSparseTensor = 22;
}
namespace tensor_proto {
inline constexpr Tag kDims = 1, kDataType = 2, kFloatData = 4, kInt32Data = 5, kStringData = 6,
                     kInt64Data = 7, kName = 8, kRawData = 9, kDoubleData = 10, kUint64Data = 11,
                     kExternalData = 13, kDataLocation = 14;
}
namespace sparse_tensor_proto {
inline constexpr Tag kValues = 1, kDims = 3;
}
namespace entry_proto {
inline constexpr Tag kKey = 1, kValue = 2;
}
namespace value_info_proto {
inline constexpr Tag kName = 1, kType = 2;
}
namespace type_proto {
inline constexpr Tag kTensor = 1, kSequence = 4, kMap = 5, kOpaque = 7, kSparseTensor = 8,
                     kOptional = 9;
}
/// TypeProto.Sequence and TypeProto.Optional.
namespace wrapper_proto {
inline constexpr Tag kElemType = 1;
}
/// TypeProto.Tensor and TypeProto.SparseTensor.
namespace tensor_type_proto {
inline constexpr Tag kElemType = 1, kShape = 2;
}
namespace shape_proto {
inline constexpr Tag kDim = 1;
}
namespace dim_proto {
inline constexpr Tag kValue = 1, kParam = 2;
}

}  // namespace shapewright::onnx
