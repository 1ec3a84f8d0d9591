#pragma once

#include <cstddef>
#include <cstdint>

// All that is assumed of ACL's binary interface, so that building needs no CANN. The functions are
// never linked: Api looks them up, with these types.

namespace shapewright::acl {

// NOLINTBEGIN(readability-identifier-naming): ACL's own names.

using aclError = int;
using aclrtContext = void*;

struct aclDataBuffer;
struct aclTensorDesc;
struct aclmdlDataset;
struct aclmdlDesc;

enum aclrtRunMode : int { ACL_DEVICE = 0, ACL_HOST = 1 };
enum aclrtMemMallocPolicy : int { ACL_MEM_MALLOC_HUGE_FIRST = 0 };

enum aclrtMemcpyKind : int {
  ACL_MEMCPY_HOST_TO_DEVICE = 1,
  ACL_MEMCPY_DEVICE_TO_HOST = 2,
  ACL_MEMCPY_DEVICE_TO_DEVICE = 3,
};

enum aclDataType : int {
  ACL_DT_UNDEFINED = -1,
  ACL_FLOAT = 0,
  ACL_FLOAT16 = 1,
  ACL_INT8 = 2,
  ACL_INT32 = 3,
  ACL_UINT8 = 4,
  ACL_INT16 = 6,
  ACL_UINT16 = 7,
  ACL_UINT32 = 8,
  ACL_INT64 = 9,
  ACL_UINT64 = 10,
  ACL_DOUBLE = 11,
  ACL_BOOL = 12,
  ACL_COMPLEX64 = 16,
  ACL_COMPLEX128 = 17,
  ACL_BF16 = 27,
  ACL_FLOAT8_E5M2 = 35,
  ACL_FLOAT8_E4M3FN = 36,
};

enum aclFormat : int {
  ACL_FORMAT_UNDEFINED = -1,
  ACL_FORMAT_NCHW = 0,
  ACL_FORMAT_NHWC = 1,
  ACL_FORMAT_ND = 2,
  ACL_FORMAT_NC1HWC0 = 3,
  ACL_FORMAT_FRACTAL_Z = 4,
  ACL_FORMAT_HWCN = 16,
  ACL_FORMAT_NDHWC = 27,
  ACL_FORMAT_FRACTAL_NZ = 29,
  ACL_FORMAT_NCDHW = 30,
  ACL_FORMAT_NDC1HWC0 = 32,
  ACL_FORMAT_NC = 35,
  ACL_FORMAT_NCL = 47,
};

inline constexpr std::size_t ACL_MAX_DIM_CNT = 128;
inline constexpr std::size_t ACL_MAX_TENSOR_NAME_LEN = 128;
inline constexpr std::size_t ACL_MAX_BATCH_NUM = 128;
inline constexpr std::size_t ACL_MAX_HW_NUM = 128;
inline constexpr const char* ACL_DYNAMIC_TENSOR_NAME = "ascend_mbatch_shape_data";

struct aclmdlIODims {
  char name[ACL_MAX_TENSOR_NAME_LEN];
  std::size_t dimCount;
  std::int64_t dims[ACL_MAX_DIM_CNT];
};

struct aclmdlBatch {
  std::size_t batchCount;
  std::uint64_t batch[ACL_MAX_BATCH_NUM];
};

struct aclmdlHW {
  std::size_t hwCount;
  std::uint64_t hw[ACL_MAX_HW_NUM][2];
};

aclError aclInit(const char* config_path);
aclError aclFinalize();
/// Only in releases that count the calls of aclInit.
aclError aclFinalizeReference(std::uint64_t* count);
const char* aclGetRecentErrMsg();

aclError aclrtCreateContext(aclrtContext* context, std::int32_t device);
aclError aclrtDestroyContext(aclrtContext context);
aclError aclrtGetCurrentContext(aclrtContext* context);
aclError aclrtSetCurrentContext(aclrtContext context);
aclError aclrtGetRunMode(aclrtRunMode* mode);
aclError aclrtMalloc(void** data, std::size_t size, aclrtMemMallocPolicy policy);
aclError aclrtFree(void* data);
aclError aclrtMemcpy(void* to, std::size_t room, const void* from, std::size_t size,
                     aclrtMemcpyKind kind);

aclDataBuffer* aclCreateDataBuffer(void* data, std::size_t size);
aclError aclDestroyDataBuffer(const aclDataBuffer* buffer);
void* aclGetDataBufferAddr(const aclDataBuffer* buffer);
std::size_t aclGetDataBufferSizeV2(const aclDataBuffer* buffer);

aclTensorDesc* aclCreateTensorDesc(aclDataType dtype, int rank, const std::int64_t* dims,
                                   aclFormat format);
void aclDestroyTensorDesc(const aclTensorDesc* desc);
aclDataType aclGetTensorDescType(const aclTensorDesc* desc);
aclFormat aclGetTensorDescFormat(const aclTensorDesc* desc);
std::size_t aclGetTensorDescNumDims(const aclTensorDesc* desc);
aclError aclGetTensorDescDimV2(const aclTensorDesc* desc, std::size_t axis, std::int64_t* size);

aclmdlDataset* aclmdlCreateDataset();
aclError aclmdlDestroyDataset(const aclmdlDataset* dataset);
aclError aclmdlAddDatasetBuffer(aclmdlDataset* dataset, aclDataBuffer* buffer);
aclError aclmdlSetDatasetTensorDesc(aclmdlDataset* dataset, aclTensorDesc* desc, std::size_t index);
aclTensorDesc* aclmdlGetDatasetTensorDesc(const aclmdlDataset* dataset, std::size_t index);

aclError aclmdlLoadFromFile(const char* path, std::uint32_t* model);
aclError aclmdlUnload(std::uint32_t model);
aclError aclmdlExecute(std::uint32_t model, const aclmdlDataset* inputs, aclmdlDataset* outputs);

aclmdlDesc* aclmdlCreateDesc();
aclError aclmdlDestroyDesc(aclmdlDesc* desc);
aclError aclmdlGetDesc(aclmdlDesc* desc, std::uint32_t model);
std::size_t aclmdlGetNumInputs(aclmdlDesc* desc);
std::size_t aclmdlGetNumOutputs(aclmdlDesc* desc);
std::size_t aclmdlGetInputSizeByIndex(aclmdlDesc* desc, std::size_t index);
std::size_t aclmdlGetOutputSizeByIndex(aclmdlDesc* desc, std::size_t index);
const char* aclmdlGetInputNameByIndex(const aclmdlDesc* desc, std::size_t index);
const char* aclmdlGetOutputNameByIndex(const aclmdlDesc* desc, std::size_t index);
aclDataType aclmdlGetInputDataType(const aclmdlDesc* desc, std::size_t index);
aclDataType aclmdlGetOutputDataType(const aclmdlDesc* desc, std::size_t index);
aclFormat aclmdlGetInputFormat(const aclmdlDesc* desc, std::size_t index);
aclFormat aclmdlGetOutputFormat(const aclmdlDesc* desc, std::size_t index);
aclError aclmdlGetInputDims(const aclmdlDesc* desc, std::size_t index, aclmdlIODims* dims);
aclError aclmdlGetOutputDims(const aclmdlDesc* desc, std::size_t index, aclmdlIODims* dims);
aclError aclmdlGetCurOutputDims(const aclmdlDesc* desc, std::size_t index, aclmdlIODims* dims);
aclError aclmdlGetInputIndexByName(const aclmdlDesc* desc, const char* name, std::size_t* index);

/// What the `reserved` arguments below must be.
inline constexpr auto kReservedIndex = static_cast<std::size_t>(-1);

aclError aclmdlGetDynamicBatch(const aclmdlDesc* desc, aclmdlBatch* gears);
aclError aclmdlGetDynamicHW(const aclmdlDesc* desc, std::size_t reserved, aclmdlHW* gears);
aclError aclmdlGetInputDynamicGearCount(const aclmdlDesc* desc, std::size_t reserved,
                                        std::size_t* count);
aclError aclmdlGetInputDynamicDims(const aclmdlDesc* desc, std::size_t reserved,
                                   aclmdlIODims* gears, std::size_t count);
aclError aclmdlSetDynamicBatchSize(std::uint32_t model, aclmdlDataset* inputs, std::size_t index,
                                   std::uint64_t batch);
aclError aclmdlSetDynamicHWSize(std::uint32_t model, aclmdlDataset* inputs, std::size_t index,
                                std::uint64_t height, std::uint64_t width);
aclError aclmdlSetInputDynamicDims(std::uint32_t model, aclmdlDataset* inputs, std::size_t index,
                                   const aclmdlIODims* dims);

inline constexpr aclError ACL_SUCCESS = 0;
inline constexpr aclError ACL_ERROR_REPEAT_INITIALIZE = 100002;
inline constexpr aclError ACL_ERROR_REPEAT_FINALIZE = 100037;
inline constexpr aclError ACL_ERROR_BAD_ALLOC = 200000;
inline constexpr aclError ACL_ERROR_API_NOT_SUPPORT = 200001;
inline constexpr aclError ACL_ERROR_RT_MEMORY_ALLOCATION = 207001;

// NOLINTEND(readability-identifier-naming)

}  // namespace shapewright::acl
