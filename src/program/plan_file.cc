// A plan is one JSON object: {"format", "version", "checksum", "plan"}. The checksum is the
// fingerprint of "plan" without spaces and with its keys sorted, so other line ends do no harm.
// Reals are strings, as JSON has no infinity and writers round differently.

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/atomic_file.h"
#include "base/fingerprint.h"
#include "base/mapped_file.h"
#include "base/text.h"
#include "program/plan_data.h"
#include "program/plan_migration.h"

namespace shapewright {
namespace {

using Json = nlohmann::json;
using program::Listing;
using program::PlanData;

constexpr std::string_view kFormat = "shapewright-plan";
constexpr std::int64_t kVersion = 2;
constexpr int kDeepest = 16;

// In the order of Opcode. Files hold the names, so that the order may change.
constexpr auto kOpcodes = std::to_array<std::string_view>(
    {"symbol",   "constant",  "add_scaled", "multiply", "copy",         "floor_div",
     "min",      "max",       "broadcast",  "select",   "non_negative", "zero",
     "non_zero", "and",       "or",         "to_real",  "truncate",     "real_less",
     "round32",  "real_add",  "real_sub",   "real_mul", "real_div",     "real_min",
     "real_max", "real_sqrt", "real_floor", "real_ceil"});
static_assert(kOpcodes.size() == static_cast<std::size_t>(program::Opcode::kRealCeil) + 1);

// In the order of GuardStep::Op and of Guard::Kind.
constexpr auto kGuardOps = std::to_array<std::string_view>(
    {"number", "size", "position", "load", "add", "sub", "mul", "div", "min", "max", "less",
     "equal", "floor", "store", "select", "sum", "greatest", "least"});
static_assert(kGuardOps.size() == static_cast<std::size_t>(program::GuardStep::Op::kLeast) + 1);
constexpr auto kGuardKinds = std::to_array<std::string_view>({"tie", "index", "length", "row"});

template <class T, class Write>
Json array_of(const std::vector<T>& items, const Write& write) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(write(item));
  return array;
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

std::string write_real(double number) { return fmt::format("{}", number); }

Json write_code(const std::vector<program::Instruction>& code) {
  return array_of(code, [](const program::Instruction& step) {
    return Json{kOpcodes.at(static_cast<std::size_t>(step.op)), step.a, step.b, step.c,
                step.immediate};
  });
}

Json write_guard(const program::Guard& guard) {
  Json json{{"kind", kGuardKinds.at(static_cast<std::size_t>(guard.kind))},
            {"node", guard.node},
            {"text", guard.text},
            {"code", write_code(guard.code)},
            {"along", guard.along},
            {"example", Json::array()}};
  json["steps"] = array_of(guard.steps, [](const program::GuardStep& step) {
    return Json{kGuardOps.at(static_cast<std::size_t>(step.op)), step.slot, step.args,
                write_real(step.limits.lo), write_real(step.limits.hi)};
  });
  for (const auto& [input, value] : guard.example)
    json["example"].push_back({input, write_real(value)});
  return json;
}

Json write_listing(const Listing& listing) {
  Json json;
  json["symbols"] = listing.symbols;
  json["input_symbols"] = listing.input_symbol_count;
  json["code"] = write_code(listing.code);
  json["dims"] = array_of(
      listing.dims, [](const Listing::Slot& slot) { return Json{slot.reg, slot.is_determined}; });
  json["tensors"] = array_of(listing.tensors, [](const Listing::Tensor& tensor) {
    return Json{tensor.name, tensor.first, tensor.rank};
  });
  json["checks"] = array_of(listing.checks, [](const Listing::Check& check) {
    return Json{check.slot.reg, check.slot.is_determined, check.violation.node,
                check.violation.expr, check.violation.is_assumption};
  });
  return json;
}

Json write_input(const PlanInput& input) {
  return {{"name", input.name},
          {"dtype", to_string(input.dtype)},
          {"shape", input.shape},
          {"is_mask", input.is_mask},
          {"fill", input.fill ? Json(write_real(*input.fill)) : Json()}};
}

Json write_output(const PlanOutput& output) {
  const auto write_border = [](const Border& border) { return Json{border.axis, border.width}; };
  return {{"name", output.name},
          {"dtype", to_string(output.dtype)},
          {"shape", or_null(output.shape)},
          {"verdict", to_string(output.padding.verdict)},
          {"node", output.padding.node},
          {"reason", output.padding.reason},
          {"borders", array_of(output.padding.borders, write_border)}};
}

Json write_plan(const PlanData& plan) {
  Json json;
  json["fingerprint"] = plan.fingerprint;
  json["input_shape"] = plan.input_shape;
  json["ranges"] = Json::object();
  for (const auto& [name, range] : plan.ranges)
    json["ranges"][name] = {range.min, or_null(range.max)};
  json["fixed"] = plan.fixed;
  json["program"] = write_listing(*plan.listing);
  json["sources"] = array_of(plan.sources, [](const program::SymbolSource& source) {
    return Json{source.symbol, source.input, source.axis, source.step};
  });
  json["inputs"] = array_of(plan.inputs, write_input);
  json["outputs"] = array_of(plan.outputs, write_output);
  json["legal_sizes"] = plan.legal_sizes;
  json["gears"] = array_of(plan.gears, [](const PlanGear& gear) {
    return Json{{"dims", gear.dims}, {"cost", write_real(gear.cost)}};
  });
  json["atc_flags"] = plan.atc_flags;
  json["padded"] = plan.padded;
  json["ties"] =
      array_of(plan.ties, [](const auto& tie) { return Json::array({tie.first, tie.second}); });
  json["assumptions"] = plan.assumptions;
  json["remedies"] = plan.remedies;
  json["guards"] = array_of(plan.guards, write_guard);
  json["weights"] = array_of(plan.weights, [](const program::ReadWeight& weight) {
    return Json{weight.location, weight.offset, weight.length, weight.fingerprint};
  });
  json["barred"] = plan.barred;
  json["why_barred"] = plan.why_barred;
  if (plan.soc.empty()) return json;
  json["soc"] = plan.soc;
  json["precision_mode"] = plan.precision_mode;
  return json;
}

// The elements of an array, in order.
template <class... T>
void unpack(const Json& array, T&... into) {
  std::size_t at = 0;
  (array.at(at++).get_to(into), ...);
}

[[noreturn]] void refuse_word(const Json& word) {
  throw UsageError(word.dump() + " makes no sense");
}

double read_real(const Json& json) {
  const auto& text = json.get_ref<const std::string&>();
  double number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc())
    refuse_word(json);
  return number;
}

DType read_dtype(const Json& json) {
  if (json == to_string(DType::kUnknown)) return DType::kUnknown;
  if (const std::optional<DType> dtype = parse_dtype(json.get<std::string>())) return *dtype;
  refuse_word(json);
}

PaddingVerdict read_verdict(const Json& json) {
  using enum PaddingVerdict;
  for (const PaddingVerdict verdict : {kExact, kBorder, kLeaks, kUnknown}) {
    if (json == to_string(verdict)) return verdict;
  }
  refuse_word(json);
}

template <class Enum>
Enum read_name(const Json& json, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, json.get<std::string>());
  if (found == names.end()) refuse_word(json);
  return static_cast<Enum>(found - names.begin());
}

std::vector<program::Instruction> read_code(const Json& json) {
  std::vector<program::Instruction> code;
  for (const Json& entry : json) {
    program::Instruction& step = code.emplace_back();
    Json name;
    unpack(entry, name, step.a, step.b, step.c, step.immediate);
    step.op = read_name<program::Opcode>(name, kOpcodes);
  }
  return code;
}

program::Guard read_guard(const Json& json) {
  program::Guard guard{read_name<program::Guard::Kind>(json.at("kind"), kGuardKinds),
                       json.at("node"), json.at("text"), read_code(json.at("code")),
                       json.at("along")};
  for (const Json& entry : json.at("steps")) {
    guard.steps.push_back({read_name<program::GuardStep::Op>(entry.at(0), kGuardOps),
                           entry.at(1),
                           {read_real(entry.at(3)), read_real(entry.at(4))},
                           entry.at(2).get<std::vector<std::uint32_t>>()});
  }
  for (const Json& entry : json.at("example"))
    guard.example[entry.at(0).get<std::uint32_t>()] = read_real(entry.at(1));
  return guard;
}

Listing read_listing(const Json& json) {
  Listing listing;
  json.at("symbols").get_to(listing.symbols);
  json.at("input_symbols").get_to(listing.input_symbol_count);
  listing.code = read_code(json.at("code"));
  for (const Json& entry : json.at("dims")) {
    Listing::Slot& slot = listing.dims.emplace_back();
    unpack(entry, slot.reg, slot.is_determined);
  }
  for (const Json& entry : json.at("tensors")) {
    Listing::Tensor& tensor = listing.tensors.emplace_back();
    unpack(entry, tensor.name, tensor.first, tensor.rank);
  }
  for (const Json& entry : json.at("checks")) {
    auto& [slot, violation] = listing.checks.emplace_back();
    unpack(entry, slot.reg, slot.is_determined, violation.node, violation.expr,
           violation.is_assumption);
  }
  return listing;
}

PlanOutput read_output(const Json& json) {
  PlanOutput output{.name = json.at("name"), .dtype = read_dtype(json.at("dtype"))};
  if (!json.at("shape").is_null()) json["shape"].get_to(output.shape.emplace());
  output.padding = {output.name, read_verdict(json.at("verdict")), json.at("node"),
                    json.at("reason")};
  for (const Json& entry : json.at("borders")) {
    Border& border = output.padding.borders.emplace_back();
    unpack(entry, border.axis, border.width);
  }
  return output;
}

PlanData read_plan(const Json& json, std::int64_t version) {
  PlanData plan;
  json.at("fingerprint").get_to(plan.fingerprint);
  json.at("input_shape").get_to(plan.input_shape);
  for (const auto& [name, range] : json.at("ranges").items()) {
    range.at(0).get_to(plan.ranges[name].min);
    if (!range.at(1).is_null()) plan.ranges[name].max = range[1].get<std::int64_t>();
  }
  json.at("fixed").get_to(plan.fixed);
  plan.listing = std::make_shared<const Listing>(read_listing(json.at("program")));
  for (const Json& entry : json.at("sources")) {
    program::SymbolSource& source = plan.sources.emplace_back();
    unpack(entry, source.symbol, source.input, source.axis, source.step);
  }
  for (const Json& entry : json.at("inputs")) {
    plan.inputs.push_back({entry.at("name"), read_dtype(entry.at("dtype")), entry.at("shape")});
    entry.at("is_mask").get_to(plan.inputs.back().is_mask);
    if (!entry.at("fill").is_null()) plan.inputs.back().fill = read_real(entry["fill"]);
  }
  for (const Json& entry : json.at("outputs")) plan.outputs.push_back(read_output(entry));
  json.at("legal_sizes").get_to(plan.legal_sizes);
  for (const Json& entry : json.at("gears"))
    plan.gears.push_back({entry.at("dims").get<Dims>(), read_real(entry.at("cost"))});
  json.at("atc_flags").get_to(plan.atc_flags);
  json.at("padded").get_to(plan.padded);
  json.at("ties").get_to(plan.ties);
  json.at("assumptions").get_to(plan.assumptions);
  json.at("remedies").get_to(plan.remedies);
  if (version == 1) {
    plan = data_of(program::complete(std::move(plan)));
    program::migrate_from_version_1(plan);
    return plan;
  }
  for (const Json& entry : json.at("guards")) plan.guards.push_back(read_guard(entry));
  for (const Json& entry : json.at("weights")) {
    program::ReadWeight& weight = plan.weights.emplace_back();
    unpack(entry, weight.location, weight.offset, weight.length, weight.fingerprint);
  }
  json.at("barred").get_to(plan.barred);
  json.at("why_barred").get_to(plan.why_barred);
  plan.soc = json.value("soc", "");
  plan.precision_mode = json.value("precision_mode", "");
  return plan;
}

Plan parse(std::string_view bytes, const std::string& name) {
  const auto damaged = [&](std::string_view why) {
    return FileError(fmt::format("{} is damaged: {}; make it again", name, printable(why)));
  };
  // The first key, so it is still there in a file that was cut short.
  if (bytes.substr(0, 256).find(kFormat) == std::string_view::npos)
    throw FileError(name + " is not a plan; `shapewright plan` writes one");
  const auto limit_depth = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > kDeepest) throw damaged("it is nested too deeply");
    return true;
  };
  const Json file = Json::parse(bytes, limit_depth, false);
  if (!file.is_object()) throw damaged("it is cut short, or is no longer JSON");
  try {
    if (file.at("format") != kFormat) refuse_word(file["format"]);
    const auto version = file.at("version").get<std::int64_t>();
    if (version < 1) refuse_word(file["version"]);
    if (version > kVersion) {
      throw FileError(fmt::format(
          "{} is newer than this release: it has version {}, and this reads up to {}; upgrade "
          "shapewright",
          name, version, kVersion));
    }
    if (file.at("checksum") != fingerprint_of(file.at("plan").dump()))
      throw damaged("its checksum does not match");
    PlanData plan = read_plan(file["plan"], version);
    plan.name = name;
    return program::complete(std::move(plan));
  } catch (const Json::exception&) {
    throw damaged("a part is missing or of the wrong type");
  } catch (const UsageError& error) {
    throw damaged(error.what());
  }
}

}  // namespace

Plan Plan::load(const std::string& path) {
  return parse(MappedFile::open(path).bytes(), quote(path));
}

Plan Plan::from_bytes(std::string_view bytes) { return parse(bytes, "the plan"); }

std::string Plan::to_bytes() const {
  std::string plan;
  try {
    plan = write_plan(*data_).dump();
  } catch (const Json::type_error&) {
    throw FileError("the plan cannot be saved, as a name in the model is not UTF-8");
  }
  return fmt::format(
      "{{\"format\": \"{}\", \"version\": {}, \"checksum\": \"{}\",\n\"plan\": {}}}\n", kFormat,
      kVersion, fingerprint_of(plan), plan);
}

void Plan::save(const std::string& path) const {
  data_->made_from.check(path);
  AtomicFile file(path);
  file.write(to_bytes());
  file.commit();
}

}  // namespace shapewright
