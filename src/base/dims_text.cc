#include "base/dims_text.h"

#include "base/text.h"

namespace shapewright {

std::string dims_text(const Dims& dims) {
  std::string text;
  for (const auto& [name, size] : dims)
    text += (text.empty() ? "" : ", ") + printable(name) + "=" + std::to_string(size);
  return text;
}

}  // namespace shapewright
