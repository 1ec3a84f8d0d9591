#pragma once

#include <cstdint>
#include <vector>

#include "shapewright/emulator/host/site.h"

namespace shapewright::emulator::host {

/// Takes any integer, bool or enumerator.
struct KeyValue {
  template <typename T>
  KeyValue(T number) : value(static_cast<uint64_t>(number)) {}

  uint64_t value;
};

/// One _DECL or _SEL, as written.
struct KeyField {
  enum Kind : uint8_t {
    kUint,
    kBool,
    kNumber,  ///< The user's own dtype, a format or a kernel type: the value itself, in 8 bits.
    kDtype,   ///< Likewise, but the kernel gets a type.
    kTilingStruct,
    kSetting,  ///< For CANN's compiler, and no part of the key.
  };

  const char* name;
  Kind kind;
  int bits;
  std::vector<KeyValue> values;
};

/// Lives as long as the process.
struct TemplateKeys;

TemplateKeys* declare_keys(const char* op, const char* unit, const std::vector<KeyField>& fields,
                           Site site = Site::here());
bool select_keys(TemplateKeys* keys, const std::vector<std::vector<KeyField>>& selections);
/// All ones, and a finding, if the arguments are not among those declared.
uint64_t encode_key(const TemplateKeys* keys, const std::vector<KeyValue>& arguments,
                    Site site = Site::here());

}  // namespace shapewright::emulator::host
