#include "io/file_kind.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/encoding.h"
#include "base/text.h"

namespace shapewright {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::size_t offset;
  std::string_view magic;
  std::string_view description;
};

constexpr std::string_view kPickle =
    "a Python pickle, such as a PyTorch checkpoint, not an ONNX model; export it with "
    "torch.onnx.export";
constexpr std::string_view kArchive = "a compressed file or archive, not an ONNX model; unpack it";

constexpr auto kSignatures = std::to_array<Signature>({
    {0, "PK\x03\x04",
     "a zip archive, such as a PyTorch checkpoint, not an ONNX model; unpack it, or export it with "
     "torch.onnx.export"},
    {0, "IMOD", "an Ascend offline model (.om), not an ONNX model; give the file it was made from"},
    {0, "\x80\x02", kPickle},
    {0, "\x80\x04\x95", kPickle},
    {0, "\x80\x05\x95", kPickle},
    {0, "\x1f\x8b", kArchive},
    {0, "\xfd\x37zXZ", kArchive},
    {0, "\x28\xb5\x2f\xfd", kArchive},
    {257, "ustar", kArchive},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model, not an ONNX model; export it to ONNX"},
    {0, "\x93NUMPY", "a NumPy array, not an ONNX model"},
    {0, "GGUF", "a GGUF file, not an ONNX model"},
    {4, "TFL3", "a TensorFlow Lite model, not an ONNX model; convert it to ONNX"},
    {4, "ORTM", "an ONNX Runtime .ort file, not an ONNX model; give the file it was made from"},
    // A 64-bit header length, then JSON.
    {4, "\0\0\0\0{"sv, "a safetensors file, which holds weights but no graph, not an ONNX model"},
});

bool is_text(std::string_view head) {
  return std::ranges::all_of(head, [](char c) {
    return static_cast<unsigned char>(c) >= ' ' || c == '\t' || c == '\n' || c == '\r';
  });
}

}  // namespace

bool is_git_lfs_pointer(std::string_view bytes) {
  return bytes.starts_with("version https://git-lfs");
}

std::optional<std::string_view> describe_mistaken_file(std::string_view bytes) {
  const std::string_view head = bytes.substr(0, 512);
  if (is_git_lfs_pointer(head)) {
    return "a Git LFS pointer, not the model itself; fetch the model with `git lfs pull`";
  }
  for (const Signature& signature : kSignatures) {
    if (head.substr(std::min(signature.offset, head.size())).starts_with(signature.magic)) {
      return signature.description;
    }
  }
  if (!is_text(head)) return std::nullopt;
  const std::string lower = to_lower(head);
  if (lower.find("<!doctype html") != std::string::npos ||
      lower.find("<html") != std::string::npos) {
    return "an HTML page, not an ONNX model; download the raw file instead of the page about it";
  }
  if (lower.find("ir_version") != std::string::npos) {
    return "ONNX written as text, not a binary ONNX model; convert it with onnx.save";
  }
  return "a text file, not an ONNX model";
}

std::optional<std::string> describe_mistaken_table(std::string_view head) {
  if (is_git_lfs_pointer(head)) return " is a Git LFS pointer; fetch the file with `git lfs pull`";
  if (head.starts_with("PK\x03\x04") || head.starts_with("\xd0\xcf\x11\xe0"))
    return " is an Excel workbook (.xlsx, .xls) or a zip archive; save it as CSV, or unpack it";
  const std::string_view kind = describe_mistaken_file(head).value_or("");
  if (kind == kArchive) return " is compressed, as with gzip; unpack it, or pipe it in";
  if (kind.starts_with("an HTML") && trim(head).starts_with('<'))
    return " is an HTML page; download the raw file instead";
  if (is_plain_text(head)) return std::nullopt;
  return " is binary, or text that is not UTF-8; save it as CSV, or name its encoding, as in "
         "--encoding utf-16";
}

}  // namespace shapewright
