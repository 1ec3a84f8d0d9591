#include "opkit/sweep/suite.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "analysis/flags.h"
#include "base/text.h"
#include "opkit/sweep/attributes.h"
#include "opkit/sweep/targets.h"
#include "opkit/sweep/values.h"

namespace shapewright::opkit::test {
namespace {

// How many tensors a dynamic input gets.
constexpr int kDynamicCount = 2;

template <class Item>
std::vector<std::string> names_of(const std::vector<Item>& items,
                                  std::string Item::* name = &Item::name) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const Item& item : items) names.push_back(item.*name);
  return names;
}

void require_among(const std::string& name, const std::vector<std::string>& known,
                   const std::string& owner, const std::string& kind) {
  if (std::ranges::count(known, name) > 0) return;
  throw UsageError(
      fmt::format("{} has no {} {}{}", owner, kind, quote(name), suggest(name, known, kind + "s")));
}

std::vector<SuiteTensor> bind_ports(const std::map<std::string, TensorSpec>& specs,
                                    const std::vector<Port>& ports, const Description& op,
                                    const std::string& kind) {
  for (const auto& [name, spec] : specs) require_among(name, names_of(ports), op.type, kind);
  std::vector<SuiteTensor> tensors;
  for (int index = 0; index < std::ssize(ports); ++index) {
    const Port& port = ports[index];
    const auto spec = specs.find(port.name);
    SuiteTensor tensor{spec == specs.end() ? TensorSpec() : spec->second, port.name, index};
    if (tensor.absent && port.presence == Presence::kRequired)
      throw UsageError(fmt::format("the {} {} is required, so it cannot be null", kind, port.name));
    if (tensor.absent) continue;
    if (!tensor.file.empty()) {
      const Tensor& elements = tensor.elements.emplace(load_values(tensor.file));
      if (!can_make(elements.dtype()))
        throw UsageError(quote(tensor.file) + " holds neither floats, integers nor bools");
      tensor.sizes = elements.shape();
    }
    tensors.insert(tensors.end(), port.presence == Presence::kDynamic ? kDynamicCount : 1, tensor);
  }
  return tensors;
}

void default_patterns(Suite& suite) {
  if (suite.inputs.empty()) return;
  SuiteTensor& first = suite.inputs[0];
  if (!first.pattern) first.pattern = parse_pattern("s...");
  for (SuiteTensor& input : suite.inputs) {
    if (!input.pattern && !input.sizes) input.pattern = first.pattern;
  }
}

void apply_input_shape(const std::string& typed, Suite& suite) {
  const std::vector<std::string> names = names_of(suite.op.inputs);
  for (const ShapeFlag& flag : parse_input_shape(typed, names)) {
    Sizes sizes;
    for (const DimFlag& dim : flag.dims) {
      if (!dim.size) throw UsageError("--input-shape takes only sizes here, as in x:8,2048");
      sizes.push_back(*dim.size);
    }
    for (SuiteTensor& input : suite.inputs) {
      if (input.name != flag.input) continue;
      if (input.elements && input.sizes != sizes)
        throw UsageError(fmt::format("--input-shape does not fit {}", quote(input.file)));
      input.sizes = sizes;
    }
  }
}

Sizes broadcast(Sizes a, Sizes b) {
  if (a.size() < b.size()) std::swap(a, b);
  std::transform(b.rbegin(), b.rend(), a.rbegin(), a.rbegin(),
                 [](std::int64_t x, std::int64_t y) { return y == 1 ? x : y; });
  return a;
}

std::map<std::string, bool> all_names(const Suite& suite) {
  std::map<std::string, bool> is_many;
  for (const auto* tensors : {&suite.inputs, &suite.outputs}) {
    for (const SuiteTensor& tensor : *tensors) {
      for (const PatternItem& name : names_in(tensor.pattern.value_or(ShapePattern()))) {
        if (is_many.try_emplace(name.text, name.many).first->second != name.many)
          throw UsageError(quote(name.text) + " is written both with dots and without");
      }
    }
  }
  return is_many;
}

void bind_dims(const Dims& given, Suite& suite) {
  const std::map<std::string, bool> is_many = all_names(suite);
  for (const SuiteTensor& input : suite.inputs) {
    if (!input.pattern || !input.sizes) continue;
    for (const auto& [name, sizes] : match(*input.pattern, *input.sizes)) {
      Sizes& held = suite.fixed.try_emplace(name, sizes).first->second;
      if (input.broadcast) held = broadcast(held, sizes);
    }
  }
  for (const auto& [name, size] : given) {
    if (is_many.contains(name)) suite.fixed[name] = {size};
  }
  for (const auto& [name, dim] : suite.sweep.dims) {
    if (!is_many.contains(name)) continue;
    for (const Sizes& choice : dim.choices) {
      if (!is_many.at(name) && choice.size() != 1)
        throw UsageError(fmt::format("{0} is one axis; write {0}... for several", name));
    }
    if (dim.choices.size() == 1) suite.fixed.try_emplace(name, dim.choices[0]);
  }
  for (const auto* tensors : {&suite.inputs, &suite.outputs}) {
    for (const SuiteTensor& tensor : *tensors) {
      if (tensor.sizes || !tensor.pattern) continue;
      for (const auto& [name, many] : names_in(*tensor.pattern)) {
        if (suite.fixed.contains(name) ||
            std::ranges::count(suite.variables, name, &Variable::name))
          continue;
        const auto dim = suite.sweep.dims.find(name);
        const bool has_limits = dim != suite.sweep.dims.end();
        if (tensors == &suite.outputs && !has_limits) {
          throw UsageError(fmt::format("no input's shape gives the {} in the shape of {}",
                                       quote(name), tensor.name));
        }
        suite.variables.push_back({name, many, has_limits ? dim->second : DimSpec()});
      }
    }
  }
}

void bind_attributes(const OpTestOptions& options, Suite& suite, std::vector<Diagnostic>& notes) {
  for (const auto* given : {&std::as_const(suite.sweep.attributes), &options.attributes}) {
    for (const auto& [name, value] : *given)
      require_among(name, names_of(suite.op.attrs), suite.op.type, "attribute");
  }
  for (const Attr& attr : suite.op.attrs) {
    std::vector<AttrValue> values = {attr.value};
    const bool is_described = suite.sweep.attributes.contains(attr.name);
    if (is_described) values = attribute_values(attr, suite.sweep.attributes.at(attr.name));
    if (options.attributes.contains(attr.name)) {
      values = {parse_attribute(attr, options.attributes.at(attr.name))};
    } else if (!is_described && !attr.has_default) {
      notes.push_back({"assumed-attribute", Severity::kWarning, "",
                       fmt::format("the attribute {} has no default, and was given {}", attr.name,
                                   quote(attribute_text(attr.value))),
                       fmt::format("choose with --attr {}=VALUE, or in op_test.json", attr.name)});
    }
    suite.attributes.push_back(values);
  }
}

void keep_first_attributes(Suite& suite) {
  for (std::vector<AttrValue>& values : suite.attributes) values.resize(1);
}

Suite make_suite(const Sweep& sweep, const Description& op, const OpTestOptions& options,
                 const std::vector<Chip>& chips, std::vector<Diagnostic>& notes) {
  Suite suite{.sweep = sweep,
              .op = op,
              .inputs = bind_ports(sweep.inputs, op.inputs, op, "input"),
              .outputs = bind_ports(sweep.outputs, op.outputs, op, "output")};
  suite.is_asked_for = sweep.is_case || !sweep.dims.empty() || !options.input_shape.empty() ||
                       !options.dims.empty() ||
                       std::ranges::any_of(suite.inputs, [](const SuiteTensor& input) {
                         return input.pattern || input.sizes;
                       });
  default_patterns(suite);
  apply_input_shape(options.input_shape, suite);
  bind_dims(options.dims, suite);
  bind_attributes(options, suite, notes);
  // A file of expected values is right for one call only.
  if (std::ranges::any_of(suite.outputs, [](const SuiteTensor& out) { return !out.file.empty(); }))
    keep_first_attributes(suite);
  suite.targets = choose_targets(suite, options, chips, notes);
  return suite;
}

// Whether the sweep lists, for each attribute that the options set, that value or none.
bool lists_attributes(const Suite& suite, const OpTestOptions& options) {
  return std::ranges::all_of(suite.op.attrs, [&](const Attr& attr) {
    if (!options.attributes.contains(attr.name)) return true;
    const auto listed = suite.sweep.attributes.find(attr.name);
    const AttrValue wanted = parse_attribute(attr, options.attributes.at(attr.name));
    const std::vector<AttrValue> values = listed == suite.sweep.attributes.end()
                                              ? std::vector{attr.value}
                                              : attribute_values(attr, listed->second);
    return std::ranges::count(values, attribute_text(wanted), attribute_text) > 0;
  });
}

// Options that fix shapes or attributes stand in for the extra cases, and choose among the sweeps.
void narrow(const OpTestOptions& options, std::vector<Suite>& suites) {
  const auto prefer = [&](const auto& is_better) {
    if (std::ranges::any_of(suites, is_better)) std::erase_if(suites, std::not_fn(is_better));
  };
  const bool has_shapes = !options.input_shape.empty() || !options.dims.empty();
  if (!has_shapes && options.attributes.empty()) return;
  prefer([](const Suite& suite) { return !suite.sweep.is_case && !suite.sweep.refused; });
  prefer([&](const Suite& suite) { return lists_attributes(suite, options); });
  if (!has_shapes) return;
  prefer([&](const Suite& suite) {
    return std::ranges::all_of(options.dims,
                               [&](const auto& dim) { return suite.fixed.contains(dim.first); });
  });
  std::set<std::string> taken;
  for (Suite& suite : suites) {
    if (!suite.variables.empty()) continue;
    keep_first_attributes(suite);
    std::erase_if(suite.targets, [&](const Target& target) {
      return !taken.insert(suite.op.type + " " + target.chip.name + target.dtypes.name).second;
    });
  }
}

void check_dim_names(const std::vector<Suite>& suites, const OpTestOptions& options,
                     bool is_whole_description) {
  std::vector<std::string> known;
  for (const Suite& suite : suites) {
    for (const auto& [name, many] : all_names(suite)) {
      if (std::ranges::count(known, name) == 0) known.push_back(name);
    }
  }
  for (const auto& [name, size] : options.dims) require_among(name, known, "the test", "dim");
  if (!is_whole_description) return;
  for (const Suite& suite : suites) {
    for (const auto& [name, dim] : suite.sweep.dims) require_among(name, known, "the test", "dim");
  }
}

}  // namespace

std::vector<Suite> make_suites(const TestDescription& description, const OpTestOptions& options,
                               const std::vector<Description>& operators,
                               const std::vector<Chip>& chips, std::vector<Diagnostic>& notes) {
  const std::vector<std::string> types = names_of(operators, &Description::type);
  if (std::ranges::none_of(operators, &Description::has_definition)) {
    throw UsageError(
        fmt::format("{} has no OpDef in this folder, so its inputs and dtypes are not known",
                    list_some(types, 3)));
  }
  if (!options.op.empty()) require_among(options.op, types, "the folder", "operator");
  if (!options.only.empty())
    require_among(options.only, names_of(description.sweeps), "the description", "part");
  const bool has_shapes = !options.input_shape.empty() || !options.dims.empty();
  const bool has_sweeps = std::ranges::count(description.sweeps, false, &Sweep::is_case) > 0;

  std::vector<Suite> suites;
  for (const Sweep& sweep : description.sweeps) {
    if (!options.only.empty() && sweep.name != options.only) continue;
    if (options.only.empty() && has_shapes && has_sweeps && sweep.is_case) continue;
    try {
      if (!sweep.op.empty()) require_among(sweep.op, types, "the folder", "operator");
      for (const Description& op : operators) {
        if (!op.has_definition) continue;
        const auto allows = [&](const std::string& type) {
          return type.empty() || type == op.type;
        };
        if (allows(sweep.op) && allows(options.op))
          suites.push_back(make_suite(sweep, op, options, chips, notes));
      }
    } catch (const UsageError& error) {
      if (description.path.empty()) throw;
      throw UsageError(
          fmt::format("{} (in {} of {})", error.what(), sweep.name, quote(description.path)));
    }
  }
  check_dim_names(suites, options, options.only.empty() && options.op.empty() && !has_shapes);
  std::erase_if(suites, [](const Suite& suite) { return suite.targets.empty(); });
  narrow(options, suites);
  std::erase_if(suites, [](const Suite& suite) { return suite.targets.empty(); });
  if (suites.empty()) {
    throw UsageError("there is nothing to test for these chips and dtypes" +
                     (notes.empty() ? "" : ": " + notes.back().message));
  }
  return suites;
}

}  // namespace shapewright::opkit::test
