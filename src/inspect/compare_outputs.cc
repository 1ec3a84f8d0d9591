#include <algorithm>
#include <unordered_map>

#include <fmt/core.h>

#include "base/text.h"
#include "inspect/compare.h"
#include "inspect/terms.h"

namespace shapewright::inspection {
namespace {

// A dim that varies on either side may be anything.
bool may_be_equal(const StoredShape& a, const StoredShape& b) {
  return !a || !b || std::ranges::equal(*a, *b, [](std::int64_t x, std::int64_t y) {
    return x < 0 || y < 0 || x == y;
  });
}

// "<node>:<port>" for each output that a node makes, by its name.
std::unordered_map<std::string_view, std::string> ports_of(const Module& module) {
  std::unordered_map<std::string_view, std::string> ports;
  for (const Declaration& output : module.graph.outputs) ports[module.name_of(output.value)];
  for (const Node& node : module.graph.nodes) {
    for (std::size_t port = 0; port < node.outputs.size(); ++port) {
      if (node.outputs[port] == kNoValue) continue;
      const auto found = ports.find(module.name_of(node.outputs[port]));
      if (found != ports.end()) found->second = fmt::format("{}:{}", node.name, port);
    }
  }
  return ports;
}

// ATC calls an ONNX output "<op>:<port>:<name>", and fusion may change the op. True if a name is
// there, be it the model's or not.
bool carries_name(std::string_view name) {
  const std::size_t colon = name.rfind(':');
  return !name.empty() &&
         (colon == std::string_view::npos || !parse_integer(name.substr(colon + 1)));
}

// Pairs outputs by name, then by the node that makes them. What is left pairs up in order if
// there is as much of it on both sides.
void pair_up(const Module& module, InspectResult& result) {
  const std::vector<StoredTensor>& outputs = result.outputs;
  std::vector<OutputComparison>& pairs = result.output_comparison;
  std::vector<bool> taken(outputs.size());
  const auto pair_by = [&](const auto& matches) {
    for (OutputComparison& pair : pairs) {
      for (std::size_t i = 0; i < outputs.size() && !pair.file_index; ++i) {
        if (taken[i] || !matches(pair, outputs[i].name)) continue;
        taken[i] = true;
        pair.file_index = i;
      }
    }
  };
  pair_by([](const OutputComparison& pair, std::string_view name) {
    if (name == pair.name) return true;
    if (!name.ends_with(pair.name)) return false;
    name.remove_suffix(pair.name.size());
    // The port must precede it: an output called "0" is not the end of "Relu_1:0".
    return name.ends_with(':') && !carries_name(name.substr(0, name.size() - 1));
  });
  auto ports = ports_of(module);
  pair_by([&](const OutputComparison& pair, std::string_view name) {
    return !name.empty() && name == ports[pair.name];
  });
  if (pairs.size() == outputs.size()) {
    pair_by([](OutputComparison& pair, std::string_view name) {
      if (carries_name(name)) pair.differences.emplace_back("name");
      return true;
    });
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!taken[i]) pairs.push_back({.name = outputs[i].name, .file_index = i});
  }
}

class Differences {
 public:
  Differences(OutputComparison& pair, InspectResult& result) : pair_(&pair), result_(&result) {}

  void add(std::string_view what, Severity severity, std::string_view how, std::string hint) {
    if (std::ranges::count(pair_->differences, what) == 0) pair_->differences.emplace_back(what);
    result_->diagnostics.push_back({fmt::format("output-{}", what), severity, "",
                                    fmt::format("output {} {}", quote(pair_->name), how),
                                    std::move(hint)});
  }

  void add_shape(const StoredShape& got, const StoredShape& expected, std::string_view where) {
    add("shape", Severity::kError,
        fmt::format("is {} in the file{}, but {} in the model", shape_text(got), where,
                    shape_text(expected)),
        "`shapewright diagnose` tells what turns one into the other");
  }

 private:
  OutputComparison* pair_;
  InspectResult* result_;
};

void compare_tensor(OutputComparison& pair, const StoredTensor& output,
                    std::optional<std::size_t> gear, InspectResult& result) {
  Differences differences(pair, result);
  const StoredTensor& expected = pair.expected;
  const bool in_gear = gear && *gear < output.gear_shapes.size() && output.gear_shapes[*gear];
  const StoredShape& shape = in_gear ? output.gear_shapes[*gear] : output.shape;
  if (!pair.differences.empty()) {
    differences.add("name", Severity::kWarning,
                    fmt::format("has the place of {} in the file", quote(output.name)),
                    "fetch outputs by index, or see whether --out_nodes chose others");
  }
  if (pair.file_index != pair.model_index && result.output_comparison.size() > 1) {
    differences.add("order", Severity::kWarning,
                    fmt::format("has index {} in the file, but {} in the model", *pair.file_index,
                                *pair.model_index),
                    "fetch outputs by name, or set their order with --out_nodes");
  }
  if (!may_be_equal(shape, expected.shape)) {
    if (output.format != output.origin_format && output.origin_shape &&
        may_be_equal(output.origin_shape, expected.shape)) {
      pair.differences.emplace_back(
          "format");  // add_findings() reports it, with or without a model
    } else {
      differences.add_shape(shape, expected.shape,
                            in_gear ? fmt::format(" in gear {}", *gear) : "");
    }
  }
  if (output.dtype != expected.dtype && output.dtype != DType::kUnknown &&
      expected.dtype != DType::kUnknown) {
    differences.add("dtype", Severity::kWarning,
                    fmt::format("is {} in the file, but {} in the model", to_string(output.dtype),
                                to_string(expected.dtype)),
                    "read it as the file's type, or set it with --output_type");
  }
  const std::optional<std::int64_t> bytes = bytes_of(output.dtype, shape);
  if (bytes && expected.bytes && bytes != expected.bytes) pair.differences.emplace_back("bytes");
}

}  // namespace

void compare_outputs(const Module& module, const InferResult& expected,
                     std::optional<std::size_t> gear, InspectResult& result) {
  for (const TensorInfo& output : expected.outputs) {
    result.output_comparison.push_back({.name = output.name,
                                        .model_index = result.output_comparison.size(),
                                        .expected = stored(output)});
  }
  pair_up(module, result);
  const std::string counts = fmt::format("the file has {} and the model {}", result.outputs.size(),
                                         expected.outputs.size());
  const std::string hint = "see whether --out_nodes chose other outputs";
  for (OutputComparison& pair : result.output_comparison) {
    if (!pair.file_index) {
      Differences(pair, result)
          .add("missing", Severity::kError, "is not among the file's outputs: " + counts, hint);
    } else if (!pair.model_index) {
      Differences(pair, result)
          .add("extra", Severity::kWarning, "is not among the model's outputs: " + counts, hint);
    } else {
      compare_tensor(pair, result.outputs[*pair.file_index], gear, result);
    }
  }
}

void compare_gear(const InferResult& expected, std::size_t gear, InspectResult& result) {
  for (OutputComparison& pair : result.output_comparison) {
    if (!pair.file_index || !pair.model_index || std::ranges::count(pair.differences, "format") > 0)
      continue;
    const std::vector<StoredShape>& shapes = result.outputs[*pair.file_index].gear_shapes;
    const StoredShape shape = stored(expected.outputs[*pair.model_index]).shape;
    if (gear < shapes.size() && !may_be_equal(shapes[gear], shape))
      Differences(pair, result).add_shape(shapes[gear], shape, fmt::format(" in gear {}", gear));
  }
}

}  // namespace shapewright::inspection
