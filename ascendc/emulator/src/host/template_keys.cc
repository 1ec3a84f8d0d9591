#include "host/template_keys.h"

#include <algorithm>
#include <list>
#include <set>
#include <utility>

#include "ascendc/host_api/tiling/template_argument.h"
#include "host/dtypes.h"
#include "host/registry.h"

namespace shapewright::emulator::host {

using KeyValues = std::vector<uint64_t>;

struct TemplateKeys {
  struct Field {
    std::string name;
    KeyField::Kind kind;
    int bits;
    KeyValues values;
    /// From ASCENDC_TPL_INPUT or ASCENDC_TPL_OUTPUT, or 0.
    uint64_t port_mark = 0;
  };
  struct Selection {
    /// For each field.
    std::vector<KeyValues> values;
    std::string tiling_struct;
  };

  std::string op;
  std::string unit;
  Site site;
  std::vector<Field> fields;
  std::vector<Selection> selections;
  /// What is wrong with the declaration. It is loaded before anyone can be told.
  std::string fault;
};

namespace {

constexpr uint64_t kInvalidKey = ~uint64_t{0};
constexpr uint64_t kLongestRange = 1 << 16;

thread_local const TemplateKeys* last_keys = nullptr;

std::list<TemplateKeys>& declared_keys() {
  static std::list<TemplateKeys> all;
  return all;
}

bool holds(const KeyValues& values, uint64_t value) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

/// Reads the mode, then for a range or a mix the number of ranges and their ends, then a list.
std::optional<KeyValues> expand_uint(const KeyValues& written) {
  if (written.size() < 2 || written[0] > ASCENDC_TPL_UI_MIX) return std::nullopt;
  if (written[0] == ASCENDC_TPL_UI_LIST) return KeyValues(written.begin() + 1, written.end());
  KeyValues values;
  size_t at = 2;
  for (uint64_t range = 0; range < written[1]; ++range, at += 2) {
    if (at + 1 >= written.size() || written[at + 1] - written[at] > kLongestRange) {
      return std::nullopt;
    }
    for (uint64_t n = 0; n <= written[at + 1] - written[at]; ++n) values.push_back(written[at] + n);
  }
  if (written[0] == ASCENDC_TPL_UI_RANGE && at != written.size()) return std::nullopt;
  values.insert(values.end(), written.begin() + static_cast<ptrdiff_t>(at), written.end());
  return values;
}

TemplateKeys::Field read_field(const KeyField& written, std::string& fault) {
  TemplateKeys::Field field{written.name, written.kind, written.bits, {}};
  for (const KeyValue& value : written.values) {
    if (written.kind == KeyField::kUint || value.value < ASCENDC_TPL_INPUT(0)) {
      field.values.push_back(value.value);
    } else if (field.port_mark == 0) {
      field.port_mark = value.value;
    }
  }
  if (written.kind != KeyField::kUint) return field;
  const std::optional<KeyValues> values = expand_uint(field.values);
  if (!values) fault = "the values of " + field.name + " do not suit their ASCENDC_TPL_UI_ mode";
  field.values = values.value_or(KeyValues{});
  return field;
}

uint64_t field_mask(int bits) { return bits >= 64 ? kInvalidKey : (uint64_t{1} << bits) - 1; }

std::string as_argument(const TemplateKeys::Field& field, uint64_t value) {
  if (field.kind == KeyField::kBool) return value != 0 ? "true" : "false";
  if (field.kind == KeyField::kDtype) {
    const std::string type = kernel_type(static_cast<int>(value));
    if (!type.empty()) return type;
  }
  return std::to_string(value);
}

/// "T = half, MODE = 1"
std::string name_arguments(const TemplateKeys& keys, const KeyValues& values) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < values.size(); ++i) {
    parts.push_back(keys.fields[i].name + " = " + as_argument(keys.fields[i], values[i]));
  }
  return join(parts);
}

/// Empty, with the reason in `fault`, if a value has no code.
std::optional<uint64_t> pack(const TemplateKeys& keys, const KeyValues& values,
                             std::string& fault) {
  uint64_t key = 0;
  int shift = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const TemplateKeys::Field& field = keys.fields[i];
    const auto found = std::find(field.values.begin(), field.values.end(), values[i]);
    const uint64_t code = field.kind == KeyField::kUint ? found - field.values.begin() : values[i];
    const bool is_declared = found != field.values.end() || field.values.empty();
    if (!is_declared || code > field_mask(field.bits)) {
      fault = field.name + " = " + as_argument(field, values[i]) +
              (is_declared ? " does not fit in its " + std::to_string(field.bits) + " bits"
                           : " is not among its declared values");
      return std::nullopt;
    }
    if (code != 0) key |= code << shift;
    shift += field.bits;
  }
  return key;
}

std::optional<KeyValues> unpack(const TemplateKeys& keys, uint64_t key) {
  KeyValues values;
  for (const TemplateKeys::Field& field : keys.fields) {
    const uint64_t code = key & field_mask(field.bits);
    key = field.bits >= 64 ? 0 : key >> field.bits;
    if (field.kind == KeyField::kUint && code >= field.values.size()) return std::nullopt;
    values.push_back(field.kind == KeyField::kUint ? field.values[code] : code);
  }
  return key == 0 ? std::optional(values) : std::nullopt;
}

Instantiation instantiate(const TemplateKeys& keys, const TemplateKeys::Selection& selection,
                          uint64_t key, const KeyValues& values) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < values.size(); ++i) {
    parts.push_back(as_argument(keys.fields[i], values[i]));
  }
  return {key, join(parts), selection.tiling_struct};
}

bool suits_port(const TemplateKeys::Field& field, uint64_t value, const Combination& combination,
                size_t input_count) {
  if (field.kind != KeyField::kDtype || field.port_mark == 0) return true;
  const uint64_t port = field.port_mark < ASCENDC_TPL_OUTPUT(0)
                            ? field.port_mark - ASCENDC_TPL_INPUT(0)
                            : field.port_mark - ASCENDC_TPL_OUTPUT(0) + input_count;
  return port >= combination.dtypes.size() || std::cmp_equal(combination.dtypes[port], value);
}

}  // namespace

TemplateKeys* declare_keys(const char* op, const char* unit, const std::vector<KeyField>& fields,
                           Site site) {
  TemplateKeys& keys = declared_keys().emplace_back(TemplateKeys{op, unit, site, {}, {}, {}});
  int bits = 0;
  for (const KeyField& field : fields) {
    keys.fields.push_back(read_field(field, keys.fault));
    bits += std::clamp(field.bits, 0, 65);
    if (bits > 64 || field.bits < 0) keys.fault = "the fields do not fit in a key of 64 bits";
  }
  return &keys;
}

bool select_keys(TemplateKeys* keys, const std::vector<std::vector<KeyField>>& selections) {
  for (const std::vector<KeyField>& written : selections) {
    TemplateKeys::Selection& selection = keys->selections.emplace_back();
    for (const KeyField& field : written) {
      if (field.kind == KeyField::kTilingStruct) selection.tiling_struct = field.name;
    }
    for (const TemplateKeys::Field& declared : keys->fields) {
      const auto found = std::find_if(written.begin(), written.end(),
                                      [&](const KeyField& f) { return declared.name == f.name; });
      if (found == written.end()) {
        keys->fault = "an ASCENDC_TPL_ARGS_SEL leaves out " + declared.name;
        return false;
      }
      selection.values.push_back(read_field(*found, keys->fault).values);
    }
  }
  return true;
}

uint64_t encode_key(const TemplateKeys* keys, const std::vector<KeyValue>& arguments, Site site) {
  last_keys = keys;
  // decode_key reports it.
  if (!keys->fault.empty()) return kInvalidKey;
  KeyValues values;
  for (const KeyValue& argument : arguments) values.push_back(argument.value);
  std::string fault = "it is given " + std::to_string(values.size()) + " arguments, but " +
                      std::to_string(keys->fields.size()) + " are declared";
  if (values.size() == keys->fields.size()) {
    if (const std::optional<uint64_t> key = pack(*keys, values, fault)) return *key;
  }
  note(error("tiling-key", site, "the tiling key cannot be made: " + fault,
             "pass the arguments in the order of ASCENDC_TPL_ARGS_DECL"));
  return kInvalidKey;
}

const TemplateKeys* take_last_keys() { return std::exchange(last_keys, nullptr); }

const TemplateKeys* find_keys(const std::string& op) {
  for (const TemplateKeys& keys : declared_keys()) {
    if (keys.op == op) return &keys;
  }
  // CANN ignores the name in the declaration, so it is often left over from another operator.
  const std::vector<std::string>& units = registrations().at(op).units;
  for (const TemplateKeys& keys : declared_keys()) {
    if (registrations().contains(keys.op)) continue;
    if (registrations().size() == 1 || std::count(units.begin(), units.end(), keys.unit) > 0) {
      return &keys;
    }
  }
  return nullptr;
}

std::optional<Instantiation> decode_key(const TemplateKeys& keys, uint64_t key, Site site,
                                        Findings& findings) {
  if (!keys.fault.empty()) {
    findings.push_back(error("bad-definition", keys.site, "in the template keys, " + keys.fault));
    return std::nullopt;
  }
  const std::string subject = "the tiling key " + std::to_string(key);
  const std::optional<KeyValues> values = unpack(keys, key);
  if (!values) {
    findings.push_back(error("tiling-key", site,
                             subject + " stands for no arguments of ASCENDC_TPL_ARGS_DECL",
                             "make it with GET_TPL_TILING_KEY"));
    return std::nullopt;
  }
  for (const TemplateKeys::Selection& selection : keys.selections) {
    if (std::equal(selection.values.begin(), selection.values.end(), values->begin(), holds)) {
      return instantiate(keys, selection, key, *values);
    }
  }
  findings.push_back(error("tiling-key", site,
                           subject + " (" + name_arguments(keys, *values) +
                               ") is not in ASCENDC_TPL_SEL, so no kernel is compiled for it",
                           "add an ASCENDC_TPL_ARGS_SEL with these values"));
  return std::nullopt;
}

std::vector<Instantiation> instantiations(const TemplateKeys& keys, const Combination& combination,
                                          size_t input_count) {
  std::vector<Instantiation> all;
  if (!keys.fault.empty()) return all;
  std::set<uint64_t> seen;
  for (const TemplateKeys::Selection& selection : keys.selections) {
    std::vector<KeyValues> tuples(1);
    for (size_t i = 0; i < keys.fields.size(); ++i) {
      for (const KeyValues& start : std::exchange(tuples, {})) {
        for (const uint64_t value : selection.values[i]) {
          if (suits_port(keys.fields[i], value, combination, input_count)) {
            tuples.emplace_back(start).push_back(value);
          }
        }
      }
    }
    for (const KeyValues& values : tuples) {
      std::string fault;
      const std::optional<uint64_t> key = pack(keys, values, fault);
      if (key && seen.insert(*key).second) {
        all.push_back(instantiate(keys, selection, *key, values));
      }
    }
  }
  return all;
}

}  // namespace shapewright::emulator::host
