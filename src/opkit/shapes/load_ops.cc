#include "shapewright/load_ops.h"

#include <algorithm>
#include <memory>
#include <utility>

#include <fmt/core.h>

#include "ascend/parsers.h"
#include "base/text.h"
#include "opkit/shapes/rule.h"
#include "opkit/sweep/test_description.h"
#include "ops/op_table.h"

namespace shapewright {
namespace {

std::vector<CustomOp::Port> ports_of(const std::vector<opkit::Port>& declared) {
  std::vector<CustomOp::Port> ports;
  for (const opkit::Port& port : declared) {
    Arity arity = Arity::kRequired;
    if (port.presence == opkit::Presence::kOptional) arity = Arity::kOptional;
    if (port.presence == opkit::Presence::kDynamic) arity = Arity::kVariadic;
    ports.push_back({port.name, arity, port.dtypes});
  }
  return ports;
}

std::vector<std::string> taken_names(const CustomOp& op) {
  std::vector<std::string> names{op.type};
  for (const CustomOp::Origin& origin : op.origins) names.push_back(origin.name);
  std::erase_if(names, [&](const std::string& name) {
    const auto claims = [&](const CustomOp::Origin& origin) {
      return origin.domain.empty() && origin.name == name;
    };
    return ascend::find_parser(name) == nullptr || std::ranges::any_of(op.origins, claims);
  });
  return names;
}

// IMPL_OP lines alone say nothing of ports and attributes.
bool is_defined(const opkit::Description& description) { return !description.outputs.empty(); }

void check_built(const opkit::BuiltOperator& built, const std::string& folder) {
  constexpr int kMostShown = 3;
  std::string errors;
  int count = 0;
  for (const Diagnostic& found : built.diagnostics()) {
    if (found.severity != Severity::kError || ++count > kMostShown) continue;
    errors += fmt::format("{} {}{}{}", count > 1 ? ";" : "", found.node,
                          found.node.empty() ? "" : ": ", found.message);
  }
  if (count > kMostShown) errors += fmt::format("; and {} more", count - kMostShown);
  if (count > 0)
    throw FileError(fmt::format("the host side of {} does not build:{}", quote(folder), errors));
  if (std::ranges::none_of(built.operators(), is_defined))
    throw FileError(fmt::format("{} registers no operator with OP_ADD", quote(folder)));
}

}  // namespace

void load_ops(Registry& registry, const std::string& folder, const OnProgress& on_progress) {
  // The operator outlives this call, and the listener need not.
  const auto listener = std::make_shared<OnProgress>(on_progress);
  const auto built = std::make_shared<opkit::BuiltOperator>(
      folder, opkit::BuildOptions{.on_progress = [listener](const Progress& progress) {
        if (*listener) (*listener)(progress);
      }});
  *listener = nullptr;
  check_built(*built, folder);
  const std::string path = opkit::test::path_in(folder, opkit::test::kDescriptionName);
  std::vector<opkit::test::ShapeRule> rules = opkit::test::read_only_shape_rules(path);
  opkit::test::bind_shape_rules(rules, built->operators());
  std::map<std::string, opkit::OnnxPlugin> plugins = opkit::read_onnx_plugins(folder);
  for (const opkit::Description& description : built->operators()) {
    if (!is_defined(description)) continue;
    opkit::OnnxPlugin& plugin = plugins[description.type];
    const auto op = std::make_shared<CustomOp>(CustomOp{.type = description.type,
                                                        .folder = folder,
                                                        .inputs = ports_of(description.inputs),
                                                        .outputs = ports_of(description.outputs),
                                                        .families = description.families,
                                                        .origins = plugin.origins});
    op->taken_names = taken_names(*op);
    OpTable::add_custom(registry, op,
                        opkit::plugin_rule(std::make_shared<opkit::Oracle>(built, description), op,
                                           {std::move(plugin), rules, path}));
  }
}

}  // namespace shapewright
