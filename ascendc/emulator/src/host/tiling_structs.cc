#include "host/tiling_structs.h"

#include <algorithm>
#include <charconv>

#include "host/notes.h"
#include "shapewright/emulator/host/tiling_struct.h"

namespace shapewright::emulator::host {
namespace {

constexpr size_t kStructAlignment = 8;

size_t round_up_to(size_t bytes, size_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

std::map<std::string, std::shared_ptr<optiling::TilingDef> (*)()>& struct_makers() {
  static std::map<std::string, std::shared_ptr<optiling::TilingDef> (*)()> all;
  return all;
}

/// The default under no key, if there is one, and those of single keys.
std::map<std::optional<uint64_t>, std::shared_ptr<optiling::TilingDef>> structs_of(
    const std::string& op) {
  std::map<std::optional<uint64_t>, std::shared_ptr<optiling::TilingDef>> all;
  for (const auto& [owner, make] : struct_makers()) {
    if (owner == op) all[std::nullopt] = make();
    if (!owner.starts_with(op + "_")) continue;
    uint64_t key = 0;
    const char* end = owner.data() + owner.size();
    const auto parsed = std::from_chars(owner.data() + op.size() + 1, end, key);
    if (parsed.ec == std::errc() && parsed.ptr == end) all[key] = make();
  }
  return all;
}

}  // namespace

bool register_tiling_struct(const char* owner, std::shared_ptr<optiling::TilingDef> (*make)()) {
  struct_makers()[owner] = make;
  return true;
}

size_t largest_tiling_struct(const std::string& op) {
  size_t bytes = 0;
  for (const auto& entry : structs_of(op)) bytes = std::max(bytes, entry.second->GetDataSize());
  return bytes;
}

std::vector<uint64_t> keys_with_structs(const std::string& op) {
  std::vector<uint64_t> keys;
  for (const auto& entry : structs_of(op)) {
    if (entry.first) keys.push_back(*entry.first);
  }
  return keys;
}

std::string declare_tiling_structs(const std::string& op, std::optional<uint64_t> key) {
  const auto structs = structs_of(op);
  std::vector<std::string> declarations;
  for (const auto& entry : structs) entry.second->declare(declarations);
  auto chosen = structs.find(key);
  if (chosen == structs.end()) chosen = structs.find(std::nullopt);
  if (chosen != structs.end()) {
    declarations.push_back(std::string("using EmulatedTilingData = ") +
                           chosen->second->struct_name() + ";\n");
  }
  return join(declarations, "");
}

}  // namespace shapewright::emulator::host

namespace optiling {

namespace host = shapewright::emulator::host;

size_t TilingDef::GetDataSize() const {
  return host::round_up_to(std::max<size_t>(end_, 1), host::kStructAlignment);
}

bool TilingDef::add(const char* name, Kind kind, const void* member, size_t element_bytes,
                    size_t count) {
  const size_t offset =
      host::round_up_to(end_, kind == Kind::kStruct ? host::kStructAlignment : element_bytes);
  const ptrdiff_t distance = static_cast<const char*>(member) - reinterpret_cast<const char*>(this);
  fields_.push_back({name, kind, distance, offset, element_bytes, count});
  end_ = offset + element_bytes * std::max<size_t>(count, 1);
  return true;
}

bool TilingDef::add_struct(const char* name, const TilingDef* inner) {
  return add(name, Kind::kStruct, inner, inner->GetDataSize(), 0);
}

const void* TilingDef::member(const Field& field) const {
  return reinterpret_cast<const char*>(this) + field.member;
}

void TilingDef::SaveToBuffer(void* buffer, size_t capacity, Site site) const {
  if (GetDataSize() > capacity) {
    host::note(host::error("bad-tiling", site,
                           std::string(name_) + " has " + std::to_string(GetDataSize()) +
                               " bytes, but SaveToBuffer is given room for " +
                               std::to_string(capacity)));
    return;
  }
  std::memset(buffer, 0, GetDataSize());
  for (const Field& field : fields_) {
    char* place = static_cast<char*>(buffer) + field.offset;
    if (field.kind == Kind::kStruct) {
      static_cast<const TilingDef*>(member(field))->SaveToBuffer(place, field.element_bytes, site);
    } else {
      std::memcpy(place, member(field), field.element_bytes * std::max<size_t>(field.count, 1));
    }
  }
}

void TilingDef::declare(std::vector<std::string>& declarations) const {
  std::string text = std::string("struct alignas(8) ") + name_ + " {\n";
  for (const Field& field : fields_) {
    std::string type = "int" + std::to_string(8 * field.element_bytes) + "_t";
    if (field.kind == Kind::kUnsigned) type = "u" + type;
    if (field.kind == Kind::kBool) type = "bool";
    if (field.kind == Kind::kFloat) type = field.element_bytes == 4 ? "float" : "double";
    if (field.kind == Kind::kStruct) {
      const auto* inner = static_cast<const TilingDef*>(member(field));
      inner->declare(declarations);
      type = std::string("struct ") + inner->name_;
    }
    text += "  " + type + " " + field.name;
    text += field.count == 0 ? ";\n" : "[" + std::to_string(field.count) + "];\n";
  }
  text += "};\n";
  if (std::find(declarations.begin(), declarations.end(), text) == declarations.end()) {
    declarations.push_back(text);
  }
}

}  // namespace optiling
