#include "plan/traffic/columns.h"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "base/text.h"
#include "io/table/cell.h"

namespace shapewright {
namespace {

constexpr std::size_t kMostListed = 20;
constexpr std::size_t kMaxSizes = 64;

// As name_key() spells them.
constexpr auto kCountNames = std::to_array<std::string_view>(
    {"count", "counts", "cnt", "freq", "frequency", "occurrences", "requests", "numrequests",
     "requestcount", "次数", "数量", "频次", "频数", "计数", "请求数", "请求次数"});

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
    return std::move(choice_);
  }

 private:
  // "512 tokens" above a column of numbers may be a request, not a name.
  void doubt_header() {
    for (const SizeSource& source : choice_.sources) {
      const std::string& name = name_of(source.column);
      const bool is_asked = std::ranges::any_of(options_->columns, [&](const TrafficColumn& entry) {
        return table_->find(parse_reference(entry.column).name) == source.column;
      });
      if (!table_->has_header() || is_asked || std::ranges::none_of(name, is_digit)) continue;
      note("header", fmt::format("{} is taken as a column's name, not as a request", excerpt(name)),
           "if it is a request, write only its size");
      return;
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

  std::size_t rank_of(std::size_t column) const {
    std::vector<std::int64_t> dims;
    table_->shape(column, dims);
    return dims.size();
  }

  bool lists_shapes_of(std::size_t rank) const {
    return table_->columns().size() == 1 && holds_shape(0) && rank_of(0) == rank;
  }

  void take_count(std::size_t column) {
    choice_.count = column;
    taken_.insert(column);
  }

  void find_count() {
    const std::vector<std::size_t> free = free_columns();
    if (options_->count || free.size() + choice_.sources.size() < 2) return;
    const auto found = std::ranges::find_if(free, [&](std::size_t column) {
      return std::ranges::count(kCountNames, name_key(name_of(column))) > 0;
    });
    if (found == free.end()) return;
    take_count(*found);
    note("count-column",
         fmt::format("each row stands for as many requests as its {} says", quote(name_of(*found))),
         "--no-count makes each row one request");
  }

  // The dims of a file of bare shapes are known by position, as columns without a header are.
  std::string label(std::size_t column, std::size_t dim) const {
    return is_bare_list() ? std::to_string(dim + 1) : fmt::format("{}[{}]", name_of(column), dim);
  }

  bool is_bare_list() const { return !table_->has_header() && table_->columns().size() == 1; }

  void take(std::size_t column, std::optional<std::size_t> dim, const std::string& symbol) {
    const std::size_t rank = rank_of(column);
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
  }

  void take_asked(const TrafficColumn& entry) {
    const bool is_name = table_->find(entry.column).has_value();
    const auto [name, dim] = is_name ? Reference{entry.column} : parse_reference(entry.column);
    const std::optional<std::int64_t> position = is_name ? std::nullopt : parse_integer(name);
    if (position && !dim && table_->columns().size() == 1 && rank_of(0) > 1) {
      take_dim(0, *position - 1, entry, "positions count from 1");
    } else if (dim) {
      const std::size_t column = table_->column(name);
      take_dim(column, *dim < 0 ? *dim + static_cast<std::int64_t>(rank_of(column)) : *dim, entry,
               "an index in brackets counts from 0");
    } else {
      // `--columns seq` still names the symbol seq when the header says SEQ.
      const std::size_t column = table_->column(name);
      const bool names_symbol = entry.symbol.empty() && is_name && rank_of(column) == 1;
      take(column, std::nullopt, names_symbol ? name : entry.symbol);
    }
  }

  void take_dim(std::size_t column, std::int64_t dim, const TrafficColumn& entry,
                const char* counting) {
    if (dim < 0 || dim >= static_cast<std::int64_t>(rank_of(column))) {
      throw UsageError(fmt::format("the shape {} on line {} has no dim {}; {}",
                                   excerpt(table_->text(column)), table_->line(),
                                   quote(entry.column), counting));
    }
    take(column, static_cast<std::size_t>(dim), entry.symbol);
  }

  // Where the file does not name them, names go to the sizes in order, if there are as many.
  void name_in_order() {
    const std::vector<TrafficColumn>& asked = options_->columns;
    const std::vector<std::size_t> free = free_columns();
    if (free.size() <= asked.size()) {
      for (const std::size_t column : free) take(column, std::nullopt, "");
    }
    const std::size_t sizes = std::max(choice_.columns.size(), free.size());
    if (sizes != asked.size()) {
      throw UsageError(fmt::format(
          "{} has no header, and line {} has {} value{} for {} name{}; say which is which by "
          "position, as in --columns {}={}",
          quote(table_->name()), table_->line(), sizes, sizes == 1 ? "" : "s", asked.size(),
          asked.size() == 1 ? "" : "s", asked.back().column, sizes));
    }
    for (std::size_t i = 0; i < sizes; ++i)
      choice_.columns[i].symbol = asked[i].symbol.empty() ? asked[i].column : asked[i].symbol;
  }

  bool holds_shape(std::size_t column) const {
    const std::vector<std::string> dims = split_shape(table_->text(column), false);
    return dims.size() > 1 && std::ranges::all_of(dims, [](const std::string& dim) {
             return parse_whole(dim, DecimalMark::kPoint).problem.empty();
           });
  }

  void take_the_obvious() {
    std::vector<std::size_t> free = free_columns();
    if (free.size() == 1) return take(free[0], std::nullopt, "");
    std::vector<std::string> names;
    for (const std::size_t column : free) names.push_back(excerpt(name_of(column)));
    const bool is_shape_per_line =
        !table_->has_header() && !free.empty() && table_->notes().empty() &&
        std::ranges::all_of(free, [&](std::size_t column) {
          return parse_whole(table_->text(column), DecimalMark::kPoint).problem.empty();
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

std::vector<std::string> expected_names(const TrafficOptions& options, const std::string& other) {
  std::vector<std::string> names = {other, options.count.value_or("")};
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
