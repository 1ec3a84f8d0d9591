#include "shapewright/session.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "program/plan_data.h"
#include "runtime/request.h"
#include "runtime/session_state.h"

namespace shapewright {
namespace runtime {
namespace {

void check_padding(const Plan& plan) {
  const auto is_inexact = [](const PlanOutput& output) {
    return output.padding.verdict != PaddingVerdict::kExact;
  };
  const auto first = std::ranges::find_if(plan.outputs(), is_inexact);
  if (first == plan.outputs().end()) return;
  const OutputPadding& padding = first->padding;
  std::string remedies;
  for (const std::string& remedy : data_of(plan).remedies) remedies += printable(remedy) + "; or ";
  const auto others = std::ranges::count_if(plan.outputs(), is_inexact) - 1;
  const program::PlanData& data = data_of(plan);
  const std::string limit = data.barred.empty()
                                ? ""
                                : fmt::format(", which still does not pad {}: {}",
                                              list_some(data.barred, 4), data.why_barred);
  throw UsageError(fmt::format(
      "padding {} is not proven exact for output {}{}: the verdict is {}{}, as {}; {}set "
      "allow_inexact (--allow-inexact) to accept that{}",
      printable(list_some(plan.pad(), 4)), quote(first->name),
      others == 0 ? "" : fmt::format(" and {} more", others), to_string(padding.verdict),
      padding.node.empty() ? "" : " at node " + quote(padding.node), printable(padding.reason),
      remedies, printable(limit)));
}

SessionOptions checked(const Plan& plan, const std::shared_ptr<Backend>& backend,
                       SessionOptions options) {
  if (!backend) throw UsageError("a Session needs a backend");
  if (options.cache_size == 0) throw UsageError("cache_size must be 1 or more");
  if (!options.allow_inexact) check_padding(plan);
  for (const auto& [name, format] : options.output_formats) {
    if (std::ranges::count(plan.outputs(), name, &PlanOutput::name) == 0)
      throw UsageError("output_formats: the model has no output " + quote(name));
  }
  if (!plan.gears().empty()) {
    backend->check(plan, true);
  } else if (!options.dynamic) {
    options.dynamic = backend;
  }
  if (options.dynamic) options.dynamic->check(plan, false);
  return options;
}

}  // namespace

SessionState::SessionState(Plan planned, std::shared_ptr<Backend> geared, SessionOptions chosen)
    : plan(std::move(planned)),
      backend(std::move(geared)),
      options(checked(plan, backend, std::move(chosen))),
      router(plan, options.dynamic != nullptr),
      routes(options.cache_size),
      restorations(options.cache_size),
      preparer(plan.gears().size(),
               [of = plan, on = backend](std::size_t gear) { on->prepare(of, gear); }) {
  for (const PlanInput& input : plan.inputs()) input_labels.push_back("input " + quote(input.name));
  for (const PlanOutput& output : plan.outputs()) {
    output_labels.push_back("output " + quote(output.name));
    auto& format = output_formats.emplace_back();
    if (options.output_formats.contains(output.name)) format = options.output_formats[output.name];
  }
}

void SessionState::note_conversion(std::string_view label, Format format) {
  std::unique_lock lock(log_mutex);
  if (std::ranges::count(converted, std::pair(label, format)) > 0) return;
  const std::string line =
      fmt::format("{} comes as {}, and is converted to its logical format on every request", label,
                  to_string(format));
  log.push_back(line);
  converted.emplace_back(label, format);
  lock.unlock();
  if (options.on_log) options.on_log(line);
}

}  // namespace runtime

Response::Response() = default;
Response::Response(Response&& other) noexcept = default;
Response& Response::operator=(Response&& other) noexcept = default;
Response::~Response() = default;

const TensorView& Response::operator[](std::string_view name) const {
  const auto found = std::ranges::find(outputs_, name, &Output::name);
  if (found == outputs_.end()) throw UsageError("the response has no output " + quote(name));
  return found->view;
}

Session::Session(Plan plan, std::shared_ptr<Backend> backend, SessionOptions options)
    : state_(std::make_shared<runtime::SessionState>(std::move(plan), std::move(backend),
                                                     std::move(options))) {}

Response Session::run(std::span<const Input> inputs) const {
  Response response;
  run(inputs, response);
  return response;
}

void Session::run(std::span<const Input> inputs, Response& response) const {
  if (!response.request_) response.request_ = std::make_unique<runtime::Request>();
  response.request_->run(*state_, inputs, response);
}

std::shared_future<void> Session::prepare(std::size_t gear) const {
  if (gear >= plan().gears().size())
    throw UsageError(
        fmt::format("there is no gear {}: the plan has {}", gear, plan().gears().size()));
  return state_->preparer.start(gear);
}

const Plan& Session::plan() const { return state_->plan; }

const BufferPool& Session::pool() const { return state_->options.pool; }

SessionStatistics Session::statistics() const {
  const auto& [exact, padded, dynamic] = state_->served;
  SessionStatistics statistics{
      exact, padded, dynamic, state_->failed, state_->routes.statistics(), pool().statistics()};
  statistics.cache.inferences = state_->router.inferences();
  const std::lock_guard lock(state_->log_mutex);
  statistics.conversions = state_->log;
  return statistics;
}

std::string_view to_string(RequestPath path) {
  if (path == RequestPath::kExact) return "exact";
  return path == RequestPath::kPadded ? "padded" : "dynamic";
}

}  // namespace shapewright
