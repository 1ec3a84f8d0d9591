#include "inspect/diagnose/readings.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "kernels/copy/block_length.h"
#include "tensor/format.h"
#include "tensor/view.h"

namespace shapewright::diagnosing {
namespace {

using enum Format;
using kernels::is_rounded_size;
using Candidates = std::vector<Candidate>;

constexpr auto kBlockLengths = std::to_array<std::int64_t>({16, 32, 8, 4});

OutputCause cause_of(Format format) {
  if (format == kNhwc) return OutputCause::kNhwc;
  if (format == kFractalNz) return OutputCause::kFractalNz;
  return format == kNd ? OutputCause::kNone : OutputCause::kNc1hwc0;
}

Sizes squeezed(Sizes shape) {
  std::erase(shape, 1);
  return shape;
}

// Whether it stores every element where the logical layout does.
bool moves_nothing(const RestoreOptions& layout) {
  const Sizes& d = layout.shape;
  if (layout.format == kNd) return true;
  if (element_count(*stored_shape(layout)) != element_count(d)) return false;
  if (layout.format == kFractalNz) return d.back() == layout.c0;
  return d[1] == 1 || element_count(Sizes(d.begin() + 2, d.end())) == 1;
}

// The logical one first.
std::vector<RestoreOptions> layouts_of(const Sizes& shape, DType dtype) {
  std::vector<RestoreOptions> layouts{{kNd, dtype, shape}, {kNhwc, dtype, shape}};
  for (const Format format : {kNc1hwc0, kNdc1hwc0, kFractalNz}) {
    for (const std::int64_t c0 : kBlockLengths) layouts.push_back({format, dtype, shape, c0});
  }
  std::erase_if(layouts, [](const RestoreOptions& layout) { return !stored_shape(layout); });
  return layouts;
}

// What ATC would turn the dtype into, at another width.
DType at_width(DType dtype, std::int64_t bytes) {
  using enum DType;
  if (bytes == element_size(dtype)) return dtype;
  if (bytes == 1) return kUint8;
  if (bytes == 2) return is_float(dtype) ? kFloat16 : kInt16;
  if (bytes == 4) return is_float(dtype) ? kFloat32 : kInt32;
  return is_float(dtype) ? kFloat64 : kInt64;
}

class Reasoner {
 public:
  Reasoner(const ExpectedOutput& expected, const GotOutput& received)
      : expected_(expected),
        received_(received),
        want_(*expected.shape),
        got_(*received.shape),
        dtype_(received.dtype == DType::kUnknown ? expected.dtype : received.dtype) {
    if (received.format) label_ = is_plain(*received.format) ? kNd : *received.format;
  }

  Candidates run() && {
    if (got_ == want_) {
      match_logical_dims();
    } else {
      match_storage_dims();
    }
    if (found_.empty()) match_lower_rank();
    if (found_.empty()) match_larger_dims();
    if (found_.empty()) match_flat();
    heed_label();
    heed_bytes();
    doubt_label();
    doubt_block_length();
    return std::move(found_);
  }

 private:
  void add(OutputCause cause, const RestoreOptions& layout, std::string evidence) {
    found_.push_back({{cause, layout}, std::move(evidence)});
  }

  std::string storage_text(const RestoreOptions& layout) const {
    return fmt::format("{} in {} is {}", bracketed(want_), to_string(layout.format),
                       bracketed(*stored_shape(layout)));
  }

  bool is_usual(const RestoreOptions& layout) const {
    return layout.c0.value_or(block_length(dtype_)) == block_length(dtype_);
  }

  bool has_bytes_of(DType dtype, const Sizes& shape) const {
    const std::size_t bytes = byte_size(dtype, shape);
    const auto given = static_cast<std::size_t>(received_.bytes.value_or(0));
    return received_.bytes && (given == bytes || is_rounded_size(given, bytes));
  }

  bool has_bytes_of(const RestoreOptions& layout) const {
    return has_bytes_of(layout.dtype, *stored_shape(layout));
  }

  // The dtype at which these dims have the bytes given; the stated one first.
  std::optional<DType> dtype_that_fits(const Sizes& shape) const {
    if (has_bytes_of(dtype_, shape)) return dtype_;
    if (received_.dtype != DType::kUnknown) return std::nullopt;
    for (const std::int64_t width : {2, 4, 8, 1}) {
      if (has_bytes_of(at_width(dtype_, width), shape)) return at_width(dtype_, width);
    }
    return std::nullopt;
  }

  // Whether a blocked layout may lie behind the logical dims.
  bool may_be_hidden(const RestoreOptions& layout) const {
    const std::optional<DType> dense = dtype_that_fits(want_);
    const std::optional<DType> blocked = dtype_that_fits(*stored_shape(layout));
    if (label_ == layout.format)
      return blocked == dtype_ || (is_usual(layout) && dense != dtype_ && (blocked || !dense));
    return is_usual(layout) && dense != dtype_ &&
           (blocked == dtype_ || (!dense && blocked == DType::kFloat16));
  }

  // Some interfaces report the logical dims beside another layout's bytes.
  void match_logical_dims() {
    const std::vector<RestoreOptions> layouts = layouts_of(want_, dtype_);
    add(OutputCause::kNone, layouts[0], "the dims are the expected ones");
    for (const RestoreOptions& layout : layouts) {
      if (moves_nothing(layout)) continue;
      if (layout.format == kNhwc) {
        if (stored_shape(layout) == got_)
          add(OutputCause::kNhwc, layout, "C, H and W are equal, so NHWC has the same dims");
      } else if (may_be_hidden(layout)) {
        add(cause_of(layout.format), layout,
            storage_text(layout) + (has_bytes_of(layout) ? ", which has that many bytes" : ""));
      }
    }
  }

  void match_storage_dims() {
    const bool is_reshape = squeezed(got_) == squeezed(want_);
    bool is_covered = false;
    const std::vector<RestoreOptions> layouts = layouts_of(want_, dtype_);
    const bool has_exact = std::ranges::any_of(
        layouts, [&](const RestoreOptions& layout) { return stored_shape(layout) == got_; });
    for (const RestoreOptions& layout : layouts) {
      const Sizes stored = *stored_shape(layout);
      const bool is_likely = label_ == kNhwc
                                 ? !is_reshape || (stored == want_ && !moves_nothing(layout))
                                 : !is_reshape && !has_exact;
      const bool is_loose =
          layout.format == kNhwc && is_likely && squeezed(stored) == squeezed(got_);
      if (stored != got_ && !is_loose) continue;
      if (moves_nothing(layout) && layout.format != kNhwc && label_ != layout.format) continue;
      is_covered = is_covered || moves_nothing(layout);
      add(cause_of(layout.format), layout, storage_text(layout));
    }
    if (!is_reshape || is_covered) return;
    const bool looks_blocked = got_.size() == 5 && want_.size() == 4 && got_.back() == 1;
    add(OutputCause::kExtraUnitAxis, {kNd, dtype_, want_},
        fmt::format(
            "the dims differ only in axes of length 1, so no element has moved{}",
            looks_blocked ? "; it is not NC1HWC0, whose last dim is a block of 8, 16 or 32" : ""));
  }

  // The image layouts need four dims, so [N, C] and [C, H, W] gain axes of length 1.
  void match_lower_rank() {
    if (want_.size() != 2 && want_.size() != 3) return;
    const Sizes image = want_.size() == 2 ? Sizes{want_[0], want_[1], 1, 1}
                                          : Sizes{1, want_[0], want_[1], want_[2]};
    for (const RestoreOptions& layout : layouts_of(image, dtype_)) {
      const Sizes stored = *stored_shape(layout);
      const bool fits = layout.format == kNhwc
                            ? stored == got_ || Sizes(stored.begin() + 1, stored.end()) == got_
                            : layout.format == kNc1hwc0 && stored == got_;
      if (fits)
        add(cause_of(layout.format), layout,
            fmt::format("taken as {}, {}", bracketed(image), storage_text(layout)));
    }
  }

  bool could_be_gear(const RestoreOptions& layout) const {
    // An image has its channels on one of these axes, and no gear changes those.
    if (layout.format == kNd && expected_.fixed_axes.empty() && want_.size() == 4 &&
        got_.size() == 4 && got_[1] != want_[1] && got_[3] != want_[3] && got_[1] != got_[3])
      return false;
    // Dims that stay the same when the open ones grow cannot differ in a gear.
    RestoreOptions grown = layout;
    for (std::size_t k = 0; k < want_.size(); ++k) {
      const bool is_channel = k == 1 && layout.format != kNd && layout.format != kFractalNz;
      if (!is_channel && std::ranges::count(expected_.fixed_axes, k) == 0) grown.shape[k] += 64;
    }
    const Sizes stored = *stored_shape(layout);
    const Sizes larger = *stored_shape(grown);
    for (std::size_t k = 0; k < stored.size() && stored.size() == got_.size(); ++k) {
      if (got_[k] < stored[k] || (got_[k] > stored[k] && larger[k] == stored[k])) return false;
    }
    return stored.size() == got_.size();
  }

  void match_larger_dims() {
    for (const RestoreOptions& layout : layouts_of(want_, dtype_)) {
      const bool is_rival = layout.format == kNhwc && got_.size() == 4 && got_[1] != want_[1];
      if (!could_be_gear(layout) || (!found_.empty() && label_ != layout.format && !is_rival))
        continue;
      add(OutputCause::kLargestGear, layout,
          fmt::format(
              "no dim is smaller than in {}{}: aclmdlGetOutputDims gives the largest gear's "
              "dims, and aclmdlGetCurOutputDims those that ran{}",
              bracketed(*stored_shape(layout)),
              layout.format == kNd ? "" : fmt::format(" ({})", to_string(layout.format)),
              expected_.fixed_axes.empty()
                  ? "; this assumes that gears can change the dims that differ (--model knows)"
                  : ""));
    }
    Sizes rounded = want_;
    if (want_.size() != 4) return;
    rounded[1] = div_up(want_[1], block_length(dtype_)) * block_length(dtype_);
    if (rounded == got_) {
      add(OutputCause::kNc1hwc0, {kNc1hwc0, dtype_, want_, block_length(dtype_)},
          "the channels are rounded up to whole blocks, as NC1HWC0 pads them");
    }
  }

  void match_flat() {
    if (got_.size() != 1) return;
    for (const RestoreOptions& layout : layouts_of(want_, dtype_)) {
      if (element_count(*stored_shape(layout)) != got_[0]) continue;
      // doubt_block_length() adds the other to the commonest.
      const bool is_only_fit =
          layout.c0 == kernels::usual_block_lengths(dtype_).back() &&
          element_count(*stored_shape({layout.format, dtype_, want_})) != got_[0];
      if (!is_usual(layout) && !is_only_fit) continue;
      if (layout.format != kNd && moves_nothing(layout)) continue;
      add(cause_of(layout.format), layout,
          fmt::format("it is flat, with as many elements as {} has", to_string(layout.format)));
    }
  }

  // A label picks among what the dims allow. By itself it proves nothing.
  void heed_label() {
    const auto differs = [&](const Candidate& c) { return c.reading.restore.format != label_; };
    if (!label_ || std::ranges::all_of(found_, differs)) return;
    std::erase_if(found_, differs);
    found_[0].evidence += fmt::format(", and the format is {}", to_string(*received_.format));
  }

  void doubt_label() {
    const auto agrees = [&](const Candidate& c) { return c.reading.restore.format == label_; };
    if (!label_ || found_.empty() || std::ranges::any_of(found_, agrees)) return;
    found_[0].evidence += fmt::format(
        "; the format is said to be {}, which the sizes do not bear out: --data and --reference "
        "would settle it",
        to_string(*received_.format));
  }

  // Only storage dims show C0. Without them, each length that fits as well is a reading too.
  void doubt_block_length() {
    for (const Candidate& candidate : Candidates(found_)) {
      const RestoreOptions& layout = candidate.reading.restore;
      if (!layout.c0 || (got_.size() > 4 && got_ != want_) ||
          (layout.format == kFractalNz && got_.size() > want_.size() + 1))
        continue;
      for (const std::int64_t c0 : kernels::usual_block_lengths(layout.dtype)) {
        RestoreOptions other = layout;
        other.c0 = c0;
        const bool fits = has_bytes_of(layout) ? has_bytes_of(other)
                                               : element_count(*stored_shape(other)) ==
                                                         element_count(*stored_shape(layout)) ||
                                                     got_ == want_;
        const auto is_listed = [&](const Candidate& c) {
          const RestoreOptions& listed = c.reading.restore;
          return listed.format == other.format && listed.dtype == other.dtype && listed.c0 &&
                 kernels::places_alike(other.format, other.shape, *listed.c0, c0);
        };
        if (fits && std::ranges::none_of(found_, is_listed))
          add(candidate.reading.cause, other, fmt::format("it fits C0 = {} as well", c0));
      }
    }
  }

  // A gear's buffer has the size of its dims, and so shows the width of an element.
  void retype_gear(Candidate& candidate) const {
    RestoreOptions& layout = candidate.reading.restore;
    const std::optional<DType> dtype = dtype_that_fits(got_);
    if (!dtype || dtype == dtype_ || has_bytes_of(layout)) return;
    layout.dtype = *dtype;
    candidate.evidence += fmt::format("; {} bytes are {} for each element, as in {}",
                                      *received_.bytes, element_size(*dtype), to_string(*dtype));
  }

  void heed_bytes() {
    if (!received_.bytes) return;
    for (Candidate& candidate : found_) {
      if (candidate.reading.cause == OutputCause::kLargestGear) retype_gear(candidate);
    }
    const auto misfits = [&](const Candidate& c) {
      const RestoreOptions& layout = c.reading.restore;
      if (c.reading.cause != OutputCause::kLargestGear) return !has_bytes_of(layout);
      return std::cmp_less(*received_.bytes, byte_size(layout.dtype, *stored_shape(layout)));
    };
    if (!std::ranges::all_of(found_, misfits)) {
      std::erase_if(found_, misfits);
      return;
    }
    for (const Candidate& candidate : std::exchange(found_, {})) explain_bytes(candidate);
  }

  void explain_bytes(const Candidate& candidate) {
    const RestoreOptions& layout = candidate.reading.restore;
    const bool is_logical = candidate.reading.cause == OutputCause::kNone;
    for (const std::int64_t width : {1, 2, 4, 8}) {
      RestoreOptions other = layout;
      other.dtype = at_width(dtype_, width);
      if (received_.dtype != DType::kUnknown || !has_bytes_of(other)) continue;
      add(is_logical ? OutputCause::kDtype : candidate.reading.cause, other,
          fmt::format("{}; {} bytes are {} for each element, as in {}", candidate.evidence,
                      *received_.bytes, width, to_string(other.dtype)));
    }
    const std::size_t bytes = byte_size(layout.dtype, *stored_shape(layout));
    if (static_cast<std::size_t>(*received_.bytes) < bytes) return;
    if (!want_.empty() && expected_.fixed_axes.size() == want_.size()) return;
    add(is_logical ? OutputCause::kLargestGear : candidate.reading.cause, layout,
        fmt::format("{}; {} bytes are more than the {} needed, as in the largest gear's buffer",
                    candidate.evidence, *received_.bytes, bytes));
  }

  const ExpectedOutput& expected_;
  const GotOutput& received_;
  const Sizes& want_;
  const Sizes& got_;
  DType dtype_;
  std::optional<Format> label_;
  Candidates found_;
};

}  // namespace

Candidates candidates_by_shape(const ExpectedOutput& expected, const GotOutput& received) {
  Candidates found = Reasoner(expected, received).run();
  for (Candidate& candidate : found) {
    const DType dtype = candidate.reading.restore.dtype;
    if (received.dtype == DType::kUnknown || dtype == expected.dtype) continue;
    candidate.evidence +=
        fmt::format("; it is {}, not {}", to_string(dtype), to_string(expected.dtype));
    if (candidate.reading.cause == OutputCause::kNone)
      candidate.reading.cause = OutputCause::kDtype;
  }
  return found;
}

Candidates candidates_by_size(const ExpectedOutput& expected, const GotOutput& received) {
  std::vector<DType> dtypes{received.dtype};
  if (received.dtype == DType::kUnknown) {
    dtypes = {expected.dtype};
    for (const std::int64_t width : {2, 4, 8}) {
      if (width != element_size(expected.dtype)) dtypes.push_back(at_width(expected.dtype, width));
    }
  }
  const Sizes& want = *expected.shape;
  Candidates found;
  for (const DType dtype : dtypes) {
    std::vector<RestoreOptions> layouts = layouts_of(want, dtype);
    if (*received.shape != want && std::ranges::equal(*received.shape, want, std::greater_equal()))
      layouts.push_back({kNd, dtype, *received.shape, std::nullopt, want});
    for (const RestoreOptions& layout : layouts) {
      const std::size_t bytes = byte_size(dtype, *stored_shape(layout));
      const bool is_whole =
          received.data->size() == bytes || is_rounded_size(received.data->size(), bytes);
      // Each costs a pass over the data.
      const bool is_usual =
          !layout.c0 || std::ranges::count(kernels::usual_block_lengths(dtype), layout.c0) > 0;
      if (bytes > received.data->size() || (!is_whole && !is_usual)) continue;
      if (layout.format != kNd && moves_nothing(layout)) continue;
      OutputCause cause = cause_of(layout.format);
      if (cause == OutputCause::kNone && dtype != expected.dtype) cause = OutputCause::kDtype;
      if (layout.crop || (cause == OutputCause::kNone && !is_whole))
        cause = OutputCause::kLargestGear;
      found.push_back({{cause, layout}, layout.crop ? "the input was padded up to this gear" : ""});
    }
  }
  return found;
}

}  // namespace shapewright::diagnosing
