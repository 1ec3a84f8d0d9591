#include "tensor_flags.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "shapewright/copy.h"
#include "tensor/dtype_name.h"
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
  if (const std::optional<DType> dtype = parse_typed_dtype(typed)) return *dtype;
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
