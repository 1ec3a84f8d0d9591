#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/cost.h"
#include "deploy/gears/binding.h"
#include "deploy/gears/search.h"
#include "symbolic/compile.h"
#include "symbolic/size_set.h"

namespace shapewright::gears {

/// A model's legal sizes and operation count, as functions of a size for each traffic column.
class GearedModel {
 public:
  /// Why sizes that are legal column by column are not legal together.
  enum class Fault : std::uint8_t {
    kNone,
    kTooLarge,  // as beyond `past + seq <= 2048`, where no larger sizes can help
    kOther,
  };

  /// `inference` has no errors, and must outlive this. Throws UsageError.
  GearedModel(const InferResult& inference, std::span<const TrafficColumn> columns);

  const InferResult& inference() const { return inference_; }
  const Binding& binding() const { return binding_; }
  const OperationCount& operation_count() const { return operations_; }
  /// Those that the requirements on the column's symbol alone allow.
  const symbolic::SizeSet& legal_sizes(std::size_t column) const { return legal_[column]; }

  /// Whether the model runs a request of these sizes, as a Session decides it. Unlike a gear, a
  /// request may have a size of 0.
  bool takes(std::span<const std::int64_t> sizes);
  Fault fault(std::span<const std::int64_t> sizes);
  /// Raises each column that is tied to others to what those demand.
  void follow_ties(std::span<std::int64_t> sizes);
  std::optional<double> operations(std::span<const std::int64_t> sizes);
  /// Every input symbol.
  Dims dims(std::span<const std::int64_t> sizes);

 private:
  void add_condition(Condition condition, std::vector<Expr>& limits, std::vector<Expr>& others);
  std::int64_t column_of(std::size_t symbol) const;
  void evaluate_at(std::span<const std::int64_t> sizes);
  std::int64_t result(std::size_t index) const { return registers_[program_.results[index]]; }

  const InferResult& inference_;
  Binding binding_;
  OperationCount operations_;
  std::vector<symbolic::SizeSet> legal_;
  // Gives the input symbols, the ties' values, the limits and the other conditions, in that order.
  symbolic::Compiled program_;
  std::size_t first_limit_ = 0;
  std::size_t first_other_ = 0;
  Sizes registers_;
  // Gives the conditions on a request.
  symbolic::Compiled request_program_;
  Sizes request_registers_;
  Sizes open_sizes_;
};

}  // namespace shapewright::gears
