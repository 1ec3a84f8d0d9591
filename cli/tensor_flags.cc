#include "tensor_flags.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/text.h"
#include "shapewright/copy.h"
#include "tensor/view.h"

namespace shapewright::cli {

Sizes parse_shape(std::string_view flag, std::string_view typed) {
  std::string text = to_lower(to_half_width(typed));
  std::ranges::replace_if(
      text, [](char c) { return std::string_view("[](),x*").find(c) != std::string_view::npos; },
      ' ');
  Sizes shape;
  for (const std::string_view word : split(text, ' ')) {
    if (word.empty()) continue;
    shape.push_back(parse_integer(word).value_or(-1));
  }
  if (trim(typed).empty() || std::ranges::any_of(shape, [](std::int64_t dim) { return dim < 0; }))
    throw UsageError(fmt::format("{} takes sizes such as 1,3,224,224, not {}", flag, quote(typed)));
  return shape;
}

DType parse_dtype_flag(std::string_view flag, std::string_view typed) {
  using enum DType;
  constexpr auto kOthers =
      std::to_array<std::pair<std::string_view, DType>>({{"float", kFloat32},
                                                         {"fp32", kFloat32},
                                                         {"fp16", kFloat16},
                                                         {"half", kFloat16},
                                                         {"bf16", kBfloat16},
                                                         {"double", kFloat64}});
  const std::string whole = to_lower(trim(to_half_width(typed)));
  std::string_view name = whole;
  for (const std::string_view prefix : {"acl_", "dt_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  for (const auto& [other, dtype] : kOthers) {
    if (other == name) return dtype;
  }
  if (const DType dtype = parse_dtype(name).value_or(kUnknown); dtype != kUnknown) return dtype;
  throw UsageError(fmt::format("{} takes a name such as float32, not {}", flag, quote(typed)));
}

BufferFile::BufferFile(const std::string& path) : file_(MappedFile::open(path)) {
  if (!file_.bytes().starts_with("\x93NUMPY")) return;
  const NpyFile saved(path);
  array_ = crop(saved.view(), saved.view().shape);
}

std::string_view BufferFile::bytes() const {
  if (!array_) return file_.bytes();
  return {array_->data<char>(), byte_size(array_->dtype(), array_->shape())};
}

}  // namespace shapewright::cli
