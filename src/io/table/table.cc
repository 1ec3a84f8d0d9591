#include "io/table/table.h"

#include <algorithm>
#include <charconv>
#include <functional>

#include <fmt/core.h>

#include "base/text.h"
#include "io/table/row_source.h"

namespace shapewright {
namespace {

constexpr std::size_t kMostListed = 20;

// Takes the digits at the front of `text`, if there are some and they are sure to fit.
bool take_digits(std::string_view& text, std::int64_t& value) {
  constexpr std::size_t kSafeDigits = 18;
  const std::size_t most = std::min(text.size(), kSafeDigits);
  std::size_t length = 0;
  for (value = 0; length < most && is_digit(text[length]); ++length)
    value = value * 10 + (text[length] - '0');
  text.remove_prefix(length);
  return length > 0;
}

// The usual spellings of a shape, without allocating. May leave dims in `into` when it fails.
bool read_plain_shape(std::string_view text, std::vector<std::int64_t>& into) {
  const bool bracketed = (text.starts_with('[') && text.ends_with(']')) ||
                         (text.starts_with('(') && text.ends_with(')'));
  if (bracketed) text = text.substr(1, text.size() - 2);
  for (std::int64_t dim = 0; take_digits(text, dim);) {
    into.push_back(dim);
    if (text.empty() || text == ".0") return true;
    if (text[0] != (bracketed ? ',' : 'x')) break;
    text.remove_prefix(text.starts_with(", ") ? 2 : 1);
  }
  return false;
}

}  // namespace

struct Table::State {
  LineReader lines;
  OnProgress on_progress;
  std::unique_ptr<RowSource> source;
  Row row;
  std::int64_t rows = 0;
  std::int64_t bytes_reported = 0;
  std::optional<Diagnostic> thousands_note;

  explicit State(const std::string& path) : lines(path) {}

  void report(std::int64_t total) {
    bytes_reported = lines.bytes_read();
    if (on_progress) on_progress({"reading", bytes_reported, total, rows});
  }

  [[noreturn]] void refuse(std::size_t column, std::string_view problem) const {
    const std::string& name = source->columns[column];
    const std::string where = "column " + (source->has_header ? excerpt(name) : name);
    const std::string_view cell = row.cells[column];
    lines.fail(row.line, cell.empty() ? where + " has no value"
                                      : fmt::format("{} in {} {}", excerpt(cell), where, problem));
  }

  // "427,640" might also be a shape or have a fraction, so say once how it was taken.
  template <class Number>
  void note_thousands(std::string_view text, Number value, std::string_view hint) {
    const std::size_t comma = text.find(',');
    if (thousands_note || comma == std::string_view::npos || source->mark != DecimalMark::kPoint ||
        value < 1000) {
      return;
    }
    thousands_note = {
        .code = "thousands",
        .severity = Severity::kNote,
        .message = fmt::format("read {} on line {} as {}", excerpt(text), row.line, value),
        .hint = std::string(hint)};
  }
};

Table::Table(const std::string& path, const std::vector<std::string>& expected,
             OnProgress on_progress)
    : state_(std::make_unique<State>(path)) {
  state_->on_progress = std::move(on_progress);
  state_->source = open_json(state_->lines);
  if (!state_->source) state_->source = open_delimited(state_->lines, expected);
  // With no columns, any row fails with its own cause.
  if (columns().empty() && !next()) throw FileError(quote(name()) + " is empty");
  if (columns().empty()) fail("the row has no values");
}

Table::~Table() = default;

const std::string& Table::name() const { return state_->lines.name(); }
bool Table::has_header() const { return state_->source->has_header; }
std::span<const std::string> Table::columns() const { return state_->source->columns; }
std::int64_t Table::line() const { return state_->row.line; }

std::optional<std::size_t> Table::find(std::string_view name) const {
  const std::string key = name_key(name);
  const std::function<bool(const std::string&)> from_strict_to_loose[] = {
      [&](const std::string& column) { return column == name; },
      [&](const std::string& column) { return name_key(column) == key; },
      [&](const std::string& column) { return name_key(column).ends_with("." + key); }};
  if (!has_header() || name.empty()) return std::nullopt;
  for (const auto& matches : from_strict_to_loose) {
    const auto first = std::ranges::find_if(columns(), matches);
    if (first == columns().end()) continue;
    const auto second = std::find_if(first + 1, columns().end(), matches);
    const auto index = static_cast<std::size_t>(first - columns().begin());
    if (second == columns().end()) return index;
    throw FileError(fmt::format(
        "in {}, {} could be column {} ({}) or column {} ({}); give its position instead",
        quote(this->name()), quote(name), index + 1, excerpt(*first),
        second - columns().begin() + 1, excerpt(*second)));
  }
  return std::nullopt;
}

std::size_t Table::column(std::string_view name) const {
  if (const std::optional<std::size_t> found = find(name)) return *found;
  const std::int64_t position = parse_integer(name).value_or(0);
  if (position >= 1 && position <= std::ssize(columns()))
    return static_cast<std::size_t>(position - 1);
  const std::string start = fmt::format("{} has no column {}", quote(this->name()), quote(name));
  if (!has_header()) {
    throw UsageError(fmt::format("{}: it has no header, so give a position from 1 to {}", start,
                                 columns().size()));
  }
  std::vector<std::string> quoted;
  for (const std::string& column : columns()) quoted.push_back(excerpt(column));
  const std::optional<std::string> near = closest(name, columns());
  throw UsageError(fmt::format("{}; {} has {}", start,
                               near ? "did you mean " + quote(*near) + "? It" : "it",
                               list_some(quoted, kMostListed)));
}

bool Table::next() {
  State& state = *state_;
  if (!state.source->next(state.row)) {
    state.report(state.lines.bytes_read());
    return false;
  }
  ++state.rows;
  const std::int64_t done = state.lines.bytes_read();
  if (done != state.bytes_reported && done != state.lines.bytes_total())
    state.report(done < state.lines.bytes_total() ? state.lines.bytes_total() : 0);
  return true;
}

std::string_view Table::text(std::size_t column) const {
  return column < state_->row.cells.size() ? state_->row.cells[column] : std::string_view();
}

std::int64_t Table::whole(std::size_t column) const {
  std::string_view rest = text(column);
  if (std::int64_t value = 0; take_digits(rest, value) && (rest.empty() || rest == ".0"))
    return value;
  const auto [value, problem] = parse_whole(text(column), state_->source->mark);
  if (!problem.empty()) state_->refuse(column, problem);
  return value;
}

std::optional<double> Table::try_real(std::size_t column) const {
  const std::string_view cell = text(column);
  if (!cell.empty() && is_digit(cell[0]) && state_->source->mark != DecimalMark::kComma) {
    double value = 0;
    const char* end = std::to_address(cell.end());
    const auto [stop, error] = std::from_chars(std::to_address(cell.begin()), end, value);
    if (error == std::errc() && stop == end) return value;
  }
  const auto [value, problem] = parse_real(cell, state_->source->mark);
  if (!problem.empty()) return std::nullopt;
  if (cell.find('.') == std::string_view::npos)
    state_->note_thousands(cell, value, "if the comma is a decimal mark, save it as a point");
  return value;
}

double Table::real(std::size_t column) const {
  if (const std::optional<double> value = try_real(column)) return *value;
  state_->refuse(column, parse_real(text(column), state_->source->mark).problem);
}

void Table::shape(std::size_t column, std::vector<std::int64_t>& into) const {
  const std::size_t before = into.size();
  if (read_plain_shape(text(column), into)) return;
  into.resize(before);
  const std::string key = name_key(columns()[column]);
  const std::vector<std::string> dims =
      split_shape(text(column), key.ends_with("shape") || key.ends_with("dims"));
  for (const std::string& dim : dims) {
    const auto [value, problem] = parse_whole(dim, state_->source->mark);
    if (!problem.empty() && dims.size() == 1) state_->refuse(column, problem);
    if (!problem.empty())
      state_->refuse(column, fmt::format("has a dim, {}, that {}", excerpt(dim), problem));
    state_->note_thousands(dim, value, "write a shape as 427x640 or [427, 640]");
    into.push_back(value);
  }
}

void Table::skip(std::string_view what) { state_->source->skipped.add(what, line(), text(0)); }

void Table::fail(std::string_view cause) const { state_->lines.fail(line(), cause); }

std::vector<Diagnostic> Table::notes() const {
  std::vector<Diagnostic> notes = state_->source->skipped.notes();
  if (state_->thousands_note) notes.push_back(*state_->thousands_note);
  return notes;
}

}  // namespace shapewright
