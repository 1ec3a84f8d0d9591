#include "formulas.h"

#include "arguments.h"

namespace shapewright::python {
namespace {

using nb::handle;

template <class T>
struct Scoped {
  T value;
  Scope scope;
};
using Formula = Scoped<Expr>;
using Statement = Scoped<Condition>;

template <class T>
T unwrap(handle value, const Scope& scope) {
  const auto& scoped = nb::cast<const Scoped<T>&>(value);
  if (scoped.scope != scope)
    throw UsageError("a formula is valid only in the rule call that made it");
  return scoped.value;
}

template <class T>
nb::object wrap(T value, const Scope& scope) {
  return nb::cast(Scoped<T>{value, scope});
}

template <class T>
nb::str text_of(const Scoped<T>& scoped) {
  if (scoped.scope->context == nullptr) return nb::str("<a formula of a rule that has ended>");
  return to_str(scoped.scope->run([&] { return to_string(scoped.value); }));
}

template <class Result>
void bind_binary(nb::class_<Formula>& type, const char* name, const char* reflected,
                 Result (*operation)(Expr, Expr)) {
  for (const bool is_reflected : {false, true}) {
    if (is_reflected && reflected == nullptr) continue;
    const auto apply = [=](const Formula& self, handle other) {
      const Expr operand = as_expr(other, self.scope, "a formula");
      const Result result = self.scope->run([&] {
        return is_reflected ? operation(operand, self.value) : operation(self.value, operand);
      });
      return wrap(result, self.scope);
    };
    type.def(is_reflected ? reflected : name, apply, any("other"));
  }
}

std::int64_t number_of(const Formula& formula) {
  if (const std::optional<std::int64_t> number = formula.value.constant()) return *number;
  throw UsageError(std::string(text_of(formula).c_str()) + " is not a fixed number");
}

bool truth_of(const Statement& statement) {
  if (statement.value.is_true() || statement.value.is_false()) return statement.value.is_true();
  throw UsageError(std::string(text_of(statement).c_str()) +
                   " depends on the sizes; use op.require() or op.select(), and & | ~ for logic");
}

void bind_expr(nb::module_& module) {
  nb::class_<Formula> type(module, "Expr",
                           "A dim as a formula. It has + - * // % and comparisons, and is valid "
                           "only inside the shape rule that got it.");
  bind_binary<Expr>(type, "__add__", "__radd__", operator+);
  bind_binary<Expr>(type, "__sub__", "__rsub__", operator-);
  bind_binary<Expr>(type, "__mul__", "__rmul__", operator*);
  bind_binary(type, "__floordiv__", "__rfloordiv__", floor_div);
  bind_binary(type, "__mod__", "__rmod__", mod);
  bind_binary(type, "__eq__", nullptr, eq);
  bind_binary(type, "__ne__", nullptr, ne);
  bind_binary(type, "__lt__", nullptr, lt);
  bind_binary(type, "__le__", nullptr, le);
  bind_binary(type, "__gt__", nullptr, gt);
  bind_binary(type, "__ge__", nullptr, ge);
  type.attr("__hash__") = nb::none();
  type.def("__neg__",
           [](const Formula& a) { return wrap(a.scope->run([&] { return -a.value; }), a.scope); })
      .def("__index__", &number_of)
      .def("__bool__",
           [](const Formula& a) {
             return truth_of({a.scope->run([&] { return ne(a.value, 0); }), a.scope});
           })
      .def("__repr__", &text_of<Expr>)
      .def_prop_ro(
          "is_constant", [](const Formula& a) { return a.value.is_constant(); },
          "Whether it is a fixed number, which int() then gives.");
}

void bind_condition(nb::module_& module) {
  nb::class_<Statement> type(module, "Condition",
                             "A statement about sizes. It has & | and ~, and a truth value only if "
                             "that is the same at every size.");
  for (const std::string_view name : {"__and__", "__rand__", "__or__", "__ror__"}) {
    const auto apply = [both = name.ends_with("and__")](const Statement& self, handle other) {
      const Condition operand = as_condition(other, self.scope, "a condition");
      const auto join = [&] { return both ? self.value && operand : self.value || operand; };
      return wrap(self.scope->run(join), self.scope);
    };
    type.def(std::string(name).c_str(), apply, any("other"));
  }
  type.def("__invert__",
           [](const Statement& a) { return wrap(a.scope->run([&] { return !a.value; }), a.scope); })
      .def("__bool__", &truth_of)
      .def("__repr__", &text_of<Condition>);
}

}  // namespace

void RuleScope::expect_open() const {
  if (context == nullptr || thread != std::this_thread::get_id())
    throw UsageError("a rule's context and formulas are valid only in its call, on its thread");
}

void RuleScope::end() {
  if (!ended) ended = std::current_exception();
  PyErr_SetNone(nb::module_::import_("shapewright._errors").attr("RuleEnded").ptr());
  throw nb::python_error();
}

Expr as_expr(handle value, const Scope& scope, std::string_view name) {
  return nb::isinstance<Formula>(value) ? unwrap<Expr>(value, scope) : as_integer(value, name);
}

Shape as_shape(handle value, const Scope& scope, std::string_view name) {
  Shape shape;
  for (const nb::object& dim : as_items(value, name)) shape.push_back(as_expr(dim, scope, name));
  return shape;
}

Condition as_condition(handle value, const Scope& scope, std::string_view name) {
  if (nb::isinstance<Statement>(value)) return unwrap<Condition>(value, scope);
  if (!PyBool_Check(value.ptr()) &&
      !nb::isinstance(value, nb::module_::import_("numpy").attr("bool_"))) {
    refuse(value, name, "a condition or a bool");
  }
  return PyObject_IsTrue(value.ptr()) == 1;
}

nb::object to_python(Expr expr, const Scope& scope) { return wrap(expr, scope); }

nb::list to_python(const Shape& shape, const Scope& scope) {
  nb::list dims;
  for (const Expr dim : shape) dims.append(wrap(dim, scope));
  return dims;
}

void bind_formulas(nb::module_& module) {
  bind_expr(module);
  bind_condition(module);
}

}  // namespace shapewright::python
