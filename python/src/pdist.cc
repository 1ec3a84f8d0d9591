#include "shapewright/pdist.h"

#include <fmt/core.h>

#include "arguments.h"
#include "arrays.h"
#include "base/file_guard.h"
#include "bindings.h"
#include "gil.h"
#include "shapewright/copy.h"

namespace shapewright::python {
namespace {

using nb::handle;

RowRange as_rows(handle rows, const TensorView& x) {
  std::vector<nb::object> ends;
  if (PySlice_Check(rows.ptr()) || PyRange_Check(rows.ptr())) {
    const nb::object step = rows.attr("step");
    if (step.is_none() || as_integer(step, "rows") == 1)
      ends = {rows.attr("start"), rows.attr("stop")};
  } else {
    ends = as_items(rows, "rows");
  }
  if (ends.size() != 2) throw UsageError("rows takes (begin, end), or a range with a step of 1");
  const std::int64_t count = x.shape.empty() ? 0 : x.shape[0];
  return {ends[0].is_none() ? 0 : as_integer(ends[0], "rows"),
          ends[1].is_none() ? count : as_integer(ends[1], "rows")};
}

struct Call {
  Call(handle matrix, handle p, handle dtype, handle rows, handle normalization, handle scale,
       handle epsilon)
      : x(read_array(matrix, "x", DType::kFloat64)) {
    options.p = as_real(p, "p");
    if (!dtype.is_none()) options.dtype = as_dtype(dtype, "dtype");
    if (!rows.is_none()) options.rows = as_rows(rows, x.view);
    if (!normalization.is_none())
      options.normalization = parse_normalization(as_text(normalization, "normalization"));
    read(scale, "scale", Normalization::kSoftmax, options.scale);
    read(epsilon, "epsilon", Normalization::kLayerNorm, options.epsilon);
  }

  void read(handle value, const char* name, Normalization user, double& into) const {
    if (value.is_none()) return;
    if (options.normalization != user)
      throw UsageError(fmt::format("{} needs normalization=\"{}\"", name, to_string(user)));
    into = as_real(value, name);
  }

  bool is_long() const {
    if (x.view.shape.size() != 2) return false;
    const auto rows = static_cast<double>(x.view.shape[0]);
    return rows * rows * (static_cast<double>(x.view.shape[1]) + 1) > 32768;
  }

  nb::object result() const {
    return to_numpy(without_gil([&] { return pdist(x.view, options); }, is_long()));
  }

  Array x;
  PdistOptions options;
};

nb::object distances(handle x, handle p, handle out, handle dtype, handle rows,
                     handle normalization, handle scale, handle epsilon, handle progress) {
  Call call(x, p, dtype, rows, normalization, scale, epsilon);
  const bool streams = !out.is_none() && is_path(out);
  Watch watch(progress, streams);
  call.options.on_progress = watch.hook();
  if (out.is_none()) return call.result();
  if (streams) {
    const std::string path = as_path(out, "out");
    FileGuard guard;
    // A numpy.memmap, or a view of one, knows its file.
    for (nb::object base = nb::borrow(x); !base.is_none();
         base = nb::getattr(base, "base", nb::none())) {
      const nb::object file = nb::getattr(base, "filename", nb::none());
      if (is_path(file)) guard.add_input(as_path(file, "x"));
    }
    guard.check(path);
    without_gil([&] { pdist_to_file(call.x.view, path, call.options); });
  } else {
    const OutArray into(out);
    without_gil([&] { pdist_into(call.x.view, into.view, call.options); }, call.is_long());
  }
  return nb::borrow(out);
}

// The rest serves shapewright.dask. `settings` is (p, dtype, normalization, scale, epsilon).

Call part_call(handle x, const nb::tuple& settings, handle rows) {
  return {x, settings[0], settings[1], rows, settings[2], settings[3], settings[4]};
}

nb::tuple pack(const PdistStatistics& s) {
  return nb::make_tuple(to_str(to_string(s.normalization)), s.count, s.scale, s.extreme, s.weight,
                        s.mean, s.deviation);
}

PdistStatistics as_statistics(handle fields) {
  const auto real = [&](int k) { return as_real(fields[k], "statistics"); };
  return {.normalization = parse_normalization(as_text(fields[0], "statistics")),
          .count = as_integer(fields[1], "statistics"),
          .scale = real(2),
          .extreme = real(3),
          .weight = real(4),
          .mean = real(5),
          .deviation = real(6)};
}

nb::tuple plan(handle x, const nb::tuple& settings, handle most_pairs) {
  const Call call = part_call(x, settings, nb::none());
  const DType dtype = pdist_result(call.x.view, call.options).dtype;
  const std::int64_t rows = call.x.view.shape[0];
  const std::int64_t most = as_integer(most_pairs, "chunk_size");
  if (most < 1) throw UsageError(fmt::format("chunk_size must be 1 or more, not {}", most));
  std::vector<RowRange> ranges = split_pairs(rows, most);
  if (ranges.empty()) ranges.push_back({0, rows});
  nb::list parts;
  for (const RowRange part : ranges) {
    parts.append(nb::make_tuple(nb::make_tuple(part.begin, part.end),
                                pdist_offset(rows, part.end) - pdist_offset(rows, part.begin)));
  }
  return nb::make_tuple(to_numpy(dtype), call.options.normalization != Normalization::kNone, parts);
}

nb::tuple gather(handle x, const nb::tuple& settings, handle rows) {
  const Call call = part_call(x, settings, rows);
  return pack(without_gil([&] { return pdist_statistics(call.x.view, call.options); }));
}

nb::tuple merge_all(const nb::args& parts) {
  PdistStatistics all = as_statistics(parts[0]);
  for (std::size_t k = 1; k < parts.size(); ++k)
    all = merge_statistics(all, as_statistics(parts[k]));
  return pack(all);
}

nb::object part(handle x, const nb::tuple& settings, handle rows, handle statistics) {
  Call call = part_call(x, settings, rows);
  if (!statistics.is_none()) call.options.statistics = as_statistics(statistics);
  return call.result();
}

nb::object dense_copy(handle x) {
  const Array array = read_array(x, "x", DType::kFloat64);
  return to_numpy(without_gil([&] { return crop(array.view, array.view.shape); }));
}

}  // namespace

void bind_pdist(nb::module_& module) {
  module.def("pdist", &distances, any("x"), any("p") = 2.0, any("out") = nb::none(), nb::kw_only(),
             any("dtype") = nb::none(), any("rows") = nb::none(), any("normalization") = nb::none(),
             any("scale") = nb::none(), any("epsilon") = nb::none(), any("progress") = nb::none(),
             R"(The p-norm distances between all pairs of rows of x, in torch's and SciPy's order.

x is a matrix of float16, bfloat16, float32 or float64, and p is from 0 to inf.

out: a contiguous vector to fill, or the path of a .npy file, which may be larger than memory.
dtype: float32, for a result wider than a 16-bit x.
rows: (begin, end), for only the pairs whose first row is in that range.
normalization: "softmax" or "layer_norm", over all distances. Softmax multiplies them by `scale`
    (1 by default), and layer_norm adds `epsilon` (1e-5) to the variance.
progress: True for a bar, False for none, or a function of (stage, done, total). By default, a file
    gets a bar if standard error is a terminal.)");
  module.def("pdist_plan", &plan, any("x"), nb::arg("settings"), any("chunk_size"));
  module.def("pdist_statistics", &gather, any("x"), nb::arg("settings"), any("rows"));
  module.def("pdist_merge", &merge_all, nb::arg("parts"));
  module.def("pdist_part", &part, any("x"), nb::arg("settings"), any("rows"), any("statistics"));
  module.def("pdist_input", &dense_copy, any("x"));
}

}  // namespace shapewright::python
