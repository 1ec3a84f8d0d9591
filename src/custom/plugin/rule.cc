#include "custom/plugin/rule.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "ops/op_table.h"

namespace shapewright::custom {
namespace {

constexpr std::size_t kMostVariables = 32;
constexpr std::string_view kTryDims =
    "--dims gives the exact answer at one size, and a narrower --range may have a formula";

// One node, from its operator's verdict to its outputs.
class Rule {
 public:
  Rule(OpContext& op, Oracle& oracle, const CustomOp& custom)
      : op_(op), oracle_(oracle), custom_(custom) {}

  void run(const OnnxPlugin& plugin) {
    if (const Attribute* renamed = check_attributes(plugin)) {
      const OpEntry* standard =
          OpTable::of(Registry()).find(op_.node().domain, op_.node().op, op_.opset());
      if (standard != nullptr) return standard->apply(op_);
      give_up(fmt::format("the ONNX plug-in, which is not run, decides what {} becomes in {}",
                          quote(renamed->name), custom_.type),
              "give the node's attributes the names that the operator declares");
    }
    node_ = read_node(op_, oracle_.description(), custom_);
    if (node_.unranked) forget_shapes();
    consult();
    for (const Diagnostic& warning : verdict_->warnings)
      op_.warn(warning.code,
               about(warning.node.empty() ? warning.message
                                          : fmt::format("{} ({})", warning.message, warning.node)),
               warning.hint);
    for (std::size_t o = 0; o < op_.output_count(); ++o) {
      if (op_.wants(o) && node_.outputs[o] < verdict_->dtypes.size())
        op_.set_dtype(o, verdict_->dtypes[node_.outputs[o]]);
    }
    if (node_.unranked) op_.give_up_on(*node_.unranked);
    if (verdict_->fit.outputs.empty()) fail();
    if (!sources_.empty()) note_sampling();
    state_conditions();
    for (std::size_t o = 0; o < op_.output_count(); ++o) {
      if (op_.wants(o)) set_shape(o);
    }
  }

 private:
  std::string about(std::string_view text) const {
    return fmt::format("{} {}: {}", printable(op_.node().op), quote(op_.label()), text);
  }

  std::string its_rule(std::string_view text) const {
    return fmt::format("the InferShape of {} {}", custom_.type, text);
  }

  [[noreturn]] void give_up(const std::string& why, std::string_view hint) {
    op_.warn("unfitted-shape", about(why), std::string(hint));
    op_.give_up(why);
  }

  // Returns one that the operator does not declare, but that the plug-in may pass on under another
  // name.
  const Attribute* check_attributes(const OnnxPlugin& plugin) {
    const std::vector<Attr>& declared = oracle_.description().attrs;
    const auto is_set = [&](const Attr& attr) { return op_.attribute(attr.name) != nullptr; };
    for (const Attribute& given : op_.node().attributes) {
      if (std::ranges::count(declared, given.name, &Attr::name) > 0) continue;
      if (plugin.words.contains(given.name)) {
        if (!std::ranges::all_of(declared, is_set)) return &given;
        continue;
      }
      std::vector<std::string> names;
      for (const Attr& attr : declared) names.push_back(attr.name);
      op_.warn("ignored-attribute",
               about(fmt::format("{} has no attribute {}, so it has no effect", custom_.type,
                                 quote(given.name))),
               names.empty() ? "remove it" : "the operator declares " + list_some(names, 8));
    }
    return nullptr;
  }

  // One call can still tell the dtypes.
  void forget_shapes() {
    for (NodeCall::Input& input : node_.inputs) input = {.shape = {-2}};
  }

  void consult() {
    const auto gaps = [](const Verdict& verdict) {
      return verdict.fit.outputs.empty() ? INT32_MAX : verdict.fit.gaps;
    };
    for (Question& question : questions_for(node_, op_.facts())) {
      if (question.sources.size() > kMostVariables) continue;
      const Verdict& verdict = oracle_.ask(question);
      if (verdict_ != nullptr && gaps(verdict) >= gaps(*verdict_)) continue;
      verdict_ = &verdict;
      sources_ = std::move(question.sources);
      if (gaps(verdict) == 0) break;
    }
    if (verdict_ == nullptr)
      give_up(fmt::format("its inputs have more than {} sizes that vary", kMostVariables),
              kTryDims);
  }

  [[noreturn]] void fail() {
    const std::optional<Diagnostic>& fault = verdict_->fault;
    if (!fault && !verdict_->fit.was_tried) give_up("its inputs are too large to sample", kTryDims);
    const std::string what =
        fault ? fmt::format("the host side of {} fails: {}", custom_.type, fault->message)
              : its_rule(verdict_->fit.refusal);
    if (node_.valueless) {
      give_up(fmt::format("the values of {} are not known, and {}",
                          quote(op_.input_name(*node_.valueless)), what),
              "make that input a constant, or give -1 for the dims that depend on it");
    }
    // The model may never have the size at which it happened.
    if (fault && !sources_.empty())
      give_up(what, "mend the operator, or leave that size out with --range");
    RuleStop stop;
    stop.reason = std::make_shared<const std::string>(
        fmt::format("{} {} fails", printable(op_.node().op), quote(op_.label())));
    stop.error = {fault ? fault->code : "illegal-size", Severity::kError, std::string(op_.label()),
                  about(what),
                  fault ? fault->hint
                        : "compare the node's shapes and attributes with what the operator takes"};
    throw std::move(stop);
  }

  void note_sampling() {
    op_.host().ledger().report(
        {"sampled-shapes", Severity::kNote, "",
         fmt::format("the formulas and requirements of {} agree with its InferShape at every size "
                     "sampled, which is not a proof",
                     custom_.type),
         "--dims gives its exact answer at one size"});
  }

  Condition restated(Condition condition) const {
    return ne(restate(condition.value(), sources_), 0);
  }

  void state_conditions() {
    for (const Condition assumption : verdict_->assumptions) op_.assume(restated(assumption));
    std::vector<std::string> shapes;
    for (const NodeCall::Input& input : node_.inputs)
      shapes.push_back(MessageArg(input.shape).text());
    const Fit& fit = verdict_->fit;
    for (std::size_t k = 0; k < fit.requirements.size(); ++k) {
      op_.require(restated(fit.requirements[k]), "the InferShape of {} refuses {}, as it does {}",
                  custom_.type, list_some(shapes, 6), fit.examples[k]);
    }
    if (!verdict_->fit.refusal.empty()) {
      op_.warn("unfitted-requirement", about(its_rule(verdict_->fit.refusal)),
               "the legal sizes leave that rule out; try the sizes that you need with --dims");
    }
  }

  std::string warn_unknown(const std::string& reason) {
    op_.warn("unfitted-shape", about(its_rule(reason)),
             sources_.empty() ? "" : std::string(kTryDims));
    return fmt::format("at {} {}, {}", printable(op_.node().op), quote(op_.label()),
                       its_rule(reason));
  }

  Expr dim_of(const FittedDim& dim) {
    std::optional<Expr> formula;
    if (dim.formula) formula = restate(*dim.formula, sources_);
    switch (dim.kind) {
      case FittedDim::Kind::kFormula:
        op_.require(ge(*formula, 0), "the InferShape of {} gives the dim {}", custom_.type,
                    *formula);
        return *formula;
      case FittedDim::Kind::kData:
        return node_.valueless ? op_.dim_from_contents(*node_.valueless, "count", formula)
                               : op_.data_dim("count", formula);
      case FittedDim::Kind::kUnknown:
        break;
    }
    return op_.host().ledger().scope().add_symbol({.name = "unknown",
                                                   .origin = symbolic::Origin::kUnknown,
                                                   .range = {0, kInt64Max},
                                                   .node = std::string(op_.label()),
                                                   .reason = warn_unknown(dim.reason)});
  }

  void set_shape(std::size_t o) {
    const std::vector<FittedShape>& outputs = verdict_->fit.outputs;
    if (node_.outputs[o] >= outputs.size()) return;
    const FittedShape& fitted = outputs[node_.outputs[o]];
    if (!fitted.dims && !oracle_.description().has_infer_shape)
      give_up(custom_.type + " has no InferShape, which ATC needs too",
              "add one with SetInferShape");
    if (!fitted.dims) {
      op_.output(o).reason = std::make_shared<const std::string>(warn_unknown(fitted.reason));
      return;
    }
    Shape shape;
    for (const FittedDim& dim : *fitted.dims) shape.push_back(dim_of(dim));
    op_.set_shape(o, std::move(shape));
  }

  OpContext& op_;
  Oracle& oracle_;
  const CustomOp& custom_;
  NodeCall node_;
  const Verdict* verdict_ = nullptr;
  std::vector<Expr> sources_;
};

}  // namespace

std::function<void(OpContext&)> plugin_rule(std::shared_ptr<Oracle> oracle,
                                            std::shared_ptr<const CustomOp> custom,
                                            OnnxPlugin plugin) {
  return [oracle = std::move(oracle), custom = std::move(custom),
          plugin = std::move(plugin)](OpContext& op) { Rule(op, *oracle, *custom).run(plugin); };
}

}  // namespace shapewright::custom
