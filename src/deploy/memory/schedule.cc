#include "deploy/memory/schedule.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "analysis/control.h"
#include "analysis/inline.h"
#include "ascend/layout.h"
#include "ascend/placement.h"
#include "base/interrupt.h"
#include "deploy/memory/device_size.h"
#include "graph/source_op.h"
#include "ops/nature.h"
#include "symbolic/facts.h"

namespace shapewright::memory {
namespace {

using ascend::index_of;
using ascend::Residence;
using ascend::Site;

bool has_subgraphs(const Node& node) {
  return std::ranges::any_of(node.attributes,
                             [](const Attribute& a) { return a.graph != nullptr; });
}

/// A value in one form, and where that lies.
struct Copy {
  Form form;
  std::size_t slot = 0;
};

class Scheduler {
 public:
  Scheduler(const ascend::ModelView& model, const ascend::Sites& sites, ascend::PrecisionMode mode)
      : analysis_(model.analysis()),
        module_(model.module()),
        sites_(sites),
        layout_(estimate_layout(model, sites)),
        mode_(mode),
        site_of_(index_of(module_.node_count)),
        copies_(analysis_.values.size()),
        is_weight_(copies_.size()),
        is_output_(copies_.size()) {
    for (std::size_t i = 0; i < sites.nodes.size(); ++i)
      site_of_[index_of(sites.nodes[i].node->id)] = i;
    for (std::size_t v = 0; v < copies_.size(); ++v)
      is_weight_[v] = sites.residence[v] == Residence::kConstant;
    for (const Conversion& conversion : layout_.weight_conversions) {
      if (conversion.shape) packed_weights_.emplace(conversion.tensor, *conversion.shape);
    }
  }

  Timeline run() && {
    const Graph& graph = module_.graph;
    for (const Declaration& input : graph.inputs)
      timeline_.pin(define(input.value, {.dtype = value(input.value).dtype}));
    for (const Declaration& output : graph.outputs) is_output_[index_of(output.value)] = true;
    for (const Node& node : graph.nodes) {
      run_node(node);
      for (const ValueId id : node.outputs) deliver(id);
    }
    for (const Declaration& output : graph.outputs) deliver(output.value);
    Timeline timeline = std::move(timeline_).finish();
    timeline.weights = weights_;
    return timeline;
  }

 private:
  const Value& value(ValueId id) const { return analysis_.value(id); }
  bool is_held(ValueId id) const { return id != kNoValue && !copies_[index_of(id)].empty(); }
  Copy original(ValueId id) const { return copies_[index_of(id)].front(); }

  void run_node(const Node& node) {
    check_interrupt();
    const std::size_t index = site_of_[index_of(node.id)];
    const Site& site = sites_.nodes[index];
    if (!site.live || analysis_.visit(node) == Visit::kSkipped || folds(site)) return;
    if (has_subgraphs(node)) return run_control(site);
    const Nature nature = nature_of(node);
    const bool only_relabels = nature.has(trait::kView) || site.choice.engine == Engine::kFolded;
    if (only_relabels && !node.inputs.empty() && is_held(node.inputs[0]))
      return run_view(site, layout_.input_formats[index][0]);

    std::vector<std::pair<ValueId, Copy>> operands;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const ValueId id = node.inputs[i];
      if (id == kNoValue || (nature.has(trait::kConverts) && i > 0)) continue;
      Form form = form_at(site, id, layout_.input_formats[index][i]);
      if (is_weight_[index_of(id)]) add_weight(id, form);
      if (!is_held(id)) continue;
      if (nature.has(trait::kConverts)) form.dtype = original(id).form.dtype;
      operands.emplace_back(id, obtain(id, form, node.name));
    }
    timeline_.step(node.name, source_op(node));
    // A call beyond those that were inlined has temporaries that nothing here sees.
    if (analysis_.visit(node) == Visit::kCalled)
      timeline_.add(std::string(node.name) + "/...", std::nullopt,
                    {{std::string(node.name) + "/..."}});
    for (const auto& [id, copy] : operands) timeline_.read(copy.slot);
    for (const ValueId id : node.outputs) {
      if (id == kNoValue) continue;
      const Form form = form_at(site, id, layout_.stored[index_of(id)]);
      const std::size_t slot = define(id, form);
      if (!nature.has(trait::kElementwise) || node.outputs.size() != 1) continue;
      for (const auto& [operand, copy] : operands) {
        if (same_form(copy.form, form) && value(operand).shape == value(id).shape)
          timeline_.allow_in_place(slot, copy.slot);
      }
    }
  }

  // Whether the node is done when a gear is compiled: it works on constants, or on sizes.
  bool folds(const Site& site) {
    const Node& node = *site.node;
    const auto all = [](const std::vector<ValueId>& ids, const auto& test) {
      return std::ranges::all_of(ids, [&](ValueId id) { return id == kNoValue || test(id); });
    };
    const auto is_weight = [&](ValueId id) -> bool { return is_weight_[index_of(id)]; };
    const auto is_fixed = [&](ValueId id) { return !value(id).from_data; };
    const auto is_size = [&](ValueId id) {
      return sites_.residence_of(id) == Residence::kHost || (is_fixed(id) && value(id).elements);
    };
    if (site.parser == nullptr && !has_subgraphs(node) && all(node.inputs, is_weight) &&
        all(node.outputs, is_fixed)) {
      for (const ValueId id : node.outputs) {
        if (id != kNoValue) is_weight_[index_of(id)] = true;
      }
    }
    return all(node.outputs, is_weight) || all(node.outputs, is_size);
  }

  void run_view(const Site& site, Format format) {
    const Node& node = *site.node;
    const ValueId input = node.inputs[0];
    Form form = original(input).form;
    form.format = format;
    const Copy copy = obtain(input, form, node.name);
    for (std::size_t o = 0; o < node.outputs.size(); ++o) {
      const ValueId id = node.outputs[o];
      if (id == kNoValue) continue;
      if (o == 0) {
        hold(id, copy);
        timeline_.slot(copy.slot).contents.tensors.emplace_back(module_.name_of(id));
      } else {
        timeline_.step(node.name, source_op(node));
        define(id, {.dtype = value(id).dtype});
      }
    }
  }

  // The node's outputs are live throughout, as are its inputs and those of its subgraphs. Each
  // subgraph ends in a step that copies its results out.
  void run_control(const Site& site) {
    const Node& node = *site.node;
    timeline_.step(node.name, source_op(node));
    for (const ValueId id : node.outputs) {
      if (id != kNoValue) define(id, form_at(site, id, Format::kNd));
    }
    for (const ValueId id : node.inputs) {
      if (id != kNoValue && is_weight_[index_of(id)])
        add_weight(id, form_at(site, id, Format::kNd));
    }
    timeline_.enter();
    for (const std::vector<ValueId>& ids : {node.inputs, node.outputs}) {
      for (const ValueId id : ids) read(id);
    }
    const std::optional<Condition> condition =
        node.op == "If" ? branch_condition(analysis_, node) : std::nullopt;
    for (const Attribute& attribute : node.attributes) {
      if (!attribute.graph) continue;
      Condition runs = true;
      if (condition) runs = attribute.name == "then_branch" ? *condition : !*condition;
      if (!runs.is_false()) run_subgraph(site, *attribute.graph, runs);
    }
    timeline_.leave();
  }

  void run_subgraph(const Site& site, const Graph& graph, Condition runs) {
    const Condition outer = std::exchange(runs_, runs_ && runs);
    const std::size_t held_outside = held_.size();
    ++depth_;
    for (const Declaration& input : graph.inputs)
      define(input.value, form_at(site, input.value, Format::kNd));
    for (const Node& node : graph.nodes) run_node(node);
    timeline_.step(site.node->name, source_op(*site.node));
    for (const Declaration& input : graph.inputs) read(input.value);
    for (const Declaration& output : graph.outputs) read(output.value);
    // A conversion made in here may not have run when the nodes after it do.
    for (; held_.size() > held_outside; held_.pop_back())
      copies_[index_of(held_.back())].pop_back();
    --depth_;
    runs_ = outer;
  }

  // A model output ends in a buffer of its own, in its declared dtype and without blocks.
  void deliver(ValueId id) {
    if (id == kNoValue || !is_output_[index_of(id)]) return;
    is_output_[index_of(id)] = false;
    const Form form{.dtype = value(id).dtype};
    std::optional<std::size_t> slot;
    if (is_held(id)) slot = obtain(id, form, "").slot;
    if (!slot || !timeline_.pin(*slot)) {
      timeline_.step("", "Identity");
      slot = add_slot(id, form, std::string(module_.name_of(id)));
      timeline_.pin(*slot);
    } else if (const Copy first = original(id); first.slot != *slot) {
      std::string& other = timeline_.slot(first.slot).id;
      if (other == module_.name_of(id)) other = copy_name(id, first.form);
    }
    timeline_.slot(*slot).id = module_.name_of(id);
  }

  Form form_at(const Site& site, ValueId id, Format format) const {
    const ascend::Choice& choice = site.choice;
    Form form{format, value(id).dtype, choice.kernel != nullptr && choice.kernel->heavy};
    if (!ascend::is_adjustable(form.dtype) || choice.engine == Engine::kAiCpu ||
        value(id).kind != ValueKind::kTensor) {
      return form;
    }
    if (ascend::is_adjustable(choice.computes_in) && !nature_of(*site.node).has(trait::kConverts)) {
      form.dtype = choice.computes_in;
    } else if (mode_ == ascend::PrecisionMode::kForceFp16 && form.dtype == DType::kFloat32) {
      form.dtype = DType::kFloat16;
    }
    return form;
  }

  static bool same_form(const Form& a, const Form& b) {
    return a.format == b.format && a.dtype == b.dtype;
  }

  // The value in that form, after the steps that make it, unless an earlier reader needed it too.
  Copy obtain(ValueId id, const Form& form, std::string_view reader) {
    for (const Copy& copy : copies_[index_of(id)]) {
      if (same_form(copy.form, form)) return copy;
    }
    // The way from one format to another leads through the plain one, where any Cast is done.
    Form before = original(id).form;
    const bool casts =
        before.dtype != form.dtype && (before.format == form.format || form.format == Format::kNd);
    if (before.format != form.format && (casts || form.format != Format::kNd))
      before = {Format::kNd, casts ? before.dtype : form.dtype};
    const Copy source = obtain(id, before, reader);
    timeline_.step(reader, casts ? "Cast" : "TransData");
    timeline_.read(source.slot);
    const Copy copy{form, add_slot(id, form, copy_name(id, form))};
    hold(id, copy);
    return copy;
  }

  std::string_view format_name(ValueId id, Format format) const {
    return to_string(format == Format::kNd ? layout_.origin[index_of(id)] : format);
  }

  std::string copy_name(ValueId id, const Form& form) const {
    return fmt::format("{}@{}:{}", module_.name_of(id), to_string(form.dtype),
                       format_name(id, form.format));
  }

  void read(ValueId id) {
    if (is_held(id)) timeline_.read(original(id).slot);
  }

  void hold(ValueId id, const Copy& copy) {
    copies_[index_of(id)].push_back(copy);
    held_.push_back(id);
  }

  std::size_t define(ValueId id, const Form& form) {
    const std::size_t slot = add_slot(id, form, std::string(module_.name_of(id)));
    hold(id, {form, slot});
    return slot;
  }

  std::size_t add_slot(ValueId id, const Form& form, std::string name) {
    std::optional<Expr> size = sizes_.of(value(id), form);
    if (const auto earlier = analysis_.earlier_shapes.find(id);
        earlier != analysis_.earlier_shapes.end()) {
      for (const Shape& shape : earlier->second) {
        const std::optional<Expr> then = sizes_.of(Value::tensor(form.dtype, shape), form);
        size = size && then ? std::optional(max(*size, *then)) : std::nullopt;
      }
    }
    // A subgraph's formulas mean nothing at sizes where it does not run.
    if (size && depth_ > 0) size = select(runs_, facts_.simplify(max(*size, 0)), 0);
    return timeline_.add(std::move(name), size,
                         {{std::string(module_.name_of(id))},
                          form.dtype,
                          std::string(format_name(id, form.format))});
  }

  void add_weight(ValueId id, const Form& form) {
    if (!counted_weights_.emplace(id, form.format, form.dtype).second) return;
    const auto packed = packed_weights_.find(module_.name_of(id));
    const bool is_packed = form.format != Format::kNd && packed != packed_weights_.end();
    const std::optional<Expr> size = sizes_.of(
        is_packed ? Value::tensor(form.dtype, packed->second) : value(id), {.dtype = form.dtype});
    weights_ = checked_add(weights_, size.value_or(0).constant().value_or(0));
  }

  const Analysis& analysis_;
  const Module& module_;
  const ascend::Sites& sites_;
  const ascend::Layout layout_;
  ascend::PrecisionMode mode_;
  DeviceSizes sizes_;
  symbolic::Facts facts_;
  TimelineBuilder timeline_;

  // By Node::id: its place in Sites::nodes.
  std::vector<std::size_t> site_of_;
  // By ValueId. The first copy is its producer's.
  std::vector<std::vector<Copy>> copies_;
  std::vector<bool> is_weight_;
  std::vector<bool> is_output_;
  // The value of each copy, in the order made.
  std::vector<ValueId> held_;
  // Of the subgraph that is being run.
  int depth_ = 0;
  Condition runs_;

  std::unordered_map<std::string_view, Shape> packed_weights_;
  std::set<std::tuple<ValueId, Format, DType>> counted_weights_;
  std::int64_t weights_ = 0;
};

}  // namespace

Timeline schedule(const InferResult& inference, const ascend::Target& target) {
  const InferResult inlined{.inputs = inference.inputs,
                            .symbols = inference.symbols,
                            .constraints = inference.constraints,
                            .legal_sizes = inference.legal_sizes,
                            .analysis = inline_functions(inference.analysis)};
  const ascend::ModelView model(inlined);
  ascend::Findings unheard;
  const ascend::Sites sites = place_nodes(model, target, ascend::Lowering(model, target), unheard,
                                          ascend::Compilation::kGears);
  return Scheduler(model, sites, target.mode).run();
}

}  // namespace shapewright::memory
