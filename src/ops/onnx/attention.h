#pragma once

#include "ops/op_context.h"

namespace shapewright {

/// The dims of a query, key or value, however it is laid out.
struct Heads {
  Expr batch;
  Expr count;
  Expr length;
  Expr size;
};

/// An attribute that counts heads, and so must be there and positive.
std::int64_t head_count(OpContext& op, std::string_view attribute);
/// Input `i`, which is (batch, count, length, size), or (batch, length, count * size) with the
/// count in `attribute`.
Heads heads_of(OpContext& op, std::size_t i, std::string_view attribute);
/// Requires that the cache in input `i` is (batch, count, any length, size), and gives its length.
Expr cached_length(OpContext& op, std::size_t i, const Heads& heads);

}  // namespace shapewright
