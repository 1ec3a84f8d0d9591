#include <cmath>
#include <limits>
#include <string>

#include "base/checked.h"
#include "base/text.h"
#include "shapewright/pdist.h"

namespace shapewright {
namespace {

void merge_weights(PdistStatistics& both, const PdistStatistics& other) {
  if (std::isnan(both.weight) || std::isnan(other.weight)) {
    both.weight = std::numeric_limits<double>::quiet_NaN();
  } else if (both.weight == 0) {
    both.extreme = other.extreme;
    both.weight = other.weight;
  } else if (other.weight != 0) {
    const double gap = other.extreme - both.extreme;
    const double factor = std::exp(-std::abs(gap * both.scale));
    if (both.scale < 0 ? gap < 0 : gap > 0) {
      both.extreme = other.extreme;
      both.weight = both.weight * factor + other.weight;
    } else {
      both.weight += other.weight * factor;
    }
  }
}

// `both.count` is already that of the two.
void merge_moments(PdistStatistics& both, const PdistStatistics& other) {
  const auto count = static_cast<double>(both.count);
  const double new_share = static_cast<double>(other.count) / count;
  const double old_share = static_cast<double>(both.count - other.count) / count;
  const double gap = other.mean - both.mean;
  both.mean += gap * new_share;
  both.deviation =
      std::hypot(both.deviation * std::sqrt(old_share), other.deviation * std::sqrt(new_share),
                 gap * std::sqrt(old_share * new_share));
}

}  // namespace

PdistStatistics merge_statistics(const PdistStatistics& a, const PdistStatistics& b) {
  if (a.count == 0 || b.count == 0) return b.count == 0 ? a : b;
  if (a.normalization != b.normalization || a.scale != b.scale)
    throw UsageError("statistics for different normalisations or scales cannot be merged");
  PdistStatistics both = a;
  both.count = checked_add(a.count, b.count);
  if (a.normalization == Normalization::kSoftmax) merge_weights(both, b);
  if (a.normalization == Normalization::kLayerNorm) merge_moments(both, b);
  return both;
}

std::string_view to_string(Normalization normalization) {
  if (normalization == Normalization::kSoftmax) return "softmax";
  return normalization == Normalization::kLayerNorm ? "layer_norm" : "none";
}

Normalization parse_normalization(std::string_view name) {
  std::string word = to_lower(trim(name));
  std::erase_if(word, [](char c) { return c == '_' || c == '-'; });
  if (word == "softmax") return Normalization::kSoftmax;
  if (word == "layernorm") return Normalization::kLayerNorm;
  if (word == "none") return Normalization::kNone;
  throw UsageError("the normalisation is softmax, layer_norm or none, not " + quote(name));
}

}  // namespace shapewright
