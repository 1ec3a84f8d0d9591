#include "rewrite/repair.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "analysis/analysis.h"
#include "ascend/verdict.h"
#include "base/text.h"
#include "io/onnx/draft_writer.h"
#include "rewrite/avoid.h"
#include "rewrite/rules.h"
#include "rewrite/structure.h"

namespace shapewright::rewrite {
namespace {

// What a rule adds may need a rule in turn, and loops nest.
constexpr int kMostRounds = 16;

const Decomposition* find_decomposition(const Node& node) {
  for (const auto table :
       {activation_decompositions(), attention_decompositions(), normalization_decompositions(),
        quantization_decompositions(), resize_decompositions()}) {
    for (const Decomposition& row : table) {
      if (row.domain == node.domain && is_one_of(node.op, row.ops)) return &row;
    }
  }
  return nullptr;
}

class Repairer {
 public:
  Repairer(const FixOptions& options, FixResult& result)
      : options_(options),
        result_(result),
        log_(result.rewrites),
        avoided_(options.avoid),
        target_(ascend::load_target(
            {.soc = options.soc, .precision_mode = options.precision_mode, .cann = options.cann})),
        draft_(result.before.inference.analysis->module) {}

  void run(const std::string& path) {
    const bool has_sizes = !options_.infer.dims.empty() || !options_.infer.input_shape.empty();
    reshape_interface(has_sizes);
    if (has_errors(survey().inference().diagnostics)) {
      give_up("the model cannot run as it is", "mend the errors above first");
      return;
    }
    if (opset() < ascend::kOldestDocumentedOpset)
      convert("raise-opset", ascend::kOldestDocumentedOpset, raise_node);
    mend();
    if (opset() > ascend::kNewestOpset) {
      convert("lower-opset", ascend::kNewestOpset, lower_node);
      mend();
    }
    if (has_sizes) fold();
    // The checker wants a rank on every output.
    const bool lacks_rank = std::ranges::any_of(
        draft_.module.graph.outputs, [](const Declaration& output) { return !output.type.dims; });
    if (has_sizes || lacks_rank || !options_.cut_at.empty()) {
      declare_outputs(draft_, survey(Sizes::kAlsoEmpty).inference());
      survey_.reset();
    }
    narrow();
    drop_imports(draft_, log_);
    write(path);
  }

 private:
  std::int64_t opset() const { return opset_version(draft_.module.opsets, "").value_or(1); }

  const Survey& survey(Sizes sizes = Sizes::kAsChecked) {
    if (!survey_ || surveyed_ != sizes) {
      survey_.reset();
      survey_ =
          std::make_unique<Survey>(draft_.snapshot(), options_.infer.registry, sizes, target_);
      surveyed_ = sizes;
    }
    return *survey_;
  }

  void reshape_interface(bool has_sizes) {
    // Initializers that are not inputs came with IR version 4.
    draft_.module.ir_version = std::max<std::int64_t>(draft_.module.ir_version, 4);
    if (draft_.overridable > 0) {
      log_.push_back({.rule = "freeze-initializers",
                      .detail = std::to_string(draft_.overridable) + " are no longer inputs"});
    }
    inline_functions(draft_, log_);
    // A model made of fusions alone need not import the operators that they become.
    std::vector<OpsetImport>& opsets = draft_.module.opsets;
    if (!opset_version(opsets, "") && opset_version(opsets, kMicrosoft))
      opsets.push_back({.version = ascend::kNewestOpset});
    if (has_sizes) declare_inputs(draft_, result_.before.inference, log_);
    record_ranges(draft_, options_.infer);
    if (!options_.cut_at.empty()) cut_at(draft_, survey(), options_.cut_at, log_);
    // ATC parses even the nodes that nothing needs.
    for (const Node& node : prune(draft_))
      log_.push_back({"remove-unused", std::string(node.name), std::string(node.op)});
    notes_ = avoided_.unmatched(draft_.module.graph);
    survey_.reset();
  }

  // Says whether anything changed.
  bool accept(const Outcome& outcome) {
    for (const Change& refusal : outcome.refusals) reasons_[refusal.id] = refusal.detail;
    for (const Change& change : outcome.changes) {
      reasons_.erase(change.id);
      log_.push_back({std::string(change.rule), std::string(change.name), std::string(change.op),
                      change.is_exact, change.detail});
    }
    if (outcome.changes.empty()) return false;
    prune(draft_);
    survey_.reset();
    return true;
  }

  Outcome attempt(std::string_view name, std::int64_t version, const Rule& rule,
                  Sizes sizes = Sizes::kAsChecked) {
    return apply(draft_, survey(sizes), version, [&](Patch& p) {
      p.rule = name;
      rule(p);
    });
  }

  // A model has one opset, so either every node converts or none does.
  void convert(std::string_view name, std::int64_t to, void (*rule)(Patch&, std::int64_t)) {
    if (!opset_version(draft_.module.opsets, "")) return;
    const std::int64_t from = opset();
    Graph backup = onnx::deep_copy(draft_.module.graph);
    const Outcome outcome = attempt(name, to, [&](Patch& p) { rule(p, from); });
    const std::string step = std::to_string(from) + " to " + std::to_string(to);
    for (const Change& refusal : outcome.refusals) {
      result_.unfixed.push_back(
          {from >= ascend::kOldestOpset && from < to ? "old-opset" : "unsupported-opset",
           std::string(refusal.name), std::string(refusal.op),
           "it keeps the model from going from opset " + step + ": " + refusal.detail});
    }
    if (!outcome.refusals.empty()) {
      draft_.module.graph = std::move(backup);
      return;
    }
    log_.push_back({.rule = std::string(name), .detail = step});
    for (OpsetImport& import : draft_.module.opsets) {
      if (import.domain.empty()) import.version = to;
    }
    accept(outcome);
    survey_.reset();
  }

  void mend_node(Patch& p) const {
    const bool is_avoided = avoided_.covers(p.node);
    const Decomposition* decomposition = find_decomposition(p.node);
    const bool is_refused = p.survey.choice(p.node.id).engine == Engine::kUnsupported;
    // Float arithmetic loses the point of quantising, and the results of a runtime's int8 kernels.
    const bool is_wanted = is_avoided || (is_refused && !is_quantization(p.node.op));
    if (decomposition == nullptr || !is_wanted) {
      replace_attributes(p);
      return;
    }
    p.rule = is_avoided ? "avoid" : "decompose";
    decomposition->apply(p);
  }

  void mend() {
    for (int round = 0; round < kMostRounds; ++round) {
      bool has_subgraphs = false;
      for (const Node& node : draft_.module.graph.nodes)
        has_subgraphs = has_subgraphs || is_one_of(node.op, "If Loop Scan");
      const bool flattened =
          has_subgraphs && accept(attempt("", opset(), flatten_control_flow, Sizes::kAlsoEmpty));
      const bool mended =
          accept(attempt("replace-attribute", opset(), [&](Patch& p) { mend_node(p); }));
      if (!flattened && !mended) return;
    }
  }

  void fold() {
    std::unordered_set<ValueId> derived;
    const Rule rule = [&](Patch& p) { fold_shape(p, derived); };
    accept(attempt("fold-shape", opset(), rule, Sizes::kAlsoEmpty));
  }

  void narrow() {
    Twins twins;
    if (options_.float64_to_float32)
      accept(attempt("float64-to-float32", opset(), [&](Patch& p) { narrow_float64(p, twins); }));

    // The casts may miss the AI Core too, so every patch is tried and the useless are taken back.
    std::unordered_set<std::int32_t> useless;
    const Rule rule = [&](Patch& p) {
      need(!useless.contains(p.node.id), "in int32, it or its casts would miss the AI Core too");
      narrow_int64(p, twins);
    };
    for (int round = 0; round < kMostRounds; ++round) {
      twins.clear();
      Graph backup = onnx::deep_copy(draft_.module.graph);
      const Outcome outcome = attempt("narrow-int64", opset(), rule);
      const std::size_t known = useless.size();
      if (!outcome.changes.empty()) {
        const Survey trial(draft_.snapshot(), options_.infer.registry, Sizes::kAsChecked, target_);
        for (const Change& change : outcome.changes) {
          for (const std::int32_t id : change.successors) {
            const Engine engine = trial.choice(id).engine;
            if (engine != Engine::kAiCore && engine != Engine::kFolded && engine != Engine::kHost)
              useless.insert(change.id);
          }
        }
      }
      if (useless.size() == known) {
        accept(outcome);
        return;
      }
      draft_.module.graph = std::move(backup);
    }
  }

  void list_node(const Node& node, const Survey& facts) {
    const auto refusal = reasons_.find(node.id);
    const auto add = [&](std::string code, std::string reason, std::string hint) {
      if (refusal != reasons_.end()) reason += "; " + refusal->second;
      result_.unfixed.push_back({std::move(code), std::string(node.name), std::string(node.op),
                                 std::move(reason), std::move(hint)});
    };
    const ascend::Choice& choice = facts.choice(node.id);
    const bool decomposes = find_decomposition(node) != nullptr;
    if (choice.engine == Engine::kUnsupported && decomposes && is_quantization(node.op) &&
        !avoided_.covers(node)) {
      add("unsupported-op", choice.reason,
          "--avoid QuantizeLinear turns quantisation into float arithmetic; for int8 speed, "
          "quantise the float model with Huawei's AMCT");
    } else if (choice.engine == Engine::kUnsupported) {
      const bool is_attribute = choice.reason.starts_with("ATC's parser refuses");
      add(is_attribute ? "unsupported-attribute" : "unsupported-op",
          choice.reason + (refusal == reasons_.end() ? "; no equal form is known" : ""),
          choice.advice);
    } else if (avoided_.covers(node)) {
      add("not-avoided", decomposes ? "it stays" : "no equal form is known", "");
      ++not_avoided_;
    } else if (choice.engine == Engine::kAiCpu) {
      add("ai-cpu", choice.reason,
          decomposes ? "--avoid " + std::string(node.op) + " spells it in other operators"
                     : choice.advice);
    }
    if (refusal == reasons_.end() || !node.domain.empty()) return;
    for (Diagnostic& found : facts.attribute_findings(node))
      add(found.code, found.message.substr(0, found.message.find("; at \"")), found.hint);
  }

  void give_up(const std::string& why, std::string hint) {
    result_.diagnostics = survey().inference().diagnostics;
    // Only the first inference, which still had the symbols, can name the nearest legal sizes.
    for (Diagnostic& found : result_.diagnostics) {
      for (const Diagnostic& first : result_.before.inference.diagnostics) {
        if (!found.node.empty() && first.node == found.node && first.code == found.code)
          found = first;
      }
    }
    result_.diagnostics.push_back(
        {"not-written", Severity::kError, "", "nothing was written: " + why, std::move(hint)});
    result_.rewrites.clear();
    result_.unfixed.clear();
  }

  void write(const std::string& path) {
    draft_.module.path = path;
    survey_.reset();
    const Survey& facts = survey();
    if (has_errors(facts.inference().diagnostics)) {
      give_up("the rewritten model has errors that were hidden before",
              "if the original runs, this is a fault in shapewright; please report it");
      return;
    }
    for_each_node(facts.module().graph, [&](const Node& node) { list_node(node, facts); });
    for (const OpsetImport& import : draft_.module.opsets) {
      if (import.domain.empty()) continue;
      result_.unfixed.push_back(
          {.code = "unsupported-opset",
           .reason = "operators of " + printable(import.domain) + " remain, so its import does",
           .hint = "if they come last, --cut-at takes them off"});
    }
    result_.after = ascend::judge(
        infer(facts.inference().analysis->module, {.registry = options_.infer.registry}), target_);
    const onnx::Written written = onnx::write_draft(draft_, path);
    result_.files = written.files;
    add_notes(written);
    result_.diagnostics = result_.after->diagnostics;
    result_.diagnostics.insert(result_.diagnostics.end(), notes_.begin(), notes_.end());
    std::ranges::stable_sort(result_.diagnostics, std::greater(), &Diagnostic::severity);
  }

  void add_notes(const onnx::Written& written) {
    const auto warn = [&](const char* code, std::string message, const char* hint) {
      notes_.push_back({code, Severity::kWarning, "", std::move(message), hint});
    };
    if (!written.absent.empty()) {
      warn("external-data",
           "the new model refers to weights that could not be read: " +
               printable(list_some(written.absent, 3)),
           "put the model's weight files beside it");
    }
    if (not_avoided_ > 0) {
      warn("not-avoided", "--avoid leaves " + std::to_string(not_avoided_) + " of its nodes", "");
    }
    if (std::ranges::any_of(log_, [](const Rewrite& r) { return !r.exact; })) {
      warn("approximate", "float64 steps now run in float32, so results differ",
           "compare the outputs with those of the original");
    }
    if (std::ranges::any_of(
            log_, [](const Rewrite& r) { return r.rule == "avoid" && is_quantization(r.op); })) {
      warn("simulated-quantization",
           "quantisation is now float arithmetic, whose results can differ from those of int8 "
           "kernels",
           "for int8 speed, quantise the float model with Huawei's AMCT");
    }
  }

  const FixOptions& options_;
  FixResult& result_;
  Log& log_;
  Avoided avoided_;
  ascend::Target target_;
  Draft draft_;
  /// Null when the draft has changed.
  std::unique_ptr<Survey> survey_;
  Sizes surveyed_ = Sizes::kAsChecked;
  /// By Node::id: why the last rule that tried left the node as it is.
  std::unordered_map<std::int32_t, std::string> reasons_;
  std::vector<Diagnostic> notes_;
  std::size_t not_avoided_ = 0;
};

}  // namespace

void repair(const std::string& path, const FixOptions& options, FixResult& result) {
  Repairer(options, result).run(path);
}

}  // namespace shapewright::rewrite
