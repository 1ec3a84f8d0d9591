#include "plan/traffic/request_reader.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/text.h"
#include "io/table/cell.h"

namespace shapewright {

RequestReader::RequestReader(const std::string& path, const TrafficOptions& options,
                             const std::string& other)
    : table_(path, expected_names(options, other), options.on_progress) {
  if (!table_.next()) throw FileError(quote(table_.name()) + " has a header but no requests");
  choice_ = choose_columns(table_, options, other);
  first_line_ = table_.line();
  if (!read_row() && !next()) throw FileError(quote(table_.name()) + " has no requests");
}

bool RequestReader::next() {
  while (table_.next()) {
    if (read_row()) return true;
  }
  return false;
}

bool RequestReader::read_row() {
  if (is_total()) {
    table_.skip("a total");
    return false;
  }
  sizes_.clear();
  for (const SizeSource& source : choice_.sources) {
    std::vector<std::int64_t>& into = source.dim ? dims_ : sizes_;
    dims_.clear();
    const std::size_t before = into.size();
    table_.shape(source.column, into);
    if (const std::size_t rank = into.size() - before; rank != source.rank) {
      table_.fail(fmt::format("{} has {} dim{}, but line {} has {}",
                              excerpt(table_.text(source.column)), rank, rank == 1 ? "" : "s",
                              first_line_, source.rank));
    }
    if (source.dim) sizes_.push_back(dims_[*source.dim]);
  }
  if (choice_.count) count_ = table_.whole(*choice_.count);
  if (__builtin_add_overflow(requests_, count_, &requests_))
    table_.fail("the counts add up to more than 64 bits hold");
  return count_ > 0;
}

// A spreadsheet's row of sums would otherwise pass for one huge request.
bool RequestReader::is_total() const {
  constexpr auto kLabels = std::to_array<std::string_view>(
      {"total", "totals", "total:", "subtotal", "grandtotal", "合计", "总计", "小计"});
  const std::string_view label = table_.text(0);
  if (label.size() < 5 || label.size() > 12 || is_digit(label[0])) return false;
  const bool may_be = std::string_view("TtSsGg\xe5\xe6").find(label[0]) != std::string_view::npos;
  return may_be && std::ranges::count(kLabels, name_key(label)) > 0;
}

std::vector<Diagnostic> RequestReader::notes() const {
  std::vector<Diagnostic> notes = table_.notes();
  notes.insert(notes.end(), choice_.notes.begin(), choice_.notes.end());
  return notes;
}

}  // namespace shapewright
