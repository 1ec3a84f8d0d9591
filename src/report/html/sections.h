#pragma once

#include "report/html/markup.h"
#include "shapewright/check.h"
#include "shapewright/gears.h"
#include "shapewright/memory.h"
#include "shapewright/padding.h"
#include "shapewright/traffic.h"

// The parts of the page, each in the file of its subject.

namespace shapewright::html {

Section findings_section(const CheckResult& result);
Section command_section(const CheckResult& result);
Section sizes_section(const InferResult& result);
Section nodes_section(const CheckResult& result);
Section gears_section(const Traffic& traffic, const GearResult& gears);
Section padding_section(const PaddingResult& padding);
/// `memory` is of a model.
Section memory_section(const MemoryResult& memory);

/// Where the requests lie, and the gears over them.
Html traffic_charts(const Traffic& traffic, const GearResult& gears);
/// The model's symbol for a column if it has one, or else the column's name.
std::string column_name(const TrafficColumn& column);

}  // namespace shapewright::html
