#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/padding.h"
#include "shapewright/tensor.h"

namespace shapewright {

namespace program {
struct PlanData;
}

struct PlanInput {
  std::string name;
  DType dtype = DType::kUnknown;
  /// Each dim as a number or a formula.
  std::vector<std::string> shape;
  /// What it is padded with; empty if it never is.
  std::optional<double> fill;
  /// Its fill hides the padding, which works only for a row that is not all fill.
  bool is_mask = false;
};

struct PlanOutput {
  std::string name;
  DType dtype = DType::kUnknown;
  /// Empty if the rank is unknown.
  std::optional<std::vector<std::string>> shape;
  OutputPadding padding;
};

struct PlanGear {
  /// The size of each of the plan's symbols.
  Dims dims;
  /// Of one run, in any unit. A request goes to the gear of least cost that holds it.
  double cost = 0;
  std::vector<Sizes> inputs;
  /// -1 for a dim that only a run can tell, and empty for an unknown rank.
  std::vector<std::optional<Sizes>> outputs;
};

/// All that a Session needs to know of a model, from make_plan() or a file. It is read-only, and
/// copies share it.
class Plan {
 public:
  /// Both throw FileError for what is no plan, is damaged, or comes from a newer release.
  static Plan load(const std::string& path);
  static Plan from_bytes(std::string_view bytes);

  /// The file appears whole or not at all. Throws FileError.
  void save(const std::string& path) const;
  std::string to_bytes() const;

  /// In the model's order.
  const std::vector<PlanInput>& inputs() const;
  const std::vector<PlanOutput>& outputs() const;
  /// None, if every request is for a dynamic backend.
  const std::vector<PlanGear>& gears() const;
  /// The input sizes that vary.
  const std::vector<std::string>& symbols() const;
  /// Those that may be padded. A request must match a gear in the others.
  const std::vector<std::string>& pad() const;
  /// The words that make ATC build these gears, with --input_shape.
  const std::vector<std::string>& atc_flags() const;
  /// The chip and the precision mode that it was made for; empty if no chip was named.
  const std::string& soc() const;
  const std::string& precision_mode() const;
  /// Of the model file's bytes.
  const std::string& fingerprint() const;
  /// Throws FileError unless the plan was made from a file with these contents, and the external
  /// weights that it relies on are as they were.
  void check_model(const std::string& path) const;

 private:
  friend struct PlanAccess;

  explicit Plan(std::shared_ptr<const program::PlanData> data) : data_(std::move(data)) {}

  std::shared_ptr<const program::PlanData> data_;
};

}  // namespace shapewright
