#include <array>
#include <limits>
#include <random>
#include <vector>

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "harness.h"

namespace shapewright::fuzz {
namespace {

using protozero::pbf_wire_type;

struct WireField {
  std::uint32_t tag = 0;
  pbf_wire_type type = pbf_wire_type::varint;
  std::uint64_t number = 0;
  std::string bytes;
};

// Empty for bytes that are no message.
std::vector<WireField> fields_in(std::string_view bytes) try {
  std::vector<WireField> fields;
  for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
    WireField& field = fields.emplace_back(WireField{reader.tag(), reader.wire_type()});
    if (field.type == pbf_wire_type::varint) field.number = reader.get_uint64();
    if (field.type == pbf_wire_type::fixed32) field.number = reader.get_fixed32();
    if (field.type == pbf_wire_type::fixed64) field.number = reader.get_fixed64();
    if (field.type == pbf_wire_type::length_delimited) field.bytes = reader.get_bytes();
  }
  return fields;
} catch (const protozero::exception&) {
  return {};
}

std::string encoded(const std::vector<WireField>& fields) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  for (const WireField& field : fields) {
    if (field.type == pbf_wire_type::varint) writer.add_uint64(field.tag, field.number);
    if (field.type == pbf_wire_type::fixed32)
      writer.add_fixed32(field.tag, static_cast<std::uint32_t>(field.number));
    if (field.type == pbf_wire_type::fixed64) writer.add_fixed64(field.tag, field.number);
    if (field.type == pbf_wire_type::length_delimited) writer.add_bytes(field.tag, field.bytes);
  }
  return bytes;
}

std::uint64_t awkward_number(std::minstd_rand& random) {
  using Limits = std::numeric_limits<std::int64_t>;
  constexpr auto kEdges = std::to_array<std::int64_t>(
      {0, -1, 65, 1025, 1LL << 31, 1LL << 32, 1LL << 62, Limits::max(), Limits::min()});
  const auto small = static_cast<std::int64_t>(random() % 32) - 4;
  return static_cast<std::uint64_t>(random() % 2 == 0 ? small : kEdges[random() % kEdges.size()]);
}

std::string mutated_bytes(std::string bytes, std::minstd_rand& random) {
  // Perhaps the raw elements of an int64 tensor.
  if (!bytes.empty() && bytes.size() % 8 == 0 && random() % 2 == 0) {
    const std::uint64_t number = awkward_number(random);
    const std::size_t at = random() % (bytes.size() / 8) * 8;
    return bytes.replace(at, 8, reinterpret_cast<const char*>(&number), 8);
  }
  const std::size_t size = bytes.size();
  bytes.resize(size + 32);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), size, bytes.size()));
  return bytes;
}

// The longer of two, as that holds more to change.
std::size_t pick_field(const std::vector<WireField>& fields, std::minstd_rand& random) {
  const std::size_t a = random() % fields.size();
  const std::size_t b = random() % fields.size();
  return fields[a].bytes.size() >= fields[b].bytes.size() ? a : b;
}

std::string mutated(std::string_view bytes, std::minstd_rand& random) {
  std::vector<WireField> fields = fields_in(bytes);
  if (fields.empty()) return mutated_bytes(std::string(bytes), random);
  const std::size_t at = pick_field(fields, random);
  WireField field = fields[at];
  switch (random() % 24) {
    case 0:
      fields.erase(fields.begin() + static_cast<std::ptrdiff_t>(at));
      break;
    case 1:
      fields.insert(fields.begin() + static_cast<std::ptrdiff_t>(random() % fields.size()), field);
      break;
    case 2:
      fields[at].tag = 1 + random() % 24;
      break;
    case 3:
      fields[at].bytes = fields[random() % fields.size()].bytes;
      break;
    default:
      fields[at].number = awkward_number(random);
      if (field.type == pbf_wire_type::length_delimited)
        fields[at].bytes = mutated(field.bytes, random);
  }
  return encoded(fields);
}

}  // namespace

std::string mutate_message(std::string_view bytes, std::uint32_t seed) {
  std::minstd_rand random(seed);
  return mutated(bytes, random);
}

}  // namespace shapewright::fuzz
