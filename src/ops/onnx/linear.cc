#include "ops/onnx/linear.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <set>
#include <span>
#include <string>
#include <utility>

#include "base/text.h"
#include "ops/families.h"
#include "ops/padding/moves.h"
#include "ops/padding/reduce.h"

namespace shapewright {
namespace {

using namespace padding;

void infer_matmul(OpContext& op) { op.set_shape(0, matmul_shape(op, op.shape(0), op.shape(1))); }

void infer_gemm(OpContext& op) {
  Shape shape = gemm_shape(op, 0, 1);
  op.expect_broadcast_to(2, shape);
  op.set_shape(0, std::move(shape));
}

void infer_det(OpContext& op) {
  const Shape& x = op.shape_of_min_rank(0, 2);
  op.same(x[x.size() - 2], x.back(), "the rows and columns");
  op.set_shape(0, slice_of(x, 0, x.size() - 2));
}

// A term of an equation, with its "..." as one dot.
std::string einsum_term(OpContext& op, std::string_view text) {
  std::string term(text);
  if (const std::size_t dots = term.find("..."); dots != std::string::npos) term.erase(dots, 2);
  const auto letters =
      std::ranges::count_if(term, [](unsigned char c) { return std::isalpha(c) != 0; });
  op.check(letters + (term.size() < text.size() ? 1 : 0) == std::ssize(term),
           "\"{}\" is not an Einsum term", text);
  return term;
}

struct Equation {
  std::vector<std::string> inputs;
  std::string output;
};

Equation equation_of(OpContext& op) {
  std::string text(op.required_attribute("equation", Attribute::Kind::kString).string);
  std::erase(text, ' ');
  const std::size_t arrow = text.find("->");
  Equation equation;
  std::map<char, int> uses;
  for (const std::string_view term : split(std::string_view(text).substr(0, arrow), ',')) {
    for (const char label : equation.inputs.emplace_back(einsum_term(op, term))) ++uses[label];
  }
  op.check(equation.inputs.size() == op.input_count(), "\"{}\" does not have {} operands", text,
           op.input_count());
  if (arrow != std::string::npos) {
    equation.output = einsum_term(op, std::string_view(text).substr(arrow + 2));
  } else {
    for (const auto& [label, count] : uses) {
      if (count == 1 || label == '.') equation.output += label;
    }
  }
  for (const char label : equation.output) {
    op.check(
        label == '.' || (uses.contains(label) && std::ranges::count(equation.output, label) == 1),
        "the output of \"{}\" has a new or repeated letter", text);
  }
  return equation;
}

// The dims of each label: several for the dot, and one for a letter.
std::map<char, Shape> einsum_dims(OpContext& op, const Equation& equation) {
  std::map<char, Shape> dims;
  for (std::size_t i = 0; i < equation.inputs.size(); ++i) {
    const std::string& term = equation.inputs[i];
    const bool has_dots = term.find('.') != std::string::npos;
    const Shape& shape =
        has_dots ? op.shape_of_min_rank(i, term.size() - 1) : op.shape(i, term.size());
    std::map<char, Shape> own;
    std::size_t axis = 0;
    for (const char label : term) {
      const std::size_t count = label == '.' ? shape.size() + 1 - term.size() : 1;
      const auto [entry, is_new] = own.try_emplace(label, slice_of(shape, axis, axis + count));
      if (!is_new) op.same(entry->second[0], shape[axis], "the dims of a diagonal");
      axis += count;
    }
    for (const auto& [label, part] : own) dims[label] = op.broadcast(dims[label], part);
  }
  return dims;
}

void infer_einsum(OpContext& op) {
  const Equation equation = equation_of(op);
  std::map<char, Shape> dims = einsum_dims(op, equation);
  Shape shape;
  for (const char label : equation.output) shape = concat(std::move(shape), dims[label]);
  op.set_shape(0, std::move(shape));
}

void pad_einsum(Context& pad) {
  const Equation equation = equation_of(pad.op);
  std::map<char, Shape> dims = einsum_dims(pad.op, equation);
  // Where each label's axes end, among the output's and then the summed ones.
  std::map<char, std::size_t> ends;
  std::size_t rank = 0;
  for (const char label : equation.output) ends[label] = rank += dims[label].size();
  Shape inner;
  for (const auto& [label, own] : dims) {
    if (ends.contains(label)) continue;
    inner = concat(std::move(inner), own);
    ends[label] = rank + inner.size();
  }
  std::vector<Operand> operands;
  for (const std::string& term : equation.inputs) {
    const State& state = pad.input(operands.size());
    Operand& operand = operands.emplace_back(Operand{&state});
    for (const char label : term) {
      for (std::size_t left = label == '.' ? state.axes.size() + 1 - term.size() : 1; left > 0;
           --left)
        operand.roles.push_back(static_cast<int>(ends[label] - left));
    }
  }
  pad.set(0, contract(pad, pad.shape(0), inner, std::move(operands)));
}

void pad_matmul(Context& pad) {
  pad.set(0, multiply(pad, pad.shape(0), pad.input(0), pad.input(1)));
}

// The dims that each letter stands for; the dot stands for all those under "...".
std::map<char, Shape> einsum_dims(CostContext& op, std::span<const std::string_view> terms) {
  std::map<char, Shape> dims;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const std::ptrdiff_t spare = std::ssize(op.input(i)) - std::ssize(terms[i]);
    std::ptrdiff_t axis = 0;
    for (const char label : terms[i]) {
      const std::ptrdiff_t count = label == '.' ? spare + 1 : 1;
      const Shape own =
          op.inner(i, axis, std::max<std::ptrdiff_t>(std::ssize(op.input(i)) - axis - count, 0));
      Shape& shared = dims[label];
      if (own.size() > shared.size()) shared.insert(shared.begin(), own.size() - shared.size(), 1);
      for (std::size_t k = 1; k <= own.size(); ++k) {
        if (shared[shared.size() - k] == 1) shared[shared.size() - k] = own[own.size() - k];
      }
      axis += std::max<std::ptrdiff_t>(count, 0);
    }
  }
  return dims;
}

// Operands are joined in pairs from the left, and a letter is summed out once nothing needs it.
Products cost_einsum(CostContext& op) {
  const Attribute* given = op.node().attribute("equation");
  std::string equation(given != nullptr ? given->string : "");
  std::erase(equation, ' ');
  for (std::size_t at = 0; (at = equation.find("...")) != std::string::npos;) equation.erase(at, 2);
  const std::size_t arrow = std::min(equation.find("->"), equation.size());
  const std::vector<std::string_view> terms =
      split(std::string_view(equation).substr(0, arrow), ',');
  if (terms.size() < 2) return cost_per_input(op);
  std::map<char, Shape> dims = einsum_dims(op, terms);

  Products products;
  std::set<char> held(terms[0].begin(), terms[0].end());
  std::size_t end = terms[0].size();
  for (const std::string_view term : std::span(terms).subspan(1)) {
    held.insert(term.begin(), term.end());
    Shape& product = products.emplace_back(1, 2);
    for (const char label : held)
      product.insert(product.end(), dims[label].begin(), dims[label].end());
    end += term.size() + 1;
    std::erase_if(held, [&](char label) {
      const bool is_implied =
          arrow == equation.size() && (label == '.' || std::ranges::count(equation, label) == 1);
      return !is_implied && equation.find(label, end) == std::string::npos;
    });
  }
  return products;
}

Products cost_det(CostContext& op) { return {times(1, op.input(0), {op.dim(0, -1)})}; }

constexpr auto kLinearRows = std::to_array<OpRow>({
    {"Det", 11, "X:T -> Y:T", infer_det, "*__ -> *", costing(cost_det)},
    {"Einsum", 12, "input:T more*:T -> output:T", infer_einsum, pad_einsum, costing(cost_einsum)},
    {"Gemm", 7, "A:T B:T C?:T -> Y:T", infer_gemm, pad_gemm, kMultiplies},
    {"MatMul", 1, "A:T B:T -> Y:T", infer_matmul, pad_matmul, kMultiplies},
});

}  // namespace

Shape matmul_shape(OpContext& op, const Shape& a, const Shape& b) {
  op.check(!a.empty() && !b.empty(), "it cannot multiply a scalar");
  const Expr rows_of_b = b[b.size() == 1 ? 0 : b.size() - 2];
  op.require(eq(a.back(), rows_of_b), "cannot multiply {} by {}: {} against {}", a, b, a.back(),
             rows_of_b);
  const auto batch = [](const Shape& x) {
    return slice_of(x, 0, std::max<std::size_t>(x.size(), 2) - 2);
  };
  Shape shape = op.broadcast(batch(a), batch(b));
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b.back());
  return shape;
}

Shape gemm_shape(OpContext& op, std::size_t a, std::size_t b) {
  Shape left = op.shape(a, 2);
  Shape right = op.shape(b, 2);
  if (op.flag("transA")) std::swap(left[0], left[1]);
  if (op.flag("transB")) std::swap(right[0], right[1]);
  return matmul_shape(op, left, right);
}

void pad_gemm(padding::Context& pad) {
  const Shape& shape = pad.shape(0);
  Operand a{&pad.input(0), {0, 2}};
  Operand b{&pad.input(1), {2, 1}};
  const bool turns_a = pad.op.flag("transA");
  if (turns_a) std::swap(a.roles[0], a.roles[1]);
  if (pad.op.flag("transB")) std::swap(b.roles[0], b.roles[1]);
  const State product = contract(pad, shape, {pad.op.shape(0)[turns_a ? 0 : 1]}, {a, b});
  std::vector terms{kept(product, 2)};
  if (pad.op.has(2)) terms.push_back(kept(pad.input(2), 2));
  pad.set(0, combine(pad, shape, terms, [](std::span<const Bounds> x) {
            return x.size() == 1 && x[0].is(0) ? x[0] : mix(x);
          }));
}

std::span<const OpRow> onnx_ops::linear() { return kLinearRows; }

}  // namespace shapewright
