#include "ascend/gear_flags.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"

namespace shapewright::ascend {
namespace {

using Sizes = std::vector<std::int64_t>;

// The first fault in the text itself, which would make every later check misleading.
std::optional<Diagnostic> check_spelling(GearMode mode, std::string_view text) {
  const std::string_view flag = flag_of(mode);
  if (text.find('~') != std::string_view::npos) {
    return invalid_gears(fmt::format("{} takes plain sizes, not a range with ~", flag),
                         "list each gear; a range belongs in --input_shape, with no gear flag");
  }
  if (mode == GearMode::kBatch && text.find(';') != std::string_view::npos) {
    return invalid_gears(fmt::format("{} separates its gears with commas, not semicolons", flag),
                         "write it as 1,2,4,8");
  }
  return std::nullopt;
}

std::optional<Diagnostic> read_values(std::string_view text, GearList& list) {
  const std::string_view flag = flag_of(list.mode);
  const char separator = list.mode == GearMode::kBatch ? ',' : ';';
  if (text.ends_with(separator)) text.remove_suffix(1);
  if (text.empty()) return std::nullopt;
  for (const std::string_view gear : split(text, separator)) {
    Sizes& sizes = list.values.emplace_back();
    for (const std::string_view word : split(gear, ',')) {
      const std::optional<std::int64_t> size = parse_integer(word);
      if (size && *size <= 0) {
        return invalid_gears(
            fmt::format("{} has the size {}, and sizes must be above 0 (E10038)", flag, *size));
      }
      if (!size || word.starts_with('+')) {
        return invalid_gears(fmt::format("gear {} of {} has {} where a size should be{}",
                                         list.values.size(), flag, quote(word),
                                         list.mode == GearMode::kImage ? " (E10020)" : ""));
      }
      sizes.push_back(*size);
    }
  }
  return std::nullopt;
}

void check_list(const GearList& list, std::vector<Diagnostic>& errors) {
  const std::string_view flag = flag_of(list.mode);
  const std::vector<Sizes>& gears = list.values;
  if (gears.size() < 2) {
    errors.push_back(invalid_gears(
        fmt::format("{} has {} gear{}, and ATC needs at least 2 (E10035)", flag, gears.size(),
                    gears.empty() ? "s" : ""),
        list.mode == GearMode::kBatch
            ? "for one size, put it in --input_shape"
            : "separate gears with semicolons, inside quotes; for one size, use --input_shape"));
  } else if (std::ssize(gears) > kMostGears) {
    errors.push_back(invalid_gears(fmt::format("{} has {} gears, and ATC takes at most {} (E10036)",
                                               flag, gears.size(), kMostGears)));
  }
  const bool is_image = list.mode == GearMode::kImage;
  const auto odd = std::ranges::find_if(
      gears, [&](const Sizes& gear) { return gear.size() != (is_image ? 2 : gears[0].size()); });
  if (odd != gears.end()) {
    errors.push_back(invalid_gears(
        is_image ? fmt::format("each gear of {} is a height and a width, but one is {} (E10020)",
                               flag, fmt::join(*odd, ","))
                 : fmt::format("the gears of {} differ in length: {} and {} (E10037)", flag,
                               fmt::join(gears[0], ","), fmt::join(*odd, ","))));
  }
  std::set<Sizes> seen;
  for (const Sizes& gear : gears) {
    if (seen.insert(gear).second) continue;
    errors.push_back(invalid_gears(
        fmt::format("{} has the duplicate gear {} (E10039)", flag, fmt::join(gear, ","))));
    break;
  }
}

struct Place {
  std::size_t input = 0;
  std::size_t axis = 0;
};

class Builder {
 public:
  Builder(std::vector<InputDims> inputs, std::span<const std::vector<Sizes>> shapes)
      : inputs_(std::move(inputs)), shapes_(shapes) {
    for (std::size_t input = 0; input < inputs_.size(); ++input) {
      for (std::size_t axis = 0; axis < inputs_[input].dims.size(); ++axis) {
        const Sizes sizes = sizes_at({input, axis});
        if (std::ranges::count(sizes, sizes[0]) < std::ssize(sizes)) {
          varying_.push_back({input, axis});
        }
      }
    }
  }

  GearedBuild build() && {
    if (varying_.empty()) return finish(GearMode::kDims, {}, {});
    if (is_batch()) return finish(GearMode::kBatch, varying_, {varying_[0]});
    if (!is_image()) return finish(GearMode::kDims, varying_, varying_);
    std::vector<Place> sides;
    for (const Place place : varying_)
      sides.insert(sides.end(), {{place.input, 2}, {place.input, 3}});
    return finish(GearMode::kImage, sides, {sides[0], sides[1]});
  }

 private:
  Sizes sizes_at(Place place) const {
    Sizes sizes;
    for (const std::vector<Sizes>& gear : shapes_) sizes.push_back(gear[place.input][place.axis]);
    return sizes;
  }

  // ATC refuses batch gears beside a scalar input (E10012).
  bool is_batch() const {
    const auto is_scalar = [](const InputDims& input) { return input.dims.empty(); };
    return std::ranges::none_of(inputs_, is_scalar) && std::ranges::all_of(varying_, [&](Place p) {
             return p.axis == 0 && sizes_at(p) == sizes_at(varying_[0]);
           });
  }

  bool is_image() const {
    const std::size_t first = varying_[0].input;
    return std::ranges::all_of(varying_, [&](Place p) {
      const Sizes& dims = inputs_[p.input].dims;
      return dims.size() == 4 && p.axis >= 2 && dims[2] == kGearedDim && dims[3] == kGearedDim &&
             sizes_at({p.input, 2}) == sizes_at({first, 2}) &&
             sizes_at({p.input, 3}) == sizes_at({first, 3});
    });
  }

  GearedBuild finish(GearMode mode, const std::vector<Place>& open,
                     const std::vector<Place>& listed) {
    GearedBuild build{.inputs = std::move(inputs_), .gears = {mode}};
    for (std::size_t i = 0; i < build.inputs.size(); ++i) build.inputs[i].dims = shapes_[0][i];
    for (const Place place : open) build.inputs[place.input].dims[place.axis] = kGearedDim;
    for (const std::vector<Sizes>& gear : shapes_) {
      if (listed.empty()) break;
      Sizes& values = build.gears.values.emplace_back();
      for (const Place place : listed) values.push_back(gear[place.input][place.axis]);
    }
    build.format = format_for(build);
    return build;
  }

  std::vector<InputDims> inputs_;
  std::span<const std::vector<Sizes>> shapes_;
  std::vector<Place> varying_;
};

std::string lists_text(std::span<const Sizes> lists, std::string_view open, std::string_view close,
                       std::string_view separator) {
  std::vector<std::string> texts;
  for (const Sizes& list : lists) {
    texts.push_back(fmt::format("{}{}{}", open, fmt::join(list, ","), close));
  }
  return fmt::to_string(fmt::join(texts, separator));
}

std::string inputs_text(const GearedBuild& build, std::string_view open, std::string_view close) {
  std::vector<std::string> entries;
  for (const InputDims& input : build.inputs) {
    entries.push_back(
        fmt::format("{}:{}{}{}", input.name, open, fmt::join(input.dims, ","), close));
  }
  return fmt::to_string(fmt::join(entries, ";"));
}

// Lite's ACL options know only --dynamic_dims, with a value for every -1.
std::vector<Sizes> values_for_each_dim(const GearedBuild& build) {
  std::size_t open = 0;
  for (const InputDims& input : build.inputs) open += std::ranges::count(input.dims, kGearedDim);
  std::vector<Sizes> lists;
  for (const Sizes& values : build.gears.values) {
    Sizes& list = lists.emplace_back();
    for (std::size_t i = 0; i < open; ++i) list.push_back(values[i % values.size()]);
  }
  return lists;
}

}  // namespace

std::string_view flag_of(GearMode mode) {
  if (mode == GearMode::kBatch) return "--dynamic_batch_size";
  return mode == GearMode::kImage ? "--dynamic_image_size" : "--dynamic_dims";
}

Diagnostic invalid_gears(std::string message, std::string hint) {
  return {.code = "invalid-gears", .message = std::move(message), .hint = std::move(hint)};
}

std::optional<GearList> read_gear_flags(const GearFlags& flags,
                                        std::vector<Diagnostic>& diagnostics) {
  std::vector<std::pair<GearMode, std::string_view>> given;
  if (flags.dynamic_batch_size) given.emplace_back(GearMode::kBatch, *flags.dynamic_batch_size);
  if (flags.dynamic_image_size) given.emplace_back(GearMode::kImage, *flags.dynamic_image_size);
  if (flags.dynamic_dims) given.emplace_back(GearMode::kDims, *flags.dynamic_dims);
  if (given.empty()) return std::nullopt;
  if (given.size() > 1) {
    diagnostics.push_back(
        invalid_gears(fmt::format("{} and {} exclude each other (E10009)", flag_of(given[0].first),
                                  flag_of(given[1].first)),
                      "--dynamic_dims alone can set any axes"));
    return std::nullopt;
  }
  const auto [mode, typed] = given[0];
  const std::string text = to_half_width(typed);
  if (text != typed || (mode != GearMode::kImage && text.find_first_of(" \t") != kNotFound)) {
    diagnostics.push_back(
        {"gear-spelling", Severity::kWarning, "",
         fmt::format("ATC itself takes no {} in {}",
                     text != typed ? "full-width characters" : "spaces", flag_of(mode)),
         "give it the gears in ASCII, without spaces"});
  }
  GearList list{mode};
  std::optional<Diagnostic> fault = check_spelling(mode, text);
  if (!fault) fault = read_values(trim(text), list);
  const std::size_t before = diagnostics.size();
  if (fault) {
    diagnostics.push_back(std::move(*fault));
  } else {
    check_list(list, diagnostics);
  }
  if (diagnostics.size() > before) return std::nullopt;
  return list;
}

GearedBuild build_for(std::vector<InputDims> inputs, std::span<const std::vector<Sizes>> shapes) {
  return Builder(std::move(inputs), shapes).build();
}

std::string format_for(const GearedBuild& build) {
  if (build.gears.mode == GearMode::kImage) {
    const auto is_channels_last = [](const InputDims& input) {
      return input.dims.size() == 4 && input.dims[1] == kGearedDim;
    };
    return std::ranges::any_of(build.inputs, is_channels_last) ? "NHWC" : "NCHW";
  }
  if (build.gears.mode == GearMode::kDims && !build.gears.values.empty()) return "ND";
  const auto below_rank_four = [](const InputDims& input) { return input.dims.size() < 4; };
  return !build.inputs.empty() && std::ranges::all_of(build.inputs, below_rank_four) ? "ND" : "";
}

std::vector<std::string> atc_flags(const GearedBuild& build) {
  std::vector<std::string> words;
  if (!build.format.empty()) words.push_back("--input_format=" + build.format);
  if (!build.inputs.empty()) words.push_back("--input_shape=" + inputs_text(build, "", ""));
  const GearList& gears = build.gears;
  if (gears.values.empty()) return words;
  const std::string_view separator = gears.mode == GearMode::kBatch ? "," : ";";
  words.push_back(
      fmt::format("{}={}", flag_of(gears.mode), lists_text(gears.values, "", "", separator)));
  return words;
}

std::string lite_config(const GearedBuild& build) {
  const GearList& gears = build.gears;
  const auto is_geared = [](const InputDims& input) {
    return std::ranges::count(input.dims, kGearedDim) > 0;
  };
  // Lite's own section takes batch or image gears, for inputs of rank 4.
  if (gears.mode != GearMode::kDims && build.inputs.size() == 1 &&
      build.inputs[0].dims.size() == 4) {
    return fmt::format("[ascend_context]\ninput_format={}\ninput_shape={}\ndynamic_dims={}\n",
                       build.format.empty() ? "NCHW" : build.format, inputs_text(build, "[", "]"),
                       lists_text(gears.values, "[", "]", ","));
  }
  std::string text = fmt::format("[acl_build_options]\ninput_format=\"ND\"\ninput_shape=\"{}\"\n",
                                 inputs_text(build, "", ""));
  if (std::ranges::none_of(build.inputs, is_geared)) return text;
  return text + fmt::format("ge.dynamicDims=\"{}\"\n",
                            lists_text(values_for_each_dim(build), "", "", ";"));
}

}  // namespace shapewright::ascend
