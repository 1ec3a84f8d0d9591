#include "opkit/shapes/onnx_plugin.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <span>
#include <string_view>

#include "base/mapped_file.h"
#include "base/text.h"

namespace shapewright::opkit {
namespace {

namespace fs = std::filesystem;
using Tokens = std::span<const std::string_view>;

// Words, string literals with their opening quote, and single characters; no comments.
std::vector<std::string_view> tokens_of(std::string_view text) {
  const auto is_word = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
  };
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    std::size_t length = 1;
    if (text.starts_with("//")) {
      length = text.find('\n');
    } else if (text.starts_with("/*")) {
      length = std::min(text.find("*/", 2), text.size()) + 2;
    } else if (text[0] == '"' || text[0] == '\'') {
      while (length < text.size() && text[length] != text[0] && text[length] != '\n')
        length += text[length] == '\\' ? 2 : 1;
      tokens.push_back(text.substr(0, length++));
    } else if (std::isspace(static_cast<unsigned char>(text[0])) == 0) {
      while (is_word(text[0]) && length < text.size() && is_word(text[length])) ++length;
      tokens.push_back(text.substr(0, length));
    }
    text.remove_prefix(std::min(length, text.size()));
  }
  return tokens;
}

// What stands between the parentheses after `name`.
Tokens arguments_of(Tokens tokens, std::string_view name) {
  const auto call = std::ranges::find(tokens, name);
  int depth = 0;
  for (auto token = call; token != tokens.end(); ++token) {
    if (*token == "(") ++depth;
    if (*token == ")" && --depth == 0) return {call + 2, token};
  }
  return {};
}

// Those spelled "ai.onnx::11::Name". A bare name serves no version, but still tells the node.
std::vector<CustomOp::Origin> origins_in(Tokens tokens, bool takes_bare_names) {
  std::vector<CustomOp::Origin> origins;
  for (const std::string_view token : tokens) {
    if (!token.starts_with('"')) continue;
    const std::vector<std::string_view> parts = split(token.substr(1), ':');
    if (parts.size() == 1 && takes_bare_names)
      origins.push_back({.version = 0, .name = std::string(parts[0])});
    const std::optional<std::int64_t> version =
        parts.size() == 5 ? parse_integer(parts[2]) : std::nullopt;
    if (version) {
      origins.push_back(
          {parts[0] == "ai.onnx" ? "" : std::string(parts[0]), version, std::string(parts[4])});
    }
  }
  return origins;
}

// Names that a loop puts together, as in "ai.onnx::" + std::to_string(opset) + "::Name".
void add_computed_origins(Tokens tokens, std::vector<CustomOp::Origin>& origins) {
  std::string_view domain = "ai.onnx";
  for (const std::string_view token : tokens) {
    const std::vector<std::string_view> parts = split(token.substr(1), ':');
    if (!token.starts_with('"') || parts.size() != 3 || parts[0].empty() == parts[2].empty())
      continue;
    if (parts[2].empty()) {
      domain = parts[0];
    } else {
      origins.push_back(
          {domain == "ai.onnx" ? "" : std::string(domain), std::nullopt, std::string(parts[2])});
    }
  }
}

void read_file(const fs::path& path, std::map<std::string, OnnxPlugin>& plugins) {
  const MappedFile file = MappedFile::open(path.string());
  const std::vector<std::string_view> tokens = tokens_of(file.bytes());
  constexpr std::string_view kRegister = "REGISTER_CUSTOM_OP";
  for (auto first = std::ranges::find(tokens, kRegister); first != tokens.end();
       first = std::find(first + 1, tokens.end(), kRegister)) {
    const Tokens statement(first, std::find(first, tokens.end(), ";"));
    const Tokens name = arguments_of(statement, kRegister);
    if (name.empty() || !name[0].starts_with('"') ||
        std::ranges::count(arguments_of(statement, "FrameworkType"), "ONNX") == 0)
      continue;
    std::vector<CustomOp::Origin> origins =
        origins_in(arguments_of(statement, "OriginOpType"), true);
    // The list may be a variable.
    if (origins.empty()) {
      origins = origins_in(tokens, false);
      add_computed_origins(tokens, origins);
    }
    OnnxPlugin& plugin = plugins[std::string(name[0].substr(1))];
    plugin.origins.insert(plugin.origins.end(), origins.begin(), origins.end());
    for (const std::string_view token : tokens) {
      if (token.starts_with('"')) plugin.words.emplace(token.substr(1));
    }
  }
}

// A project may keep one framework/ for all its operators, or one in the folder of each.
void find_files(const fs::path& folder, bool is_framework, int depth,
                std::vector<fs::path>& files) {
  constexpr int kDeepest = 6;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    std::error_code ignored;
    if (name.starts_with('.') || name == "build" || name == "build_out") continue;
    if (entry->is_directory(ignored)) {
      if (depth < kDeepest)
        find_files(entry->path(), is_framework || name == "framework", depth + 1, files);
    } else if (is_framework && entry->is_regular_file(ignored) &&
               (name.ends_with(".cc") || name.ends_with(".cpp"))) {
      files.push_back(entry->path());
    }
  }
}

}  // namespace

std::map<std::string, OnnxPlugin> read_onnx_plugins(const fs::path& folder) {
  std::error_code ignored;
  fs::path root = fs::canonical(folder, ignored);
  if (root.filename() == "op_host" || root.filename() == "op_kernel") root = root.parent_path();
  std::vector<fs::path> files;
  find_files(root, false, 0, files);
  std::ranges::sort(files);
  std::map<std::string, OnnxPlugin> plugins;
  for (const fs::path& file : files) read_file(file, plugins);
  return plugins;
}

}  // namespace shapewright::opkit
