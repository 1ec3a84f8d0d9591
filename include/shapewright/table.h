#pragma once

#include <string>

namespace shapewright {

/// What the text of a table does not always show. An error says when one of these is needed.
struct TableOptions {
  /// A name that iconv knows, such as "gbk" or "utf-16". Empty means UTF-8.
  std::string encoding;
  /// "." or ",", for numbers such as 1,024 that have thousands or a fraction.
  std::string decimal_mark;
  /// "total" or "data", for a last row that could be either.
  std::string last_row;

  bool operator==(const TableOptions&) const = default;
};

}  // namespace shapewright
