#pragma once

#include "gil.h"
#include "keywords.h"
#include "shapewright/check.h"

// The library's option structs, from keyword arguments named after the command's flags.

namespace shapewright::python {

/// {"batch": 1} or "batch=1".
Dims as_dims(nb::handle value, std::string_view name);
Ranges as_ranges(nb::handle value, std::string_view name);
std::vector<Dims> as_gears(nb::handle value, std::string_view name);
Fills as_fills(nb::handle value, std::string_view name);
/// A number, or text such as "2GB".
std::int64_t as_bytes(nb::handle value, std::string_view name);

/// `registry`, with the operators in the folders of `ops`. Null if neither is given.
std::shared_ptr<const Registry> read_registry(Keywords& keywords);
InferOptions read_sizes(Keywords& keywords);

template <class Options>
void read_target(Keywords& keywords, Options& options) {
  keywords.read("soc", options.soc, as_text);
  keywords.read("precision_mode", options.precision_mode, as_text);
  keywords.read("cann", options.cann, as_path);
}

TableOptions read_table_options(Keywords& keywords);
TrafficOptions read_traffic_options(Keywords& keywords, Watch& watch);
/// From a Traffic, a path, or a table of sizes by symbol.
Traffic as_traffic(nb::handle value, std::string_view name, const TrafficOptions& options);
/// All but the soc and the current gears.
GearOptions read_gear_options(Keywords& keywords, const TrafficOptions& traffic);
GearFlags read_gear_flags(Keywords& keywords);
/// Both of those, for a call whose `traffic` may be None. They are its last keywords.
std::optional<Traffic> read_gearing(Keywords& keywords, nb::handle traffic, Watch& watch,
                                    GearOptions& into);

}  // namespace shapewright::python
