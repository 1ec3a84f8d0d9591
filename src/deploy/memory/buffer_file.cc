#include "deploy/memory/buffer_file.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "base/mapped_file.h"
#include "base/words.h"
#include "deploy/traffic/totals.h"
#include "io/file_kind.h"
#include "io/mindir/reader.h"
#include "io/table/table.h"

namespace shapewright::memory {
namespace {

struct Columns {
  std::optional<std::size_t> id;
  std::size_t lower = 0;
  std::size_t upper = 0;
  std::size_t size = 0;
  std::optional<std::size_t> alignment;
};

[[noreturn]] void refuse(const Table& table, std::string_view problem) {
  throw FileError(fmt::format("{} {}; a list of buffers has the columns id, lower, upper and size",
                              quote(table.name()), problem));
}

Columns find_columns(const Table& table) {
  if (!table.has_header()) {
    if (table.columns().size() == 4) return {0, 1, 2, 3};
    refuse(table, table.columns().empty() ? "is empty" : "has no header, and not four columns");
  }
  const auto required = [&](std::string_view name) {
    const std::optional<std::size_t> column = table.find(name);
    if (!column) refuse(table, fmt::format("has no column {}", quote(name)));
    return *column;
  };
  return {table.find("id") ? table.find("id") : table.find("name"), required("lower"),
          required("upper"), required("size"), table.find("alignment")};
}

void note_unused(const Table& table, const Columns& used, std::vector<Diagnostic>& notes) {
  std::vector<std::string> unused;
  for (std::size_t c = 0; c < table.columns().size(); ++c) {
    if (c != used.id && c != used.lower && c != used.upper && c != used.size && c != used.alignment)
      unused.push_back(quote(table.columns()[c]));
  }
  if (unused.empty()) return;
  notes.push_back({"unused-column", Severity::kNote, "", "not used: " + list_some(unused, 5)});
}

bool is_text(std::string_view head) {
  return std::ranges::all_of(head, [](unsigned char c) {
    return c >= ' ' || c == '\t' || c == '\n' || c == '\r' || c == 0;
  });
}

}  // namespace

bool is_table(const std::string& path, const TableOptions& options) {
  const std::string extension = to_lower(std::filesystem::path(path).extension().string());
  const bool is_named_as_model = extension == ".onnx" || extension == ".mindir";
  // A look at a pipe would use up its bytes.
  if (std::error_code ignored; path == "-" || !std::filesystem::is_regular_file(path, ignored))
    return !is_named_as_model;
  const MappedFile file = MappedFile::open(path);
  const std::string_view head = file.bytes().substr(0, 512);
  if (head.empty() || is_git_lfs_pointer(head) || head.starts_with('<')) return !is_named_as_model;
  if (is_mindir(head) || is_encrypted_mindir(head)) return false;
  // Exporters write ir_version, which is field 1, first.
  if (head[0] == '\x08' && options.encoding.empty()) return false;
  if (!options.encoding.empty() || is_text(head)) return true;
  return is_among(extension, ".csv .tsv .txt .json .jsonl") || extension.starts_with(".xls");
}

std::vector<Buffer> read_buffers(const std::string& path, const TableOptions& options,
                                 std::vector<Diagnostic>& notes) {
  Table table(path, options, {"id", "lower", "upper", "size", "alignment"});
  const Columns columns = find_columns(table);
  const auto whole = [&](std::size_t column) { return table.whole(column, table.text(column)); };
  std::vector<Buffer> buffers;
  std::unordered_map<std::string, std::int64_t> lines;
  RowsAboveTotals rows(table, {columns.upper, columns.size});
  while (table.next()) {
    if (!rows.is_data()) continue;
    Buffer buffer{
        columns.id ? std::string(table.text(*columns.id)) : std::to_string(buffers.size()),
        whole(columns.lower), whole(columns.upper), whole(columns.size)};
    if (columns.alignment && !table.text(*columns.alignment).empty())
      buffer.alignment = whole(*columns.alignment);
    if (!is_utf8(buffer.id)) table.refuse(*columns.id, "cannot be read");
    if (buffer.id.empty()) table.fail("the id is empty");
    if (buffer.alignment == 0) table.fail("the alignment is 0; 1 means none");
    if (buffer.upper < buffer.lower)
      table.fail(fmt::format("upper, {}, is less than lower, {}", buffer.upper, buffer.lower));
    if (const auto [first, is_new] = lines.emplace(buffer.id, table.row().line); !is_new)
      table.fail(fmt::format("the id {} is also on line {}", quote(buffer.id), first->second));
    buffers.push_back(std::move(buffer));
  }
  for (Diagnostic& note : table.notes()) notes.push_back(std::move(note));
  note_unused(table, columns, notes);
  return buffers;
}

}  // namespace shapewright::memory
