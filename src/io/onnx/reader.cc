#include "io/onnx/reader.h"

#include <filesystem>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "base/mapped_file.h"
#include "base/text.h"
#include "graph/invalid_model.h"
#include "graph/nesting.h"
#include "io/arena.h"
#include "io/file_kind.h"
#include "io/mindir/reader.h"
#include "io/onnx/graph_parser.h"
#include "io/onnx/linker.h"
#include "io/onnx/valid_sizes.h"
#include "io/onnx/wire.h"
#include "io/page_trail.h"
#include "shapewright/error.h"

namespace shapewright {
namespace onnx {
namespace {

// Every ONNX writer starts with the IR version, a small number.
bool starts_like_a_model(std::string_view bytes) {
  constexpr char kIrVersionKey = 0x08;
  return bytes[0] == kIrVersionKey && (bytes.size() == 1 || (bytes[1] > 0 && bytes[1] < 64));
}

// The faults below finish the sentence "FILE is ...".

std::string foreign_file(std::string_view bytes) {
  return std::string(describe_mistaken_file(bytes).value_or("not an ONNX model"));
}

std::string damage(std::string_view bytes, const WireError& error) {
  return fmt::format("damaged at byte {}: {}", error.position - bytes.data(), error.what());
}

// Walks the outermost message alone, which tells a cut or foreign file from a damaged model.
std::optional<std::string> find_outer_fault(std::string_view bytes, PageTrail& trail) {
  if (bytes.empty()) return "empty";
  bool has_graph = false;
  try {
    for (Fields field(bytes); field.next();) {
      trail.reach(field.position());
      switch (field.tag()) {
        case model_proto::kIrVersion:
          field.integer();
          break;
        case model_proto::kGraph:
        case model_proto::kProducerName:
        case model_proto::kProducerVersion:
        case model_proto::kDomain:
        case model_proto::kDocString:
          field.bytes();
          has_graph |= field.tag() == model_proto::kGraph;
          break;
        default:
          break;
      }
    }
  } catch (const WireError& error) {
    if (!starts_like_a_model(bytes)) return foreign_file(bytes);
    if (!error.is_cut_short) return has_graph ? damage(bytes, error) : foreign_file(bytes);
    return fmt::format("truncated: it ends after {} bytes, in mid-field; copy or download it again",
                       bytes.size());
  }
  if (has_graph) return std::nullopt;
  if (!starts_like_a_model(bytes)) return foreign_file(bytes);
  return "truncated or not an ONNX model: it holds no graph";
}

void parse_model(Module& module, Arena& arena, PageTrail& trail) {
  GraphParser parser(module, arena, trail);
  for (Fields field(module.bytes); field.next();) {
    trail.reach(field.position());
    switch (field.tag()) {
      case model_proto::kIrVersion:
        module.ir_version = field.integer();
        break;
      case model_proto::kGraph:
        parser.parse_graph(field.bytes(), 0, module.graph);
        break;
      case model_proto::kOpsetImport:
        module.opsets.push_back(parser.parse_opset(field.bytes()));
        break;
      case model_proto::kFunctions:
        module.functions.push_back(parser.parse_function(field.bytes()));
        break;
      default:
        break;
    }
  }
  link_module(module, parser.value_names(), arena);
  read_valid_sizes(module);
  // Without functions, parsing has already met the deepest level.
  if (!module.functions.empty()) check_nesting(module);
}

std::optional<std::string> fill(Module& module, Arena& arena) {
  PageTrail trail(module);
  if (auto fault = find_outer_fault(module.bytes, trail)) return fault;
  try {
    parse_model(module, arena, trail);
  } catch (const WireError& error) {
    if (!starts_like_a_model(module.bytes)) return foreign_file(module.bytes);
    return damage(module.bytes, error);
  } catch (const InvalidModel& error) {
    return fmt::format("not a valid ONNX model: {}", error.what());
  }
  if (module.opsets.empty()) {
    // Imports came with IR version 3. They follow the graph, so a cut can take just them.
    if (module.ir_version >= 3) return "truncated or incomplete: it imports no opset";
    if (module.ir_version <= 0 && module.graph.outputs.empty()) return foreign_file(module.bytes);
    module.opsets.push_back({.version = 1});
  }
  if (std::ssize(module.bytes) > PageTrail::kStride) module.release_pages();
  return std::nullopt;
}

std::shared_ptr<const Module> read(MappedFile file, const std::string& path) {
  if (is_mindir(file.bytes()) || is_encrypted_mindir(file.bytes()))
    return read_mindir(std::move(file), path);
  const auto storage = std::make_shared<FileStorage>(std::move(file));
  auto module = std::make_shared<Module>();
  module->path = path;
  if (std::error_code ignored; !path.empty())
    module->absolute_path = std::filesystem::absolute(path, ignored).string();
  module->bytes = storage->file.bytes();
  module->release_pages = [storage] { storage->file.release_pages(); };
  module->storage = storage;
  if (const auto fault = fill(*module, storage->arena)) {
    throw FileError(fmt::format("{} is {}", path.empty() ? "the data" : quote(path), *fault));
  }
  return module;
}

}  // namespace
}  // namespace onnx

std::shared_ptr<const Module> read_onnx_file(const std::string& path) {
  return onnx::read(MappedFile::open(path), path);
}

std::shared_ptr<const Module> read_onnx_bytes(std::string bytes) {
  return onnx::read(MappedFile::from_bytes(std::move(bytes)), {});
}

}  // namespace shapewright
