#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <string_view>

namespace shapewright {
class Registry;
}

namespace shapewright::python {

namespace nb = nanobind;

/// An argument that nanobind lets through whatever it is, so that ours is the error.
inline auto any(const char* name) { return nb::arg(name).none(); }

std::shared_ptr<const Registry> as_registry(nb::handle value, std::string_view name);

// Each is in the file of its name.
void bind_answer(nb::module_& module);
void bind_diagnose(nb::module_& module);
void bind_formulas(nb::module_& module);
void bind_model(nb::module_& module);
void bind_op_test(nb::module_& module);
void bind_plan(nb::module_& module);
void bind_session(nb::module_& module);
void bind_repair(nb::module_& module);
void bind_rules(nb::module_& module);
void bind_traffic(nb::module_& module);
void bind_operators(nb::module_& module);
void bind_pdist(nb::module_& module);

}  // namespace shapewright::python
