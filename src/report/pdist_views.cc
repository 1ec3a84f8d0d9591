#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "report/figures.h"
#include "report/views.h"
#include "shapewright/pdist.h"

namespace shapewright {

std::string to_json(const PdistFile& file) {
  return dump({{"schema", 1},
               {"path", file.path},
               {"dtype", to_string(file.dtype)},
               {"count", file.count},
               {"diagnostics", nlohmann::ordered_json::array()}});
}

std::string to_text(const PdistFile& file) {
  return fmt::format("wrote {}, with {} {} values\n", quote(file.path), with_commas(file.count),
                     to_string(file.dtype));
}

}  // namespace shapewright
