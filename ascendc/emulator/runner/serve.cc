#include "serve.h"

#include <cxxabi.h>
#include <dlfcn.h>

#include <cstdlib>
#include <map>
#include <new>
#include <stdexcept>

#include "guard.h"
#include "opkit/compile/wire.h"
#include "shapewright/emulator/operator.h"

namespace shapewright::runner {
namespace {

struct LoadError {
  std::string message;
};

void* load(const std::string& path) {
  static std::map<std::string, void*> loaded;
  void*& library = loaded[path];
  if (library == nullptr) library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library != nullptr) return library;

  const std::string error = ::dlerror();
  constexpr std::string_view kUndefined = "undefined symbol: ";
  const std::size_t at = error.find(kUndefined);
  if (at == std::string::npos) throw LoadError{"cannot load " + error};
  std::string name = error.substr(at + kUndefined.size());
  if (name.starts_with("_Z")) {
    char* plain = abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr);
    if (plain != nullptr) name = plain;
    std::free(plain);
  }
  throw LoadError{name + " is used, but no source file defines it"};
}

void add(wire::Reply& reply, const std::vector<emulator::Finding>& findings) {
  for (const emulator::Finding& f : findings)
    reply.findings.push_back({f.code, f.is_error, f.file, f.line, f.message, f.hint});
}

void add(wire::Reply& reply, const std::vector<emulator::Tensor>& outputs, bool with_data = false) {
  for (const emulator::Tensor& tensor : outputs) {
    wire::Tensor& sent =
        reply.outputs.emplace_back(wire::Tensor{tensor.name, tensor.dtype, tensor.shape});
    sent.has_data = with_data && tensor.memory != nullptr;
    if (sent.has_data && tensor.memory->size() > 0)
      sent.data.assign(reinterpret_cast<const char*>(tensor.memory->data()), tensor.memory->size());
  }
}

void add(wire::Reply& reply, const emulator::Variant& variant, const emulator::Operator& op) {
  reply.variants.push_back({.op = variant.op,
                            .family = variant.family,
                            .dtypes = variant.dtypes,
                            .has_tiling_key = variant.tiling_key.has_value(),
                            .tiling_key = variant.tiling_key.value_or(0),
                            .depends_on_key = variant.tiling_key.has_value(),
                            .template_arguments = variant.template_arguments,
                            .macros = variant.macros,
                            .tiling_structs = variant.tiling_structs,
                            .kernel_file = op.kernel_file,
                            .kernel_function = op.kernel_function,
                            .ports = op.inputs.size() + op.outputs.size()});
}

void add(wire::Reply& reply, const emulator::Tiling& tiling) {
  reply.blocks = tiling.blocks;
  reply.tiling_key = tiling.key;
  reply.workspace_bytes = static_cast<std::int64_t>(tiling.workspace_bytes);
  reply.tiling_data.assign(tiling.data.begin(), tiling.data.end());
}

std::vector<wire::Port> ports_of(const std::vector<emulator::Port>& ports) {
  std::vector<wire::Port> all;
  for (const emulator::Port& port : ports) {
    all.push_back({port.name, port.presence == emulator::Presence::kOptional,
                   port.presence == emulator::Presence::kDynamic, port.dtypes,
                   port.value_dependent});
  }
  return all;
}

wire::Value zero_of(const std::string& type) {
  if (type == "bool") return false;
  if (type == "float") return 0.0;
  if (type == "string") return std::string();
  if (type == "list_bool") return std::vector<bool>();
  if (type == "list_int") return wire::Dims();
  if (type == "list_float") return std::vector<double>();
  if (type == "list_list_int") return std::vector<wire::Dims>();
  return std::int64_t{0};
}

void describe(wire::Reply& reply) {
  for (const emulator::Soc& soc : emulator::socs()) {
    reply.chips.push_back({std::string(soc.name), std::string(soc.family), soc.architecture,
                           soc.vector_cores, soc.ub_bytes});
  }
  for (const std::string& name : emulator::operators()) {
    const emulator::Operator op = emulator::describe(name);
    std::vector<wire::Attr> attrs;
    for (const emulator::Attribute& attr : op.attributes)
      attrs.push_back(
          {attr.name, attr.default_value.value_or(zero_of(attr.type)), !attr.default_value});
    reply.operators.push_back({op.name, ports_of(op.inputs), ports_of(op.outputs), attrs,
                               op.families, op.has_definition, op.has_infer_shape,
                               op.has_infer_dtype, op.has_infer_range, op.has_tiling});
    add(reply, op.findings);
  }
}

emulator::Tensor tensor_of(const wire::Tensor& sent) {
  if (!sent.has_data) return {sent.name, sent.dtype, sent.shape};
  return emulator::make_tensor(sent.name, sent.dtype, sent.shape, sent.data.data(),
                               sent.data.size());
}

emulator::Call call_of(const wire::Request& request) {
  emulator::Call call;
  call.op = request.op;
  if (!request.soc.empty()) call.soc = request.soc;
  for (const wire::Tensor& input : request.inputs) call.inputs.push_back(tensor_of(input));
  for (const wire::Tensor& output : request.outputs) call.outputs.push_back(tensor_of(output));
  for (const wire::Attr& attr : request.attrs) call.attributes[attr.name] = attr.value;
  call.options = {.strict = request.strict,
                  .timing_only = request.timing_only,
                  .trace = request.trace,
                  .time_limit_seconds = request.time_limit_seconds};
  return call;
}

void infer_ranges(const wire::Request& request, wire::Reply& reply) {
  std::vector<emulator::ShapeRange> ranges;
  for (const wire::Tensor& input : request.inputs) ranges.push_back({input.shape, input.max_shape});
  const emulator::RangeInference inferred = emulator::infer_ranges(call_of(request), ranges);
  for (const emulator::ShapeRange& range : inferred.outputs)
    reply.outputs.push_back({.shape = range.min, .max_shape = range.max});
  add(reply, inferred.findings);
}

void tile(const wire::Request& request, wire::Reply& reply) {
  const emulator::Tiling tiling = emulator::tile(call_of(request));
  add(reply, tiling);
  add(reply, tiling.outputs);
  add(reply, tiling.findings);
}

void choose_kernel(const wire::Request& request, wire::Reply& reply) {
  const auto note = [&](const emulator::Variant& variant) {
    add(reply, variant, emulator::describe(request.op, emulator::find_soc(request.soc)));
    return emulator::KernelEntry();
  };
  emulator::Call call = call_of(request);
  call.options.timing_only = true;
  emulator::Result result = emulator::run(call, note);
  std::erase_if(result.report.findings,
                [](const emulator::Finding& finding) { return finding.code == "missing-kernel"; });
  add(reply, result.tiling);
  add(reply, result.outputs);
  add(reply, result.report.findings);
  for (wire::Variant& variant : reply.variants) {
    variant.has_tiling_key = true;
    variant.tiling_key = result.tiling.key;
  }
}

void list_variants(const wire::Request& request, wire::Reply& reply) {
  const emulator::Soc* soc = emulator::find_soc(request.soc);
  if (soc == nullptr) throw std::invalid_argument(request.soc + " is not emulated");
  const emulator::Operator op = emulator::describe(request.op, soc);
  for (const emulator::Variant& variant : emulator::variants(request.op, *soc))
    add(reply, variant, op);
}

void run(const wire::Request& request, wire::Reply& reply) {
  const auto find = [&](const emulator::Variant&) -> emulator::KernelEntry {
    if (request.kernel_library.empty()) return {};
    using Entry = void (*)(std::uint8_t* const*);
    const auto entry =
        reinterpret_cast<Entry>(::dlsym(load(request.kernel_library), wire::kEntrySymbol));
    if (entry == nullptr) return {};
    // The emulator limits a kernel's processor time. This is for one that sleeps.
    set_deadline(0, 60 + (20 * request.time_limit_seconds));
    return [entry](std::uint8_t* const* arguments) {
      guard_this_thread();
      entry(arguments);
    };
  };
  const emulator::Result result = emulator::run(call_of(request), find);
  const emulator::Report& report = result.report;
  add(reply, result.tiling);
  add(reply, result.outputs, report.finished && !request.timing_only);
  add(reply, report.findings);
  reply.finished = report.finished;
  reply.spent = report.abandoned;
  reply.printed = report.printed;
  reply.trace = report.trace;
  if (report.timing) reply.timing = wire::pack(wire::timing_fields(*report.timing));
}

void dispatch(const wire::Request& request, wire::Reply& reply) {
  switch (request.verb) {
    case wire::Verb::kLoadKernel:
      load(request.kernel_library);
      return;
    case wire::Verb::kDescribe:
      return describe(reply);
    case wire::Verb::kInfer: {
      const emulator::Inference inferred = emulator::infer(call_of(request));
      add(reply, inferred.outputs);
      return add(reply, inferred.findings);
    }
    case wire::Verb::kInferRanges:
      return infer_ranges(request, reply);
    case wire::Verb::kTile:
      return tile(request, reply);
    case wire::Verb::kChooseKernel:
      return choose_kernel(request, reply);
    case wire::Verb::kVariants:
      return list_variants(request, reply);
    case wire::Verb::kRun:
      return run(request, reply);
  }
  throw std::invalid_argument("the request is damaged");
}

}  // namespace

// Other exceptions are left to end the process: then the stack still shows where they were thrown.
wire::Reply serve(const wire::Request& request) {
  wire::Reply reply;
  // A run has been tiled before, and copies its inputs on this thread.
  const double seconds =
      request.verb == wire::Verb::kRun ? 12 * wire::kHostSeconds : wire::kHostSeconds;
  set_deadline(seconds, 12 * seconds);
  try {
    if (!request.host_library.empty()) load(request.host_library);
    dispatch(request, reply);
  } catch (const LoadError& error) {
    reply.findings.push_back({.code = "build-error", .message = error.message});
  } catch (const std::invalid_argument& error) {
    reply.misuse = error.what();
  } catch (const std::bad_alloc&) {
    reply = {.out_of_memory = true, .spent = true};
  }
  set_deadline(0, 0);
  return reply;
}

}  // namespace shapewright::runner
