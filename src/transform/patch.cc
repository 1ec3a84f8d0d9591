#include "transform/patch.h"

#include <algorithm>
#include <utility>

namespace shapewright::transform {

void need(bool condition, std::string_view otherwise) {
  if (!condition) throw Cannot(std::string(otherwise));
}

Term operator+(Term a, Term b) { return a.patch->op("Add", {a, b}); }
Term operator-(Term a, Term b) { return a.patch->op("Sub", {a, b}); }
Term operator*(Term a, Term b) { return a.patch->op("Mul", {a, b}); }
Term operator/(Term a, Term b) { return a.patch->op("Div", {a, b}); }
Term operator+(Term a, double b) { return a + a.patch->like(a, b); }
Term operator*(Term a, double b) { return b == 1 ? a : a * a.patch->like(a, b); }
Term operator/(Term a, double b) { return a / a.patch->like(a, b); }

void set_input(Node& node, std::size_t index, Term term) {
  if (node.inputs.size() <= index) node.inputs.resize(index + 1, kNoValue);
  node.inputs[index] = term.id;
}

void Patch::widen() {
  const auto is_half = [&](ValueId id) { return survey.dtype(id) == DType::kFloat16; };
  is_wide_ =
      std::ranges::any_of(node.inputs, is_half) || std::ranges::any_of(node.outputs, is_half);
}

ValueId Patch::original(Term x) const {
  for (const auto& [input, copy] : widened_) {
    if (copy.id == x.id) return node.inputs[input];
  }
  return x.id;
}

bool Patch::matches(const Pattern& pattern) const {
  return !node.outputs.empty() && survey.def_use().matches(node.outputs[0], pattern);
}

Term Patch::in(std::size_t input) {
  need(has(input), "it lacks an input");
  const Term x = term(node.inputs[input]);
  if (!is_wide_ || (x.dtype != DType::kFloat16 && x.dtype != DType::kUnknown)) return x;
  const auto [copy, is_new] = widened_.try_emplace(input);
  if (is_new) copy->second = cast(x, DType::kFloat32);
  return copy->second;
}

Term Patch::optional(std::size_t input) { return has(input) ? in(input) : Term(); }

Term Patch::term(ValueId id) { return {this, id, survey.dtype(id)}; }

bool Patch::wants(std::size_t output) const {
  return output < node.outputs.size() && survey.def_use().uses(node.outputs[output]) > 0;
}

DType Patch::dtype(Term x) const {
  need(x.dtype != DType::kUnknown, "the dtype of its input is not known");
  return x.dtype;
}

std::int64_t Patch::rank(Term x) const {
  const std::optional<std::int64_t> known = survey.rank(original(x));
  need(known.has_value(), "the rank of its input is not known");
  return *known;
}

std::optional<Expr> Patch::dim(Term x, std::int64_t axis) const {
  const std::optional<Shape>& shape = survey.value(original(x)).shape;
  if (!shape) return std::nullopt;
  if (axis < 0) axis += std::ssize(*shape);
  need(axis >= 0 && axis < std::ssize(*shape), "an axis is beyond its input's rank");
  const Expr found = (*shape)[static_cast<std::size_t>(axis)];
  return found.is_known() ? std::optional(found) : std::nullopt;
}

std::optional<std::int64_t> Patch::size(Term x, std::int64_t axis) const {
  const std::optional<Expr> found = dim(x, axis);
  return found ? found->constant() : std::nullopt;
}

Term Patch::size_term(Term x, std::int64_t axis) {
  if (const std::optional<std::int64_t> fixed = size(x, axis)) return ints({*fixed});
  return slice(op("Shape", {term(original(x))}), 0, axis, axis == -1 ? kInt64Max : axis + 1);
}

Term Patch::fresh(std::string_view suffix, DType dtype) {
  return {this, draft.add_value(std::string(node.name) + "/" + std::string(suffix)), dtype};
}

Term Patch::add_new(Node fresh_node, DType dtype) {
  need(opset >= kOldestSpelledOpset, "the model could not be raised to opset 11");
  const std::string type(fresh_node.op);
  const Term output = fresh(type + "_output", dtype);
  draft.enrol(fresh_node, std::string(node.name) + "/" + type);
  fresh_node.outputs = {output.id};
  added.nodes.push_back(std::move(fresh_node));
  return output;
}

Term Patch::op(std::string_view type, const std::vector<Term>& inputs,
               std::initializer_list<Setting> settings) {
  std::vector<ValueId> ids;
  std::vector<DType> dtypes;
  for (const Term input : inputs) {
    ids.push_back(input.id);
    dtypes.push_back(input.dtype);
  }
  while (ids.size() > 1 && ids.back() == kNoValue) ids.pop_back();
  return add_new(make_node(type, std::move(ids), settings), result_dtype(type, dtypes));
}

void Patch::add(Node edited) { added.nodes.push_back(std::move(edited)); }

Term Patch::add_inner(Node edited) {
  const Term output = fresh("inner", survey.dtype(edited.outputs.at(0)));
  edited.outputs[0] = output.id;
  add(std::move(edited));
  return output;
}

void Patch::give(std::size_t output, Term value) {
  if (!wants(output)) return;
  const DType wanted = survey.dtype(node.outputs[output]);
  if (is_wide_ && value.dtype == DType::kFloat32)
    value = cast(value, wanted == DType::kUnknown ? DType::kFloat16 : wanted);
  if (value.id < first_new_ || given_.contains(value.id) ||
      std::ranges::count(added.inputs, value.id, &Declaration::value) > 0) {
    value = op("Identity", {value});
  }
  given_[value.id] = node.outputs[output];
}

Term Patch::model_input(const std::string& name, const DeclaredType& type) {
  const auto [entry, is_new] = inputs_.try_emplace(name);
  Declaration& input = entry->second;
  if (is_new) input = {draft.add_value(name), type};
  need(input.type.dtype == type.dtype, "the model's input " + name + " has another dtype");
  added.inputs.push_back(input);
  return {this, input.value, type.dtype};
}

void Patch::model_output(std::string_view name, Term value, DeclaredType type) {
  need(is_in_main_graph_, "a value in a subgraph cannot be an output of the model");
  op("Identity", {value});
  added.nodes.back().outputs = {draft.add_value(name)};
  added.outputs.push_back({added.nodes.back().outputs[0], std::move(type)});
}

bool Patch::finish() {
  if (added.nodes.empty()) return false;
  std::vector<ValueId> defined;
  for (Node& each : added.nodes) {
    for (std::vector<ValueId>* ids : {&each.inputs, &each.outputs}) {
      for (ValueId& id : *ids) {
        if (const auto found = given_.find(id); found != given_.end()) id = found->second;
      }
    }
    defined.insert(defined.end(), each.outputs.begin(), each.outputs.end());
  }
  for (std::size_t o = 0; o < node.outputs.size(); ++o) {
    need(!wants(o) || std::ranges::find(defined, node.outputs[o]) != defined.end(),
         "its output " + std::to_string(o) + " is used, and has no equal form");
  }
  return true;
}

std::shared_ptr<const Constant> Patch::tensor(DType dtype, const Ints& dims, const Ints& values) {
  return std::make_shared<Constant>(
      Constant{dtype, dims, std::ssize(values), draft.keep(integer_bytes(dtype, values))});
}

std::shared_ptr<const Constant> Patch::real_tensor(DType dtype, const Ints& dims,
                                                   const std::vector<double>& values) {
  return std::make_shared<Constant>(
      Constant{dtype, dims, std::ssize(values), draft.keep(real_bytes(dtype, values))});
}

Term Patch::constant(std::shared_ptr<const Constant> value) {
  const DType type = value->dtype;
  Node made{.op = "Constant"};
  made.attributes.push_back(
      {.name = "value", .kind = Attribute::Kind::kTensor, .tensor = std::move(value)});
  return add_new(std::move(made), type);
}

Term Patch::ints(const Ints& values) {
  return constant(tensor(DType::kInt64, {std::ssize(values)}, values));
}

Term Patch::index(std::int64_t value) { return constant(tensor(DType::kInt64, {}, {value})); }

// A narrower float is a cast of a constant, which ATC folds.
Term Patch::reals(DType dtype, const Ints& dims, const std::vector<double>& values) {
  need(is_float(dtype), "its input is not of a float type");
  const DType stored = dtype == DType::kFloat64 ? dtype : DType::kFloat32;
  return cast(constant(real_tensor(stored, dims, values)), dtype);
}

Term Patch::like(Term x, double value) {
  constexpr std::int64_t kCastLikeSince = 15;
  if (x.dtype == DType::kUnknown && opset >= kCastLikeSince) {
    Term result = op("CastLike", {reals(DType::kFloat32, {}, {value}), x});
    result.dtype = x.dtype;
    return result;
  }
  if (!is_integer(dtype(x))) return reals(x.dtype, {}, {value});
  need(bit_width(x.dtype) >= 8 && value > -0x1p53 && value < 0x1p53 &&
           value == static_cast<double>(static_cast<std::int64_t>(value)),
       "its input is not of a float type");
  return constant(tensor(x.dtype, {}, {static_cast<std::int64_t>(value)}));
}

Term Patch::cast(Term x, DType to) {
  if (x.dtype == to) return x;
  need(to != DType::kUnknown, "the dtype of its input is not known");
  Term result = op("Cast", {x}, {{"to", static_cast<std::int64_t>(to)}});
  result.dtype = to;
  return result;
}

Term Patch::reshape(Term x, const Ints& dims) { return op("Reshape", {x, ints(dims)}); }

Term Patch::transpose(Term x, const Ints& perm) { return op("Transpose", {x}, {{"perm", perm}}); }

Term Patch::with_axes(std::string_view type, Term x, const Ints& axes, std::int64_t input_since) {
  return opset >= input_since ? op(type, {x, ints(axes)}) : op(type, {x}, {{"axes", axes}});
}

Term Patch::unsqueeze(Term x, const Ints& axes) {
  return axes.empty() ? x : with_axes("Unsqueeze", x, axes, 13);
}

Term Patch::squeeze(Term x, const Ints& axes) { return with_axes("Squeeze", x, axes, 13); }

Term Patch::reduce(std::string_view type, Term x, const Ints& axes, bool keep_dims) {
  const Term result = with_axes(type, x, axes, type == "ReduceSum" ? 13 : 18);
  set(added.nodes.back(), {"keepdims", keep_dims ? 1 : 0});
  return result;
}

Term Patch::slice(Term x, std::int64_t axis, std::int64_t start, std::int64_t end,
                  std::int64_t step) {
  return op("Slice",
            {x, ints({start}), ints({end}), ints({axis}), step == 1 ? Term() : ints({step})});
}

Term Patch::concat(const std::vector<Term>& parts, std::int64_t axis) {
  need(!parts.empty(), "there is nothing to join");
  return parts.size() == 1 ? parts[0] : op("Concat", parts, {{"axis", axis}});
}

Term Patch::range(Term count) { return op("Range", {index(0), squeeze(count, {0}), index(1)}); }

}  // namespace shapewright::transform
