#include <algorithm>
#include <ranges>
#include <utility>

#include "ops/nature.h"
#include "transform/cloner.h"
#include "transform/simplify.h"

// What can be settled before any run: branches, loops and arithmetic on sizes.

namespace shapewright::transform {
namespace {

constexpr std::int64_t kMostUnrolledNodes = 20'000;
constexpr std::int64_t kMostNodes = 500'000;

const Graph& subgraph(const Patch& p, std::string_view name) {
  const Attribute* attribute = p.node.attribute(name);
  need(attribute != nullptr && attribute->graph, "it lacks its subgraph");
  return *attribute->graph;
}

std::optional<std::int64_t> number(const Patch& p, ValueId id) {
  const std::optional<Ints> values = p.survey.integers(id);
  return values && values->size() == 1 ? std::optional((*values)[0]) : std::nullopt;
}

// Through an Identity, since a nested subgraph may read the value under the name that it has.
void pass_on(Patch& p, std::size_t output, ValueId id) {
  if (!p.wants(output)) return;
  const ValueKind kind = p.survey.value(p.node.outputs[output]).kind;
  need(kind == ValueKind::kTensor || p.opset >= (kind == ValueKind::kSequence ? 14 : 16),
       "at this opset, Identity passes on only tensors");
  p.give(output, p.op("Identity", {p.term(id)}));
}

void inline_branch(Patch& p) {
  const std::optional<std::int64_t> condition = number(p, p.in(0).id);
  if (!condition) return;
  const Graph& branch = subgraph(p, *condition != 0 ? "then_branch" : "else_branch");
  Cloner cloner{p.draft};
  cloner.append(branch, p.added);
  for (std::size_t o = 0; o < branch.outputs.size(); ++o)
    pass_on(p, o, cloner.read(branch.outputs[o].value));
  p.rule = "inline-branch";
  p.detail = *condition != 0 ? "its condition is always true" : "its condition is always false";
}

bool draws_at_random(const Patch& p, const Node& node) {
  const Nature nature = nature_of(node);
  if (!nature.has(trait::kRandomInTraining))
    return nature.has(trait::kRandom) || node.attribute("seed") != nullptr;
  return std::ranges::any_of(node.inputs, [&](ValueId id) {
    return p.survey.dtype(id) == DType::kBool && number(p, id) != 0;
  });
}

// Copies a body once for each turn, but its constants only once.
class Unroller {
 public:
  Unroller(Patch& p, const Graph& body, std::int64_t turns) : p_(p), body_(body), shared_{p.draft} {
    std::int64_t size = 1;
    for_each_node(body, [&](const Node& node) {
      ++size;
      // Each copy would start the generator afresh.
      need(turns < 2 || !draws_at_random(p, node),
           "unrolling it would change the random numbers that its body draws");
    });
    need(turns <= kMostUnrolledNodes / size && p.draft.module.node_count < kMostNodes,
         "unrolling it would add over 20,000 nodes");
    Graph constants{.initializers = body.initializers};
    for (const Node& node : body.nodes) {
      const bool is_constant = node.op == "Constant" && node.domain.empty();
      (is_constant ? constants : rest_).nodes.push_back(node);
    }
    shared_.append(constants, p.added);
    p.rule = "unroll-loop";
    p.detail = std::to_string(turns) + (turns == 1 ? " turn" : " turns");
  }

  std::vector<ValueId> turn(const std::vector<ValueId>& inputs) {
    need(inputs.size() == body_.inputs.size(), "its body takes other inputs than it gives");
    Cloner cloner = shared_;
    cloner.prefix = std::string(p_.node.name) + "/" + std::to_string(turn_++) + "/";
    for (std::size_t i = 0; i < inputs.size(); ++i)
      cloner.values[body_.inputs[i].value] = inputs[i];
    cloner.append(rest_, p_.added);
    std::vector<ValueId> outputs;
    for (const Declaration& output : body_.outputs) outputs.push_back(cloner.read(output.value));
    return outputs;
  }

 private:
  Patch& p_;
  const Graph& body_;
  Cloner shared_;
  Graph rest_;
  std::int64_t turn_ = 0;
};

// Whether the body's condition is true whenever the one that it was given is.
bool goes_on(const Patch& p, const Graph& body) {
  ValueId id = body.outputs[0].value;
  for (const Node& node : std::views::reverse(body.nodes)) {
    if (node.op == "Identity" && node.outputs == std::vector{id} && !node.inputs.empty())
      id = node.inputs[0];
  }
  return id == body.inputs[1].value || number(p, id) == 1;
}

// The body's copy of a counter or a condition has the rank that the body declares.
ValueId scalar_for(Patch& p, const Declaration& input, DType dtype, std::int64_t value) {
  const bool is_list = input.type.dims && input.type.dims->size() == 1;
  return p.constant(p.tensor(dtype, is_list ? Ints{1} : Ints(), {value})).id;
}

void unroll_loop(Patch& p) {
  const Graph& body = subgraph(p, "body");
  need(p.node.inputs.size() >= 2 && body.inputs.size() == p.node.inputs.size() &&
           body.outputs.size() + 1 >= body.inputs.size(),
       "its body takes other inputs than it gives");
  need((!p.has(1) || number(p, p.in(1).id) == 1) && goes_on(p, body),
       "a condition may end it early, so it cannot be unrolled");
  const std::optional<std::int64_t> turns = number(p, p.optional(0).id);
  need(turns.has_value(), "its number of turns varies; if sizes decide it, --dims fixes it");
  Unroller unroller(p, body, std::max<std::int64_t>(*turns, 0));
  std::vector<ValueId> state = p.node.inputs;
  const std::size_t carried = state.size() - 2;
  std::vector<std::vector<Term>> stacks(body.outputs.size() - 1 - carried);
  state[1] = scalar_for(p, body.inputs[1], DType::kBool, 1);
  for (std::int64_t turn = 0; turn < *turns; ++turn) {
    state[0] = scalar_for(p, body.inputs[0], DType::kInt64, turn);
    const std::vector<ValueId> outputs = unroller.turn(state);
    for (std::size_t i = 0; i < carried; ++i) state[2 + i] = outputs[1 + i];
    for (std::size_t i = 0; i < stacks.size(); ++i)
      stacks[i].push_back(p.unsqueeze(p.term(outputs[1 + carried + i]), {0}));
  }
  for (std::size_t i = 0; i < carried; ++i) pass_on(p, i, state[2 + i]);
  for (std::size_t i = 0; i < stacks.size(); ++i) {
    if (p.wants(carried + i)) p.give(carried + i, p.concat(stacks[i], 0));
  }
}

void unroll_scan(Patch& p) {
  const Graph& body = subgraph(p, "body");
  const std::int64_t scanned = p.integer("num_scan_inputs");
  need(scanned >= 1 && scanned <= std::ssize(p.node.inputs), "it scans no input");
  const std::size_t carried = p.node.inputs.size() - static_cast<std::size_t>(scanned);
  need(body.outputs.size() >= carried, "its body gives too few outputs");
  const auto at = [&](std::string_view name, std::size_t i) {
    return i < p.list(name).size() ? p.list(name)[i] : 0;
  };
  const std::optional<std::int64_t> turns = p.size(p.in(carried), at("scan_input_axes", 0));
  need(turns.has_value(), "its number of turns varies; if sizes decide it, --dims fixes it");
  Unroller unroller(p, body, *turns);
  std::vector<ValueId> state = p.node.inputs;
  std::vector<std::vector<Term>> stacks(body.outputs.size() - carried);
  for (std::int64_t turn = 0; turn < *turns; ++turn) {
    for (std::size_t i = 0; carried + i < state.size(); ++i) {
      const Term index = p.index(at("scan_input_directions", i) != 0 ? *turns - 1 - turn : turn);
      state[carried + i] =
          p.op("Gather", {p.in(carried + i), index}, {{"axis", at("scan_input_axes", i)}}).id;
    }
    const std::vector<ValueId> outputs = unroller.turn(state);
    std::copy_n(outputs.begin(), carried, state.begin());
    for (std::size_t i = 0; i < stacks.size(); ++i)
      stacks[i].push_back(p.unsqueeze(p.term(outputs[carried + i]), {at("scan_output_axes", i)}));
  }
  for (std::size_t i = 0; i < carried; ++i) pass_on(p, i, state[i]);
  for (std::size_t i = 0; i < stacks.size(); ++i) {
    if (at("scan_output_directions", i) != 0) std::ranges::reverse(stacks[i]);
    if (p.wants(carried + i)) p.give(carried + i, p.concat(stacks[i], at("scan_output_axes", i)));
  }
}

// Null unless the value is the same on every run.
std::shared_ptr<const Constant> settled(Patch& p, ValueId id) {
  const Value& value = p.survey.value(id);
  const std::optional<Ints> dims = value.shape ? constant_dims(*value.shape) : std::nullopt;
  if (!dims) return nullptr;
  if (value.dtype == DType::kFloat32 || value.dtype == DType::kFloat64) {
    const auto reals = p.survey.reals(id);
    return reals ? p.real_tensor(value.dtype, *dims, *reals) : nullptr;
  }
  const auto integers = is_readable(value.dtype) ? p.survey.integers(id) : std::nullopt;
  return integers ? p.tensor(value.dtype, *dims, *integers) : nullptr;
}

}  // namespace

void flatten_control_flow(Patch& p) {
  if (!p.node.domain.empty() || p.opset < 11) return;
  if (p.node.op == "If") inline_branch(p);
  if (p.node.op == "Loop") unroll_loop(p);
  if (p.node.op == "Scan") unroll_scan(p);
}

void fold_shape(Patch& p, std::unordered_set<ValueId>& derived) {
  const Node& node = p.node;
  const auto is_derived = [&](ValueId id) { return id != kNoValue && derived.contains(id); };
  if (p.opset < 11 || !node.domain.empty() ||
      (!nature_of(node).has(trait::kReadsShape) && std::ranges::none_of(node.inputs, is_derived))) {
    return;
  }
  derived.insert(node.outputs.begin(), node.outputs.end());
  std::vector<std::shared_ptr<const Constant>> results(node.outputs.size());
  for (std::size_t o = 0; o < results.size(); ++o) {
    if (!p.wants(o)) continue;
    results[o] = settled(p, node.outputs[o]);
    if (!results[o]) return;
  }
  for (std::size_t o = 0; o < results.size(); ++o) {
    if (results[o]) p.give(o, p.constant(std::move(results[o])));
  }
}

}  // namespace shapewright::transform
