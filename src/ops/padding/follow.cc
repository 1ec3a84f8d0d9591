#include "ops/padding/follow.h"

#include <algorithm>
#include <stdexcept>
#include <unordered_set>
#include <utility>

#include "ops/padding/context.h"
#include "ops/padding/layout.h"
#include "ops/padding/masked_rows.h"
#include "ops/padding/positions.h"
#include "ops/padding/roles.h"
#include "symbolic/algebra.h"
#include "symbolic/real.h"

namespace shapewright::padding {
namespace {

void add_captures(const Graph& graph, std::unordered_set<ValueId>& own,
                  std::vector<ValueId>& read) {
  for (const Declaration& input : graph.inputs) own.insert(input.value);
  for (const Initializer& initializer : graph.initializers) own.insert(initializer.value);
  for (const Node& node : graph.nodes) {
    own.insert(node.outputs.begin(), node.outputs.end());
    read.insert(read.end(), node.inputs.begin(), node.inputs.end());
    for (const Attribute& attribute : node.attributes) {
      if (attribute.graph) add_captures(*attribute.graph, own, read);
    }
  }
  for (const Declaration& output : graph.outputs) read.push_back(output.value);
}

// The node's inputs, and what its subgraphs read from around them.
std::vector<Value*> sources_of(OpContext& op, std::span<Value> values) {
  std::vector<Value*> sources;
  for (std::size_t i = 0; i < op.input_count(); ++i) {
    if (op.has(i)) sources.push_back(&op.input(i));
  }
  std::unordered_set<ValueId> own;
  std::vector<ValueId> read;
  for (const Attribute& written : op.node().attributes) {
    const Attribute* attribute = op.host().resolve(written);
    if (attribute != nullptr && attribute->graph) add_captures(*attribute->graph, own, read);
  }
  for (const ValueId id : read) {
    if (id == kNoValue || own.contains(id)) continue;
    if (Value& value = values[static_cast<std::size_t>(id)]; !value.is_absent)
      sources.push_back(&value);
  }
  return sources;
}

bool is_identical(Value* value) {
  return value->constant != nullptr || state_of(*value)->is_identical();
}

// A shape rule names the elements that it cannot work out.
void trust_elements(Runs& runs, const Value& value) {
  if (!value.elements || value.constant != nullptr) return;
  for (const Expr element : *value.elements) {
    if (const symbolic::Atom* atom = symbolic::as_atom(element, symbolic::Opcode::kSymbol))
      runs.trust(atom->summary.first_symbol);
  }
}

Bounds element_bounds(Runs& runs, Expr element, DType dtype) {
  if (!is_float(dtype)) return between(runs, element, element);
  if (const std::optional<double> number = symbolic::Real{element}.constant())
    return Bounds::of(*number);
  return bounds_of(symbolic::declared_range(element, true));
}

// What inference knows of an output's contents may settle it, whatever it was computed from.
std::optional<State> from_formulas(Context& pad, const Value& value) {
  Runs& runs = pad.runs;
  if (!value.shape) return std::nullopt;
  const auto is_followed = [&](Expr e) { return runs.is_followed(e); };
  if (value.elements && std::ranges::all_of(*value.elements, is_followed)) {
    std::optional<Bounds> bounds;
    for (const Expr element : *value.elements) {
      if (is_float(value.dtype) ? runs.padded(element) != element : !runs.is_same(element))
        return lost(pad.here("gives a value that depends on the padded size", Cause::Kind::kSize));
      const Bounds own = element_bounds(runs, element, value.dtype);
      bounds = join(bounds.value_or(own), own);
    }
    State state = identical(value, bounds.value_or(Bounds()));
    if (value.pattern && value.pattern->ramp) {
      state.term = term::ramp(*value.pattern->ramp);
    } else if (value.elements->size() == 1 && !is_float(value.dtype) && !bounds->is_point()) {
      state.term = term::size(value.elements->at(0));
    }
    return state;
  }
  if (value.pattern && value.pattern->ramp && runs.is_same(*value.pattern->ramp))
    return from_ramp(runs, *value.shape, *value.pattern->ramp);
  return std::nullopt;
}

void inherit(Context& pad, std::span<Value* const> sources) {
  constexpr std::size_t kMostUnread = 256;
  for (Value* source : sources) {
    const State& read = *state_of(*source);
    pad.fills_read |= fills_read(read);
    for (const Constant* weights : read.unread) {
      if (std::ranges::count(pad.unread, weights) == 0) pad.unread.push_back(weights);
    }
  }
  if (pad.unread.size() <= kMostUnread) return;
  std::erase_if(pad.unread, [&](const Constant* each) { return !pad.runs.holds_mask(*each); });
  if (!pad.unread.empty()) pad.unread.resize(1);
}

// Gives why the outputs that the roles did not set are lost.
CausePtr apply_roles(Context& pad, const AxisRoles& roles) {
  const auto unknown = [&](std::string_view why) { return pad.here(why, Cause::Kind::kUnknown); };
  try {
    if (roles.rule != nullptr) {
      roles.rule(pad);
    } else if (!roles.letters.empty()) {
      follow_letters(pad, roles.letters);
    } else {
      give_up("has no axis roles, so what padding does to it is not known");
    }
    pad.check_other_inputs();
    return nullptr;
  } catch (const Stop& stop) {
    return pad.placed(stop.cause);
  } catch (const RuleStop&) {
    return unknown("has shapes that are not known");
  } catch (const Error&) {
    return unknown("has sizes that are too large to follow");
  } catch (const std::out_of_range&) {
    return unknown("has ranks that are not followed");
  }
}

// A loss further up explains more than this node's ignorance does.
CausePtr first_loss(std::span<Value* const> sources, CausePtr own) {
  if (own->kind != Cause::Kind::kUnknown) return own;
  for (Value* source : sources) {
    const CausePtr& cause = source->padding ? source->padding->lost : nullptr;
    if (cause && cause->kind != Cause::Kind::kSize && !cause->node.empty()) return cause;
  }
  return own;
}

}  // namespace

void follow_node(Runs& runs, OpContext& op, const AxisRoles& roles, std::span<Value> values,
                 std::size_t first_symbol) {
  const std::vector<Value*> sources = sources_of(op, values);
  bool all_identical = true;
  for (Value* source : sources) {
    if (is_identical(source)) trust_elements(runs, *source);
    all_identical = all_identical && is_identical(source);
  }
  const bool is_random = roles.rule == by_chance;
  const std::size_t symbols = op.host().ledger().scope().symbols().size();
  for (std::size_t s = first_symbol; all_identical && !is_random && s < symbols; ++s)
    runs.trust(static_cast<std::int32_t>(s));

  Context pad(runs, op);
  std::vector<std::size_t> open;
  for (std::size_t o = 0; o < op.output_count(); ++o) {
    Value& output = op.output(o);
    if (!op.wants(o) || output.constant != nullptr) continue;
    std::optional<State> state;
    try {
      state = from_formulas(pad, output);
    } catch (const Stop& stop) {
      state = lost(pad.placed(stop.cause));
    } catch (const Error&) {
      state.reset();
    }
    if (!state) open.push_back(o);
    output.padding = state ? std::make_shared<const State>(*std::move(state)) : nullptr;
  }
  if (open.empty()) return;

  inherit(pad, sources);
  const CausePtr failure = apply_roles(pad, roles);
  for (const std::size_t o : open) {
    Value& output = op.output(o);
    output.padding = failure ? nullptr : pad.outputs()[o];
    if (all_identical && !is_random && !(output.padding && output.padding->is_identical())) {
      State same = identical(output);
      same.unread = pad.unread;
      output.padding = std::make_shared<const State>(std::move(same));
    } else if (!output.padding) {
      output.padding = std::make_shared<const State>(lost(first_loss(
          sources, failure
                       ? failure
                       : pad.here("has an output that is not followed", Cause::Kind::kUnknown))));
    }
    if (runs.follows_layout)
      output.padding =
          std::make_shared<const State>(laid_out(pad, sources, output, *output.padding));
  }
}

}  // namespace shapewright::padding
