#pragma once

#include <iconv.h>

#include <optional>
#include <string>
#include <string_view>

namespace shapewright {

/// Converts text to UTF-8.
class Decoder {
 public:
  /// `encoding` is a name that iconv knows. Throws FileError if this system lacks it.
  explicit Decoder(const char* encoding);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder();

  /// Moves whole characters from the front of `bytes` to the end of `text`. False if it stopped at
  /// an invalid one, rather than at the end or at an incomplete one.
  bool decode(std::string_view& bytes, std::string& text);

 private:
  iconv_t state_;
};

bool is_ascii(std::string_view text);
bool is_utf8(std::string_view text);

/// iconv's name for the UTF-16 or UTF-32 of a file that starts so; null for other encodings.
const char* wide_encoding(std::string_view head);

/// What a file that starts so is, if it is not text, and what to do about it.
std::optional<std::string_view> describe_binary(std::string_view head);

}  // namespace shapewright
