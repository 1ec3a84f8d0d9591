// A request's outputs: checking what the backend gives, converting it and cropping it.

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "kernels/copy/block_length.h"
#include "runtime/request.h"
#include "runtime/session_state.h"
#include "shapewright/copy.h"
#include "tensor/format.h"
#include "tensor/view.h"

namespace shapewright {
namespace runtime {
namespace {

constexpr std::int64_t kUnknownDim = ShapeProgram::kUnknownDim;

bool matches(const Sizes& shape, const Sizes& expected) {
  return std::ranges::equal(shape, expected, [](std::int64_t size, std::int64_t wanted) {
    return size == wanted || (wanted == kUnknownDim && size >= 0);
  });
}

// The block length is the last dim, if `shape` is a storage shape at all.
std::optional<Sizes> stored_as(Format format, const Sizes& dims, const Sizes& shape, DType dtype) {
  std::optional<Sizes> usual = storage_shape(format, dims, block_length(dtype));
  if (!usual || usual->size() != shape.size() || shape.empty() || shape.back() < 1) return usual;
  return storage_shape(format, dims, shape.back());
}

std::string hint_for(const Plan& plan, std::size_t output, const Sizes& shape, const Sizes& dims,
                     DType dtype) {
  using enum Format;
  for (const PlanGear& gear : plan.gears()) {
    if (gear.outputs[output] != shape) continue;
    return "; that is another gear's shape: if it is a buffer with the data at its start, set "
           "raw_outputs";
  }
  for (const Format format : {kNhwc, kNc1hwc0, kNdc1hwc0, kFractalNz}) {
    if (std::ranges::count(dims, kUnknownDim) == 0 &&
        stored_as(format, dims, shape, dtype) == shape)
      return fmt::format("; that is its shape in {}: say so in output_formats", to_string(format));
  }
  return "";
}

struct Arrival {
  const SessionState& session;
  std::size_t output;
  DType dtype;
  const Sizes& shape;
  Format format;
  bool is_raw;

  [[noreturn]] void refuse(const std::string& why) const {
    throw BackendError(
        fmt::format("the backend gave {} the shape {}{}, but {}", session.output_labels[output],
                    bracketed(shape),
                    format == Format::kNd ? "" : fmt::format(" in {}", to_string(format)), why));
  }

  // A raw buffer may be longer than its data, so without storage dims nothing tells C0.
  std::int64_t raw_block_length(const Sizes& dims) const {
    if (const std::optional<std::int64_t> c0 = session.options.c0) {
      if (*c0 < 1) throw UsageError("C0 must be positive");
      return *c0;
    }
    const std::vector<std::int64_t> lengths = kernels::usual_block_lengths(dtype);
    if (!kernels::places_alike(format, dims, lengths.front(), lengths.back())) {
      refuse(fmt::format("that does not say whether C0 is {} or {}; set the Session's c0",
                         lengths.front(), lengths.back()));
    }
    return lengths.front();
  }

  // `expected` is the logical shape at the size that ran, and `kept` the true one.
  Restoration plan(const std::optional<Sizes>& expected, const std::optional<Sizes>& kept) const {
    const Sizes crop = kept.value_or(Sizes());
    if (std::ranges::any_of(shape, [](std::int64_t size) { return size < 0; }))
      refuse("no dim can be negative");
    if (format == Format::kNd && (!expected || matches(shape, *expected)))
      return plan_restoration(dtype, format, shape, shape, crop);
    Sizes dims = expected.value_or(Sizes(shape.size(), kUnknownDim));
    if (format == Format::kNhwc && shape.size() == 4) {
      const Sizes moved{shape[0], shape[3], shape[1], shape[2]};
      if (matches(moved, dims)) dims = moved;
    }
    if (std::ranges::count(dims, kUnknownDim) > 0 || !expected) {
      refuse(format == Format::kNd
                 ? "the model gives " + bracketed(dims)
                 : "its logical shape depends on the data, so it cannot be restored");
    }
    std::optional<Sizes> stored = stored_as(format, dims, shape, dtype);
    if (!stored || format == Format::kFractalZ3d)
      refuse("that format cannot be restored to " + bracketed(dims));
    if (is_raw && stored->size() != shape.size())
      stored = storage_shape(format, dims, raw_block_length(dims));
    if (*stored != shape && !is_raw) {
      refuse(fmt::format("the model gives {}{}", bracketed(*stored),
                         hint_for(session.plan, output, shape, dims, dtype)));
    }
    if (element_count(shape) < element_count(*stored))
      refuse(fmt::format("that is too small to hold {}", bracketed(*stored)));
    return plan_restoration(dtype, format, dims, *stored, crop);
  }
};

}  // namespace

const std::optional<Sizes>& Request::expected_shape(std::size_t output) const {
  if (output >= deliveries_.size()) {
    throw BackendError(fmt::format("the backend gave more than the model's {} output{}",
                                   deliveries_.size(), deliveries_.size() == 1 ? "" : "s"));
  }
  return route_->gear ? session_->plan.gears()[*route_->gear].outputs[output]
                      : route_->outputs[output];
}

Request::Delivery& Request::accept(std::size_t output, DType dtype, const Sizes& shape,
                                   Format format) {
  const std::optional<Sizes>& expected = expected_shape(output);
  const std::string& label = session_->output_labels[output];
  Delivery& delivery = deliveries_[output];
  if (delivery.is_given) throw BackendError("the backend gave " + label + " twice");
  const DType wanted = session_->plan.outputs()[output].dtype;
  if (wanted == DType::kUnknown ? bit_width(dtype) < 8 : dtype != wanted) {
    throw BackendError(fmt::format("the backend gave {} the dtype {}, but the model gives {}",
                                   label, to_string(dtype), to_string(wanted)));
  }
  const bool is_described = route_->gear || session_->options.dynamic == session_->backend;
  if (is_described) format = session_->output_formats[output].value_or(format);
  const bool is_raw = is_described && session_->options.raw_outputs;
  if (is_plain(format)) format = Format::kNd;
  delivery.dtype = dtype;
  if (format == Format::kNd && route_->crops[output] && shape == expected) {
    delivery.restoration = &*route_->crops[output];
    return delivery;
  }
  key_.assign({static_cast<std::int64_t>(output), static_cast<std::int64_t>(dtype),
               static_cast<std::int64_t>(format), is_raw ? 1 : 0});
  key_.insert(key_.end(), shape.begin(), shape.end());
  for (const std::optional<Sizes>* dims : {&expected, &route_->outputs[output]}) {
    if (*dims) key_.insert(key_.end(), (*dims)->begin(), (*dims)->end());
  }
  bool was_hit = false;
  delivery.cached = session_->restorations.get(key_, was_hit, [&] {
    return Arrival{*session_, output, dtype, shape, format, is_raw}.plan(expected,
                                                                         route_->outputs[output]);
  });
  delivery.restoration = delivery.cached.get();
  if (format != Format::kNd) session_->note_conversion(label, format);
  return delivery;
}

void Request::restore(std::size_t output, const void* data, std::shared_ptr<const void> owner) {
  Delivery& delivery = deliveries_[output];
  const Restoration& restoration = *delivery.restoration;
  Output& result = outputs_[output];
  if (!restoration.copy && (owner || delivery.written.data() != nullptr)) {
    result.buffer = std::move(delivery.written);
    result.owner = std::move(owner);
    result.view.data = data;
  } else {
    result.buffer = acquire(restoration.bytes, session_->output_labels[output]);
    if (restoration.copy) {
      restoration.copy->run(result.buffer.data(), data);
    } else if (restoration.bytes > 0) {
      std::memcpy(result.buffer.data(), data, restoration.bytes);
    }
    result.view.data = result.buffer.data();
    delivery.written = {};
  }
  result.name = session_->plan.outputs()[output].name;
  result.view.dtype = delivery.dtype;
  result.view.shape = restoration.shape;
  result.view.strides.clear();
  delivery.is_given = true;
}

void Request::finish_outputs() {
  for (std::size_t o = 0; o < deliveries_.size(); ++o) {
    const Delivery& delivery = deliveries_[o];
    if (!delivery.is_given)
      throw BackendError("the backend did not give " + session_->output_labels[o]);
    if (delivery.written.data() != nullptr) restore(o, delivery.written.data(), nullptr);
  }
}

}  // namespace runtime

const std::optional<Sizes>& Call::output_shape(std::size_t output) const {
  return request_->expected_shape(output);
}

void* Call::allocate_output(std::size_t output, DType dtype, const Sizes& shape,
                            Format format) const {
  runtime::Request::Delivery& delivery = request_->accept(output, dtype, shape, format);
  delivery.written =
      request_->acquire(byte_size(dtype, shape), request_->session_->output_labels[output]);
  delivery.is_given = true;
  return delivery.written.data();
}

void Call::set_output(std::size_t output, const TensorView& data, Format format,
                      std::shared_ptr<const void> owner) const {
  request_->accept(output, data.dtype, data.shape, format);
  try {
    check_view(data, request_->session_->output_labels[output]);
  } catch (const UsageError& error) {
    throw BackendError(std::string("the backend's ") + error.what());
  }
  if (is_dense(data)) return request_->restore(output, data.data, std::move(owner));
  const auto dense = std::make_shared<const Tensor>(crop(data, data.shape));
  request_->restore(output, dense->data(), dense);
}

}  // namespace shapewright
