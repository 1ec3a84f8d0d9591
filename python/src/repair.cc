// inspect and fix.

#include "answer.h"
#include "options.h"
#include "shapewright/fix.h"
#include "shapewright/inspect.h"

namespace shapewright::python {
namespace {

using nb::handle;

Answer run_inspect(handle path, const Model* model, const nb::dict& given) {
  Keywords keywords(given);
  InspectOptions options{.infer = read_sizes(keywords), .table = read_table_options(keywords)};
  read_target(keywords, options);
  keywords.finish();
  if (model != nullptr) options.model = *model;
  const std::string name = as_path(path, "path");
  return answer_of(without_gil([&] { return inspect(name, options); }));
}

Answer run_fix(const Model& model, handle path, const nb::dict& given) {
  Keywords keywords(given);
  FixOptions options{.infer = read_sizes(keywords)};
  read_target(keywords, options);
  keywords.read("avoid", options.avoid, as_names);
  keywords.read("cut_at", options.cut_at, as_names);
  keywords.read("float64_to_float32", options.float64_to_float32, as_flag);
  keywords.finish();
  const std::string name = as_path(path, "path");
  return answer_of(without_gil([&] { return fix(model, name, options); }));
}

}  // namespace

void bind_repair(nb::module_& module) {
  module.def("inspect", &run_inspect, any("path"), any("model"), nb::arg("options"));
  module.def("fix", &run_fix, nb::arg("model"), any("path"), nb::arg("options"));
}

}  // namespace shapewright::python
