#pragma once

#include <optional>
#include <string_view>

#include "io/ge/model.h"
#include "io/ge/source.h"

// Each `read_` function throws FileError. `bytes` are a part of `source`.

namespace shapewright::ge_ir {

/// Also true for the first bytes of the magic number alone.
bool is_om(std::string_view bytes);
Model read_om(Source& source, std::string_view bytes);
/// The .om inside a MindIR file that MindSpore Lite converted for Ascend.
std::optional<std::string_view> find_wrapped_om(Source& source);

/// Goes by the fields up to the first op, so a truncated file is recognised too.
bool is_model_def(std::string_view bytes);
/// An .air file, or the model definition in an .om; `what` says which.
Model read_model_def(Source& source, std::string_view bytes, std::string_view what);

/// ge_proto_*.txt.
bool is_proto_dump(std::string_view text);
Model read_proto_dump(Source& source);

/// ge_onnx_*.pbtxt.
bool is_onnx_dump(std::string_view text);
Model read_onnx_dump(Source& source);

}  // namespace shapewright::ge_ir
