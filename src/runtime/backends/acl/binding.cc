#include "runtime/backends/acl/binding.h"

#include <algorithm>
#include <string_view>

#include <fmt/core.h>

#include "base/dims_text.h"
#include "base/text.h"
#include "runtime/backends/acl/gear_match.h"
#include "shapewright/backend.h"
#include "tensor/format.h"
#include "tensor/view.h"

namespace shapewright::acl {
namespace {

constexpr auto kUnmatched = static_cast<std::size_t>(-1);

// ATC names an ONNX output "<node>:<port>:<name>", and either part may hold colons of its own.
bool is_called(std::string_view label, std::string_view name) {
  if (label == name) return true;
  if (!label.ends_with(":" + std::string(name))) return false;
  label.remove_suffix(name.size() + 1);
  const std::size_t colon = label.rfind(':');
  return colon != std::string_view::npos && parse_integer(label.substr(colon + 1)).has_value();
}

// By name, and those that are left in their order.
template <class Planned>
std::vector<std::size_t> pair_up(const std::vector<Port>& ports,
                                 const std::vector<Planned>& planned) {
  std::vector<std::size_t> pairs(ports.size(), kUnmatched);
  std::vector<bool> is_taken(planned.size());
  for (std::size_t p = 0; p < ports.size(); ++p) {
    std::size_t& best = pairs[p];
    for (std::size_t k = 0; k < planned.size(); ++k) {
      if (is_taken[k] || !is_called(ports[p].name, planned[k].name)) continue;
      if (best == kUnmatched || planned[k].name.size() > planned[best].name.size()) best = k;
    }
    if (best != kUnmatched) is_taken[best] = true;
  }
  std::size_t next = 0;
  for (std::size_t& pair : pairs) {
    if (pair != kUnmatched) continue;
    while (is_taken[next]) ++next;
    pair = next++;
  }
  return pairs;
}

// With -1 for each formula.
Sizes pattern_of(const std::vector<std::string>& shape) {
  Sizes pattern;
  for (const std::string& dim : shape) pattern.push_back(parse_integer(dim).value_or(-1));
  return pattern;
}

Sizes channels_last(const Sizes& dims) { return {dims[0], dims[2], dims[3], dims[1]}; }

bool is_known(const Sizes& dims) {
  return std::ranges::all_of(dims, [](std::int64_t size) { return size >= 0; });
}

class Binder {
 public:
  Binder(const Description& model, const Plan& plan, const std::string& subject)
      : model_(model), plan_(plan), subject_(subject) {}

  Binding bind(bool is_geared) {
    if (!is_geared) check_dynamic_tier();
    binding_.inputs = match("input", model_.inputs, plan_.inputs());
    binding_.outputs = match("output", model_.outputs, plan_.outputs());
    for (std::size_t i = 0; i < model_.inputs.size(); ++i) check_input(i, is_geared);
    if (is_geared && model_.sizing != Sizing::kRange) bind_gears();
    for (std::size_t o = 0; o < model_.outputs.size(); ++o) bind_output(o);
    return std::move(binding_);
  }

 private:
  template <class... Arguments>
  [[noreturn]] void refuse(fmt::format_string<Arguments...> why, Arguments&&... arguments) const {
    throw BackendError(fmt::format("{} does not suit the plan: {}", subject_,
                                   fmt::format(why, std::forward<Arguments>(arguments)...)));
  }

  void check_dynamic_tier() const {
    if (model_.gear_input)
      refuse("it has gears, but the dynamic tier needs a model that is built with ranges");
    if (model_.sizing == Sizing::kFixed && !plan_.symbols().empty())
      refuse("it has fixed shapes, but the dynamic tier needs a model that is built with ranges");
  }

  template <class Planned>
  std::vector<std::size_t> match(std::string_view kind, const std::vector<Port>& ports,
                                 const std::vector<Planned>& planned) const {
    if (ports.size() != planned.size()) {
      refuse("it has {} {}{}, but the plan has {}", ports.size(), kind,
             ports.size() == 1 ? "" : "s", planned.size());
    }
    std::vector<std::size_t> pairs = pair_up(ports, planned);
    for (std::size_t p = 0; p < ports.size(); ++p) {
      const Planned& wanted = planned[pairs[p]];
      const DType dtype = to_dtype(ports[p].dtype);
      if (dtype == DType::kUnknown) {
        refuse("its {} {} has aclDataType {}, which is not supported", kind, quote(wanted.name),
               static_cast<int>(ports[p].dtype));
      }
      if (wanted.dtype != DType::kUnknown && dtype != wanted.dtype) {
        refuse("its {} {} is {}, but the plan's is {}", kind, quote(wanted.name), to_string(dtype),
               to_string(wanted.dtype));
      }
    }
    return pairs;
  }

  void check_input(std::size_t i, bool is_geared) const {
    const Port& port = model_.inputs[i];
    const PlanInput& input = plan_.inputs()[binding_.inputs[i]];
    if (to_format(port.format) != Format::kNd) {
      refuse("its input {} is in a device format, aclFormat {}", quote(input.name),
             static_cast<int>(port.format));
    }
    if (!port.has_rank()) return;
    if (const Sizes pattern = pattern_of(input.shape); !fits(port.dims, pattern)) {
      refuse("its input {} is {}, but the plan's is {}", quote(input.name), bracketed(port.dims),
             bracketed(pattern));
    }
    if (!is_geared) return;
    for (const PlanGear& gear : plan_.gears()) {
      const Sizes& shape = gear.inputs[binding_.inputs[i]];
      if (fits(port.dims, shape)) continue;
      refuse("its input {} is {}, but the gear {} needs {}", quote(input.name),
             bracketed(port.dims), dims_text(gear.dims), bracketed(shape));
    }
  }

  void bind_gears() {
    const std::span<const PlanGear> gears = plan_.gears();
    GearMatch found = match_gears(model_, binding_.inputs, gears);
    if (found.is_ambiguous) {
      refuse("its gears fit the plan's in several orders of the inputs; use the plan's ATC flags");
    }
    binding_.gears = std::move(found.gears);
    if (binding_.gears.size() == gears.size()) return;
    std::vector<std::string> own;
    for (const Gear& gear : model_.gears) own.push_back(bracketed(gear.values));
    for (const PlanGear& gear : gears) {
      if (match_gears(model_, binding_.inputs, {&gear, 1}).gears.empty())
        refuse("it lacks the gear {}; its own are {}", dims_text(gear.dims), list_some(own, 8));
    }
    refuse("no one order of the inputs gives all the plan's gears; its own are {}",
           list_some(own, 8));
  }

  void bind_output(std::size_t o) {
    const Port& port = model_.outputs[o];
    const PlanOutput& output = plan_.outputs()[binding_.outputs[o]];
    const std::optional<Format> format = to_format(port.format);
    if (!format) {
      refuse("its output {} is in aclFormat {}, which cannot be restored", quote(output.name),
             static_cast<int>(port.format));
    }
    // The model's dims, each with the logical shape that the plan expects of them.
    std::vector<std::pair<Sizes, Sizes>> cases;
    for (std::size_t g = 0; g < binding_.gears.size(); ++g) {
      if (const std::optional<Sizes>& logical = plan_.gears()[g].outputs[binding_.outputs[o]])
        cases.emplace_back(model_.gears[binding_.gears[g]].outputs[o], *logical);
    }
    if (output.shape && port.has_rank()) cases.emplace_back(port.dims, pattern_of(*output.shape));
    const bool is_last = std::ranges::any_of(cases, [&](const auto& each) {
      return is_transposed(port.format, each.first, each.second);
    });
    binding_.is_channels_last.push_back(is_last);
    for (const auto& [dims, logical] : cases) {
      if (is_stored_as(is_last ? Format::kNhwc : *format, dims, logical)) continue;
      refuse("its output {} is {}{}, but the plan's is {}", quote(output.name), bracketed(dims),
             format == Format::kNd ? "" : fmt::format(" in {}", to_string(*format)),
             bracketed(logical));
    }
  }

  static bool is_stored_as(Format format, const Sizes& dims, const Sizes& logical) {
    if (format == Format::kNd) return fits(dims, logical);
    if (format == Format::kNhwc) return logical.size() == 4 && fits(dims, channels_last(logical));
    // The Session checks these when a run has told the dims.
    if (!is_known(dims) || !is_known(logical)) return true;
    return !dims.empty() && dims.back() > 0 && storage_shape(format, logical, dims.back()) == dims;
  }

  const Description& model_;
  const Plan& plan_;
  const std::string& subject_;
  Binding binding_;
};

}  // namespace

Binding bind_plan(const Description& model, const Plan& plan, bool is_geared,
                  const std::string& subject) {
  return Binder(model, plan, subject).bind(is_geared);
}

bool fits(const Sizes& dims, const Sizes& shape) {
  // A scalar may have been given an axis.
  if (shape.empty() && dims == Sizes{1}) return true;
  return std::ranges::equal(
      dims, shape, [](std::int64_t a, std::int64_t b) { return a == b || a < 0 || b < 0; });
}

bool is_transposed(aclFormat format, const Sizes& dims, const Sizes& logical) {
  if (format != ACL_FORMAT_NHWC || logical.size() != 4) return false;
  const Sizes moved = channels_last(logical);
  // [-1, -1, -1, 3] fits [-1, 3, -1, -1], but the places of the open dims tell them apart.
  return fits(dims, moved) && (!fits(dims, logical) || (dims == moved && dims != logical));
}

}  // namespace shapewright::acl
