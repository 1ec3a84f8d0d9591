#include "base/encoding.h"

#include <iconv.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "base/mapped_file.h"
#include "base/text.h"
#include "shapewright/error.h"

namespace shapewright {

Decoder::Decoder(const std::string& encoding) {
  // Python's "utf-16-le" and "latin-1" are iconv's "utf16le" and "latin1".
  std::string joined = to_lower(encoding);
  std::erase_if(joined, [](char c) { return c == '-' || c == '_'; });
  if (joined.empty() || joined == "utf8" || joined == "utf8sig") return;
  for (const std::string& name : {encoding, joined}) {
    iconv_t state = iconv_open("UTF-8", name.c_str());
    if (std::bit_cast<std::intptr_t>(state) == -1) continue;
    state_.reset(state, iconv_close);
    return;
  }
  throw UsageError("--encoding: " + quote(encoding) + " is not known; `iconv -l` lists the names");
}

bool Decoder::decode(std::string_view& bytes, std::string& text) {
  if (!converts()) {
    text += std::exchange(bytes, {});
    return true;
  }
  for (char block[1 << 14];;) {
    char* in = const_cast<char*>(bytes.data());
    char* out = block;
    std::size_t left = bytes.size();
    std::size_t room = sizeof block;
    const bool stopped = iconv(state_.get(), &in, &left, &out, &room) == kNotFound;
    const int cause = stopped ? errno : 0;
    text.append(block, out);
    bytes.remove_prefix(bytes.size() - left);
    if (cause != E2BIG) return cause != EILSEQ;
  }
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

std::string encoding_advice(std::string_view text) {
  if (is_utf8(text)) return "";
  return ". Some of it is not UTF-8: name the file's encoding, as in --encoding gbk";
}

bool is_plain_text(std::string_view head) {
  head = head.substr(0, 4096);
  // Text may hold the odd control character, in a colour code or as padding.
  const auto controls = std::ranges::count_if(
      head, [](unsigned char c) { return c < ' ' && (c < '\t' || c > '\r') && c != '\x1b'; });
  return controls * 16 <= std::ssize(head) && head.find_first_of("\xfe\xff") != 0;
}

std::string_view without_byte_order_mark(std::string_view text) {
  while (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  return text;
}

std::string read_utf8(const std::string& path) {
  const MappedFile file = MappedFile::open(path);
  if (!is_plain_text(file.bytes())) {
    throw FileError(
        quote(path) +
        " is not UTF-8 text; save it as UTF-8 (--encoding is for tables, logs and dumps)");
  }
  return std::string(without_byte_order_mark(file.bytes()));
}

}  // namespace shapewright
