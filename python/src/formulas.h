#pragma once

#include <exception>
#include <memory>
#include <thread>

#include "bindings.h"
#include "shapewright/error.h"
#include "shapewright/op.h"

namespace shapewright::python {

/// One call of a shape rule. Python may keep its formulas for longer than they are valid, so each
/// holds on to this.
struct RuleScope {
  /// Null once the rule has returned.
  const InferContext* context = nullptr;
  std::thread::id thread = std::this_thread::get_id();
  /// What the library threw to end the rule. It is thrown again when Python has unwound.
  std::exception_ptr ended;

  /// Runs a call into the library. Throws UsageError outside the rule.
  template <class Work>
  auto run(const Work& work) {
    expect_open();
    try {
      return work();
    } catch (const UsageError&) {
      throw;
    } catch (const nb::python_error&) {
      throw;
    } catch (...) {
      end();
    }
  }

 private:
  void expect_open() const;
  [[noreturn]] void end();
};

using Scope = std::shared_ptr<RuleScope>;

/// From an Expr of this scope or a whole number.
Expr as_expr(nb::handle value, const Scope& scope, std::string_view name);
Shape as_shape(nb::handle value, const Scope& scope, std::string_view name);
Condition as_condition(nb::handle value, const Scope& scope, std::string_view name);
nb::object to_python(Expr expr, const Scope& scope);
nb::list to_python(const Shape& shape, const Scope& scope);

}  // namespace shapewright::python
