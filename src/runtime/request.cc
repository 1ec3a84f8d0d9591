#include "runtime/request.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/dims_text.h"
#include "base/text.h"
#include "program/plan_data.h"
#include "runtime/session_state.h"
#include "tensor/view.h"

namespace shapewright {
namespace runtime {
namespace {

using Clock = std::chrono::steady_clock;

[[noreturn]] void refuse_name(const Plan& plan, std::string_view name) {
  std::vector<std::string> names;
  for (const PlanInput& input : plan.inputs()) names.push_back(input.name);
  throw UsageError(fmt::format("the model has no input {}; its inputs are {}", quote(name),
                               printable(list_some(names, 12))));
}

void check_input(const Input& given, const PlanInput& wanted, const std::string& label) {
  if (given.view.dtype != wanted.dtype || given.view.shape.size() != wanted.shape.size()) {
    throw UsageError(fmt::format("{} has the wrong {}: it is {}{}, but the model takes {}[{}]",
                                 label, given.view.dtype != wanted.dtype ? "dtype" : "rank",
                                 to_string(given.view.dtype), bracketed(given.view.shape),
                                 to_string(wanted.dtype),
                                 printable(fmt::format("{}", fmt::join(wanted.shape, ", ")))));
  }
  if (!is_plain(given.format) && (given.format != Format::kNhwc || wanted.shape.size() != 4)) {
    throw UsageError(fmt::format("{} of rank {} cannot be taken as {}; use convert_format first",
                                 label, wanted.shape.size(), to_string(given.format)));
  }
  check_view(given.view, label);
}

}  // namespace

void Request::run(SessionState& session, std::span<const Input> inputs, Response& response) {
  session_ = &session;
  try {
    serve(inputs);
  } catch (...) {
    ++session.failed;
    release();
    throw;
  }
  ++session.served[static_cast<std::size_t>(trace_.path)];
  std::swap(response.outputs_, outputs_);
  response.trace_ = trace_;
  if (!plan_ || &data_of(*plan_) != &data_of(session.plan)) plan_ = session.plan;
  release();
}

void Request::serve(std::span<const Input> inputs) {
  const auto start = Clock::now();
  trace_ = {};
  order_inputs(inputs);
  find_route(true);
  check_guards();
  if (route_->gear) wait_for_gear();
  trace_.path = route_->path;
  trace_.gear = route_->gear;
  stage_inputs();
  deliveries_.resize(route_->outputs.size());
  outputs_.resize(route_->outputs.size());

  const auto called = Clock::now();
  (route_->gear ? session_->backend : session_->options.dynamic)->run(Call(*this));
  const auto returned = Clock::now();
  finish_outputs();
  trace_.before = called - start;
  trace_.backend = returned - called;
  trace_.after = Clock::now() - returned;
}

void Request::order_inputs(std::span<const Input> inputs) {
  const std::vector<PlanInput>& wanted = session_->plan.inputs();
  ordered_.assign(wanted.size(), nullptr);
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const Input& input = inputs[k];
    std::size_t i = k;
    if (k >= wanted.size() || wanted[k].name != input.name) {
      i = static_cast<std::size_t>(std::ranges::find(wanted, input.name, &PlanInput::name) -
                                   wanted.begin());
    }
    if (i == wanted.size()) refuse_name(session_->plan, input.name);
    if (ordered_[i] != nullptr) throw UsageError(session_->input_labels[i] + " is given twice");
    check_input(input, wanted[i], session_->input_labels[i]);
    ordered_[i] = &input;
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (ordered_[i] == nullptr) throw UsageError(session_->input_labels[i] + " is missing");
  }
}

void Request::find_route(bool may_use_gears) {
  key_.assign(1, may_use_gears ? 1 : 0);
  for (const Input* input : ordered_) {
    key_.push_back(static_cast<std::int64_t>(input->view.dtype));
    key_.push_back(static_cast<std::int64_t>(input->format));
    key_.insert(key_.end(), input->view.shape.begin(), input->view.shape.end());
  }
  route_ = session_->routes.get(key_, trace_.cache_hit,
                                [&] { return session_->router.route(ordered_, may_use_gears); });
}

void Request::check_guards() {
  const SessionOptions& options = session_->options;
  for (const OpenGuard& open : route_->guards) {
    const bool changes_only_values = open.guard->kind != program::Guard::Kind::kIndex;
    if (changes_only_values && options.allow_inexact && !options.dynamic) continue;
    if (passes(open, ordered_, checker_)) continue;
    if (options.dynamic) return find_route(false);
    throw UsageError(complaint(session_->plan, *open.guard));
  }
}

void Request::wait_for_gear() {
  const SessionOptions& options = session_->options;
  if (session_->preparer.wait(*route_->gear, options.prepare_timeout)) return;
  const std::string gear = dims_text(session_->plan.gears()[*route_->gear].dims);
  const std::string failure = session_->preparer.failure(*route_->gear);
  if (!failure.empty() && options.on_log && !session_->has_warned[*route_->gear].exchange(true))
    options.on_log(fmt::format("the gear {} is being prepared again: {}", gear, failure));
  if (options.dynamic) return find_route(false);
  throw TimeoutError(fmt::format("the gear {} is still being prepared after {} ms; {}", gear,
                                 options.prepare_timeout->count(),
                                 failure.empty() ? "try again" : "the last time, " + failure));
}

void Request::stage_inputs() {
  const Plan& plan = session_->plan;
  staged_.resize(ordered_.size());
  staging_.resize(ordered_.size());
  for (std::size_t i = 0; i < ordered_.size(); ++i) {
    const Input& input = *ordered_[i];
    TensorView& staged = staged_[i];
    staged.data = input.view.data;
    staged.dtype = input.view.dtype;
    staged.shape = route_->gear ? plan.gears()[*route_->gear].inputs[i] : route_->inputs[i];
    const bool is_strided = !input.view.strides.empty() && !is_dense(input.view);
    if (!route_->pads[i] && !is_strided) continue;
    if (!is_plain(input.format)) session_->note_conversion(session_->input_labels[i], input.format);
    staging_[i] = acquire(byte_size(staged.dtype, staged.shape), session_->input_labels[i]);
    staged.data = staging_[i].data();
    if (is_strided) {
      kernels::CopyProgram::resize(logical_view(input), staged, fill_of(plan.inputs()[i]))
          .run(staging_[i].data(), input.view.data);
    } else {
      route_->pads[i]->run(staging_[i].data(), input.view.data);
    }
  }
}

PooledBuffer Request::acquire(std::size_t bytes, std::string_view label) {
  PooledBuffer buffer = session_->options.pool.acquire(bytes, label);
  ++(buffer.was_reused() ? trace_.pool_hits : trace_.pool_misses);
  return buffer;
}

void Request::release() {
  route_ = nullptr;
  staging_.clear();
  deliveries_.clear();
  for (Output& output : outputs_) {
    output.buffer = {};
    output.owner = nullptr;
  }
}

}  // namespace runtime

const Plan& Call::plan() const { return request_->session_->plan; }

std::optional<std::size_t> Call::gear() const { return request_->route_->gear; }

std::span<const TensorView> Call::inputs() const { return request_->staged_; }

PooledBuffer Call::keep_input(std::size_t input) const {
  if (input >= inputs().size()) throw BackendError(fmt::format("there is no input {}", input));
  return std::move(request_->staging_[input]);
}

}  // namespace shapewright
