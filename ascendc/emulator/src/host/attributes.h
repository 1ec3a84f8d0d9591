#pragma once

#include <string>
#include <vector>

#include "exe_graph/runtime/runtime_attrs.h"
#include "shapewright/emulator/operator.h"

namespace shapewright::emulator::host {

/// An attribute's value as the bytes that a callback reads.
class StoredAttribute {
 public:
  /// Throws std::invalid_argument if the value does not suit the declared type.
  StoredAttribute(const Attribute& declared, const AttributeValue& value);
  StoredAttribute(const StoredAttribute&) = delete;
  StoredAttribute(StoredAttribute&&) = default;

  /// Never null, and safe to read as the wrong type, which is noted.
  const void* read(size_t index, Reading as, Site site) const;

 private:
  template <typename T>
  void add_row(const std::vector<T>& values);
  bool is_read_rightly(Reading as) const;

  std::string name_;
  std::string type_;
  Reading stored_as_ = {};
  /// A scalar is a row of one. Each ends in zeros.
  std::vector<std::vector<uint8_t>> rows_;
  std::vector<gert::ContinuousVector> views_;
  gert::ContinuousVectorVector view_of_views_;
};

/// In the declared order, with defaults. Throws std::invalid_argument.
std::vector<StoredAttribute> store_attributes(const Operator& op,
                                              const std::map<std::string, AttributeValue>& given);

}  // namespace shapewright::emulator::host
