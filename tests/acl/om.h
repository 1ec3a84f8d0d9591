#pragma once

#include <cstddef>
#include <cstdint>
#include <istream>
#include <optional>
#include <string>
#include <vector>

// The stand-in's ".om" is text. DTYPE, LABEL and LAYOUT are numbers of aclDataType and aclFormat.
//
//   input NAME DTYPE DIMS                  DIMS such as -1,3,1~8, or "scalar"
//   gears batch|image|dims VALUES...       each VALUES such as 16,32
//   order NAME...                          of --input_shape; by default every input
//   hidden INDEX                           of the gear input; by default it is last
//   dynamic                                a shape varies inside the graph
//   output NAME FUNCTION INPUT LABEL LAYOUT
//
// FUNCTION is `copy`, or for float32 `negate`, `sum` (over the last axis) or `positives`.

namespace stand_in {

using Dims = std::vector<std::int64_t>;
using Bytes = std::vector<unsigned char>;

struct Input {
  std::string name;
  int dtype = 0;
  /// -1 where it varies.
  Dims dims;
  Dims least;
  /// -1 for no bound.
  Dims most;
};

struct Output {
  std::string name;
  std::string function;
  std::size_t input = 0;
  int label = 0;
  int layout = 0;
};

struct Array {
  Dims dims;
  Bytes bytes;
};

struct Om {
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  /// Empty without gears.
  std::string mode;
  std::vector<Dims> gears;
  std::vector<std::size_t> order;
  std::optional<std::size_t> hidden;
  bool varies_inside = false;

  bool is_range() const;
  /// The dims of each input in a gear.
  std::vector<Dims> shapes(std::size_t gear) const;
  /// The dims of the inputs in `order`, joined.
  Dims joined(const std::vector<Dims>& each) const;
  std::size_t largest_gear() const;
  /// As stored, with -1 for what `input` or the data leaves open.
  Dims output_dims(const Output& output, const Dims& input) const;
  Array compute(const Output& output, const Array& input) const;
};

/// Empty if the text is no model.
std::optional<Om> read_om(std::istream& text);
/// 0 if a dim is open.
std::size_t size_in_bytes(int dtype, const Dims& dims);

}  // namespace stand_in
