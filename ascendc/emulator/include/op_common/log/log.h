#pragma once

#include "op_common/op_host/util/shape_util.h"
#include "shapewright/emulator/host/log.h"
#include "shapewright/emulator/host/standard.h"

/// The first argument, a context or a name, is not needed: a finding says whose it is.
#define SHAPEWRIGHT_LOG(function, who, ...)                                     \
  do {                                                                          \
    if (false) ::shapewright::emulator::host::log_nothing(who);                 \
    ::shapewright::emulator::host::function({__FILE__, __LINE__}, __VA_ARGS__); \
  } while (false)

#define OP_LOGE(who, ...) SHAPEWRIGHT_LOG(log_error, who, __VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define OPS_LOG_E OP_LOGE
#define OPS_REPORT_VECTOR_INNER_ERR OP_LOGE
#define VECTOR_INNER_ERR_REPORT_TILIING OP_LOGE
#define VECTOR_INFER_SHAPE_INNER_ERR_REPORT OP_LOGE

/// The lower levels are compiled, but not evaluated.
#define OP_LOGD(...)                                                    \
  do {                                                                  \
    if (false) ::shapewright::emulator::host::log_nothing(__VA_ARGS__); \
  } while (false)
#define OP_LOGI OP_LOGD
#define OP_LOGW OP_LOGD
#define OPS_LOG_D OP_LOGD
#define OPS_LOG_I OP_LOGD
#define OPS_LOG_W OP_LOGD

#define OP_CHECK_IF(condition, log, ...) \
  do {                                   \
    if (condition) {                     \
      log;                               \
      __VA_ARGS__;                       \
    }                                    \
  } while (false)
#define OP_TILING_CHECK OP_CHECK_IF

#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer)                          \
  OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), \
              return ge::GRAPH_FAILED)
#define OPS_CHECK_NULL_WITH_CONTEXT OP_CHECK_NULL_WITH_CONTEXT

#define SHAPEWRIGHT_LOG_EXPECTED(what, who, name, actual, expected) \
  SHAPEWRIGHT_LOG(log_invalid, who, what, name, actual, ", but should be ", expected)
#define SHAPEWRIGHT_LOG_REASON(what, who, name, actual, reason) \
  SHAPEWRIGHT_LOG(log_invalid, who, what, name, actual, ": ", reason)

#define OP_LOGE_FOR_INVALID_DTYPE(...) SHAPEWRIGHT_LOG_EXPECTED("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) SHAPEWRIGHT_LOG_REASON("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON
#define OP_LOGE_FOR_INVALID_FORMAT(...) SHAPEWRIGHT_LOG_EXPECTED("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) SHAPEWRIGHT_LOG_REASON("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON
#define OP_LOGE_FOR_INVALID_SHAPE(...) SHAPEWRIGHT_LOG_EXPECTED("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) SHAPEWRIGHT_LOG_REASON("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) SHAPEWRIGHT_LOG_EXPECTED("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) SHAPEWRIGHT_LOG_REASON("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) SHAPEWRIGHT_LOG_EXPECTED("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) SHAPEWRIGHT_LOG_REASON("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON
#define OP_LOGE_FOR_INVALID_VALUE(...) SHAPEWRIGHT_LOG_EXPECTED("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) SHAPEWRIGHT_LOG_REASON("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON OP_LOGE_FOR_INVALID_VALUE_WITH_REASON
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) SHAPEWRIGHT_LOG_EXPECTED("length", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE OP_LOGE_FOR_INVALID_DTYPE
