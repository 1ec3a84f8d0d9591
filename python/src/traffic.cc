#include "answer.h"
#include "options.h"
#include "shapewright/traffic_report.h"

namespace shapewright::python {
namespace {

using nb::handle;

Traffic read(handle source, handle progress, const nb::dict& given) {
  Watch watch(progress, true);
  Keywords keywords(given);
  const TrafficOptions options = read_traffic_options(keywords, watch);
  keywords.finish();
  return as_traffic(source, "source", options);
}

nb::list symbols(const Traffic& traffic) {
  nb::list names;
  for (const TrafficColumn& column : traffic.columns) names.append(to_str(column.symbol));
  return names;
}

nb::dict shapes(const Traffic& traffic) {
  nb::dict counts;
  for (const ShapeCount& shape : traffic.shapes) counts[to_tuple(shape.sizes)] = shape.count;
  return counts;
}

std::vector<Sizes> as_boundaries(handle value, std::string_view name) {
  std::vector<Sizes> boundaries;
  for (const nb::object& item : as_items(value, name)) boundaries.push_back(as_sizes(item, name));
  return boundaries;
}

std::array<std::int64_t, 2> as_thresholds(handle value, std::string_view name) {
  const Sizes both = as_sizes(value, name);
  if (both.size() != 2) throw UsageError("thresholds takes two numbers, such as (256, 1024)");
  return {both[0], both[1]};
}

Answer run_traffic(handle path, handle progress, const nb::dict& given) {
  Watch watch(progress, true);
  Keywords keywords(given);
  TrafficReportOptions options{.traffic_options = read_traffic_options(keywords, watch)};
  keywords.read("boundaries", options.boundaries, as_boundaries);
  keywords.read("thresholds", options.thresholds, as_thresholds);
  keywords.read("cache_size", options.cache_size, as_sizes);
  keywords.read("batch_size", options.batch_size, as_integer);
  keywords.read("latency", options.latency, as_text);
  keywords.finish();
  const std::string name = as_path(path, "path");
  return answer_of(without_gil([&] { return describe_traffic(name, options); }));
}

}  // namespace

void bind_traffic(nb::module_& module) {
  nb::class_<Traffic>(module, "Traffic")
      .def_ro("requests", &Traffic::requests)
      .def("symbols", &symbols)
      .def("shapes", &shapes);
  module.def("read_traffic", &read, any("source"), any("progress"), nb::arg("options"));
  module.def("describe_traffic", &run_traffic, any("path"), any("progress"), nb::arg("options"));
}

}  // namespace shapewright::python
