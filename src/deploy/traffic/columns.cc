#include "deploy/traffic/columns.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "base/words.h"
#include "deploy/traffic/names.h"

namespace shapewright {
namespace {

constexpr std::size_t kMostListed = 20;
constexpr std::size_t kMaxSizes = 64;

bool is_whole_number(const std::string& text) {
  const std::optional<CellNumber> number = parse_cell(text);
  return number && number->value >= 0 && std::trunc(number->value) == number->value;
}

long double number_in(const std::string& text) {
  return parse_cell(text).value_or(CellNumber()).value;
}

// "480,640", unlike "1,024" and "512".
bool is_number_or_shape(const std::string& cell) {
  const std::vector<std::string> dims = split_shape(cell, true);
  const auto is_dim = [](const std::string& dim) { return parse_integer(dim) && dim[0] != '0'; };
  return is_whole_number(cell) && dims.size() > 1 && std::ranges::all_of(dims, is_dim);
}

struct Reference {
  std::string name;
  std::optional<std::int64_t> dim;
};

// "shape[2]"
Reference parse_reference(std::string_view text) {
  const std::size_t open = text.rfind('[');
  if (open == std::string_view::npos || !text.ends_with(']')) return {std::string(text)};
  const auto dim = parse_integer(text.substr(open + 1, text.size() - open - 2));
  return {std::string(dim ? trim(text.substr(0, open)) : text), dim};
}

class Chooser {
 public:
  Chooser(const Table& table, const TrafficOptions& options, const std::string& other)
      : table_(&table), options_(&options) {
    if (!other.empty()) taken_.insert(table.column(other));
    if (options.count && !options.count->empty()) take_count(table.column(*options.count));
  }

  ColumnChoice choose() {
    const std::vector<TrafficColumn>& asked = options_->columns;
    const bool names_only = std::ranges::none_of(asked, [&](const TrafficColumn& entry) {
      const std::string name = parse_reference(entry.column).name;
      return parse_integer(name) || table_->find(name);
    });
    if (asked.empty()) {
      find_count();
      take_the_obvious();
    } else if (names_only && (!table_->has_header() || lists_shapes_of(asked.size()))) {
      name_in_order();
    } else {
      for (const TrafficColumn& entry : asked) take_asked(entry);
      find_count();
    }
    if (choice_.columns.size() > kMaxSizes)
      table_->fail(fmt::format(
          "a request has more than {} sizes; put each request on a line of its own", kMaxSizes));
    doubt_header();
    if (asked.empty() && choice_.columns.size() > 1 && !table_->has_header() &&
        table_->ahead().empty()) {
      table_->fail(
          "this line may be one shape or a list of requests; put each request on a line of its "
          "own, or name the dims with --columns");
    }
    if (choice_.count) {
      note("count-column",
           fmt::format("each row stands for as many requests as its column {} says",
                       quote(name_of(*choice_.count))),
           options_->count ? "" : "--no-count makes each row one request");
    }
    return std::move(choice_);
  }

 private:
  // "512 words" above a column of numbers may be a request, not a name.
  void doubt_header() {
    for (const SizeSource& source : choice_.sources) {
      const std::string& name = name_of(source.column);
      const bool is_asked = std::ranges::any_of(options_->columns, [&](const TrafficColumn& entry) {
        return table_->find(parse_reference(entry.column).name) == source.column;
      });
      if (!table_->has_header() || is_asked || !is_digit(name[0])) continue;
      throw UsageError(
          fmt::format("{} in {} may be a column's name or a request; give it to --columns, or "
                      "write only the size",
                      excerpt(name), quote(table_->name())));
    }
  }

  const std::string& name_of(std::size_t column) const { return table_->columns()[column]; }

  void note(const char* code, std::string message, std::string hint) {
    choice_.notes.push_back({code, Severity::kNote, "", std::move(message), std::move(hint)});
  }

  // Those that have a name, and no use yet.
  std::vector<std::size_t> free_columns() const {
    std::vector<std::size_t> free;
    for (std::size_t i = 0; i < table_->columns().size(); ++i) {
      if (!taken_.contains(i) && !name_of(i).empty()) free.push_back(i);
    }
    return free;
  }

  std::size_t rank_of(std::size_t column, bool commas_list) const {
    const std::string key = name_key(name_of(column));
    std::vector<std::int64_t> dims;
    read_shape(*table_, column, commas_list || key.ends_with("shape") || key.ends_with("dims"),
               dims);
    return dims.size();
  }

  bool lists_shapes_of(std::size_t rank) const {
    return table_->columns().size() == 1 && rank > 1 && looks_like_value(table_->text(0)) &&
           rank_of(0, true) == rank;
  }

  void take_count(std::size_t column) {
    choice_.count = column;
    taken_.insert(column);
  }

  // As in a histogram. A log soon repeats a shape.
  bool has_each_shape_once() const {
    std::vector<std::string> shapes;
    for (const SizeSource& source : choice_.sources) {
      const std::span<const std::string> cells = table_->sample(source.column);
      shapes.resize(std::max(shapes.size(), cells.size()));
      for (std::size_t i = 0; i < cells.size(); ++i) shapes[i] += cells[i] + '\n';
    }
    return shapes.size() > 1 && std::set(shapes.begin(), shapes.end()).size() == shapes.size();
  }

  // Whole numbers that do not just number the rows, and that would change something.
  bool could_be_counts(std::size_t column) const {
    const std::span<const std::string> cells = table_->sample(column);
    const auto skips = [](const std::string& a, const std::string& b) {
      return number_in(a) + 1 != number_in(b);
    };
    return std::ranges::all_of(cells, is_whole_number) &&
           std::ranges::count(cells, "1") < std::ssize(cells) &&
           std::ranges::adjacent_find(cells, skips) != cells.end();
  }

  // As "total" is of "past" and "seq".
  bool is_sum_of_sizes(std::size_t column) const {
    std::vector<long double> rest;
    for (const std::string& cell : table_->sample(column)) rest.push_back(number_in(cell));
    for (const SizeSource& source : choice_.sources) {
      const std::span<const std::string> cells = table_->sample(source.column);
      for (std::size_t i = 0; i < std::min(cells.size(), rest.size()); ++i)
        rest[i] -= number_in(cells[i]);
    }
    return choice_.sources.size() > 1 && std::ranges::count(rest, 0) == std::ssize(rest);
  }

  // A name such as "count" is believed in a histogram, which has nothing else that it could count.
  void find_count() {
    std::vector<std::size_t> free = free_columns();
    if (options_->count || free.size() + choice_.sources.size() < 2) return;
    const auto is_share = [&](std::size_t column) {
      const std::vector<std::string> words = name_words(name_of(column));
      return std::ranges::any_of(words, [](const std::string& word) {
        return is_among(
            word, "percent percentage pct % share ratio fraction cumulative weight 占比 比例");
      });
    };
    std::erase_if(free, is_share);
    const bool is_histogram = free.size() == (choice_.sources.empty() ? 2 : 1);
    // A name that cannot be read may be any of these.
    const auto kind_of = [&](std::size_t column) {
      return is_histogram && !is_utf8(name_of(column)) ? CountName::kMaybe
                                                       : count_in_name(name_of(column));
    };
    std::erase_if(free, [&](std::size_t column) {
      const CountName kind = kind_of(column);
      if (kind == CountName::kNo ||
          (kind < CountName::kMaybe && (choice_.sources.empty() || is_sum_of_sizes(column))))
        return true;
      if (kind == CountName::kUnknown)
        return !is_histogram || !has_each_shape_once() || !could_be_counts(column);
      if (kind == CountName::kVague && !has_each_shape_once() &&
          !(is_histogram && could_be_counts(column)))
        return true;
      return std::ranges::none_of(table_->sample(column), is_whole_number);
    });
    if (free.empty()) return;
    if (free.size() == 1 &&
        kind_of(free[0]) >= (is_histogram ? CountName::kCount : CountName::kRequests))
      return take_count(free[0]);
    const std::string& name = name_of(free[0]);
    throw UsageError(
        fmt::format("the column {} of {} may say how many requests a row stands for; give --count "
                    "{} if it does, and otherwise --no-count{}",
                    quote(name), quote(table_->name()),
                    name.find_first_of("(* ") == kNotFound ? printable(name) : quote(name),
                    encoding_advice(name)));
  }

  // The dims of a file of bare shapes are known by position, as columns without a header are.
  std::string label(std::size_t column, std::size_t dim) const {
    return is_bare_list() ? std::to_string(dim + 1) : fmt::format("{}[{}]", name_of(column), dim);
  }

  bool says_one_size(std::size_t column) const {
    const auto names_it = [&](const TrafficColumn& entry) {
      return table_->has_header() ? !entry.symbol.empty() && table_->find(entry.column) == column
                                  : !parse_integer(entry.column);
    };
    return !options_->table.decimal_mark.empty() ||
           std::ranges::any_of(options_->columns, names_it);
  }

  bool is_bare_list() const { return !table_->has_header() && table_->columns().size() == 1; }

  SizeRole first_side(std::size_t column) const {
    return first_side_in(table_->has_header() ? name_of(column) : table_->caption());
  }

  // Without `commas_list`, the flags have not said that the column holds shapes.
  void take(std::size_t column, std::optional<std::size_t> dim, const std::string& symbol,
            bool commas_list = false) {
    const std::size_t rank = rank_of(column, commas_list);
    if (rank == 1 && !says_one_size(column) &&
        std::ranges::all_of(table_->sample(column), is_number_or_shape)) {
      const bool is_turned = first_side(column) == SizeRole::kWidth;
      const std::string dims =
          is_bare_list() ? (is_turned ? "width,height" : "height,width")
                         : fmt::format("height={0}[{1}],width={0}[{2}]", printable(name_of(column)),
                                       is_turned ? 1 : 0, is_turned ? 0 : 1);
      table_->refuse(column, fmt::format("may be one number or a shape; give --decimal-mark . for "
                                         "a number, or name the dims, as in --columns {}",
                                         dims));
    }
    choice_.sources.push_back({column, rank, dim});
    taken_.insert(column);
    if (dim || rank == 1) {
      const std::string name = dim ? label(column, *dim) : name_of(column);
      choice_.columns.push_back({symbol.empty() ? name : symbol, name});
      return;
    }
    if (!symbol.empty()) {
      throw UsageError(fmt::format("column {} holds shapes of {} dims; name one, as in {}={}[{}]",
                                   quote(name_of(column)), rank, symbol, name_of(column),
                                   rank - 1));
    }
    for (std::size_t i = 0; i < rank; ++i)
      choice_.columns.push_back({label(column, i), label(column, i)});
    // Dims without names would be taken in the model's order, which has the height first.
    if (first_side(column) == SizeRole::kWidth && !is_named_in_order_) name_sides(column, rank);
  }

  void name_sides(std::size_t column, std::size_t rank) {
    if (rank > 2) {
      throw UsageError(fmt::format(
          "the shapes of {} have the width before the height; name their dims, as in --columns "
          "width={},height={}",
          quote(table_->name()), printable(label(column, 0)), printable(label(column, 1))));
    }
    choice_.columns.end()[-2].symbol = "width";
    choice_.columns.back().symbol = "height";
  }

  void take_asked(const TrafficColumn& entry) {
    const bool is_name = table_->find(entry.column).has_value();
    const auto [name, dim] = is_name ? Reference{entry.column} : parse_reference(entry.column);
    const std::optional<std::int64_t> position = is_name ? std::nullopt : parse_integer(name);
    if (position && !dim && table_->columns().size() == 1 &&
        rank_of(0, options_->columns.size() > 1 || *position > 1) > 1) {
      take_dim(0, *position - 1, entry, "positions count from 1");
    } else if (dim) {
      const std::size_t column = table_->column(name);
      take_dim(column, *dim < 0 ? *dim + static_cast<std::int64_t>(rank_of(column, true)) : *dim,
               entry, "an index in brackets counts from 0");
    } else {
      // `--columns seq` still names the symbol seq when the header says SEQ.
      const std::size_t column = table_->column(name);
      const bool names_symbol = entry.symbol.empty() && is_name && rank_of(column, false) == 1;
      take(column, std::nullopt, names_symbol ? name : entry.symbol);
    }
  }

  void take_dim(std::size_t column, std::int64_t dim, const TrafficColumn& entry,
                const char* counting) {
    if (dim < 0 || dim >= static_cast<std::int64_t>(rank_of(column, true))) {
      throw UsageError(fmt::format("the shape {} on line {} has no dim {}; {}",
                                   excerpt(table_->text(column)), table_->row().line,
                                   quote(entry.column), counting));
    }
    take(column, static_cast<std::size_t>(dim), entry.symbol, true);
  }

  // Where the file does not name them, names go to the sizes in order, if there are as many.
  void name_in_order() {
    const std::vector<TrafficColumn>& asked = options_->columns;
    const std::vector<std::size_t> free = free_columns();
    is_named_in_order_ = true;
    if (free.size() <= asked.size()) {
      for (const std::size_t column : free)
        take(column, std::nullopt, "", lists_shapes_of(asked.size()));
    }
    const std::size_t sizes = std::max(choice_.columns.size(), free.size());
    if (sizes != asked.size()) {
      throw UsageError(fmt::format(
          "{} has no header, and line {} has {} value{} for {} name{}; say which is which by "
          "position, as in --columns {}={}",
          quote(table_->name()), table_->row().line, sizes, sizes == 1 ? "" : "s", asked.size(),
          asked.size() == 1 ? "" : "s", asked.back().column, sizes));
    }
    for (std::size_t i = 0; i < sizes; ++i)
      choice_.columns[i].symbol = asked[i].symbol.empty() ? asked[i].column : asked[i].symbol;
    check_sides(first_side(free[0]));
  }

  // The order of --columns may be only a habit, so it does not overrule the file's "WxH".
  void check_sides(SizeRole side) const {
    const std::vector<TrafficColumn>& columns = choice_.columns;
    const auto place_of = [&](SizeRole role) {
      const auto has_role = [&](const TrafficColumn& c) { return role_of_name(c.symbol) == role; };
      return std::ranges::find_if(columns, has_role) - columns.begin();
    };
    const auto height = place_of(SizeRole::kHeight);
    const auto width = place_of(SizeRole::kWidth);
    if (side == SizeRole::kNone || std::max(height, width) == std::ssize(columns) ||
        (width < height) == (side == SizeRole::kWidth))
      return;
    std::string flag;
    for (std::ptrdiff_t i = 0; i < std::ssize(columns); ++i)
      flag += fmt::format("{}{}={}", i > 0 ? "," : "", printable(columns.begin()[i].symbol),
                          1 + (i == height  ? width
                               : i == width ? height
                                            : i));
    throw UsageError(fmt::format("{} says that the {} comes first; give --columns {}",
                                 quote(table_->name()),
                                 side == SizeRole::kWidth ? "width" : "height", flag));
  }

  bool holds_shape(std::size_t column) const {
    const std::vector<std::string> dims = split_shape(table_->text(column), false);
    return dims.size() > 1 && std::ranges::all_of(dims, is_whole_number);
  }

  void take_the_obvious() {
    std::vector<std::size_t> free = free_columns();
    if (free.size() == 1) return take(free[0], std::nullopt, "");
    std::vector<std::string> names;
    for (const std::size_t column : free) names.push_back(excerpt(name_of(column)));
    const bool is_shape_per_line = !table_->has_header() && !free.empty() &&
                                   table_->notes().empty() &&
                                   std::ranges::all_of(free, [&](std::size_t column) {
                                     return is_whole_number(std::string(table_->text(column)));
                                   });
    if (!is_shape_per_line) std::erase_if(free, [&](std::size_t i) { return !holds_shape(i); });
    if (!is_shape_per_line && free.size() != 1) {
      throw UsageError(
          fmt::format("say with --columns which columns of {} hold the sizes; it has {}",
                      quote(table_->name()), list_some(names, kMostListed)));
    }
    for (const std::size_t column : free) take(column, std::nullopt, "");
    note("size-columns",
         is_shape_per_line ? fmt::format("the {} numbers on a line are one shape", free.size())
                           : fmt::format("the shapes are those in {}", quote(name_of(free[0]))),
         table_->has_header()
             ? "--columns chooses others"
             : "--columns chooses others; the output of `uniq -c` needs --count 1");
  }

  const Table* table_;
  const TrafficOptions* options_;
  std::set<std::size_t> taken_;
  ColumnChoice choice_;
  bool is_named_in_order_ = false;
};

}  // namespace

void parse_columns(std::string_view text, std::vector<TrafficColumn>& into) {
  std::string typed = to_half_width(text);
  std::ranges::replace(typed, ';', ',');
  for (const std::string_view entry : split(typed, ',')) {
    const std::size_t equals = entry.find('=');
    const bool named = equals != std::string_view::npos;
    TrafficColumn column = {std::string(named ? trim(entry.substr(0, equals)) : ""),
                            std::string(named ? trim(entry.substr(equals + 1)) : entry)};
    if (column.column.empty() || (named && column.symbol.empty())) {
      throw UsageError(
          fmt::format("--columns takes entries such as height,width or seq=ContextTokens, not {}",
                      quote(text)));
    }
    const auto name_of = [](const TrafficColumn& c) {
      return c.symbol.empty() ? c.column : c.symbol;
    };
    if (std::ranges::count(into, name_of(column), name_of) > 0)
      throw UsageError(fmt::format("--columns names {} twice", quote(name_of(column))));
    into.push_back(std::move(column));
  }
}

void read_shape(const Table& table, std::size_t column, bool commas_list,
                std::vector<std::int64_t>& into) {
  const std::string_view cell = table.text(column);
  const bool is_list = (cell.starts_with('[') && cell.ends_with(']')) ||
                       (cell.starts_with('(') && cell.ends_with(')'));
  std::string_view rest = is_list ? cell.substr(1, cell.size() - 2) : cell;
  const bool has_commas = is_list && rest.find(',') != kNotFound;
  // The usual spellings need no copy.
  const bool is_usual = std::ranges::all_of(rest, [&](char c) {
    return is_digit(c) || c == '.' || c == (is_list ? ',' : 'x') || (c == ' ' && has_commas);
  });
  if (!is_usual || trim(rest).ends_with(',')) {
    for (const std::string& dim : split_shape(cell, commas_list))
      into.push_back(table.whole(column, dim));
    return;
  }
  for (std::size_t end = 0; end != kNotFound; rest.remove_prefix(end + 1)) {
    end = rest.find(is_list ? ',' : 'x');
    into.push_back(table.whole(column, is_list ? trim(rest.substr(0, end)) : rest.substr(0, end)));
  }
}

std::vector<std::string> expected_names(const TrafficOptions& options, const std::string& other) {
  std::vector<std::string> names = {other, options.count.value_or("")};
  std::erase(names, "");
  for (const TrafficColumn& entry : options.columns) {
    names.push_back(entry.column);
    if (Reference reference = parse_reference(entry.column); reference.dim)
      names.push_back(std::move(reference.name));
  }
  return names;
}

ColumnChoice choose_columns(const Table& table, const TrafficOptions& options,
                            const std::string& other) {
  return Chooser(table, options, other).choose();
}

}  // namespace shapewright
