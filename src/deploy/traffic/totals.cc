#include "deploy/traffic/totals.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/words.h"

namespace shapewright {
namespace {

// With fewer rows above it, a size is too often their sum by chance: 64, 64, 128, 256.
constexpr std::int64_t kRowsToSuspectSum = 6;

enum class Label : std::uint8_t { kNone, kTotal, kSum, kMean, kMin, kMax, kCount, kOther };

Label label_of_word(std::string_view word) {
  if (is_among(word, "total totals grandtotal 合计 总计 总和 汇总 共计 总共 总数"))
    return Label::kTotal;
  if (is_among(word, "sum subtotal all overall 求和 小计 累计 全部")) return Label::kSum;
  if (is_among(word, "average avg mean 平均 平均值 均值")) return Label::kMean;
  if (is_among(word, "min minimum 最小 最小值")) return Label::kMin;
  if (is_among(word, "max maximum 最大 最大值")) return Label::kMax;
  if (is_among(word, "count 计数")) return Label::kCount;
  return is_among(
             word,
             "median std stdev stddev deviation variance percentile summary p25 p50 p75 p90 p95 "
             "p99 p999 25% 50% 75% 90% 95% 99% 中位数 标准差 方差 统计")
             ? Label::kOther
             : Label::kNone;
}

// "Total", "Total tokens:" or "Total (9 rows)", but not "Total recall".
Label label_in(const std::string& cell, const Table& table) {
  if (cell.size() > 100) return Label::kNone;
  const std::string text = to_half_width(cell);
  const std::vector<std::string> words = name_words(text.substr(0, text.find_first_of("(:")));
  const auto is_label = [](const std::string& word) { return label_of_word(word) != Label::kNone; };
  const auto belongs = [&](const std::string& word) {
    const auto has_word = [&](const std::string& name) {
      return std::ranges::count(name_words(name), word) > 0;
    };
    return is_label(word) || std::ranges::any_of(table.columns(), has_word) ||
           is_among(
               word,
               "grand sub of standard dev tokens requests rows bytes size sizes len length value");
  };
  const auto first = std::ranges::find_if(words, is_label);
  return first != words.end() && std::ranges::all_of(words, belongs) ? label_of_word(*first)
                                                                     : Label::kNone;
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

// What a row has of a summary of those above.
struct RowsAboveTotals::Signs {
  Label label = Label::kNone;
  std::size_t labelled = 0;  // the label's column
  bool is_odd = false;       // it has a word in a column of numbers
  bool is_request = true;    // every figure is there
  bool is_footer = true;     // none is
  bool has_sums = true;
  bool has_means = true;
  bool agrees = false;  // with its label
  bool is_total() const { return agrees && (label == Label::kTotal || label == Label::kSum); }
};

RowsAboveTotals::RowsAboveTotals(Table& table, std::vector<std::size_t> figures)
    : table_(&table), figures_(std::move(figures)), above_(figures_.size()) {
  const std::string& said = table.options().last_row;
  if (!said.empty() && !is_among(said, "total data"))
    throw UsageError("--last-row is total or data, not " + quote(said));
}

bool RowsAboveTotals::is_data() {
  has_ended_ = has_ended_ ||
               (table_->ahead().size() < Table::kAhead && (counts_the_rows() || starts_totals()));
  if (has_ended_) {
    table_->skip("a total", table_->row());
    return false;
  }
  table_->check_width();
  add_row();
  return true;
}

void RowsAboveTotals::add_row() {
  for (std::size_t i = 0; i < figures_.size(); ++i) {
    const long double figure = figure_in(table_->text(figures_[i])).value_or(0);
    Figures& above = above_[i];
    above = {above.sum + figure, std::min(above.least, figure), std::max(above.most, figure)};
  }
  ++rows_;
}

// Labels are alike whatever their digits, so that "p99" after "p98" is a name like any other.
bool RowsAboveTotals::is_above(std::size_t column, std::string_view cell, bool is_label) const {
  if (column >= table_->columns().size()) return false;
  const auto stem = [&](std::string text) {
    if (is_label) std::erase_if(text, [](char c) { return is_digit(c) || c == '.'; });
    return text;
  };
  const std::span<const std::string> cells = table_->sample(column);
  return std::ranges::count(cells.first(std::min<std::size_t>(rows_, cells.size())),
                            stem(std::string(cell)), stem) > 0;
}

RowsAboveTotals::Signs RowsAboveTotals::signs_in(const TableRow& row) const {
  Signs signs = {.has_sums = rows_ > 1, .has_means = rows_ > 1};
  for (std::size_t i = 0; i < row.cells.size() && signs.label == Label::kNone; ++i) {
    // One that earlier rows have too is a category, such as a kind of pooling.
    const Label label = label_in(row.cells[i], *table_);
    if (label == Label::kNone || is_above(i, row.cells[i], true)) continue;
    signs.label = label;
    signs.labelled = i;
  }
  if (const std::size_t i = signs.labelled;
      i < std::min(row.cells.size(), table_->columns().size())) {
    const std::span<const std::string> cells = table_->sample(i);
    signs.is_odd = !row.cells[i].empty() && !looks_like_value(row.cells[i]) &&
                   std::ranges::all_of(cells.first(std::min<std::size_t>(rows_, cells.size())),
                                       looks_like_value);
  }
  bool any_sum = false;
  bool has_others = rows_ > 1;  // the least, the most or the count
  for (std::size_t i = 0; i < figures_.size(); ++i) {
    const std::string cell = figures_[i] < row.cells.size() ? row.cells[figures_[i]] : "";
    const std::optional<long double> figure = figure_in(cell);
    const auto is_near = [&](long double value, long double margin) {
      return figure && std::abs(*figure - value) <= margin;
    };
    const auto& [sum, least, most] = above_[i];
    const bool is_sum = sum > 0 && is_near(sum, 0.01);
    any_sum = any_sum || is_sum;
    signs.has_sums = signs.has_sums && is_sum;
    signs.has_means = signs.has_means && is_near(sum / rows_, 0.5);
    has_others = has_others && is_near(signs.label == Label::kMin   ? least
                                       : signs.label == Label::kMax ? most
                                                                    : rows_,
                                       0);
    signs.is_request = signs.is_request && looks_like_value(cell);
    signs.is_footer = signs.is_footer && !parse_cell(split_shape(cell, true).at(0));
  }
  switch (signs.label) {
    case Label::kTotal:
      signs.agrees = any_sum || !signs.is_request;
      break;
    case Label::kSum:
      signs.agrees = signs.has_sums || !signs.is_request;
      break;
    case Label::kMean:
      signs.agrees = signs.has_means || !signs.is_request;
      break;
    case Label::kMin:
    case Label::kMax:
    case Label::kCount:
      signs.agrees = has_others;
      break;
    case Label::kNone:
    case Label::kOther:
      break;
  }
  return signs;
}

// As a database client ends its output: "(2 rows)" or "2 rows in set".
bool RowsAboveTotals::counts_the_rows() const {
  if (!table_->ahead().empty()) return false;
  const std::vector<std::string>& cells = table_->row().cells;
  const std::vector<std::string> words = name_words(fmt::to_string(fmt::join(cells, " ")));
  const bool is_alone = cells.size() == 1 || !signs_in(table_->row()).is_request;
  return words.size() > 1 && parse_integer(words[0]) == rows_ &&
         is_among(words[1], "row rows 行 行记录") && is_alone;
}

// A label alone is not enough, for data may have any name: the figures have to agree with it. The
// rows from here to the end are judged together, as one that agrees speaks for its neighbours.
bool RowsAboveTotals::starts_totals() const {
  const Table& table = *table_;
  if (rows_ == 0 || table.options().last_row == "data") return false;
  const Signs first = signs_in(table.row());
  const bool is_labelled = first.label != Label::kNone;
  if (!is_labelled && !first.is_request) return false;
  std::vector<Signs> block = {first};
  bool has_strangers = false;
  for (const TableRow& row : table.ahead()) {
    const Signs& signs = block.emplace_back(signs_in(row));
    if (signs.label != Label::kNone || signs.is_odd || signs.is_footer ||
        (first.has_sums && signs.has_means))
      continue;
    // Below a true total, a new name may be that of one more statistic.
    const std::string name = first.labelled < row.cells.size() ? row.cells[first.labelled] : "";
    if (!first.is_total() || !first.has_sums || looks_like_value(name) ||
        is_above(first.labelled, name, true))
      return false;
    has_strangers = true;
  }
  // A total further down that takes this row in shows it to be data.
  RowsAboveTotals with_this = *this;
  with_this.add_row();
  const auto takes_it_in = [&](const TableRow& row) {
    const Signs signs = with_this.signs_in(row);
    return signs.is_total() && (!is_labelled || signs.is_request);
  };
  if (first.is_request && !first.is_total() && std::ranges::any_of(table.ahead(), takes_it_in))
    return false;

  const auto agreeing = std::ranges::count_if(block, &Signs::agrees);
  const auto is_new = [&](std::size_t column) {
    return !is_above(column, table.text(column), false);
  };
  const bool is_mean =
      first.label == Label::kMean && first.agrees && std::ranges::any_of(figures_, is_new);
  if (is_labelled && !has_strangers &&
      (is_mean || agreeing > (first.is_odd ? 0 : 1) ||
       std::ranges::any_of(block, &Signs::is_total)))
    return true;

  const auto stands_out = [&](const Signs& signs) {
    const bool may_be_sum = signs.label <= Label::kSum;
    return may_be_sum && signs.has_sums &&
           (rows_ >= kRowsToSuspectSum || signs.is_odd || signs.is_total());
  };
  const bool is_unnamed_sum = first.has_sums && ((table.text(0).empty() && is_new(0)) ||
                                                 !std::ranges::all_of(table.row().cells, is_utf8));
  const bool is_suspect =
      is_labelled &&
      (agreeing > 0 || first.is_odd || first.label == Label::kTotal ||
       first.label == Label::kOther ||
       std::ranges::count(block, Label::kNone, &Signs::label) + 1 < std::ssize(block));
  if (!is_suspect && !is_unnamed_sum && std::ranges::none_of(block, stands_out)) return false;
  if (table.options().last_row == "total") return true;
  table.fail(
      std::string(first.label == Label::kTotal && !first.agrees
                      ? "the row is called a total, but does not have the sums of those above it"
                      : "from here on the rows may sum up those above, or may be data") +
      "; say which it is with --last-row total or --last-row data" +
      encoding_advice(table.text(0)));
}

}  // namespace shapewright
