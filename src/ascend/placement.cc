#include "ascend/placement.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "ascend/custom_placement.h"
#include "base/text.h"
#include "graph/prune.h"
#include "graph/source_op.h"
#include "symbolic/scope.h"

namespace shapewright::ascend {
namespace {

// GE moves a node to the host only if none of its tensors has more elements.
constexpr std::int64_t kMostHostElements = 8;

constexpr Kind kOnAiCpu{"ai-cpu", Severity::kWarning, "{op} runs on the AI CPU: {0}", "{1}"};
constexpr Kind kMaybeOnAiCpu{"ai-cpu", Severity::kWarning, "{op} may run on the AI CPU: {0}",
                             "{1}"};
constexpr Kind kNoEngine{"unsupported-op", Severity::kError, "{op} has no engine (EZ3003): {0}",
                         "{1}"};
constexpr Kind kUnknownEngine{"unknown-engine", Severity::kWarning,
                              "{op} converts only if ATC rewrites it: {0}", "{1}"};
constexpr Kind kVendorLacksPlugin{
    "missing-plugin", Severity::kWarning, "{0} has a kernel for {op} but nothing in framework/onnx",
    "build the operator package with its ONNX plugin, or ATC cannot parse it"};

auto present(const std::vector<ValueId>& ids) {
  return ids | std::views::filter([](ValueId id) { return id != kNoValue; });
}

bool is_random(std::string_view op) {
  return op.starts_with("Random") || op == "Bernoulli" || op == "Multinomial";
}

Choice without_kernel(Engine engine, Confidence confidence, std::string_view reason) {
  return {.engine = engine, .confidence = confidence, .reason = std::string(reason)};
}

class Placer {
 public:
  Placer(const ModelView& model, const Target& target, const Lowering& lowering, Findings& findings,
         Compilation compilation)
      : model_(model),
        target_(target),
        lowering_(lowering),
        findings_(findings),
        compilation_(compilation),
        needed_(needed_values(model.module())),
        lowered_(model.module().value_names.size()) {
    sites_.residence.assign(lowered_.size(), Residence::kDevice);
    sites_.nodes.reserve(index_of(model.module().node_count));
  }

  Sites run() && {
    place_graph(model_.module().graph, true);
    return std::move(sites_);
  }

 private:
  void place_graph(const Graph& graph, bool taken) {
    for (const Initializer& initializer : graph.initializers) {
      sites_.residence[index_of(initializer.value)] = Residence::kConstant;
    }
    for (const Node& node : graph.nodes) {
      const std::size_t slot = sites_.nodes.size();
      sites_.nodes.emplace_back();
      const Graph* only_branch = chosen_branch(node);
      for (const Attribute& attribute : node.attributes) {
        if (!attribute.graph) continue;
        const bool ruled_out = only_branch != nullptr && only_branch != attribute.graph.get();
        place_graph(*attribute.graph, taken && !ruled_out);
      }
      sites_.nodes[slot] = place(node, taken);
    }
  }

  Site place(const Node& node, bool taken) {
    Site site{.node = &node, .live = taken && is_needed(node, needed_)};
    if (node.op == "Constant" && node.domain.empty()) {
      site.choice = fold(node, "a constant");
      return site;
    }
    // The parser sees every node, before anything is folded or pruned.
    Lowered lowered = lowering_.lower(node, model_.module().opsets);
    site.parser = lowered.parser;
    site.custom = lowered.custom;
    site.is_inferred = lowered.is_inferred;
    const bool is_parsed =
        site.custom == nullptr || check_package(*site.custom, node, model_, findings_);
    if (lowered.refusal) {
      site.choice = without_kernel(Engine::kUnsupported, Confidence::kMedium,
                                   describe(*lowered.refusal).message);
      findings_.record(std::move(*lowered.refusal));
    } else if (!site.live) {
      site.choice =
          without_kernel(Engine::kFolded, Confidence::kHigh,
                         taken ? "no output needs it" : "in a branch that is never taken");
    } else if (model_.analysis().visit(node) == Visit::kSkipped) {
      site.live = false;
      site.choice = without_kernel(Engine::kFolded, Confidence::kMedium,
                                   "in a branch that no legal size takes");
    } else if (site.custom != nullptr) {
      site.choice = place_custom(node, *site.custom, is_parsed);
    } else {
      site.choice = choose(site);
      if (site.is_inferred) {
        site.choice.confidence = std::min(site.choice.confidence, Confidence::kMedium);
        if (!site.choice.kernel_name.empty()) site.choice.reason += "; the kernel is inferred";
      }
    }
    return site;
  }

  Choice choose(const Site& site) {
    const Node& node = *site.node;
    const Parser& parser = *site.parser;
    switch (parser.kind) {
      case Parser::Kind::kView:
        return place_view(node);
      case Parser::Kind::kShape:
        if (!model_.varies(model_.input(node, 0))) {
          return fold(node, "the shape is fixed");
        }
        set_residence(node, Residence::kHost);
        return without_kernel(Engine::kHost, Confidence::kHigh, "reads a shape that varies");
      case Parser::Kind::kBranch:
        return place_branch(node);
      case Parser::Kind::kOpaque:
        return without_kernel(
            Engine::kUnknown, Confidence::kLow,
            site.is_inferred ? "which kernel MindSpore makes of it is not known"
                             : "one of Huawei's own operators, whose kernels are not modelled");
      case Parser::Kind::kKernel:
        break;
    }
    return place_kernel(node, parser.candidates);
  }

  Choice place_custom(const Node& node, const CustomOp& op, bool is_parsed) {
    Choice choice =
        choose_custom(op, node, model_, target_.soc, target_.mode, follows_lowered(node));
    if (choice.engine == Engine::kUnknown) return choice;
    set_lowered(node, is_float(choice.computes_in) && bit_width(choice.computes_in) == 16);
    if (choice.engine == Engine::kAiCore && !is_parsed) {
      choice.confidence = Confidence::kLow;
      choice.reason += ", once an ONNX plug-in maps the node to it";
    }
    report(node, choice);
    return choice;
  }

  Choice place_view(const Node& node) {
    const Residence inputs = latest_input(node);
    if (inputs == Residence::kConstant) return fold(node, "its inputs are constant");
    if (inputs == Residence::kHost && is_small(node)) set_residence(node, Residence::kHost);
    set_lowered(node, follows_lowered(node));
    return without_kernel(Engine::kFolded, Confidence::kHigh, "only relabels its input");
  }

  // The one subgraph of an If whose condition is constant.
  const Graph* chosen_branch(const Node& node) const {
    if (node.op != "If" || latest_input(node) != Residence::kConstant) return nullptr;
    const Value& condition = model_.input(node, 0);
    std::optional<std::int64_t> value;
    if (condition.elements && condition.elements->size() == 1) {
      value = model_.fixed(condition.elements->front());
    } else if (condition.constant != nullptr && condition.constant->data) {
      value = condition.constant->integer_at(0);
    }
    if (!value) return nullptr;
    const Attribute* branch = node.attribute(*value != 0 ? "then_branch" : "else_branch");
    return branch != nullptr ? branch->graph.get() : nullptr;
  }

  Choice place_branch(const Node& node) {
    const Graph* branch = chosen_branch(node);
    if (branch == nullptr) {
      return without_kernel(Engine::kHost, Confidence::kMedium, "GE picks the branch on each run");
    }
    for (std::size_t i = 0; i < std::min(node.outputs.size(), branch->outputs.size()); ++i) {
      if (node.outputs[i] == kNoValue || branch->outputs[i].value == kNoValue) continue;
      sites_.residence[index_of(node.outputs[i])] = sites_.residence_of(branch->outputs[i].value);
    }
    return without_kernel(Engine::kFolded, Confidence::kHigh, "its condition is constant");
  }

  Choice place_kernel(const Node& node, std::span<const Candidate> candidates) {
    const Residence inputs = latest_input(node);
    const bool makes_tensor = model_.output(node, 0).kind == ValueKind::kTensor;
    if (inputs == Residence::kConstant && makes_tensor && !is_random(node.op) &&
        has_cpu_kernel(candidates, target_.stores)) {
      return fold(node, "its inputs are constant");
    }
    if (target_.stores.ai_core.empty()) {
      return without_kernel(Engine::kUnknown, Confidence::kLow, "there is no table for this SoC");
    }
    Operands operands = operands_of(node, model_, sites_);
    operands.after_lowered = follows_lowered(node);
    if (compilation_ == Compilation::kGears) fix_input_sizes(node, operands);
    if (candidates.front().kernel == "Cast" && operands.output != DType::kUnknown &&
        model_.input(node, 0).dtype == operands.output) {
      Choice choice = place_view(node);
      choice.reason = "casts to the dtype it already has";
      return choice;
    }
    if (inputs == Residence::kHost && is_small(node) && !is_random(node.op)) {
      if (const auto kernel = host_kernel(candidates, operands, target_.stores); !kernel.empty()) {
        set_residence(node, Residence::kHost);
        Choice choice = without_kernel(Engine::kHost, Confidence::kMedium, "arithmetic on sizes");
        choice.kernel_name = kernel;
        return choice;
      }
    }
    if (lacks_dtype(node, candidates.front())) {
      return without_kernel(Engine::kUnknown, Confidence::kLow, "its dtype could not be inferred");
    }
    Choice choice = choose_engine(candidates, operands, target_.stores, target_.mode);
    set_lowered(node, choice.engine == Engine::kAiCore && is_float(choice.computes_in) &&
                          bit_width(choice.computes_in) == 16);
    if (choice.miss != Miss::kNone && inputs == Residence::kHost && is_small(node)) {
      choice.advice = "it is arithmetic on sizes, which folds away with --dims or gears";
    }
    note_vendor(node, choice);
    report(node, choice);
    return choice;
  }

  // Within a gear, only what depends on data still varies.
  void fix_input_sizes(const Node& node, Operands& operands) const {
    const auto varies = [&](ValueId id) {
      const std::optional<Shape>& shape = model_.analysis().value(id).shape;
      return shape && std::ranges::any_of(*shape, [](Expr dim) {
               return symbolic::origin_of(dim) == symbolic::Origin::kData;
             });
    };
    operands.dynamic = std::ranges::any_of(present(node.inputs), varies) ||
                       std::ranges::any_of(present(node.outputs), varies);
    operands.rest_is_constant =
        operands.rest_is_constant ||
        std::ranges::none_of(node.inputs | std::views::drop(1), [&](ValueId id) {
          return id != kNoValue && model_.analysis().value(id).from_data;
        });
  }

  bool lacks_dtype(const Node& node, const Candidate& candidate) const {
    for (const PortSource& source : candidate.ports) {
      if (source.kind == PortSource::Kind::kInput) {
        return model_.input(node, source.input).dtype == DType::kUnknown;
      }
    }
    return false;
  }

  void note_vendor(const Node& node, Choice& choice) {
    if (choice.kernel == nullptr || choice.kernel->vendor.empty()) return;
    const std::string vendor = quote(choice.kernel->vendor);
    choice.reason += fmt::format("; a custom operator of {}", vendor);
    if (find_parser(node.op) != nullptr) return;
    // Which ONNX operators a plugin registers is hidden in its binary.
    choice.confidence = std::min(choice.confidence, Confidence::kMedium);
    if (choice.kernel->vendor_has_plugin) return;
    choice.confidence = Confidence::kLow;
    findings_.record({&kVendorLacksPlugin, &node, {vendor}});
  }

  void report(const Node& node, const Choice& choice) {
    const Kind* kind = nullptr;
    if (choice.engine == Engine::kAiCpu)
      kind = choice.confidence == Confidence::kLow ? &kMaybeOnAiCpu : &kOnAiCpu;
    if (choice.engine == Engine::kUnsupported) kind = &kNoEngine;
    if (choice.engine == Engine::kUnknown) kind = &kUnknownEngine;
    if (kind != nullptr && !is_helper(node))
      findings_.record({kind, &node, {choice.reason, choice.advice}});
  }

  Choice fold(const Node& node, std::string_view reason) {
    set_residence(node, Residence::kConstant);
    return without_kernel(Engine::kFolded, Confidence::kHigh, reason);
  }

  Residence latest_input(const Node& node) const {
    // CastLike reads only the dtype of its second input.
    const std::size_t count = node.op == "CastLike" ? 1 : node.inputs.size();
    Residence latest = Residence::kConstant;
    for (const ValueId id : node.inputs | std::views::take(count)) {
      if (id != kNoValue) latest = std::max(latest, sites_.residence_of(id));
    }
    return latest;
  }

  bool is_small(ValueId id, bool is_output) const {
    const Value& value = model_.analysis().value(id);
    const auto dims = model_.fixed_dims(value);
    if (!dims) return is_output && rank_of(value) == 1;
    std::int64_t count = 1;
    for (const std::int64_t dim : *dims) {
      count = std::min(count * std::clamp<std::int64_t>(dim, 0, kMostHostElements + 1),
                       kMostHostElements + 1);
    }
    return count <= kMostHostElements;
  }

  bool is_small(const Node& node) const {
    return std::ranges::all_of(present(node.inputs),
                               [&](ValueId id) { return is_small(id, false); }) &&
           std::ranges::all_of(present(node.outputs),
                               [&](ValueId id) { return is_small(id, true); });
  }

  bool follows_lowered(const Node& node) const {
    return std::ranges::any_of(present(node.inputs),
                               [&](ValueId id) { return lowered_[index_of(id)]; });
  }

  void set_lowered(const Node& node, bool lowered) {
    for (const ValueId id : present(node.outputs)) lowered_[index_of(id)] = lowered;
  }

  void set_residence(const Node& node, Residence residence) {
    for (const ValueId id : present(node.outputs)) sites_.residence[index_of(id)] = residence;
  }

  const ModelView& model_;
  const Target& target_;
  const Lowering& lowering_;
  Findings& findings_;
  Compilation compilation_;
  // By ValueId.
  std::vector<bool> needed_;
  // By ValueId: computed in 16 bits.
  std::vector<bool> lowered_;
  Sites sites_;
};

}  // namespace

Sites place_nodes(const ModelView& model, const Target& target, const Lowering& lowering,
                  Findings& findings, Compilation compilation) {
  return Placer(model, target, lowering, findings, compilation).run();
}

Operands operands_of(const Node& node, const ModelView& model, const Sites& sites) {
  Operands operands{.output = model.output(node, 0).dtype,
                    .rest_is_constant = true,
                    .large_window = has_large_window(node, model)};
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    const Value& input = model.input(node, i);
    operands.inputs.push_back(input.dtype);
    if (node.inputs[i] == kNoValue || sites.residence_of(node.inputs[i]) == Residence::kConstant) {
      continue;
    }
    if (i > 0) operands.rest_is_constant = false;
    if (model.varies(input)) operands.dynamic = true;
  }
  for (const ValueId id : present(node.outputs)) {
    if (model.varies(model.analysis().value(id))) operands.dynamic = true;
  }
  return operands;
}

}  // namespace shapewright::ascend
