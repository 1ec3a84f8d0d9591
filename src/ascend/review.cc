#include "ascend/review.h"

#include <utility>

#include "ascend/quirks.h"

namespace shapewright::ascend {

Review::Review(const InferResult& inference, const Target& target)
    : entries_(index_of(inference.analysis->module->node_count)) {
  const ModelView model(inference);
  const Lowering lowering(model, target);
  Findings all;
  Sites sites = place_nodes(model, target, lowering, all);
  check_quirks(model, sites, all);
  for (Site& site : sites.nodes) entries_[index_of(site.node->id)].choice = std::move(site.choice);
  for (const Finding* found : all.recorded()) {
    if (found->node != nullptr) entries_[index_of(found->node->id)].findings.push_back(*found);
  }
}

const Review::Entry& Review::entry(std::int32_t node) const {
  static const Entry unknown;
  return index_of(node) < entries_.size() ? entries_[index_of(node)] : unknown;
}

}  // namespace shapewright::ascend
