#include "ascend/target.h"

#include <optional>
#include <utility>

#include <fmt/format.h>

#include "ascend/builtin_stores.h"
#include "ascend/install.h"
#include "base/text.h"

namespace shapewright::ascend {
namespace {

// Without a CPU store, every node that the AI Core refuses would look unsupported.
void fill_missing_cpu_stores(Target& target) {
  Stores builtin = builtin_stores(target.soc.family);
  std::vector<std::string> missing;
  const auto fill = [&](Store Stores::* store, const char* file) {
    if (!(target.stores.*store).empty()) return;
    target.stores.*store = std::move(builtin.*store);
    missing.emplace_back(file);
  };
  fill(&Stores::ai_cpu, "aicpu_kernel.json");
  fill(&Stores::ai_cpu_tf, "tf_kernel.json");
  fill(&Stores::host, "host_cpu_kernel.json");
  if (missing.empty()) return;
  target.diagnostics.push_back(
      {.code = "incomplete-install",
       .severity = Severity::kNote,
       .message = fmt::format("the install lists no operator in {}, so CANN {}'s facts stand in",
                              list_some(missing, missing.size()), builtin_cann_version()),
       .hint = "copy opp/built-in/op_impl/aicpu along with the AI Core stores"});
}

void read_install(const Install& install, Target& target) {
  target.cann_version = install.version();
  target.stores = install.stores(target.soc.family);
  if (target.stores.ai_core.empty()) {
    if (target.soc.is_bare_910b()) return;
    const std::vector<std::string> others = install.families();
    throw FileError(fmt::format(
        "{} has no AI Core op store for {} (it has {}); install the ops package for ascend{}, or "
        "leave out --cann",
        quote(install.opp().string()), printable(target.soc.name),
        others.empty() ? "none" : list_some(others, 8), printable(target.soc.family)));
  }
  fill_missing_cpu_stores(target);
  install.add_custom_operators(target.soc.family, target.stores);
}

Diagnostic bare_910b(bool has_store) {
  return {.code = "ambiguous-soc",
          .severity = has_store ? Severity::kWarning : Severity::kError,
          .message = fmt::format(
              "Ascend910B without a digit is the first-generation 910: ATC accepts the name and "
              "builds for that chip, not for an Atlas A2{}",
              has_store ? "" : ". There is no table for it here, so no node is placed"),
          .hint = fmt::format(
              "for an A2 pass Ascend910B1, Ascend910B2, Ascend910B3 or Ascend910B4, as `npu-smi "
              "info` shows{}",
              has_store ? "" : "; for a first-generation 910 pass --cann with your install")};
}

}  // namespace

Target load_target(const CheckOptions& options) {
  std::optional<Install> install;
  if (!options.cann.empty()) install.emplace(options.cann);
  std::optional<Soc> soc = install ? install->soc(options.soc) : std::nullopt;
  if (!soc) soc = find_soc(options.soc);
  if (!soc) throw_unknown_soc(options.soc);

  Target target{.soc = *soc,
                .mode = parse_precision_mode(options.precision_mode),
                .mode_is_given = !trim(options.precision_mode).empty()};
  if (needs_bfloat16(target.mode) && !soc->has_bfloat16()) {
    throw UsageError(fmt::format("{} has no bfloat16, which {} needs; try allow_fp32_to_fp16",
                                 printable(soc->name), to_string(target.mode)));
  }
  if (install) {
    read_install(*install, target);
  } else {
    target.cann_version = builtin_cann_version();
    target.stores = builtin_stores(soc->family);
  }
  add_selector_facts(soc->family, target.stores.ai_core);
  if (soc->is_bare_910b()) target.diagnostics.push_back(bare_910b(!target.stores.ai_core.empty()));
  return target;
}

}  // namespace shapewright::ascend
