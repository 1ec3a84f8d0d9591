#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "base/text.h"
#include "inspect/terms.h"
#include "report/figures.h"
#include "report/tally.h"
#include "shapewright/inspect.h"

namespace shapewright {
namespace {

using inspection::shape_text;
using inspection::type_text;

// What keeps the short view on one screen.
constexpr std::size_t kMostRows = 8;
constexpr std::size_t kMostTypes = 5;
constexpr std::size_t kMostPerCode = 5;

// In the order of InspectedKind.
constexpr auto kKinds = std::to_array<std::string_view>(
    {"an offline model (.om)", "an .air model", "a GE graph dump", "a MindSpore graph dump",
     "an ATC or CANN log", "an ATC precheck", "a profile", "an ONNX model", "a MindIR model"});

std::string engine_text(Engine engine, const std::string& library = "") {
  if (engine == Engine::kUnknown && !library.empty()) return printable(library);
  return std::string(engine_label(engine));
}

// A heading and a row for each of `count` things; nothing if there are none.
std::string section(std::string_view heading, std::size_t count, bool verbose,
                    const std::function<std::string(std::size_t)>& row) {
  if (count == 0) return "";
  const std::size_t shown = verbose || count <= kMostRows ? count : kMostRows - 1;
  std::string text = fmt::format("\n{}\n", heading);
  for (std::size_t i = 0; i < shown; ++i) text += "  " + row(i) + '\n';
  if (shown < count) text += fmt::format("  and {} more (--verbose lists them)\n", count - shown);
  return text;
}

std::string heading_text(const InspectResult& result) {
  const BuildInfo& build = result.build;
  std::string text =
      fmt::format("{} is {}", quote(result.path), kKinds.at(static_cast<std::size_t>(result.kind)));
  if (!result.name.empty()) text += " named " + quote(result.name);
  if (build.succeeded) text += *build.succeeded ? " that ends in success" : " that ends in failure";
  text += '\n';
  std::vector<std::string> facts;
  if (!build.soc.empty()) facts.push_back("for " + printable(build.soc));
  if (!build.atc_version.empty()) facts.push_back("ATC " + printable(build.atc_version));
  if (build.weight_bytes) facts.push_back(with_commas(*build.weight_bytes) + " bytes of weights");
  if (build.memory_bytes) facts.push_back(with_commas(*build.memory_bytes) + " of working memory");
  if (build.models > 1) facts.push_back(fmt::format("{} models", build.models));
  if (build.subgraphs > 0)
    facts.push_back(fmt::format("{} subgraph{}", build.subgraphs, build.subgraphs > 1 ? "s" : ""));
  return facts.empty() ? text : text + "  " + list_some(facts, facts.size()) + '\n';
}

std::string tensor_text(const StoredTensor& tensor) {
  std::string text = printable(tensor.name) + "  ";
  if (tensor.formulas.empty()) {
    text += type_text(tensor.dtype, tensor.format, tensor.shape);
  } else {
    text += fmt::format("{} [{}]", to_string(tensor.dtype),
                        printable(list_some(tensor.formulas, tensor.formulas.size())));
  }
  if (tensor.bytes) text += fmt::format("  {} bytes", with_commas(*tensor.bytes));
  const bool format_differs =
      !tensor.origin_format.empty() && tensor.origin_format != tensor.format;
  if (tensor.origin_shape && (format_differs || tensor.origin_shape != tensor.shape))
    text += "  origin " + type_text(tensor.origin_dtype, tensor.origin_format, tensor.origin_shape);
  std::vector<std::string> ranges;
  for (const Range& range : tensor.ranges)
    ranges.push_back(fmt::format("{}..{}", range.min, range.max ? std::to_string(*range.max) : ""));
  return ranges.empty() ? text : text + "  within " + list_some(ranges, ranges.size());
}

std::string interface_text(const InspectResult& result, bool verbose) {
  const std::string suffix = result.gears.empty() ? "" : ", in the largest gear";
  const auto gear_text = [&](std::size_t gear) {
    const auto shapes = [&](const std::vector<StoredTensor>& tensors) {
      std::vector<std::string> items;
      for (const StoredTensor& tensor : tensors) {
        if (gear < tensor.gear_shapes.size()) items.push_back(shape_text(tensor.gear_shapes[gear]));
      }
      return list_some(items, verbose ? items.size() : 3);
    };
    const std::string in = shapes(result.inputs);
    const std::string out = shapes(result.outputs);
    return fmt::format("{}  {}{}{}", gear, sizes_as_text(result.gears[gear]),
                       in.empty() ? "" : "  " + in, out.empty() ? "" : " -> " + out);
  };
  return section("Inputs" + suffix, result.inputs.size(), verbose,
                 [&](std::size_t i) { return tensor_text(result.inputs[i]); }) +
         section("Outputs" + suffix, result.outputs.size(), verbose,
                 [&](std::size_t i) { return tensor_text(result.outputs[i]); }) +
         section(result.gear_flag.empty() ? "Gears" : "Gears, from " + result.gear_flag,
                 result.gears.size(), verbose, gear_text);
}

std::string_view ops_basis(const InspectResult& result) {
  if (result.kind == InspectedKind::kLog) return "that the log names (engines inferred)";
  if (result.kind != InspectedKind::kOnnx && result.kind != InspectedKind::kMindIr)
    return "(quoted from the file)";
  if (result.build.soc.empty()) return "(--soc predicts their engines)";
  return result.kind == InspectedKind::kOnnx ? "(engines modelled)" : "(engines inferred)";
}

std::string engines_text(const InspectResult& result) {
  if (result.ops.empty() || result.kind == InspectedKind::kProfile) return "";
  std::map<std::pair<Engine, std::string>, Counts> engines;
  for (const InspectedOp& op : result.ops)
    ++engines[{op.engine, engine_text(op.engine, op.library)}][op.type];
  std::string text = fmt::format("\n{} op{} {}\n", with_commas(std::ssize(result.ops)),
                                 result.ops.size() > 1 ? "s" : "", ops_basis(result));
  std::size_t width = 0;
  for (const auto& [engine, types] : engines) width = std::max(width, engine.second.size());
  for (const auto& [engine, types] : engines) {
    std::size_t total = 0;
    for (const auto& [type, count] : types) total += count;
    text += fmt::format("  {:<{}} {:>5}  {}", engine.second, width, total,
                        counts_text(types, kMostTypes));
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string op_text(const InspectedOp& op) {
  std::string text = op.runs == 0 ? "" : fmt::format("{:>10.1f} us {:>5}x  ", op.time_us, op.runs);
  text += fmt::format("{:<8} {} {}", engine_text(op.engine, op.library), printable(op.type),
                      quote(op.name));
  const std::vector<std::string>& sources = op.nodes.empty() ? op.fused : op.nodes;
  if (!sources.empty() && sources != std::vector{op.name})
    text += " from " + printable(list_some(sources, 3));
  return text;
}

std::string times_text(const InspectResult& result, bool verbose) {
  if (result.engine_times.empty()) return "";
  double total = 0;
  for (const EngineTime& time : result.engine_times) total += time.time_us;
  TextRows rows = {{"Time by engine (measured)", "runs", "us", "share"}};
  const auto add_row = [&](const std::string& label, std::int64_t runs, double time) {
    rows.push_back({label, with_commas(runs), fmt::format("{:.1f}", time),
                    as_percent(total > 0 ? time / total : 0)});
  };
  for (const EngineTime& time : result.engine_times)
    add_row(engine_text(time.engine, time.library), time.runs, time.time_us);
  EngineTime converting;
  for (const InsertedConversion& conversion : result.conversions) {
    converting.runs += result.ops.at(conversion.op).runs;
    converting.time_us += result.ops.at(conversion.op).time_us;
  }
  if (converting.runs > 0)
    add_row("of all these, conversions", converting.runs, converting.time_us);
  return '\n' + figure_table(rows) +
         section("Ops, the slowest first", result.ops.size(), verbose,
                 [&](std::size_t i) { return op_text(result.ops[i]); });
}

std::string conversions_text(const InspectResult& result, bool verbose) {
  Counts types;
  for (const InsertedConversion& conversion : result.conversions)
    ++types[result.ops.at(conversion.op).type];
  const auto row = [&](std::size_t i) {
    const auto& [index, from, to] = result.conversions[i];
    const InspectedOp& op = result.ops[index];
    return fmt::format("{}: {} -> {}{}", op.runs > 0 ? op_text(op) : printable(op.name),
                       type_text(from.dtype, from.format, from.shape),
                       type_text(to.dtype, to.format, to.shape),
                       to.name.empty() || !verbose ? "" : " for " + quote(to.name));
  };
  return section(
      fmt::format("{}: {}",
                  result.kind == InspectedKind::kProfile ? "Conversions, the slowest first"
                                                         : "Conversions that the compiler inserted",
                  counts_text(types, kMostTypes)),
      result.conversions.size(), verbose, row);
}

std::string comparison_text(const InspectResult& result, bool verbose) {
  std::string text = section(
      "Outputs that the model defines", result.output_comparison.size(), verbose,
      [&](std::size_t i) {
        const OutputComparison& pair = result.output_comparison[i];
        const bool is_known =
            pair.file_index && result.outputs.at(*pair.file_index).shape && pair.expected.shape;
        std::string verdict = is_known ? "agrees" : "shape not compared";
        if (!pair.differences.empty())
          verdict = "differs: " + list_some(pair.differences, pair.differences.size());
        return (pair.model_index ? tensor_text(pair.expected) : printable(pair.name)) + "  " +
               verdict;
      });
  if (!result.placement_score) return text;
  const PlacementScore& score = *result.placement_score;
  const std::string heading = fmt::format(
      "Placement predicted for {}: right on {} of the {} nodes that can be compared, out of {}",
      printable(score.target.soc), score.compared - std::ssize(score.misses), score.compared,
      score.nodes);
  if (score.misses.empty()) return text + '\n' + heading + '\n';
  return text + section(heading, score.misses.size(), verbose, [&](std::size_t i) {
           const PlacementMiss& miss = score.misses[i];
           return fmt::format("{} {}: predicted {} ({} confidence), but {} in the file",
                              printable(miss.op), quote(miss.node), engine_text(miss.predicted),
                              to_string(miss.confidence), engine_text(miss.actual));
         });
}

std::string details_text(const InspectResult& result) {
  const std::size_t ops = result.kind == InspectedKind::kProfile ? 0 : result.ops.size();
  return section("Every op", ops, true, [&](std::size_t i) { return op_text(result.ops[i]); }) +
         section("Messages (quoted)", result.messages.size(), true, [&](std::size_t i) {
           const LogMessage& message = result.messages[i];
           std::string text = message.code + ": " + printable(message.text);
           for (const std::string& detail : message.details) text += "\n    " + printable(detail);
           return text;
         });
}

}  // namespace

std::string to_text(const InspectResult& result, bool verbose) {
  std::string text = heading_text(result) + interface_text(result, verbose) + engines_text(result) +
                     times_text(result, verbose) + conversions_text(result, verbose);
  if (verbose) text += details_text(result);
  text += comparison_text(result, verbose) +
          some_diagnostics_text(result.diagnostics, verbose, kMostPerCode, Hints::kOnce);
  if (result.build.command.empty()) return text;
  return text + "\nBuilt with\n  " + printable(result.build.command) + '\n';
}

}  // namespace shapewright
