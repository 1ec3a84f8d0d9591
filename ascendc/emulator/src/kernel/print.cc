#include <cstdio>
#include <cstring>

#include "kernel/core.h"
#include "kernel/numbers.h"

namespace shapewright::emulator::kernel {
namespace {

// The device's buffer for each core is 1 MiB too.
constexpr std::size_t kMostPrinted = std::size_t{1} << 20;

void append(Core& core, const std::string& text) {
  std::string& printed = core.chip.printed[core.block % std::ssize(core.chip.printed)];
  if (printed.size() > kMostPrinted) return;
  printed += text;
  if (printed.size() > kMostPrinted) printed += "\n[the rest of this core's output is cut off]\n";
}

template <class T>
std::string formatted(const std::string& format, T value) {
  std::array<char, 512> text{};
  std::snprintf(text.data(), text.size(), format.c_str(), value);
  return text.data();
}

// By the value's own type, so that a wrong letter in the format reads no wrong bytes.
std::string formatted(const std::string& flags, char letter, const Printed& value) {
  if (value.text != nullptr) return flags == "%" ? value.text : formatted(flags + "s", value.text);
  const bool wants_real = std::strchr("fFeEgGaA", letter) != nullptr;
  const Type type = value.number.type;
  if (is_real(type))
    return formatted(flags + (wants_real ? letter : 'f'), double{number_of<float>(value.number)});
  const long long whole = number_of<std::int64_t>(value.number);
  if (wants_real) return formatted(flags + letter, static_cast<double>(whole));
  if (letter == 'c') return formatted(flags + letter, static_cast<int>(whole));
  if (letter == 'p') return formatted(flags + "#llx", whole);
  if (std::strchr("uxXo", letter) != nullptr)
    return formatted(flags + "ll" + letter, static_cast<unsigned long long>(value.number.bits));
  return formatted(flags + (type.kind == Kind::kUnsigned ? "llu" : "lld"), whole);
}

void dump_bytes(Core& core, const char* position, const std::uint8_t* bytes, Type type,
                std::uint32_t label, std::int64_t count, const AscendC::ShapeInfo& shape) {
  std::string text = join({"DumpTensor: desc=", label, ", block=", core.block,
                           ", data_type=", name_of(type), ", position=", position, "\n["});
  const std::int64_t row = shape.shapeDim > 1 ? shape.shape[shape.shapeDim - 1] : 0;
  for (std::int64_t at = 0; at < count; ++at) {
    Printed value = {{type}};
    std::memcpy(&value.number.bits, bytes + at * type.bytes, std::min(type.bytes, 8));
    if (at > 0) text += row > 0 && at % row == 0 ? ",\n " : ", ";
    text += formatted("%", is_real(type) ? 'g' : 'd', value);
  }
  append(core, text + "]\n");
}

}  // namespace

void print(const char* format, const Printed* values, std::size_t count) {
  std::string text;
  std::size_t used = 0;
  for (const char* at = format; *at != '\0'; ++at) {
    if (*at != '%' || at[1] == '%') {
      text += *at;
      at += *at == '%' ? 1 : 0;
      continue;
    }
    const char* flags_end = at + 1 + std::strspn(at + 1, "-+ #.0123456789");
    const char* letter = flags_end + std::strspn(flags_end, "hlLzjt");
    if (*letter == '\0' || used == count) {
      text += *at;
      continue;
    }
    text += formatted(std::string(at, flags_end), *letter, values[used++]);
    at = letter;
  }
  Core& core = current_core();
  core.note(core.call);
  append(core, text);
}

void dump(Local tensor, Type type, std::uint32_t label, std::uint32_t count,
          const AscendC::ShapeInfo& shape, Site site) {
  Core& core = current_core();
  core.begin({"DumpTensor", site}, kScalar);
  const std::int64_t bytes = std::int64_t{count} * type.bytes;
  core.buffer.open(tensor, bytes, Use::kRead, 1);
  if (core.computes && bytes > 0)
    dump_bytes(core, "UB", core.buffer.raw(tensor.address, bytes), type, label, count, shape);
}

void dump(Global tensor, Type type, std::uint32_t label, std::uint32_t count,
          const AscendC::ShapeInfo& shape, Site site) {
  Core& core = current_core();
  core.begin({"DumpTensor", site}, kScalar);
  GlobalSpace& memory = core.chip.memory;
  memory.check_range(core, tensor, std::int64_t{count} * type.bytes, false);
  const auto there = std::min<std::int64_t>(
      count, static_cast<std::int64_t>(memory.bytes_from(tensor)) / type.bytes);
  if (!core.computes || there == 0) return;
  core.bytes.resize(there * type.bytes);
  memory.peek(tensor, there * type.bytes, core.bytes.data());
  dump_bytes(core, "GM", core.bytes.data(), type, label, there, shape);
}

void fail_assertion(const char* condition, Site site) {
  Core& core = current_core();
  core.stop_at(
      {"assertion", "see what the tiling gives this block"}, site,
      {"block ", core.block, condition == nullptr ? " calls Trap" : " fails the assertion ",
       condition == nullptr ? "" : condition});
}

}  // namespace shapewright::emulator::kernel
