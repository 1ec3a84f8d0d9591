#include "inspect/mindspore_types.h"

#include <algorithm>
#include <string>

#include "base/text.h"
#include "inspect/terms.h"

namespace shapewright::inspection {
namespace {

constexpr std::string_view kTensor = "Tensor[";
constexpr std::string_view kVector = "[const vector]";
constexpr std::size_t kMostTensors = 4096;

DType dtype_named(std::string_view name) {
  return parse_dtype(to_lower(name)).value_or(DType::kUnknown);
}

// Takes the next list of numbers in brackets of any kind; false if there is none.
bool take_shape(std::string_view& text, StoredShape& shape) {
  for (std::size_t open = text.find_first_of("([{"); open != kNotFound;
       open = text.find_first_of("([{", open + 1)) {
    const std::size_t close = text.find_first_not_of("0123456789-, ", open + 1);
    if (close == kNotFound || !contains(")]}", text.substr(close, 1))) continue;
    shape = parse_numbers(text.substr(open + 1, close - open - 1));
    if (shape == std::vector<std::int64_t>{-2}) shape.reset();
    text.remove_prefix(close);
    return true;
  }
  return false;
}

// A tuple lists all its dtypes, as in `Tensor[Float32]*2`, and then all its shapes.
std::vector<StoredTensor> host_tensors(std::string_view text) {
  text = text.substr(0, std::min(text.find("elements_use_flags"), text.find("sequence_nodes")));
  std::vector<StoredTensor> tensors;
  for (std::size_t at = text.find(kTensor); at != kNotFound; at = text.find(kTensor, at + 1)) {
    std::string_view rest = text.substr(at + kTensor.size());
    const std::string_view name = rest.substr(0, rest.find_first_of("[]"));
    rest.remove_prefix(name.size());
    std::int64_t count = 1;
    if (rest.starts_with("]*"))
      count =
          parse_integer(rest.substr(2, rest.find_first_not_of("0123456789", 2) - 2)).value_or(1);
    for (; count > 0 && tensors.size() < kMostTensors; --count)
      tensors.push_back({.origin_dtype = dtype_named(name)});
  }
  for (StoredTensor& tensor : tensors) take_shape(text, tensor.origin_shape);
  return tensors;
}

std::string format_named(std::string_view name) {
  if (name == "DefaultFormat") return "ND";
  return std::string(name == "FracZ" ? "FRACTAL_Z" : name);
}

// Takes the next "<dtype>x<format>" and its shape.
bool take_device_tensor(std::string_view& text, StoredTensor& tensor) {
  const std::size_t vector = text.find(kVector);
  if (vector == kNotFound) return false;
  std::string_view word = text.substr(0, vector);
  word.remove_prefix(word.rfind('<') + 1);
  text.remove_prefix(vector + kVector.size());
  const std::size_t cross = word.rfind('x');
  if (cross == kNotFound) return false;
  // A parameter that no kernel has claimed is of type "Unknown".
  if (const DType dtype = dtype_named(word.substr(0, cross)); dtype != DType::kUnknown)
    tensor.dtype = dtype;
  tensor.format = format_named(word.substr(cross + 1));
  return take_shape(text, tensor.shape);
}

}  // namespace

bool is_device_type(std::string_view text) {
  const std::size_t open = text.find('<');
  if (open == kNotFound) return false;
  text.remove_prefix(open);
  const std::size_t end = text.find_first_of("[,>");
  return end != kNotFound && text.substr(end).starts_with(kVector) && text[end - 1] != 'x';
}

std::vector<StoredTensor> tensors_in(const ValueTypes& types) {
  std::vector<StoredTensor> tensors = host_tensors(types.host);
  std::string_view device = types.device;
  for (StoredTensor& tensor : tensors) {
    tensor.dtype = tensor.origin_dtype;
    tensor.shape = tensor.origin_shape;
    take_device_tensor(device, tensor);
    tensor.bytes = bytes_of(tensor.dtype, tensor.shape);
  }
  return tensors;
}

}  // namespace shapewright::inspection
