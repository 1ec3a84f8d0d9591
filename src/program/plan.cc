#include "shapewright/plan.h"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "base/dims_text.h"
#include "base/fingerprint.h"
#include "base/mapped_file.h"
#include "base/text.h"
#include "program/plan_data.h"

namespace shapewright {
namespace program {
namespace {

void expect(bool holds, std::string_view part) {
  if (!holds) throw UsageError(fmt::format("its {} make no sense", part));
}

void check_code(const std::vector<Instruction>& code) {
  for (std::size_t i = 0; i < code.size(); ++i) {
    const Instruction& step = code[i];
    const bool reads = step.op != Opcode::kSymbol && step.op != Opcode::kConstant;
    expect(std::max({step.a, step.b, step.c}) < (reads ? i : code.size()) &&
               (step.op != Opcode::kSymbol || step.immediate >= 0),
           "instructions");
  }
}

void check_listing(const Listing& listing) {
  expect(listing.input_symbol_count <= listing.symbols.size(), "symbols");
  check_code(listing.code);
  for (const Listing::Slot& slot : listing.dims) expect(slot.reg < listing.code.size(), "dims");
  for (const Listing::Check& check : listing.checks)
    expect(check.slot.reg < listing.code.size(), "constraints");
  for (const Listing::Tensor& tensor : listing.tensors)
    expect(std::int64_t{tensor.first} + tensor.rank <= std::ssize(listing.dims), "shapes");
}

void check_tensors(const PlanData& plan) {
  const std::vector<Listing::Tensor>& tensors = plan.listing->tensors;
  expect(tensors.size() == plan.inputs.size() + plan.outputs.size(), "shapes");
  for (std::size_t i = 0; i < plan.inputs.size(); ++i) {
    const PlanInput& input = plan.inputs[i];
    expect(tensors[i].rank == std::ssize(input.shape) && bit_width(input.dtype) >= 8, "inputs");
  }
  for (std::size_t o = 0; o < plan.outputs.size(); ++o) {
    const auto& shape = plan.outputs[o].shape;
    expect(tensors[plan.inputs.size() + o].rank == (shape ? std::ssize(*shape) : -1), "outputs");
  }
}

void check_symbols(const PlanData& plan) {
  expect(plan.sources.size() == plan.symbols.size(), "symbols");
  for (const SymbolSource& source : plan.sources) {
    expect(source.symbol < plan.symbols.size() && source.input < plan.inputs.size() &&
               source.axis < plan.inputs[source.input].shape.size() &&
               std::ranges::count(plan.sources, source.symbol, &SymbolSource::symbol) == 1,
           "symbols");
  }
  const auto is_symbol = [&](const std::string& name) {
    return std::ranges::count(plan.symbols, name) == 1;
  };
  expect(std::ranges::all_of(plan.padded, is_symbol) && std::ranges::all_of(plan.barred, is_symbol),
         "padded symbols");
  for (const auto& [a, b] : plan.ties) expect(is_symbol(a) && is_symbol(b), "ties");
  for (const PlanGear& gear : plan.gears) {
    expect(gear.dims.size() == plan.symbols.size(), "gears");
    for (const auto& [name, size] : gear.dims) expect(is_symbol(name) && size >= 0, "gears");
  }
}

void check_guard(const PlanData& plan, Guard& guard) {
  check_code(guard.code);
  const auto loads_an_input = [&](const GuardStep& step) {
    return step.op != GuardStep::Op::kLoad ||
           (step.slot < plan.inputs.size() &&
            step.args.size() == plan.inputs[step.slot].shape.size());
  };
  expect(prepare(guard) && std::ranges::all_of(guard.steps, loads_an_input), "guards");
}

}  // namespace

Plan complete(PlanData data) {
  check_listing(*data.listing);
  data.symbols = data.listing->symbols;
  data.symbols.resize(data.listing->input_symbol_count);
  check_tensors(data);
  check_symbols(data);
  for (const ReadWeight& weight : data.weights)
    expect(std::filesystem::path(weight.location).is_relative(), "weights");
  for (Guard& guard : data.guards) check_guard(data, guard);
  ShapeProgram program = ProgramAccess::make(data.listing);
  for (PlanGear& gear : data.gears) {
    const Sizes sizes = sizes_in_order(data.symbols, gear.dims);
    if (const ShapeProgram::Violation* violation = program.run(sizes)) {
      throw UsageError(fmt::format("the gear {} is not legal: {}", dims_text(gear.dims),
                                   violation_text(*violation)));
    }
    read_shapes(data, program, gear.inputs, gear.outputs);
  }
  return PlanAccess::make(std::move(data));
}

void check_weights(const PlanData& plan, const std::string& model_path) {
  std::optional<MappedFile> file;
  for (std::size_t w = 0; w < plan.weights.size(); ++w) {
    const ReadWeight& weight = plan.weights[w];
    const std::string path = std::filesystem::path(model_path).parent_path() / weight.location;
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) {
      throw FileError(
          fmt::format("{} rests on weights in {}, which is missing; put it beside the model",
                      plan.name, quote(path)));
    }
    if (w == 0 || weight.location != plan.weights[w - 1].location)
      file.emplace(MappedFile::open(path));
    const std::string_view bytes = file->bytes();
    const auto start = std::min(static_cast<std::size_t>(weight.offset), bytes.size());
    if (fingerprint_of(bytes.substr(start, static_cast<std::size_t>(weight.length))) !=
        weight.fingerprint) {
      throw FileError(fmt::format("{} was made from other weights than those in {}; make it again",
                                  plan.name, quote(path)));
    }
  }
}

Sizes sizes_in_order(std::span<const std::string> symbols, const Dims& dims) {
  Sizes sizes;
  sizes.reserve(symbols.size());
  for (const std::string& symbol : symbols) sizes.push_back(dims.at(symbol));
  return sizes;
}

void read_shapes(const PlanData& plan, const ShapeProgram& program, std::vector<Sizes>& inputs,
                 std::vector<std::optional<Sizes>>& outputs) {
  inputs.assign(plan.inputs.size(), {});
  outputs.assign(plan.outputs.size(), {});
  for (std::size_t t = 0; t < program.tensor_count(); ++t) {
    const auto shape = program.shape(t);
    if (!shape) continue;
    Sizes& sizes = t < inputs.size() ? inputs[t] : outputs[t - inputs.size()].emplace();
    sizes.assign(shape->begin(), shape->end());
  }
}

std::string violation_text(const ShapeProgram::Violation& violation) {
  const std::string condition = printable(violation.expr);
  if (violation.is_assumption) {
    return "the formulas hold only where " + condition +
           (violation.node.empty() ? ", as --range (ranges in Python) said here or to fix" : "");
  }
  if (violation.node.empty()) return "the model needs " + condition;
  return fmt::format("node {} needs {}", quote(violation.node), condition);
}

}  // namespace program

const std::string& Plan::soc() const { return data_->soc; }
const std::string& Plan::precision_mode() const { return data_->precision_mode; }
const std::vector<PlanInput>& Plan::inputs() const { return data_->inputs; }

const std::vector<PlanOutput>& Plan::outputs() const { return data_->outputs; }

const std::vector<PlanGear>& Plan::gears() const { return data_->gears; }

const std::vector<std::string>& Plan::symbols() const { return data_->symbols; }

const std::vector<std::string>& Plan::pad() const { return data_->padded; }

const std::vector<std::string>& Plan::atc_flags() const { return data_->atc_flags; }

const std::string& Plan::fingerprint() const { return data_->fingerprint; }

void Plan::check_model(const std::string& path) const {
  const MappedFile file = MappedFile::open(path);
  if (fingerprint_of(file.bytes(), [&] { file.release_pages(); }) == fingerprint())
    return program::check_weights(*data_, path);
  throw FileError(fmt::format("{} was made from another model than {}; make it again", data_->name,
                              quote(path)));
}

std::string_view to_string(PaddingVerdict verdict) {
  switch (verdict) {
    case PaddingVerdict::kExact:
      return "exact";
    case PaddingVerdict::kBorder:
      return "border";
    case PaddingVerdict::kLeaks:
      return "leaks";
    case PaddingVerdict::kUnknown:
      break;
  }
  return "unknown";
}

}  // namespace shapewright
