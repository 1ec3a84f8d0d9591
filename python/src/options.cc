#include "options.h"

#include <fmt/core.h>

#include "arrays.h"
#include "base/byte_count.h"
#include "base/text.h"
#include "deploy/gears/typed.h"
#include "shapewright/load_ops.h"

namespace shapewright::python {
namespace {

// {"x": ["n", 3, -1]} is "x:n,3,-1".
std::string as_input_shape(nb::handle value, std::string_view name) {
  if (is_text(value)) return as_text(value, name);
  std::string text;
  for (const auto& [input, shape] : as_entries(value, name)) {
    text += input + ":";
    for (const nb::object& dim : as_items(shape, name))
      text += (is_text(dim) ? as_text(dim, name) : std::to_string(as_integer(dim, name))) + ",";
    if (text.back() == ',') text.pop_back();
    text += ";";
  }
  return text;
}

std::function<void(const RuleCall&)> as_rule_listener(nb::handle value, std::string_view name) {
  if (PyCallable_Check(value.ptr()) == 0) refuse(value, name, "a function");
  return [listener = share(value)](const RuleCall& call) {
    const WithGil held;
    call_back(*listener, nb::make_tuple(to_str(call.node), to_str(call.op), to_list(call.inputs),
                                        to_list(call.outputs)));
  };
}

std::vector<TrafficColumn> as_columns(nb::handle value, std::string_view name) {
  std::vector<TrafficColumn> columns;
  if (is_text(value)) {
    parse_columns(as_text(value, name), columns);
  } else if (is_mapping(value)) {
    for (const auto& [symbol, column] : as_entries(value, name))
      columns.push_back({symbol, as_text(column, name)});
  } else {
    for (const std::string& column : as_texts(value, name)) columns.push_back({"", column});
  }
  return columns;
}

std::string as_count_column(nb::handle value, std::string_view name) {
  return value.ptr() == Py_False ? "" : as_text(value, name);
}

Traffic traffic_of_table(nb::handle table, std::string_view name) {
  std::vector<std::string> symbols;
  std::vector<Sizes> columns;
  for (const auto& [symbol, column] : as_entries(table, name)) {
    symbols.push_back(symbol);
    columns.push_back(as_sizes(column, fmt::format("{}[{}]", name, quote(symbol))));
    if (columns.back().size() != columns[0].size())
      throw UsageError(fmt::format("the columns of {} differ in length", name));
  }
  Sizes sizes;
  for (std::size_t row = 0; !columns.empty() && row < columns[0].size(); ++row) {
    for (const Sizes& column : columns) sizes.push_back(column[row]);
  }
  return without_gil([&] { return make_traffic(symbols, sizes); });
}

}  // namespace

Ranges as_ranges(nb::handle value, std::string_view name) {
  Ranges ranges;
  if (is_text(value)) {
    parse_ranges(as_text(value, name), ranges);
    return ranges;
  }
  for (const auto& [symbol, range] : as_entries(value, name)) {
    const std::vector<nb::object> ends = as_items(range, name);
    if (ends.size() != 2 || PyRange_Check(range.ptr()))
      throw UsageError(fmt::format("{} gives each symbol (min, max), and max may be None", name));
    ranges[symbol].min = as_integer(ends[0], name);
    if (!ends[1].is_none()) ranges[symbol].max = as_integer(ends[1], name);
  }
  return ranges;
}

Dims as_dims(nb::handle value, std::string_view name) {
  Dims dims;
  if (is_text(value)) {
    parse_dims(as_text(value, name), dims);
    return dims;
  }
  for (const auto& [symbol, size] : as_entries(value, name)) dims[symbol] = as_integer(size, name);
  return dims;
}

std::vector<Dims> as_gears(nb::handle value, std::string_view name) {
  std::vector<Dims> gears;
  if (is_text(value)) {
    parse_gears(as_text(value, name), gears);
    return gears;
  }
  if (is_mapping(value)) refuse(value, name, "a list of dicts");
  for (const nb::object& gear : as_items(value, name)) gears.push_back(as_dims(gear, name));
  return gears;
}

Fills as_fills(nb::handle value, std::string_view name) {
  Fills fills;
  if (is_text(value)) {
    parse_fills(as_text(value, name), fills);
    return fills;
  }
  for (const auto& [input, fill] : as_entries(value, name)) fills[input] = as_real(fill, name);
  return fills;
}

std::int64_t as_bytes(nb::handle value, std::string_view name) {
  if (is_text(value)) return parse_bytes(name, as_text(value, name));
  return parse_bytes(name, PyFloat_Check(value.ptr()) ? fmt::format("{}", as_real(value, name))
                                                      : std::to_string(as_integer(value, name)));
}

std::shared_ptr<const Registry> read_registry(Keywords& keywords) {
  std::shared_ptr<const Registry> given;
  keywords.read("registry", given, as_registry);
  const nb::object ops = keywords.take("ops");
  if (!ops.is_valid()) return given;
  std::vector<std::string> folders;
  if (nb::isinstance<nb::list>(ops) || nb::isinstance<nb::tuple>(ops)) {
    for (const nb::object& folder : as_items(ops, "ops")) folders.push_back(as_path(folder, "ops"));
  } else {
    folders.push_back(as_path(ops, "ops"));
  }
  const auto registry = std::make_shared<Registry>(given ? *given : Registry());
  Watch watch;
  without_gil([&] {
    for (const std::string& folder : folders) load_ops(*registry, folder, watch.hook());
  });
  return registry;
}

InferOptions read_sizes(Keywords& keywords) {
  InferOptions options;
  keywords.read("input_shape", options.input_shape, as_input_shape);
  keywords.read("ranges", options.ranges, as_ranges);
  keywords.read("dims", options.dims, as_dims);
  options.registry = read_registry(keywords);
  keywords.read("on_rule", options.on_rule, as_rule_listener);
  return options;
}

TableOptions read_table_options(Keywords& keywords) {
  TableOptions options;
  keywords.read("encoding", options.encoding, as_text);
  keywords.read("decimal_mark", options.decimal_mark, as_text);
  keywords.read("last_row", options.last_row, as_text);
  return options;
}

TrafficOptions read_traffic_options(Keywords& keywords, Watch& watch) {
  TrafficOptions options{.on_progress = watch.hook(), .table = read_table_options(keywords)};
  keywords.read("columns", options.columns, as_columns);
  keywords.read("count", options.count, as_count_column);
  return options;
}

Traffic as_traffic(nb::handle value, std::string_view name, const TrafficOptions& options) {
  if (is_path(value)) {
    const std::string path = as_path(value, name);
    return without_gil([&] { return read_traffic(path, options); });
  }
  if (name != "later" && (!options.columns.empty() || options.count))
    throw UsageError(fmt::format("columns and count are for a file, which {} is not", name));
  if (nb::hasattr(value, "_traffic")) return nb::cast<const Traffic&>(value.attr("_traffic"));
  if (!is_mapping(value)) refuse(value, name, "a path, a Traffic, or a dict of sizes by symbol");
  return traffic_of_table(value, name);
}

GearOptions read_gear_options(Keywords& keywords, const TrafficOptions& traffic) {
  GearOptions options{.on_progress = traffic.on_progress, .table = traffic.table};
  keywords.read("k", options.k, as_integer);
  keywords.read("multiple_of", options.multiple_of, as_sizes);
  keywords.read("max_size", options.max_size, as_sizes);
  keywords.read("cost", options.cost, [](nb::handle value, const char* name) {
    return parse_gear_cost(as_text(value, name));
  });
  keywords.read("latencies", options.latencies, as_path);
  keywords.read("latency", options.latency, as_text);
  keywords.read("memory_budget", options.memory_budget, as_bytes);
  keywords.read("later", options.later, [&](nb::handle value, const char* name) {
    return as_traffic(value, name, traffic);
  });
  return options;
}

GearFlags read_gear_flags(Keywords& keywords) {
  GearFlags flags;
  keywords.read("dynamic_batch_size", flags.dynamic_batch_size, as_text);
  keywords.read("dynamic_image_size", flags.dynamic_image_size, as_text);
  keywords.read("dynamic_dims", flags.dynamic_dims, as_text);
  return flags;
}

std::optional<Traffic> read_gearing(Keywords& keywords, nb::handle traffic, Watch& watch,
                                    GearOptions& into) {
  const int before = keywords.count();
  const TrafficOptions reading = read_traffic_options(keywords, watch);
  into = read_gear_options(keywords, reading);
  if (traffic.is_none() && keywords.count() > before)
    throw UsageError("the options that read traffic and choose gears need traffic");
  into.current = read_gear_flags(keywords);
  keywords.finish();
  if (traffic.is_none()) return std::nullopt;
  return as_traffic(traffic, "traffic", reading);
}

}  // namespace shapewright::python
