#include "io/model_files.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "io/mindir/reader.h"
#include "io/onnx/wire.h"
#include "io/page_trail.h"

namespace shapewright {
namespace {

// The messages on the way from a model to a location.
enum class Holder : std::uint8_t {
  kModel,
  kTraining,
  kFunction,
  kGraph,
  kNode,
  kAttribute,
  kSparse,
  kTensor,
  kEntry,
  kMindModel,
  kMindGraph,
  kMindTensor,
  kMindEntry,
};

struct Holding {
  Holder outer;
  onnx::Tag tag;
  Holder inner;
};

// The field numbers of onnx.proto and mind_ir.proto.
constexpr auto kHoldings = [] {
  using enum Holder;
  // clang-format off
  return std::to_array<Holding>({
      {kModel, 7, kGraph}, {kModel, 20, kTraining}, {kModel, 25, kFunction},
      {kTraining, 1, kGraph}, {kTraining, 2, kGraph},
      {kFunction, 7, kNode}, {kFunction, 11, kAttribute},
      {kGraph, 1, kNode}, {kGraph, 5, kTensor}, {kGraph, 15, kSparse},
      {kNode, 5, kAttribute},
      {kAttribute, 5, kTensor}, {kAttribute, 6, kGraph}, {kAttribute, 10, kTensor},
      {kAttribute, 11, kGraph}, {kAttribute, 22, kSparse}, {kAttribute, 23, kSparse},
      {kSparse, 1, kTensor}, {kSparse, 2, kTensor},
      {kTensor, 13, kEntry},
      {kMindModel, 7, kMindGraph}, {kMindModel, 8, kMindGraph},
      {kMindGraph, 3, kMindTensor},
      {kMindTensor, 12, kMindEntry},
  });
  // clang-format on
}();

// Empty unless the entry gives one.
std::string_view location_in(Holder holder, std::string_view entry) {
  std::array<std::string_view, 3> texts;
  for (onnx::Fields field(entry); field.next();) {
    if (field.tag() < texts.size() && field.is_length_delimited())
      texts[field.tag()] = field.bytes();
  }
  if (holder == Holder::kMindEntry) return texts[1];
  return texts[onnx::entry_proto::kKey] == "location" ? texts[onnx::entry_proto::kValue] : "";
}

}  // namespace

std::set<std::string> weight_locations(const Module& module) {
  std::set<std::string> locations;
  PageTrail trail(module);
  // What the readers pass over may nest without limit, so this walk must not recurse.
  std::vector<std::pair<Holder, onnx::Fields>> open;
  open.emplace_back(is_mindir(module.bytes) ? Holder::kMindModel : Holder::kModel, module.bytes);
  while (!open.empty()) {
    auto& [holder, field] = open.back();
    try {
      if (!field.next()) {
        open.pop_back();
        continue;
      }
      trail.reach(field.position());
      const auto* const step = std::ranges::find(
          kHoldings, std::pair(holder, field.tag()),
          [](const Holding& holding) { return std::pair(holding.outer, holding.tag); });
      if (step == kHoldings.end() || !field.is_length_delimited()) continue;
      if (step->inner == Holder::kEntry || step->inner == Holder::kMindEntry) {
        locations.emplace(location_in(step->inner, field.bytes()));
      } else {
        open.emplace_back(step->inner, field.bytes());
      }
    } catch (const onnx::WireError&) {
      // No runtime finds a file through a damaged message either.
      open.pop_back();
    }
  }
  locations.erase("");
  return locations;
}

void guard_weights(FileGuard& guard, const Module& module) {
  namespace fs = std::filesystem;
  if (module.absolute_path.empty()) return;
  const std::set<std::string> locations = weight_locations(module);
  std::error_code error;
  // A model that is a link has weights beside either end of it.
  for (const fs::path& model :
       {fs::path(module.absolute_path), fs::canonical(module.absolute_path, error)}) {
    if (model.empty()) continue;
    for (const std::string& location : locations)
      guard.add_input((model.parent_path() / location).string());
    // MindSpore also finds the weights of a large model by this folder's name alone.
    constexpr std::string_view kSplit = "_graph.mindir";
    const std::string& name = model.native();
    if (!name.ends_with(kSplit)) continue;
    const fs::path folder = name.substr(0, name.size() - kSplit.size()) + "_variables";
    for (const fs::directory_entry& file : fs::directory_iterator(folder, error))
      guard.add_input(file.path().string());
  }
}

void guard_model(FileGuard& guard, const Module& module) {
  guard.add_input(module.absolute_path);
  guard_weights(guard, module);
}

}  // namespace shapewright
