#include "answer.h"

#include <algorithm>

#include "base/atomic_file.h"
#include "base/text.h"
#include "options.h"
#include "report/guards.h"

namespace shapewright::python {
namespace {

using nb::handle;

const ShapeProgram::Violation* run_program(ShapeProgram& program, handle dims) {
  const std::span<const std::string> symbols = program.symbols();
  Sizes sizes(symbols.size(), ShapeProgram::kUnknownDim);
  const Dims given = as_dims(dims, "dims");
  for (const auto& [name, size] : given) {
    const auto found = std::ranges::find(symbols, name);
    if (found == symbols.end()) throw UsageError("there is no symbol " + quote(name));
    sizes[found - symbols.begin()] = size;
  }
  for (const std::string& name : symbols.first(program.input_symbol_count())) {
    if (!given.contains(name)) throw UsageError("dims has no size for " + quote(name));
  }
  return program.run(sizes);
}

nb::object violation(ShapeProgram& program, handle dims) {
  const ShapeProgram::Violation* broken = run_program(program, dims);
  if (broken == nullptr) return nb::none();
  return nb::make_tuple(to_str(broken->node), to_str(broken->expr), broken->is_assumption);
}

nb::dict program_shapes(ShapeProgram& program, handle dims, handle tensors) {
  // First, as reading them may run Python, and so another thread on the same program.
  const std::vector<std::string> names = as_texts(tensors, "tensors");
  if (const ShapeProgram::Violation* broken = run_program(program, dims)) {
    throw UsageError((broken->node.empty() ? "the model" : quote(broken->node)) + " needs " +
                     broken->expr);
  }
  nb::dict found;
  for (const std::string& name : names) {
    const auto shape = program.shape(program.tensor_index(name));
    nb::list sizes;
    for (const std::int64_t dim : shape.value_or(std::span<const std::int64_t>()))
      sizes.append(dim == ShapeProgram::kUnknownDim ? nb::none() : nb::cast(dim));
    found[to_str(name)] = shape ? nb::object(nb::tuple(sizes)) : nb::none();
  }
  return found;
}

void write_html(const Answer& answer, handle path) {
  const std::string name = as_path(path, "path");
  without_gil([&] {
    FileGuard guard = answer.inputs;
    if (answer.model) guard_inputs(guard, *answer.model);
    guard.check(name);
    AtomicFile file(name);
    file.write(answer.html());
    file.commit();
  });
}

}  // namespace

void bind_answer(nb::module_& module) {
  nb::class_<Answer>(module, "Answer")
      .def("json", [](const Answer& answer) { return to_str(without_gil(answer.json)); })
      .def("text",
           [](const Answer& answer, bool verbose) {
             return to_str(without_gil([&] { return answer.text(verbose); }));
           })
      .def("html", [](const Answer& answer) { return to_str(without_gil(answer.html)); })
      .def("write_html", &write_html, any("path"))
      .def("compile", [](const Answer& answer) {
        return without_gil([&] { return compile(*answer.inference); });
      });
  nb::class_<ShapeProgram>(module, "ShapeProgram")
      .def("symbols", [](const ShapeProgram& program) { return to_list(program.symbols()); })
      .def("violation", &violation, any("dims"))
      .def("shapes", &program_shapes, any("dims"), any("tensors"));
}

}  // namespace shapewright::python
