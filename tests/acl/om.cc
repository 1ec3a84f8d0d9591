#include "om.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <map>
#include <numeric>
#include <sstream>
#include <stdexcept>

namespace stand_in {
namespace {

constexpr int kNhwc = 1;
constexpr int kNc1hwc0 = 3;
constexpr int kFractalNz = 29;
constexpr int kNdc1hwc0 = 32;
constexpr std::int64_t kBlock = 16;

std::vector<std::string> pieces(std::string text, char separator) {
  std::ranges::replace(text, separator, ' ');
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

std::size_t find_input(const Om& om, const std::string& name) {
  const auto found = std::ranges::find(om.inputs, name, &Input::name);
  if (found == om.inputs.end()) throw std::invalid_argument(name);
  return found - om.inputs.begin();
}

void read_line(const std::vector<std::string>& words, Om& om) {
  if (words[0] == "input") {
    Input& input = om.inputs.emplace_back(Input{words.at(1), std::stoi(words.at(2))});
    if (words.at(3) == "scalar") return;
    for (const std::string& dim : pieces(words[3], ',')) {
      const std::vector<std::string> ends = pieces(dim, '~');
      input.least.push_back(std::stoll(ends.at(0)));
      input.most.push_back(std::stoll(ends.back()));
      input.dims.push_back(ends.size() == 1 ? input.most.back() : -1);
    }
  } else if (words[0] == "gears") {
    om.mode = words.at(1);
    for (std::size_t w = 2; w < words.size(); ++w) {
      Dims& gear = om.gears.emplace_back();
      for (const std::string& value : pieces(words[w], ',')) gear.push_back(std::stoll(value));
    }
  } else if (words[0] == "order") {
    for (std::size_t w = 1; w < words.size(); ++w) om.order.push_back(find_input(om, words[w]));
  } else if (words[0] == "hidden") {
    om.hidden = std::stoul(words.at(1));
  } else if (words[0] == "dynamic") {
    om.varies_inside = true;
  } else if (words[0] == "output") {
    om.outputs.push_back({words.at(1), words.at(2), find_input(om, words.at(3)),
                          std::stoi(words.at(4)), std::stoi(words.at(5))});
  } else {
    throw std::invalid_argument(words[0]);
  }
}

Dims stored_dims(int layout, Dims d) {
  const auto blocks = [](std::int64_t size) {
    return size < 0 ? -1 : (size + kBlock - 1) / kBlock;
  };
  if (layout == kNhwc) return {d[0], d[2], d[3], d[1]};
  if (layout == kNc1hwc0) return {d[0], blocks(d[1]), d[2], d[3], kBlock};
  if (layout == kNdc1hwc0) return {d[0], d[2], blocks(d[1]), d[3], d[4], kBlock};
  if (layout != kFractalNz) return d;
  const Dims tail{blocks(d.back()), blocks(d[d.size() - 2]), kBlock, kBlock};
  d.resize(d.size() - 2);
  d.insert(d.end(), tail.begin(), tail.end());
  return d;
}

Dims stored_place(int layout, Dims p) {
  if (layout == kNhwc) return {p[0], p[2], p[3], p[1]};
  if (layout == kNc1hwc0) return {p[0], p[1] / kBlock, p[2], p[3], p[1] % kBlock};
  if (layout == kNdc1hwc0) return {p[0], p[2], p[1] / kBlock, p[3], p[4], p[1] % kBlock};
  if (layout != kFractalNz) return p;
  const std::int64_t row = p[p.size() - 2];
  const Dims tail{p.back() / kBlock, row / kBlock, row % kBlock, p.back() % kBlock};
  p.resize(p.size() - 2);
  p.insert(p.end(), tail.begin(), tail.end());
  return p;
}

// The padding is not zero, as a reader must not depend on it.
Array store(int layout, int dtype, const Array& logical) {
  const std::size_t width = size_in_bytes(dtype, {});
  Array stored{stored_dims(layout, logical.dims)};
  stored.bytes.assign(size_in_bytes(dtype, stored.dims), 0x7B);
  for (std::size_t element = 0; element * width < logical.bytes.size(); ++element) {
    Dims place(logical.dims.size());
    for (std::size_t axis = place.size(), rest = element; axis-- > 0; rest /= logical.dims[axis])
      place[axis] = rest % logical.dims[axis];
    place = stored_place(layout, place);
    std::size_t offset = 0;
    for (std::size_t axis = 0; axis < place.size(); ++axis)
      offset = offset * stored.dims[axis] + place[axis];
    std::memcpy(&stored.bytes[offset * width], &logical.bytes[element * width], width);
  }
  return stored;
}

Array apply(const std::string& function, Array array) {
  if (function == "copy") return array;
  std::vector<float> values(array.bytes.size() / sizeof(float));
  std::ranges::copy(array.bytes, reinterpret_cast<unsigned char*>(values.data()));
  if (function == "negate") {
    for (float& value : values) value = -value;
  } else if (function == "positives") {
    std::erase_if(values, [](float value) { return !(value > 0); });
    array.dims = {static_cast<std::int64_t>(values.size())};
  } else {
    const std::int64_t length = array.dims.back();
    array.dims.pop_back();
    std::vector<float> sums(size_in_bytes(0, array.dims) / sizeof(float));
    for (std::size_t i = 0; i < values.size(); ++i) sums[i / length] += values[i];
    values = sums;
  }
  const auto* first = reinterpret_cast<const unsigned char*>(values.data());
  array.bytes.assign(first, first + values.size() * sizeof(float));
  return array;
}

}  // namespace

bool Om::is_range() const {
  const auto is_open = [](const Input& input) { return std::ranges::count(input.dims, -1) > 0; };
  return gears.empty() && (varies_inside || std::ranges::any_of(inputs, is_open) ||
                           std::ranges::count(outputs, "positives", &Output::function) > 0);
}

std::vector<Dims> Om::shapes(std::size_t gear) const {
  std::vector<Dims> each;
  for (const Input& input : inputs) each.push_back(input.dims);
  if (gears.empty()) return each;
  std::size_t next = 0;
  for (const std::size_t input : order) {
    for (std::int64_t& size : each[input]) {
      if (size < 0) size = gears[gear][next++ % gears[gear].size()];
    }
  }
  return each;
}

Dims Om::joined(const std::vector<Dims>& each) const {
  Dims all;
  for (const std::size_t input : order)
    all.insert(all.end(), each[input].begin(), each[input].end());
  return all;
}

std::size_t Om::largest_gear() const {
  const auto size = [](const Dims& gear) { return size_in_bytes(0, gear); };
  return std::ranges::max_element(gears, {}, size) - gears.begin();
}

Dims Om::output_dims(const Output& output, const Dims& input) const {
  if (output.function == "positives") return {-1};
  return stored_dims(output.layout, {input.begin(), input.end() - (output.function == "sum")});
}

Array Om::compute(const Output& output, const Array& input) const {
  return store(output.layout, inputs[output.input].dtype, apply(output.function, input));
}

std::optional<Om> read_om(std::istream& text) {
  Om om;
  try {
    for (std::string line; std::getline(text, line);) {
      if (const std::vector<std::string> words = pieces(line, ' '); !words.empty())
        read_line(words, om);
    }
  } catch (const std::logic_error&) {
    return std::nullopt;
  }
  if (om.outputs.empty()) return std::nullopt;
  if (om.order.empty()) {
    om.order.resize(om.inputs.size());
    std::iota(om.order.begin(), om.order.end(), 0);
  }
  if (!om.gears.empty() && !om.hidden) om.hidden = om.inputs.size();
  return om;
}

std::size_t size_in_bytes(int dtype, const Dims& dims) {
  static const std::map<int, std::size_t> widths{{0, 4},  {1, 2},  {2, 1},  {3, 4},   {4, 1},
                                                 {6, 2},  {7, 2},  {8, 4},  {9, 8},   {10, 8},
                                                 {11, 8}, {12, 1}, {16, 8}, {17, 16}, {27, 2}};
  std::size_t bytes = widths.contains(dtype) ? widths.at(dtype) : 1;
  for (const std::int64_t size : dims) bytes *= std::max<std::int64_t>(size, 0);
  return bytes;
}

}  // namespace stand_in
