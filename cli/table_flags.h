#pragma once

#include "command.h"
#include "shapewright/table.h"

namespace shapewright::cli {

/// The flags of every command that reads a table.
inline void declare_table(Flags& flags, TableOptions& options) {
  flags.text("--encoding", options.encoding, "NAME",
             "Of the text that is read, such as gbk or utf-16; the default is UTF-8");
  flags.text("--decimal-mark", options.decimal_mark, "MARK",
             "A point or a comma, for a table that leaves 1,024 or 1.024 in doubt");
  flags.text("--last-row", options.last_row, "KIND",
             "total or data, for a table whose last row could be either");
}

}  // namespace shapewright::cli
