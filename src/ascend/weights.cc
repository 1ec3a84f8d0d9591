#include "ascend/weights.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/text.h"
#include "graph/constants.h"
#include "io/onnx/external_data.h"

namespace shapewright::ascend {

std::optional<Diagnostic> absent_weights(const Module& module) {
  if (!module.has_external_data) return std::nullopt;
  onnx::ExternalData files(module.path);
  std::vector<std::string> absent;
  for_each_constant(module, [&](const Constant& constant) {
    const ExternalPlace* place = constant.external.get();
    if (place != nullptr && !files.select(place->location, place->offset, place->length))
      absent.push_back(quote(place->location));
  });
  if (absent.empty()) return std::nullopt;
  std::ranges::sort(absent);
  absent.erase(std::unique(absent.begin(), absent.end()), absent.end());
  return Diagnostic{"external-data", Severity::kWarning, "",
                    "ATC needs weights that are missing or cut short, and their values were not "
                    "checked: " +
                        list_some(absent, 3),
                    module.path.empty() ? "load the model from its file"
                                        : "put the model's weight files beside it"};
}

}  // namespace shapewright::ascend
