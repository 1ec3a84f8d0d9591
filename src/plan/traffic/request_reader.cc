#include "plan/traffic/request_reader.h"

#include <fmt/core.h>

#include "base/text.h"
#include "io/table/cell.h"

namespace shapewright {
namespace {

// With fewer rows above it, a size is too often their sum by chance: 64, 64, 128, 256.
constexpr std::int64_t kRowsToSuspectSum = 6;

bool overflows(std::span<const std::int64_t> sizes) {
  std::int64_t elements = 1;
  for (const std::int64_t size : sizes) {
    if (__builtin_mul_overflow(elements, size, &elements)) return true;
  }
  return false;
}

}  // namespace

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
  if (starts_with_total(table_)) {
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
  if (first_sizes_.equals(sizes_[0]) && mentions_total(table_)) {
    table_.skip("a total");
    return false;
  }
  if (overflows(sizes_)) table_.fail("the product of the sizes overflows 64 bits");
  is_sum_ = first_sizes_.equals(sizes_[0], kRowsToSuspectSum);
  first_sizes_.add(sizes_[0]);
  last_line_ = table_.line();
  if (choice_.count) count_ = table_.whole(*choice_.count);
  if (__builtin_add_overflow(requests_, count_, &requests_))
    table_.fail("the counts add up to more than 64 bits hold");
  return count_ > 0;
}

std::vector<Diagnostic> RequestReader::notes() const {
  std::vector<Diagnostic> notes = table_.notes();
  notes.insert(notes.end(), choice_.notes.begin(), choice_.notes.end());
  if (is_sum_) {
    notes.push_back(
        {"possible-total", Severity::kWarning, "",
         fmt::format("line {} counts as a request, but its size is the sum of all those above it",
                     last_line_),
         "if it is a total, delete it"});
  }
  if (last_line_ == first_line_ && sizes_.size() > 1 && !table_.has_header()) {
    notes.push_back(
        {"one-request", Severity::kWarning, "",
         fmt::format("line {} is the only request, a shape of {} dims", last_line_, sizes_.size()),
         "if the numbers are requests, put each on a line of its own"});
  }
  return notes;
}

}  // namespace shapewright
