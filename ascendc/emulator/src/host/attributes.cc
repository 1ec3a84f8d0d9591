#include "host/attributes.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "host/notes.h"

namespace shapewright::emulator::host {
namespace {

/// Converts numbers one by one, and remembers whether any did not survive.
template <typename To>
struct Numbers {
  std::vector<To> values;
  bool is_list = false;
  bool is_exact = true;

  template <typename From>
  void add(From number) {
    if constexpr (std::is_same_v<To, uint8_t>) {
      is_exact = is_exact && (number == From{0} || number == From{1});
    } else if constexpr (std::is_same_v<To, int64_t> && std::is_same_v<From, double>) {
      is_exact = is_exact && number == std::trunc(number) && std::fabs(number) < 0x1p63;
    }
    values.push_back(is_exact ? static_cast<To>(number) : To{});
  }
  template <typename From>
  void add(const std::vector<From>& numbers) {
    is_list = true;
    for (const From number : numbers) add(number);
  }
  void add(const std::string&) { is_exact = false; }
  void add(const std::vector<Sizes>& lists) {
    is_list = true;
    is_exact = lists.empty();
  }
};

[[noreturn]] void refuse_value(const Attribute& declared) {
  throw std::invalid_argument("the attribute " + declared.name + " takes a value of the type " +
                              declared.type);
}

template <typename To>
std::vector<To> numbers_for(const Attribute& declared, const AttributeValue& value, bool is_list) {
  Numbers<To> numbers;
  std::visit([&](const auto& held) { numbers.add(held); }, value);
  if (!numbers.is_exact || numbers.is_list != is_list) refuse_value(declared);
  return numbers.values;
}

std::string name_of_reading(Reading as) {
  if (as.kind == Reading::kLists) return "a list of lists";
  if (as.kind == Reading::kAnything) return "a list";
  std::string name = std::to_string(8 * as.bytes) + "_t";
  if (as.kind == Reading::kSigned) name = "int" + name;
  if (as.kind == Reading::kUnsigned) name = "uint" + name;
  if (as.kind == Reading::kFloat) name = as.bytes == sizeof(float) ? "float" : "double";
  if (as.kind == Reading::kBool) name = "bool";
  if (as.kind == Reading::kChar) name = "char";
  return as.is_list ? "a list of " + name : name;
}

}  // namespace

template <typename T>
void StoredAttribute::add_row(const std::vector<T>& values) {
  std::vector<uint8_t>& row = rows_.emplace_back(values.size() * sizeof(T) + sizeof(int64_t));
  if (!values.empty()) std::memcpy(row.data(), values.data(), values.size() * sizeof(T));
  views_.emplace_back(row.data(), values.size());
}

StoredAttribute::StoredAttribute(const Attribute& declared, const AttributeValue& value)
    : name_(declared.name), type_(declared.type) {
  const bool is_list = type_.starts_with("list_");
  if (type_ == "list_list_int") {
    stored_as_ = {Reading::kLists, 0, true};
    if (const auto* lists = std::get_if<std::vector<Sizes>>(&value)) {
      for (const Sizes& list : *lists) add_row(list);
    } else if (!numbers_for<int64_t>(declared, value, true).empty()) {
      refuse_value(declared);
    }
    view_of_views_ = {views_.data(), views_.size()};
  } else if (type_.ends_with("int")) {
    stored_as_ = {Reading::kSigned, sizeof(int64_t), is_list};
    add_row(numbers_for<int64_t>(declared, value, is_list));
  } else if (type_.ends_with("float")) {
    stored_as_ = {Reading::kFloat, sizeof(float), is_list};
    add_row(numbers_for<float>(declared, value, is_list));
  } else if (type_.ends_with("bool")) {
    stored_as_ = {Reading::kBool, 1, is_list};
    add_row(numbers_for<uint8_t>(declared, value, is_list));
  } else {
    stored_as_ = {Reading::kChar, 1};
    const auto* text = std::get_if<std::string>(&value);
    if (text == nullptr) refuse_value(declared);
    add_row(std::vector<char>(text->begin(), text->end()));
  }
}

bool StoredAttribute::is_read_rightly(Reading as) const {
  if (as.kind == Reading::kAnything) {
    return !as.is_list || (stored_as_.is_list && stored_as_.kind != Reading::kLists);
  }
  if (as.is_list != stored_as_.is_list) return false;
  const auto is_whole = [](Reading r) { return r.kind <= Reading::kUnsigned; };
  if (as.kind != stored_as_.kind && !(is_whole(as) && is_whole(stored_as_))) return false;
  if (as.is_list || !is_whole(as) || as.bytes > stored_as_.bytes) {
    return as.bytes == stored_as_.bytes;
  }
  // Reading the low bytes of an int is common, and right for as long as the value fits.
  int64_t value = 0;
  std::memcpy(&value, rows_[0].data(), sizeof(value));
  if (as.kind == Reading::kBool) return value == 0 || value == 1;
  if (as.bytes == sizeof(value)) return true;
  const int64_t span = int64_t{1} << (8 * as.bytes);
  return value >= -span / 2 && value < (as.kind == Reading::kSigned ? span / 2 : span);
}

const void* StoredAttribute::read(size_t index, Reading as, Site site) const {
  if (is_read_rightly(as)) {
    if (stored_as_.kind == Reading::kLists) return &view_of_views_;
    return stored_as_.is_list ? static_cast<const void*>(views_.data()) : rows_[0].data();
  }
  note(error("attribute-type", site,
             "attribute " + std::to_string(index) + " is " + name_ + ", of the type " + type_ +
                 ", but is read as " + name_of_reading(as) + ", which gives another value",
             "attributes go by their order in the OpDef; an int is an int64_t, a float a float"));
  static constexpr int64_t kZeros[4] = {};
  return kZeros;
}

std::vector<StoredAttribute> store_attributes(const Operator& op,
                                              const std::map<std::string, AttributeValue>& given) {
  std::vector<std::string> names;
  for (const Attribute& attribute : op.attributes) names.push_back(attribute.name);
  for (const auto& entry : given) {
    if (std::find(names.begin(), names.end(), entry.first) != names.end()) continue;
    throw std::invalid_argument(op.name + " has no attribute " + entry.first +
                                (names.empty() ? "" : "; it has " + join(names)));
  }
  std::vector<StoredAttribute> stored;
  for (const Attribute& attribute : op.attributes) {
    const auto found = given.find(attribute.name);
    if (found == given.end() && !attribute.default_value) {
      throw std::invalid_argument(op.name + " needs the attribute " + attribute.name);
    }
    stored.emplace_back(attribute, found != given.end() ? found->second : *attribute.default_value);
  }
  return stored;
}

}  // namespace shapewright::emulator::host
