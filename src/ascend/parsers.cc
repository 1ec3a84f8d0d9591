#include "ascend/parsers.h"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "ascend/mindspore_kernels.h"
#include "ascend/table_text.h"
#include "base/text.h"

namespace shapewright::ascend {
namespace {

constexpr std::string_view kParsers =
#include "embedded/onnx_parsers.txt.inc"
    ;

constexpr std::string_view kMindSporeOps =
#include "embedded/mindspore_ops.txt.inc"
    ;

constexpr std::int64_t kOpsetBits = 64;

std::uint64_t read_opsets(std::string_view text) {
  std::uint64_t bits = 0;
  for (const std::string_view piece : split(text, ',')) {
    const std::vector<std::string_view> ends = split(piece, '-');
    const std::int64_t last = parse_integer(ends.back()).value_or(0);
    for (std::int64_t opset = parse_integer(ends.front()).value_or(1); opset <= last; ++opset) {
      bits |= std::uint64_t{1} << static_cast<unsigned>(opset);
    }
  }
  return bits;
}

PortSource read_source(std::string_view word) {
  if (word == "-") return {PortSource::Kind::kUnchecked};
  if (word == "o") return {PortSource::Kind::kOutputType};
  if (word == "i") return {PortSource::Kind::kInt32};
  return {PortSource::Kind::kInput, static_cast<std::size_t>(parse_integer(word).value_or(0))};
}

Candidate read_candidate(std::string_view word) {
  Candidate candidate;
  candidate.checks_output = word.ends_with('>');
  if (candidate.checks_output) word.remove_suffix(1);
  const std::vector<std::string_view> parts = split(word, ':');
  candidate.rewritten = parts[0].ends_with('?');
  candidate.kernel = parts[0].substr(0, parts[0].find('?'));
  for (const std::string_view source : split(parts.size() > 1 ? parts[1] : "0", ',')) {
    candidate.ports.push_back(read_source(source));
  }
  return candidate;
}

Parser read_parser(const TableRow& row) {
  Parser parser{.opsets = read_opsets(row.at(1))};
  for (const std::string_view word : std::span(row).subspan(2)) {
    if (word == "view") {
      parser.kind = Parser::Kind::kView;
    } else if (word == "shape") {
      parser.kind = Parser::Kind::kShape;
    } else if (word == "branch") {
      parser.kind = Parser::Kind::kBranch;
    } else if (word == "opaque") {
      parser.kind = Parser::Kind::kOpaque;
    } else {
      parser.candidates.push_back(read_candidate(word));
    }
  }
  return parser;
}

}  // namespace

bool Parser::takes(std::int64_t opset) const {
  return opset >= 0 && opset < kOpsetBits && (opsets >> static_cast<unsigned>(opset) & 1U) != 0;
}

std::int64_t Parser::nearest_opset(std::int64_t opset) const {
  opset = std::clamp<std::int64_t>(opset, 0, kOpsetBits);
  for (std::int64_t distance = 0; distance <= kOpsetBits; ++distance) {
    if (takes(opset + distance)) return opset + distance;
    if (takes(opset - distance)) return opset - distance;
  }
  return opset;
}

const Parser* find_parser(std::string_view key) {
  static const auto parsers = [] {
    std::unordered_map<std::string_view, Parser> all;
    for (const TableRow& row : table_rows(kParsers)) all.emplace(row[0], read_parser(row));
    return all;
  }();
  const auto found = parsers.find(key);
  return found == parsers.end() ? nullptr : &found->second;
}

const Parser* find_mindspore_kernels(std::string_view op) {
  static const auto rows = [] {
    std::unordered_map<std::string_view, Parser> all;
    for (const TableRow& row : table_rows(kMindSporeOps)) {
      Parser parser;
      for (const std::string_view word : std::span(row).subspan(1))
        parser.candidates.push_back(read_candidate(word));
      for (const std::string_view name : split(row[0], ',')) all.emplace(name, parser);
    }
    return all;
  }();
  const auto found = rows.find(op);
  return found == rows.end() ? nullptr : &found->second;
}

}  // namespace shapewright::ascend
