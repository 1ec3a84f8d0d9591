#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <vector>

#include <protozero/exception.hpp>
#include <protozero/pbf_reader.hpp>
#include <protozero/varint.hpp>

#include "io/onnx/schema.h"

namespace shapewright::onnx {

/// Bytes that are not the protobuf message they should be.
class WireError : public std::runtime_error {
 public:
  WireError(const char* cause, const char* at, bool cut_short = false)
      : std::runtime_error(cause), position(at), is_cut_short(cut_short) {}

  /// The start of the faulty field.
  const char* position;
  /// The field runs past the end of the message that holds it.
  bool is_cut_short;
};

/// Walks the fields of one message. protozero only asserts that a field has the wire type it is
/// read as, and keeps 32 bits of a length; this checks both, and throws WireError.
class Fields {
 public:
  using WireType = protozero::pbf_wire_type;

  explicit Fields(std::string_view message)
      : start_(message.data()), next_(start_), end_(start_ + message.size()) {}

  /// Steps to the next field without touching the payload of this one.
  bool next() {
    start_ = next_;
    if (next_ == end_) return false;
    try {
      decode();
    } catch (const protozero::exception&) {
      rethrow();
    }
    return true;
  }

  Tag tag() const { return tag_; }
  bool is_length_delimited() const { return type_ == WireType::length_delimited; }
  const char* position() const { return start_; }
  /// The whole field as the file has it, key included.
  std::string_view encoded() const { return {start_, next_}; }

  std::int64_t integer() const {
    expect(WireType::varint);
    return static_cast<std::int64_t>(number_);
  }

  float real() const {
    expect(WireType::fixed32);
    return std::bit_cast<float>(static_cast<std::uint32_t>(number_));
  }

  /// A string or a nested message.
  std::string_view bytes() const {
    expect(WireType::length_delimited);
    return {next_ - number_, next_};
  }

  /// The little-endian elements of a repeated float or double field, packed or not.
  std::string_view fixed_elements(std::size_t width) const {
    if (!is_length_delimited()) {
      expect(width == 4 ? WireType::fixed32 : WireType::fixed64);
      return {next_ - width, next_};
    }
    if (number_ % width != 0) throw WireError("a list of numbers ends in mid-number", start_);
    return bytes();
  }

  /// Visits the elements of a repeated integer field, packed or not.
  template <class Visit>
  void for_each_integer(const Visit& visit) const {
    if (!is_length_delimited()) {
      visit(integer());
      return;
    }
    try {
      for (const char* at = next_ - number_; at != next_;) {
        visit(static_cast<std::int64_t>(protozero::decode_varint(&at, next_)));
      }
    } catch (const protozero::exception&) {
      rethrow();
    }
  }

  void append_to(std::vector<std::int64_t>& list) const {
    for_each_integer([&](std::int64_t element) { list.push_back(element); });
  }

  void append_to(std::vector<float>& list) const {
    const std::string_view elements = fixed_elements(sizeof(float));
    if (elements.empty()) return;
    const std::size_t old_size = list.size();
    list.resize(old_size + elements.size() / sizeof(float));
    std::memcpy(&list[old_size], elements.data(), elements.size());
  }

 private:
  void decode() {
    protozero::pbf_reader reader(next_, static_cast<std::size_t>(end_ - next_));
    reader.next();
    tag_ = reader.tag();
    type_ = reader.wire_type();
    if (type_ == WireType::length_delimited) {
      next_ = reader.data().data();
      number_ = protozero::decode_varint(&next_, end_);
      if (number_ > static_cast<std::uint64_t>(end_ - next_)) {
        throw protozero::end_of_buffer_exception();
      }
      next_ += number_;
      return;
    }
    if (type_ == WireType::varint) {
      number_ = reader.get_uint64();
    } else {
      number_ = type_ == WireType::fixed32 ? reader.get_fixed32() : reader.get_fixed64();
    }
    next_ = reader.data().data();
  }

  void expect(WireType type) const {
    if (type_ != type) throw WireError("a field has the wrong wire type", start_);
  }

  [[noreturn]] void rethrow() const {
    try {
      throw;
    } catch (const protozero::end_of_buffer_exception&) {
      throw WireError("a field runs past the end of its message", start_, true);
    } catch (const protozero::varint_too_long_exception&) {
      throw WireError("a number is longer than 64 bits", start_);
    } catch (const protozero::exception&) {
      throw WireError("no protobuf field starts there", start_);
    }
  }

  const char* start_;
  const char* next_;
  const char* end_;
  Tag tag_ = 0;
  WireType type_ = WireType::unknown;
  std::uint64_t number_ = 0;  // the value, or the length of the payload
};

}  // namespace shapewright::onnx
