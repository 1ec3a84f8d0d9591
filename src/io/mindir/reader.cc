#include "io/mindir/reader.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include "base/text.h"
#include "graph/invalid_model.h"
#include "io/arena.h"
#include "io/mindir/parser.h"
#include "io/mindir/translator.h"
#include "io/onnx/wire.h"
#include "io/page_trail.h"

namespace shapewright {
namespace {

bool is_cut_short(std::string_view bytes) {
  try {
    for (onnx::Fields field(bytes); field.next();) {
    }
  } catch (const onnx::WireError& error) {
    return error.is_cut_short;
  }
  return false;
}

bool wraps_offline_model(const mindir::FileGraph& graph) {
  return std::ranges::any_of(graph.weights, [](const mindir::NamedItem& weight) {
    return weight.name.find("ACL_om_data") != std::string_view::npos;
  });
}

// The fault finishes the sentence "FILE is ...".
std::optional<std::string> fill(Module& module, Arena& arena) {
  if (is_encrypted_mindir(module.bytes))
    return "an encrypted MindIR model; export it again without enc_key";
  if (is_cut_short(module.bytes)) {
    return "a truncated MindIR model: it ends after " + std::to_string(module.bytes.size()) +
           " bytes, in mid-field; copy or download it again";
  }
  try {
    const mindir::File file = mindir::parse_file(module);
    if (file.graph.outputs.empty()) return "a truncated or empty MindIR model: it holds no graph";
    if (wraps_offline_model(file.graph)) {
      return "MindSpore Lite's output, which wraps a compiled .om and no longer holds the "
             "operators; give the model that it was converted from";
    }
    mindir::translate(file, module, arena);
  } catch (const onnx::WireError& error) {
    return "a MindIR model that is damaged at byte " +
           std::to_string(error.position - module.bytes.data()) + ": " + error.what();
  } catch (const InvalidModel& error) {
    return std::string("a truncated or invalid MindIR model: ") + error.what();
  }
  if (std::ssize(module.bytes) > PageTrail::kStride) module.release_pages();
  return std::nullopt;
}

}  // namespace

// Field 1 is the IR version, such as "0.1.1" or "1.1". A GE model starts with a string too, its
// name, but goes on with a number where MindIR has the producer's name.
bool is_mindir(std::string_view bytes) {
  constexpr char kLongestVersion = 16;
  if (bytes.size() < 3 || bytes[0] != '\x0a' || bytes[1] < 1 || bytes[1] > kLongestVersion)
    return false;
  const auto length = static_cast<std::size_t>(static_cast<unsigned char>(bytes[1]));
  return bytes.substr(2, length).find_first_not_of("0123456789.") == std::string_view::npos &&
         (bytes.size() <= 2 + length || bytes[2 + length] == '\x12');
}

// Each encrypted block starts with a little-endian number that tells the cipher.
bool is_encrypted_mindir(std::string_view bytes) {
  return bytes.size() >= 4 && bytes.substr(1, 3) == "\x5e\x3a\x7f" &&
         std::string_view("\xd8\xd9\xda").find(bytes[0]) != std::string_view::npos;
}

std::shared_ptr<const Module> read_mindir(MappedFile file, const std::string& path) {
  const auto storage = std::make_shared<FileStorage>(std::move(file));
  auto module = std::make_shared<Module>();
  module->path = path;
  if (std::error_code ignored; !path.empty())
    module->absolute_path = std::filesystem::absolute(path, ignored).string();
  module->bytes = storage->file.bytes();
  module->release_pages = [storage] { storage->file.release_pages(); };
  module->storage = storage;
  if (const auto fault = fill(*module, storage->arena))
    throw FileError((path.empty() ? "the data" : quote(path)) + " is " + *fault);
  return module;
}

}  // namespace shapewright
