#include <algorithm>

#include "arguments.h"
#include "arrays.h"
#include "base/text.h"
#include "formulas.h"
#include "gil.h"

// Shape rules written in Python.

namespace shapewright::python {
namespace {

using nb::handle;

struct Context {
  Scope scope;
  std::shared_ptr<const std::vector<AttributeDef>> attributes;

  template <class Work>
  auto run(const Work& work) const {
    return scope->run([&] { return work(*scope->context); });
  }

  static std::size_t index(handle value, const char* name) {
    const std::int64_t at = as_integer(value, name);
    if (at < 0) throw UsageError(std::string(name) + " cannot be negative");
    return static_cast<std::size_t>(at);
  }
  static std::size_t input(handle value) { return index(value, "input"); }

  nb::list shape(handle at, handle rank) const {
    const auto read = [&](const InferContext& op) {
      return rank.is_none() ? op.shape(input(at)) : op.shape(input(at), index(rank, "rank"));
    };
    return to_python(run(read), scope);
  }

  nb::object attribute(handle name) const {
    const std::string text = as_text(name, "name");
    const auto declared = std::ranges::find(*attributes, text, &AttributeDef::name);
    if (declared == attributes->end())
      throw UsageError("no attribute is declared as " + quote(text));
    const auto read = [&]<class T>(const T& /*kind*/) -> nb::object {
      const T value = run([&](const InferContext& op) { return op.attribute<T>(text); });
      if constexpr (std::is_same_v<T, std::string>) {
        return to_str(value);
      } else if constexpr (std::is_arithmetic_v<T>) {
        return nb::cast(value);
      } else {
        nb::list items;
        for (const auto item : value) items.append(item);
        return items;
      }
    };
    return std::visit(read, declared->value);
  }

  template <class Set>
  void set(handle output, const Set& work) const {
    const std::size_t at = index(output, "output");
    run([&](const InferContext& op) {
      // A rule may set an optional output that this node leaves out.
      if (at < op.output_count()) work(op, at);
    });
  }
};

void bind_arithmetic(nb::class_<Context>& type, const char* name, Expr (*operation)(Expr, Expr),
                     const char* help) {
  const auto apply = [operation](const Context& self, handle a, handle b) {
    const Expr x = as_expr(a, self.scope, "a");
    const Expr y = as_expr(b, self.scope, "b");
    return to_python(self.scope->run([&] { return operation(x, y); }), self.scope);
  };
  type.def(name, apply, any("a"), any("b"), help);
}

void bind_questions(nb::class_<Context>& type) {
  using Op = const InferContext&;
  type.def_prop_ro(
          "input_count",
          [](const Context& self) { return self.run([](Op op) { return op.input_count(); }); },
          "How many inputs the node has.")
      .def_prop_ro(
          "output_count",
          [](const Context& self) { return self.run([](Op op) { return op.output_count(); }); },
          "How many outputs the node has.")
      .def(
          "has_input",
          [](const Context& self, handle at) {
            return self.run([&](Op op) { return op.has_input(Context::input(at)); });
          },
          any("input"), "Whether an optional input is there.")
      .def(
          "dtype",
          [](const Context& self, handle at) {
            return to_str(to_string(self.run([&](Op op) { return op.dtype(Context::input(at)); })));
          },
          any("input"), "The name of an input's dtype.")
      .def("shape", &Context::shape, any("input"), any("rank") = nb::none(),
           "The dims of an input, which must have this rank if one is given.")
      .def(
          "values",
          [](const Context& self, handle at) {
            return to_python(self.run([&](Op op) { return op.values(Context::input(at)); }),
                             self.scope);
          },
          any("input"), "The elements of a small integer input, such as a shape.")
      .def("attribute", &Context::attribute, any("name"), "The node's attribute, or its default.");
}

void bind_statements(nb::class_<Context>& type) {
  using Op = const InferContext&;
  type.def(
          "require",
          [](const Context& self, handle condition, handle message) {
            const Condition holds = as_condition(condition, self.scope, "condition");
            self.run([&](Op op) { op.require(holds, as_text(message, "message")); });
          },
          any("condition"), any("message"), "The node fails at sizes where this does not hold.")
      .def(
          "broadcast",
          [](const Context& self, handle a, handle b) {
            const Shape x = as_shape(a, self.scope, "a");
            const Shape y = as_shape(b, self.scope, "b");
            return to_python(self.run([&](Op op) { return op.broadcast(x, y); }), self.scope);
          },
          any("a"), any("b"), "Requires NumPy's rule of two shapes, and gives the result.")
      .def(
          "data_dependent",
          [](const Context& self, handle bound) {
            const Expr most = as_expr(bound, self.scope, "bound");
            return to_python(self.run([&](Op op) { return op.data_dependent(most); }), self.scope);
          },
          any("bound"), "A new dim that depends on the data, from 0 up to `bound`.")
      .def(
          "select",
          [](const Context& self, handle condition, handle if_true, handle if_false) {
            const Condition holds = as_condition(condition, self.scope, "condition");
            const Expr a = as_expr(if_true, self.scope, "if_true");
            const Expr b = as_expr(if_false, self.scope, "if_false");
            return to_python(self.scope->run([&] { return select(holds, a, b); }), self.scope);
          },
          any("condition"), any("if_true"), any("if_false"), "One of two dims, by a condition.")
      .def(
          "set_shape",
          [](const Context& self, handle output, handle shape) {
            const Shape dims = as_shape(shape, self.scope, "shape");
            self.set(output, [&](Op op, std::size_t at) { op.set_shape(at, dims); });
          },
          any("output"), any("shape"), "Gives an output its dims.")
      .def(
          "set_dtype",
          [](const Context& self, handle output, handle dtype) {
            const DType kind = as_dtype(dtype, "dtype");
            self.set(output, [&](Op op, std::size_t at) { op.set_dtype(at, kind); });
          },
          any("output"), any("dtype"),
          "For an output whose declaration does not settle its dtype.");
}

std::vector<Port> as_ports(handle value, std::string_view name) {
  std::vector<Port> ports;
  for (const auto& [text, type] : as_entries(value, name)) {
    Port port{text, type.is_none() ? "" : as_text(type, name)};
    if (text.ends_with("..."))
      port = {text.substr(0, text.size() - 3), port.type, Arity::kVariadic};
    if (text.ends_with('?')) port = {text.substr(0, text.size() - 1), port.type, Arity::kOptional};
    ports.push_back(port);
  }
  return ports;
}

// `fields` is (name, the index of its type in AttributeValue, default, required).
AttributeDef as_attribute(handle fields) {
  AttributeDef attribute{as_text(fields[0], "attributes"), {}, nb::cast<bool>(fields[3])};
  const nb::object value = fields[2];
  const std::string& name = attribute.name;
  switch (as_integer(fields[1], name)) {
    case 0:
      attribute.value = as_integer(value, name);
      break;
    case 1:
      attribute.value = static_cast<float>(as_real(value, name));
      break;
    case 2:
      attribute.value = as_text(value, name);
      break;
    case 3:
      attribute.value = as_sizes(value, name);
      break;
    default:
      auto& floats = attribute.value.emplace<std::vector<float>>();
      for (const nb::object& item : as_items(value, name))
        floats.push_back(static_cast<float>(as_real(item, name)));
  }
  return attribute;
}

void call_rule(handle rule, const InferContext& op, Context context) {
  const Scope scope = context.scope = std::make_shared<RuleScope>();
  scope->context = &op;
  std::exception_ptr raised;
  try {
    if (!call_back(rule, nb::make_tuple(std::move(context))).is_none())
      throw UsageError("a shape rule returns nothing; it calls op.set_shape()");
  } catch (...) {
    raised = std::current_exception();
  }
  scope->context = nullptr;
  if (scope->ended) std::rethrow_exception(std::exchange(scope->ended, nullptr));
  if (raised) std::rethrow_exception(raised);
}

void add(Registry& registry, handle name, handle domain, handle since, handle inputs,
         handle outputs, const nb::list& attributes, handle types, handle rule) {
  OpDef op{.name = as_text(name, "name"),
           .domain = as_text(domain, "domain"),
           .since = as_integer(since, "since"),
           .inputs = as_ports(inputs, "inputs"),
           .outputs = as_ports(outputs, "outputs")};
  for (const handle fields : attributes) op.attributes.push_back(as_attribute(fields));
  for (const auto& [variable, allowed] : as_entries(types, "types")) {
    op.types.push_back({variable});
    for (const nb::object& dtype : as_items(allowed, "types"))
      op.types.back().allowed.push_back(as_dtype(dtype, "types"));
  }
  const Context context{nullptr, std::make_shared<const std::vector<AttributeDef>>(op.attributes)};
  op.infer = [function = share(rule), context](const InferContext& node) {
    const WithGil held;
    call_rule(*function, node, context);
  };
  registry.add(op);
}

}  // namespace

std::shared_ptr<const Registry> as_registry(handle value, std::string_view name) {
  if (!nb::hasattr(value, "_registry")) refuse(value, name, "a Registry");
  // A copy, as another thread may add to it during the call.
  return std::make_shared<const Registry>(nb::cast<const Registry&>(value.attr("_registry")));
}

void bind_rules(nb::module_& module) {
  bind_formulas(module);
  nb::class_<Context> type(module, "InferContext",
                           "What a shape rule sees of one node. A question that cannot be "
                           "answered ends the rule, and leaves the node's outputs unknown.");
  bind_questions(type);
  bind_statements(type);
  bind_arithmetic(type, "min", min, "The smaller of two dims.");
  bind_arithmetic(type, "max", max, "The larger of two dims.");
  bind_arithmetic(type, "ceil_div", ceil_div, "a / b, rounded up.");
  nb::class_<Registry>(module, "Registry")
      .def(nb::init<>())
      .def("add", &add, any("name"), any("domain"), any("since"), any("inputs"), any("outputs"),
           nb::arg("attributes"), any("types"), any("rule"));
}

}  // namespace shapewright::python
