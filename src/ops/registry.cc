#include <memory>
#include <utility>

#include "graph/source_op.h"
#include "ops/families.h"
#include "ops/op_table.h"
#include "ops/user_rule.h"
#include "shapewright/op.h"

namespace shapewright {
namespace {

std::shared_ptr<const OpTable> built_in_table() {
  auto table = std::make_shared<OpTable>();
  for (const auto& [domain, rows] : built_in_families()) table->add(domain, rows);
  for (auto& [op, nature] : own_ops()) {
    table->add(op, user_rule(op), nature);
    // ATC takes one opset import only, so a model meant for it has them in the default domain.
    op.domain.clear();
    table->add(op, user_rule(op), nature);
  }
  return table;
}

}  // namespace

std::vector<Family> built_in_families() {
  std::vector<Family> families;
  for (const auto family :
       {onnx_ops::attention,     onnx_ops::branch,       onnx_ops::elementwise, onnx_ops::generator,
        onnx_ops::image,         onnx_ops::indexing,     onnx_ops::linear,      onnx_ops::loop,
        onnx_ops::normalization, onnx_ops::quantization, onnx_ops::rearrange,   onnx_ops::recurrent,
        onnx_ops::reduction,     onnx_ops::reshape,      onnx_ops::selection,   onnx_ops::sequence,
        onnx_ops::signal,        onnx_ops::slicing,      onnx_ops::text,        onnx_ops::window}) {
    families.push_back({"", family()});
  }
  for (const auto family :
       {microsoft_ops::attention, microsoft_ops::embedding, microsoft_ops::fused,
        microsoft_ops::generation, microsoft_ops::quantization}) {
    families.push_back({"com.microsoft", family()});
  }
  families.push_back({kMindSporeDomain, mindspore_ops()});
  return families;
}

Registry::Registry() {
  static const std::shared_ptr<const OpTable> kBuiltIn = built_in_table();
  table_ = kBuiltIn;
}

void Registry::add(const OpDef& op) {
  // Copies of this registry, and inferences under way, keep the table that they have.
  auto table = std::make_shared<OpTable>(*table_);
  table->add(op, user_rule(op));
  table_ = std::move(table);
}

Nature nature_of(const Node& node) {
  static const Registry kBuiltIn;
  Nature other = kComputes;
  for (const OpEntry& entry : OpTable::of(kBuiltIn).named(node.op)) {
    if (entry.domain == node.domain) return *entry.nature;
    other.cost = entry.nature->cost;
  }
  return other;
}

bool Registry::contains(std::string_view domain, std::string_view name,
                        std::int64_t version) const {
  return table_->find(Node{.op = name, .domain = domain == "ai.onnx" ? "" : domain}, version) !=
         nullptr;
}

}  // namespace shapewright
