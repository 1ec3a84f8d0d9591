#include "answer.h"
#include "options.h"
#include "shapewright/make_plan.h"
#include "shapewright/memory.h"
#include "shapewright/model.h"

namespace shapewright::python {
namespace {

using nb::handle;

std::vector<std::string> as_symbols(handle value, std::string_view name) {
  if (!is_text(value)) return as_texts(value, name);
  PaddingOptions padding;
  parse_pad(as_text(value, name), padding);
  if (!padding.to.empty()) throw UsageError("pad takes only names here: the gears give the sizes");
  return padding.pad;
}

nb::tuple make(const Model& model, handle traffic, handle progress, const nb::dict& given) {
  Watch watch(progress, true);
  Keywords keywords(given);
  PlanOptions options{.infer = read_sizes(keywords)};
  keywords.read("gears", options.gears, as_gears);
  keywords.read("pad", options.pad, as_symbols);
  keywords.read("fills", options.fills, as_fills);
  MemoryOptions chip;
  read_target(keywords, chip);
  options.precision_mode = chip.precision_mode;
  options.cann = chip.cann;
  options.traffic = read_gearing(keywords, traffic, watch, options.gear_options);
  options.gear_options.soc = chip.soc;
  const PlanResult result = without_gil([&] { return make_plan(model, options); });
  if (result.plan) return nb::make_tuple(*result.plan, answer_of(result));
  const Diagnostic& first = result.diagnostics.at(0);
  throw UsageError(first.message + (first.hint.empty() ? "" : "; " + first.hint));
}

nb::list output_names(const Plan& plan) {
  nb::list names;
  for (const PlanOutput& output : plan.outputs()) names.append(to_str(output.name));
  return names;
}

}  // namespace

void bind_plan(nb::module_& module) {
  nb::class_<Plan>(module, "Plan")
      .def("outputs", &output_names)
      .def("answer", [](const Plan& plan) { return answer_of(PlanResult{plan}); })
      .def("to_bytes",
           [](const Plan& plan) {
             const std::string bytes = plan.to_bytes();
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def(
          "save",
          [](const Plan& plan, handle path) {
            const std::string name = as_path(path, "path");
            without_gil([&] { plan.save(name); });
          },
          any("path"))
      .def(
          "check_model",
          [](const Plan& plan, handle path) {
            const std::string name = as_path(path, "path");
            without_gil([&] { plan.check_model(name); });
          },
          any("path"));
  module.def("make_plan", &make, nb::arg("model"), any("traffic"), any("progress"),
             nb::arg("options"));
  module.def(
      "load_plan",
      [](handle path) {
        const std::string name = as_path(path, "source");
        return without_gil([&] { return Plan::load(name); });
      },
      any("source"));
  module.def("plan_from_bytes", [](const nb::bytes& bytes) {
    return Plan::from_bytes({bytes.c_str(), bytes.size()});
  });
}

}  // namespace shapewright::python
