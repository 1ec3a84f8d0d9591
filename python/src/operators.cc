#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "arguments.h"
#include "arrays.h"
#include "bindings.h"
#include "gil.h"
#include "kernels/broadcast_add/add_kernel.h"
#include "shapewright/broadcast_add.h"
#include "shapewright/copy.h"
#include "shapewright/threads.h"
#include "tensor/view.h"

namespace shapewright::python {
namespace {

using nb::handle;

// Less work ends sooner than another thread could make use of the GIL.
constexpr std::int64_t kLargeCount = 16384;

bool is_large(const Sizes& shape) {
  double count = 1;
  for (const std::int64_t dim : shape) count *= static_cast<double>(dim);
  return count > kLargeCount;
}

bool is_number(handle value) { return PyFloat_Check(value.ptr()) || PyLong_Check(value.ptr()); }

// An operand that is not an array takes `dtype`. A number is kept in `element`.
Array read_operand(handle value, const char* name, DType dtype, std::int64_t& element) {
  if (!is_number(value)) return read_array(value, name, dtype);
  const Scalar number = as_scalar(value, name);
  if (is_integer(dtype) && !shapewright::as_integer(number, dtype)) {
    throw UsageError(
        fmt::format("{} is {}, which {} cannot hold", name, as_double(number), to_string(dtype)));
  }
  const auto keep = [&](auto kept) { std::memcpy(&element, &kept, sizeof kept); };
  if (dtype == DType::kFloat32) {
    keep(static_cast<float>(as_double(number)));
  } else if (dtype == DType::kFloat64) {
    keep(as_double(number));
  } else if (dtype == DType::kInt32) {
    keep(static_cast<std::int32_t>(*shapewright::as_integer(number, dtype)));
  } else if (dtype == DType::kInt64) {
    keep(*shapewright::as_integer(number, dtype));
  } else if (dtype == DType::kFloat16 || dtype == DType::kBfloat16) {
    // Padding rounds its fill to the dtype.
    pad_into({nullptr, dtype, {0}}, {&element, dtype, {1}}, number);
  }
  return {{&element, dtype}};
}

std::pair<Array, Array> read_operands(handle x, handle y, std::int64_t& element) {
  if (is_array(x)) {
    Array first = read_array(x, "x");
    const DType dtype = first.view.dtype;
    return {std::move(first), read_operand(y, "y", dtype, element)};
  }
  Array second = read_array(y, "y");
  if (is_array(y)) return {read_operand(x, "x", second.view.dtype, element), std::move(second)};
  // Neither is an array, and floats lead.
  Array first = read_array(x, "x");
  const bool x_leads =
      is_float(first.view.dtype) && (!is_number(x) || is_integer(second.view.dtype));
  const DType dtype = x_leads || (is_number(y) && is_integer(second.view.dtype))
                          ? first.view.dtype
                          : second.view.dtype;
  return {read_array(x, "x", dtype), read_array(y, "y", dtype)};
}

// For small arrays of one shape, describing them would take longer than adding them.
nb::object add_small(handle x, handle y) {
  const Alike both = read_alike(x, y, kLargeCount);
  const kernels::AddKernel kernel = kernels::add_kernel(both.dtype, true);
  if (kernel == nullptr) return {};
  auto [sum, data] = allocate_like(x);
  kernel({static_cast<std::byte*>(data), static_cast<const std::byte*>(both.x),
          static_cast<const std::byte*>(both.y), 1, both.count});
  return std::move(sum);
}

nb::object add_arrays(handle x, handle y, handle alpha, handle beta, handle align, handle out) {
  const BroadcastAddOptions options{as_scalar(alpha, "alpha"), as_scalar(beta, "beta"),
                                    parse_align(as_text(align, "align"))};
  if (out.is_none() && as_double(options.alpha) == 1 && as_double(options.beta) == 1) {
    if (nb::object sum = add_small(x, y); sum.is_valid()) return sum;
  }
  std::int64_t element = 0;
  const auto operands = read_operands(x, y, element);
  const auto run = [&](const MutableTensorView& into) {
    without_gil(
        [&] { broadcast_add_into(operands.first.view, operands.second.view, into, options); },
        is_large(into.shape));
  };
  if (!out.is_none()) {
    run(OutArray(out).view);
    return nb::borrow(out);
  }
  TensorView layout = broadcast_add_result(operands.first.view, operands.second.view, options);
  MutableTensorView into{nullptr, layout.dtype, std::move(layout.shape), std::move(layout.strides)};
  nb::object result = allocate(into);
  run(into);
  return result;
}

nb::object convert(handle x, handle source, handle target, handle shape, handle c0, handle out) {
  const Format from = parse_format(as_text(source, "source"));
  const Format to = parse_format(as_text(target, "target"));
  FormatOptions options;
  if (!shape.is_none()) options.shape = as_sizes(shape, "shape");
  if (!c0.is_none()) options.c0 = as_integer(c0, "c0");
  const Array input = read_array(x, "x");
  const bool is_long = is_large(input.view.shape) || options.c0.value_or(0) > 32;
  if (out.is_none()) {
    return to_numpy(
        without_gil([&] { return convert_format(input.view, from, to, options); }, is_long));
  }
  const OutArray into(out);
  without_gil([&] { convert_format_into(input.view, from, to, into.view, options); }, is_long);
  return nb::borrow(out);
}

// What pad and crop share: `make(shape)` gives a new tensor, and `write(view)` fills `out`.
template <class Make, class Write>
nb::object resize(handle shape, handle out, const Make& make, const Write& write) {
  if (out.is_none()) {
    if (shape.is_none()) throw UsageError("give shape or out");
    const Sizes sizes = as_sizes(shape, "shape");
    return to_numpy(without_gil([&] { return make(sizes); }, is_large(sizes)));
  }
  const OutArray into(out);
  if (!shape.is_none()) check_out(into.view, into.view.dtype, as_sizes(shape, "shape"));
  without_gil([&] { write(into.view); }, is_large(into.view.shape));
  return nb::borrow(out);
}

nb::object pad_array(handle x, handle shape, handle fill, handle out) {
  const Scalar number = as_scalar(fill, "fill");
  const Array input = read_array(x, "x");
  return resize(
      shape, out, [&](const Sizes& sizes) { return pad(input.view, sizes, number); },
      [&](const MutableTensorView& into) { pad_into(input.view, into, number); });
}

nb::object crop_array(handle x, handle shape, handle out) {
  const Array input = read_array(x, "x");
  return resize(
      shape, out, [&](const Sizes& sizes) { return crop(input.view, sizes); },
      [&](const MutableTensorView& into) { crop_into(input.view, into); });
}

void set_threads(handle count) {
  const std::int64_t wanted = as_integer(count, "count");
  set_num_threads(static_cast<int>(std::clamp<std::int64_t>(wanted, INT32_MIN, INT32_MAX)));
}

}  // namespace

void bind_operators(nb::module_& module) {
  bind_pdist(module);
  module.def("broadcast_add", &add_arrays, any("x"), any("y"), any("alpha") = 1.0,
             any("beta") = 1.0, any("align") = "right", any("out") = nb::none(),
             R"(alpha * x + beta * y, with broadcasting.

x and y have one dtype: float16, bfloat16, float32, float64, int32 or int64. A number or a list
takes the other's. Integers need whole alpha and beta, and wrap around. `align` says where the axes
of the lower rank go: "right" as in NumPy, "left" or "center". `out` may be x or y.)");
  module.def("convert_format", &convert, any("x"), any("source"), any("target"),
             any("shape") = nb::none(), nb::kw_only(), any("c0") = nb::none(),
             any("out") = nb::none(),
             R"(Copies x from one of Ascend's formats to another, such as "NC1HWC0" to "NCHW".

`shape` is the logical shape, channels first, which a blocked or flat x does not tell. `c0` is the
length of the innermost block. A result has by default 32 for 8-bit integers, and otherwise 16; a
flat x needs it if its size fits two.)");
  module.def("pad", &pad_array, any("x"), any("shape") = nb::none(), any("fill") = 0, nb::kw_only(),
             any("out") = nb::none(),
             "Extends each axis of x at its end with `fill`, up to `shape` or that of `out`.");
  module.def("crop", &crop_array, any("x"), any("shape") = nb::none(), nb::kw_only(),
             any("out") = nb::none(),
             "Copies the start of each axis of x, up to `shape` or that of `out`.");
  module.def("set_num_threads", &set_threads, any("count"),
             R"(Sets the most threads that one operator call uses. No result depends on it.

0 restores the default: SHAPEWRIGHT_NUM_THREADS, or else the processors that this process may use.)");
  module.def("num_threads", &num_threads, "The most threads that one operator call uses.");
}

}  // namespace shapewright::python
