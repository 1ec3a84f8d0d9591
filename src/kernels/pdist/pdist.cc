#include "shapewright/pdist.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include <fmt/core.h>

#include "base/atomic_file.h"
#include "base/text.h"
#include "kernels/pdist/passes.h"
#include "tensor/npy.h"
#include "tensor/view.h"

namespace shapewright {
namespace {

using kernels::PdistPasses;

// Of the result, at a time, when streaming.
constexpr std::int64_t kChunkBytes = 32 << 20;

bool is_half(DType dtype) { return dtype == DType::kFloat16 || dtype == DType::kBfloat16; }

RowRange rows_of(const TensorView& x, const PdistOptions& options) {
  return options.rows.value_or(RowRange{0, x.shape[0]});
}

std::int64_t pairs_in(const TensorView& x, RowRange rows) {
  return pdist_offset(x.shape[0], rows.end) - pdist_offset(x.shape[0], rows.begin);
}

PdistStatistics no_statistics(const PdistOptions& options) {
  const bool is_softmax = options.normalization == Normalization::kSoftmax;
  // Not -0, whose sign would count.
  return {.normalization = options.normalization, .scale = is_softmax ? options.scale + 0.0 : 1};
}

void check_input(const TensorView& x) {
  if (x.shape.size() != 2)
    throw UsageError("pdist takes a matrix of [rows, columns], not " + bracketed(x.shape));
  if (!is_half(x.dtype) && x.dtype != DType::kFloat32 && x.dtype != DType::kFloat64) {
    throw UsageError(fmt::format("pdist takes float16, bfloat16, float32 or float64, not {}",
                                 to_string(x.dtype)));
  }
  element_count(x.shape);
}

void check_options(const TensorView& x, const PdistOptions& options) {
  if (!(options.p >= 0)) throw UsageError(fmt::format("p must be 0 or more, not {}", options.p));
  if (!std::isfinite(options.scale))
    throw UsageError(fmt::format("the scale must be finite, not {}", options.scale));
  if (!(options.epsilon >= 0) || std::isinf(options.epsilon))
    throw UsageError(fmt::format("epsilon must be finite and 0 or more, not {}", options.epsilon));
  const RowRange rows = rows_of(x, options);
  if (rows.begin < 0 || rows.begin > rows.end || rows.end > x.shape[0]) {
    throw UsageError(fmt::format("the rows from {} up to {} are not a range within the input's {}",
                                 rows.begin, rows.end, x.shape[0]));
  }
  const std::int64_t all = pairs_in(x, {0, x.shape[0]});
  const PdistStatistics kind = no_statistics(options);
  if (const auto& given = options.statistics;
      given && (given->count != all || (all > 0 && (given->normalization != kind.normalization ||
                                                    given->scale != kind.scale)))) {
    throw UsageError(fmt::format(
        "the statistics are of {} pairs for {} with scale {}, not of all {} for {} with scale {}",
        given->count, to_string(given->normalization), given->scale, all,
        to_string(kind.normalization), kind.scale));
  }
}

// The passes that make one result.
class Job {
 public:
  Job(const TensorView& x, const PdistOptions& options, DType dtype)
      : x_(x),
        rows_(rows_of(x, options)),
        dtype_(dtype),
        lacks_statistics_(options.normalization != Normalization::kNone && !options.statistics),
        statistics_(options.statistics.value_or(no_statistics(options))),
        passes_(PdistPasses::make(x, options, lacks_statistics_ ? 0 : rows_.begin)) {}

  void store(void* out) {
    const std::int64_t pairs = pairs_in(x_, rows_);
    // Stored distances can be normalised where they lie, unless they were rounded.
    if (lacks_statistics_ && pairs == pairs_in(x_, all_rows()) &&
        dtype_ == passes_->computed_as()) {
      passes_->begin_stage("distances", pairs);
      passes_->run({all_rows(), &statistics_, nullptr, out, dtype_});
      passes_->begin_stage("normalising", pairs);
      return passes_->normalize(out, pairs, statistics_);
    }
    begin();
    store(rows_, out);
  }

  void stream(AtomicFile& file) {
    const std::int64_t size = element_size(dtype_);
    // A row that is longer than a chunk is still held whole.
    const std::int64_t room = std::max(kChunkBytes / size, x_.shape[0]);
    const Tensor chunk(dtype_, {std::min(room, pairs_in(x_, rows_))});
    begin();
    for (RowRange part{0, rows_.begin}; part.end < rows_.end;) {
      part.begin = part.end;
      part.end = std::min(rows_.end, part.begin + room / (x_.shape[0] - part.begin));
      store(part, chunk.data());
      file.write({chunk.data<char>(), static_cast<std::size_t>(pairs_in(x_, part) * size)});
    }
  }

 private:
  RowRange all_rows() const { return {0, x_.shape[0]}; }

  void begin() {
    if (lacks_statistics_) {
      passes_->begin_stage("statistics", pairs_in(x_, all_rows()));
      passes_->run({all_rows(), &statistics_});
    }
    passes_->begin_stage("distances", pairs_in(x_, rows_));
  }

  void store(RowRange rows, void* out) {
    const bool is_plain = statistics_.normalization == Normalization::kNone;
    passes_->run({rows, nullptr, is_plain ? nullptr : &statistics_, out, dtype_});
  }

  const TensorView& x_;
  RowRange rows_;
  DType dtype_;
  bool lacks_statistics_;
  PdistStatistics statistics_;
  std::unique_ptr<PdistPasses> passes_;
};

void check_disk(const std::string& path, double bytes) {
  namespace fs = std::filesystem;
  std::error_code error;
  const bool exists = fs::exists(path, error);
  if (exists && !fs::is_regular_file(path, error)) return;
  const fs::path place = exists ? fs::path(path) : fs::absolute(path, error).parent_path();
  const auto free = static_cast<double>(fs::space(place, error).available);
  if (error || bytes <= free) return;
  throw FileError(fmt::format("cannot write {}: it needs {}, and the disk has {} free", quote(path),
                              short_bytes(bytes), short_bytes(free)));
}

Tensor allocate(const TensorView& result) {
  try {
    return {result.dtype, result.shape};
  } catch (const OutOfMemoryError& error) {
    throw OutOfMemoryError(
        fmt::format("the result, {}; write it to a file, or take a range of rows", error.what()));
  }
}

}  // namespace

TensorView pdist_result(const TensorView& x, const PdistOptions& options) {
  check_input(x);
  check_options(x, options);
  const DType dtype = options.dtype == DType::kUnknown ? x.dtype : options.dtype;
  if (dtype != x.dtype && !(is_half(x.dtype) && dtype == DType::kFloat32)) {
    throw UsageError(fmt::format("pdist of {0} gives {0}{1}, not {2}", to_string(x.dtype),
                                 is_half(x.dtype) ? " or float32" : "", to_string(dtype)));
  }
  return {nullptr, dtype, {pairs_in(x, rows_of(x, options))}};
}

Tensor pdist(const TensorView& x, const PdistOptions& options) {
  const TensorView wanted = pdist_result(x, options);
  check_view(x, "x");
  Tensor result = allocate(wanted);
  if (result.size() > 0) Job(x, options, result.dtype()).store(result.data());
  return result;
}

void pdist_into(const TensorView& x, const MutableTensorView& out, const PdistOptions& options) {
  TensorView result = pdist_result(x, options);
  if (options.dtype == DType::kUnknown && is_half(x.dtype) && out.dtype == DType::kFloat32)
    result.dtype = out.dtype;
  check_view(x, "x");
  check_out(out, result.dtype, result.shape);
  if (!is_dense(out)) throw UsageError("out must be contiguous");
  if (may_overlap(x, out)) throw UsageError("out must not overlap x");
  if (result.shape[0] > 0) Job(x, options, result.dtype).store(out.data);
}

PdistFile pdist_to_file(const TensorView& x, const std::string& path, const PdistOptions& options) {
  const TensorView result = pdist_result(x, options);
  check_view(x, "x");
  const std::int64_t count = result.shape[0];
  check_disk(path, static_cast<double>(count) * static_cast<double>(element_size(result.dtype)));
  AtomicFile file(path);
  file.write(npy_header(result.dtype, result.shape));
  if (count > 0) Job(x, options, result.dtype).stream(file);
  file.commit();
  return {path, result.dtype, count};
}

PdistStatistics pdist_statistics(const TensorView& x, const PdistOptions& options) {
  const std::int64_t pairs = pdist_result(x, options).shape[0];
  check_view(x, "x");
  if (options.normalization == Normalization::kNone)
    throw UsageError("statistics are gathered for a normalisation, and none was given");
  PdistStatistics statistics = no_statistics(options);
  if (pairs == 0) return statistics;
  const RowRange rows = rows_of(x, options);
  const auto passes = PdistPasses::make(x, options, rows.begin);
  passes->begin_stage("statistics", pairs);
  passes->run({rows, &statistics});
  return statistics;
}

}  // namespace shapewright
