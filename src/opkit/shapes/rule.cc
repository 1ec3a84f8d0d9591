#include "opkit/shapes/rule.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "opkit/shapes/trials.h"
#include "opkit/sweep/ruling.h"
#include "ops/op_table.h"

namespace shapewright::opkit {
namespace {

using test::DimKind;
using test::Ruling;

// One node, from what its operator says to its outputs.
class Rule {
 public:
  Rule(OpContext& op, Oracle& oracle, const CustomOp& custom, const Declared& declared)
      : op_(op), oracle_(oracle), custom_(custom), declared_(declared) {}

  void run() {
    if (const Attribute* renamed = check_attributes(declared_.plugin)) {
      const OpEntry* standard =
          OpTable::of(Registry()).find(op_.node().domain, op_.node().op, op_.opset());
      if (standard != nullptr) return standard->apply(op_);
      give_up(fmt::format("the ONNX plug-in, which is not run, decides what {} becomes in {}",
                          quote(renamed->name), custom_.type),
              "give the node's attributes the names that the operator declares");
    }
    node_ = read_node(op_, oracle_.description(), custom_);
    if (node_.unranked) {
      // One call can still tell the dtypes.
      for (NodeCall::Input& input : node_.inputs) input = {.shape = {-2}};
      take_dtypes(oracle_.ask(node_));
      op_.give_up_on(*node_.unranked);
    }
    if (is_fixed(node_)) {
      run_fixed();
    } else if (const std::optional<Ruling> ruling = ruling_for(node_)) {
      run_ruled(*ruling);
    } else {
      run_unruled();
    }
  }

 private:
  std::string about(std::string_view text) const {
    return fmt::format("{} {}: {}", printable(op_.node().op), quote(op_.label()), text);
  }

  std::string its_rule(std::string_view text) const {
    return fmt::format("the InferShape of {} {}", custom_.type, text);
  }

  [[noreturn]] void give_up(const std::string& why, std::string hint) {
    op_.warn("unfitted-shape", about(why), std::move(hint));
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

  std::optional<Ruling> ruling_for(const NodeCall& node) const {
    if (!oracle_.description().has_infer_shape) return std::nullopt;
    std::vector<test::RuledInput> inputs;
    for (const NodeCall::Input& input : node.inputs)
      inputs.push_back({input.shape, input.integers});
    return test::apply_rules(declared_.rules, oracle_.description(), node.call, inputs);
  }

  void take_dtypes(const Reply& reply) {
    if (!reply.ok()) return;
    for (const Diagnostic& found : reply.inferred.diagnostics) {
      if (found.severity != Severity::kWarning) continue;
      op_.warn(found.code,
               about(found.node.empty() ? found.message
                                        : fmt::format("{} ({})", found.message, found.node)),
               found.hint);
    }
    for (std::size_t o = 0; o < op_.output_count(); ++o) {
      if (op_.wants(o) && node_.outputs[o] < reply.inferred.outputs.size())
        op_.set_dtype(o, reply.inferred.outputs[node_.outputs[o]].dtype);
    }
    if (!oracle_.description().has_infer_shape && !node_.unranked)
      give_up(custom_.type + " has no InferShape, which ATC needs too",
              "add one with SetInferShape");
  }

  std::string failure_text(const Reply& reply) const {
    const std::string inputs = test::operands_text(oracle_.description(), reply.call);
    return reply.fault ? fmt::format("the host side of {} fails for {}: {}", custom_.type, inputs,
                                     reply.log)
                       : its_rule(fmt::format("refuses {}: {}", inputs, reply.log));
  }

  [[noreturn]] void fail(Diagnostic error) {
    RuleStop stop;
    stop.reason = std::make_shared<const std::string>(
        fmt::format("{} {} fails", printable(op_.node().op), quote(op_.label())));
    error.node = op_.label();
    error.message = about(error.message);
    stop.error = std::move(error);
    throw std::move(stop);
  }

  [[noreturn]] void fail(const Reply& reply) {
    if (node_.valueless) {
      give_up(fmt::format("the values of {} are not known, and {}",
                          quote(op_.input_name(*node_.valueless)), failure_text(reply)),
              "make that input a constant, or give -1 for the dims that depend on it");
    }
    fail({reply.fault ? reply.fault->code : "illegal-size", Severity::kError, "",
          failure_text(reply),
          reply.fault ? reply.fault->hint
                      : "compare the node's shapes and attributes with what the operator takes"});
  }

  void hold_to(const Ruling& ruling, const Reply& reply) {
    if (auto error = test::contradiction(ruling, oracle_.description(), reply.call, reply.inferred))
      fail(*std::move(error));
  }

  Expr data_dim(std::optional<Expr> bound) {
    return node_.valueless ? op_.dim_from_contents(*node_.valueless, "count", bound)
                           : op_.data_dim("count", bound);
  }

  // Returns the reason, for the shape or the dim that is unknown.
  std::string warn_unknown(const std::string& why, std::string hint) {
    op_.warn("unfitted-shape", about(why), std::move(hint));
    return fmt::format("at {} {}, {}", printable(op_.node().op), quote(op_.label()), why);
  }

  void run_fixed() {
    const Reply& reply = oracle_.ask(node_);
    if (!reply.ok()) fail(reply);
    take_dtypes(reply);
    if (const std::optional<Ruling> ruling = ruling_for(node_)) {
      // An operator may leave that check to its tiling.
      if (const Ruling::Requirement* broken = ruling->broken()) {
        fail({"illegal-size", Severity::kError, "",
              fmt::format("{} needs {}", ruling->rule->name, broken->text),
              "InferShape takes these shapes; if the operator's tiling does too, mend the rule"});
      }
      hold_to(*ruling, reply);
    }
    for (std::size_t o = 0; o < op_.output_count(); ++o) {
      if (op_.wants(o) && node_.outputs[o] < reply.inferred.outputs.size())
        set_fixed_shape(o, reply.inferred.outputs[node_.outputs[o]]);
    }
  }

  void set_fixed_shape(std::size_t o, const Operand& output) {
    if (output.shape == Sizes{-2}) {
      op_.output(o).reason = std::make_shared<const std::string>(
          warn_unknown(its_rule(fmt::format("leaves the rank of output {} unknown", o)),
                       "set that output's shape in InferShape"));
      return;
    }
    Shape shape(output.shape.begin(), output.shape.end());
    for (std::size_t k = 0; k < shape.size(); ++k) {
      if (shape[k] != -1) continue;
      const bool has_bound = !output.max_shape.empty() && output.max_shape[k] >= 0;
      shape[k] = data_dim(has_bound ? std::optional<Expr>(output.max_shape[k]) : std::nullopt);
    }
    op_.set_shape(o, std::move(shape));
  }

  // A rule that nobody has tested since InferShape changed should not be believed.
  void try_rule() {
    const Reply* taken = nullptr;
    std::optional<std::pair<Ruling, const Reply*>> refused;
    for (const NodeCall& trial : trials_of(node_, op_.facts())) {
      const std::optional<Ruling> ruling = ruling_for(trial);
      if (!ruling || ruling->broken() != nullptr) continue;
      const Reply& reply = oracle_.ask(trial);
      if (reply.fault) fail(reply);
      if (reply.ok()) {
        hold_to(*ruling, reply);
        taken = &reply;
      } else if (!refused) {
        refused = {*ruling, &reply};
      }
    }
    if (refused) {
      // If it takes none, the attributes are to blame.
      if (taken != nullptr) hold_to(refused->first, *refused->second);
      fail(*refused->second);
    }
    take_dtypes(taken != nullptr ? *taken : oracle_.ask(with_unknown_dims(node_)));
  }

  void run_ruled(const Ruling& ruling) {
    for (const Ruling::Requirement& each : ruling.requirements)
      op_.require(each.holds, "{} needs {}", ruling.rule->name, each.text);
    try_rule();
    op_.host().ledger().report({"declared-shapes", Severity::kNote, "",
                                fmt::format("the formulas and requirements of {} are from {}",
                                            custom_.type, ruling.rule->name),
                                "`shapewright op test` checks it against InferShape, as --dims and "
                                "gears do at their sizes"});
    for (std::size_t o = 0; o < op_.output_count(); ++o) {
      if (op_.wants(o) && node_.outputs[o] < node_.call.outputs.size()) set_ruled_shape(o, ruling);
    }
  }

  void set_ruled_shape(std::size_t o, const Ruling& ruling) {
    const auto no_formula = [&](const std::string& what) {
      return warn_unknown(fmt::format("{} has no formula for {}", ruling.rule->name, what),
                          "give it one, or ask InferShape at fixed sizes with --dims or gears");
    };
    const auto dims = ruling.outputs.find(node_.call.outputs[node_.outputs[o]].port);
    if (dims == ruling.outputs.end()) {
      op_.output(o).reason =
          std::make_shared<const std::string>(no_formula(fmt::format("output {}", o)));
      return;
    }
    Shape shape;
    for (const auto& [kind, size] : dims->second) {
      if (kind != DimKind::kOpen) {
        shape.push_back(kind == DimKind::kExact ? size : data_dim(size));
        continue;
      }
      shape.push_back(op_.host().ledger().scope().add_symbol(
          {.name = "unknown",
           .origin = symbolic::Origin::kUnknown,
           .range = {0, kInt64Max},
           .node = std::string(op_.label()),
           .reason = no_formula(fmt::format("dim {} of output {}", shape.size(), o))}));
    }
    op_.set_shape(o, std::move(shape));
  }

  // Even the rank may depend on the sizes, and many operators do arithmetic on a dim of -1. So only
  // the dtypes are taken from InferShape's answers.
  [[noreturn]] void run_unruled() {
    std::vector<NodeCall> trials = trials_of(node_, op_.facts());
    trials.push_back(with_unknown_dims(node_));
    const Reply* reply = nullptr;
    for (const NodeCall& trial : trials) {
      reply = &oracle_.ask(trial);
      if (reply->ok() || reply->fault) break;
    }
    take_dtypes(*reply);
    const bool has_rules =
        std::ranges::count(declared_.rules, custom_.type, &test::ShapeRule::op) > 0;
    // The rules have no place for it, and InferShape agrees.
    if (has_rules && reply->inferred.refused) fail(oracle_.ask(trials[0]));
    const std::string hint = fmt::format(
        R"(declare one in {}, like "shapes": {{"inputs": {{"x": "n,m"}}, "outputs": {{"y": )"
        R"("n,2*m"}}}}; or ask InferShape at fixed sizes with --dims or gears)",
        quote(declared_.description));
    op_.host().ledger().report(
        {"unfitted-requirement", Severity::kNote, "",
         fmt::format("without a shape rule, the legal sizes leave out what {} refuses",
                     custom_.type),
         hint});
    give_up(fmt::format("its sizes vary, and {} has no shape rule{}{}", custom_.type,
                        has_rules ? " for these ranks and attributes" : "",
                        reply->ok() ? "" : "; " + failure_text(*reply)),
            hint);
  }

  OpContext& op_;
  Oracle& oracle_;
  const CustomOp& custom_;
  const Declared& declared_;
  NodeCall node_;
};

}  // namespace

std::function<void(OpContext&)> plugin_rule(std::shared_ptr<Oracle> oracle,
                                            std::shared_ptr<const CustomOp> custom,
                                            Declared declared) {
  return [oracle = std::move(oracle), custom = std::move(custom), declared = std::move(declared)](
             OpContext& op) { Rule(op, *oracle, *custom, declared).run(); };
}

}  // namespace shapewright::opkit
