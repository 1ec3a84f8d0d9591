#include "opkit/sweep/targets.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/text.h"
#include "opkit/sweep/values.h"
#include "tensor/dtype_name.h"

namespace shapewright::opkit::test {
namespace {

// The most common chip of each family.
constexpr std::array<std::string_view, 2> kUsualChips = {"Ascend910B3", "Ascend310P3"};
constexpr int kFirstWithBfloat16 = 2201;

std::vector<DType> all_of(const Combination& combination) {
  std::vector<DType> all = combination.inputs;
  all.insert(all.end(), combination.outputs.begin(), combination.outputs.end());
  return all;
}

template <class Item>
std::string listed_names(const std::vector<Item>& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const Item& item : items) names.push_back(item.name);
  return list_some(names, 16);
}

std::vector<std::string> split_lists(const std::vector<std::string>& typed) {
  std::vector<std::string> words;
  for (const std::string& list : typed) {
    const std::string plain = to_half_width(list);
    for (const std::string_view word : split(plain, ',')) words.emplace_back(word);
  }
  return words;
}

std::vector<Chip> named_chips(const std::vector<std::string>& names,
                              const std::vector<Chip>& chips) {
  std::vector<Chip> found;
  for (const std::string& name : split_lists(names)) {
    const std::string lower = to_lower(name);
    const std::string full = lower.starts_with("ascend") ? lower : "ascend" + lower;
    const auto chip =
        std::ranges::find_if(chips, [&](const Chip& each) { return to_lower(each.name) == full; });
    if (chip == chips.end()) {
      throw UsageError(
          fmt::format("the emulator has no chip {}; it has {}", quote(name), listed_names(chips)));
    }
    if (std::ranges::count(found, chip->name, &Chip::name) == 0) found.push_back(*chip);
  }
  return found;
}

bool is_configured(const Description& op, const Chip& chip) {
  return std::ranges::any_of(
      op.families, [&](const std::string& family) { return to_lower(family) == chip.family; });
}

std::vector<Chip> choose_chips(const Suite& suite, const OpTestOptions& options,
                               const std::vector<Chip>& chips) {
  std::vector<Chip> described = named_chips(suite.sweep.socs, chips);
  std::vector<Chip> asked = named_chips(options.socs, chips);
  if (!asked.empty()) {
    // A sweep that is written for one family says nothing of another.
    std::erase_if(asked, [&](const Chip& chip) {
      return !described.empty() && std::ranges::count(described, chip.family, &Chip::family) == 0;
    });
    return asked;
  }
  if (!described.empty()) return described;
  std::vector<Chip> usual = named_chips({kUsualChips.begin(), kUsualChips.end()}, chips);
  std::vector<Chip> configured = usual;
  std::erase_if(configured, [&](const Chip& chip) { return !is_configured(suite.op, chip); });
  return configured.empty() ? std::vector{usual[0]} : configured;
}

// The combinations that start with these dtypes or, failing that, have the one dtype anywhere.
std::vector<Combination> named_combinations(const std::string& name,
                                            const std::vector<Combination>& all) {
  std::vector<DType> wanted;
  for (const std::string_view word : split(name, ':')) {
    const std::optional<DType> dtype = parse_typed_dtype(word);
    if (!dtype) throw UsageError(quote(word) + " is not a dtype, such as float16");
    wanted.push_back(*dtype);
  }
  std::vector<Combination> starting;
  std::vector<Combination> holding;
  for (const Combination& combination : all) {
    const std::vector<DType> dtypes = all_of(combination);
    if (std::ranges::mismatch(wanted, dtypes).in1 == wanted.end()) starting.push_back(combination);
    if (wanted.size() == 1 && std::ranges::count(dtypes, wanted[0]) > 0)
      holding.push_back(combination);
  }
  return starting.empty() ? holding : starting;
}

void keep_named(const std::vector<std::string>& names, const Description& op,
                std::vector<Combination>& kept) {
  if (names.empty()) return;
  const std::vector<Combination> all = combinations_of(op);
  std::vector<std::string> wanted;
  for (const std::string& name : split_lists(names)) {
    const std::vector<Combination> found = named_combinations(name, all);
    if (found.empty()) {
      throw UsageError(
          fmt::format("{} does not take {}; it takes {}", op.type, name, listed_names(all)));
    }
    for (const Combination& combination : found) wanted.push_back(combination.name);
  }
  std::erase_if(
      kept, [&](const Combination& each) { return std::ranges::count(wanted, each.name) == 0; });
}

void keep_matching_files(const Suite& suite, std::vector<Combination>& kept) {
  for (const SuiteTensor& input : suite.inputs) {
    if (!input.elements) continue;
    const DType dtype = input.elements->dtype();
    std::erase_if(kept, [&](const Combination& each) { return each.inputs[input.port] != dtype; });
    if (kept.empty()) {
      throw UsageError(fmt::format("{} holds {}, which {} does not take for {} here",
                                   quote(input.file), to_string(dtype), suite.op.type, input.name));
    }
  }
}

Diagnostic not_tested(Severity severity, std::string message, std::string hint = "") {
  return {"not-tested", severity, "", std::move(message), std::move(hint)};
}

}  // namespace

std::vector<Combination> combinations_of(const Description& op) {
  std::size_t count = 0;
  for (const auto* ports : {&op.inputs, &op.outputs}) {
    for (const Port& port : *ports) count = std::max(count, port.dtypes.size());
  }
  std::vector<Combination> all;
  for (std::size_t k = 0; k < count; ++k) {
    const auto dtypes = [k](const std::vector<Port>& ports) {
      std::vector<DType> list;
      list.reserve(ports.size());
      for (const Port& port : ports)
        list.push_back(k < port.dtypes.size() ? port.dtypes[k] : DType::kUnknown);
      return list;
    };
    const Combination next{.inputs = dtypes(op.inputs), .outputs = dtypes(op.outputs)};
    // The same dtypes come again for each format.
    if (std::ranges::count(all, all_of(next), all_of) == 0) all.push_back(next);
  }
  for (Combination& combination : all) {
    const std::vector<DType> dtypes = all_of(combination);
    const auto first = [](const Combination& each) { return all_of(each)[0]; };
    const bool is_only = std::ranges::count(all, dtypes[0], first) == 1;
    for (std::size_t k = 0; k < (is_only ? 1 : dtypes.size()); ++k)
      combination.name += fmt::format("{}{}", k == 0 ? "" : ":", to_string(dtypes[k]));
  }
  return all;
}

std::vector<Target> choose_targets(const Suite& suite, const OpTestOptions& options,
                                   const std::vector<Chip>& chips, std::vector<Diagnostic>& notes) {
  std::vector<Combination> combinations = combinations_of(suite.op);
  keep_named(suite.sweep.dtypes, suite.op, combinations);
  keep_matching_files(suite, combinations);
  keep_named(options.dtypes, suite.op, combinations);
  const bool are_named = !options.dtypes.empty() || !suite.sweep.dtypes.empty();

  std::vector<Target> targets;
  for (const Chip& chip : choose_chips(suite, options, chips)) {
    if (!is_configured(suite.op, chip)) {
      notes.push_back({"soc-not-configured", Severity::kWarning, "",
                       fmt::format("{} has no AddConfig(\"{}\"), but was tried on {}",
                                   suite.op.type, chip.family, chip.name),
                       "CANN builds an operator only for the families that it names"});
    }
    for (const Combination& combination : combinations) {
      const std::vector<DType> dtypes = all_of(combination);
      if (!std::ranges::all_of(dtypes, can_make)) {
        notes.push_back(not_tested(
            Severity::kWarning,
            combination.name + " was left out: only floats, integers and bool can be tested"));
      } else if (chip.architecture < kFirstWithBfloat16 && !are_named && combinations.size() > 1 &&
                 std::ranges::count(dtypes, DType::kBfloat16) > 0) {
        notes.push_back(not_tested(Severity::kNote,
                                   "bfloat16 was left out on " + chip.name + ", which lacks it",
                                   "--dtype bfloat16 tries it anyway"));
      } else {
        targets.push_back({chip, combination});
      }
    }
  }
  return targets;
}

}  // namespace shapewright::opkit::test
