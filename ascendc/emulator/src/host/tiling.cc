#include <algorithm>

#include "host/node.h"
#include "host/tiling_structs.h"
#include "host/variants.h"

namespace shapewright::emulator::host {
namespace {

constexpr uint32_t kMostBlocks = 65535;
/// Takes a plain memcpy that overruns, so that it is reported instead of ruining the heap.
constexpr size_t kGuardBytes = size_t{1} << 16;
/// CANN does not clear the buffer. A strict run shows what depends on its being zeros.
constexpr uint8_t kStaleByte = 0xA5;

bool can_tile(Node& node) {
  if (has_error(node.findings)) return false;
  const Operator& op = node.op.description;
  if (!op.has_definition) {
    node.findings.push_back(error("bad-definition", node.op.callbacks.tiling.site,
                                  op.name + " has no OpDef", "define it, and add OP_ADD"));
  } else if (!op.has_tiling) {
    node.findings.push_back(error("bad-definition", node.op.site, op.name + " has no Tiling",
                                  "give it one with AICore().SetTiling or IMPL_OP_OPTILING"));
  }
  return !has_error(node.findings);
}

bool call_tiling(Node& node) {
  const Callbacks& callbacks = node.op.callbacks;
  if (callbacks.make_compile_info != nullptr) {
    node.tiling.compile_info = callbacks.make_compile_info();
  }
  gert::TilingParseContext parse_context(&node);
  const auto parse = [&] { return callbacks.tiling_parse.function(&parse_context); };
  if (callbacks.tiling_parse.function != nullptr &&
      !run_callback("TilingParse", callbacks.tiling_parse.site, "tiling-failed", parse,
                    node.findings)) {
    return false;
  }
  gert::TilingContext context(&node);
  const auto call = [&] { return callbacks.tiling.function(&context); };
  return run_callback("Tiling", callbacks.tiling.site, "tiling-failed", call, node.findings);
}

void check_tiling(Node& node, uint8_t filler) {
  const TilingState& state = node.tiling;
  const Site site = node.op.callbacks.tiling.site;
  const auto fail = [&](Site where, const std::string& message, const std::string& hint) {
    node.findings.push_back(error("bad-tiling", where, message, hint));
  };
  if (!state.blocks) {
    fail(site, "Tiling does not set the number of blocks", "call SetBlockDim");
  } else if (*state.blocks == 0 || *state.blocks > kMostBlocks) {
    fail(state.blocks_site, "the number of blocks is " + std::to_string(*state.blocks),
         "it must be from 1 to 65535, even when there is nothing to do");
  }
  const auto is_touched_from = [&](size_t start) {
    return std::any_of(state.buffer.begin() + static_cast<ptrdiff_t>(start), state.buffer.end(),
                       [&](uint8_t byte) { return byte != filler; });
  };
  if (is_touched_from(state.data.GetCapacity())) {
    fail(site,
         "Tiling writes past the " + std::to_string(state.data.GetCapacity()) +
             " bytes of the tiling data",
         "shrink it, or ask for more with IMPL_OP_OPTILING(Op).Tiling(f, bytes)");
  } else if (state.data.GetDataSize() == 0 && is_touched_from(0)) {
    fail(site, "Tiling writes its data but leaves the size at 0, so the kernel would get none",
         "call GetRawTilingData()->SetDataSize");
  }
  for (size_t i = 1; i < state.workspace_count; ++i) {
    if (state.workspaces[i] == 0) continue;
    fail(state.workspace_site, "Tiling asks for more than one workspace, but a kernel gets one",
         "add the sizes up in GetWorkspaceSizes(1)[0]");
    break;
  }
}

void choose_variant(Node& node, const TemplateKeys* keys, Tiling& tiling) {
  if (keys == nullptr) keys = find_keys(node.op.description.name);
  std::optional<Instantiation> instantiation;
  if (keys != nullptr) {
    const Site& set_at = node.tiling.key_site;
    const Site site = set_at.line != 0 ? set_at : node.op.callbacks.tiling.site;
    instantiation = decode_key(*keys, tiling.key, site, node.findings);
    if (!instantiation) return;
  }
  tiling.variant = make_variant(node.op, *node.soc, *node.combination, tiling.key,
                                instantiation ? &*instantiation : nullptr);
}

}  // namespace

void check_family(Node& node) {
  const Operator& op = node.op.description;
  const std::string family(node.soc->family);
  if (!op.has_definition || std::count(op.families.begin(), op.families.end(), family) > 0) return;
  node.findings.push_back(error("unsupported-soc", node.op.site,
                                op.name + " is not configured for " + std::string(node.soc->name) +
                                    (op.families.empty() ? "" : ", only for " + join(op.families)),
                                "add AICore().AddConfig(\"" + family + "\")"));
}

Tiling tile_node(Node& node, const RunOptions& options) {
  Tiling tiling;
  for (const Slot& output : node.outputs) tiling.outputs.push_back(output.tensor);
  if (can_tile(node)) {
    TilingState& state = node.tiling;
    const size_t capacity = std::max(node.op.callbacks.tiling_capacity,
                                     largest_tiling_struct(node.op.description.name));
    const uint8_t filler = options.strict ? kStaleByte : 0;
    state.buffer.assign(capacity + kGuardBytes, filler);
    state.data = {state.buffer.data(), capacity};
    node.show_tensors(true);
    take_last_keys();
    if (call_tiling(node)) {
      check_tiling(node, filler);
      tiling.blocks = state.blocks.value_or(0);
      tiling.key = state.key;
      tiling.workspace_bytes = state.workspace_count > 0 ? state.workspaces[0] : 0;
      tiling.data.assign(state.buffer.data(), state.buffer.data() + state.data.GetDataSize());
      choose_variant(node, take_last_keys(), tiling);
    }
  }
  tiling.findings = node.findings;
  return tiling;
}

}  // namespace shapewright::emulator::host

shapewright::emulator::Tiling shapewright::emulator::tile(const Call& call) {
  host::Node node(call);
  host::check_family(node);
  host::settle_outputs(node);
  return host::tile_node(node, call.options);
}
