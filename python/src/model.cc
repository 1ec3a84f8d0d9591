#include "shapewright/model.h"

#include "answer.h"
#include "options.h"
#include "report/guards.h"
#include "shapewright/html.h"

namespace shapewright::python {
namespace {

using nb::handle;

Model load(handle path) {
  const std::string name = as_path(path, "source");
  return without_gil([&] { return Model::load(name); });
}

Model from_bytes(const nb::bytes& bytes) {
  return without_gil([&] { return Model::from_bytes({bytes.c_str(), bytes.size()}); });
}

Answer infer(const Model& model, const nb::dict& given) {
  Keywords keywords(given);
  const InferOptions options = read_sizes(keywords);
  keywords.finish();
  const auto result =
      without_gil([&] { return std::make_shared<const InferResult>(model.infer(options)); });
  Answer answer = shared_answer(result);
  answer.inference = result;
  return answer;
}

Answer check(const Model& model, handle traffic, handle progress, const nb::dict& given) {
  Watch watch(progress, true);
  Keywords keywords(given);
  CheckOptions options{.infer = read_sizes(keywords)};
  read_target(keywords, options);
  keywords.read("fills", options.fills, as_fills);
  options.traffic = read_gearing(keywords, traffic, watch, options.gear_options);
  if (traffic.is_none() && options.gear_options.current.empty() && !options.fills.empty())
    throw UsageError("fills need gears to pad to: give traffic, or ATC's gear flag");
  const auto result =
      without_gil([&] { return std::make_shared<const CheckResult>(model.check(options)); });
  Answer answer = shared_answer(result);
  answer.model = model;
  guard_inputs(answer.inputs, options);
  options.gear_options = {};
  answer.html = [model, options, result] { return to_html(model, options, *result); };
  answer.inference = {result, &result->inference};
  return answer;
}

Answer padding(const Model& model, handle pad, const nb::dict& given) {
  Keywords keywords(given);
  PaddingOptions options{.infer = read_sizes(keywords)};
  keywords.read("fills", options.fills, as_fills);
  keywords.finish();
  if (is_text(pad)) {
    parse_pad(as_text(pad, "pad"), options);
  } else if (is_mapping(pad)) {
    for (const auto& [symbol, size] : as_entries(pad, "pad")) {
      options.pad.push_back(symbol);
      if (!size.is_none()) options.to[symbol] = as_integer(size, "pad");
    }
  } else {
    options.pad = as_texts(pad, "pad");
  }
  return answer_of(without_gil([&] { return model.padding(options); }));
}

Answer gears(const Model* model, handle traffic, handle progress, const nb::dict& given) {
  Watch watch(progress, true);
  Keywords keywords(given);
  const InferOptions sizes = model != nullptr ? read_sizes(keywords) : InferOptions();
  const TrafficOptions reading = read_traffic_options(keywords, watch);
  GearOptions options = read_gear_options(keywords, reading);
  options.current = read_gear_flags(keywords);
  keywords.read("soc", options.soc, as_text);
  keywords.finish();
  const Traffic requests = as_traffic(traffic, "traffic", reading);
  return answer_of(without_gil([&] {
    return model != nullptr ? model->gears(requests, options, sizes)
                            : choose_gears(requests, options);
  }));
}

Answer memory(const Model& model, const nb::dict& given) {
  Keywords keywords(given);
  const InferOptions sizes = read_sizes(keywords);
  MemoryOptions options;
  read_target(keywords, options);
  keywords.read("gears", options.gears, as_gears);
  keywords.read("memory_budget", options.memory_budget, as_bytes);
  keywords.finish();
  return answer_of(without_gil([&] { return plan_memory(model, sizes, options); }));
}

Buffer as_buffer(handle fields) {
  nb::dict given;
  for (const auto& [name, value] : as_entries(fields, "a buffer")) given[to_str(name)] = value;
  Keywords keywords(given);
  Buffer buffer;
  keywords.read("id", buffer.id, as_text);
  keywords.read("lower", buffer.lower, as_integer);
  keywords.read("upper", buffer.upper, as_integer);
  keywords.read("size", buffer.size, as_integer);
  if (keywords.count() != 4) throw UsageError("a buffer needs id, lower, upper and size");
  keywords.read("alignment", buffer.alignment, as_integer);
  // So that a result's buffers can be planned again.
  keywords.take("offset");
  keywords.finish();
  return buffer;
}

Answer plan_buffers(handle buffers, const nb::dict& given) {
  Keywords keywords(given);
  MemoryOptions options{.table = read_table_options(keywords)};
  keywords.read("memory_budget", options.memory_budget, as_bytes);
  keywords.finish();
  if (is_path(buffers)) {
    const std::string path = as_path(buffers, "buffers");
    return answer_of(without_gil([&] { return plan_memory_file(path, {}, options); }));
  }
  std::vector<Buffer> list;
  for (const nb::object& fields : as_items(buffers, "buffers")) list.push_back(as_buffer(fields));
  return answer_of(
      without_gil([&] { return plan_memory(std::move(list), options.memory_budget); }));
}

nb::list save(const Model& model, handle path, const Answer& answer) {
  const std::string name = as_path(path, "path");
  answer.inputs.check(name);
  nb::list warnings;
  for (const Diagnostic& warning : without_gil([&] { return model.save(name, *answer.inference); }))
    warnings.append(to_str(to_json(warning)));
  return warnings;
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def("infer", &infer)
      .def("check", &check, any("traffic"), any("progress"), nb::arg("options"))
      .def("padding", &padding, any("pad"), nb::arg("options"))
      .def("memory", &memory)
      .def("save", &save, any("path"), nb::arg("answer"));
  module.def("load", &load, any("source"));
  module.def("from_bytes", &from_bytes);
  module.def("gears", &gears, any("model"), any("traffic"), any("progress"), nb::arg("options"));
  module.def("plan_memory", &plan_buffers, any("buffers"), nb::arg("options"));
}

}  // namespace shapewright::python
