#include "rewrite/repair.h"

#include <algorithm>
#include <utility>

#include "ascend/review.h"
#include "ascend/verdict.h"
#include "base/text.h"
#include "graph/source_op.h"
#include "io/onnx/draft_writer.h"
#include "rewrite/avoid.h"
#include "transform/decompose.h"
#include "transform/opsets.h"
#include "transform/simplify.h"
#include "transform/structure.h"

namespace shapewright::rewrite {

using namespace transform;

namespace {

// What a rule adds may need a rule in turn, and loops nest.
constexpr int kMostRounds = 16;

static_assert(kOldestSpelledOpset == ascend::kOldestDocumentedOpset &&
              kLoweredOpset == ascend::kNewestOpset);

ascend::Target target_for(const FixOptions& options) {
  return ascend::load_target(
      {.soc = options.soc, .precision_mode = options.precision_mode, .cann = options.cann});
}

// A model made of fusions alone need not import the operators that they become.
void import_standard_operators(Editor& editor) {
  std::vector<OpsetImport>& opsets = editor.edit().module.opsets;
  if (!opset_version(opsets, "") && opset_version(opsets, kMicrosoft))
    opsets.push_back({.version = ascend::kNewestOpset});
}

void fold_shapes(Editor& editor) {
  std::unordered_set<ValueId> derived;
  editor.patch("fold-shape", [&](Patch& p) { fold_shape(p, derived); }, Sizes::kAlsoEmpty);
}

void use_float32(Editor& editor) {
  Twins twins;
  editor.patch("float64-to-float32", [&](Patch& p) { narrow_float64(p, twins); });
}

// The casts may miss the AI Core too, so every patch is tried and the useless are left out.
void use_int32(Editor& editor, const ascend::Target& target) {
  const ascend::Review review(editor.survey().inference(), target);
  std::unordered_set<std::int32_t> useless;
  for (int round = 0; round < kMostRounds; ++round) {
    Twins twins;
    const Rule rule = [&](Patch& p) {
      if (review.choice(p.node.id).engine != Engine::kAiCpu) return;
      need(!useless.contains(p.node.id), "in int32, it or its casts would miss the AI Core too");
      narrow_int64(p, twins);
    };
    Outcome outcome = editor.attempt("narrow-int64", rule, editor.opset());
    const std::size_t known = useless.size();
    if (!outcome.changes.empty()) {
      const Survey survey = editor.preview(outcome);
      const ascend::Review trial(survey.inference(), target);
      for (const Change& change : outcome.changes) {
        for (const std::int32_t id : change.successors) {
          const Engine engine = trial.choice(id).engine;
          if (engine != Engine::kAiCore && engine != Engine::kFolded && engine != Engine::kHost)
            useless.insert(change.id);
        }
      }
    }
    if (useless.size() == known) {
      editor.accept(std::move(outcome));
      return;
    }
  }
}

class Repairer {
 public:
  Repairer(const FixOptions& options, FixResult& result)
      : options_(options),
        result_(result),
        avoided_(options.avoid),
        target_(target_for(options)),
        editor_(result.before.inference.analysis->module, options.infer.registry) {}

  void run(const std::string& path) {
    editor_.run(preparations());
    notes_ = avoided_.unmatched(editor_.draft().module.graph);
    if (has_errors(editor_.survey().inference().diagnostics)) {
      give_up("the model cannot run as it is", "mend the errors above first");
      return;
    }
    editor_.run(repairs());
    write(path);
  }

 private:
  bool has_sizes() const {
    return !options_.infer.dims.empty() || !options_.infer.input_shape.empty();
  }

  std::vector<Transform> preparations() const {
    return {
        freeze_initializers,
        inline_functions,
        import_standard_operators,
        [this](Editor& e) {
          if (has_sizes()) declare_inputs(e, result_.before.inference);
        },
        [this](Editor& e) { record_ranges(e, options_.infer); },
        [this](Editor& e) { cut_at(e, options_.cut_at); },
        // ATC parses even the nodes that nothing needs.
        remove_unused,
    };
  }

  std::vector<Transform> repairs() {
    return {
        [this](Editor& e) {
          if (e.opset() < kOldestSpelledOpset) convert(e, kOldestSpelledOpset);
        },
        [this](Editor& e) { mend(e); },
        [this](Editor& e) {
          if (e.opset() <= kLoweredOpset) return;
          convert(e, kLoweredOpset);
          mend(e);
        },
        [this](Editor& e) {
          if (has_sizes()) fold_shapes(e);
        },
        [this](Editor& e) {
          // ONNX's checker wants a rank on every output.
          const bool lacks_rank = std::ranges::any_of(
              e.draft().module.graph.outputs, [](const Declaration& d) { return !d.type.dims; });
          if (has_sizes() || lacks_rank || !options_.cut_at.empty()) declare_outputs(e);
        },
        [this](Editor& e) {
          if (options_.float64_to_float32) use_float32(e);
        },
        [this](Editor& e) { use_int32(e, target_); },
        drop_imports,
    };
  }

  void convert(Editor& editor, std::int64_t to) {
    const std::int64_t from = editor.opset();
    for (const Change& refusal : convert_opset(editor, to)) {
      result_.unfixed.push_back(
          {from >= ascend::kOldestOpset && from < to ? "old-opset" : "unsupported-opset",
           refusal.entry.node, refusal.entry.op,
           "it keeps the model from going from opset " + std::to_string(from) + " to " +
               std::to_string(to) + ": " + refusal.entry.detail});
    }
  }

  void mend_node(Patch& p, const ascend::Review& review) const {
    const bool is_avoided = avoided_.covers(p.node);
    const Decomposition* decomposition = find_decomposition(p.node);
    const bool is_refused = review.choice(p.node.id).engine == Engine::kUnsupported;
    // Float arithmetic loses the point of quantising, and the results of a runtime's int8 kernels.
    if (decomposition != nullptr && (is_avoided || (is_refused && !is_quantization(p.node.op)))) {
      p.rule = is_avoided ? "avoid" : "decompose";
      decomposition->apply(p);
      return;
    }
    for (const ascend::Finding& found : review.findings(p.node.id)) {
      if (found.kind->mend == nullptr || !p.node.domain.empty()) continue;
      found.kind->mend(p);
      return;
    }
  }

  void mend(Editor& editor) const {
    for (int round = 0; round < kMostRounds; ++round) {
      const bool has_subgraphs =
          std::ranges::any_of(editor.draft().module.graph.nodes,
                              [](const Node& node) { return is_one_of(node.op, "If Loop Scan"); });
      const bool flattened =
          has_subgraphs && editor.patch("", flatten_control_flow, Sizes::kAlsoEmpty);
      const ascend::Review review(editor.survey().inference(), target_);
      const bool mended =
          editor.patch("replace-attribute", [&](Patch& p) { mend_node(p, review); });
      if (!flattened && !mended) return;
    }
  }

  void list_node(const Node& node, const ascend::Review& review) {
    const std::string* refusal = editor_.refusal(node);
    const auto add = [&](std::string_view code, std::string reason, std::string hint) {
      if (refusal != nullptr) reason += "; " + *refusal;
      result_.unfixed.push_back({std::string(code), std::string(node.name), std::string(node.op),
                                 std::move(reason), std::move(hint)});
    };
    const ascend::Choice& choice = review.choice(node.id);
    const std::span<const ascend::Finding> findings = review.findings(node.id);
    const bool decomposes = find_decomposition(node) != nullptr;
    if (choice.engine == Engine::kUnsupported && decomposes && is_quantization(node.op) &&
        !avoided_.covers(node)) {
      add("unsupported-op", choice.reason,
          "--avoid QuantizeLinear turns quantisation into float arithmetic; for int8 speed, "
          "quantise the float model with Huawei's AMCT");
    } else if (choice.engine == Engine::kUnsupported) {
      const auto error = std::ranges::find_if(findings, [](const ascend::Finding& found) {
        return found.kind->severity == Severity::kError;
      });
      add(error != findings.end() ? error->kind->code : "unsupported-op",
          choice.reason + (refusal == nullptr ? "; no equal form is known" : ""), choice.advice);
    } else if (avoided_.covers(node)) {
      add("not-avoided", decomposes ? "it stays" : "no equal form is known", "");
      ++not_avoided_;
    } else if (choice.engine == Engine::kAiCpu) {
      add("ai-cpu", choice.reason,
          decomposes ? "--avoid " + std::string(node.op) + " spells it in other operators"
                     : choice.advice);
    }
    if (refusal == nullptr || !node.domain.empty()) return;
    for (const ascend::Finding& found : findings) {
      if (found.kind->mend == nullptr || found.kind->severity == Severity::kError) continue;
      Diagnostic words = describe(found);
      add(words.code, std::move(words.message), std::move(words.hint));
    }
  }

  void give_up(const std::string& why, std::string hint) {
    result_.diagnostics = editor_.survey().inference().diagnostics;
    // Only the first inference, which still had the symbols, can name the nearest legal sizes.
    for (Diagnostic& found : result_.diagnostics) {
      for (const Diagnostic& first : result_.before.inference.diagnostics) {
        if (!found.node.empty() && first.node == found.node && first.code == found.code)
          found = first;
      }
    }
    result_.diagnostics.push_back(
        {"not-written", Severity::kError, "", "nothing was written: " + why, std::move(hint)});
    result_.unfixed.clear();
  }

  void write(const std::string& path) {
    editor_.edit().module.path = path;
    const Survey& facts = editor_.survey();
    if (has_errors(facts.inference().diagnostics)) {
      give_up("the rewritten model has errors that were hidden before",
              "if the original runs, this is a fault in shapewright; please report it");
      return;
    }
    result_.rewrites = std::move(editor_.log);
    const ascend::Review review(facts.inference(), target_);
    for_each_node(facts.module().graph, [&](const Node& node) { list_node(node, review); });
    for (const OpsetImport& import : facts.module().opsets) {
      if (import.domain.empty()) continue;
      result_.unfixed.push_back(
          {.code = "unsupported-opset",
           .reason = "operators of " + printable(import.domain) + " remain, so its import does",
           .hint = "if they come last, --cut-at takes them off"});
    }
    result_.after = ascend::judge(
        infer(facts.inference().analysis->module, {.registry = options_.infer.registry}), target_);
    const onnx::Written written = onnx::write_draft(editor_.draft(), path);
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
    if (std::ranges::any_of(result_.rewrites, [](const Rewrite& r) { return !r.exact; })) {
      warn("approximate", "float64 steps now run in float32, so results differ",
           "compare the outputs with those of the original");
    }
    if (std::ranges::any_of(result_.rewrites, [](const Rewrite& r) {
          return r.rule == "avoid" && is_quantization(r.op);
        })) {
      warn("simulated-quantization",
           "quantisation is now float arithmetic, whose results can differ from those of int8 "
           "kernels",
           "for int8 speed, quantise the float model with Huawei's AMCT");
    }
  }

  const FixOptions& options_;
  FixResult& result_;
  Avoided avoided_;
  ascend::Target target_;
  Editor editor_;
  std::vector<Diagnostic> notes_;
  std::size_t not_avoided_ = 0;
};

const char* source_hint(const Node& node, const ascend::Choice& choice) {
  if (source_op(node).starts_with("Scalar") || choice.miss == ascend::Miss::kDynamic)
    return "pass mindspore.export inputs of fixed shape, or convert with gears";
  if (choice.refused == DType::kInt64) {
    return "if the values fit, make its inputs int32: x.astype(mindspore.int32), or "
           "dtype=mindspore.int32 where they are created";
  }
  if (choice.refused == DType::kFloat64) {
    return "make its inputs float32: x.astype(mindspore.float32); a Tensor made from a NumPy "
           "array is float64 unless told otherwise";
  }
  return "write this step of construct() with other operators, or move it out of the Cell";
}

}  // namespace

void advise_on_source(const FixOptions& options, FixResult& result) {
  const ascend::Target target = target_for(options);
  const ascend::Review review(result.before.inference, target);
  for_each_node(result.before.inference.analysis->module->graph, [&](const Node& node) {
    if (is_helper(node)) return;
    const ascend::Choice& choice = review.choice(node.id);
    const auto add = [&](const char* code, const char* hint) {
      result.unfixed.push_back(
          {code, std::string(node.name), std::string(source_op(node)), choice.reason, hint});
    };
    if (choice.engine == Engine::kUnknown)
      add("unknown-engine", "profile the converted model before you change it");
    if (choice.engine == Engine::kAiCpu) add("ai-cpu", source_hint(node, choice));
    if (choice.engine == Engine::kUnsupported) add("unsupported-op", source_hint(node, choice));
  });
  result.diagnostics = result.before.diagnostics;
  result.diagnostics.push_back(
      {"not-written", Severity::kNote, "", "nothing was written: MindIR is not rewritten",
       result.unfixed.empty()
           ? "no node is expected to miss the AI Core"
           : "make the changes listed in the MindSpore source, and export again"});
}

void repair(const std::string& path, const FixOptions& options, FixResult& result) {
  Repairer(options, result).run(path);
}

}  // namespace shapewright::rewrite
