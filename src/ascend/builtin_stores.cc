#include "ascend/builtin_stores.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "ascend/table_text.h"
#include "base/text.h"
#include "shapewright/error.h"

namespace shapewright::ascend {
namespace {

constexpr std::string_view kKernels =
#include "embedded/kernels.txt.inc"
    ;
constexpr std::string_view kSelectors =
#include "embedded/selectors.txt.inc"
    ;

constexpr auto kDTypes = std::to_array<std::pair<std::string_view, DType>>({
    {"f16", DType::kFloat16},
    {"f32", DType::kFloat32},
    {"f64", DType::kFloat64},
    {"bf16", DType::kBfloat16},
    {"i8", DType::kInt8},
    {"i16", DType::kInt16},
    {"i32", DType::kInt32},
    {"i64", DType::kInt64},
    {"u8", DType::kUint8},
    {"u16", DType::kUint16},
    {"u32", DType::kUint32},
    {"u64", DType::kUint64},
    {"bool", DType::kBool},
    {"str", DType::kString},
    {"c64", DType::kComplex64},
    {"c128", DType::kComplex128},
    {"none", DType::kUnknown},
});

constexpr auto kSwitches = std::to_array<std::pair<std::string_view, bool Kernel::*>>({
    {"dynamic", &Kernel::dynamic},
    {"checked", &Kernel::checked},
    {"selector", &Kernel::selector},
    {"open", &Kernel::open},
    {"heavy", &Kernel::heavy},
    {"plain", &Kernel::plain},
    {"5d", &Kernel::nc1hwc0},
    {"6d", &Kernel::ndc1hwc0},
    {"nz", &Kernel::fractal_nz},
});

constexpr auto kPatterns = std::to_array<std::pair<std::string_view, Pattern>>({
    {"agnostic", Pattern::kAgnostic},
    {"broadcast", Pattern::kBroadcast},
    {"reduce", Pattern::kReduce},
});

template <class Table>
const Table::value_type::second_type* look_up(const Table& table, std::string_view word) {
  const auto found = std::ranges::find(table, word, &Table::value_type::first);
  return found == table.end() ? nullptr : &found->second;
}

[[noreturn]] void throw_bad_word(std::string_view word) {
  throw Error("the built-in kernel table has the unknown word " + quote(word));
}

void set_flag(std::string_view flag, Kernel& kernel) {
  if (const auto* member = look_up(kSwitches, flag)) {
    kernel.*(*member) = true;
  } else if (const Pattern* pattern = look_up(kPatterns, flag)) {
    kernel.pattern = *pattern;
  } else if (flag == "lower" || flag == "keep") {
    kernel.mixing = flag == "lower" ? Mixing::kLower : Mixing::kKeep;
  } else if (flag != "-") {
    throw_bad_word(flag);
  }
}

std::vector<DType>& port_named(std::string_view port, Kernel& kernel) {
  if (port == "out") return kernel.output;
  const auto index = static_cast<std::size_t>(parse_integer(port).value_or(0));
  if (kernel.inputs.size() <= index) kernel.inputs.resize(index + 1);
  return kernel.inputs[index];
}

// Leaves alone the ports that already have dtypes.
void apply_row(const TableRow& row, Kernel& kernel) {
  for (const std::string_view flag : split(row.at(2), ',')) set_flag(flag, kernel);
  for (const std::string_view word : std::span(row).subspan(3)) {
    const std::size_t equals = word.find('=');
    std::vector<DType>& port = port_named(word.substr(0, equals), kernel);
    if (!port.empty()) continue;
    for (const std::string_view name : split(word.substr(equals + 1), ',')) {
      const DType* dtype = look_up(kDTypes, name);
      if (dtype == nullptr) throw_bad_word(name);
      port.push_back(*dtype);
    }
  }
}

const std::vector<TableRow>& kernel_rows() {
  static const std::vector<TableRow> rows = table_rows(kKernels);
  return rows;
}

}  // namespace

std::string_view builtin_cann_version() { return kernel_rows().front().at(1); }

Stores builtin_stores(std::string_view family) {
  Stores stores;
  const auto named = std::to_array<std::pair<std::string_view, Store*>>({
      {family, &stores.ai_core},
      {"cpu", &stores.ai_cpu},
      {"tf", &stores.ai_cpu_tf},
      {"host", &stores.host},
  });
  for (const TableRow& row : std::span(kernel_rows()).subspan(1)) {
    for (const std::string_view name : split(row.at(1), ',')) {
      if (Store* const* store = look_up(named, name))
        apply_row(row, (**store)[std::string(row[0])]);
    }
  }
  return stores;
}

void add_selector_facts(std::string_view family, Store& ai_core) {
  std::string_view done;
  for (const TableRow& row : table_rows(kSelectors)) {
    const auto kernel = ai_core.find(row[0]);
    if (row[0] == done || kernel == ai_core.end() || !kernel->second.selector) continue;
    const std::vector<std::string_view> families = split(row.at(1), ',');
    if (row[1] != "*" && std::ranges::find(families, family) == families.end()) continue;
    apply_row(row, kernel->second);
    done = row[0];
  }
}

}  // namespace shapewright::ascend
