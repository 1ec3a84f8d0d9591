#include "io/onnx/valid_sizes.h"

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "graph/invalid_model.h"
#include "io/onnx/wire.h"

namespace shapewright::onnx {
namespace {

constexpr std::string_view kRangeKey = "shapewright.range.";

std::string_view entry_text(std::string_view entry, Tag tag) {
  std::string_view text;
  for (Fields field(entry); field.next();) {
    if (field.tag() == tag) text = field.bytes();
  }
  return text;
}

void read_range(std::string_view key, std::string_view text, Module& module) {
  const std::string_view place = key.substr(kRangeKey.size());
  const std::size_t dot = place.rfind('.');
  const std::size_t dots = text.find("..");
  const std::string_view last = dots == std::string_view::npos ? "?" : text.substr(dots + 2);
  const std::int64_t axis = parse_integer(place.substr(dot + 1)).value_or(-1);
  const ValidSizes valid{parse_integer(text.substr(0, dots)).value_or(-1), parse_integer(last)};
  if (axis < 0 || valid.min < 0 || (!last.empty() && valid.max.value_or(-1) < valid.min)) {
    throw InvalidModel(fmt::format("its metadata {} is {}, and not an axis's range such as 1..512",
                                   quote(key), quote(text)));
  }
  for (Declaration& input : module.graph.inputs) {
    std::optional<std::vector<DeclaredDim>>& dims = input.type.dims;
    if (module.name_of(input.value) == place.substr(0, dot) && dims && axis < std::ssize(*dims))
      (*dims)[static_cast<std::size_t>(axis)].valid = valid;
  }
}

}  // namespace

void read_valid_sizes(Module& module) {
  PageTrail trail(module);
  for (Fields field(module.bytes); field.next();) {
    trail.reach(field.position());
    if (field.tag() != model_proto::kMetadata) continue;
    const std::string_view key = entry_text(field.bytes(), entry_proto::kKey);
    if (key.starts_with(kRangeKey))
      read_range(key, entry_text(field.bytes(), entry_proto::kValue), module);
  }
}

void write_metadata(const Module& module, Rope& model, AxisRanges narrower) {
  for (Fields field(module.bytes); field.next();) {
    if (field.tag() == model_proto::kMetadata &&
        !entry_text(field.bytes(), entry_proto::kKey).starts_with(kRangeKey)) {
      model.keep(field.encoded());
    }
  }
  for (const Declaration& input : module.graph.inputs) {
    for (std::size_t axis = 0; input.type.dims && axis < input.type.dims->size(); ++axis) {
      if (const std::optional<ValidSizes>& valid = (*input.type.dims)[axis].valid)
        narrower.try_emplace({module.name_of(input.value), axis}, *valid);
    }
  }
  for (const auto& [place, valid] : narrower) {
    Rope entry;
    entry.text(entry_proto::kKey, fmt::format("{}{}.{}", kRangeKey, place.first, place.second));
    entry.text(entry_proto::kValue, to_string(valid));
    model.message(model_proto::kMetadata, entry);
  }
}

}  // namespace shapewright::onnx
