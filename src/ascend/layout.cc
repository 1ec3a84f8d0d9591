#include "ascend/layout.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <string>

namespace shapewright::ascend {
namespace {

// Stands for whichever of ND, NCHW and NCDHW is the tensor's origin format.
constexpr Format kPlain = Format::kNd;

bool is_convolution(const Node& node) { return node.op == "Conv" || node.op == "ConvTranspose"; }

bool is_matrix_product(const Node& node) {
  return node.op == "MatMul" || node.op == "Gemm" || node.op == "Einsum";
}

Format image_format(std::size_t rank) {
  if (rank == 4) return Format::kNchw;
  return rank == 5 ? Format::kNcdhw : Format::kNd;
}

// The format of a kernel that has no plain one.
std::optional<Format> required_format(const Site& site, std::size_t rank) {
  const Kernel* kernel = site.choice.kernel;
  if (site.choice.engine != Engine::kAiCore || kernel->plain || kernel->pattern != Pattern::kNone) {
    return std::nullopt;
  }
  if (kernel->ndc1hwc0 && (rank == 5 || !kernel->nc1hwc0)) return Format::kNdc1hwc0;
  if (kernel->nc1hwc0) return Format::kNc1hwc0;
  return kernel->fractal_nz ? std::optional(Format::kFractalNz) : std::nullopt;
}

class Estimator {
 public:
  Estimator(const ModelView& model, const Sites& sites)
      : model_(model),
        sites_(sites),
        stored_(sites.residence.size(), kPlain),
        converted_(sites.residence.size()) {
    layout_.origin.assign(stored_.size(), Format::kNd);
    layout_.input_formats.resize(sites.nodes.size());
    layout_.node_formats.assign(sites.nodes.size(), kPlain);
  }

  Layout run() && {
    spread_origins();
    spread_forwards();
    spread_backwards();
    for (std::size_t i = 0; i < sites_.nodes.size(); ++i) convert_inputs(i);
    for (const Declaration& output : model_.module().graph.outputs) {
      if (output.value != kNoValue) convert(output.value, kPlain, nullptr);
    }
    for (std::size_t i = 0; i < sites_.nodes.size(); ++i) {
      const std::vector<ValueId>& outputs = sites_.nodes[i].node->outputs;
      if (outputs.empty() || outputs[0] == kNoValue) continue;
      layout_.node_formats[i] = label(outputs[0], layout_.node_formats[i]);
    }
    layout_.stored = std::move(stored_);
    return std::move(layout_);
  }

 private:
  const Value& value(ValueId id) const { return model_.analysis().value(id); }
  std::size_t output_rank(const Site& site) const { return rank_of(model_.output(*site.node, 0)); }

  bool on_device(ValueId id) const {
    return id != kNoValue && sites_.residence_of(id) == Residence::kDevice;
  }

  Format label(ValueId id, Format format) const {
    return format == kPlain ? layout_.origin[index_of(id)] : format;
  }

  void spread_origins() {
    for (const Declaration& input : model_.module().graph.inputs) {
      if (rank_of(value(input.value)) == 4) layout_.origin[index_of(input.value)] = Format::kNchw;
    }
    for (const Site& site : sites_.nodes) {
      const Node& node = *site.node;
      const std::optional<Format> required = required_format(site, output_rank(site));
      const bool anchors = is_convolution(node) || (required && required != Format::kFractalNz);
      if (anchors && !node.inputs.empty() && node.inputs[0] != kNoValue) {
        layout_.origin[index_of(node.inputs[0])] = image_format(rank_of(value(node.inputs[0])));
      }
      if (node.op == "Transpose" || node.op == "Reshape") continue;
      for (const ValueId id : node.outputs) {
        if (id == kNoValue) continue;
        const Format image = image_format(rank_of(value(id)));
        const bool inherits = std::ranges::any_of(node.inputs, [&](ValueId input) {
          return input != kNoValue && layout_.origin[index_of(input)] == image;
        });
        if (anchors || inherits) layout_.origin[index_of(id)] = image;
      }
    }
  }

  // Whether the input takes the node's format, unlike a scalar, a list of sizes or a bias.
  bool is_data(const Site& site, std::size_t index) const {
    const Node& node = *site.node;
    if (node.inputs[index] == kNoValue) return false;
    if (is_convolution(node) || is_matrix_product(node)) return index < 2;
    const bool has_peers =
        node.op == "Concat" ||
        (site.choice.kernel != nullptr && site.choice.kernel->pattern == Pattern::kBroadcast);
    return has_peers ? !is_scalar(value(node.inputs[index])) : index == 0;
  }

  bool is_scalar(const Value& tensor) const {
    return tensor.shape &&
           std::ranges::all_of(*tensor.shape, [&](Expr dim) { return model_.fixed(dim) == 1; });
  }

  // Padding inside a block must not be broadcast over, or end up in the middle of a joined axis.
  bool operands_allow(const Site& site, Format format) const {
    const Node& node = *site.node;
    const Shape& result = *model_.output(node, 0).shape;
    const std::size_t from_end = format == Format::kFractalNz ? 1 : result.size() - 1;
    const Expr blocked = result[result.size() - from_end];
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (!is_data(site, i)) continue;
      const std::optional<Shape>& shape = value(node.inputs[i]).shape;
      if (!shape || shape->size() < from_end) return false;
      if (on_device(node.inputs[i]) && shape->size() != result.size()) return false;
      const Expr own = (*shape)[shape->size() - from_end];
      const bool fills_blocks = model_.fixed(own).value_or(1) % kFractalRows == 0;
      if (own != blocked && !(node.op == "Concat" && fills_blocks)) return false;
    }
    return true;
  }

  bool can_adopt(const Site& site, Format format) const {
    const std::size_t rank = output_rank(site);
    const bool rank_fits =
        format == Format::kFractalNz ? rank >= 2 : rank == (format == Format::kNc1hwc0 ? 4 : 5);
    if (!rank_fits || !site.live) return false;
    const Node& node = *site.node;
    if (site.choice.engine == Engine::kFolded) {
      return node.op == "Identity" || node.op == "Dropout" || node.op == "Cast";
    }
    if (site.choice.engine != Engine::kAiCore) return false;
    const Kernel& kernel = *site.choice.kernel;
    if (kernel.pattern == Pattern::kAgnostic) return true;
    // Its twin with constant axes reduces blocked tensors.
    if (node.op == "GlobalAveragePool" || node.op == "ReduceMean") {
      return format == Format::kNc1hwc0 && operands_allow(site, format);
    }
    const bool listed = (format == Format::kNc1hwc0 && kernel.nc1hwc0) ||
                        (format == Format::kNdc1hwc0 && kernel.ndc1hwc0) ||
                        (format == Format::kFractalNz && kernel.fractal_nz);
    if (kernel.heavy) return false;
    return (listed || kernel.pattern != Pattern::kNone) && operands_allow(site, format);
  }

  void assign(std::size_t index, Format format) {
    layout_.node_formats[index] = format;
    const Site& site = sites_.nodes[index];
    for (const ValueId id : site.node->outputs) {
      if (on_device(id) && rank_of(value(id)) == output_rank(site)) stored_[index_of(id)] = format;
    }
  }

  void spread_forwards() {
    for (std::size_t i = 0; i < sites_.nodes.size(); ++i) {
      const Site& site = sites_.nodes[i];
      if (const std::optional<Format> required = required_format(site, output_rank(site))) {
        assign(i, *required);
        continue;
      }
      const std::vector<ValueId>& inputs = site.node->inputs;
      for (std::size_t input = 0; input < inputs.size(); ++input) {
        if (!on_device(inputs[input]) || !is_data(site, input)) continue;
        const Format format = stored_[index_of(inputs[input])];
        if (format == kPlain) continue;
        if (can_adopt(site, format)) assign(i, format);
        break;
      }
    }
  }

  // A node moves to a blocked format only if all its readers want that one.
  void spread_backwards() {
    std::vector<std::optional<Format>> wanted(stored_.size());
    for (const Declaration& output : model_.module().graph.outputs) {
      if (output.value != kNoValue) wanted[index_of(output.value)] = kPlain;
    }
    for (std::size_t i = sites_.nodes.size(); i-- > 0;) {
      const Site& site = sites_.nodes[i];
      const Node& node = *site.node;
      if (!reads_data(site)) continue;
      if (layout_.node_formats[i] == kPlain && node.outputs.size() == 1 &&
          on_device(node.outputs[0])) {
        const Format format = wanted[index_of(node.outputs[0])].value_or(kPlain);
        if (format != kPlain && node.op != "Concat" && can_adopt(site, format)) assign(i, format);
      }
      for (std::size_t input = 0; input < node.inputs.size(); ++input) {
        if (!on_device(node.inputs[input])) continue;
        std::optional<Format>& so_far = wanted[index_of(node.inputs[input])];
        const Format format = input_format(i, input);
        so_far = so_far.value_or(format) == format ? format : kPlain;
      }
    }
  }

  static bool reads_data(const Site& site) {
    return site.live && (site.parser == nullptr || site.parser->kind != Parser::Kind::kShape);
  }

  Format input_format(std::size_t index, std::size_t input) const {
    const Site& site = sites_.nodes[index];
    const Format format = layout_.node_formats[index];
    if (format == kPlain || !is_data(site, input)) return kPlain;
    if (!is_convolution(*site.node) || input == 0) return format;
    return format == Format::kNdc1hwc0 ? Format::kFractalZ3d : Format::kFractalZ;
  }

  void convert_inputs(std::size_t index) {
    const Site& site = sites_.nodes[index];
    for (std::size_t input = 0; input < site.node->inputs.size(); ++input) {
      const ValueId id = site.node->inputs[input];
      const Format format = layout_.input_formats[index].emplace_back(input_format(index, input));
      if (id != kNoValue && reads_data(site)) convert(id, format, &site);
    }
  }

  void convert(ValueId id, Format to, const Site* reader) {
    const Format from = stored_[index_of(id)];
    if (from == to) return;
    // No kernel goes from one blocked format to another.
    if (from != kPlain && to != kPlain) add(id, from, kPlain, reader);
    add(id, to == kPlain ? from : kPlain, to, reader);
  }

  void add(ValueId id, Format from, Format to, const Site* reader) {
    // Readers that want the same format share one conversion.
    const std::uint64_t bit = std::uint64_t{1} << static_cast<unsigned>(to);
    if ((converted_[index_of(id)] & bit) != 0) return;
    converted_[index_of(id)] |= bit;
    const bool is_weight = sites_.residence_of(id) == Residence::kConstant;
    if (is_weight && (reader == nullptr || !reader->choice.kernel || !reader->choice.kernel->heavy))
      return;
    Format source = label(id, from);
    if (from == kPlain && to != Format::kFractalNz) source = image_format(rank_of(value(id)));
    (is_weight ? layout_.weight_conversions : layout_.conversions)
        .push_back({.tensor = std::string(model_.module().name_of(id)),
                    .node = reader != nullptr ? std::string(reader->node->name) : "",
                    .from = std::string(to_string(source)),
                    .to = std::string(to_string(label(id, to))),
                    .shape = shape_in(id, to, reader)});
  }

  std::optional<Shape> shape_in(ValueId id, Format format, const Site* reader) const {
    if (!value(id).shape) return std::nullopt;
    Shape dims = model_.resolved(*value(id).shape);
    if (format == kPlain) return dims;
    const Choice& choice = reader->choice;
    const bool float32_cube =
        choice.kernel != nullptr && choice.kernel->heavy && choice.computes_in == DType::kFloat32;
    const std::int64_t c0 = float32_cube ? 8 : block_length(value(id).dtype);
    // ATC runs a 1-D convolution or pooling as a 2-D one.
    if (dims.size() == 3 && format != Format::kFractalNz) dims.insert(dims.begin() + 2, 1);
    try {
      const std::int64_t groups = int_attribute(*reader->node, "group", 1);
      if (groups == 1 || (format != Format::kFractalZ && format != Format::kFractalZ3d)) {
        return storage_shape(format, dims, c0);
      }
      const auto filter = constant_dims(dims);
      if (!filter || filter->size() != 4) return std::nullopt;
      const auto& f = *filter;
      const auto stored = grouped_filter_shape({f[0], f[1], f[2], f[3]}, groups, c0);
      return stored ? std::optional(Shape(stored->begin(), stored->end())) : std::nullopt;
    } catch (const SizeOverflowError&) {
      return std::nullopt;
    }
  }

  const ModelView& model_;
  const Sites& sites_;
  // By ValueId: the format its producer leaves it in, and a bit for each it was converted to.
  std::vector<Format> stored_;
  std::vector<std::uint64_t> converted_;
  Layout layout_;
};

}  // namespace

Layout estimate_layout(const ModelView& model, const Sites& sites) {
  return Estimator(model, sites).run();
}

}  // namespace shapewright::ascend
