#include "io/table/encoding.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdint>

#include "shapewright/error.h"

namespace shapewright {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view magic;
  std::string_view description;
};

constexpr auto kSignatures = std::to_array<Signature>({
    {"\x1f\x8b", "compressed with gzip; unpack it, or pipe it in: zcat FILE | shapewright ... -"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or pipe it in"},
    {"\xfd\x37zXZ", "compressed with xz; unpack it, or pipe it in"},
    {"BZh91AY", "compressed with bzip2; unpack it, or pipe it in"},
    {"PK\x03\x04", "an Excel workbook (.xlsx) or a zip archive; save it as CSV, or unpack it"},
    {"\xd0\xcf\x11\xe0", "an Excel workbook (.xls); save it as CSV"},
    {"PAR1\x15", "a Parquet file; save it as CSV"},
    {"\x93NUMPY", "a NumPy array; save it with numpy.savetxt"},
    {"SQLite format 3\0"sv, "an SQLite database; export the table as CSV"},
    {"%PDF-", "a PDF document, not a table"},
    {"version https://git-lfs", "a Git LFS pointer; fetch the file itself with `git lfs pull`"},
    {"<!DOCTYPE html", "an HTML page; download the raw file instead of the page about it"},
    {"<!doctype html", "an HTML page; download the raw file instead of the page about it"},
});

constexpr std::size_t kGuessBytes = 4096;

}  // namespace

Decoder::Decoder(const char* encoding) : state_(iconv_open("UTF-8", encoding)) {
  if (std::bit_cast<std::intptr_t>(state_) == -1) {
    throw FileError(std::string("this system cannot read ") + encoding +
                    "; save the file as UTF-8");
  }
}

Decoder::~Decoder() { iconv_close(state_); }

bool Decoder::decode(std::string_view& bytes, std::string& text) {
  // No encoding that we read more than doubles in UTF-8.
  std::size_t room = 2 * bytes.size();
  std::size_t left = bytes.size();
  text.resize(text.size() + room);
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data() + text.size() - room;
  const bool stopped = iconv(state_, &in, &left, &out, &room) == static_cast<std::size_t>(-1);
  const bool invalid = stopped && errno == EILSEQ;
  text.resize(text.size() - room);
  bytes.remove_prefix(bytes.size() - left);
  return !invalid;
}

bool is_ascii(std::string_view text) {
  unsigned char all = 0;
  for (const char c : text) all |= static_cast<unsigned char>(c);
  return all < 0x80;
}

bool is_utf8(std::string_view text) {
  int awaited = 0;
  for (const char c : text) {
    const int ones = std::countl_one(static_cast<unsigned char>(c));
    if ((ones == 1) != (awaited > 0) || ones > 4 || c == '\xc0' || c == '\xc1') return false;
    awaited = ones == 1 ? awaited - 1 : std::max(ones - 1, 0);
  }
  return awaited == 0;
}

const char* wide_encoding(std::string_view head) {
  if (head.starts_with("\xff\xfe\0\0"sv)) return "UTF-32LE";
  if (head.starts_with("\0\0\xfe\xff"sv)) return "UTF-32BE";
  if (head.starts_with("\xff\xfe")) return "UTF-16LE";
  if (head.starts_with("\xfe\xff")) return "UTF-16BE";
  // Without a mark: digits and separators leave every other byte zero.
  head = head.substr(0, kGuessBytes);
  std::array<std::size_t, 2> zeros = {};
  for (std::size_t i = 0; i < head.size(); ++i) zeros[i % 2] += head[i] == 0 ? 1 : 0;
  const auto [fewer, more] = std::minmax(zeros[0], zeros[1]);
  if (more * 8 <= head.size() || fewer * 4 > more) return nullptr;
  return zeros[1] > zeros[0] ? "UTF-16LE" : "UTF-16BE";
}

std::optional<std::string_view> describe_binary(std::string_view head) {
  for (const Signature& signature : kSignatures) {
    if (head.starts_with(signature.magic)) return signature.description;
  }
  if (wide_encoding(head) != nullptr) return std::nullopt;
  head = head.substr(0, kGuessBytes);
  // Text may hold the odd control character, in a colour code or as padding.
  const auto controls = static_cast<std::size_t>(std::ranges::count_if(head, [](char c) {
    return static_cast<unsigned char>(c) < ' ' && (c < '\t' || c > '\r') && c != '\x1b';
  }));
  if (controls * 16 > head.size()) return "a binary file, not a table of text";
  return std::nullopt;
}

}  // namespace shapewright
