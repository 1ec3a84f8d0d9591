#include "tensor/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include "base/atomic_file.h"
#include "base/checked.h"
#include "base/mapped_file.h"
#include "base/text.h"
#include "tensor/view.h"

namespace shapewright {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";

struct Code {
  std::string_view text;
  DType dtype;
};
constexpr auto kCodes = std::to_array<Code>({
    {"b1", DType::kBool},
    {"i1", DType::kInt8},
    {"i2", DType::kInt16},
    {"i4", DType::kInt32},
    {"i8", DType::kInt64},
    {"u1", DType::kUint8},
    {"u2", DType::kUint16},
    {"u4", DType::kUint32},
    {"u8", DType::kUint64},
    {"f2", DType::kFloat16},
    {"f4", DType::kFloat32},
    {"f8", DType::kFloat64},
    {"V2", DType::kBfloat16},
});

struct Header {
  TensorView view;
  bool is_big_endian = false;
  std::size_t size = 0;
};

// From the value of a key in a Python dict to the dict's end.
std::string_view value_of(std::string_view dict, std::string_view key) {
  std::size_t at = dict.find(fmt::format("'{}'", key));
  if (at == kNotFound) at = dict.find(fmt::format("\"{}\"", key));
  if (at != kNotFound) at = dict.find(':', at);
  if (at == kNotFound) throw Error(fmt::format("its header has no {}", key));
  return trim(dict.substr(at + 1));
}

void read_dtype(std::string_view value, Header& header) {
  if (!value.starts_with('\'') && !value.starts_with('"'))
    throw Error("it holds records, and not plain numbers");
  std::string_view code = value.substr(1, value.find(value[0], 1) - 1);
  header.is_big_endian = code.starts_with('>');
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  const auto* found = std::ranges::find(kCodes, code, &Code::text);
  if (found == kCodes.end())
    throw Error(fmt::format("its dtype, {}, is not supported", quote(code.substr(0, 20))));
  header.view.dtype = found->dtype;
}

Sizes read_shape(std::string_view value) {
  const std::size_t end = value.find(')');
  if (!value.starts_with('(') || end == kNotFound) throw Error("its shape is not a tuple");
  std::vector<std::string_view> words = split(value.substr(1, end - 1), ',');
  if (!words.empty() && words.back().empty()) words.pop_back();
  Sizes shape;
  for (std::string_view word : words) {
    if (word.ends_with('L')) word.remove_suffix(1);  // Python 2
    const std::optional<std::int64_t> dim = parse_integer(word);
    if (!dim) throw Error(fmt::format("its shape has {} for a dim", quote(word.substr(0, 30))));
    shape.push_back(*dim);
  }
  return shape;
}

Header read_header(std::string_view bytes) {
  if (bytes.starts_with("PK")) throw Error("it is an archive; save one array with numpy.save");
  if (!bytes.starts_with(kMagic)) throw Error("it does not start as one does");
  if (bytes.size() < 12) throw Error("it ends inside its header");
  const int version = static_cast<unsigned char>(bytes[kMagic.size()]);
  if (version < 1 || version > 3) throw Error(fmt::format("its version, {}, is unknown", version));
  const std::size_t start = version == 1 ? 10 : 12;
  std::uint32_t length = 0;
  std::memcpy(&length, bytes.data() + 8, start - 8);
  Header header{.size = start + length};
  if (header.size > bytes.size()) throw Error("it ends inside its header");

  const std::string_view dict = bytes.substr(start, length);
  read_dtype(value_of(dict, "descr"), header);
  const Sizes& shape = header.view.shape = read_shape(value_of(dict, "shape"));
  const auto needed =
      static_cast<std::size_t>(checked_mul(element_count(shape), element_size(header.view.dtype)));
  if (needed > bytes.size() - header.size) {
    throw Error(fmt::format("it has {} bytes of data, and its shape {} needs {}",
                            bytes.size() - header.size, bracketed(shape), needed));
  }
  if (value_of(dict, "fortran_order").starts_with("True")) {
    header.view.strides = dense_strides({shape.rbegin(), shape.rend()});
    std::ranges::reverse(header.view.strides);
  }
  return header;
}

}  // namespace

NpyFile::NpyFile(const std::string& path) {
  const auto file = std::make_shared<const MappedFile>(MappedFile::open(path));
  Header header;
  try {
    header = read_header(file->bytes());
  } catch (const Error& error) {
    throw FileError(fmt::format("{} cannot be read as a .npy file: {}", quote(path), error.what()));
  }
  view_ = std::move(header.view);
  view_.data = file->bytes().data() + header.size;
  owner_ = file;
  const auto size = static_cast<std::size_t>(element_size(view_.dtype));
  if (!header.is_big_endian && reinterpret_cast<std::uintptr_t>(view_.data) % size == 0) return;

  const auto copy = std::make_shared<const Tensor>(view_.dtype, view_.shape);
  const std::size_t bytes = static_cast<std::size_t>(copy->size()) * size;
  char* data = copy->data<char>();
  std::memcpy(data, view_.data, bytes);
  for (std::size_t at = 0; header.is_big_endian && at < bytes; at += size)
    std::reverse(data + at, data + at + size);
  view_.data = data;
  owner_ = copy;
}

std::string npy_header(DType dtype, const Sizes& shape) {
  const auto* code = std::ranges::find(kCodes, dtype, &Code::dtype);
  if (code == kCodes.end())
    throw UsageError(fmt::format("a .npy file cannot hold {}", to_string(dtype)));
  std::string dict =
      fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': (", code->text);
  for (const std::int64_t dim : shape) dict += fmt::format("{}, ", dim);
  dict += ")}";
  // The data starts at a multiple of 64 bytes.
  dict.append(63 - (dict.size() + 10) % 64, ' ').push_back('\n');
  if (dict.size() > UINT16_MAX) throw UsageError("a .npy file cannot hold so many dims");
  const auto low = static_cast<char>(dict.size() & 0xffU);
  return std::string(kMagic) + '\1' + '\0' + low + static_cast<char>(dict.size() >> 8U) + dict;
}

void save_npy(const Tensor& tensor, const std::string& path) {
  const std::string header = npy_header(tensor.dtype(), tensor.shape());
  AtomicFile file(path);
  file.write(header);
  file.write({tensor.data<char>(), byte_size(tensor.dtype(), tensor.shape())});
  file.commit();
}

}  // namespace shapewright
