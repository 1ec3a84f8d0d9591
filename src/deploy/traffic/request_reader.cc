#include "deploy/traffic/request_reader.h"

#include <filesystem>

#include <fmt/core.h>

#include "base/words.h"

namespace shapewright {
namespace {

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
    : table_(path, options.table, expected_names(options, other)),
      on_progress_(options.on_progress) {
  std::error_code is_pipe;
  const std::uintmax_t bytes = std::filesystem::file_size(path, is_pipe);
  progress_.total = is_pipe ? 0 : static_cast<std::int64_t>(bytes);
  if (!table_.next()) throw FileError(quote(table_.name()) + " has a header but no requests");
  table_.check_width();
  choice_ = choose_columns(table_, options, other);
  first_line_ = table_.row().line;
  std::vector<std::size_t> figures;
  for (const SizeSource& source : choice_.sources) figures.push_back(source.column);
  if (choice_.count) figures.push_back(*choice_.count);
  rows_.emplace(table_, std::move(figures));
  if (!read_row() && !next()) throw FileError(quote(table_.name()) + " has no requests");
}

bool RequestReader::next() {
  while (table_.next()) {
    if (table_.bytes_read() != progress_.done) report(false);
    if (read_row()) return true;
  }
  report(true);
  return false;
}

void RequestReader::report(bool is_done) {
  progress_.done = table_.bytes_read();
  if (is_done || progress_.done > progress_.total) progress_.total = is_done ? progress_.done : 0;
  if (on_progress_ && (is_done || progress_.done != progress_.total)) on_progress_(progress_);
}

bool RequestReader::read_row() {
  if (!rows_->is_data()) return false;
  ++progress_.rows;
  sizes_.clear();
  for (const SizeSource& source : choice_.sources) {
    std::vector<std::int64_t>& into = source.dim ? dims_ : sizes_;
    dims_.clear();
    const std::size_t before = into.size();
    read_shape(table_, source.column, source.rank > 1, into);
    if (const std::size_t rank = into.size() - before; rank != source.rank) {
      table_.fail(fmt::format("{} has {} dim{}, but line {} has {}",
                              excerpt(table_.text(source.column)), rank, rank == 1 ? "" : "s",
                              first_line_, source.rank));
    }
    if (source.dim) sizes_.push_back(dims_[*source.dim]);
  }
  if (overflows(sizes_)) table_.fail("the product of the sizes overflows 64 bits");
  if (choice_.count) count_ = table_.whole(*choice_.count, table_.text(*choice_.count));
  if (__builtin_add_overflow(requests_, count_, &requests_))
    table_.fail("the counts add up to more than 64 bits hold");
  return count_ > 0;
}

std::vector<Diagnostic> RequestReader::notes() const {
  std::vector<Diagnostic> notes = table_.notes();
  notes.insert(notes.end(), choice_.notes.begin(), choice_.notes.end());
  return notes;
}

}  // namespace shapewright
