#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/builder.h"
#include "io/arena.h"
#include "io/mindir/call.h"
#include "io/mindir/item.h"

namespace shapewright::mindir {

using Attributes = std::vector<Setting>;

DeclaredType declared_type(const Item& tensor);

/// Adds ONNX nodes to a module on behalf of one MindSpore operator after another. Where an operand
/// does not suit, it throws Untranslatable.
class Builder {
 public:
  /// The opset of the nodes that it takes.
  static constexpr std::int64_t kOpset = 24;

  /// The operator that new nodes belong to, and the graph that they go into.
  struct Place {
    Graph* graph = nullptr;
    std::string_view op;
    std::string_view scope;
    /// The scope made unique, once a node needs it.
    std::string_view name;
    ValueId first_value = 0;
  };

  Builder(Module& module, Arena& arena);

  Place place;
  void begin(std::string_view op, std::string_view scope);

  /// The node that stands for the operator. `op` is ONNX's, or starts with "mindspore::". None
  /// leaves an input out, and numbers and tuples of numbers become tensors.
  Item node(std::string_view op, const Items& inputs, const Attributes& attributes = {});
  Item helper(std::string_view op, const Items& inputs, const Attributes& attributes = {});
  Items node_with_outputs(std::size_t count, std::string_view op, const Items& inputs,
                          const Attributes& attributes = {}, bool is_helper = false);

  /// A tensor of this dtype; of its own for kUnknown.
  Item cast(const Item& item, DType dtype);
  Item constant(const Ints& numbers);
  /// A tuple of numbers, or a tensor of them, as an int64 tensor of rank 1.
  Item vector(const Item& item);
  /// The reverse: each of its numbers.
  Items elements(const Item& item);
  Item dim(const Item& tensor, std::int64_t axis);
  Item unsqueeze(const Item& tensor, const Ints& axes);

  ValueId value_of(const Item& item);
  ValueId new_value(std::string name);
  /// Names a tensor after the current operator, if that made it. Says whether it did.
  bool name_result(const Item& tensor, std::string_view suffix);

 private:
  std::string_view unique(std::string name);
  std::string_view node_name();
  Item stored_bytes(DType dtype, Ints dims, std::string_view bytes);
  Item number(const Item& item, DType dtype);

  Module* module_;
  Arena* arena_;
  /// For each name in use, how many others were derived from it.
  std::unordered_map<std::string_view, std::int64_t> names_;
  std::map<std::shared_ptr<const Constant>, ValueId> constants_;
  std::map<std::string, Item> literals_;
};

}  // namespace shapewright::mindir
