#include "io/mindir/builder.h"

#include "graph/invalid_model.h"
#include "graph/source_op.h"

namespace shapewright::mindir {
namespace {

using Kind = Item::Kind;

constexpr std::size_t kMostValues = 1'000'000;
constexpr std::int64_t kMostElements = 128;
constexpr std::string_view kOwnPrefix = "mindspore::";

DType own_dtype(const Item& item) {
  if (item.kind == Kind::kFloat) return DType::kFloat32;
  if (item.kind == Kind::kBool) return DType::kBool;
  return item.is_tensor() ? item.dtype : DType::kInt64;
}

}  // namespace

DeclaredType declared_type(const Item& tensor) {
  DeclaredType type{.dtype = tensor.dtype};
  if (!tensor.dims) return type;
  std::vector<DeclaredDim>& dims = type.dims.emplace();
  for (const std::int64_t dim : *tensor.dims) {
    dims.push_back(dim < 0 ? DeclaredDim() : DeclaredDim{.value = dim});
  }
  return type;
}

Builder::Builder(Module& module, Arena& arena)
    : place{.graph = &module.graph}, module_(&module), arena_(&arena) {}

void Builder::begin(std::string_view op, std::string_view scope) {
  place = {place.graph, op, scope, {}, static_cast<ValueId>(module_->value_names.size())};
}

std::string_view Builder::unique(std::string name) {
  // Every tensor of an operator repeats its name, so a damaged one must not be long.
  constexpr std::size_t kLongest = 1024;
  if (name.size() > kLongest) name.erase(0, name.size() - kLongest);
  if (const auto taken = names_.find(name); taken != names_.end()) {
    const std::string stem = name + "_";
    do {
      name = stem + std::to_string(++taken->second);
    } while (names_.contains(name));
  }
  return names_.emplace(arena_->copy(name), 1).first->first;
}

std::string_view Builder::node_name() {
  if (place.name.empty()) {
    const std::string_view stem = place.scope.empty() ? place.op : place.scope;
    place.name = unique(std::string(stem.empty() ? "node" : stem));
  }
  return place.name;
}

ValueId Builder::new_value(std::string name) {
  if (module_->value_names.size() >= kMostValues) throw InvalidModel("it has too many tensors");
  module_->value_names.push_back(unique(std::move(name)));
  return static_cast<ValueId>(module_->value_names.size() - 1);
}

bool Builder::name_result(const Item& tensor, std::string_view suffix) {
  if (tensor.value < place.first_value || tensor.constant) return false;
  module_->value_names[static_cast<std::size_t>(tensor.value)] =
      suffix.empty() ? node_name() : unique(std::string(node_name()).append(suffix));
  return true;
}

ValueId Builder::value_of(const Item& item) {
  if (item.is_none()) return kNoValue;
  if (item.is_number()) return value_of(number(item, own_dtype(item)));
  if (item.is_tuple()) return value_of(vector(item));
  expect(item.is_tensor() && (item.value != kNoValue || item.constant));
  if (item.value != kNoValue) return item.value;
  const auto [entry, is_new] = constants_.try_emplace(item.constant);
  if (is_new) {
    entry->second = new_value(std::string(item.text.empty() ? "constant" : item.text));
    module_->graph.initializers.push_back({entry->second, *item.constant});
  }
  return entry->second;
}

Items Builder::node_with_outputs(std::size_t count, std::string_view op, const Items& inputs,
                                 const Attributes& attributes, bool is_helper) {
  const bool is_own = op.starts_with(kOwnPrefix);
  Node added = make_node(is_own ? op.substr(kOwnPrefix.size()) : op, {}, attributes);
  added.name = node_name();
  if (is_own) added.domain = kMindSporeDomain;
  set(added, {kSourceOpAttribute, place.op});
  added.attributes.back().integer = is_helper ? 1 : 0;
  std::vector<DType> dtypes;
  for (const Item& input : inputs) {
    added.inputs.push_back(value_of(input));
    dtypes.push_back(own_dtype(input));
  }
  Items outputs;
  for (std::size_t o = 0; o < count; ++o) {
    added.outputs.push_back(new_value(std::string(added.name).append("/").append(added.op)));
    outputs.push_back({.kind = Kind::kTensor,
                       .value = added.outputs.back(),
                       .dtype = result_dtype(op, dtypes, o)});
  }
  place.graph->nodes.push_back(std::move(added));
  return outputs;
}

Item Builder::node(std::string_view op, const Items& inputs, const Attributes& attributes) {
  return node_with_outputs(1, op, inputs, attributes)[0];
}

Item Builder::helper(std::string_view op, const Items& inputs, const Attributes& attributes) {
  return node_with_outputs(1, op, inputs, attributes, true)[0];
}

Item Builder::stored_bytes(DType dtype, Ints dims, std::string_view bytes) {
  std::string key{static_cast<char>(dtype), static_cast<char>(dims.size())};
  const auto [entry, is_new] = literals_.try_emplace(key.append(bytes));
  if (is_new) {
    Constant data{dtype, dims, dims.empty() ? 1 : dims[0], arena_->copy(bytes)};
    entry->second = {.kind = Kind::kTensor,
                     .dtype = dtype,
                     .dims = std::move(dims),
                     .constant = std::make_shared<const Constant>(std::move(data))};
  }
  return entry->second;
}

Item Builder::number(const Item& item, DType dtype) {
  if (dtype == DType::kFloat32 || dtype == DType::kFloat64)
    return stored_bytes(dtype, {}, real_bytes(dtype, {&item.real, 1}));
  if (dtype == DType::kBool)
    return stored_bytes(dtype, {}, integer_bytes(dtype, Ints{item.real != 0 ? 1 : 0}));
  if (item.is_whole() && is_integer(dtype) && is_readable(dtype))
    return stored_bytes(dtype, {}, integer_bytes(dtype, {&item.integer, 1}));
  return cast(number(item, DType::kFloat32), dtype);
}

Item Builder::constant(const Ints& numbers) {
  return stored_bytes(DType::kInt64, {std::ssize(numbers)}, integer_bytes(DType::kInt64, numbers));
}

Item Builder::cast(const Item& item, DType dtype) {
  if (item.is_number()) return number(item, dtype == DType::kUnknown ? own_dtype(item) : dtype);
  expect(item.is_tensor());
  if (dtype == DType::kUnknown || dtype == item.dtype) return item;
  Item result = helper("Cast", {item}, {{"to", static_cast<std::int64_t>(dtype)}});
  result.dtype = dtype;
  result.dims = item.dims;
  return result;
}

Item Builder::vector(const Item& item) {
  if (item.is_tensor() && !(item.dims && item.dims->empty())) return cast(item, DType::kInt64);
  if (item.is_tuple() && item.value != kNoValue) {
    return {.kind = Kind::kTensor,
            .value = item.value,
            .dtype = DType::kInt64,
            .dims = Ints{std::ssize(item.items())}};
  }
  expect(item.is_tuple() || item.is_tensor() || item.is_whole());
  Items pieces;
  Ints run;
  const Items leaves = leaves_of(item);
  for (const Item& leaf : leaves) {
    if (leaf.is_whole()) {
      run.push_back(leaf.integer);
      continue;
    }
    expect(leaf.is_tensor());
    if (!run.empty()) pieces.push_back(constant(std::exchange(run, {})));
    pieces.push_back(helper("Reshape", {cast(leaf, DType::kInt64), constant({1})}));
  }
  if (!run.empty() || pieces.empty()) pieces.push_back(constant(run));
  Item result = pieces.size() == 1 ? pieces[0] : helper("Concat", pieces, {{"axis", 0}});
  result.dims = Ints{std::ssize(leaves)};
  return result;
}

Items Builder::elements(const Item& item) {
  if (item.is_tuple()) return leaves_of(item);
  if (rank_of(item) == 0) return {item};
  Items result;
  if (item.constant && is_integer(item.dtype)) {
    expect(item.constant->data && item.constant->count <= kMostElements);
    for (std::int64_t i = 0; i < item.constant->count; ++i)
      result.push_back(Item::of(item.constant->integer_at(i)));
    return result;
  }
  const std::int64_t count = item.dims->front();
  expect(rank_of(item) == 1 && count >= 0 && count <= kMostElements);
  for (std::int64_t i = 0; i < count; ++i) {
    result.push_back(helper("Gather", {item, Item::of(i)}));
    result.back().dims.emplace();
  }
  return result;
}

Item Builder::dim(const Item& tensor, std::int64_t axis) {
  Item size = helper("Gather", {helper("Shape", {tensor}), Item::of(axis)});
  size.dims.emplace();
  return size;
}

Item Builder::unsqueeze(const Item& tensor, const Ints& axes) {
  return axes.empty() ? tensor : helper("Unsqueeze", {tensor, constant(axes)});
}

}  // namespace shapewright::mindir
