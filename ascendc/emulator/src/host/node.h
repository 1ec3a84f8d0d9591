#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "host/attributes.h"
#include "host/prototype.h"

namespace shapewright::emulator::host {

/// One tensor of a call.
struct Slot {
  /// Of Prototype::ports.
  size_t port = 0;
  /// Its place in the Call's list.
  size_t given_at = 0;
  /// For an output, what the caller gave, until inference fills it in.
  Tensor tensor;
  /// The same, for callbacks.
  gert::Tensor view;
  gert::Shape inferred_shape;
  /// The kernel may leave the end of this output unwritten.
  bool is_upper_bound = false;

  /// The two ends of its range.
  gert::Tensor least;
  gert::Tensor most;
  gert::TensorRange tensor_range;
  gert::Range<gert::Shape> shape_range;
};

/// What Tiling sets.
struct TilingState {
  std::optional<uint32_t> blocks;
  Site blocks_site;
  uint64_t key = 0;
  Site key_site;
  std::vector<size_t> workspaces;
  size_t workspace_count = 0;
  Site workspace_site;
  bool needs_atomic = false;
  uint32_t schedule_mode = 0;
  std::vector<uint8_t> buffer;
  gert::TilingData data;
  /// Handed out in place of a struct that does not fit, so that Tiling lives to be told so.
  std::vector<std::vector<uint8_t>> overflow;
  std::shared_ptr<void> compile_info;
};

/// A Call matched to its operator: what every context looks into.
struct Node {
  /// Throws std::invalid_argument. Binds nothing if the definition has an error.
  explicit Node(const Call& call);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  /// Brings each Slot::view up to date for the next callback.
  void show_tensors(bool is_for_tiling);
  /// Points the ranges at ends with these shapes.
  static void show_range(Slot& slot, const gert::Shape& least, const gert::Shape& most);
  static void set_dtype(gert::Tensor& view, ge::DataType dtype) { view.dtype_ = dtype; }

  const Soc* soc;
  Prototype op;
  Findings findings;
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  /// For each of Prototype::ports, its place in `inputs` or `outputs`.
  std::vector<gert::AnchorInstanceInfo> places;
  std::vector<StoredAttribute> attributes;
  gert::RuntimeAttrs attributes_view{this};
  fe::PlatFormInfos platform;
  /// The best of those that suit the dtypes known so far.
  const Combination* combination = nullptr;
  TilingState tiling;
};

/// Adds a finding unless the operator has an AddConfig for the chip.
void check_family(Node& node);
/// Infers the outputs, and makes sure that each has a dtype and a size, as tiling needs.
void settle_outputs(Node& node);
/// Tiles a node with settled outputs, unless it has an error. The findings are the node's.
Tiling tile_node(Node& node, const RunOptions& options);

}  // namespace shapewright::emulator::host
