#include "ascend/atc_command.h"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"

namespace shapewright::ascend {
namespace {

bool is_alphanumeric(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

// ATC documents only letters, digits and "_-." for --output, besides Chinese characters.
std::string output_name(const std::string& path) {
  std::string name = std::filesystem::path(path).stem().string();
  std::ranges::replace_if(
      name, [](char c) { return !is_alphanumeric(c) && c != '-' && c != '.'; }, '_');
  return std::ranges::any_of(name, is_alphanumeric) ? name : "model";
}

bool is_fixed_in_file(const Declaration& input, const Shape& shape) {
  const auto same = [](const DeclaredDim& declared, Expr dim) {
    return declared.value && declared.value == dim.constant();
  };
  return input.type.dims && std::ranges::equal(*input.type.dims, shape, same);
}

std::string dim_text(const ModelView& model, Expr dim) {
  const Range range = model.range_of(dim);
  if (!range.max) return "-1";
  return range.max == range.min ? fmt::to_string(range.min)
                                : fmt::format("{}~{}", range.min, *range.max);
}

std::optional<std::string> input_shape(const ModelView& model, Findings& findings) {
  std::vector<std::string> entries;
  bool complete = true;
  const auto give_up = [&](std::string_view kind, std::string message, std::string_view hint) {
    complete = false;
    findings.add({.code = "inexpressible-input",
                  .severity = Severity::kWarning,
                  .message = std::move(message),
                  .hint = std::string(hint)},
                 kind);
  };
  for (const Declaration& input : model.module().graph.inputs) {
    const std::string_view name = model.module().name_of(input.value);
    const Value& value = model.analysis().value(input.value);
    if (value.kind != ValueKind::kTensor) {
      give_up("kind",
              fmt::format("the input {} is not a tensor, so ATC's --input_shape cannot describe it",
                          quote(name)),
              "export the model with plain tensors as inputs");
      continue;
    }
    if (!value.shape) {
      give_up("rank",
              fmt::format("the input {} has no rank, which ATC's --input_shape needs", quote(name)),
              "give its dims with --input-shape");
      continue;
    }
    const Shape shape = model.resolved(*value.shape);
    // The flag may leave out an input that the file already fixes.
    if (is_fixed_in_file(input, shape) && (shape.empty() || !is_expressible(name))) continue;
    if (!is_expressible(name)) {
      give_up("name", fmt::format("ATC's --input_shape cannot name the input {}", quote(name)),
              "rename it: use plain text without a semicolon, and no space at either end");
      continue;
    }
    std::vector<std::string> dims;
    for (const Expr dim : shape) dims.push_back(dim_text(model, dim));
    entries.push_back(fmt::format("{}:{}", name, fmt::join(dims, ",")));
  }
  if (!complete) return std::nullopt;
  return fmt::to_string(fmt::join(entries, ";"));
}

}  // namespace

// ATC splits --input_shape at semicolons and trims each name. A command line ends at a NUL, and
// JSON cannot carry broken UTF-8.
bool is_expressible(std::string_view name) {
  std::string visible(name);
  std::ranges::replace_if(visible, [](char c) { return c > 0 && c < ' '; }, '_');
  return !name.empty() && name == trim(name) && name.find(';') == std::string_view::npos &&
         printable(visible) == visible;
}

std::optional<std::vector<std::string>> atc_command(const ModelView& model, const Target& target,
                                                    Findings& findings) {
  const std::optional<std::string> shapes = input_shape(model, findings);
  if (!shapes) return std::nullopt;
  const std::string& path = model.module().path;
  std::vector<std::string> words = {"atc", "--model=" + (path.empty() ? "model.onnx" : path),
                                    "--framework=5", "--output=" + output_name(path),
                                    "--soc_version=" + target.soc.name};
  // One format goes for all inputs, and the default, NCHW, is meant for images.
  const auto below_rank_four = [](const TensorInfo& in) {
    return in.shape && in.shape->size() < 4;
  };
  if (std::ranges::all_of(model.inference().inputs, below_rank_four)) {
    words.emplace_back("--input_format=ND");
  }
  if (!shapes->empty()) words.push_back("--input_shape=" + *shapes);
  if (target.mode_is_given) {
    words.push_back(fmt::format("--precision_mode={}", to_string(target.mode)));
  }
  return words;
}

void use_gears(std::vector<std::string>& command, std::span<const std::string> flags) {
  std::erase_if(command, [](const std::string& word) {
    return word.starts_with("--input_format=") || word.starts_with("--input_shape=");
  });
  command.insert(command.end(), flags.begin(), flags.end());
}

std::string shell_word(std::string_view word) {
  const auto is_safe = [](char c) {
    return is_alphanumeric(c) || std::string_view("_-./:,=+").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_safe)) return std::string(word);

  // The flag's name reads better outside the quotes.
  std::size_t bare = word.starts_with("--") ? word.find('=') + 1 : 0;
  if (!std::ranges::all_of(word.substr(0, bare), is_safe)) bare = 0;
  const std::string_view value = word.substr(bare);
  const bool escapes = printable(value) != value;
  std::string text = fmt::format("{}{}'", word.substr(0, bare), escapes ? "$" : "");
  for (const char c : value) {
    const auto byte = static_cast<unsigned char>(c);
    if (escapes && (byte < 0x20 || byte > 0x7E || c == '\'' || c == '\\')) {
      text += fmt::format("\\{:03o}", byte);
    } else {
      text += c == '\'' ? std::string("'\\''") : std::string(1, c);
    }
  }
  return text + '\'';
}

std::string shell_line(std::span<const std::string> words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) quoted.push_back(shell_word(word));
  return fmt::to_string(fmt::join(quoted, " "));
}

}  // namespace shapewright::ascend
