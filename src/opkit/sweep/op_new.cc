#include <algorithm>
#include <array>
#include <filesystem>

#include <fmt/core.h>

#include "ascend/builtin_stores.h"
#include "ascend/parsers.h"
#include "base/atomic_file.h"
#include "base/text.h"
#include "shapewright/op_test.h"

namespace shapewright {
namespace {

namespace fs = std::filesystem;

struct TemplateFile {
  std::string_view path;
  std::string_view text;
};

// ascendc/template is an operator of these names.
constexpr std::string_view kTemplateType = "MyOperator";
constexpr std::string_view kTemplateEntry = "my_operator";

// clang-format off
constexpr auto kFiles = std::to_array<TemplateFile>({
    {"op_kernel/my_operator.cpp",
#include "embedded/op_kernel/my_operator.cpp.inc"
    },
    {"op_kernel/my_operator_tiling.h",
#include "embedded/op_kernel/my_operator_tiling.h.inc"
    },
    {"op_host/my_operator.cpp",
#include "embedded/op_host/my_operator.cpp.inc"
    },
    {"op_test.json",
#include "embedded/op_test.json.inc"
    },
    {"reference.py",
#include "embedded/reference.py.inc"
    },
    {"my_operator.json",
#include "embedded/my_operator.json.inc"
    },
    {"framework/onnx_plugin/my_operator_plugin.cc",
#include "embedded/framework/onnx_plugin/my_operator_plugin.cc.inc"
    },
});
// clang-format on

constexpr std::string_view kKeywords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t "
    "char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr "
    "constinit continue decltype default delete do double dynamic_cast else enum explicit export "
    "extern false float for friend goto if inline int long mutable namespace new noexcept not "
    "not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires "
    "return short signed sizeof static static_assert static_cast struct switch template this "
    "thread_local throw true try typedef typeid typename typeof union unsigned using virtual void "
    "volatile wchar_t while xor xor_eq";
// Names that the operator's class or its entry would hide or clash with.
constexpr std::string_view kTaken =
    "main std half printf assert errno linux unix shapewright op_test Input Output Attr OpDef "
    "AICore SetInferShape SetInferDataType REQUIRED OPTIONAL ONNX SUCCESS";

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string type_of(std::string_view name) {
  std::string type;
  for (const std::string_view word : split(name, '_')) {
    if (word.empty()) continue;
    type += is_lower(word[0]) ? static_cast<char>(word[0] - 'a' + 'A') : word[0];
    type += word.substr(1);
  }
  return type;
}

// As CANN names a kernel after its type: Conv2DCustom is conv2_d_custom, and ReLU is re_lu.
std::string entry_of(const std::string& type) {
  std::string entry;
  for (std::size_t i = 0; i < type.size(); ++i) {
    if (i > 0 && is_upper(type[i]) && (!is_upper(type[i - 1]) || is_lower(type[i + 1])))
      entry += '_';
    entry += type[i];
  }
  return to_lower(entry);
}

void check_name(const std::string& name) {
  constexpr std::size_t kLongest = 100;
  const auto is_letter = [](char c) { return is_lower(c) || is_upper(c); };
  const auto is_word = [&](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  if (!is_letter(name[0]) || !std::ranges::all_of(name, is_word) || name.size() > kLongest) {
    throw UsageError(fmt::format(
        "{} cannot name an operator: use up to {} letters, digits and underscores, starting with a "
        "letter, as in add_relu or AddRelu{}",
        quote(name), kLongest, name.find('/') == std::string::npos ? "" : "; -o gives the folder"));
  }
  const std::string type = type_of(name);
  for (const std::string& word : {type, entry_of(type)}) {
    const bool is_keyword = std::ranges::count(split(kKeywords, ' '), word) > 0;
    if (!is_keyword && std::ranges::count(split(kTaken, ' '), word) == 0) continue;
    throw UsageError(fmt::format("{} is {}; try {}Custom", quote(word),
                                 is_keyword ? "a keyword of C++" : "taken in an operator's code",
                                 type));
  }
}

// Our tables have the operators that ONNX models use, which is not all of CANN's.
bool is_taken_by_cann(const std::string& type) {
  if (type == "Pdist" || ascend::find_parser(type) != nullptr) return true;
  for (const char* family : {"910b", "310p"}) {
    const ascend::Stores all = ascend::builtin_stores(family);
    for (const ascend::Store* store : {&all.ai_core, &all.ai_cpu, &all.ai_cpu_tf, &all.host}) {
      for (const auto& [name, kernel] : *store) {
        if (entry_of(name) == entry_of(type)) return true;
      }
    }
  }
  return false;
}

std::string renamed(std::string_view text, const std::string& type) {
  const std::string entry = entry_of(type);
  std::string result;
  while (!text.empty()) {
    if (text.starts_with(kTemplateType)) {
      result += type;
      text.remove_prefix(kTemplateType.size());
    } else if (text.starts_with(kTemplateEntry)) {
      result += entry;
      text.remove_prefix(kTemplateEntry.size());
    } else {
      result += text[0];
      text.remove_prefix(1);
    }
  }
  return result;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    throw FileError(fmt::format("cannot make {}: {}", quote(folder.string()), error.message()));
}

}  // namespace

OpNewResult op_new(const std::string& name, const std::string& folder) {
  check_name(name);
  OpNewResult result{.op = type_of(name), .folder = folder.empty() ? name : folder};
  const fs::path root = result.folder;
  std::error_code error;
  const bool existed = fs::exists(fs::symlink_status(root, error));
  if (existed && !(fs::is_directory(root, error) && fs::is_empty(root, error)))
    throw UsageError(quote(result.folder) +
                     " is already there; name a new or empty folder with -o");
  if (is_taken_by_cann(result.op)) {
    result.diagnostics.push_back(
        {"name-clash", Severity::kWarning, "", "CANN already has an operator called " + result.op,
         fmt::format("unless you mean to replace it, take a name such as {}Custom", result.op)});
  }
  try {
    for (const TemplateFile& each : kFiles) {
      const fs::path path = root / result.files.emplace_back(renamed(each.path, result.op));
      make_folder(path.parent_path());
      AtomicFile file(path.string());
      file.write(renamed(each.text, result.op));
      file.commit();
    }
  } catch (const FileError&) {
    // Half an operator would stand in the way of the next try. Only empty folders are removed.
    for (const std::string& file : result.files) {
      for (fs::path path = file; !path.empty(); path = path.parent_path())
        fs::remove(root / path, error);
    }
    if (!existed) fs::remove(root, error);
    throw;
  }
  return result;
}

}  // namespace shapewright
