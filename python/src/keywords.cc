#include "keywords.h"

#include <algorithm>

#include "base/text.h"

namespace shapewright::python {

nb::object Keywords::take(const char* name) {
  known_.emplace_back(name);
  if (!given_.contains(name)) return {};
  nb::object value = given_[name];
  if (value.is_none()) return {};
  ++count_;
  return value;
}

void Keywords::finish() const {
  for (const auto& [name, value] : as_entries(given_, "the options")) {
    if (std::ranges::count(known_, name) > 0) continue;
    const std::optional<std::string> near = closest(name, known_);
    throw ArgumentTypeError("there is no option " + quote(name) +
                            (near ? "; did you mean " + *near + "?" : ""));
  }
}

}  // namespace shapewright::python
