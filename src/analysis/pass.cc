#include "analysis/pass.h"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "graph/source_op.h"
#include "ops/join.h"
#include "ops/op_table.h"
#include "ops/padding/follow.h"
#include "symbolic/algebra.h"
#include "symbolic/print.h"

namespace shapewright {
namespace {

// Visits beyond one per node. Loops within loops and functions that call functions multiply them.
constexpr std::int64_t kUnrollBudget = 100'000;
constexpr std::int64_t kVisitBudget = 2'000'000;
constexpr std::int64_t kVisitsPerNest = 100'000;
constexpr int kMaxNestedCases = 6;
// Reading a constant maps the pages around it too.
constexpr std::int64_t kVisitsPerRelease = 256;
constexpr std::size_t kLargeFile = std::size_t{32} << 20U;

std::shared_ptr<const std::string> shared(std::string text) {
  return std::make_shared<const std::string>(std::move(text));
}

std::string qualified(const Node& node) {
  if (is_translated(node)) return printable(source_op(node));
  return printable(node.domain.empty() ? std::string(node.op)
                                       : fmt::format("{}::{}", node.domain, node.op));
}

bool fits_in(const Shape& inner, const Shape& outer) {
  try {
    return std::ranges::equal(
        inner, outer, [](Expr a, Expr b) { return symbolic::declared_range(b - a).lo >= 0; });
  } catch (const SizeOverflowError&) {
    return false;
  }
}

/// One call of a model-local function, or the main graph.
struct Frame {
  std::span<const OpsetImport> opsets;
  /// The names of the calls that lead here, each followed by a slash.
  std::string prefix;
  std::vector<std::pair<std::string_view, const Attribute*>> attributes;
};

class Pass : public RuleHost {
 public:
  Pass(Analysis& analysis, const OpTable& table,
       const std::function<void(const RuleCall&)>& on_rule, padding::Runs* runs)
      : analysis_(analysis),
        module_(*analysis.module),
        table_(table),
        on_rule_(on_rule),
        runs_(runs),
        ledger_(*analysis.scope),
        frame_{module_.opsets} {
    analysis.custom_ops = table.custom_ops();
    analysis.values.resize(module_.value_names.size());
    analysis.visits.resize(static_cast<std::size_t>(module_.node_count));
    for (const Function& function : module_.functions) {
      functions_[{function.domain, function.name, function.overload}] = &function;
    }
  }

  Ledger& ledger() override { return ledger_; }

  std::string_view value_name(ValueId value) const override { return module_.name_of(value); }

  const Attribute* resolve(const Attribute& attribute) const override {
    if (attribute.reference.empty()) return &attribute;
    for (const auto& [name, bound] : frame_.attributes) {
      if (name == attribute.reference) return bound;
    }
    return nullptr;
  }

  bool can_unroll() const override { return visits_ < module_.node_count + kUnrollBudget; }

  std::vector<Value> run_graph(const Graph& graph, std::vector<Value> inputs) override {
    const std::int64_t own = 16 * std::int64_t{module_.node_count};
    const bool is_in_nest = !graph.inputs.empty() && frame_.prefix.empty();
    if (visits_ > own + kVisitBudget ||
        (is_in_nest && visits_ - nest_start_ > own + kVisitsPerNest + kUnrollBudget)) {
      RuleStop stop;
      stop.reason = shared("loops and functions nest too deeply to follow");
      throw std::move(stop);
    }
    for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
      Value& input = store(graph.inputs[i].value,
                           i < inputs.size() ? std::move(inputs[i]) : Value{.is_absent = true});
      if (input.dtype == DType::kUnknown) input.dtype = graph.inputs[i].type.dtype;
    }
    for (const Initializer& initializer : graph.initializers)
      at(initializer.value) = Value::of(initializer.constant);
    for (const Node& node : graph.nodes) {
      if (&graph == &module_.graph) nest_start_ = visits_;
      run_node(node);
    }
    std::vector<Value> outputs;
    outputs.reserve(graph.outputs.size());
    for (const Declaration& output : graph.outputs)
      list_elements(outputs.emplace_back(at(output.value)));
    return outputs;
  }

  /// Restates a value under the facts as they stand.
  void restate(Value& value) {
    symbolic::Facts& facts = ledger_.facts();
    if (value.shape) {
      for (Expr& dim : *value.shape) dim = facts.simplify(dim);
    }
    if (!value.elements ||
        std::ranges::all_of(*value.elements, [&](Expr e) { return facts.simplify(e) == e; }))
      return;
    Elements elements = *value.elements;
    for (Expr& element : elements) element = facts.simplify(element);
    value.elements = std::make_shared<const Elements>(std::move(elements));
  }

 private:
  Value& at(ValueId value) { return analysis_.values[static_cast<std::size_t>(value)]; }

  Value& store(ValueId id, Value value) {
    const std::optional<Shape>& before = at(id).shape;
    if (loop_depth_ > 0 && before && before != value.shape) remember(id, *before);
    return at(id) = std::move(value);
  }

  // A shape without a bound comes from a state that was made up on the way to a general one.
  void remember(ValueId id, Shape shape) {
    for (Expr& dim : shape) {
      const std::optional<Expr> bound = upper_bound(dim);
      if (!bound) return;
      dim = *bound;
    }
    std::vector<Shape>& shapes = analysis_.earlier_shapes[id];
    if (std::ranges::any_of(shapes, [&](const Shape& other) { return fits_in(shape, other); }))
      return;
    std::erase_if(shapes, [&](const Shape& other) { return fits_in(other, shape); });
    shapes.push_back(std::move(shape));
  }

  void run_node(const Node& node) {
    if (++visits_ % kVisitsPerRelease == 0 && module_.bytes.size() > kLargeFile)
      module_.release_pages();
    std::vector<Value*> inputs;
    inputs.reserve(node.inputs.size());
    for (const ValueId id : node.inputs)
      inputs.push_back(id == kNoValue || at(id).is_absent ? nullptr : &at(id));
    std::vector<Value> outputs = evaluate(node, std::move(inputs), 0);
    for (std::size_t o = 0; o < outputs.size(); ++o) {
      if (node.outputs[o] != kNoValue) store(node.outputs[o], std::move(outputs[o]));
    }
  }

  std::vector<Value> evaluate(const Node& node, std::vector<Value*> inputs, int nested_cases) {
    Value blank;
    std::vector<Value> copies;
    std::optional<std::size_t> with_cases;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] == nullptr) continue;
      blank.from_data = blank.from_data || inputs[i]->from_data;
      if (!blank.reason) blank.reason = inputs[i]->reason;
      if (inputs[i]->cases && !with_cases && nested_cases < kMaxNestedCases) with_cases = i;
      if (inputs[i]->shape) continue;
      // The rule may give it a rank, which need not hold outside the branch that it is in.
      copies.reserve(inputs.size());
      inputs[i] = &copies.emplace_back(*inputs[i]);
    }
    std::vector<Value> outputs(node.outputs.size(), blank);
    const std::string long_name =
        frame_.prefix.empty() ? "" : frame_.prefix + std::string(node.name);
    const std::optional<std::int64_t> opset = opset_version(frame_.opsets, node.domain);
    OpContext op(*this, node, long_name.empty() ? node.name : long_name, opset.value_or(1), inputs,
                 outputs);
    // A shape rule may run a subgraph on values that it has made up. Only a function's body, which
    // runs once on the node's own inputs, is followed as it goes.
    padding::Runs* const runs = runs_;
    const bool is_call = runs != nullptr && !with_cases &&
                         functions_.contains({node.domain, node.op, node.overload});
    if (!is_call) runs_ = nullptr;
    const std::size_t first_symbol = ledger_.scope().symbols().size();
    const int repeats = node.attribute("body") != nullptr ? 1 : 0;
    loop_depth_ += repeats;
    guarded(op, [&] {
      if (with_cases) {
        split_cases(op, inputs, *with_cases, nested_cases);
      } else {
        dispatch(op);
      }
      for (Value& output : outputs) finish(op, output);
    });
    loop_depth_ -= repeats;
    runs_ = runs;
    if (runs != nullptr && !is_call) {
      const OpEntry* entry = table_.find(node, op.opset());
      padding::follow_node(*runs, op, entry != nullptr ? entry->roles : kNoRoles, analysis_.values,
                           first_symbol);
    }
    if (on_rule_ && !with_cases) log(op);
    return outputs;
  }

  void split_cases(OpContext& op, const std::vector<Value*>& inputs, std::size_t index,
                   int nested_cases) {
    const std::shared_ptr<const Cases> cases = inputs[index]->cases;
    const auto path = [&](const Value& choice) -> Path {
      return [&] {
        Value chosen = choice;
        std::vector<Value*> with_choice = inputs;
        with_choice[index] = &chosen;
        return evaluate(op.node(), std::move(with_choice), nested_cases + 1);
      };
    };
    run_either(op, cases->condition, path(cases->if_true), path(cases->if_false));
  }

  void dispatch(OpContext& op) {
    const Node& node = op.node();
    Visit& visit = analysis_.visits[static_cast<std::size_t>(node.id)];
    if (const auto function = functions_.find({node.domain, node.op, node.overload});
        function != functions_.end()) {
      visit = Visit::kCalled;
      call(op, *function->second);
    } else if (const OpEntry* entry = table_.find(node, op.opset())) {
      visit = Visit::kInferred;
      entry->apply(op);
    } else {
      visit = Visit::kNoRule;
      const auto reason = shared(
          fmt::format("there is no shape rule for {} {}", qualified(node), quote(op.label())));
      for (std::size_t o = 0; o < op.output_count(); ++o) op.output(o).reason = reason;
    }
  }

  void call(OpContext& op, const Function& function) {
    op.check(op.input_count() <= function.body.inputs.size() &&
                 op.output_count() <= function.body.outputs.size(),
             "it has more inputs or outputs than its function");
    Frame frame{function.opsets.empty() ? frame_.opsets : function.opsets,
                std::string(op.label()) + "/"};
    for (const Attribute& given : op.node().attributes) {
      if (const Attribute* bound = resolve(given)) frame.attributes.emplace_back(given.name, bound);
    }
    for (const Attribute& fallback : function.defaults)
      frame.attributes.emplace_back(fallback.name, &fallback);
    std::vector<Value> inputs;
    for (std::size_t i = 0; i < op.input_count(); ++i)
      inputs.push_back(op.has(i) ? op.input(i) : Value{.is_absent = true});
    std::swap(frame, frame_);
    std::vector<Value> outputs;
    try {
      outputs = run_graph(function.body, std::move(inputs));
    } catch (...) {
      std::swap(frame, frame_);
      throw;
    }
    std::swap(frame, frame_);
    for (std::size_t o = 0; o < op.output_count(); ++o) op.output(o) = std::move(outputs[o]);
  }

  void finish(OpContext& op, Value& output) {
    restate(output);
    if (!output.shape) {
      if (!output.reason && output.kind == ValueKind::kTensor) {
        output.reason = shared(fmt::format("the rule for {} {} does not give it",
                                           qualified(op.node()), quote(op.label())));
      }
      return;
    }
    const Shape& shape = *output.shape;
    op.check(std::ssize(shape) <= kMaxRank, "its output has rank {}; the limit is {}", shape.size(),
             kMaxRank);
    std::int64_t count = std::ranges::count(shape, Expr(0)) > 0 ? 0 : 1;
    for (const Expr dim : shape) {
      op.require(dim.constant().value_or(0) >= 0, "its output would be {}", shape);
      count = checked_mul(count, dim.constant().value_or(1));
    }
  }

  // Whatever goes wrong at a node costs only that node's outputs.
  template <class Body>
  void guarded(OpContext& op, const Body& body) {
    std::optional<Diagnostic> problem;
    std::shared_ptr<const std::string> reason;
    const auto blame = [&](std::string code, Severity severity, std::string_view what,
                           std::string hint) {
      reason = shared(fmt::format("{} {}: {}", qualified(op.node()), quote(op.label()), what));
      problem = {std::move(code), severity, std::string(op.label()), *reason, std::move(hint)};
    };
    try {
      body();
      return;
    } catch (const RuleStop& stop) {
      problem = stop.error;
      reason = stop.reason;
    } catch (const symbolic::DivisionByZero& error) {
      blame("illegal-size", Severity::kError, error.what(), "");
    } catch (const SizeOverflowError& error) {
      blame("overflow", has_fixed_inputs(op) ? Severity::kError : Severity::kWarning, error.what(),
            "check the sizes and the constants that reach this node");
    } catch (const std::logic_error& error) {
      blame("internal-error", Severity::kWarning, error.what(),
            "its shape rule has a fault; please report it");
    }
    for (std::size_t o = 0; o < op.output_count(); ++o) {
      Value& output = op.output(o);
      if (problem) output = {.dtype = output.dtype, .from_data = output.from_data};
      output.reason = reason;
    }
    if (!problem) return;
    analysis_.visits[static_cast<std::size_t>(op.node().id)] = Visit::kFailed;
    ledger_.report(*std::move(problem));
  }

  static bool has_fixed_inputs(OpContext& op) {
    for (std::size_t i = 0; i < op.input_count(); ++i) {
      if (!op.has(i)) continue;
      const Value& input = op.input(i);
      if (!input.shape || !constant_dims(*input.shape) ||
          (input.elements && !constant_dims(*input.elements)))
        return false;
    }
    return true;
  }

  void log(OpContext& op) {
    RuleCall call{std::string(op.label()), qualified(op.node())};
    for (std::size_t i = 0; i < op.input_count(); ++i)
      call.inputs.push_back(op.has(i) ? describe(op.input(i)) : "none");
    for (std::size_t o = 0; o < op.output_count(); ++o)
      call.outputs.push_back(op.wants(o) ? describe(op.output(o)) : "none");
    on_rule_(call);
  }

  Analysis& analysis_;
  const Module& module_;
  const OpTable& table_;
  const std::function<void(const RuleCall&)>& on_rule_;
  /// Null unless padding is being followed.
  padding::Runs* runs_;
  Ledger ledger_;
  Frame frame_;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const Function*>
      functions_;
  int loop_depth_ = 0;
  std::int64_t visits_ = 0;
  /// `visits_` when the current node of the main graph began.
  std::int64_t nest_start_ = 0;
};

// A dim that is a formula, such as "total - seq", limits its symbols.
void check_inputs(const Module& module, const std::vector<Value>& inputs, Ledger& ledger) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Shape shape = inputs[i].shape.value_or(Shape());
    const std::string_view name = module.name_of(module.graph.inputs[i].value);
    const auto report = [&](std::string code, std::string_view problem) {
      ledger.report({std::move(code), Severity::kError, "",
                     fmt::format("input {} is {}, {}", quote(name),
                                 symbolic::to_short_string(shape), problem)});
    };
    try {
      element_count(shape);
      if (!std::ranges::all_of(shape, [&](Expr dim) {
            return ledger.record(ge(dim, 0), ConstraintKind::kRequirement, name);
          })) {
        report("illegal-size", "which has a negative dim");
      }
      const auto& declared = module.graph.inputs[i].type.dims;
      for (std::size_t k = 0; declared && k < std::min(shape.size(), declared->size()); ++k) {
        const std::optional<ValidSizes>& valid = (*declared)[k].valid;
        if (valid && !ledger.record(ge(shape[k], valid->min) &&
                                        (valid->max ? le(shape[k], *valid->max) : true),
                                    ConstraintKind::kRequirement, name)) {
          report("illegal-size", fmt::format("but the model was written for {} along axis {}",
                                             to_string(*valid), k));
        }
      }
    } catch (const SizeOverflowError&) {
      report("overflow", "whose element count overflows 64 bits");
    }
  }
}

}  // namespace

PassResult run_pass(std::shared_ptr<const Module> module, std::shared_ptr<symbolic::Scope> scope,
                    std::vector<Value> inputs, const Registry& registry,
                    const std::function<void(const RuleCall&)>& on_rule, padding::Runs* runs) {
  auto analysis = std::make_shared<Analysis>(std::move(module), std::move(scope));
  const Graph& graph = analysis->module->graph;
  Pass pass(*analysis, OpTable::of(registry), on_rule, runs);
  check_inputs(*analysis->module, inputs, pass.ledger());
  pass.run_graph(graph, std::move(inputs));
  for (const Node& node : graph.nodes) {
    for (const ValueId output : node.outputs) {
      try {
        if (output != kNoValue) pass.restate(analysis->values[static_cast<std::size_t>(output)]);
      } catch (const SizeOverflowError&) {
        // The formula as it stands is right too.
        continue;
      }
    }
  }
  return {std::move(analysis), std::move(pass.ledger().current())};
}

}  // namespace shapewright
