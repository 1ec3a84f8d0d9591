#include "ops/onnx/linear.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <utility>

#include "base/text.h"
#include "ops/families.h"

namespace shapewright {
namespace {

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

void infer_einsum(OpContext& op) {
  std::string equation(op.required_attribute("equation", Attribute::Kind::kString).string);
  std::erase(equation, ' ');
  const std::size_t arrow = equation.find("->");
  const std::vector<std::string_view> terms =
      split(std::string_view(equation).substr(0, arrow), ',');
  op.check(terms.size() == op.input_count(), "\"{}\" does not have {} operands", equation,
           op.input_count());

  // The dot stands for several dims, and a letter for one.
  std::map<char, Shape> dims;
  std::map<char, int> uses;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const std::string term = einsum_term(op, terms[i]);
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
      ++uses[label];
    }
    for (const auto& [label, part] : own) dims[label] = op.broadcast(dims[label], part);
  }

  std::string output;
  if (arrow != std::string::npos) {
    output = einsum_term(op, std::string_view(equation).substr(arrow + 2));
  } else {
    for (const auto& [label, count] : uses) {
      if (count == 1 || label == '.') output += label;
    }
  }
  Shape shape;
  for (const char label : output) {
    op.check(label == '.' || (uses.contains(label) && std::ranges::count(output, label) == 1),
             "the output of \"{}\" has a new or repeated letter", equation);
    shape = concat(std::move(shape), dims[label]);
  }
  op.set_shape(0, std::move(shape));
}

constexpr auto kRows = std::to_array<OpRow>({
    {"Det", 11, "X:T -> Y:T", infer_det},
    {"Einsum", 12, "input:T more*:T -> output:T", infer_einsum},
    {"Gemm", 7, "A:T B:T C?:T -> Y:T", infer_gemm},
    {"MatMul", 1, "A:T B:T -> Y:T", infer_matmul},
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

std::span<const OpRow> onnx_ops::linear() { return kRows; }

}  // namespace shapewright
