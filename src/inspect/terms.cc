#include "inspect/terms.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"

namespace shapewright::inspection {
namespace {

constexpr std::string_view kGearSuffix = "_ascend_mbatch_batch_";

constexpr auto kEngines = std::to_array<std::pair<std::string_view, Engine>>({
    {"aicoreengine", Engine::kAiCore},
    {"vectorengine", Engine::kAiCore},
    {"ai_core", Engine::kAiCore},
    {"ai_vector_core", Engine::kAiCore},
    {"mix_aic", Engine::kAiCore},
    {"mix_aiv", Engine::kAiCore},
    {"ai_cpu", Engine::kAiCpu},
    {"aicpu", Engine::kAiCpu},
    {"dnn_vm_aicpu", Engine::kAiCpu},
    {"dnn_vm_host_cpu", Engine::kHost},
    {"dnn_vm_ge_local", Engine::kFolded},
});

}  // namespace

Engine engine_named(std::string_view library) {
  const std::string lower = to_lower(library);
  for (const auto& [prefix, engine] : kEngines) {
    if (lower.starts_with(prefix)) return engine;
  }
  return Engine::kUnknown;
}

bool is_inserted(const InspectedOp& op) {
  if (op.type.starts_with("TransData")) return true;
  return (op.type == "Cast" || op.type.starts_with("Transpose")) &&
         (op.name.starts_with("trans_") || contains(op.name, "trans_" + op.type));
}

std::string_view without_gear(std::string_view name) {
  return name.substr(0, name.find(kGearSuffix));
}

std::optional<std::int64_t> gear_in_name(std::string_view name) {
  const std::size_t at = name.rfind(kGearSuffix);
  if (at == std::string_view::npos) return std::nullopt;
  return parse_integer(name.substr(at + kGearSuffix.size()));
}

std::optional<std::string> flag_value(std::string_view command, std::string_view flag) {
  for (std::size_t at = command.find(flag); at != std::string_view::npos;
       at = command.find(flag, at + 1)) {
    std::string_view rest = command.substr(at + flag.size());
    if (!rest.starts_with('=') && !rest.starts_with(' ')) continue;
    // ATC records its arguments without quotes, so a value runs up to the next flag.
    std::string value(trim(rest.substr(1, rest.find(" --", 1) - 1)));
    std::erase_if(value, [](char c) { return c == '"' || c == '\''; });
    return value;
  }
  return std::nullopt;
}

StoredShape parse_numbers(std::string_view text) {
  std::vector<std::int64_t> numbers;
  if (trim(text).empty()) return numbers;
  for (const std::string_view piece : split(text, ',')) {
    const std::optional<std::int64_t> number = parse_integer(piece);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

std::optional<std::int64_t> bytes_of(DType dtype, const StoredShape& shape) {
  std::int64_t bits = bit_width(dtype);
  if (!shape || bits == 0) return std::nullopt;
  for (const std::int64_t dim : *shape) {
    if (dim < 0 || __builtin_mul_overflow(bits, dim, &bits)) return std::nullopt;
  }
  return bits / 8 + (bits % 8 != 0 ? 1 : 0);
}

StoredTensor stored(const TensorInfo& tensor) {
  StoredTensor result{
      .name = tensor.name, .dtype = tensor.dtype, .format = "ND", .origin_dtype = tensor.dtype};
  result.origin_format = result.format;
  if (!tensor.shape) return result;
  result.shape.emplace();
  for (const Expr dim : *tensor.shape) {
    result.shape->push_back(dim.constant().value_or(-1));
    result.formulas.push_back(to_string(dim));
  }
  result.origin_shape = result.shape;
  result.bytes = bytes_of(result.dtype, result.shape);
  return result;
}

std::string shape_text(const StoredShape& shape) {
  if (!shape) return "of unknown shape";
  std::string text;
  for (const std::int64_t dim : *shape) text += (text.empty() ? "" : ", ") + std::to_string(dim);
  return '[' + text + ']';
}

std::string type_text(DType dtype, const std::string& format, const StoredShape& shape) {
  std::string text = dtype == DType::kUnknown ? "" : std::string(to_string(dtype)) + ' ';
  if (!format.empty()) text += printable(format) + ' ';
  return text + shape_text(shape);
}

}  // namespace shapewright::inspection
