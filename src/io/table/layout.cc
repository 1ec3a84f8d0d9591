#include "io/table/layout.h"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

#include "base/text.h"
#include "io/table/splitter.h"

namespace shapewright {
namespace {

// The earlier wins a tie: commas and spaces turn up inside cells more often than the others.
constexpr std::string_view kSeparators = "\n\t;|, ";

struct SampleRow {
  std::int64_t line = 0;
  bool is_comment = false;
  std::size_t width = 0;           // with the empty cells at the end
  std::vector<std::string> cells;  // without them
  std::vector<bool> values;        // which cells look like one

  bool has_value() const { return std::ranges::count(values, true) > 0; }
};

using Sample = std::vector<SampleRow>;

// Excel's "sep=;".
std::optional<char> declared_separator(LineReader& lines) {
  lines.rewind();
  std::string first = to_lower(lines.next().value_or(""));
  std::erase(first, '"');
  if (first.size() == 5 && first.starts_with("sep=")) return first[4];
  return std::nullopt;
}

SampleRow describe(const Row& row, bool comment) {
  SampleRow result = {
      row.line, comment, row.cells.size(), {row.cells.begin(), row.cells.end()}, {}};
  while (!result.cells.empty() && result.cells.back().empty()) result.cells.pop_back();
  for (const std::string& cell : result.cells)
    result.values.push_back(!comment && looks_like_value(cell));
  return result;
}

Sample take_sample(LineReader& lines, char separator, bool declared) {
  lines.rewind();
  if (declared) lines.next();
  Splitter splitter(lines, separator);
  Sample sample;
  Row row;
  while (sample.size() < 2 || !lines.has_sampled()) {
    std::optional<std::string_view> line = lines.next();
    if (!line) break;
    const bool comment = is_comment(trim(*line));
    if (comment) line = trim(*line).substr(1);
    if (comment && line->find('"') != std::string_view::npos) continue;
    try {
      splitter.split(*line, 2, row);
    } catch (const FileError&) {
      break;  // Either the separator is wrong, or reading the rows will report it.
    }
    if (SampleRow next = describe(row, comment); !next.cells.empty())
      sample.push_back(std::move(next));
  }
  return sample;
}

// "Rows,4,," above the header holds a value too, but not where the data does.
std::size_t first_data_row(const Sample& sample) {
  const auto last = std::find_if(sample.rbegin(), sample.rend(),
                                 [](const SampleRow& row) { return row.has_value(); });
  const auto is_data = [&](const SampleRow& row) {
    return row.has_value() && (row.values[0] || row.cells.size() >= last->cells.size());
  };
  return static_cast<std::size_t>(std::ranges::find_if(sample, is_data) - sample.begin());
}

std::size_t count_names(const SampleRow& row, std::span<const std::string> expected) {
  return static_cast<std::size_t>(std::ranges::count_if(expected, [&](const std::string& name) {
    const std::string key = name_key(name);
    return !key.empty() && !looks_like_value(name) &&
           std::ranges::any_of(row.cells, [&](const auto& cell) { return name_key(cell) == key; });
  }));
}

// The row with the most expected names. NumPy writes its header as a comment.
std::optional<std::size_t> named_header(const Sample& sample,
                                        std::span<const std::string> expected) {
  std::optional<std::size_t> best;
  std::size_t most = 0;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    const SampleRow& row = sample[i];
    // A date may stand above the header, but a whole row of numbers is data.
    if (std::ranges::count(row.values, false) == 0 &&
        row.cells.size() >= sample.back().cells.size())
      break;
    const bool heads_data = i + 1 < sample.size() && sample[i + 1].has_value() &&
                            sample[i + 1].cells.size() == row.cells.size();
    const std::size_t names = row.is_comment && !heads_data ? 0 : count_names(row, expected);
    const bool betters_title =
        best && names == most && row.cells.size() > sample[*best].cells.size() && !row.has_value();
    if (names > most || betters_title) std::tie(best, most) = std::tuple(i, names);
    if (best && row.has_value() && i > *best) break;
  }
  return best;
}

// The nearest row above the data that is as wide.
std::optional<std::size_t> unnamed_header(const Sample& sample, std::size_t data) {
  for (std::size_t i = data; i-- > 0;) {
    const SampleRow& row = sample[i];
    if (row.is_comment || row.has_value()) continue;
    const bool is_rule = std::ranges::all_of(row.cells, [](const std::string& cell) {
      return cell.find_first_not_of("-=:+") == std::string::npos;
    });
    if (is_rule) continue;
    if (data == sample.size() || row.cells.size() >= sample[data].cells.size()) return i;
  }
  return std::nullopt;
}

// With no separator every line has one cell, so the cell must show that it is one value.
bool is_one_value(const std::string& cell) {
  const std::string text = to_half_width(cell);
  if (bracketed_length(text) == text.size()) return true;
  return std::ranges::all_of(split_shape(text, false), [&](const std::string& dim) {
    return dim.find_first_of(kSeparators) == std::string::npos;
  });
}

// A writer of three decimals gives them to every number, so "1.000" beside "512" may be a thousand.
bool may_group_with_points(std::span<const SampleRow> rows) {
  std::set<std::size_t> dotted;
  std::set<std::size_t> bare;
  for (const SampleRow& row : rows) {
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      const std::string_view cell = trim(row.cells[column]);
      if (cell.size() <= 7 && cell.ends_with(".000") && cell[0] != '0') dotted.insert(column);
      if (cell.size() <= 3 && parse_integer(cell).value_or(0) > 0) bare.insert(column);
    }
  }
  return std::ranges::any_of(dotted, [&](std::size_t column) { return bare.contains(column); });
}

DecimalMark find_mark(std::span<const SampleRow> rows, char separator) {
  std::set<DecimalMark> marks;
  for (const SampleRow& row : rows) {
    for (const std::string& cell : row.cells) marks.insert(decimal_mark_of(cell));
  }
  marks.erase(DecimalMark::kUnknown);
  if (marks.empty() && may_group_with_points(rows)) return DecimalMark::kUnknown;
  if (separator == ',') return DecimalMark::kPoint;
  if (marks.size() == 1) return *marks.begin();
  return marks.empty() && separator != ';' ? DecimalMark::kPoint : DecimalMark::kUnknown;
}

struct Candidate {
  Layout layout;
  std::size_t names = 0;      // expected ones in the header
  std::size_t explained = 0;  // rows of data that fit, and their header

  auto score() const {
    // With no row that fits, the widest header still gives the best message.
    return std::tuple(explained > 0 ? names : 0, explained, names,
                      explained > 0 ? 0 : layout.names.size());
  }
};

Candidate try_separator(const Sample& sample, char separator,
                        std::span<const std::string> expected) {
  Candidate result = {.layout = {.separator = separator}};
  Layout& layout = result.layout;
  std::size_t data = first_data_row(sample);
  std::optional<std::size_t> header = named_header(sample, expected);
  if (!header) header = unnamed_header(sample, data);
  if (header) {
    layout.names = sample[*header].cells;
    result.names = count_names(sample[*header], expected);
    data = *header + 1;
  } else if (data == sample.size()) {
    return result;
  }
  layout.width = sample[header.value_or(data)].cells.size();
  layout.first_line = sample[header.value_or(data)].line;

  const auto rows = std::span(sample).subspan(data);
  layout.mark = find_mark(rows, separator);
  result.explained = static_cast<std::size_t>(std::ranges::count_if(rows, [&](const auto& row) {
    if (!row.has_value() || row.width < layout.width || row.cells.size() > layout.width)
      return false;
    if (separator != kNoSeparator) return row.width > 1;
    return result.names > 0 || is_one_value(row.cells[0]);
  }));
  if (header && result.explained > 0) ++result.explained;
  return result;
}

}  // namespace

Layout find_layout(LineReader& lines, std::span<const std::string> expected) {
  const std::optional<char> declared = declared_separator(lines);
  std::optional<Candidate> best;
  for (const char separator : declared ? std::string(1, *declared) : std::string(kSeparators)) {
    Candidate candidate =
        try_separator(take_sample(lines, separator, declared.has_value()), separator, expected);
    if (!best || candidate.score() > best->score()) best = std::move(candidate);
  }
  return best->layout;
}

}  // namespace shapewright
