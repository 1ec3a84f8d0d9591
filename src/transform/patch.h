#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/attributes.h"
#include "graph/builder.h"
#include "io/onnx/draft.h"
#include "transform/survey.h"

namespace shapewright::transform {

using Ints = std::vector<std::int64_t>;
using onnx::Draft;

class Patch;

/// A patch adds no node to a model of an older opset.
inline constexpr std::int64_t kOldestSpelledOpset = 11;

/// Thrown by a rule that has no exact form for its node. The text says why.
class Cannot : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws Cannot unless the condition holds.
void need(bool condition, std::string_view otherwise);

/// A tensor within a patch. The default is an input that is left out.
struct Term {
  Patch* patch = nullptr;
  ValueId id = kNoValue;
  DType dtype = DType::kUnknown;

  explicit operator bool() const { return id != kNoValue; }
};

Term operator+(Term a, Term b);
Term operator-(Term a, Term b);
Term operator*(Term a, Term b);
Term operator/(Term a, Term b);
Term operator+(Term a, double b);
Term operator*(Term a, double b);
Term operator/(Term a, double b);

void set_input(Node& node, std::size_t index, Term term);

/// The nodes that are to take the place of one. A rule reads the old node and adds new ones, which
/// are spelled as the opset requires. Whatever is missing or unknown throws Cannot.
///
/// To replace several nodes, a rule matches them from the last and reads the inputs of the first.
/// The others go when nothing else needs them.
class Patch {
 public:
  /// The model's inputs by name, with those that patches have asked for.
  using Inputs = std::map<std::string, Declaration>;

  Patch(Draft& model, const Survey& facts, const Node& old, std::int64_t version, Inputs& inputs,
        bool is_in_main_graph)
      : draft(model),
        survey(facts),
        node(old),
        opset(version),
        inputs_(inputs),
        is_in_main_graph_(is_in_main_graph) {}

  Draft& draft;
  const Survey& survey;
  const Node& node;
  const std::int64_t opset;

  /// For the report; a patch without a rule is not listed.
  std::string_view rule;
  std::string detail;
  bool is_exact = true;
  /// What has been added so far.
  Graph added;

  /// Runtimes keep the steps of a float16 operator in float32, where they do not overflow. After
  /// this call in() gives float16 inputs as float32, and give() casts the results back.
  void widen();

  /// Whether the pattern ends in the node's first output.
  bool matches(const Pattern& pattern) const;
  bool has(std::size_t input) const { return has_input(node, input); }
  Term in(std::size_t input);
  Term optional(std::size_t input);
  Term term(ValueId id);
  /// Whether anything reads this output.
  bool wants(std::size_t output) const;
  std::int64_t integer(std::string_view name, std::int64_t fallback = 0) const {
    return int_attribute(node, name, fallback);
  }
  float real(std::string_view name, float fallback) const {
    return real_attribute(node, name, fallback);
  }
  std::string_view text(std::string_view name, std::string_view fallback = {}) const {
    return string_attribute(node, name, fallback);
  }
  const Ints& list(std::string_view name) const { return ints_attribute(node, name); }

  // Of the old graph's tensors. Negative axes count from the end.
  DType dtype(Term x) const;
  std::int64_t rank(Term x) const;
  std::optional<Expr> dim(Term x, std::int64_t axis) const;
  std::optional<std::int64_t> size(Term x, std::int64_t axis) const;
  /// The same as a tensor of one element.
  Term size_term(Term x, std::int64_t axis);

  /// A node with one output, whose dtype is that of its data.
  Term op(std::string_view type, const std::vector<Term>& inputs,
          std::initializer_list<Setting> settings = {});
  /// Adds an edited copy of the old node.
  void add(Node edited);
  /// The same, with a new tensor in place of its first output.
  Term add_inner(Node edited);
  Term fresh(std::string_view suffix, DType dtype);
  void give(std::size_t output, Term value);
  /// The model's input of this name, which is added unless it is there.
  Term model_input(const std::string& name, const DeclaredType& type);
  /// Adds an output to the model. The name gets a suffix if it is taken.
  void model_output(std::string_view name, Term value, DeclaredType type);

  std::shared_ptr<const Constant> tensor(DType dtype, const Ints& dims, const Ints& values);
  std::shared_ptr<const Constant> real_tensor(DType dtype, const Ints& dims,
                                              const std::vector<double>& values);
  Term constant(std::shared_ptr<const Constant> value);
  Term ints(const Ints& values);
  Term index(std::int64_t value);
  Term reals(DType dtype, const Ints& dims, const std::vector<double>& values);
  /// A scalar of the dtype of `x`.
  Term like(Term x, double value);

  Term cast(Term x, DType to);
  Term reshape(Term x, const Ints& dims);
  Term transpose(Term x, const Ints& perm);
  Term unsqueeze(Term x, const Ints& axes);
  Term squeeze(Term x, const Ints& axes);
  Term slice(Term x, std::int64_t axis, std::int64_t start, std::int64_t end,
             std::int64_t step = 1);
  Term concat(const std::vector<Term>& parts, std::int64_t axis);
  Term reduce(std::string_view type, Term x, const Ints& axes, bool keep_dims = true);
  /// 0 up to a count that is a tensor of one element.
  Term range(Term count);

  /// Connects what was given to the old node's outputs. False if the rule did nothing.
  bool finish();

 private:
  Term add_new(Node fresh_node, DType dtype);
  Term with_axes(std::string_view type, Term x, const Ints& axes, std::int64_t input_since);
  /// The old graph's tensor that `x` is, or is the float32 copy of.
  ValueId original(Term x) const;

  Inputs& inputs_;
  bool is_in_main_graph_;
  ValueId first_new_ = static_cast<ValueId>(draft.module.value_names.size());
  std::unordered_map<ValueId, ValueId> given_;
  bool is_wide_ = false;
  /// By input.
  std::unordered_map<std::size_t, Term> widened_;
};

}  // namespace shapewright::transform
