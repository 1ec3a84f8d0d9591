#include "opkit/compile/built_operator.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "base/atomic_file.h"
#include "opkit/compile/compiler_output.h"
#include "opkit/compile/project.h"
#include "opkit/compile/translate.h"
#include "opkit/compile/wire.h"

namespace shapewright::opkit {
namespace {

using wire::Verb;

void fill(Answer& answer, const wire::Reply& reply) {
  add_new(answer.diagnostics, diagnostics_of(reply));
  answer.printed = reply.printed;
  answer.refused = std::ranges::any_of(reply.findings, [](const wire::Finding& finding) {
    return finding.code == "infer-failed" || finding.code == "tiling-failed";
  });
}

void fill(Tiled& tiled, const wire::Reply& reply, const wire::Operator& op) {
  fill(tiled, reply);
  tiled.outputs = outputs_of(reply, op);
  tiled.blocks = reply.blocks;
  tiled.tiling_key = reply.tiling_key;
  tiled.workspace_bytes = reply.workspace_bytes;
  tiled.tiling_data = reply.tiling_data;
}

void add_errors(std::vector<Diagnostic>& into, const Library& library) {
  for (const Diagnostic& diagnostic : library.diagnostics) {
    if (diagnostic.severity == Severity::kError) into.push_back(diagnostic);
  }
}

bool has_hung(const wire::Reply& reply) {
  return std::ranges::count(reply.findings, "hang", &wire::Finding::code) > 0;
}

}  // namespace

class BuiltOperator::State {
 public:
  State(const std::string& folder, BuildOptions options) : project(folder, std::move(options)) {
    for (const wire::Operator& op : project.operators()) operators.push_back(description_of(op));
    for (const wire::Chip& chip : project.chips())
      chips.push_back(
          {chip.name, chip.family, chip.architecture, chip.vector_cores, chip.ub_bytes});
  }

  // It names no host library if that cannot be built; `answer` then says why.
  wire::Request request(Verb verb, const Call& call, Answer& answer,
                        const RunOptions& options = {}) {
    wire::Request made = request_for(verb, project.find_operator(call.type), call, options);
    if (verb != Verb::kInfer && verb != Verb::kInferRanges)
      made.soc = project.find_chip(call.soc).name;
    const Library host = project.host_library(made.soc);
    add_errors(answer.diagnostics, host);
    made.host_library = host.path;
    return made;
  }

  wire::Reply ask(Verb verb, const Call& call, Answer& answer) {
    const wire::Request made = request(verb, call, answer);
    if (made.host_library.empty()) return {};
    if (const std::scoped_lock lock(mutex); !hangs.empty()) {
      const auto known = hangs.find(wire::pack(made));
      answer.host_hung = known != hangs.end();
      if (answer.host_hung) return known->second;
    }
    wire::Reply reply = project.ask(made);
    answer.host_hung = has_hung(reply);
    if (answer.host_hung) {
      const std::scoped_lock lock(mutex);
      hangs.emplace(wire::pack(made), reply);
    }
    return reply;
  }

  Inferred infer(Verb verb, const Call& call) {
    Inferred inferred;
    const wire::Reply reply = ask(verb, call, inferred);
    fill(inferred, reply);
    inferred.outputs = outputs_of(reply, project.find_operator(call.type));
    return inferred;
  }

  // Tiles the call to learn which kernel it needs, and builds that. If this leaves errors in `ran`,
  // there is no use in sending the request.
  wire::Request prepare_run(const Call& call, const RunOptions& options, Ran& ran) {
    wire::Request run = request(Verb::kRun, call, ran, options);
    if (!ran.ok()) return run;
    const wire::Reply tiled = ask(Verb::kChooseKernel, call, ran);
    if (!tiled.variants.empty()) {
      const Library kernel = project.kernel_libraries(tiled.variants)[0];
      run.kernel_library = kernel.path;
      add_errors(ran.diagnostics, kernel);
      ran.lacks_kernel = has_errors(kernel.diagnostics);
    }
    if (!ran.ok() || has_errors(diagnostics_of(tiled)))
      fill(ran, tiled, project.find_operator(call.type));
    return run;
  }

  Project project;
  std::vector<Description> operators;
  std::vector<Chip> chips;
  std::mutex mutex;
  /// The host side's, by packed request: each would take seconds to see again.
  std::map<std::string, wire::Reply> hangs;
};

BuiltOperator::BuiltOperator(const std::string& folder, BuildOptions options)
    : state_(std::make_unique<State>(folder, std::move(options))) {}

BuiltOperator::~BuiltOperator() = default;

const std::vector<Diagnostic>& BuiltOperator::diagnostics() const {
  return state_->project.diagnostics();
}

const std::vector<Description>& BuiltOperator::operators() const { return state_->operators; }

const std::vector<Chip>& BuiltOperator::chips() const { return state_->chips; }

Inferred BuiltOperator::infer(const Call& call) { return state_->infer(Verb::kInfer, call); }

Inferred BuiltOperator::infer_ranges(const Call& call) {
  return state_->infer(Verb::kInferRanges, call);
}

Tiled BuiltOperator::tile(const Call& call) {
  Tiled tiled;
  const wire::Reply reply = state_->ask(Verb::kTile, call, tiled);
  fill(tiled, reply, state_->project.find_operator(call.type));
  return tiled;
}

std::vector<Diagnostic> BuiltOperator::build_kernels(std::span<const Call> calls) {
  std::vector<Diagnostic> diagnostics;
  std::vector<wire::Variant> variants;
  for (const Call& call : calls) {
    Answer answer;
    const wire::Reply tiled = state_->ask(Verb::kChooseKernel, call, answer);
    add_new(diagnostics, answer.diagnostics);
    if (!tiled.variants.empty()) variants.push_back(tiled.variants[0]);
    // Each hang takes seconds, and run() builds whatever is missed here.
    if (answer.host_hung) break;
  }
  for (const Library& library : state_->project.kernel_libraries(variants))
    add_new(diagnostics, library.diagnostics);
  return diagnostics;
}

Ran BuiltOperator::run(const Call& call, const RunOptions& options) {
  Ran ran;
  const wire::Request request = state_->prepare_run(call, options, ran);
  if (!ran.ok()) return ran;
  wire::Reply reply = state_->project.ask(request);
  fill(ran, reply, state_->project.find_operator(call.type));
  ran.finished = reply.finished;
  if (reply.finished && !options.timing_only) ran.tensors = tensors_of(reply);
  ran.timing = timing_of(reply);
  ran.trace = std::move(reply.trace);
  return ran;
}

std::vector<std::string> BuiltOperator::save_case(const Call& call, const RunOptions& options,
                                                  const std::string& path) {
  Ran ignored;
  const std::string bytes =
      std::string(wire::kCaseMagic) + wire::pack(state_->prepare_run(call, options, ignored));
  const std::string runner = state_->project.runner();
  if (path.empty())
    return {runner, state_->project.toolchain().builder().cache().store_by_content(bytes, ".case")};
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
  return {runner, path};
}

bool BuiltOperator::host_has_hung() const {
  const std::scoped_lock lock(state_->mutex);
  return !state_->hangs.empty();
}

int BuiltOperator::files_compiled() const {
  return state_->project.toolchain().builder().files_compiled();
}

}  // namespace shapewright::opkit
