#include "ascend/table_text.h"

#include <utility>

#include "base/text.h"

namespace shapewright::ascend {

std::vector<TableRow> table_rows(std::string_view text) {
  std::vector<TableRow> rows;
  for (std::string_view line : split(text, '\n')) {
    line = trim(line.substr(0, line.find('#')));
    TableRow words;
    while (!line.empty()) {
      words.push_back(line.substr(0, line.find(' ')));
      line = trim(line.substr(words.back().size()));
    }
    if (!words.empty()) rows.push_back(std::move(words));
  }
  return rows;
}

}  // namespace shapewright::ascend
