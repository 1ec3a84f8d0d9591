#include "plan/traffic/totals.h"

#include <algorithm>
#include <cmath>

#include "base/words.h"

namespace shapewright {
namespace {

// With fewer rows above it, a size is too often their sum by chance: 64, 64, 128, 256.
constexpr std::int64_t kRowsToSuspectSum = 6;

enum class Label : std::uint8_t { kNone, kTotal, kSum, kMean, kOther };

// "Total", "Total:" or "Total (9 rows)", but not "Total recall".
Label label_in(const std::string& cell) {
  const std::string text = to_half_width(cell);
  const std::string key = name_key(text.substr(0, text.find_first_of("(:")));
  if (is_among(key, "total totals grandtotal 合计 总计 总和 汇总")) return Label::kTotal;
  if (is_among(key, "sum subtotal 求和 小计")) return Label::kSum;
  if (is_among(key, "average avg mean 平均 平均值")) return Label::kMean;
  return is_among(key, "min max median count") ? Label::kOther : Label::kNone;
}

std::size_t labelled_cell(const TableRow& row) {
  const auto is_label = [](const std::string& cell) { return label_in(cell) != Label::kNone; };
  return static_cast<std::size_t>(std::ranges::find_if(row.cells, is_label) - row.cells.begin());
}

std::optional<long double> figure_in(std::string_view cell) {
  if (const auto plain =
          parse_integer(cell.substr(0, cell.size() - (cell.ends_with(".0") ? 2 : 0))))
    return *plain;
  if (cell.starts_with('[') || cell.starts_with('(') ||
      (cell.find('x') < 8 && !cell.ends_with('x')))
    return std::nullopt;  // a shape has no sum
  const std::optional<CellNumber> number = parse_cell(cell);
  return number ? std::optional(number->value) : std::nullopt;
}

}  // namespace

RowsAboveTotals::RowsAboveTotals(Table& table, std::vector<std::size_t> figures)
    : table_(&table), figures_(std::move(figures)), sums_(figures_.size()) {
  const std::string& said = table.options().last_row;
  if (!said.empty() && !is_among(said, "total data"))
    throw UsageError("--last-row is total or data, not " + quote(said));
}

bool RowsAboveTotals::is_data() {
  has_ended_ = has_ended_ || (table_->ahead().size() < Table::kAhead && starts_totals());
  if (has_ended_) {
    table_->skip("a total", table_->row());
    return false;
  }
  table_->check_width();
  for (std::size_t i = 0; i < figures_.size(); ++i)
    sums_[i] += figure_in(table_->text(figures_[i])).value_or(0);
  ++rows_;
  return true;
}

// A label alone is not enough, for data may have any name: the figures have to agree with it.
bool RowsAboveTotals::starts_totals() const {
  const Table& table = *table_;
  const auto may_follow = [&](const TableRow& row) {
    return labelled_cell(row) < row.cells.size() ||
           (row.cells.size() < table.columns().size() &&
            std::ranges::none_of(row.cells, looks_like_value));
  };
  if (rows_ == 0 || table.options().last_row == "data" ||
      !std::ranges::all_of(table.ahead(), may_follow))
    return false;
  const auto is_above = [&](std::size_t column) {
    const auto cells =
        column < table.columns().size() ? table.sample(column) : std::span<const std::string>();
    return std::ranges::count(cells.first(std::min<std::size_t>(rows_, cells.size())),
                              table.text(column)) > 0;
  };
  // One that earlier rows have too is a category, such as a kind of pooling.
  const std::size_t labelled = labelled_cell(table.row());
  const Label label =
      is_above(labelled) ? Label::kNone : label_in(std::string(table.text(labelled)));

  bool any_sum = false;
  bool all_sums = rows_ > 1;
  bool all_means = rows_ > 1;
  bool is_request = true;
  for (std::size_t i = 0; i < figures_.size(); ++i) {
    const std::string_view cell = table.text(figures_[i]);
    const std::optional<long double> figure = figure_in(cell);
    const bool is_sum = figure && *figure > 0 && std::abs(*figure - sums_[i]) < 0.01;
    any_sum = any_sum || is_sum;
    all_sums = all_sums && is_sum;
    all_means = all_means && figure && std::abs(*figure - sums_[i] / rows_) <= 0.5;
    is_request = is_request && looks_like_value(cell);
  }
  if (label != Label::kNone && label != Label::kOther && !is_request) return true;
  if ((label == Label::kTotal && any_sum) || (label == Label::kSum && all_sums)) return true;
  const bool is_mean = label == Label::kMean && all_means;
  if (is_mean && !std::ranges::all_of(figures_, is_above)) return true;

  const bool stands_out = rows_ >= kRowsToSuspectSum || (table.text(0).empty() && !is_above(0)) ||
                          !std::ranges::all_of(table.row().cells, is_utf8);
  if (label != Label::kTotal && !is_mean && !(all_sums && stands_out)) return false;
  if (table.options().last_row == "total") return true;
  table.fail(
      std::string(label == Label::kTotal
                      ? "the row is called a total, but does not have the sums of those above it"
                      : "the row has the sums or means of those above it, but may be data") +
      "; say which it is with --last-row total or --last-row data" +
      encoding_advice(table.text(0)));
}

}  // namespace shapewright
