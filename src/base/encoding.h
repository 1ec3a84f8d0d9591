#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace shapewright {

/// Converts text to UTF-8. Text that is said to be UTF-8 passes unchecked.
class Decoder {
 public:
  /// Empty means UTF-8. Throws UsageError for a name that iconv does not know.
  explicit Decoder(const std::string& encoding);

  bool converts() const { return state_ != nullptr; }
  /// Moves whole characters from the front of `bytes` to the end of `text`. False if it stopped at
  /// an invalid one, rather than at the end or at an incomplete one.
  bool decode(std::string_view& bytes, std::string& text);

 private:
  std::shared_ptr<void> state_;
};

bool is_utf8(std::string_view text);
/// The end of a message about `text`, which names --encoding; empty if it is UTF-8.
std::string encoding_advice(std::string_view text);
/// Whether a file that starts so is lines of text, even if some of their bytes are not UTF-8.
bool is_plain_text(std::string_view head);
std::string_view without_byte_order_mark(std::string_view text);

/// A whole file that has to be UTF-8, such as a description or a setting. Throws FileError.
std::string read_utf8(const std::string& path);

}  // namespace shapewright
