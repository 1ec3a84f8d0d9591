#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "program/listing.h"
#include "shapewright/program.h"

namespace shapewright {

using program::kUndefined;
using program::Listing;

namespace {

// NOLINTNEXTLINE(cert-err58-cpp): made at start-up so that run() never allocates.
const ShapeProgram::Violation kOverflow{"", "every dim fits in 64 bits", false};

}  // namespace

ShapeProgram::ShapeProgram(std::shared_ptr<const Listing> listing)
    : listing_(std::move(listing)),
      sizes_(listing_->symbols.size()),
      registers_(listing_->code.size()),
      dims_(listing_->dims.size(), kUnknownDim) {}

std::span<const std::string> ShapeProgram::symbols() const { return listing_->symbols; }

std::size_t ShapeProgram::input_symbol_count() const { return listing_->input_symbol_count; }

std::size_t ShapeProgram::tensor_count() const { return listing_->tensors.size(); }

std::size_t ShapeProgram::tensor_index(std::string_view name) const {
  const auto found = std::ranges::find(listing_->tensors, name, &Listing::Tensor::name);
  if (found == listing_->tensors.end()) throw UsageError("no tensor is called " + quote(name));
  return static_cast<std::size_t>(found - listing_->tensors.begin());
}

const ShapeProgram::Violation* ShapeProgram::run(std::span<const std::int64_t> sizes) {
  const Listing& listing = *listing_;
  if (sizes.size() < listing.input_symbol_count || sizes.size() > sizes_.size()) {
    throw UsageError(fmt::format("got {} sizes for {} input symbols and {} data-dependent ones",
                                 sizes.size(), listing.input_symbol_count,
                                 sizes_.size() - listing.input_symbol_count));
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const bool pending = i >= listing.input_symbol_count && sizes[i] == kUnknownDim;
    sizes_[i] = pending ? kUndefined : sizes[i];
  }
  program::run(listing.code, std::span(sizes_).first(sizes.size()), registers_);

  bool overflowed = false;
  for (std::size_t i = 0; i < dims_.size(); ++i) {
    const Listing::Slot slot = listing.dims[i];
    const std::int64_t dim = registers_[slot.reg];
    overflowed = overflowed || (dim == kUndefined && slot.is_determined);
    dims_[i] = dim == kUndefined ? kUnknownDim : dim;
  }
  for (const Listing::Check& check : listing.checks) {
    const std::int64_t holds = registers_[check.slot.reg];
    if (holds == 0 || (holds == kUndefined && check.slot.is_determined)) return &check.violation;
  }
  return overflowed ? &kOverflow : nullptr;
}

std::optional<std::span<const std::int64_t>> ShapeProgram::shape(std::size_t tensor) const {
  if (tensor >= tensor_count()) throw UsageError(fmt::format("there is no tensor {}", tensor));
  const Listing::Tensor& entry = listing_->tensors[tensor];
  if (entry.rank < 0) return std::nullopt;
  return std::span(dims_).subspan(entry.first, static_cast<std::size_t>(entry.rank));
}

}  // namespace shapewright
