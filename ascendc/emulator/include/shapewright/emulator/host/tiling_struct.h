#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "shapewright/emulator/host/site.h"

namespace optiling {

/// The base of tiling data in the macro style. Its bytes are those of a plain struct with the same
/// fields, in which every struct is aligned to 8.
class TilingDef {
  using Site = shapewright::emulator::host::Site;

 public:
  size_t GetDataSize() const;
  void SaveToBuffer(void* buffer, size_t capacity, Site site = Site::here()) const;

  const char* struct_name() const { return name_; }
  /// Adds the plain struct to `declarations`, after those it holds, unless it is there.
  void declare(std::vector<std::string>& declarations) const;

 protected:
  explicit TilingDef(const char* name) : name_(name) {}

  /// A `count` of 0 is not an array.
  template <typename T>
  bool add_field(const char* name, const T* first, size_t count) {
    static_assert(std::is_arithmetic_v<T>, "shapewright: a tiling field is an integer or a float");
    const Kind kind = std::is_same_v<T, bool>       ? Kind::kBool
                      : std::is_floating_point_v<T> ? Kind::kFloat
                      : std::is_signed_v<T>         ? Kind::kSigned
                                                    : Kind::kUnsigned;
    return add(name, kind, first, sizeof(T), count);
  }
  bool add_struct(const char* name, const TilingDef* inner);

 private:
  enum class Kind : uint8_t { kBool, kSigned, kUnsigned, kFloat, kStruct };

  struct Field {
    const char* name;
    Kind kind;
    /// From `this`, so that a copy of the object finds its own members.
    ptrdiff_t member;
    size_t offset;
    size_t element_bytes;
    size_t count;
  };

  bool add(const char* name, Kind kind, const void* member, size_t element_bytes, size_t count);
  const void* member(const Field& field) const;

  const char* name_;
  std::vector<Field> fields_;
  size_t end_ = 0;
};

}  // namespace optiling

namespace shapewright::emulator::host {

/// `owner` is an operator's name, or that and a tiling key as in "Add_1".
bool register_tiling_struct(const char* owner, std::shared_ptr<optiling::TilingDef> (*make)());

template <typename Struct>
std::shared_ptr<optiling::TilingDef> make_tiling_struct() {
  return std::make_shared<Struct>();
}

}  // namespace shapewright::emulator::host
