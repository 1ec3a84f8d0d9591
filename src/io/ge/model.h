#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/ge/source.h"
#include "shapewright/dtype.h"

// The part of a model of CANN's Graph Engine that says what runs where, and on which tensors.

namespace shapewright::ge_ir {

using Ints = std::vector<std::int64_t>;

/// A single value is a list of one.
struct Attribute {
  std::string name;
  Ints ints;
  std::vector<std::string> strings;
};

struct Attributes {
  std::vector<Attribute> all;

  const Attribute* find(std::string_view name) const;
  /// Empty if there is none.
  std::string_view string(std::string_view name) const;
  std::optional<std::int64_t> integer(std::string_view name) const;
};

struct Port {
  DType dtype = DType::kUnknown;
  DType origin_dtype = DType::kUnknown;
  /// -1 is an unknown dim, and a lone -2 an unknown rank.
  Ints dims;
  std::optional<Ints> origin_dims;
  std::string format;
  std::string origin_format;
  /// The least and the greatest size of each dim in turn; -1 for no limit.
  Ints ranges;
};

struct Op {
  std::string name;
  std::string type;
  /// "<producer>:<port>" for each input, or "" if it is not connected. Without control edges.
  std::vector<std::string> edges;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<std::string> subgraphs;
  /// Only those for which is_kept().
  Attributes attributes;
};

struct Graph {
  std::string name;
  /// "<producer>:<port>". A graph that is not yet compiled may have these and no NetOutput.
  std::vector<std::string> outputs;
  std::vector<Op> ops;
};

struct Model {
  std::string name;
  Attributes attributes;
  /// The main graph, then its subgraphs.
  std::vector<Graph> graphs;
  /// How many models the file holds.
  std::int64_t parts = 1;
};

/// Whether an op's or a model's attribute is worth its memory. Most are compiler state.
bool is_kept(std::string_view attribute);

/// By the numbers in ge_ir.proto, which are neither ACL's nor ONNX's.
DType dtype_of(std::int64_t number);
/// "DT_FLOAT16" or "FLOAT16".
DType dtype_named(std::string_view name);

/// Bounds what a file can make a reader allocate: two bytes may stand for a whole port, and an
/// index for a long string.
class Allowance {
 public:
  explicit Allowance(const Source& source) : source_(&source) {}

  /// Throws FileError.
  void spend(std::size_t bytes) {
    if (bytes > left_) source_->fail("describes a graph of more than 1 GiB, without its weights");
    left_ -= bytes;
  }

  void refund(std::size_t bytes) { left_ += bytes; }

 private:
  const Source* source_;
  std::size_t left_ = std::size_t{1} << 30U;
};

/// Adds a finished op, without what nothing will ask for.
void add_op(Graph& graph, Op op, Allowance& allowance);

}  // namespace shapewright::ge_ir
