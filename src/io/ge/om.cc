// The container around an .om's model definition: a header, then tables of partitions.

#include <cstring>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "io/ge/reader.h"
#include "io/onnx/wire.h"

namespace shapewright::ge_ir {
namespace {

constexpr std::string_view kMagic = "IMOD";
constexpr std::string_view kWhat = "an .om model";
constexpr std::size_t kHeaderBytes = 256;

// Offsets in the header.
constexpr std::size_t kVersion = 8;
constexpr std::size_t kShortLength = 76;
constexpr std::size_t kEncrypted = 80;
constexpr std::size_t kModelType = 82;
constexpr std::size_t kModelCount = 156;
constexpr std::size_t kLongLength = 184;

constexpr std::uint32_t kSecondVersion = 0x20000000;
constexpr char kFlowModel = 3;
constexpr char kBundle = 5;
constexpr std::uint32_t kModelDefPartition = 0;

template <class Number>
Number number_at(std::string_view bytes, std::size_t offset) {
  Number number = 0;
  std::memcpy(&number, &bytes[offset], sizeof(number));
  return number;
}

[[noreturn]] void fail(const Source& source, std::string_view cause) {
  source.fail(fmt::format("is {}, but {}", kWhat, cause));
}

void check_header(const Source& source, std::string_view bytes) {
  if (bytes.size() < kHeaderBytes) {
    fail(source, fmt::format("truncated: it has {} bytes, and the header alone takes {}",
                             bytes.size(), kHeaderBytes));
  }
  if (bytes[kEncrypted] == 1) fail(source, "encrypted; inspect a build without encryption");
  if (bytes[kModelType] == kFlowModel || bytes[kModelType] == kBundle) {
    fail(source, fmt::format("a {}, which nests whole models; inspect each of those",
                             bytes[kModelType] == kBundle ? "bundle" : "flow model"));
  }
}

// Takes one table and its partitions off `rest`. Like GE's loader, it adds up the sizes and
// ignores the offsets.
std::optional<std::string_view> take_model(Source& source, std::string_view& rest, bool is_wide) {
  const std::size_t head = is_wide ? 8 : 4;
  const std::size_t entry = is_wide ? 24 : 12;
  const auto take = [&](std::uint64_t size) {
    if (size > rest.size()) fail(source, "damaged or truncated: a partition runs past the end");
    const std::string_view piece = rest.substr(0, size);
    rest.remove_prefix(size);
    return piece;
  };
  const std::string_view table =
      take(std::uint64_t{number_at<std::uint32_t>(take(head), 0)} * entry);
  std::optional<std::string_view> definition;
  for (std::size_t at = 0; at < table.size(); at += entry) {
    source.reach(&table[at]);
    const std::string_view partition = take(is_wide ? number_at<std::uint64_t>(table, at + 16)
                                                    : number_at<std::uint32_t>(table, at + 8));
    if (!definition && number_at<std::uint32_t>(table, at) == kModelDefPartition)
      definition = partition;
  }
  return definition;
}

std::optional<std::string_view> om_in_parameter(std::string_view parameter) {
  constexpr onnx::Tag kName = 7;
  constexpr onnx::Tag kRawData = 9;
  std::string_view name;
  std::string_view data;
  for (onnx::Fields fields(parameter); fields.next();) {
    if (fields.tag() == kName) name = fields.bytes();
    if (fields.tag() == kRawData) data = fields.bytes();
  }
  if (name.find("ACL_om_data") == std::string_view::npos) return std::nullopt;
  return data;
}

}  // namespace

bool is_om(std::string_view bytes) {
  return bytes.starts_with(kMagic) || (bytes.size() > 1 && kMagic.starts_with(bytes));
}

Model read_om(Source& source, std::string_view bytes) {
  check_header(source, bytes);
  const auto long_length = number_at<std::uint64_t>(bytes, kLongLength);
  const std::uint64_t length =
      long_length != 0 ? long_length : number_at<std::uint32_t>(bytes, kShortLength);
  std::string_view rest = bytes.substr(kHeaderBytes);
  if (length != rest.size()) {
    fail(source, fmt::format("{}: its header promises {} more bytes and {} follow; copy it again",
                             length > rest.size() ? "truncated" : "damaged", length, rest.size()));
  }
  const std::optional<std::string_view> definition = take_model(source, rest, long_length != 0);
  if (!definition) fail(source, "damaged: no partition holds a model definition");
  Model model = read_model_def(source, *definition, kWhat);

  // The first model holds every graph; the others repeat its static parts.
  if (number_at<std::uint32_t>(bytes, kVersion) >= kSecondVersion) {
    for (; model.parts < number_at<std::uint32_t>(bytes, kModelCount); ++model.parts)
      take_model(source, rest, long_length != 0);
  }
  return model;
}

std::optional<std::string_view> find_wrapped_om(Source& source) {
  constexpr onnx::Tag kGraph = 7;
  constexpr onnx::Tag kParameter = 3;
  try {
    for (onnx::Fields model(source.bytes()); model.next();) {
      if (model.tag() != kGraph) continue;
      for (onnx::Fields graph(model.bytes()); graph.next();) {
        source.reach(graph.position());
        if (graph.tag() != kParameter) continue;
        if (const auto om = om_in_parameter(graph.bytes())) return om;
      }
    }
  } catch (const onnx::WireError&) {
    return std::nullopt;  // The MindIR reader says what is wrong.
  }
  return std::nullopt;
}

}  // namespace shapewright::ge_ir
