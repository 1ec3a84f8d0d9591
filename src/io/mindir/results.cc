#include "io/mindir/results.h"

#include <string>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "io/mindir/translations.h"

namespace shapewright::mindir {
namespace {

using Kind = Item::Kind;

const Translation* find_translation(std::string_view op) {
  static const auto kByOp = [] {
    std::unordered_map<std::string_view, const Translation*> all;
    for (const auto family : {arithmetic_translations, generator_translations, layer_translations,
                              layout_translations, sequence_translations, window_translations}) {
      for (const Translation& row : family()) {
        for (const std::string_view name : split(row.ops, ' ')) all.emplace(name, &row);
      }
    }
    return all;
  }();
  const auto found = kByOp.find(op);
  return found == kByOp.end() ? nullptr : found->second;
}

Setting type_attribute(std::string_view name, const Item& tensor) {
  return Setting(Attribute{.name = name,
                           .kind = Attribute::Kind::kType,
                           .type = std::make_shared<const DeclaredType>(declared_type(tensor))});
}

// The stored type with `make(type)` in place of everything that could be a tensor.
template <class Make>
Item each_result(const Item& stored, const Make& make) {
  if (stored.is_none() || stored.kind == Kind::kMonad) return stored;
  if (!stored.is_tuple()) return make(stored);
  Items items;
  for (const Item& child : stored.items()) items.push_back(each_result(child, make));
  return Item::group(std::move(items));
}

// What the file stores of a result that the current operator made also checks the translation.
Item adopt(Builder& out, Item result, const Item& stored, const std::string& suffix) {
  if (result.is_tuple() && result.items().size() == stored.items().size()) {
    Items items;
    for (std::size_t i = 0; i < result.items().size(); ++i) {
      items.push_back(
          adopt(out, result.items()[i], stored.items()[i], suffix + ":" + std::to_string(i)));
    }
    Item tuple = Item::group(std::move(items));
    tuple.value = result.value;
    return tuple;
  }
  if (!result.is_tensor() || result.constant) return result;
  const bool is_new = result.value >= out.place.first_value;
  if (stored.is_tensor()) {
    if (result.dtype == DType::kUnknown) result.dtype = stored.dtype;
    if (is_new) result = out.cast(result, stored.dtype);
    if (stored.dims && (is_new || !result.dims)) result.dims = stored.dims;
  }
  if (out.name_result(result, suffix) && stored.is_tensor())
    out.place.graph->claims.push_back({result.value, declared_type(stored)});
  return result;
}

// Results that the translation left out, such as a normalisation's statistics, are rarely used.
Item completed(Builder& out, const Call& call, Item result) {
  if (call.stored.items().empty() || (!result.is_tensor() && !result.is_tuple())) return result;
  Items items =
      result.is_tuple() ? Items(result.items().begin(), result.items().end()) : Items{result};
  if (items.size() >= call.stored.items().size())
    return result.is_tuple() ? result : Item::group(std::move(items));
  const Item rest = stored_results(out, call);
  items.insert(items.end(), rest.items().begin() + std::ssize(items), rest.items().end());
  return Item::group(std::move(items));
}

}  // namespace

bool has_translation(std::string_view op) { return find_translation(op) != nullptr; }

Item stored_results(Builder& out, const Call& call) {
  Items inputs;
  Attributes types;
  for (const Item& argument : call.inputs) {
    for (const Item& leaf : leaves_of(argument)) {
      if (!leaf.is_tensor() || (leaf.value == kNoValue && !leaf.constant)) continue;
      inputs.push_back(leaf);
      types.push_back(type_attribute("input", leaf));
    }
  }
  each_result(call.stored, [&](const Item& type) {
    types.push_back(type_attribute("output", type));
    return type;
  });
  const std::size_t count = types.size() - inputs.size();
  const Items outputs = out.node_with_outputs(count, "mindspore::Stored", inputs, types);
  std::size_t next = 0;
  return each_result(call.stored, [&](const Item& type) {
    Item output = outputs[next++];
    output.dtype = type.dtype;
    output.dims = type.dims;
    return output;
  });
}

Item translate_call(Builder& out, const Call& call) {
  if (const Translation* row = find_translation(call.op)) {
    try {
      Item result = row->translate(out, call, row->detail);
      // Plumbing passes on what other operators made, whatever the file says of it.
      const Item& first = result.items().empty() ? result : result.items()[0];
      if (first.value >= out.place.first_value) result = completed(out, call, std::move(result));
      return adopt(out, std::move(result), call.stored, "");
    } catch (const Untranslatable&) {
      // The nodes added so far are unused, and will be pruned.
      return adopt(out, stored_results(out, call), call.stored, "");
    }
  }
  return adopt(out, stored_results(out, call), call.stored, "");
}

}  // namespace shapewright::mindir
