#pragma once

#include <cstddef>
#include <vector>

#include "runtime/backends/acl/description.h"
#include "runtime/backends/acl/device.h"

namespace shapewright::acl {

/// The inputs or the outputs of one run.
class Dataset {
 public:
  explicit Dataset(const Device& device);
  Dataset(const Dataset&) = delete;
  Dataset& operator=(const Dataset&) = delete;
  ~Dataset();

  aclmdlDataset* get() const { return dataset_.get(); }

  /// Memory that the caller keeps. An output with none gets it from ACL during the run, and that
  /// is freed with this object.
  void add(void* data, std::size_t bytes);
  /// Memory that is held for as long as this object.
  void add(PooledBuffer buffer, std::size_t bytes);
  /// For a range model, before the run.
  void set_shape(std::size_t index, aclDataType dtype, const Sizes& dims);
  /// For a range model, after the run: `declared`, with the dims and the format that came out.
  Port result(std::size_t index, const Port& declared) const;

  void* data(std::size_t index) const;
  std::size_t bytes(std::size_t index) const;

 private:
  struct Slot {
    PooledBuffer memory;
    Owned<aclDataBuffer> buffer;
    Owned<aclTensorDesc> shape;
    bool is_left_to_acl = false;
  };

  const Device& device_;
  const Api& api_;
  // In this order, so that the dataset goes before what it points to.
  std::vector<Slot> slots_;
  Owned<aclmdlDataset> dataset_;
};

}  // namespace shapewright::acl
