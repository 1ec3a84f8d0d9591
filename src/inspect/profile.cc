// msprof's op_summary and PyTorch's kernel_details: a row for each run of an op.

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "base/text.h"
#include "inspect/profile_rows.h"
#include "inspect/readers.h"
#include "inspect/terms.h"
#include "io/ge/model.h"

namespace shapewright::inspection {
namespace {

struct TensorColumns {
  TensorColumns(const ProfileRows& rows, const std::string& side)
      : shapes(rows.find({side + " Shapes"})),
        dtypes(rows.find({side + " Data Types"})),
        formats(rows.find({side + " Formats"})) {}

  StoredTensor first(const ProfileRows& rows) const {
    if (!rows.is_whole()) return {};
    const auto first_of = [&](Column column) {
      std::string text(rows.cell(column));
      std::erase(text, '"');
      return text.substr(0, text.find(';'));
    };
    StoredTensor tensor{.dtype = ge_ir::dtype_named(first_of(dtypes)), .format = first_of(formats)};
    if (tensor.format.starts_with("FORMAT_")) tensor.format.erase(0, 7);
    if (!rows.cell(shapes).empty()) tensor.shape = parse_numbers(first_of(shapes));
    tensor.bytes = bytes_of(tensor.dtype, tensor.shape);
    return tensor;
  }

  Column shapes;
  Column dtypes;
  Column formats;
};

void sum_by_engine(InspectResult& result) {
  std::unordered_map<std::string, std::size_t> places;
  for (const InspectedOp& op : result.ops) {
    const std::string library = op.engine == Engine::kUnknown ? op.library : "";
    const auto [place, is_new] =
        places.emplace(static_cast<char>(op.engine) + library, places.size());
    if (is_new) result.engine_times.push_back({op.engine, library});
    result.engine_times[place->second].runs += op.runs;
    result.engine_times[place->second].time_us += op.time_us;
  }
  std::ranges::stable_sort(result.engine_times, std::greater(), &EngineTime::time_us);
}

struct Total {
  InspectedOp op;
  /// Index into the conversions as first seen.
  std::optional<std::size_t> conversion;
};

}  // namespace

bool is_profile(std::string_view head) {
  std::string key = to_lower(to_half_width(head));
  std::erase_if(key, [](char c) { return c == ' ' || c == '_' || c == '"'; });
  std::ranges::replace(key, '\r', '\n');
  return std::ranges::any_of(split(key, '\n'), [](std::string_view line) {
    return contains(line, "duration(us)") &&
           (contains(line, "opname") || contains(line, "acceleratorcore"));
  });
}

InspectResult read_profile(const std::string& path, const TableOptions& options) {
  ProfileRows rows(path, options);
  const TensorColumns inputs(rows, "Input");
  const TensorColumns outputs(rows, "Output");

  std::vector<Total> totals;
  std::vector<InsertedConversion> conversions;
  std::unordered_map<std::string, std::size_t> places;
  std::string key;
  while (rows.next()) {
    key.assign(rows.name()).append(1, '\0').append(rows.type()).append(1, '\0');
    const auto [place, is_new] = places.try_emplace(key.append(rows.task_type()), totals.size());
    if (is_new) {
      Total& total = totals.emplace_back();
      total.op = {.name = std::string(rows.name()),
                  .type = std::string(rows.type()),
                  .engine = engine_named(rows.task_type()),
                  .library = std::string(rows.task_type()),
                  .gear = gear_in_name(rows.name())};
      if (is_inserted(total.op) || total.op.type == "Cast") {
        total.conversion = conversions.size();
        conversions.push_back({0, inputs.first(rows), outputs.first(rows)});
      }
    }
    ++totals[place->second].op.runs;
    totals[place->second].op.time_us += rows.time_us();
  }

  InspectResult result{.kind = InspectedKind::kProfile, .diagnostics = rows.notes()};
  std::ranges::stable_sort(totals, std::greater(), [](const Total& t) { return t.op.time_us; });
  for (Total& total : totals) {
    if (total.conversion) {
      result.conversions.push_back(std::move(conversions[*total.conversion]));
      result.conversions.back().op = result.ops.size();
    }
    result.ops.push_back(std::move(total.op));
  }
  sum_by_engine(result);
  if (result.ops.empty()) {
    result.diagnostics.push_back(
        {"empty-profile", Severity::kWarning, "", "the profile has no run of an op", ""});
  } else if (std::ranges::all_of(result.ops,
                                 [](const InspectedOp& op) { return op.library.empty(); })) {
    result.diagnostics.push_back({"no-engines", Severity::kNote, "",
                                  "the profile has no task types, so the engines are unknown",
                                  "profile at level 1 or above"});
  }
  return result;
}

}  // namespace shapewright::inspection
