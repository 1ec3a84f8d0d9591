#include "opkit/sweep/rule_check.h"

#include "kernels/as_numbers.h"
#include "opkit/sweep/attributes.h"
#include "opkit/sweep/ruling.h"
#include "tensor/dtype.h"

namespace shapewright::opkit::test {
namespace {

std::vector<RuledInput> ruled_inputs(const Call& call) {
  std::vector<RuledInput> inputs;
  for (const Operand& operand : call.inputs) {
    RuledInput& input =
        inputs.emplace_back(RuledInput{Shape(operand.shape.begin(), operand.shape.end())});
    if (operand.data == nullptr || !is_integer(operand.dtype)) continue;
    input.integers.emplace();
    const std::vector<double> numbers = numbers_of({operand.data, operand.dtype, operand.shape});
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      // A double does not hold every integer of 64 bits.
      input.integers->emplace_back(bit_width(operand.dtype) == 64
                                       ? static_cast<const std::int64_t*>(operand.data)[k]
                                       : static_cast<std::int64_t>(numbers[k]));
    }
  }
  return inputs;
}

}  // namespace

std::optional<Diagnostic> RuleCheck::run(const Case& test, bool was_taken) {
  const Description& op = test.suite->op;
  if (rules_.empty() || !op.has_infer_shape) return std::nullopt;
  const Arguments arguments = make_arguments(test, Data::kForHost);
  const Call& call = arguments.call;
  const std::optional<Ruling> ruling = apply_rules(rules_, op, call, ruled_inputs(call));
  if (!ruling) return std::nullopt;
  checked_.insert(ruling->rule);
  if (const Ruling::Requirement* broken = ruling->broken(); broken != nullptr && was_taken)
    return wrong_rule(*ruling, op, call, "needs " + broken->text + ", but the operator takes them");

  const Inferred inferred = infer_with_bounds(built_, op, call);
  std::string setting = op.type + " " + test.target->dtypes.name;
  for (const auto& [name, value] : test.attributes) setting += " " + attribute_json(value);
  if (inferred.ok()) taken_.insert(setting);
  // A rule speaks of shapes, and need not know which attributes are refused.
  if (!inferred.ok() && !(inferred.refused && taken_.contains(setting))) return std::nullopt;
  return contradiction(*ruling, op, call, inferred);
}

}  // namespace shapewright::opkit::test
